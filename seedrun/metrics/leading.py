"""Which metrics are results, and which one leads. `exec`, `report` and searches all ask here.

What the runs show comes first: whether a value varies, and where it was printed. Words only rank
what is left.
"""

import math
import re
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from seedrun.metrics import names
from seedrun.model.manifest import Manifest, MetricSource
from seedrun.model.results import Results

_BATCH = re.compile(r"\[ *\d+/ *\d+\]")
_NO_SOURCE = MetricSource(where="")


class _Standing(NamedTuple):
    """Sorts the leader first, so each field says what counts against a metric."""

    is_constant: bool
    is_unasked: bool
    is_in_unnamed_file: bool
    is_aside: bool
    is_unknown: bool
    is_training: bool
    is_on_curve: bool
    data: float
    kind: int
    is_in_bar: bool
    details: tuple[bool, bool]


class Ranking(NamedTuple):
    # The results, the leader first.
    names: list[str]
    # Another that could as well have led.
    runner_up: str | None = None


def rank(experiments: Sequence[Results]) -> Ranking:
    """From all the runs shown."""
    values: dict[str, list[list[float]]] = {}
    sources: dict[str, MetricSource] = {}
    finals: set[str] = set()
    for own in experiments:
        for name, by_seed in own.values.items():
            if by_seed:
                values.setdefault(name, []).append(list(by_seed.values()))
        sources = own.sources | sources
        finals |= _printed_at_the_end(own.sources)
    return _rank(values, sources, finals)


def ranked_in(run: Manifest) -> list[str]:
    """The results of a single run, which cannot show what varies."""
    values = {name: [[float(value)]] for name, value in run.metrics.items()}
    return _rank(values, run.metric_sources, _printed_at_the_end(run.metric_sources)).names


def is_constant(values: Iterable[Iterable[float]]) -> bool:
    """Whether several runs all gave the same value."""
    every = [repr(value) for own in values for value in own]
    return len(every) > 1 and len(set(every)) == 1


def split_of(name: str, source: MetricSource | None) -> str | None:
    """`test`, `val` or `train`, by the metric's name or else by its line and heading."""
    return names.split(name) or (source.split if source else None) or None


def origin_of(source: MetricSource) -> str:
    """The line or file that a value came from, in words."""
    if source.kind == "logged":
        return f"calls of {source.where}"
    if not source.text:
        return source.where
    return f"“{source.text}”" + f" in {source.file}" * (source.kind in ("file", "found"))


def _rank(
    values: Mapping[str, list[list[float]]], sources: Mapping[str, MetricSource], finals: set[str]
) -> Ranking:
    standings = {
        name: _standing(name, own, sources.get(name, _NO_SOURCE), name in finals)
        for name, own in values.items()
        if _is_result(name, own, sources.get(name, _NO_SOURCE), name in finals)
    }
    _demote_closing_losses(standings)
    _prefer_summaries(standings, sources)
    order = sorted(standings, key=standings.__getitem__)
    rivals = (
        name
        for name in order[1:]
        if _is_close(standings[order[0]], standings[name])
        if not _is_twin(values[order[0]], values[name])
    )
    return Ranking(order, next(rivals, None))


def _is_result(name: str, values: list[list[float]], source: MetricSource, is_final: bool) -> bool:
    if source.kind == "pattern":
        return True
    role = names.role(name)
    if role == "counter":
        # Counts are whole, so `Evaluation over 10 episodes: -1572.3` is none.
        has_fractions = any(value % 1 for own in values for value in own)
        return not is_constant(values) and (has_fractions or names.is_evaluation(name))
    if role != "result" or not all(is_constant([own]) for own in values):
        return role == "result"
    # What no seed changes is a setting, unless its name or its place says otherwise.
    is_told = names.is_measure(name) or names.split(name) or is_final
    return not source.is_before_curves and bool(is_told or not is_constant(values))


def _standing(
    name: str, values: list[list[float]], source: MetricSource, is_final: bool
) -> _Standing:
    split = split_of(name, source)
    # On held-out data, a fraction is a result even under a name that seedrun does not know.
    has_fractions = any(value % 1 for own in values for value in own)
    is_held_out = names.is_evaluation(name) or (
        names.split(name) in ("test", "val") and names.role(name) == "result" and has_fractions
    )
    return _Standing(
        is_constant=is_constant(values) or (source.is_before_curves and not values[0][1:]),
        is_unasked=source.kind != "pattern",
        is_in_unnamed_file=source.kind == "found",
        is_aside=names.is_aside(name),
        is_unknown=not (names.is_measure(name) or is_held_out),
        is_training=split == "train",
        is_on_curve=not is_final,
        data=names.data_rank(name, split),
        kind=names.kind_rank(name),
        is_in_bar=source.is_in_bar,
        details=names.details(name),
    )


def _printed_at_the_end(sources: Mapping[str, MetricSource]) -> set[str]:
    """The metrics that were printed once, after every curve in the same log had ended."""
    ends: dict[str, int] = {}
    for name, source in sources.items():
        if source.points > 1 and not source.is_in_bar and names.role(name) == "result":
            ends[source.file] = max(ends.get(source.file, 0), source.line)
    return {
        name
        for name, source in sources.items()
        if source.points == 1 and source.line > ends.get(source.file, 0)
        if not (source.is_before_curves or source.is_in_bar)
    }


def _demote_closing_losses(standings: dict[str, _Standing]) -> None:
    """A closing loss that names no data is the training loss, so it beats no held-out curve."""
    for name, standing in standings.items():
        if not standing.is_on_curve and standing.data == names.UNSPLIT_LOSS:
            standings[name] = standing._replace(is_on_curve=True)


def _prefer_summaries(standings: dict[str, _Standing], sources: Mapping[str, MetricSource]) -> None:
    """After `Test: [90/100] acc 0.8`, a plain `acc 0.7` is the mean over all the test batches."""
    for name, standing in list(standings.items()):
        split, _, label = name.partition("_")
        batch, summary = sources.get(name), sources.get(label)
        if not (batch and summary and label in standings and names.split(split)):
            continue
        follows = summary.file == batch.file and summary.line > batch.line
        if follows and _BATCH.search(batch.text) and not _BATCH.search(summary.text):
            standings[label] = standing
            standings[name] = standing._replace(is_aside=True)


def _is_twin(one: list[list[float]], other: list[list[float]]) -> bool:
    """Whether it is the same result under another name, perhaps rounded or in percent."""
    ours, theirs = ([value for own in each for value in own] for each in (one, other))
    return len(ours) == len(theirs) and any(
        all(math.isclose(a, b * scale, rel_tol=1e-3) for a, b in zip(ours, theirs, strict=True))
        for scale in (1, 100, 0.01)
    )


def _is_close(leader: _Standing, other: _Standing) -> bool:
    if other.is_training or not leader.is_unasked:
        return False
    if other.is_constant:
        # A few seeds can give the same score on a small test set.
        return other.data < min(leader.data, names.UNSPLIT)
    if other.is_unknown and not leader.is_unknown:
        # A name that seedrun does not know may be the real result, beside a loss or at the end.
        is_closing = leader.is_on_curve and not other.is_on_curve and leader.data >= names.UNSPLIT
        return is_closing or leader.data > names.UNSPLIT
    is_on_better_data = other.data < leader.data and not other.is_aside
    is_summary = other.is_aside and leader.is_on_curve and not other.is_on_curve
    # Words cannot tell which of two scores on the same data a field reports.
    is_peer = other[:8] == leader[:8] and (other.kind == leader.kind or other.kind < 3)
    return is_on_better_data or is_summary or is_peer
