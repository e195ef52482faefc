"""Whether hosted models gave a second run the replies that they gave the first."""

from collections import Counter, defaultdict
from datetime import datetime

import msgspec

from seedrun.model.manifest import Manifest
from seedrun.model.model_use import ModelUse


class ReplyComparison(msgspec.Struct, kw_only=True):
    """Of one hosted model. Each pair is the recorded run's, then the repeat's."""

    model: str
    snapshots: tuple[list[str], list[str]]
    fingerprints: tuple[list[str], list[str]]
    calls: tuple[int, int]
    # Replies to requests that both runs made. For a long run they are a random sample.
    compared: int
    identical: int
    # None where the runs have no request in common, or the client leaves no digests.
    share_identical: float | None
    # Exact, also for a long run: the same requests, and the same reply to each.
    all_identical: bool
    # From the recorded run's first call to the repeat's.
    seconds_since_first_call: float | None


def compare_replies(recorded: Manifest, repeat: Manifest) -> list[ReplyComparison]:
    """One for each hosted model that either run called."""
    sides = [[use for use in run.models if use.is_hosted] for run in (recorded, repeat)]
    return [
        _compare(name, *([use for use in side if use.name == name] for side in sides))
        for name in dict.fromkeys(use.name for side in sides for use in side)
    ]


def _compare(name: str, before: list[ModelUse], after: list[ModelUse]) -> ReplyComparison:
    first, second = _replies(before), _replies(after)
    # A request made several times has no order among its replies, so equal ones are paired.
    pairs = [(first[request], second[request]) for request in first.keys() & second.keys()]
    compared = sum(min(one.total(), other.total()) for one, other in pairs)
    identical = sum((one & other).total() for one, other in pairs)
    checksums = [sorted(use.replies_checksum or "" for use in side) for side in (before, after)]
    starts = [[use.first_call for use in side if use.first_call] for side in (before, after)]
    return ReplyComparison(
        model=name,
        snapshots=(_snapshots(before), _snapshots(after)),
        fingerprints=(_fingerprints(before), _fingerprints(after)),
        calls=(sum(use.calls for use in before), sum(use.calls for use in after)),
        compared=compared,
        identical=identical,
        share_identical=identical / compared if compared else None,
        all_identical=compared > 0 and checksums[0] == checksums[1],
        seconds_since_first_call=_seconds_between(*map(min, starts)) if all(starts) else None,
    )


def _replies(uses: list[ModelUse]) -> dict[str, Counter[str]]:
    replies: dict[str, Counter[str]] = defaultdict(Counter)
    for use in uses:
        for request, digests in use.replies.items():
            replies[request].update(digests.split())
    return replies


def _snapshots(uses: list[ModelUse]) -> list[str]:
    return list(dict.fromkeys(use.snapshot for use in uses if use.snapshot))


def _fingerprints(uses: list[ModelUse]) -> list[str]:
    return list(dict.fromkeys(fingerprint for use in uses for fingerprint in use.fingerprints))


def _seconds_between(earlier: str, later: str) -> float:
    return (datetime.fromisoformat(later) - datetime.fromisoformat(earlier)).total_seconds()
