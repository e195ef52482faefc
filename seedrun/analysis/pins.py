"""Which constant seeds matter, given the sources of randomness of one run."""

from collections.abc import Callable, Sequence

from seedrun.model.seeding import Source

type IsConstant = Callable[[Source], bool]


def live(sources: Sequence[Source], is_constant: IsConstant) -> list[Source]:
    """The sources that were drawn from and that differ from seed to seed."""
    return [s for s in sources if s.drawn_after is not None and not is_constant(s)]


def left_pinned(sources: Sequence[Source], is_constant: IsConstant) -> list[Source]:
    """The constant sources that keep the seed from the run, or from a part of it."""
    reached = live(sources, is_constant)
    pins = [s for s in sources if s.kind not in ("data", "internal") and is_constant(s)]
    return [pin for pin in pins if not _is_excused(pin, reached, sources)]


def _is_excused(pin: Source, reached: list[Source], sources: Sequence[Source]) -> bool:
    if pin.drawn_after is None:
        later = (s for s in sources if s.generator == pin.generator and s.order > pin.order)
        return pin.kind != "global" or any(later)
    if pin.kind == "private":
        # Beside real randomness, this is how a split or a data set is held fixed on purpose.
        return bool(reached)
    if pin.kind == "part":
        return any(s.kind == "part" and s.generator == pin.generator for s in reached)
    # A constant that is done with before the real seeding only made the data. A library's
    # constant, such as Trainer's, is never there for that.
    return any(
        source.order > pin.drawn_after
        and source.kind not in ("fresh", "internal")
        and (source.generator == pin.generator or not pin.library)
        for source in reached
    )
