"""Who is seeding a generator, and what one run can tell about the value."""

from __future__ import annotations

import os

from . import places, run
from .streams import PREFIX, derive

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import FrameType

_CALLERS_KEPT = 4
_REPLACEMENTS_KEPT = 10_000

_shortened: dict[str, str] = {}
# What `overriding` has handed out, which a library may pass on to another generator.
_replacements: set[int] = set()


class Site:
    """The stack at a call that seeds a generator."""

    def __init__(self) -> None:
        # The project's frames, innermost first.
        self.frames: list[FrameType] = []
        # The installed modules between the call and the project's code, innermost first.
        self.modules: list[str] = []
        self.direct = self.importing = False
        self.first: FrameType | None = None
        for frame in places.callers():
            module = places.module_of(frame)
            if self.first is None and module != "random":
                self.first = frame
            if places.is_own_frame(frame):
                self.direct |= frame is self.first
                self.frames.append(frame)
                if len(self.frames) == _CALLERS_KEPT:
                    break
            elif not self.frames:
                self.importing |= module.endswith("importlib._bootstrap")
                if places.is_installed(frame.f_code.co_filename):
                    self.modules.append(module)

    @property
    def library(self) -> str:
        """The library that seeds on the project's behalf. torch's own wrappers are none."""
        packages = [module.partition(".")[0] for module in self.modules]
        return next((name for name in reversed(packages) if name != "torch"), "")

    def lines(self) -> list[str]:
        frames = self.frames or ([self.first] if self.first else [])
        return [f"{_short(frame.f_code.co_filename)}:{frame.f_lineno}" for frame in frames]

    def looks_constant(self, value: int, anything_drawn: bool) -> bool:
        """A careful guess for the manifest. The checks compare runs instead."""
        if any(_spells_out(frame, value) for frame in self.frames):
            return True
        if run.handed or not run.is_script:
            # 42 is the default of transformers and of most that copy it.
            return value == 42 and bool(self.library) and run.seed + run.rank != 42
        if value == 42 or any(value in frame.f_code.co_consts for frame in self.frames):
            return True
        # Otherwise it may have been drawn, or be the time.
        return not anything_drawn and abs(value) < 10**9


def _short(filename: str) -> str:
    if filename not in _shortened:
        _shortened[filename] = _shorten(filename)
    return _shortened[filename]


def _shorten(filename: str) -> str:
    if places.is_installed(filename):
        return filename.rpartition("-packages/")[2]
    return filename if filename.startswith("<") else places.relative(os.path.abspath(filename))


def _spells_out(frame: FrameType, value: int) -> bool:
    """Whether the calling line has the value as a whole seed argument."""
    if value not in frame.f_code.co_consts:
        return False
    import linecache

    line = linecache.getline(frame.f_code.co_filename, frame.f_lineno).replace(" ", "").lower()
    starts = ("seed(", "seed=", "state(", "state=", "rng(", "random(", "key(", "everything(")
    return any(f"{start}{value}{end}" in line for start in starts for end in ",)")


def overriding(value: int) -> int:
    """What `--override-seeds` puts in a value's place. Equal values stay equal, in any process."""
    if "override" not in run.switches or value == run.seed:
        return value
    if value in _replacements or str(value) in _stream_seeds():
        return value
    replacement = derive(run.seed, f"override-{value}")
    if len(_replacements) < _REPLACEMENTS_KEPT:
        _replacements.add(replacement)
    return replacement


def _stream_seeds() -> list[str]:
    return [os.environ[name] for name in os.environ if name.startswith(PREFIX)]
