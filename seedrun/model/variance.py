"""How much of a result's spread each stream causes."""

import msgspec

from seedrun.model.document import Document
from seedrun.model.results import Finding

# The label of a variance run: a stream's name, or one of these two, which no stream can have.
VARIED = "varied"
EVERYTHING = "(all)"
NOTHING = "(none)"


class Spread(msgspec.Struct, kw_only=True):
    stream: str
    metric: str
    n: int
    mean: float
    std: float
    ci: tuple[float, float]
    # Its variance over that with everything varied. Shares need not add up to 1.
    share: float | None = None
    values: dict[int, float]


class Variance(Document, kw_only=True):
    name: str
    sources: list[Spread]
    # With every seed held, so what remains comes from the hardware or from an unseeded source.
    floor: list[Spread]
    total: list[Spread]
    findings: list[Finding]
