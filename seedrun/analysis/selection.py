"""Which metrics a report covers, and which one decides."""

from collections import Counter
from collections.abc import Iterable, Sequence

from seedrun.errors import SeedrunError, unknown
from seedrun.metrics.names import direction, normalise, ranked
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
    if options.metrics and having:
        shown = list(dict.fromkeys(resolve("metric", name, having) for name in options.metrics))
        context = []
    else:
        # A metric that someone gave a direction is a result, whatever its name.
        likely = list(dict.fromkeys([*directions, *ranked(having)])) or list(having)
        telling = [n for n in likely if n in directions or direction(n) or _varies(n, results)]
        shown = sorted(telling or likely, key=lambda name: -having[name])
        if options.primary and having:
            shown = list(dict.fromkeys([resolve("metric", options.primary, having), *shown]))
        context = [name for name in having if name not in shown]
    return [
        Metric(
            name,
            directions.get(name) or direction(name),
            "context" if name in context else "exploratory" if index else "primary",
        )
        for index, name in enumerate([*shown, *context])
    ]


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
