"""The answer of `seedrun lottery`, in words and as a figure."""

from collections.abc import Iterator
from functools import partial

from seedrun.model.pilot import Contest, Lottery, Split
from seedrun.model.report import Estimate
from seedrun.render import wording
from seedrun.render.blocks import Block, Heading, Paragraph, Span, Table
from seedrun.render.digits import NONE, Digits
from seedrun.render.notices import finding_notices
from seedrun.seeds import name_seeds
from seedrun.words import counted
lazy from seedrun.render import charts, figures

MOST_DRAWN = 6


def outline(lottery: Lottery) -> Iterator[Block]:
    for contest in lottery.contests:
        yield Heading(f"{lottery.metric}: {contest.candidate} against {contest.baseline}")
        yield from _contest(contest, lottery.size)
    for split in lottery.splits:
        title = f"{lottery.metric}: {split.experiment} against itself"
        yield Heading(title, f"two groups of {split.size} from {split.n:,} seeds")
        yield from _split(split)
    yield from finding_notices(lottery.findings)


def figure(lottery: Lottery, suffix: str) -> bytes:
    """Each experiment's two most unlike groups: their curves, or else their seeds."""
    drawn = []
    metric = lottery.metric or ""
    for split in lottery.splits[:MOST_DRAWN]:
        title = f"{charts.label(split.experiment)} against itself"
        groups = [(name_seeds(group.seeds), group, i) for i, group in enumerate(split.most_unlike)]
        lines = [(name, group.curve, place) for name, group, place in groups if group.curve]
        rows = [charts.Row(name, Estimate(g.mean, None), i, g.values) for name, g, i in groups]
        if len(lines) == len(groups):
            drawn.append(
                charts.Chart(title, partial(charts.bands, lines=lines, x="step", y=metric))
            )
        else:
            drawn.append(charts.Chart(title, partial(charts.intervals, rows=rows, x=metric)))
    note = "The two groups of seeds that differ most, picked from many draws. Bands are 95% CIs."
    return figures.draw(drawn, suffix, figures.footnote(note, lottery.findings))


def _contest(contest: Contest, size: int) -> Iterator[Block]:
    if not contest.difference:
        yield Paragraph([Span("Their means are equal, so there is no winner to miss.")])
        return
    rate = wording.percent(contest.wrong_winner_rates[size])
    answer = f"With {counted(size, 'seed')} each, the wrong one wins {rate} of the time"
    yield Paragraph([Span(answer, "strong")])
    doubt = "" if contest.settled else ", which is itself inconclusive"
    truth = f"taking the difference over all seeds as the truth: {contest.difference:+.4g}{doubt}"
    yield Paragraph([Span(truth, "quiet")], attached=True)
    sizes = list(contest.wrong_winner_rates)
    kinds = {"any seeds": contest.wrong_winner_rates, "the same seeds": contest.same_seed_rates}
    rows = [
        [Span(kind), *(Span(f"{rates[k]:.0%}" if k in rates else NONE) for k in sizes)]
        for kind, rates in kinds.items()
        if rates
    ]
    yield Table(["seeds each", *map(str, sizes)], rows)


def _split(split: Split) -> Iterator[Block]:
    digits = Digits(split.std)
    typical, rare = digits.number(split.median_gap), digits.number(split.gap_95)
    answer = f"Seed luck alone gives a gap of {typical}, and of {rare} or more 1 time in 20"
    yield Paragraph([Span(answer, "strong")])
    rows = [
        [Span(name_seeds(group.seeds)), Span(digits.number(group.mean))]
        for group in split.most_unlike
    ]
    yield Table(["the most unlike draw", "mean"], rows, [g.values for g in split.most_unlike])
    if split.most_unlike_p is not None:
        claim = f"Shown as two methods, they would get p {wording.p_equals(split.most_unlike_p)}."
        yield Paragraph([Span(claim, "quiet")], attached=True)
    row = [Span("shifts the result by"), *map(Span, map(digits.signed, split.best_of.values()))]
    yield Table(["reporting the best of", *map(str, split.best_of)], [row])
