"""Which way a metric is better."""

from typing import Literal

type Direction = Literal["higher", "lower"]
