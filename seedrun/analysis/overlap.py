"""Runs that share most of their random numbers, as when episode i is seeded with seed + i."""

from collections import defaultdict
from collections.abc import Iterable
from itertools import pairwise

import msgspec

from seedrun.analysis.pins import constancy, key_of, live
from seedrun.model.manifest import Manifest
from seedrun.model.seeding import Source

# About so many of a source's seeds are looked up in another run's.
_SAMPLE = 200


class Overlap(msgspec.Struct):
    """A source that got half of its seeds, or more, in both of two runs."""

    source: Source
    seeds: tuple[int, int]
    shared: float
    # True where the same holds for everything that a run drew from.
    is_total: bool = False


def find_overlap(runs: Iterable[Manifest]) -> Overlap | None:
    watched = [run for run in runs if run.seeding.sources]
    if len(watched) < 2 or not any(s.values for s in watched[0].seeding.sources or ()):
        return None
    is_constant = constancy(watched)
    drawn = {
        run.seed: [s for s in live(run.seeding.sources or [], is_constant) if s.kind != "internal"]
        for run in watched
    }
    by_place = defaultdict(list)
    for seed, sources in drawn.items():
        for source in sources:
            if source.values and source.origin != "clock":
                by_place[key_of(source)].append((source.values[0], seed, source))
    found: dict[int, Overlap] = {}
    for seeded in by_place.values():
        seeded.sort(key=lambda each: each[:2])
        for (_, seed, one), (_, other_seed, other) in pairwise(seeded):
            if (shared := _share(one, other)) >= 0.5:
                found[id(one)] = Overlap(one, (seed, other_seed), shared)
    for run in watched:
        sources = drawn[run.seed]
        may_differ_unseen = run.models or (run.seeding.unwatched and run.seeding.handed)
        # Ranks that trade seeds still train another model, from other weights on other batches.
        is_total = all(id(source) in found and not source.by_rank for source in sources)
        if sources and is_total and not may_differ_unseen:
            return msgspec.structs.replace(found[id(sources[0])], is_total=True)
    return next(iter(found.values()), None)


def width(source: Source) -> int:
    """The distance from its lowest seed to its highest."""
    spans = _ranges(source)
    return spans[-1][-1] - spans[0][0]


def _share(one: Source, other: Source) -> float:
    # Only the lowest few of these are known.
    if (one.digest and not one.spans) or (other.digest and not other.spans):
        return float(one.digest == other.digest)
    if one.values[-1] < other.values[0] and not one.spans:
        return 0
    ours, theirs = _ranges(one), _ranges(other)
    stride = sum(map(len, ours)) // _SAMPLE | 1
    sample = [value for span in ours for value in span[::stride]]
    return sum(any(value in span for span in theirs) for value in sample) / len(sample)


def _ranges(source: Source) -> list[range]:
    spans = source.spans or [(value, value, 1) for value in source.values]
    return [range(first, last + 1, step) for first, last, step in spans]
