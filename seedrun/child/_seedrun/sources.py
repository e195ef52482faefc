"""The run's sources of randomness: where each was seeded, and whether it was then drawn from.

Draws are never intercepted. They show as a change of state between two seedings, or at exit.
"""

from __future__ import annotations

import time

from . import run, sites, values
from .streams import derive

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Callable

    State = Callable[[], object]

_VALUES_KEPT = 100_000
# With more seedings from one place, one of them is taken to be drawn from.
_MOST_AWAITED = 100
_MOST_FOLLOWED = 16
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
        self.kind, self.may_override = kind, True
        self.values: set[int] = set()
        self.unreported: list[int] = []
        self.seedings = 0
        # The time of the last new source before this one's latest draw.
        self.drawn_after = 0

    def announce(self) -> None:
        global _latest
        check_draws()
        _latest = time.monotonic_ns()
        run.write("source", *self.key, _latest if run.is_script else 0)

    def take(self, value: Any, site: sites.Site) -> Any:
        """Record a seed, and return the one to use."""
        self.seedings += 1
        given = value
        if "override" in run.switches and self.may_override:
            number = values.as_integer(value)
            if number is not None and (replacement := values.overriding(number)) != number:
                value = replacement
                if not self.values and self.kind != "internal":
                    run.write("overridden", *self.key, number)
        number = value if type(value) is int else values.as_number(value)
        if not self.values:
            origin = values.origin(value, site, _drawn) if value is given else ""
            run.write("values", *self.key, origin, run.role(), number)
            self.values.add(number)
        elif len(self.values) < _VALUES_KEPT and number not in self.values:
            self.values.add(number)
            self.unreported.append(number)
        return value

    def drew(self, *, is_followed: bool = False) -> None:
        """`is_followed` says that `count_draws` sees this generator's draws for itself."""
        global _drawn, _draws
        _drawn = True
        _draws += not is_followed and self.kind != "internal"
        if run.is_worker:
            run.write_once("worker_drew")
        if self.drawn_after != _latest:
            self.drawn_after = _latest
            run.write("drew", *self.key, _latest)

    def is_used_for(self, use: str) -> None:
        """`use` is one of `model.seeding.Use`."""
        run.write_once("use", *self.key, use)


class Global:
    """A library's global generator. `seed` must not be the watched function."""

    def __init__(self, name: str, seed: Callable[[int], object], state: State) -> None:
        self.name, self.seed, self.state = name, seed, state
        self.source: Source | None = None
        self.last_state: object = None
        # What was in force at a state, in case the script goes back to that state.
        self._left: list[tuple[object, Source | None, bool]] = []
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
            self.seed(run.start_seed if seed is None else seed)
        finally:
            _seeding = False
        self.last_state = self.state()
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

    def reseeding(self, value: Any, site: sites.Site) -> Any:
        """Call before the script seeds it, and `reseeded` after. Returns the value to use."""
        if _seeding:
            return value
        source: Source | None = site.sources.get(self.name)
        if source and source is self.source and value is not None and self.last_state is None:
            return source.take(value, site)
        self.check()
        self._left = [*self._left[-3:], (self.last_state, self.source, self.seeded_by_script)]
        self.seeded_by_script, self.is_as_seeded = value is not None, False
        if "torch.utils.data._utils.worker" in site.modules[:3] and site.library == "":
            # A DataLoader derives these from a draw in its parent, which is accounted for there.
            self.source = None
            return value
        if value is None:
            self.source = _source(self.name, "run")
            return fresh_seed()
        source = self.source = source or _source_at(site, self.name, "global")
        return source.take(value, site)

    def reseeded(self) -> None:
        # Reading the state costs as much as seeding, so a loop that seeds is taken to draw.
        is_loop = self.source and self.source.seedings > _MOST_AWAITED
        self.last_state = None if is_loop else self.state()

    def restored(self) -> None:
        """Call after the script sets the state, and `check` before."""
        self.last_state, self.is_as_seeded = self.state(), False
        known = (left for left in self._left if left[0] == self.last_state)
        _, self.source, self.seeded_by_script = next(known, (None, self.source, True))


