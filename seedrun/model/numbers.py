"""Numbers and curves as strict JSON holds them."""

import math
from typing import Literal

import msgspec

# `float(number)` reads any of these back.
type Number = float | Literal["nan", "inf", "-inf"]


def to_number(value: float) -> Number:
    if math.isfinite(value):
        return value
    return "nan" if math.isnan(value) else "inf" if value > 0 else "-inf"


class Curve(msgspec.Struct):
    """Every value of one metric in one run. Steps count from 0 where the run gave none."""

    steps: list[float]
    values: list[Number]
