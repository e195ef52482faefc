"""The audit's checklist."""

from typing import Literal

import msgspec

from seedrun.model.document import Document
from seedrun.model.results import Finding


class Item(msgspec.Struct, kw_only=True):
    id: str
    title: str
    # `info` is worth knowing, and `not-checked` could not be observed. Neither is a miss.
    status: Literal["ok", "miss", "info", "not-checked"]
    evidence: list[str]
    # Each names its remedy.
    findings: list[Finding]


class Audit(Document, kw_only=True):
    passed: bool
    experiments: list[str]
    checks: list[Item]
    findings: list[Finding]
