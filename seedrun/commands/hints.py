"""What to try when the runs gave no result."""

from seedrun.analysis.overview import Overview
from seedrun.execution.no_result import ways_to_read


def metric_hints(overview: Overview) -> list[str]:
    if overview.rows or not overview.revision.counted:
        return []
    run = next(iter(overview.revision.counted.values()))
    advice = "no result was found; print a line such as `test_acc: 0.93`."
    return [advice, *ways_to_read(run, overview.revision.name)]
