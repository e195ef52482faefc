"""`seeds-overlap`: do neighbouring seeds draw mostly the same random numbers?"""

from collections.abc import Iterator

from seedrun.analysis.overlap import Overlap, find_overlap, width
from seedrun.model.results import Finding, Revision

CODE = "seeds-overlap"


def check(revision: Revision) -> Iterator[Finding]:
    overlap = find_overlap(revision.counted.values())
    if overlap and overlap.is_total:
        message = (
            f"{_shared(overlap)}, and nothing else is random. The runs are nearly the same, so"
            f" their spread is too small. Run them with {_remedy(revision, overlap)}."
        )
        yield revision.finding(CODE, "error", message)


def note(revision: Revision) -> Iterator[Finding]:
    """Where other generators differ the result stands, so reports leave this out."""
    overlap = find_overlap(revision.counted.values())
    if overlap and not overlap.is_total:
        message = (
            f"{_shared(overlap)}. Other randomness differs between them. To share none, use"
            f" {_remedy(revision, overlap)}."
        )
        yield revision.finding(CODE, "note", message)


def _shared(overlap: Overlap) -> str:
    source, (first, second) = overlap.source, sorted(overlap.seeds)
    return (
        f"Seeds {first} and {second} share {overlap.shared:.0%} of the values with which"
        f" {source.where} seeds {source.generator}"
    )


def _remedy(revision: Revision, overlap: Overlap) -> str:
    step = 10 ** max(3, len(str(width(overlap.source))))
    return f"--seeds 0-{(max(len(revision.seeds), 2) - 1) * step}:{step}"
