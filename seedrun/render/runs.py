"""Revisions and runs as plain text and JSON, for `exec`, `list` and `show`."""

import shlex
from collections import Counter
from collections.abc import Sequence
from itertools import islice

from msgspec.structs import replace

from seedrun.analysis.overview import Overview, Row
from seedrun.metrics.leading import ranked_in
from seedrun.model.captured import Environment
from seedrun.model.document import FORMAT
from seedrun.model.inputs import split_key
from seedrun.model.manifest import Manifest, SlurmTask
from seedrun.model.model_use import ModelUse
from seedrun.model.results import Revision
from seedrun.render.digits import mean_std
from seedrun.render.progress import headline
from seedrun.render.text import aligned, duration, plain, size, wrapped
from seedrun.words import counted, evidence, listed, to_the_minute, with_task

MOST_VALUES = 20
_NO_BREAK = "\N{NO-BREAK SPACE}"


def revision_document(
    overview: Overview, runs: Sequence[Manifest] | None = None
) -> dict[str, object]:
    revision = overview.revision
    return {
        "format": FORMAT,
        "name": revision.name,
        "task": revision.task,
        "revision": revision.number,
        "revision_id": revision.id,
        "seeds": sorted(revision.seeds),
        "runs": [replace(run, name=revision.name) for run in runs or revision.runs],
        "findings": overview.findings,
    }


def title(revision: Revision) -> str:
    number = f"@{revision.number}" if revision.number > 1 else ""
    return plain(with_task(revision.name + number, revision.task))


def statuses(revision: Revision) -> dict[str, int]:
    """How many seeds stand at each status."""
    by_seed = dict.fromkeys(revision.seeds, "not run")
    for run in (*revision.runs, *revision.counted.values()):
        by_seed[run.seed] = "pending" if run.slurm and run.slurm.is_queued else run.status
    return dict(Counter(by_seed.values()))


def unfinished(revision: Revision) -> list[str]:
    return [f"{n} {status}" for status, n in statuses(revision).items() if status != "finished"]


def summary_lines(overview: Overview) -> list[str]:
    revision = overview.revision
    done = f"{len(revision.counted)} of {counted(len(revision.seeds), 'seed')} finished"
    lines = [f"{title(revision)}: {', '.join([done, *unfinished(revision)])}"]
    heads = aligned([[row.metric, aggregate(row)] for row in overview.rows])
    for head, row in zip(heads, overview.rows, strict=True):
        lines += [f"  {head}", *_value_lines(row)]
        if row is overview.rows[0] and overview.origin:
            lines += wrapped(f"    {plain(evidence(overview.origin, overview.runner_up))}", " " * 6)
    if overview.more:
        lines.append(f"  and {overview.more} more")
    return lines


def aggregate(row: Row) -> str:
    return "" if row.mean is None else mean_std(row.mean, row.std)


def _value_lines(row: Row) -> list[str]:
    shown = islice(row.values.items(), MOST_VALUES)
    pairs = [f"{seed}:{_NO_BREAK}{value:.6g}" for seed, value in shown]
    if len(row.values) > MOST_VALUES:
        pairs.append("…")
    text = "    seed " + "   ".join(pairs)
    return [line.replace(_NO_BREAK, " ") for line in wrapped(text, " " * 9)]


def attempt_lines(revision: Revision) -> list[str]:
    rows = [["seed", "status", "started (UTC)", "took", "result"]]
    for run in revision.runs:
        is_repeat = run.status == "finished" and revision.counted[run.seed] is not run
        rows.append(
            [
                str(run.seed),
                "repeat" if is_repeat else run.status,
                to_the_minute(run.started),
                "" if run.seconds is None else duration(run.seconds),
                run.failure or _waiting(run) or headline(run, run.metrics),
            ]
        )
    return aligned(rows)


