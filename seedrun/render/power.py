"""The answer of `seedrun power`, in words."""

from collections.abc import Iterator

from seedrun.model.pilot import Power, SeedCount
from seedrun.render.blocks import Block, Heading, Paragraph, Span, Table
from seedrun.render.digits import Digits
from seedrun.render.notices import finding_notices
from seedrun.seeds import MOST_SEEDS


def outline(plan: Power) -> Iterator[Block]:
    for count in plan.comparisons:
        subject = f"{count.candidate} − {count.baseline}" if count.candidate else count.baseline
        yield Heading(f"{plan.metric}: {subject}", f"{plan.power:.0%} power")
        yield from _count(count)
    notes = []
    if len(plan.comparisons) > 1:
        notes.append(f"The 5% level is shared among {len(plan.comparisons)} candidates.")
    if plan.comparisons and not plan.effect_given:
        notes.append("Give --effect, the smallest difference that matters, for a plan to rely on.")
    if plan.comparisons:
        notes.append(
            "Plan it on fresh seeds (seedrun init): adding to a pilot you have seen biases it."
        )
    for index, note in enumerate(notes):
        yield Paragraph([Span(note, "quiet")], attached=index > 0)
    yield from finding_notices(plan.findings)


def _count(count: SeedCount) -> Iterator[Block]:
    if count.effect is not None:
        answer = (
            f"{_seeds(count.seeds_needed)} seeds each find a difference of {_short(count.effect)}"
        )
        if not count.effect:
            answer = "The pilot shows no difference to find"
        yield Paragraph([Span(answer, "strong")])
    if count.seeds_needed and count.std:
        low, high = map(_seeds, count.range)
        doubt = f"{low} to {high}, since a pilot of {count.pilot_seeds} only estimates the std"
        yield Paragraph([Span(f"{doubt} (80% range)")], attached=True)
    basis = "per-seed differences, paired" if count.paired else "one run, unpaired"
    yield Paragraph([Span(f"std {_short(count.std)} of {basis}", "quiet")], attached=True)
    if count.detectable:
        digits = Digits(min(count.detectable.values()))
        row = [
            Span("difference found"),
            *(Span(digits.number(e)) for e in count.detectable.values()),
        ]
        yield Table(["seeds each", *map(str, count.detectable)], [row])


def _short(value: float) -> str:
    """Three digits, without an exponent for thousands."""
    return f"{float(f'{value:.3g}'):g}"


def _seeds(number: int | None) -> str:
    return f"{number:,}" if number else f"over {MOST_SEEDS:,}"
