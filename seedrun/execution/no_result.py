"""What a run printed or wrote that was not read, and the flags that would read it."""

import re
import shlex
from collections.abc import Iterator
from itertools import islice

from seedrun.execution.result_files import kept_files
from seedrun.metrics.leading import ranked_in
from seedrun.model.manifest import Manifest
from seedrun.model.results import Revision
from seedrun.store import RunFiles
from seedrun.words import listed
lazy from seedrun.metrics.collect import collect
lazy from seedrun.metrics.hints import last_printed, likely_lines, unread_results

_MOST_FILES = 3


def early_warning(run: Manifest) -> list[str]:
    """For the first run of a sweep, so that nobody waits for all the seeds to learn it."""
    if run.status != "finished" or ranked_in(run):
        return []
    printed = last_printed(RunFiles.of(run).logs)
    names = dict.fromkeys([*(file.path for file in run.result_files or ()), *run.outputs])
    return [
        f"seed {run.seed} gave no result that seedrun can read. The sweep goes on, and its logs"
        " and small files are kept, so that `report` can read them later.",
        f"its last line was {printed!r}" if printed else "it printed nothing",
        *([f"it wrote {listed(names, most=5)}"] if names else []),
        *run.metric_problems[:2],
        *ways_to_read(run, run.name),
    ]


def ways_to_read(run: Manifest, name: str) -> Iterator[str]:
    """For each file or line that may hold a result, the command that reads it."""
    readable = (file for file in kept_files(run) if collect([], None, [file], []).curves)
    for file in islice(readable, _MOST_FILES):
        # Other seeds' files have other numbers in their names.
        pattern = re.sub(r"\d+(?:[-_.:]\d+)*", "*", file.name)
        command = shlex.join(["seedrun", "report", name, "--metrics-file", pattern])
        yield f"to read {file.name}: {command}"
    for line, flag in likely_lines(RunFiles.of(run).logs):
        command = shlex.join(["seedrun", "report", name, "--metric", flag])
        yield f"to read the line {line!r}: {command}"


def hints_for(revision: Revision, has_result: bool) -> list[str]:
    """With a result, only a closing line that may hold a better one is worth a remark."""
    run = next(iter(revision.counted.values()), None)
    if not run:
        return []
    if not has_result:
        advice = "no result was found; print a line such as `test_acc: 0.93`."
        return [advice, *ways_to_read(run, revision.name)]
    # A search hides its held-out results, which the closing line would show.
    if run.purpose == "search":
        return []
    read = [float(value) for value in run.metrics.values()]
    return [
        f"the closing line {line!r} was not read; if it is the result:"
        f" {shlex.join(['seedrun', 'report', revision.name, '--metric', flag])}"
        for line, flag in islice(unread_results(RunFiles.of(run).logs, read), 1)
    ]
