"""The run's sources of randomness: where each was seeded, and whether it was then drawn from.

Draws are never intercepted. They show as a change of state between two seedings, or at exit.
"""

from __future__ import annotations

import atexit
import operator
import os
import time

from . import run
from .patching import attempt, watch
from .sites import Site, overriding
from .streams import derive

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Callable

    State = Callable[[], object]

_VALUES_KEPT = 1000
# With more private generators from one place, one of them is taken to be used.
_MOST_AWAITED = 100
# What a private generator is for, by the module that made it; see `model.seeding.SourceKind`.
_KINDS = (
    ("sklearn.datasets", "data"),
    ("sklearn.model_selection._split", "private"),
    ("sklearn.utils._indexing", "private"),
    ("sklearn", "part"),
    ("torch.utils.data.distributed", "part"),
    ("gymnasium", "private"),
    ("gym.", "private"),
    ("pandas", "private"),
    ("datasets", "private"),
)


class Source:
    """One generator as seeded from one place, however often."""

    def __init__(self, generator: str, kind: str, library: str = "", *lines: str) -> None:
        self.key = (generator, kind, library, " ".join(lines[1:]), lines[0] if lines else "")
        self.values: set[int] = set()
        # The time of the last new source before this one's latest draw.
        self.drawn_after = 0

    def announce(self) -> None:
        global _latest
        check_draws()
        _latest = time.monotonic_ns()
        if run.is_script:
            run.write_once("watching")
        run.write("source", *self.key, _latest if run.is_script else 0)

    def drew(self) -> None:
        global _drawn
        _drawn = True
        if self.drawn_after != _latest:
            self.drawn_after = _latest
            run.write("drew", *self.key, _latest)


class Global:
    """A library's global generator. `seed` must not be the watched function."""

    def __init__(self, name: str, seed: Callable[[int], object], state: State) -> None:
        self.name, self.seed, self.state = name, seed, state
        self.source: Source | None = None
        self.last_state: object = None
        # The source that was in force at a state, in case the script goes back to that state.
        self.left: list[tuple[object, Source | None]] = []
        self.seeded_by_script = self.drawn_by_import = False
        # Whether the script has yet to draw from it since seedrun seeded it.
        self.is_as_seeded = False
        generators.append(self)
        if run.active:
            self.follow_run()

    def follow_run(self, seed: int | None = None) -> None:
        global _seeding
        _seeding = True
        try:
            self.seed(run.own_seed if seed is None else seed)
        finally:
            _seeding = False
        self.reseeded()
        self.source = _source(self.name, "run")
        self.seeded_by_script = self.drawn_by_import = False
        self.is_as_seeded = seed is None

    def check(self) -> None:
        state = self.state()
        if state != self.last_state:
            if self.source and not run.importing:
                self.source.drew()
                self.is_as_seeded = False
            self.drawn_by_import = bool(run.importing)
        self.last_state = state

    def reseeding(self, value: Any) -> Any:
        """Call before the script seeds it, and `reseeded` after. Returns the value to use."""
        if _seeding:
            return value
        self.check()
        self.left = [*self.left[-3:], (self.last_state, self.source)]
        self.seeded_by_script, self.is_as_seeded = True, False
        site = Site()
        if "torch.utils.data._utils.worker" in site.modules[:3] and site.library == "":
            # A DataLoader derives these from a draw in its parent, which is accounted for there.
            self.source = None
            return value
        if value is None:
            self.source = _source(self.name, "run")
            return fresh_seed()
        self.source, value = _seeded(self.name, "global", site, value)
        return value

    def reseeded(self) -> None:
        self.last_state = self.state()

    def restored(self) -> None:
        """Call after the script sets the state, and `check` before."""
        self.reseeded()
        self.is_as_seeded = False
        self.source = next((s for state, s in self.left if state == self.last_state), self.source)


# The global ones of the libraries that are loaded.
generators: list[Global] = []
_sources: dict[tuple[str, ...], Source] = {}
# Private generators not yet seen to draw, each with its first state.
_undrawn: list[tuple[Source, State, object]] = []
_latest = 1
_drawn = _seeding = finishing = False


