"""What a run made of the files outside its folder, and which of them it took from other runs."""

from typing import Literal

import msgspec

# trained: its writer drew a random number between looking for it, or starting, and closing it.
# after-draws: its writer drew only before looking for it. plain: its writer had drawn nothing.
# unseen: a program that cannot be watched wrote it. The last two are outside the rule.
type Origin = Literal["trained", "after-draws", "plain", "unseen", "download", "library"]


class Made(msgspec.Struct, kw_only=True, omit_defaults=True):
    origin: Origin
    # True where the writer had looked for the file, or read it, before writing it.
    looked: bool = False


class Writer(Made, kw_only=True):
    """The run that left a file as another found it."""

    run: str
    name: str
    seed: int
    # The code of that run which the reader has in another version.
    changed_code: list[str] = []


class FileUse(msgspec.Struct, kw_only=True, omit_defaults=True):
    # Without downloads and what libraries keep for themselves.
    made: dict[str, Made] = {}
    # Files that it read as a recorded run had left them.
    taken: dict[str, Writer] = {}
    # Files that it read and then wrote, of which no recorded run had left that content.
    reworked: list[str] = []
    # Those of `taken` that an unfinished attempt of the same seed left, so that it went on.
    continued: list[str] = []
    # What `--own` moved into the run's `{dir}`, by its path there.
    owned: list[str] = []
