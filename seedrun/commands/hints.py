"""What to try when the runs gave no result."""

import shlex
from collections.abc import Iterator

from seedrun.analysis.overview import Overview
from seedrun.model.results import Revision
from seedrun.store import RunFiles
lazy from seedrun.metrics.hints import likely_lines


def metric_hints(overview: Overview) -> list[str]:
    if overview.rows or not overview.revision.counted:
        return []
    advice = "no result was found; print a line such as `test_acc: 0.93`."
    return [advice, *pattern_hints(overview.revision)]


def pattern_hints(revision: Revision) -> Iterator[str]:
    """For each line of a finished run's log that may hold a result, the command that reads it."""
    run = next(iter(revision.counted.values()))
    for line, flag in likely_lines(RunFiles.of(run).logs):
        read = shlex.join(["seedrun", "report", revision.name, "--metric", flag])
        yield f"to read the line {line!r}: {read}"
