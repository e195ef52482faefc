"""Whether two experiments can be versions of one study, or are unrelated programs."""

from collections.abc import Sequence

from seedrun.metrics.leading import rank
from seedrun.model.inputs import ABSENT, aspect_of, split_key
from seedrun.model.results import Finding, Results


def unrelated_to_first(results: Sequence[Results]) -> set[str]:
    """The experiments that share no code and no data with the first, and measure something else."""
    firsts = {own.task: own for own in results if own.name == results[0].name}
    return {
        own.name
        for own in results
        if (first := firsts.get(own.task)) and own is not first and _is_unrelated(first, own)
    }


def finding(first: str, other: str) -> Finding:
    message = (
        f"It shares no code and no data with {first}, so the two are not compared. To compare"
        f" them, name both: seedrun report {first} {other}"
    )
    return Finding("unrelated", "note", other, message)


def _is_unrelated(first: Results, second: Results) -> bool:
    code, data = ([_files(own, aspect) for own in (first, second)] for aspect in ("code", "data"))
    if not all(code) or code[0] & code[1] or data[0] & data[1]:
        return False
    # Two scripts that read no files and give the same result are two methods.
    return any(data) or rank([first]).names[:1] != rank([second]).names[:1]


def _files(results: Results, aspect: str) -> set[str]:
    """Their names and checksums, either of which shows that a file is shared."""
    run = next(iter(results.revision.counted.values()), None) if results.revision else None
    used = run.inputs.items() if run else ()
    pairs = ((key, value) for key, value in used if value != ABSENT and aspect_of(key) == aspect)
    return {text for key, value in pairs for text in (split_key(key)[1], value)}
