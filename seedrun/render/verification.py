"""What `verify` found, as plain text."""

from collections.abc import Sequence

from seedrun.analysis.replies import ReplyComparison
from seedrun.analysis.verification import SeedCheck
from seedrun.model.manifest import Manifest
from seedrun.model.numbers import Number
from seedrun.model.verification import MetricCheck
from seedrun.render.text import aligned, duration, plain, wrapped
from seedrun.words import counted, listed, to_the_minute

MOST_ROWS = 8
_DAY_SECONDS = 86400


def check_lines(title: str, check: SeedCheck) -> list[str]:
    lines = [f"{title} seed {check.seed}: {check.verdict}"]
    if check.metrics:
        rows = sorted(check.metrics, key=lambda own: own.verdict == "identical")
        lines += [f"  {line}" for line in _table(rows[:MOST_ROWS], check.verdict == "identical")]
        if len(rows) > MOST_ROWS:
            lines.append(f"  and {len(rows) - MOST_ROWS:,} more")
    sentences = [f"It did not finish: {check.failure}."] if check.failure else []
    sentences += _divergence(check)
    sentences += map(_replies, check.replies)
    if check.left_out:
        sentences.append(f"Not compared: {listed(check.left_out)}.")
    sentences += _changes(check)
    return lines + [line for text in sentences for line in wrapped(plain(f"  {text}"), "    ")]


def verification_lines(runs: Sequence[Manifest]) -> list[str]:
    """For `show`: each time that a seed was made again."""
    rows = [
        [
            "" if index else "verify",
            f"seed {run.seed}",
            run.verification.verdict,
            to_the_minute(run.started),
            "rebuilt from the record" if run.verification.clean else "with the code of that day",
        ]
        for index, run in enumerate(runs)
        if run.verification
    ]
    return aligned(rows)


def _table(checks: Sequence[MetricCheck], is_identical: bool) -> list[str]:
    if is_identical:
        return aligned([[own.metric, _number(own.recorded), _curve(own)] for own in checks])
    rows = [["", "recorded", "now", "gap", "std of seeds", ""]]
    for own in checks:
        gap = "" if own.gap is None else f"{own.gap:+.2g}" if own.gap else "0"
        spread = "" if own.spread is None else f"{own.spread:.2g}"
        rows.append([own.metric, *_pair(own.recorded, own.again), gap, spread, own.verdict])
    return aligned(rows)


def _curve(check: MetricCheck) -> str:
    return f"at all {check.points:,} steps" if check.points > 1 else ""


def _number(value: Number | None, digits: int = 6) -> str:
    return "none" if value is None else f"{float(value):.{digits}g}"


def _pair(one: Number | None, other: Number | None) -> tuple[str, str]:
    """With as many digits as it takes to show that they differ."""
    digits = next((n for n in range(6, 18) if _number(one, n) != _number(other, n)), 6)
    return _number(one, digits), _number(other, digits)


def _divergence(check: SeedCheck) -> list[str]:
    for own in check.metrics:
        if (point := own.diverged) and point.step == check.first_diverged_step:
            before, after = _pair(point.recorded, point.again)
            return [
                f"The first step that diverged is {point.step:.12g}: {own.metric} was {before},"
                f" and is now {after}."
            ]
    return []


def _replies(replies: ReplyComparison) -> str:
    if replies.share_identical is None:
        share = "no reply could be compared"
    else:
        share = (
            f"{replies.identical:,} of {replies.compared:,} replies are identical"
            f" ({replies.share_identical:.1%})"
        )
        if not replies.all_identical and replies.compared < max(replies.calls):
            share += f"; of all {max(replies.calls):,} calls, not every one matched"
    if (seconds := replies.seconds_since_first_call) is not None:
        days = int(seconds // _DAY_SECONDS)
        share += f", {counted(days, 'day') if days > 1 else duration(seconds)} after the first call"
    return f"{replies.model}: {share}."


def _changes(check: SeedCheck) -> list[str]:
    if check.changes:
        what = "; ".join(f"{aspect}: {listed(words)}" for aspect, words in check.changes.items())
        sentences = [f"Changed since: {what}."]
    elif check.verdict == "identical" or check.failure:
        sentences = ["Nothing on record has changed since."]
    else:
        sentences = [
            "Nothing on record has changed since, so something varies that the seed does not"
            " control."
        ]
    if check.suggests_deterministic:
        sentences.append(
            "Kernels that add in no fixed order are a common cause; record the experiment again"
            " with --deterministic."
        )
    return sentences
