"""Which constant seeds matter, given the sources of randomness of one run."""

from collections import defaultdict
from collections.abc import Callable, Sequence

from seedrun.model.manifest import Manifest
from seedrun.model.seeding import Source

type IsConstant = Callable[[Source], bool]


def key_of(source: Source) -> tuple[str, ...]:
    return source.generator, source.kind, source.library, source.where, source.callers


def constancy(runs: Sequence[Manifest]) -> IsConstant:
    """A source is constant if it got the same values under every seed.

    One run shows that only for a literal, since 42 may as well be the run's seed.
    """
    values = defaultdict(list)
    for run in runs:
        for source in run.seeding.sources or []:
            # Two quick runs can read the same second from the clock.
            if source.values and source.origin != "clock":
                values[key_of(source)].append((*source.values, source.digest))
    constant = {key for key, seen in values.items() if seen[1:] and len(set(seen)) == 1}
    if len(runs) == 1:
        return lambda source: source.origin == "literal"
    return lambda source: key_of(source) in constant


def live(sources: Sequence[Source], is_constant: IsConstant) -> list[Source]:
    """The sources that were drawn from and that differ from seed to seed."""
    return [s for s in sources if s.drawn_after is not None and not is_constant(s)]


def left_pinned(sources: Sequence[Source], is_constant: IsConstant) -> list[Source]:
    """The constant sources that keep the seed from the run, or from a part of it."""
    reached = live(sources, is_constant)
    pins = [s for s in sources if s.kind not in ("data", "internal") and is_constant(s)]
    return [pin for pin in pins if not _is_excused(pin, reached, sources)]


def held_fixed(sources: Sequence[Source], is_constant: IsConstant) -> list[Source]:
    """The constant sources that were drawn from, and that may be meant to fix the data."""
    pinned = {id(pin) for pin in left_pinned(sources, is_constant)}
    drawn = (s for s in sources if s.drawn_after is not None and s.kind not in ("data", "internal"))
    return [source for source in drawn if is_constant(source) and id(source) not in pinned]


def _is_excused(pin: Source, reached: list[Source], sources: Sequence[Source]) -> bool:
    if pin.drawn_after is None:
        later = (s for s in sources if s.generator == pin.generator and s.order > pin.order)
        return pin.kind != "global" or any(later)
    # A network that only makes the data is followed by one that is trained.
    if pin.use == "order" or (pin.use and not any(s.use == pin.use for s in reached)):
        return False
    if pin.kind == "private":
        # Beside real randomness, this is how a split or a data set is held fixed on purpose.
        return bool(reached)
    if pin.kind == "part":
        return any(key_of(s)[:3] == key_of(pin)[:3] for s in reached)
    # A constant that is done with before the real seeding only made the data. A library's
    # constant, such as Trainer's, is never there for that.
    return any(
        source.order > pin.drawn_after
        and source.kind not in ("fresh", "internal")
        and (source.generator == pin.generator or not pin.library)
        for source in reached
    )
