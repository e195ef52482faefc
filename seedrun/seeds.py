"""Seed lists, from text and back."""

import re
from collections.abc import Iterable
from functools import lru_cache
from itertools import groupby

from seedrun.errors import SeedrunError

LARGEST_SEED = 2**32 - 1
MOST_SEEDS = 100_000
DEFAULT_SEEDS = "0-4"

_PART = re.compile(r"([0-9]+)(?:-([0-9]+)(?::([0-9]+))?)?")
_RANGE = f"seeds go from 0 to {LARGEST_SEED}"


def parse_seeds(text: str) -> list[int]:
    """The seeds of `0-2,10` or `0-4000:1000`, in the order given."""
    seeds: dict[int, None] = {}
    # Lists pasted from a paper have en dashes, and those from `seq` have line breaks.
    tidy = "-".join(piece.strip() for piece in text.replace("–", "-").split("-"))
    for part in tidy.replace(",", " ").split():
        span = _parse_span(part)
        if len(seeds) + len(span) > MOST_SEEDS:
            raise SeedrunError(f"A seed list holds at most {MOST_SEEDS:,} seeds; give fewer.")
        for seed in span:
            if seed in seeds:
                raise SeedrunError(f"Seed {seed} is in the list twice; give each seed once.")
            seeds[seed] = None
    if not seeds:
        raise SeedrunError("The seed list is empty; write it like 0-4 or 0,1,7.")
    return list(seeds)


@lru_cache(maxsize=64)
def seeds_in(text: str) -> tuple[int, ...]:
    """`parse_seeds` for a sweep's list, which each of its runs repeats."""
    return tuple(parse_seeds(text))


def _parse_span(part: str) -> range:
    match = _PART.fullmatch(part)
    if not match:
        raise SeedrunError(
            f"{part[:40]!r} is not a seed or a range: write a list like 0-4 or 0,1,7 ({_RANGE})."
        )
    ends = match[1], match[2] or match[1], match[3] or "1"
    if any(len(end) > 20 or int(end) > LARGEST_SEED for end in ends):
        raise SeedrunError(f"{part[:40]} is too large: {_RANGE}.")
    first, last, step = map(int, ends)
    if first > last:
        raise SeedrunError(f"The range {part} runs backward; write {last}-{first}.")
    if not step:
        raise SeedrunError(f"The range {part} has a step of 0; write it like 0-4000:1000.")
    return range(first, last + 1, step)


def format_seeds(seeds: Iterable[int]) -> str:
    """The shortest sorted list that `parse_seeds` reads back."""
    parts = []
    for _, pairs in groupby(enumerate(sorted(seeds)), lambda pair: pair[1] - pair[0]):
        span = [seed for _, seed in pairs]
        parts.append(f"{span[0]}-{span[-1]}" if len(span) > 1 else str(span[0]))
    return ",".join(parts)


def name_seeds(seeds: Iterable[int]) -> str:
    """`seed 3` or `seeds 0-2,7`, short enough for a message."""
    text = format_seeds(seeds)
    if len(text) > 60:
        text = text[:60].rpartition(",")[0] + ",…"
    return f"seed {text}" if text.isdigit() else f"seeds {text}"
