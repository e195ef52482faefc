"""What else differs between two experiments that are compared."""

from collections.abc import Container, Iterable

from msgspec.structs import replace

from seedrun.analysis import snapshots
from seedrun.analysis.revisions import present_inputs_of, written_by
from seedrun.model.captured import Environment
from seedrun.model.inputs import aspect_of, changes_by_aspect
from seedrun.model.manifest import Manifest
from seedrun.model.results import Finding, Level, Results, Revision
from seedrun.words import listed

ASPECTS = ("code", "data", "packages", "hardware", "models")


def differences(baseline: Results, candidate: Results) -> dict[str, list[str]] | None:
    """Each aspect that differs, with what does in words. None where a side has no manifests."""
    if not (baseline.revision and candidate.revision):
        return None
    before, after = _as_carried_over(baseline.revision), _as_carried_over(candidate.revision)
    if not (before and after):
        return None
    # Seeds may read files of their own, so like is set against like where it can be.
    every = [(before[seed], after[seed]) for seed in before if seed in after]
    every = every or [(before[max(before)], after[max(after)])]
    # Runs with the same long list of inputs share one copy of it.
    pairs = list({(id(a.inputs), id(b.inputs)): (a, b) for a, b in every}.values())
    found: dict[str, list[str]] = {aspect: [] for aspect in ASPECTS}
    for first, second in pairs:
        for aspect, words in _between_runs(first, second).items():
            found[aspect] += words
    # What only some seeds read, as the first does to fill a cache, sets no experiment apart.
    if all(unshared := [_unshared_data(*pair) for pair in every]):
        found["data"] += [path for paths in unshared for path in paths]
    machines = [hardware_of(runs.values()) for runs in (before, after)]
    if machines[0] != machines[1]:
        found["hardware"] = [" → ".join(listed(names) or "unknown" for names in machines)]
    found["models"] = snapshots.differences(
        snapshots.snapshots_of(before.values()), snapshots.snapshots_of(after.values())
    )
    return {aspect: list(dict.fromkeys(words)) for aspect, words in found.items() if words}


def check(
    baseline: Results, candidate: Results, found: dict[str, list[str]], allowed: Container[str]
) -> list[Finding]:
    """Where all that differs was allowed, the finding is a note."""
    if not found:
        return []
    what = "; ".join(f"{aspect}: {listed(words)}" for aspect, words in found.items())
    message = f"It differs from {baseline.name} in {what}."
    unexpected = [aspect for aspect in found if aspect not in allowed]
    if unexpected:
        message += (
            " That may cause the difference. Run both alike or, if it is the change under test, "
            f"pass --allow-differs {','.join(unexpected)}."
        )
    level: Level = "warning" if unexpected else "note"
    return [candidate.finding("confounded", level, message)]


def _as_carried_over(revision: Revision) -> dict[int, Manifest]:
    """Its runs, each with the newest code that its result is known to hold for."""
    if not revision.carriers:
        return revision.counted
    code = {k: v for k, v in present_inputs_of(revision).items() if aspect_of(k) == "code"}
    return {seed: replace(run, inputs=run.inputs | code) for seed, run in revision.counted.items()}


def hardware_of(runs: Iterable[Manifest]) -> list[str]:
    return sorted({_machine(run.environment) for run in runs} - {""})


def _machine(environment: Environment) -> str:
    """The GPUs that a run could see, else its CPU."""
    return " + ".join(environment.gpu_models) or environment.cpu


def _between_runs(first: Manifest, second: Manifest) -> dict[str, list[str]]:
    found = changes_by_aspect(first.inputs, second.inputs)
    # Other settings are what a comparison is about.
    del found["config"]
    pythons = first.environment.python, second.environment.python
    if all(pythons) and pythons[0] != pythons[1]:
        found["packages"].append(f"python ({pythons[0]} → {pythons[1]})")
    return found


def _unshared_data(first: Manifest, second: Manifest) -> list[str]:
    """Data counts by content: another file is other data, and a renamed one is not."""
    outputs = written_by([first, second])
    shared = {data.checksum for data in first.data} & {data.checksum for data in second.data}
    return [
        data.path
        for data in (*first.data, *second.data)
        if data.checksum not in shared and data.path not in outputs
    ]
