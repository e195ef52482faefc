"""Keeps secrets out of the store and out of seedrun's own messages."""

import contextlib
import os
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from seedrun.capture.file_kinds import LARGEST_CONFIG_BYTES, is_code
from seedrun.capture.programs import is_shell_code
from seedrun.project import storable

MASK = "***"
# A shorter value would be masked in every word that happens to hold it.
SHORTEST = 6

_ALWAYS = {"password", "passwd", "passphrase", "secret", "apikey", "credential", "credentials"}
# `--eos-token` and `--sort-key` are settings: masking them would pool different experiments.
_AMBIGUOUS = {"token", "key", "auth", "pass", "pat", "cookie", "webhook", "dsn"}
_OWNERS = {
    *("access", "anthropic", "api", "auth", "aws", "bearer", "client", "comet", "db", "gh"),
    *("github", "gitlab", "hf", "hub", "huggingface", "job", "license", "neptune", "openai"),
    *("private", "refresh", "secret", "session", "slack", "wandb"),
}
_TOKEN = re.compile(
    r"\b(?:hf_|gh[pousr]_|github_pat_|glpat-|sk-|xox[abprs]-|AIza)(?=[a-z_-]*[A-Z0-9])[\w-]{20,}"
    r"|\b(?:AKIA|ASIA)[A-Z0-9]{16}\b|\beyJ[\w-]{10,}\.[\w-]{10,}\.[\w-]{10,}"
)
_IN_URL_OR_HEADER = re.compile(r"://[^/\s:@]*+:([^/\s]+)@|\b(?:Bearer|Basic) ([\w.~+/=-]{8,})")
_PAIR = re.compile(
    r"""(?<![\w.-])(?=(?:([\w.-]{1,80}+)["']?[ \t]*+[:=]|(--[\w.-]{1,80}+)[ \t])"""
    r"""[ \t]*+["']?([^\s"',;&]{1,4096}))"""
)
_RANDOM = re.compile(r"(?=.*\d)(?=.*[A-Za-z])[\w+/=-]{16,}")
_SECRET_FILE = re.compile(
    r"(^|/)(\.env(\..*)?|[^/]*\.env|\.envrc|\.netrc|\.pypirc|id_[a-z0-9]+|[^/]*\.(pem|key|p12)"
    r"|([^/]*[._-])?(secrets?|credentials?)(\.[^/.]+)?)$",
    re.IGNORECASE,
)


def is_secret(name: str, value: str) -> bool:
    """Whether a variable, option or key of this name, with this value, is a secret."""
    words = re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])", name)
    words = [word.lower() for word in words]
    if not words or not value or value.lower() in ("true", "false", "none", "null", "???"):
        return False
    # `${oc.env:TOKEN}` and `$TOKEN` only say where the secret is.
    if value.startswith("$") or words[-1] in ("file", "path", "dir", "sock", "name"):
        return False
    if _ALWAYS.intersection(words) or words[-1].endswith(("password", "apikey")):
        return True
    if words[-1] in _AMBIGUOUS and (words == ["token"] or _OWNERS.intersection(words[:-1])):
        return True
    if name.isupper() and words[-1] in _AMBIGUOUS and len(value) >= 16:
        return True
    return bool(_AMBIGUOUS.intersection(words) and _RANDOM.fullmatch(value))


def is_secret_file(name: str) -> bool:
    return bool(_SECRET_FILE.search(name))


