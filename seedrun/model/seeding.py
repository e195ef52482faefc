"""How the seed got into a run, and which generators it reached."""

from typing import Literal

import msgspec


class Pin(msgspec.Struct, kw_only=True):
    """A generator that was seeded with a constant."""

    generator: str
    value: int
    where: str


# run: a global generator that seedrun seeded. fresh: made without a seed, so seedrun gave one.
# global: a global generator that the script seeded. The rest are generators of their own, which
# drive a part of the run (an estimator, a sampler), have an unknown use (private), only make a
# synthetic data set, or are a library's internal affair.
type SourceKind = Literal["run", "fresh", "global", "part", "private", "data", "internal"]

# What one run shows about a source's first value. literal: a number in the code or a config file,
# in a run that never read its seed. constant: it looks like one. clock: it is the time.
# outside: the run had neither read its seed nor drawn anything yet.
Origin = Literal["", "literal", "constant", "clock", "outside"]
# What torch was seen to use a generator for: initial weights, or the order of batches.
Use = Literal["", "weights", "order"]
# The first value, the last, and the step between them.
Span = tuple[int, int, int]


class Source(msgspec.Struct, kw_only=True, omit_defaults=True):
    """One generator as seeded from one place. Comparing runs shows whether the seed reaches it."""

    generator: str
    kind: SourceKind
    where: str = ""
    # The lines that led to `where`, and the library that seeded on that line's behalf.
    callers: str = ""
    library: str = ""
    # The lowest few that it was given and, where there were more, a digest of them all.
    values: list[int] = []
    digest: int = 0
    # Where there were more and they have a simple pattern: all of them.
    spans: list[Span] = []
    origin: Origin = ""
    use: Use = ""
    # True where the ranks of a distributed job each seeded it.
    by_rank: bool = False
    # Its place among the run's seedings, from 1; 0 in a worker.
    order: int = 0
    # The `order` of the last seeding before its last draw. None if it was never drawn from.
    drawn_after: int | None = None


class Seeding(msgspec.Struct, kw_only=True):
    via: list[str] = []
    pinned: list[Pin] = []
    # What the hook handed to the script's own parser, such as ["--seed", "3"].
    arguments: list[str] = []
    hash_seed: int | None = None
    streams: dict[str, int] = {}
    # The streams that the script looked up, in lower case and with `_` for `-`.
    streams_read: list[str] = []
    # Constants that `--override-seeds` replaced.
    overridden: list[Pin] = []
    deterministic: bool = False
    # None unless a Python script was watched to its end.
    sources: list[Source] | None = None
    # How the seed's value got to code that could use it out of sight: `option`, `variable`…
    handed: list[str] = []
    # Imported libraries whose generators cannot be watched, such as xgboost.
    unwatched: list[str] = []
    # Whether a worker process drew random numbers. None without the hook, and before version 0.2.
    workers_drew: bool | None = None
    # True where Python ran without the hook, and nothing else takes the seed to the script.
    is_cut_off: bool = False
    # Outputs that were downloaded, and those written before the seed could have had any effect.
    downloads: list[str] = []
    unseeded_outputs: list[str] = []
    # Outputs that the run read before it first wrote them.
    updated: list[str] = []
    # The folders above its outputs that the run made itself.
    made_folders: list[str] = []

    @property
    def is_from_first_release(self) -> bool:
        return self.sources is not None and self.workers_drew is None
