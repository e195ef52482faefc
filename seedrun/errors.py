"""The errors that users can cause, and the exit codes that go with them."""

from collections.abc import Iterable
from enum import IntEnum
lazy import difflib

from seedrun.words import listed


class Exit(IntEnum):
    DONE = 0
    FAILED = 1
    USAGE = 2
    REFUSED = 3


class SeedrunError(Exception):
    """Printed as one message, without a traceback. It names the cause and the remedy."""

    def __init__(self, message: str, exit_code: int = Exit.USAGE) -> None:
        super().__init__(message)
        self.exit_code = exit_code


def unknown(kind: str, given: str, known: Iterable[str]) -> SeedrunError:
    """The error for a name that does not exist, with the nearest one that does."""
    names = list(known)
    if nearest := difflib.get_close_matches(given, names, n=1):
        return SeedrunError(f"There is no {kind} {given!r}; did you mean {nearest[0]!r}?")
    choices = f"; choose from {listed(names, most=10)}" if names else ""
    return SeedrunError(f"There is no {kind} {given!r}{choices}.")
