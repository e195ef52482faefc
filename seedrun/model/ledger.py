"""The record of the procedure: the plans that were frozen, and what reports showed."""

from datetime import datetime
from typing import Annotated

import msgspec

from seedrun.model.direction import Direction
from seedrun.model.options import RunOptions


class Arm(msgspec.Struct, kw_only=True, omit_defaults=True):
    """One experiment of a plan, on one task."""

    name: str
    task: str | None = None
    command: list[str]
    # Relative to the plan's folder.
    directory: str = "."
    options: RunOptions = msgspec.field(default_factory=RunOptions)


class Terms(msgspec.Struct, kw_only=True, omit_defaults=True):
    """What a plan commits to, in one form however the file spells it."""

    seeds: str
    looks: list[int] = []
    metric: str | None = None
    directions: dict[str, Direction] = {}
    margin: float | None = None
    at: str | None = None
    baseline: str
    # Names or globs. None leaves it to each metric's name.
    held_out: list[str] | None = None
    arms: list[Arm]

    @property
    def names(self) -> list[str]:
        return list(dict.fromkeys(arm.name for arm in self.arms))


class Sighting(msgspec.Struct, kw_only=True, omit_defaults=True):
    """One revision as a report showed it."""

    name: str
    task: str | None = None
    command: str
    # A checksum of its inputs, by which it is known where its runs are gone.
    inputs: str
    # The seeds it was meant to have at that time.
    seeds: str
    # By seed, the random end of the id of each run that no earlier report had shown, or
    # of one run where only `held_out` is new.
    runs: dict[int, str]
    # The held-out metrics that were shown, if a frozen plan was in force.
    held_out: list[str] = []


class _Entry(msgspec.Struct, kw_only=True, tag_field="kind"):
    # Sorts in the order of writing, and names the entry's file.
    id: Annotated[str, msgspec.Meta(pattern=r"\A[0-9A-Za-z][0-9A-Za-z.-]{0,99}\Z")]
    time: Annotated[datetime, msgspec.Meta(tz=True)]
    # The id of each experiment's last run so far. It tells before from after without a clock.
    newest: dict[str, str]


class Frozen(_Entry, kw_only=True, tag="plan"):
    path: str
    checksum: str
    # With secrets masked.
    terms: Terms


class Shown(_Entry, kw_only=True, tag="report"):
    sightings: list[Sighting]


type Entry = Frozen | Shown
