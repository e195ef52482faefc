"""`--metric NAME=REGEX` and `--metrics-file`, applied to runs that are already made."""

import os
from collections import defaultdict
from collections.abc import Sequence
from fnmatch import fnmatchcase

import msgspec

from seedrun.execution.result_files import kept_files
from seedrun.metrics.collect import Collected, collect
from seedrun.metrics.files import Written, snapshot
from seedrun.metrics.patterns import MetricPattern, parse_pattern
from seedrun.model.manifest import Manifest
from seedrun.model.numbers import Curve
from seedrun.model.results import Curves, Results, Revision
from seedrun.seeds import name_seeds
from seedrun.store import RunFiles, Store
from seedrun.words import listed


class Later(msgspec.Struct):
    """What to read from the saved logs and files, so that a missed metric never costs a re-run."""

    patterns: Sequence[MetricPattern]
    files: Sequence[str]


def reread(results: Results, revision: Revision, later: Later, store: Store) -> Curves:
    curves: Curves = {pattern.name: {} for pattern in later.patterns}
    problems, notes = defaultdict(list), []
    for seed, run in sorted(revision.counted.items()):
        for found in (_from_logs(run, later.patterns, store), _from_files(run, later.files)):
            for name, curve in found.curves.items():
                curves.setdefault(name, {})[seed] = curve
            results.sources |= found.sources
            notes += found.notes
            for problem in found.problems:
                problems[problem].append(seed)
    for problem, seeds in problems.items():
        message = f"In {name_seeds(seeds)}: {problem}"
        results.findings.append(revision.finding("metric-unreadable", "warning", message))
    results.findings += [revision.finding("table-read", "note", note) for note in notes[:1]]
    for name, by_seed in curves.items():
        results.values[name] = {seed: float(curve.values[-1]) for seed, curve in by_seed.items()}
        results.last_steps[name] = {seed: curve.steps[-1] for seed, curve in by_seed.items()}
    return curves


def _from_logs(run: Manifest, patterns: Sequence[MetricPattern], store: Store) -> Collected:
    logs = RunFiles.of(run).logs
    if all(log.exists() and log.name not in run.missing for log in logs):
        # A wrapper may have sent the output to a file.
        kept = [file.path for file in kept_files(run) if not file.start]
        return collect([*logs, *kept], None, [], patterns, printed=False)._replace(problems=[])
    found = _read_during(run, patterns, store)
    problems = [
        f"The regex of --metric {pattern.name} needs the logs, which were cleaned, cut short or"
        " left out of a bundle; use a recorded metric, or run them again."
        for pattern in patterns
        if pattern.name not in found
    ]
    return Collected(found, {}, problems, [])


def _from_files(run: Manifest, patterns: Sequence[str]) -> Collected:
    kept = kept_files(run)
    matches = {pattern: _matching(pattern, run, kept) for pattern in patterns}
    files = list(dict.fromkeys(file for found in matches.values() for file in found))
    found = collect([], None, files, [])
    has = f"it has {listed(file.name for file in kept)}" if kept else "none was kept"
    found.problems.extend(
        f"No file that the run wrote matches --metrics-file {pattern}; {has}."
        for pattern in patterns
        if not matches[pattern]
    )
    return found


def _matching(pattern: str, run: Manifest, kept: Sequence[Written]) -> list[Written]:
    """Never the files in the project, which later runs may have overwritten."""
    pattern = os.path.normpath(pattern.replace("{seed}", str(run.seed)))
    if pattern.startswith("{dir}"):
        place = pattern.removeprefix("{dir}").lstrip("/") or "."
        found = snapshot([place], RunFiles.of(run).output).before
        return [Written(path, f"{{dir}}/{path.name}") for path in found]
    # The pattern may start at the project's root, or at any folder below it.
    forms = pattern.removeprefix(f"{run.root}/"), f"*/{pattern}"
    return [f for f in kept if any(f.name == form or fnmatchcase(f.name, form) for form in forms)]


def _read_during(
    run: Manifest, patterns: Sequence[MetricPattern], store: Store
) -> dict[str, Curve]:
    """What these very patterns gave when `exec` applied them. Another reading may be in percent."""
    applied = set(map(parse_pattern, run.options.metric))
    names = [each.name for each in patterns if each in applied and each.name in run.metrics]
    curves = store.load_curves(run) if names else {}
    return {name: curves.get(name) or Curve([0], [run.metrics[name]]) for name in names}
