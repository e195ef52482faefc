"""Which metrics a report covers, and which one decides."""

from collections import Counter
from collections.abc import Iterable, Sequence

from seedrun.errors import SeedrunError, unknown
from seedrun.metrics.leading import is_constant, origin_of, rank
from seedrun.metrics.names import direction, normalise
from seedrun.model.direction import Direction
from seedrun.model.report import Metric, ReportOptions
from seedrun.model.results import Results
from seedrun.words import listed


def choose_metrics(results: Sequence[Results], options: ReportOptions) -> list[Metric]:
    """The primary metric first. With `options.metrics`, only those."""
    having = Counter(name for own in results for name, values in own.values.items() if values)
    directions = {
        resolve("metric", name, having): way for name, way in options.directions.items() if having
    }
    ranking = rank(results)
    constant = {n for n in having if is_constant(own.values.get(n, {}).values() for own in results)}
    if options.metrics and having:
        shown = list(dict.fromkeys(resolve("metric", name, having) for name in options.metrics))
        context = []
    else:
        # A metric that someone gave a direction is a result, whatever its name.
        given = [name for name in directions if name != options.chooser]
        likely = list(dict.fromkeys([*given, *ranking.names])) or list(having)
        kept = {*given, ranking.runner_up}
        telling = [n for n in likely if n in kept or direction(n) or _varies(n, results)]
        shown = telling or likely
        # What every experiment has can be compared, unless it is the same in every run.
        shown.sort(key=lambda name: (name not in given and name in constant, -having[name]))
        if options.primary and having:
            shown = list(dict.fromkeys([resolve("metric", options.primary, having), *shown]))
        context = [name for name in having if name not in shown]
    metrics = [
        Metric(
            name,
            directions.get(name) or direction(name),
            "context" if name in context else "exploratory" if index else "primary",
            is_constant=name in constant and not (options.metrics or options.primary),
        )
        for index, name in enumerate([*shown, *context])
    ]
    for metric in metrics[:1]:
        _add_evidence(metric, results)
        if not (options.metrics or options.primary) and ranking.names[:1] == [metric.name]:
            metric.runner_up = ranking.runner_up
    return metrics


def with_own_leaders(metrics: list[Metric], results: Sequence[Results]) -> list[Metric]:
    """For unrelated programs, each of which has a result of its own."""
    leaders = {name: None for own in results for name in rank([own]).names[:1]}
    for metric in metrics:
        if metric.name in leaders:
            metric.role = "primary"
            _add_evidence(metric, results)
        elif metric.role == "primary":
            metric.role = "exploratory"
    order = {name: place for place, name in enumerate(leaders)}
    return sorted(metrics, key=lambda metric: order.get(metric.name, len(order)))


def _add_evidence(metric: Metric, results: Sequence[Results]) -> None:
    sources = (own.sources.get(metric.name) for own in results)
    if source := next(filter(None, sources), None):
        metric.source = origin_of(source)


def directions_from(maximize: list[str], minimize: list[str]) -> dict[str, Direction]:
    if both := set(maximize) & set(minimize):
        raise SeedrunError(f"{listed(both)} is given to both maximize and minimize; pick one.")
    return {**dict.fromkeys(maximize, "higher"), **dict.fromkeys(minimize, "lower")}


def resolve(kind: str, given: str, known: Iterable[str]) -> str:
    """The known name that was meant: `Test Acc` finds `test_acc`."""
    names = list(known)
    if given in names:
        return given
    alike = [name for name in names if normalise(name) == normalise(given)]
    if len(alike) != 1:
        raise unknown(kind, given, names)
    return alike[0]


def _varies(metric: str, results: Sequence[Results]) -> bool:
    """A number that is the same for every seed is most likely a setting."""
    return any(len(set(own.values.get(metric, {}).values())) > 1 for own in results)
