"""Findings as text, each said once."""

import re
from collections import defaultdict
from collections.abc import Iterable

from seedrun.model.results import Finding
from seedrun.render.blocks import Notice, Span, Tone
from seedrun.render.text import plain, wrapped
from seedrun.words import listed, with_task

_LEVELS: dict[str, Tone] = {"error": "bad", "warning": "warning", "note": "quiet"}


def finding_notices(findings: Iterable[Finding]) -> list[Notice]:
    """The gravest first, and once for all the metrics and experiments that it is the same for."""
    alike = defaultdict(list)
    for finding in sorted(findings, key=lambda finding: list(_LEVELS).index(finding.level)):
        alike[finding.level, finding.experiment, finding.task, _pattern(finding)].append(finding)
    subjects = defaultdict(list)
    for first, *rest in alike.values():
        also = f" The same holds for {listed(other.metric for other in rest)}." if rest else ""
        subject = with_task(first.experiment, first.task)
        subjects[first.level, first.code, first.message + also].append(subject)
    return [
        Notice(
            Span(f"{level} [{code}]", _LEVELS[level]),
            f"{listed(filter(None, names))}: {message}" if any(names) else message,
        )
        for (level, code, message), names in subjects.items()
    ]


def finding_lines(findings: Iterable[Finding]) -> list[str]:
    return [line for notice in finding_notices(findings) for line in wrapped(plain(str(notice)))]


def _pattern(finding: Finding) -> str:
    """The message without the metric's name."""
    if not finding.metric:
        return finding.message
    return re.sub(rf"(?<!\S){re.escape(finding.metric)}(?= )", "\n", finding.message, count=1)