def setup_lines(run: Manifest, *, in_full: bool) -> list[str]:
    """What a run used; `in_full` adds what belongs to this one seed."""
    rows = [("command", shlex.join(run.command if in_full else run.template))]
    rows += [("seeding", _seeding(run)), ("code", _code(run))]
    if run.start.warm:
        rows.append(("start", f"warm, with {listed(run.start.preloaded)} loaded"))
    elif run.start.reason:
        rows.append(("start", f"cold despite --warm: {run.start.reason}"))
    for data in run.data:
        method = " by size and time" if data.checksum.startswith("stat:") else ""
        amount = f"{counted(data.files, 'file')}, {size(data.bytes)}"
        rows.append(("data", f"{data.path}  {_short(data.checksum)}{method}  ({amount})"))
    rows += [("config", f"{config.path}  {_short(config.checksum)}") for config in run.config]
    rows += [("model", _model(use)) for use in run.models]
    rows += [("software", _software(run))]
    rows += [("machine", _machine(run.environment))] if run.environment.host else []
    rows += [("slurm", _slurm_task(run.slurm))] if run.slurm and in_full else []
    rows += [("missing", f"{what}: {why}") for what, why in run.missing.items()]
    leaders = ranked_in(run)[:3]
    for metric, value in run.metrics.items():
        source = run.metric_sources.get(metric)
        if source and (in_full or metric in leaders):
            shown = f" = {value}" if in_full else ""
            rows.append(("metric", f"{metric}{shown}  from {source.where}"))
    if in_full:
        rows += [("variable", f"{k}={v}") for k, v in run.environment.variables.items()]
        rows += [("note", f"{name}: {value}") for name, value in run.notes.items()]
        rows += [("wrote", name) for name in islice(run.outputs, MOST_VALUES)]
        if run.peak_memory_bytes:
            rows.append(("memory", f"{size(run.peak_memory_bytes)} at its peak"))
        if run.directory:
            rows.append(("directory", run.directory))
    labels = ["", *(label for label, _ in rows)]
    return aligned([["" if k == labels[n] else k, text] for n, (k, text) in enumerate(rows)])


def _waiting(run: Manifest) -> str | None:
    return f"in Slurm's queue: {run.slurm.waiting}" if run.slurm and run.slurm.waiting else None


def _slurm_task(task: SlurmTask) -> str:
    facts = [f"job {task.job or 'unknown'}", task.node and f"on {task.node} in {task.partition}"]
    facts += [f"restart {task.restarts}"] if task.restarts else []
    facts += ["queued again"] if task.is_queued else []
    return ", ".join(filter(None, facts))


def _short(checksum: str) -> str:
    method, _, digits = checksum.partition(":")
    return f"{method}:{digits[:12]}"


def _seeding(run: Manifest) -> str:
    given = f"argv ({shlex.join(run.seeding.arguments)})" if run.seeding.arguments else "argv"
    ways = [given if way == "argv" else way for way in run.seeding.via]
    pins = [f"{pin.generator} set to {pin.value} at {pin.where}" for pin in run.seeding.pinned]
    return "; ".join([f"through {listed(ways)}", *pins])


def _model(use: ModelUse) -> str:
    facts = [counted(use.calls, "call")] if use.is_hosted else ["hub commit"]
    facts += [f"at {use.endpoint}"] if use.endpoint else []
    facts += [f"temperature {value:g}" for value in use.temperatures[:1]]
    return f"{use.label}  {use.snapshot or 'no snapshot named'}  ({', '.join(facts)})"


def _code(run: Manifest) -> str:
    code = run.code
    place = code.commit[:10] if code.commit else "no commit"
    place += f" on {code.branch}" if code.branch and code.commit else ""
    return place + (f", with changes to {listed(code.changed, most=3)}" if code.dirty else "")


def _software(run: Manifest) -> str:
    environment = run.environment
    if environment.packages is None:
        return environment.os
    used = [
        f"{name} {version}"
        for key, version in run.inputs.items()
        if key.startswith("package:") and (name := split_key(key)[1]) != "python"
    ]
    imported = f", of which it used {listed(used, most=4)}" if used else ""
    return f"Python {environment.python}, {counted(len(environment.packages), 'package')}{imported}"


def _machine(environment: Environment) -> str:
    parts = [environment.cpu, counted(environment.cores, "core"), size(environment.memory_bytes)]
    return ", ".join([*parts, *environment.gpu_models])
