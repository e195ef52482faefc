"""The audit: the findings of every check, sorted under the questions that a reviewer asks."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from seedrun.analysis import evidence
from seedrun.analysis.checks import values
from seedrun.analysis.evidence import Subject
from seedrun.metrics.leading import rank
from seedrun.metrics.names import normalise
from seedrun.model.audit import Audit, Item
from seedrun.model.results import Finding


@dataclass
class Question:
    id: str
    title: str
    evidence: Callable[[Subject], str]
    # Findings that are a miss at any level, and those that are one only as an error.
    misses: Sequence[str] = ()
    remarks: Sequence[str] = ()
    # Whether only the hook can observe the answer.
    needs_hook: bool = False


QUESTIONS = [
    Question("enough-seeds", "Enough seeds", evidence.seeds, ["single-seed", "few-seeds"]),
    Question(
        "fixed-list",
        "The seeds and the analysis were fixed before the results",
        evidence.fixed,
        ["plan-changed", "damaged-ledger"],
        ["plan-corrected", "earlier-plan"],
    ),
    Question(
        "no-picking",
        "No seed was dropped, added or retried",
        evidence.attempts,
        ["seeds-dropped", "seeds-added", "retried", "missing-seeds", "non-finite", "damaged-run"],
        ["repeat-differs", "truncated", "no-metric"],
    ),
    Question(
        "recorded",
        "Code, data, config, seed and environment are on record",
        evidence.records,
        ["not-recorded"],
        ["dirty-code"],
        needs_hook=True,
    ),
    Question(
        "seed-effect",
        "The seed took effect",
        evidence.seeding,
        ["seed-no-effect"],
        ["seed-pinned", "no-randomness", "no-spread", "not-checked"],
        needs_hook=True,
    ),
    # It also takes every finding that no other question does.
    Question(
        "alike",
        "The runs are alike but for the seed, and independent",
        evidence.inputs,
        needs_hook=True,
    ),
    Question(
        "search-apart",
        "Search was kept apart from the final runs",
        evidence.searches,
        ["search-seeds-reused"],
    ),
    Question("test-once", "The test set was opened once", evidence.openings, ["test-reused"]),
]


def audit(subjects: Sequence[Subject]) -> Audit:
    findings = list(dict.fromkeys(f for subject in subjects for f in _findings(subject)))
    asked = {code: q.id for q in QUESTIONS for code in (*q.misses, *q.remarks)}
    items = [
        _item(
            question, subjects, [f for f in findings if asked.get(f.code, "alike") == question.id]
        )
        for question in QUESTIONS
    ]
    items.append(_verified(subjects))
    return Audit(
        passed=all(item.status != "miss" for item in items),
        experiments=list(dict.fromkeys(subject.results.name for subject in subjects)),
        checks=items,
        findings=findings,
    )


def _item(question: Question, subjects: Sequence[Subject], findings: list[Finding]) -> Item:
    is_missed = any(f.level == "error" or f.code in question.misses for f in findings)
    is_unseen = question.needs_hook and not all(subject.was_watched for subject in subjects)
    return Item(
        id=question.id,
        title=question.title,
        status="miss" if is_missed else "not-checked" if is_unseen else "ok",
        evidence=evidence.gathered(subjects, question.evidence),
        findings=findings,
    )


def _verified(subjects: Sequence[Subject]) -> Item:
    is_done = all(set(subject.verdicts) - {"different"} for subject in subjects)
    return Item(
        id="verified",
        title="A seed was run again to the same result",
        status="ok" if is_done else "info",
        evidence=evidence.gathered(subjects, evidence.verified),
        findings=[],
    )


def _findings(subject: Subject) -> Iterator[Finding]:
    results = subject.results
    yield from results.findings
    wanted = results.plan and results.plan.metric
    named = [name for name in results.values if wanted and normalise(name) == normalise(wanted)]
    metric = next(iter(named), wanted or next(iter(rank([results]).names or results.values), ""))
    yield from values.check(results, metric) if metric else values.without_metrics(results)
    gaps = {what: why for run in subject.runs for what, why in run.missing.items()}
    for what, why in gaps.items():
        if what.startswith("data ") or what in ("hook", "tracked files"):
            lost = "what the script imported and read" if what == "hook" else f"the {what}"
            message = f"There is no record of {lost}: {why}. Mend that, and run the seeds again."
            yield results.finding("not-recorded", "warning", message)
