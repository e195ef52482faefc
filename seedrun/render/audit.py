"""The audit's checklist as plain text."""

from seedrun.model.audit import Audit, Item
from seedrun.render.notices import finding_notices
from seedrun.render.text import plain, wrapped
from seedrun.words import listed

_MARKS = {"ok": "ok", "miss": "MISS", "info": "–", "not-checked": "?"}
_INDENT = " " * 8


def audit_lines(audit: Audit) -> list[str]:
    misses = sum(item.status == "miss" for item in audit.checks)
    outcome = f"Failed: {misses} {'miss' if misses == 1 else 'misses'}." if misses else "Passed."
    if unseen := sum(item.status == "not-checked" for item in audit.checks):
        outcome += f" {unseen} of the questions could not be checked."
    return [
        plain(f"Audit of {listed(audit.experiments)}"),
        "",
        *(line for item in audit.checks for line in _item_lines(item)),
        "",
        outcome,
    ]


def _item_lines(item: Item) -> list[str]:
    said = map(str, finding_notices(item.findings))
    details = (wrapped(_INDENT + plain(text), f"{_INDENT}  ") for text in (*item.evidence, *said))
    title = item.title + (" (not checked)" if item.status == "not-checked" else "")
    return [f"{_MARKS[item.status]:<6}{title}", *(line for lines in details for line in lines)]
