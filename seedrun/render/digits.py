"""Numbers, with as many digits as their spread supports."""

import math
from collections.abc import Iterable
from typing import NamedTuple

NONE = "–"


class Digits(NamedTuple):
    """One precision for the numbers that are read together: what their least spread supports."""

    spread: float

    @classmethod
    def of(cls, spreads: Iterable[float]) -> Digits:
        positive = [spread for spread in spreads if spread]
        # One nearly constant row must not give the others a tail of meaningless digits.
        return cls(max(min(positive), max(positive) / 100) if positive else 0)

    def number(self, value: float, sign: str = "") -> str:
        if not self.spread:
            return f"{value:{sign}.6g}"
        if self.spread < 1e-7 or abs(value) >= 1e12:
            beyond = math.log10(max(abs(value) / self.spread, 1))
            return f"{value:{sign}.{int(min(beyond, 13)) + 1}e}" if value else "0"
        return f"{value:{sign}.{_decimals(self.spread)}f}"

    def signed(self, value: float) -> str:
        return self.number(value, "+") if value else self.number(0)

    def mean_std(self, mean: float, std: float, sign: str = "") -> str:
        centre, spread = self.number(mean, sign if mean else ""), self.number(std)
        return f"{centre} ± {spread if float(spread) else f'{std:.1g}'}"

    def interval(self, ci: tuple[float, float] | None, sign: str = "") -> str:
        return f"[{self.number(ci[0], sign)}, {self.number(ci[1], sign)}]" if ci else NONE


def mean_std(mean: float, std: float | None) -> str:
    """One that stands alone. A single value has no std."""
    return Digits(0).number(mean) if std is None else Digits(std).mean_std(mean, std)


def _decimals(std: float) -> int:
    """Decimal places for two digits of a spread, or for one of a small one such as 0.004."""
    if not math.isfinite(std):
        return 3
    mantissa, exponent = map(float, f"{std:.1e}".split("e"))
    return max(0, int(-exponent) + (mantissa < 3 or exponent > -3))