# The global ones of the libraries that are loaded.
generators: list[Global] = []
_sources: dict[tuple[str, ...], Source] = {}
# Private generators not yet seen to draw, each with its first state.
_undrawn: list[tuple[Source, State, object]] = []
# The latest private generators, each with its state when draws were last counted.
_followed: list[tuple[State, object]] = []
_latest = 1
# It rises whenever a draw is noticed.
_draws = 0
# True while a generator is made that will be given to `follow`.
will_follow = False
_drawn = _seeding = finishing = False


def _source(generator: str, kind: str, library: str = "", *lines: str) -> Source:
    key = (generator, kind, library, *lines)
    if key not in _sources:
        # Announced first: another thread must not report a value of a source still unknown.
        source = Source(*key)
        source.announce()
        _sources.setdefault(key, source)
    return _sources[key]


def _source_at(site: sites.Site, generator: str, kind: str) -> Source:
    source = site.sources[generator] = _source(generator, kind, site.library, *site.lines)
    return source


def seeding_private(
    generator: str, value: Any, site: sites.Site, kind: str = ""
) -> tuple[Source | None, Any]:
    """Call when a generator other than a global one is given a seed. Returns the value to use."""
    if _seeding or site.importing:
        return None, value
    source = site.sources.get(generator)
    if not source:
        kind = kind or ("private" if site.direct else _kind_at(site, value))
        # A library's threads and workers pass on what it drew from a seed that is on record.
        source = _source_at(site, generator, kind if site.calls else "internal")
        source.may_override = kind != "internal"
    return source, source.take(value, site)


def _kind_at(site: sites.Site, value: Any) -> str:
    """What a generator that a library makes is for."""
    caller = next((name for name in site.modules if name != "sklearn.utils.validation"), "")
    known = next((kind for prefix, kind in _KINDS if caller.startswith(prefix)), None)
    return known or ("part" if sites.was_passed(value) else "internal")


def await_draw(source: Source | None, state: State | None) -> None:
    """Watch a private generator that was just seeded. Without `state`, take it to be used."""
    global _draws
    # numpy's entropy has no state of its own to follow.
    is_entropy = source and source.key[:2] == ("numpy.default_rng", "fresh")
    if source and source.kind != "internal" and not (will_follow or is_entropy):
        if state and source.seedings <= _MOST_AWAITED:
            follow(state)
        else:
            _draws += 1
    if source is None or source.drawn_after:
        return
    if state is None or awaited(source) >= _MOST_AWAITED:
        source.drew(is_followed=will_follow)
    else:
        _undrawn.append((source, state, state()))


def follow(state: State) -> None:
    """Have `count_draws` watch a private generator. One that is dropped is taken to be used."""
    global _draws
    _followed.append((state, state()))
    if len(_followed) > _MOST_FOLLOWED:
        del _followed[0]
        _draws += 1


def count_draws() -> int:
    """A number that is higher than at the last call if anything was drawn in between."""
    global _draws
    # Past the end, libraries may be half unloaded.
    if not finishing:
        check_draws()
        now = [(state, state()) for state, _ in _followed]
        _draws += now != _followed
        _followed[:] = now
    return _draws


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


def report() -> None:
    """Write all that is known, before this process may end or fork."""
    check_draws()
    for source in list(_sources.values()):
        numbers, source.unreported = source.unreported, []
        if numbers:
            run.write("values", *source.key, "", "", *numbers)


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


def was_a_seed(number: int) -> bool:
    return any(number in source.values for source in _sources.values())


def restart() -> None:
    """Seed every global generator, in a process that has just become a run."""
    _sources.clear()
    _undrawn.clear()
    _followed.clear()
    sites.forget()
    for generator in generators:
        generator.source = None
    for generator in generators:
        generator.follow_run()


def forked() -> None:
    """Python gives `random` new entropy in a fork, which ends what the script's seed did."""
    for generator in generators:
        if generator.state() != generator.last_state:
            generator.seeded_by_script = False


def follow_run() -> None:
    """Seed a worker's generators. Those that the script seeded go on as without seedrun."""
    for generator in generators:
        if not generator.seeded_by_script:
            generator.follow_run()


def finish() -> None:
    global finishing
    count_draws()
    finishing = True
    report()
