"""Reading the metrics of a run that has ended into its manifest."""

from collections.abc import Sequence

import msgspec

from seedrun.execution import inject, result_files
from seedrun.execution.experiment import Job
from seedrun.execution.relay import Relay
from seedrun.metrics.collect import collect
from seedrun.metrics.files import Snapshot, snapshot, snapshot_of
from seedrun.model.manifest import Manifest
from seedrun.model.observations import Observations
from seedrun.store import RunFiles, Store


class FilesBefore(msgspec.Struct):
    """How the files that a run may write its metrics to stood before it."""

    named: Snapshot
    # Only where no hook sees what is written, and no other run can be writing.
    nearby: Snapshot | None


def files_before(job: Job, files: RunFiles, store: Store, *, is_alone: bool) -> FilesBefore:
    experiment = job.experiment
    cwd = experiment.project.cwd
    patterns = [inject.fill(path, job, files) for path in experiment.options.metrics_file]
    nearby = None
    if is_alone and not experiment.is_python:
        nearby = snapshot_of(lambda: result_files.candidates_below(cwd, but=store.root), cwd)
    return FilesBefore(snapshot(patterns, cwd), nearby)


def read_metrics(
    run: Manifest,
    job: Job,
    before: FilesBefore,
    relays: Sequence[Relay],
    seen: Observations,
    store: Store,
) -> None:
    experiment, files = job.experiment, RunFiles.of(run)
    named, problems = before.named.written()
    candidates = result_files.written_by(seen, files, experiment.project)
    candidates += before.nearby.written()[0] if before.nearby else []
    found_files = result_files.within_limits(candidates, seen.redirected)
    others = [file for file in found_files if all(file.path != own.path for own in named)]
    # In a log that is cut short, the last value is not the run's last.
    logs = () if any(relay.log_error for relay in relays) else files.logs
    found = collect(
        logs,
        files.metrics,
        [*named, *others],
        experiment.patterns,
        scanned={relay.path: relay.scanned for relay in relays if relay.scanned},
        logged=files.logged,
        programs=seen.programs,
    )
    files.logged.unlink(missing_ok=True)
    run.result_files = result_files.keep([*named, *others], files, experiment.secrets)
    run.metrics = {name: curve.values[-1] for name, curve in found.curves.items()}
    run.metric_sources = found.sources
    mask = experiment.secrets.mask
    for source in found.sources.values():
        source.text = mask(source.text)
    run.metric_problems = [*map(mask, (*problems, *found.problems))]
    run.metric_notes = [*map(mask, found.notes)]
    if not logs:
        run.metric_problems.append("The log could not be saved, so nothing printed was read.")
    if curves := {name: curve for name, curve in found.curves.items() if len(curve.values) > 1}:
        try:
            store.save_curves(run, curves)
        except OSError as error:
            run.missing["curves"] = str(error.strerror)
