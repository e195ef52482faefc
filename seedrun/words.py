"""The small phrases that messages and reports share."""

from collections.abc import Iterable


def listed(items: Iterable[object], most: int = 5) -> str:
    """`a, b and c`, cut short so that a message stays one sentence."""
    words = [str(item) for item in items]
    if len(words) > most:
        words[most:] = [f"{len(words) - most:,} more"]
    return " and ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def with_task(experiment: str, task: str | None) -> str:
    return f"{experiment} on {task}" if task else experiment


def to_the_minute(time: str) -> str:
    """`2027-01-02 18:25`, from an ISO time."""
    return time[:16].replace("T", " ")


def evidence(origin: str | None, runner_up: str | None) -> str:
    """Why a metric leads."""
    parts = origin and f"from {origin}", runner_up and f"runner-up: {runner_up} (see --metric)"
    return "; ".join(filter(None, parts))
