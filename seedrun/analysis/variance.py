"""The spread of each arm of a variance design."""

from collections.abc import Iterator, Mapping

from seedrun.analysis.checks import independence, models, pooling, values
from seedrun.analysis.results import results_of
from seedrun.analysis.student import Sample, std_interval
from seedrun.child._seedrun import streams
from seedrun.metrics.leading import rank
from seedrun.model.results import Finding, Results, Revision, errors_in
from seedrun.model.variance import EVERYTHING, NOTHING, Spread, Variance

MOST_METRICS = 3


def variance_of(name: str, arms: Mapping[str, Revision], in_command: set[str]) -> Variance:
    """`arms` is by what each varies; `in_command` are the streams that placeholders pass on."""
    variance = Variance(name=name, sources=[], floor=[], total=[], findings=[])
    # Holding the seed is the point here, so the check that the seed takes effect does not apply.
    checks = pooling.check, models.changes, independence.check
    variance.findings = [found for arm in arms.values() for check in checks for found in check(arm)]
    if errors_in(variance.findings):
        return variance
    results = {varied: results_of(arm) for varied, arm in arms.items()}
    for metric in rank([results[EVERYTHING]]).names[:MOST_METRICS]:
        if errors := errors_in(f for own in results.values() for f in values.check(own, metric)):
            variance.findings += errors
            continue
        spreads = {varied: _spread(varied, own, metric) for varied, own in results.items()}
        total = spreads.pop(EVERYTHING)
        for spread in spreads.values():
            spread.share = (spread.std / total.std) ** 2 if total.std else None
        variance.total.append(total)
        variance.floor.append(spreads.pop(NOTHING))
        variance.sources += spreads.values()
    variance.findings += _unused_streams(variance, arms, in_command)
    variance.findings = list(dict.fromkeys(variance.findings))
    return variance


def _spread(varied: str, results: Results, metric: str) -> Spread:
    own = results.values[metric]
    sample = Sample.of(list(own.values()))
    interval = std_interval(sample.std, sample.n - 1)
    return Spread(
        stream=varied,
        metric=metric,
        n=sample.n,
        mean=sample.mean,
        std=sample.std,
        ci=interval,
        values=own,
    )


def _unused_streams(
    variance: Variance, arms: Mapping[str, Revision], in_command: set[str]
) -> Iterator[Finding]:
    for stream in dict.fromkeys(spread.stream for spread in variance.sources):
        runs = arms[stream].counted.values()
        variable = streams.variable(stream)
        is_watched = all(run.seeding.sources is not None for run in runs)
        is_read = any(variable in map(streams.variable, run.seeding.streams_read) for run in runs)
        has_effect = any(spread.std for spread in variance.sources if spread.stream == stream)
        has_floor = any(spread.std for spread in variance.floor)
        remedy = (
            f"Pass {{seed:{stream}}}, call seedrun.seed({stream!r}) or read"
            f" {variable} where it belongs."
        )
        is_given = is_read or stream in in_command
        if is_watched and not is_given and (has_floor or not has_effect):
            message = f"The script never used the stream {stream}, so its row is void. {remedy}"
        elif not has_effect and is_given:
            message = f"The script took the stream {stream}, but that changed no result."
        elif not has_effect:
            message = f"The stream {stream} changed no result, so it may be unused. {remedy}"
        else:
            continue
        yield Finding("stream-unused", "warning", variance.name, message)