class Secrets:
    """The secret values that one call knows of, wherever they may turn up."""

    def __init__(self, values: Iterable[str] = ()) -> None:
        usable = {v for v in values if len(v) >= (12 if v.isdigit() else SHORTEST)}
        self.values = tuple(sorted(usable, key=lambda value: (-len(value), value)))

    @classmethod
    def gather(
        cls, environment: Mapping[str, str], command: Sequence[str], files: Iterable[Path]
    ) -> Secrets:
        """From variables, arguments, and files of settings, which scripts like to print."""
        values = [value for _, value in _in_arguments(command)]
        for name, value in environment.items():
            # Such a variable may name the file that holds the secret.
            if is_secret(name, value) and not os.path.exists(value):
                values.append(value)
            values += (value[start:end] for start, end in _spans_by_shape(value))
        texts = list(command)
        for file in files:
            with contextlib.suppress(OSError):
                if file.is_file() and file.stat().st_size <= LARGEST_CONFIG_BYTES:
                    texts.append(file.read_text(errors="replace"))
        return cls(values + [text[start:end] for text in texts for start, end in _spans(text)])

    def mask(self, text: str) -> str:
        for value in self.values:
            text = text.replace(value, MASK)
        pieces, position = list[str](), 0
        for start, end in sorted(_spans(text)):
            if start >= position:
                pieces += text[position:start], MASK
            position = max(position, end)
        return "".join(pieces) + text[position:]

    def mask_command(self, command: Sequence[str]) -> list[str]:
        hidden = dict(_in_arguments(command))
        return [
            word.removesuffix(hidden[index]) + MASK if index in hidden else self.mask(word)
            for index, word in enumerate(command)
        ]

    def mask_within(self, value: Any, name: str = "") -> Any:
        """Lists and dictionaries, with every string in them fit to be stored."""
        if isinstance(value, str):
            return MASK if is_secret(name, value) else storable(self.mask(value))
        if isinstance(value, dict):
            return {key: self.mask_within(item, str(key)) for key, item in value.items()}
        return [self.mask_within(item) for item in value] if isinstance(value, list) else value

    def occur_in(self, file_name: str, text: str) -> bool:
        # In source code, `token = next(tokens)` is no secret.
        return any(value in text for value in self.values) or any(
            not is_code(file_name)
            or _RANDOM.fullmatch(text[start:end])
            or _TOKEN.match(text, start)
            for start, end in _spans(text)
        )

    def stream_masker(self) -> StreamMasker:
        return StreamMasker([os.fsencode(value) for value in self.values])


class StreamMasker:
    """Masks values in a stream of bytes, also where one is split over two chunks."""

    def __init__(self, values: list[bytes]) -> None:
        self._values = values
        self._held = b""

    def feed(self, chunk: bytes) -> bytes:
        if not self._values:
            return chunk
        chunk = self._held + chunk
        for value in self._values:
            chunk = chunk.replace(value, MASK.encode())
        cut = min(_start_of_partial(chunk, value) for value in self._values)
        self._held = chunk[cut:]
        return chunk[:cut]

    def rest(self) -> bytes:
        return self._held


def _start_of_partial(chunk: bytes, value: bytes) -> int:
    """Where the chunk's end could be the beginning of the value."""
    start = chunk.find(value[:1], max(0, len(chunk) - len(value) + 1))
    while start >= 0 and not value.startswith(chunk[start:]):
        start = chunk.find(value[:1], start + 1)
    return len(chunk) if start < 0 else start


def _in_arguments(command: Sequence[str]) -> Iterator[tuple[int, str]]:
    """The secrets of `--token VALUE` and `token=VALUE`, which may hold any character."""
    for index, word in enumerate(command):
        # In `sh -c 'TOKEN=x train --lr 1'`, what follows the secret tells experiments apart.
        if is_shell_code(command, index):
            continue
        name, equals, value = word.partition("=")
        before = command[index - 1] if index else ""
        is_value = before.startswith("-") and "=" not in before and not word.startswith("--")
        if is_value and is_secret(before, word):
            yield index, word
        elif equals and re.fullmatch(r"[\w.+-]+", name) and is_secret(name, value):
            yield index, value


def _spans(text: str) -> Iterator[tuple[int, int]]:
    yield from _spans_by_shape(text)
    for match in _PAIR.finditer(text):
        if is_secret(match[1] or match[2], match[3]):
            yield match.span(3)


def _spans_by_shape(text: str) -> Iterator[tuple[int, int]]:
    yield from (match.span() for match in _TOKEN.finditer(text))
    yield from (match.span(match.lastindex or 0) for match in _IN_URL_OR_HEADER.finditer(text))
