"""Condensing a run's calls of models, however many, into a few small records."""

import heapq
import math
from collections import defaultdict
from dataclasses import dataclass, field
from typing import Any, cast

from seedrun.model.checksum import digest
from seedrun.model.manifest import timestamp
from seedrun.model.model_use import ModelUse, ModelVia
from seedrun.project import storable

MOST_SETTINGS = 8
MOST_REQUESTS = 500
MOST_REPEATS = 8
LONGEST_NAME = 200


@dataclass
class _Tally:
    use: ModelUse
    first: float = math.inf
    last: float = 0
    replies: dict[str, list[str]] = field(default_factory=lambda: defaultdict(list))

    def add_settings(self, temperature: float | None, seed: int | None, generates: bool) -> None:
        self.use.calls += 1
        self.use.samples |= generates and temperature != 0 and seed is None
        _add(self.use.temperatures, temperature)
        _add(self.use.seeds, seed)

    def finish(self) -> ModelUse:
        use = self.use
        use.first_call, use.last_call = timestamp(self.first), timestamp(self.last)
        if self.replies:
            # Sorted, since concurrent calls are answered in any order.
            lines = sorted(f"{request} {sorted(own)}" for request, own in self.replies.items())
            use.replies_checksum = digest("".join(lines).encode())
        # The lowest digests are a random sample, and the same one in every run.
        for request in heapq.nsmallest(MOST_REQUESTS, self.replies):
            use.replies[request] = " ".join(self.replies[request][:MOST_REPEATS])
        return use


class ModelUses:
    """Has a method `on_KIND` for each kind of line in the file of calls."""

    def __init__(self) -> None:
        self._tallies: dict[tuple[str, ...], _Tally] = {}

    def on_called(self, *fields: str) -> None:
        temperature, seed, generates = fields[6:9]
        self.on_replied(*fields).add_settings(
            _finite(temperature), _whole(seed), generates=generates == "1"
        )

    def on_replied(self, *fields: str) -> _Tally:
        via, endpoint, name, snapshot, time, fingerprint, _, _, _, request, reply = fields
        tally = self._tally(float(time), via, name, snapshot, endpoint=endpoint)
        _add(tally.use.fingerprints, _name(fingerprint))
        if reply:
            tally.replies[request].append(reply)
        return tally

    def on_loaded(self, name: str, commit: str, revision: str, time: str) -> None:
        self._tally(float(time), "hub", name, commit, revision=revision)

    def noted(self, facts: dict[str, Any], time: float) -> None:
        """`seedrun.note(model=…, snapshot=…)` stands for one call."""
        if facts.get("model") and facts.get("snapshot"):
            tally = self._tally(time, "note", str(facts["model"]), str(facts["snapshot"]))
            _add(tally.use.fingerprints, _name(str(facts.get("fingerprint") or "")))
            temperature, seed = _finite(facts.get("temperature")), _whole(facts.get("seed"))
            tally.add_settings(temperature, seed, generates=True)

    def finish(self) -> list[ModelUse]:
        return [tally.finish() for tally in sorted(self._tallies.values(), key=lambda t: t.first)]

    def _tally(
        self,
        time: float,
        via: str,
        name: str,
        snapshot: str,
        endpoint: str = "",
        revision: str = "",
    ) -> _Tally:
        key = via, name, snapshot, endpoint, revision
        if key not in self._tallies:
            use = ModelUse(name=_name(name) or "unnamed", via=cast(ModelVia, via))
            use.snapshot, use.endpoint, use.revision = map(_name, (snapshot, endpoint, revision))
            self._tallies[key] = _Tally(use)
        tally = self._tallies[key]
        tally.first, tally.last = min(tally.first, time), max(tally.last, time)
        return tally


def _add[T](distinct: list[T], value: T | None) -> None:
    if value is not None and len(distinct) < MOST_SETTINGS and value not in distinct:
        distinct.append(value)


def _name(text: str) -> str | None:
    return storable(text[:LONGEST_NAME]) or None


def _finite(value: Any) -> float | None:
    try:
        return float(value) if math.isfinite(float(value)) else None
    except TypeError, ValueError, OverflowError:
        return None


def _whole(value: object) -> int | None:
    return int(str(value)) if str(value).removeprefix("-").isdecimal() else None
