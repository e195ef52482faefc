"""How two experiments differ."""

from typing import Literal

import msgspec

type Topic = Literal["code", "data", "config", "seeds", "environment"]


class Change(msgspec.Struct, frozen=True):
    """One thing, as each side had it. None where a side had no such thing."""

    # `file`, `argument`, `key`, `variable`, `package`, `hardware`…
    kind: str
    name: str
    a: str | None
    b: str | None
    # False for what is only worth knowing, such as a file that one side had no need to import.
    counts: bool = True
