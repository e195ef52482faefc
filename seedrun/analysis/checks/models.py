"""`model-changed`: did the same model answer every run?"""

from collections import defaultdict
from collections.abc import Iterator

from seedrun.analysis.snapshots import changed_models, differences, snapshots_of
from seedrun.model.manifest import Manifest
from seedrun.model.model_use import ModelUse
from seedrun.model.results import Finding, Revision
from seedrun.seeds import name_seeds
from seedrun.words import listed, to_the_minute

CODE = "model-changed"


def check(revision: Revision) -> Iterator[Finding]:
    runs = sorted((run for run in revision.counted.values() if run.models), key=lambda run: run.id)
    uses: dict[str, list[tuple[int, ModelUse]]] = defaultdict(list)
    for run in runs:
        for use in run.models:
            uses[use.label].append((run.seed, use))
    changed = changed_models(runs)
    for label, own in uses.items():
        if label in changed:
            yield _changed(revision, label, own, _reason(runs, label))
        else:
            yield from _fingerprints(revision, label, own)
        yield from _constant_seed(revision, label, own)
    if news := differences(revision.earlier_snapshots, snapshots_of(runs)):
        message = f"The runs from before a model changed are another revision: {listed(news)}."
        yield revision.finding("new-snapshot", "note", message)


def changes(revision: Revision) -> Iterator[Finding]:
    return (found for found in check(revision) if found.code in (CODE, "change-accepted"))


def is_refused(revision: Revision) -> bool:
    return any(finding.code == CODE for finding in check(revision))


def _reason(runs: list[Manifest], label: str) -> str | None:
    """An acceptance covers the snapshots met by the end of its sweep, and no later one."""
    last = max((i for i, run in enumerate(runs) if run.sweep.model_reason), default=None)
    if last is None or snapshots_of(runs[: last + 1]).get(label) != snapshots_of(runs)[label]:
        return None
    return runs[last].sweep.model_reason


def _changed(
    revision: Revision, label: str, uses: list[tuple[int, ModelUse]], reason: str | None
) -> Finding:
    seeds: dict[str, set[int]] = defaultdict(set)
    since: dict[str, str] = {}
    for seed, use in uses:
        if use.snapshot:
            seeds[use.snapshot].add(seed)
            since.setdefault(use.snapshot, to_the_minute(use.first_call or ""))
    met = listed(f"{each} ({name_seeds(seeds[each])}, from {since[each]} UTC)" for each in seeds)
    if reason:
        message = f"Runs are pooled although {label} was {met}. The reason given: {reason}"
        return revision.finding("change-accepted", "warning", message)
    pin = "ask for a dated snapshot by name" if uses[0][1].is_hosted else "pass revision=COMMIT"
    more = "run the rest" if revision.seeds - revision.counted.keys() else "add a seed"
    return revision.finding(
        CODE,
        "error",
        f"The model {label} changed: it was {met}. Run all seeds again, and {pin} so that it"
        f" holds still. To pool the runs anyway, {more} with --accept-change REASON.",
    )


def _fingerprints(
    revision: Revision, label: str, uses: list[tuple[int, ModelUse]]
) -> Iterator[Finding]:
    seen = dict.fromkeys(each for _, use in uses for each in use.fingerprints)
    if len(seen) > 1:
        yield revision.finding(
            "fingerprint-changed",
            "note",
            f"One snapshot of {label} answered under several fingerprints ({listed(seen, most=3)})."
            " That is usual, but the same request may get another reply from each back end.",
        )


def _constant_seed(
    revision: Revision, label: str, uses: list[tuple[int, ModelUse]]
) -> Iterator[Finding]:
    sent = {tuple(sorted(use.seeds)) for _, use in uses}
    matters = any(use.samples_from_seed for _, use in uses)
    if len({seed for seed, _ in uses}) > 1 and len(sent) == 1 and matters:
        yield revision.finding(
            "seed-pinned",
            "warning",
            f"Every run sends {label} the same seed ({listed(sent.pop(), most=3)}), so the spread"
            " leaves out much of its sampling. Pass seed=seedrun.seed() in the request.",
        )
