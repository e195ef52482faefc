"""`not-checked`: what the hook could not observe in the runs."""

from collections.abc import Iterator

from seedrun.analysis.revisions import has_reseeded_workers
from seedrun.model.manifest import Manifest
from seedrun.model.results import Finding, Revision

CODE = "not-checked"
_MOST_PARTS = 3


def check(revision: Revision) -> Iterator[Finding]:
    runs = revision.counted.values()
    gaps = {what: why for run in runs for what, why in run.missing.items() if what[:4] == "hook"}
    if why := gaps.pop("hook", None):
        if any(run.seeding.is_cut_off for run in runs):
            message = (
                f"The seed cannot reach the script, because Python ran without seedrun's hook:"
                f" {why}. Or pass the seed yourself, as {{seed}} in the command or $SEED in a"
                " shell script."
            )
            yield revision.finding(CODE, "error", message)
        else:
            message = f"Seeding and inputs were not checked, as Python ran without the hook: {why}."
            yield revision.finding(CODE, "warning", message)
    elif any(map(_is_other_program, runs)):
        data = "" if any(run.options.data for run in runs) else " Name its data with --data."
        message = (
            "seedrun cannot see inside this program, so its seeding, and the files that it read"
            f" but that git does not track and nobody named, were not checked.{data}"
        )
        yield revision.finding(CODE, "note", message)
    for what, why in list(gaps.items())[:_MOST_PARTS]:
        message = (
            f"seedrun could not watch {what.removeprefix('hook ')} ({why}), so a fault there would"
            " pass unnoticed."
        )
        yield revision.finding(CODE, "warning", message)
    if any(map(_was_blind_to_draws, runs)):
        message = (
            "These runs are from seedrun 0.1, which could not see a constant seed on Python 3.15."
            " Run them again to have that checked."
        )
        yield revision.finding(CODE, "warning", message)
    if any(map(has_reseeded_workers, runs)):
        message = (
            "These runs are from seedrun 0.1, which gave worker processes other random numbers"
            " than the script had seeded. That can change the result, so run them again."
        )
        yield revision.finding(CODE, "warning", message)


def _is_other_program(run: Manifest) -> bool:
    return run.seeding.sources is None and not run.environment.python


def _was_blind_to_draws(run: Manifest) -> bool:
    is_affected = (run.environment.python or "").startswith("3.15")
    return is_affected and run.seeding.is_from_first_release
