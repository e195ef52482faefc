"""Keeps secrets out of the store and out of seedrun's own messages."""

import contextlib
import hashlib
import os
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from seedrun.capture.file_kinds import LARGEST_CONFIG_BYTES, is_code
from seedrun.capture.programs import is_shell_code
from seedrun.capture.stream_masker import PRIVATE_KEY, StreamMasker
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
    r"""[ \t]*+(?:"([^\s"',;&][^"\n]{0,4096}+)"|'([^\s"',;&][^'\n]{0,4096}+)'"""
    r"""|["']?([^\s"',;&]{1,4096})))"""
)
# In a file of settings, a value without quotes runs to a comment or to the end of its line.
_LINE = re.compile(
    r"""(?m)^[ \t]*+(?:export )?([\w.-]{1,80}+)[ \t]*+[:=][ \t]*+"""
    r"""([^\s"'#]\S*+(?:[ \t]++[^\s#]\S*+)++)"""
)
# Also several of them, and with the bracket that closes the text around them.
_NUMBER = re.compile(
    r"[\[(]?(?:[-+]?(?:\d[\d_]*+\.?\d*+|\.\d++)(?:[eE][-+]?\d{1,3}+)?+(?:, ?|[\])}]*+$))++"
)
_RANDOM = re.compile(r"(?=.*\d)(?=.*[A-Za-z])[\w+/=-]{16,}")
_SECRET_FILE = re.compile(
    r"(^|/)(\.env(\..*)?|[^/]*\.env|\.envrc|\.netrc|\.pypirc|id_[a-z0-9]+|[^/]*\.(pem|key|p12)"
    r"|([^/]*[._-])?(secrets?|credentials?)(\.[^/.]+)?)$",
    re.IGNORECASE,
)


def is_secret(name: str, value: str) -> bool:
    """Whether a variable, option or key of this name, with this value, is a secret."""
    words = _words_of(name)
    if not words or not value or value.lower() in ("true", "false", "none", "null", "???"):
        return False
    if _NUMBER.fullmatch(value):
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


def mark_of_masked(command: Sequence[str]) -> str:
    """What tells `--token cls` from `--token mean`, although both are stored masked.

    It is empty for what is surely a secret, so that a new key makes no new experiment. Otherwise
    it has 16 bits, too few to single out a value.
    """
    hidden = dict(_in_arguments(command))
    pairs = []
    for index, word in enumerate(command):
        if index in hidden:
            name = command[index - 1] if hidden[index] == word else word.partition("=")[0]
            pairs.append((name, hidden[index]))
        else:
            pairs += ((name, word[start:end]) for name, (start, end) in _named_spans(word))
    doubtful = "\0".join(value for name, value in pairs if _may_be_setting(name, value))
    if not doubtful:
        return ""
    return f" # {hashlib.pbkdf2_hmac('sha256', os.fsencode(doubtful), b'seedrun', 20_000, 2).hex()}"


def _may_be_setting(name: str, value: str) -> bool:
    *before, last = _words_of(name)
    if last.endswith(("password", "passwd", "passphrase", "apikey")):
        return False
    if last in _AMBIGUOUS | _ALWAYS and _OWNERS.intersection(before):
        return False
    return not (_RANDOM.fullmatch(value) or any(_spans_by_shape(value)))


def _words_of(name: str) -> list[str]:
    return [word.lower() for word in re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])", name)]


def is_secret_file(name: str) -> bool:
    return bool(_SECRET_FILE.search(name))


class Secrets:
    """The secret values that one call knows of, wherever they may turn up."""

    def __init__(self, values: Iterable[str] = ()) -> None:
        usable = {v for v in values if len(v) >= SHORTEST and not _NUMBER.fullmatch(v)}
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
        values += (word[start:end] for word in command for start, end in _spans(word))
        for file in files:
            with contextlib.suppress(OSError):
                if file.is_file() and file.stat().st_size <= LARGEST_CONFIG_BYTES:
                    text = file.read_text(errors="replace")
                    values += (text[start:end] for start, end in _spans_in_file(text))
        return cls(values)

    def mask(self, text: str) -> str:
        text = self._without_values(text)
        return _without(text, _spans(text))

    def mask_file(self, text: str) -> str:
        """A file of settings, whose values may hold spaces without quotes."""
        text = self._without_values(text)
        return _without(text, _spans_in_file(text))

    def _without_values(self, text: str) -> str:
        for value in self.values:
            text = text.replace(value, MASK)
        return text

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
        if re.search(PRIVATE_KEY, text):
            return True
        return any(value in text for value in self.values) or any(
            not is_code(file_name)
            or _RANDOM.fullmatch(text[start:end])
            or _TOKEN.match(text, start)
            for start, end in _spans(text)
        )

    def stream_masker(self) -> StreamMasker:
        return StreamMasker([os.fsencode(value) for value in self.values])


def _without(text: str, spans: Iterable[tuple[int, int]]) -> str:
    pieces, position = list[str](), 0
    for start, end in sorted(spans):
        if start >= position:
            pieces += text[position:start], MASK
        position = max(position, end)
    return "".join(pieces) + text[position:]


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
    yield from (span for _, span in _named_spans(text))


def _named_spans(text: str) -> Iterator[tuple[str, tuple[int, int]]]:
    for match in _PAIR.finditer(text):
        name, group = match[1] or match[2], match.lastindex or 0
        if is_secret(name, match[group]):
            yield name, match.span(group)


def _spans_in_file(text: str) -> Iterator[tuple[int, int]]:
    lines = dict(match.span(2) for match in _LINE.finditer(text) if is_secret(match[1], match[2]))
    yield from lines.items()
    # The first word of a phrase is no secret by itself.
    yield from (s for s in _spans(text) if not (s[0] in lines and text[s[0] : s[1]].isalpha()))


def _spans_by_shape(text: str) -> Iterator[tuple[int, int]]:
    if "PRIVATE KEY" in text:
        yield from (match.span(1) for match in re.finditer(PRIVATE_KEY, text))
    yield from (match.span() for match in _TOKEN.finditer(text))
    yield from (match.span(match.lastindex or 0) for match in _IN_URL_OR_HEADER.finditer(text))