def _source(generator: str, kind: str, library: str = "", *lines: str) -> Source:
    key = (generator, kind, library, *lines)
    if key not in _sources:
        # Announced first: another thread must not report a value of a source still unknown.
        source = Source(*key)
        source.announce()
        _sources.setdefault(key, source)
    return _sources[key]


def _seeded(generator: str, kind: str, site: Site, value: Any) -> tuple[Source, Any]:
    # A library's threads and workers pass on what it drew from a seed that is recorded already.
    recorded_kind = kind if site.frames or kind == "global" else "internal"
    source = _source(generator, recorded_kind, site.library, *site.lines())
    is_first = not source.values
    given = number = as_integer(value)
    if number is not None and kind != "internal":
        number = overriding(number)
        if number != given:
            value = number
            if is_first and recorded_kind != "internal":
                run.write("overridden", *source.key, given)
    if len(source.values) < _VALUES_KEPT:
        if number is None:
            number = derive(0, repr(value.tolist() if hasattr(value, "tolist") else value))
        if number not in source.values:
            constant = is_first and number == given and site.looks_constant(number, _drawn)
            source.values.add(number)
            run.write("value", *source.key, number, int(constant))
    return source, value


def as_integer(value: Any) -> int | None:
    try:
        return operator.index(value)
    except TypeError:
        return None


def seeding_private(generator: str, value: Any, kind: str = "private") -> tuple[Source | None, Any]:
    """Call when a generator other than a global one is given a seed. Returns the value to use."""
    if _seeding:
        return None, value
    site = Site()
    if site.importing:
        return None, value
    if not site.direct:
        callers = [module for module in site.modules if module != "sklearn.utils.validation"]
        caller = callers[0] if callers else ""
        kind = next((k for prefix, k in _KINDS if caller.startswith(prefix)), "internal")
    return _seeded(generator, kind, site, value)


def await_draw(source: Source | None, state: State | None) -> None:
    """Watch a private generator that was just seeded. Without `state`, take it to be used."""
    if source is None or source.drawn_after:
        return
    if state is None or awaited(source) >= _MOST_AWAITED:
        source.drew()
    else:
        _undrawn.append((source, state, state()))


def awaited(source: Source) -> int:
    return sum(waiting is source for waiting, _, _ in _undrawn)


def fresh_seed() -> int:
    """In place of the system's entropy: new each time, and the same in a repeat of the run."""
    return derive(run.own_seed, f"fresh-{run.count('fresh')}")


def unseeded(generator: str) -> Source:
    """The source that stands for all generators made without a seed."""
    return _source(generator, "fresh")


def check_draws() -> None:
    for generator in generators:
        generator.check()
    for source, state, first in _undrawn:
        if not source.drawn_after and state() != first:
            source.drew()
    _undrawn[:] = [waiting for waiting in _undrawn if not waiting[0].drawn_after]


def discount_import() -> None:
    """Undo what a library drew as it loaded, as seeding by hand after the imports would."""
    for generator in generators:
        generator.check()
        if generator.drawn_by_import and generator.is_as_seeded:
            generator.follow_run()


def anything_drawn() -> bool:
    if not _drawn:
        check_draws()
    return _drawn


def restart() -> None:
    """Seed every global generator, in a process that has just got its seed."""
    _sources.clear()
    _undrawn.clear()
    for generator in generators:
        generator.source = None
    for generator in generators:
        generator.follow_run()


def begin_task(seed: int) -> None:
    """Give a pool's task its own streams, but for those that the script seeded in this worker."""
    run.adopt(seed)
    for generator in generators:
        if not generator.seeded_by_script:
            generator.follow_run()


def finish() -> None:
    global finishing
    finishing = True
    if run.active:
        attempt(check_draws)
        if run.is_script and _sources:
            run.write_once("finished")


atexit.register(finish)
watch(os, "_exit", before=lambda call: finish())
