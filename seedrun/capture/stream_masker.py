"""Masks secrets in a stream of bytes, as fast as a script can print."""

import re

_MASK = b"***"
_BREAK = r"(?:\s|\\+[nr])*+"
# The first group is the body. Inside JSON, its line breaks are escaped.
PRIVATE_KEY = (
    rf"PRIVATE KEY-----{_BREAK}((?:{_BREAK}[A-Za-z0-9+/=]{{16,}}+)++"
    rf"(?:{_BREAK}[A-Za-z0-9+/=]++(?={_BREAK}-----END))?)"
)
_KEY_MARK = b"PRIVATE KEY-----"
_MOST_HELD_BYTES = 1 << 14

_RANDOM = r"(?=[a-z_-]*[A-Z0-9])[\w-]{20,}"
# How each kind of token starts, and what follows.
_TOKENS = {
    **dict.fromkeys(("hf_", "github_pat_", "glpat-", "sk-", "AIza"), _RANDOM),
    "gh": f"[pousr]_{_RANDOM}",
    "xox": f"[abprs]-{_RANDOM}",
    **dict.fromkeys(("AKIA", "ASIA"), r"[A-Z0-9]{16}\b"),
    "eyJ": r"[\w-]{10,}+\.[\w-]{10,}+\.[\w-]{10,}",
}
# Every token holds 20 such characters in a row, and most output has no such run.
_FLATTEN = bytes(120 if re.match(rb"[\w-]", bytes([byte])) else 32 for byte in range(256))
_LONG_RUN = b"x" * 20
# A byte that is looked for first, since that costs almost nothing, and the pattern.
_IN_PLACES = (
    (b"@", rb"://[^/\s:@]*+:([^/\s]{1,4096})@"),
    (b"B", rb"Bearer ((?=[A-Za-z_.~+/=-]*\d)[\w.~+/=-]{16,})"),
    (b"K", PRIVATE_KEY.encode()),
)


class StreamMasker:
    """Masks known values and known shapes, also where one is split over two chunks."""

    def __init__(self, values: list[bytes]) -> None:
        self._values = values
        self._held = b""

    def feed(self, chunk: bytes) -> bytes:
        chunk = self._held + chunk
        for value in self._values:
            chunk = chunk.replace(value, _MASK)
        cut = min((_start_of_partial(chunk, value) for value in self._values), default=len(chunk))
        cut = _start_of_open_shape(chunk, cut)
        self._held = chunk[cut:]
        return _without_shapes(chunk[:cut])

    def rest(self) -> bytes:
        return _without_shapes(self._held)


def _start_of_partial(chunk: bytes, value: bytes) -> int:
    """Where the chunk's end could be the beginning of the value."""
    start = chunk.find(value[:1], max(0, len(chunk) - len(value) + 1))
    while start >= 0 and not value.startswith(chunk[start:]):
        start = chunk.find(value[:1], start + 1)
    return len(chunk) if start < 0 else start


def _start_of_open_shape(chunk: bytes, end: int) -> int:
    """Where the last word starts, or a key that has not ended, since more of it may follow."""
    first = max(0, end - _MOST_HELD_BYTES)
    cut = max(chunk.rfind(space, first, end) for space in (b" ", b"\n", b"\r")) + 1
    if first and not cut:
        # A very long word, such as compact JSON, still has its last token at its end.
        cut = first + chunk[first:end].translate(_FLATTEN).rfind(b" ") + 1
        return cut if cut > first + 1 else end
    for opening in (b"Bearer ", b"PRIVATE "):
        if chunk.endswith(opening, 0, cut):
            cut -= len(opening)
    key = chunk.rfind(_KEY_MARK, first, cut)
    return key if key >= 0 and b"END " not in chunk[max(0, key - 16) : key] else cut


def _without_shapes(text: bytes) -> bytes:
    for hint, pattern in _IN_PLACES:
        if hint in text:
            text = re.sub(pattern, _mask_group, text)
    if _LONG_RUN in text.translate(_FLATTEN):
        for start, rest in _TOKENS.items():
            if all(byte in text for byte in start.encode()):
                # A pattern that opens with plain text is found many times faster. A token may
                # follow a colour code or an escaped line break.
                apart = rf"(?:(?<!\w{start})|(?<=[0-9]m{start})|(?<=\\n{start}))"
                text = re.sub(f"{start}{apart}{rest}".encode(), _MASK, text)
    return text


def _mask_group(match: re.Match[bytes]) -> bytes:
    whole, offset = match[0], match.start()
    return whole[: match.start(1) - offset] + _MASK + whole[match.end(1) - offset :]
