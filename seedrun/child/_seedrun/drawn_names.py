"""Names that a script draws for its outputs before it seeds `random`.

Without seedrun such a name is new in every run. With a seeded generator, a second experiment
would draw the first one's names and overwrite its files. So a run remembers which of its first
draws went into a path, and later runs take those draws from the system's entropy. The generator
still advances as usual, so that all other draws stay as they were.
"""

from __future__ import annotations

import os
import sys

from . import places, run, sources
from .patching import attempt
from .streams import derive

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import FrameType
    from typing import Any, Callable

_MOST_DRAWS = 200
# With fewer possible values it is a choice of settings, not a unique name.
_LEAST_CHOICES = 1000
# `random.choices` draws a fraction for each item.
_CHOICES_OF_A_FRACTION = 10


class Draws:
    """What one line of the script drew, in a row."""

    def __init__(self, line: tuple[str, int]) -> None:
        self.line = line
        self.keys: list[int] = []
        self.results: list[Any] = []
        self.choices = 1

    def spellings(self) -> list[str]:
        first = self.results[0]
        if len(self.results) == 1 and isinstance(first, int):
            return [str(first), f"{first:x}"]
        parts = [p for r in self.results for p in (r if isinstance(r, list) else [r])]
        is_text = all(isinstance(part, (str, int)) for part in parts)
        return [joint.join(map(str, parts)) for joint in ("", "-", "_") if is_text]


_draws: list[Draws] = []
_paths: set[str] = set()
_taken: set[str] = set()
_count = 0


def watch_first_draws(random: Any, shared: Any, generator: sources.Global) -> None:
    """`randint`, `choice` and the like call these two on the instance, which can shadow them."""

    def shadow(name: str) -> Callable[..., Any]:
        original = getattr(shared, name)

        def draw(*args: int) -> Any:
            global _count
            value, taken = original(*args), []
            _count += 1
            if generator.seeded_by_script or _count > _MOST_DRAWS:
                vars(shared).pop(name, None)
            elif run.active and run.is_script and not run.importing:
                attempt(lambda: taken.append(_is_taken(value, *args)))
            return getattr(random.SystemRandom(), name)(*args) if any(taken) else value

        return draw

    shared._randbelow, shared.random = shadow("_randbelow"), shadow("random")


def _is_taken(value: object, choices: int = _CHOICES_OF_A_FRACTION) -> bool:
    import linecache

    frames = list(places.callers())
    own = next(filter(places.is_own_frame, frames), None)
    if not own or not os.environ.get(run.NAMES):
        return False
    line = own.f_code.co_filename, own.f_lineno
    if not _draws:
        _read_taken()
    if not _draws or _draws[-1].line != line:
        _draws.append(Draws(line))
    # The line's text finds the draw under other seeds, and the value finds it after an edit.
    script, text = places.relative(os.path.abspath(line[0])), linecache.getline(*line).strip()
    keys = [
        derive(0, f"{script}:{text or line[1]}"),
        derive(run.seed, f"{script}:{value}:{choices}"),
    ]
    _draws[-1].keys += keys
    _draws[-1].choices *= choices
    if sys.getprofile() is None:
        sys.setprofile(_take_result)
    return any(str(key) in _taken for key in keys)


def _take_result(frame: FrameType, event: str, result: Any) -> None:
    """A profiler until the function of `random` that the script called has returned."""
    is_random = event == "return" and places.module_of(frame) == "random"
    if is_random and places.module_of(frame.f_back or frame) != "random":
        sys.setprofile(None)
        _draws[-1].results.append(result)
    elif event == "return" and places.is_own_frame(frame):
        sys.setprofile(None)


def _read_taken() -> None:
    if os.access(os.environ[run.NAMES], os.R_OK):
        _taken.update(run.read_bytes(os.environ[run.NAMES]).decode(errors="replace").split())


def note_path(path: str) -> None:
    if _draws and len(_paths) < 1000:
        _paths.add(places.relative(path).lower())


def remember() -> None:
    for draws in _draws:
        if not (run.is_script and draws.results and draws.choices >= _LEAST_CHOICES):
            continue
        # A drawn seed decides the results, so it must stay the run's.
        if any(isinstance(r, int) and sources.was_a_seed(r) for r in draws.results):
            continue
        spellings = [text.lower() for text in draws.spellings() if len(text) > 2]
        new = {str(key) for key in draws.keys} - _taken
        if new and any(text in path for text in spellings for path in _paths):
            os.makedirs(os.path.dirname(os.environ[run.NAMES]), exist_ok=True)
            run.append(os.environ[run.NAMES], *new)
