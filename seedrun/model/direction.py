"""Which way a metric is better."""

from typing import Literal

Direction = Literal["higher", "lower"]
