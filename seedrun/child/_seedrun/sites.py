"""The place in the script from which a generator is seeded."""

from __future__ import annotations

import os
import sys

from . import places

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import CodeType, FrameType
    from typing import Any

_CALLERS_KEPT = 4
_SITES_KEPT = 10_000

_sites: dict[tuple[int, ...], Site] = {}
_shortened: dict[str, str] = {}


def here() -> Site:
    """The site of the call under way. A loop may seed at every step, so sites are cached."""
    # Above this function, the watcher that calls it, and the wrapper.
    start = sys._getframe(3)
    frame: FrameType | None = start
    steps: list[int] = []
    own, is_own = 0, places.known_own.get
    while frame and own < _CALLERS_KEPT:
        code = frame.f_code
        steps += (id(code), frame.f_lasti)
        own += is_own(code.co_filename, False)
        frame = frame.f_back
    key = tuple(steps)
    site = _sites.get(key)
    if site is None:
        if len(_sites) == _SITES_KEPT:
            _sites.clear()
        site = _sites[key] = Site(start)
    return site


def forget() -> None:
    _sites.clear()


class Site:
    """The stack at a call that seeds a generator."""

    def __init__(self, start: FrameType) -> None:
        # The project's code and line for each of its frames, innermost first.
        self.calls: list[tuple[CodeType, int]] = []
        # The installed modules between the call and the project's code, innermost first.
        self.modules: list[str] = []
        self.direct = self.importing = False
        # For each generator that is seeded here, its `Source`.
        self.sources: dict[str, Any] = {}
        # The cache knows these by their `id`, so they must stay alive.
        self._codes = [frame.f_code for frame in places.stack(start)]
        first = None
        for frame in places.callers():
            module = places.module_of(frame)
            if first is None and module != "random":
                first = frame
            if places.is_own_frame(frame):
                self.direct |= frame is first
                self.calls.append((frame.f_code, frame.f_lineno))
                if len(self.calls) == _CALLERS_KEPT:
                    break
            elif not self.calls:
                self.importing |= module.endswith("importlib._bootstrap")
                if places.is_installed(frame.f_code.co_filename):
                    self.modules.append(module)
        shown = self.calls or ([(first.f_code, first.f_lineno)] if first else [])
        self.lines = [f"{short_name(code.co_filename)}:{line}" for code, line in shown]
        # The library that seeds on the project's behalf. torch's own wrappers are none.
        packages = [module.partition(".")[0] for module in reversed(self.modules)]
        self.library = next((name for name in packages if name != "torch"), "")


def was_passed(value: object) -> bool:
    """Whether the project's code gave this number to the library that it is calling."""
    called = None
    for frame in places.callers():
        if places.is_own_frame(frame):
            break
        called = frame
    if called is None or not called.f_back or type(value) is not int:
        return False
    given = list(called.f_locals.values())
    for group in [each for each in given if type(each) in (tuple, dict)]:
        given += group.values() if isinstance(group, dict) else group
    return any(type(each) is int and each == value for each in given)


def short_name(filename: str) -> str:
    if filename not in _shortened:
        _shortened[filename] = _cell(filename) or _shorten(filename)
    return _shortened[filename]


def _shorten(filename: str) -> str:
    if places.is_installed(filename):
        return filename.rpartition("-packages/")[2]
    return filename if filename.startswith("<") else places.relative(os.path.abspath(filename))


def _cell(filename: str) -> str:
    """IPython's name for a notebook's cell. The file's name differs in every run."""
    shell = getattr(sys.modules.get("IPython"), "get_ipython", lambda: None)()
    label = shell and shell.compile.format_code_name(filename)
    return label[1] if label else ""
