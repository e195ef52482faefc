"""The small phrases that messages and reports share."""


def with_task(experiment: str, task: str | None) -> str:
    return f"{experiment} on {task}" if task else experiment


def to_the_minute(time: str) -> str:
    """`2027-01-02 18:25`, from an ISO time."""
    return time[:16].replace("T", " ")
