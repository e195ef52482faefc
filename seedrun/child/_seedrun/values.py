"""What one run can tell about a seed's value, and what `--override-seeds` puts in its place."""

from __future__ import annotations

import operator
import os
import sys
import time

from . import run
from .streams import PREFIX, derive

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import CodeType
    from typing import Any

    from .sites import Site

_REPLACEMENTS_KEPT = 10_000
# The chance of a number that only happens to match the clock is below one in this many.
_ODDS = 10**6

# What `overriding` has handed out, which a library may pass on to another generator.
_replacements: set[int] = set()


def as_integer(value: Any) -> int | None:
    try:
        return operator.index(value)
    except TypeError:
        return None


def as_number(value: Any) -> int:
    """The seed itself or, for one that is text, a fraction or an array, a digest of it."""
    number = as_integer(value)
    if number is None:
        return derive(0, repr(value.tolist() if hasattr(value, "tolist") else value))
    return number


def origin(value: Any, site: Site, anything_drawn: bool) -> str:
    """Where a source's first value comes from; see `model.seeding.Origin`."""
    if is_clock(value):
        return "clock"
    number = as_integer(value)
    if number is not None and _looks_constant(number, site, anything_drawn):
        return "constant"
    return "outside" if run.is_script and not (run.handed or anything_drawn) else ""


def _looks_constant(value: int, site: Site, anything_drawn: bool) -> bool:
    if any(_spells_out(code, line, value) for code, line in site.calls):
        return True
    if run.handed or not run.is_script:
        # 42 is the default of transformers and of most that copy it.
        return value == 42 and bool(site.library) and run.seed + run.rank != 42
    if value == 42 or any(_has_constant(code, value) for code, _ in site.calls):
        return True
    # Otherwise it may have been drawn, or come from the system's entropy.
    return not anything_drawn and abs(value) < 10**9


def _has_constant(code: CodeType, value: int) -> bool:
    if value in code.co_consts or not 0 <= value < 256 or sys.version_info < (3, 14):
        return value in code.co_consts
    from opcode import opmap

    # From Python 3.14 on, a small number is part of its instruction.
    return (opmap["LOAD_SMALL_INT"], value) in zip(code.co_code[::2], code.co_code[1::2])


def _spells_out(code: CodeType, number: int, value: int) -> bool:
    """Whether the calling line has the value as a whole seed argument."""
    if not _has_constant(code, value):
        return False
    import linecache

    line = linecache.getline(code.co_filename, number).replace(" ", "").lower()
    starts = ("seed(", "seed=", "state(", "state=", "rng(", "random(", "key(", "everything(")
    return any(f"{start}{value}{end}" in line for start in starts for end in ",)")


def is_clock(value: Any) -> bool:
    """Whether it is a time since this process began, in any usual unit, or its last 32 bits."""
    number = value if isinstance(value, float) else as_integer(value)
    if number is None or abs(number) < 10**4 or number == run.seed:
        return False
    # Scripts add the seed or the rank to the time.
    first, last = run.started - 1, time.time() + 1
    for unit in (1, 10**3, 10**6, 10**9):
        width = (last - first) * unit + min(run.seed, 1000) + 64
        for modulus in (2**64, 2**32, 2**32 - 1, 2**31, 2**31 - 1):
            # A whole time is evidence enough, however long the run has lasted.
            is_telling = last * unit < modulus or width * _ODDS < modulus * 2
            if is_telling and (number - int(first * unit)) % modulus < width:
                return True
    return False


def overriding(value: int) -> int:
    """What `--override-seeds` puts in a value's place. Equal values stay equal, in any process."""
    if "override" not in run.switches or value == run.seed:
        return value
    if value in _replacements or str(value) in _stream_seeds():
        return value
    name = f"clock-{run.rank}-{run.count('clock')}" if is_clock(value) else value
    replacement = derive(run.seed, f"override-{name}")
    if len(_replacements) < _REPLACEMENTS_KEPT:
        _replacements.add(replacement)
    return replacement


def _stream_seeds() -> list[str]:
    return [os.environ[name] for name in os.environ if name.startswith(PREFIX)]
