"""`search-seeds-reused` and `test-reused`: was the result judged on what chose it?"""

from collections.abc import Iterable, Iterator

from seedrun.analysis.history import History
from seedrun.analysis.procedure.retries import starts_afresh
from seedrun.analysis.procedure.wording import miss, when
from seedrun.capture.file_kinds import is_code
from seedrun.model.manifest import Manifest
from seedrun.model.results import Finding, Revision
from seedrun.seeds import name_seeds
from seedrun.words import listed


def check(revision: Revision, history: History) -> Iterator[Finding]:
    yield from _search_seeds(revision, history)
    for seen in history.before(revision):
        if not seen.sighting.held_out or starts_afresh(revision, seen):
            continue
        if not history.has_same_inputs(revision, seen):
            cause = (
                f"Its code, data or settings changed after a report on {when(seen.report)} had"
                f" shown the held-out {listed(seen.sighting.held_out, most=3)} of"
                f" {seen.sighting.name} under a frozen plan, so the change may be tuned to it."
            )
            yield miss(revision, "test-reused", cause)
            return


def _search_seeds(revision: Revision, history: History) -> Iterator[Finding]:
    final = revision.runs[0]
    reused: set[int] = set()
    for search in history.searches:
        shared = search.counted.keys() & revision.counted.keys()
        if shared - reused and search.runs[0].id < final.id and follows(final, search.runs[0]):
            reused |= shared
    if reused:
        message = (
            f"A search of this script had already used {name_seeds(reused)}, and its winner is"
            " partly the luckiest on them. Run the final comparison on seeds that no search used."
        )
        yield revision.finding("search-seeds-reused", "warning", message)


def follows(final: Manifest, search: Manifest) -> bool:
    """Whether the final command may have taken its settings from this configuration."""
    if _script(final) != _script(search):
        return False
    words, searched = _words(final.template), _words(search.template)
    # With no settings of its own, the winner's may have become the script's defaults.
    if final.sweep.plan or words <= searched:
        return True
    values = _words(search.labels.values())
    tuned = (values & searched) or {w for w in searched if any(v in w for v in values)}
    return bool(tuned) and tuned <= words


def _script(run: Manifest) -> str:
    after_m = (
        word for flag, word in zip(run.template, run.template[1:], strict=False) if flag == "-m"
    )
    return next(filter(is_code, run.template), next(after_m, run.template[0])).removeprefix("./")


def _words(command: Iterable[str]) -> set[str]:
    """`--lr=1e-3` and `--lr 0.001` have the same words."""
    return {_as_number(part) for word in command for part in word.split("=")}


def _as_number(word: str) -> str:
    try:
        return f"{float(word):.15g}"
    except ValueError:
        return word
