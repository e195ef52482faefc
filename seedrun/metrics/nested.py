"""A JSON value or Python dict as named values with steps."""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from math import inf, isnan
from typing import Any, NamedTuple

from seedrun.metrics import names
from seedrun.metrics.series import LONGEST_NAME, NO_STEP

# These describe a run, or only wrap its results.
_SKIPPED = names.word_set(
    """config configs cfg args arguments hparams hyperparameters params best_params settings
    versions n-shot n-samples higher_is_better stateful_callbacks"""
)
_WRAPPERS = names.word_set("results result metrics log_history history summary logs")
_LABEL_KEYS = (*names.SPLIT_KEYS, *names.METRIC_KEYS)
_DEEPEST = 8


class Entry(NamedTuple):
    name: str
    # A float, or whatever stood in its place.
    value: object
    step: float


def entries(
    value: Any,
    path: str = "",
    step: float = NO_STEP,
    depth: int = 0,
    *,
    step_keys: Sequence[str] = (),
    has_curves: bool = True,
) -> Iterator[Entry]:
    """`step_keys` are preferred as the step. Without `has_curves`, a list is left as it is."""
    if isinstance(value, dict) and depth < _DEEPEST:
        if steps := steps_of(value):
            step = steps[next(filter(steps.__contains__, step_keys), next(iter(steps)))]
        for key, item in _relabelled(value).items():
            name = _name(path, key[: LONGEST_NAME + 1])
            if name is None:
                continue
            if type(item) is float:
                yield Entry(name, item, step)
            elif not (isinstance(item, dict | list) and key in _SKIPPED):
                wraps = key in _WRAPPERS and (
                    isinstance(item, dict) or (has_curves and _is_history(item, path, step))
                )
                inner = path if wraps else name
                yield from entries(item, inner, step, depth + 1, has_curves=has_curves)
    elif has_curves and depth < _DEEPEST and _is_history(value, path, step):
        for index, item in enumerate(in_order(value)):
            own = step if len(value) == 1 else NO_STEP if isinstance(item, dict) else float(index)
            yield from entries(item, path, own, depth + 1)
    elif path:
        yield Entry(path, _as_float(value) if type(value) is int else value, step)


def _relabelled(record: dict[str, Any]) -> dict[str, Any]:
    """`{"split": "test", "metric": "acc", "value": 0.9}` is `{"test/acc": 0.9}`."""
    labels = {key: record[key] for key in _LABEL_KEYS if isinstance(record.get(key), str)}
    if not labels:
        return record
    metric = next((labels[key] for key in names.METRIC_KEYS if key in labels), None)
    if metric and "value" in record:
        record = {metric: record["value"]}
    for key in names.SPLIT_KEYS:
        if len(split := labels.get(key, "")) < 40 and names.split(split):
            return {f"{split}/{name}": item for name, item in record.items() if name != key}
    return record


def steps_of(record: dict[str, Any]) -> dict[str, float]:
    """By key, the finest first."""
    steps = {}
    ranks = {key: step_rank(key) for key in record if len(key) < 40}
    for _, key in sorted((rank, key) for key, rank in ranks.items() if rank is not None):
        try:
            step = float(record[key])
        except TypeError, ValueError, OverflowError:
            continue
        if -inf < step < inf:
            steps[key] = step
    return steps


@lru_cache(maxsize=4096)
def step_rank(key: str) -> int | None:
    return names.step_rank(names.normalise(key))


@lru_cache(maxsize=4096)
def _name(path: str, key: str) -> str | None:
    # lm-evaluation-harness ends each key with its filter, which is mostly `none`.
    name = names.normalise(key).removesuffix(",none")
    if names.step_rank(name) is not None:
        return None
    return f"{path}/{name}" if path else name


def _is_history(items: Any, path: str, step: float) -> bool:
    """Records in time, or a curve. The last of a list by class or by fold is not the result."""
    if not isinstance(items, list) or not items:
        return False
    if all(isinstance(item, dict) for item in items):
        labelled = any(isinstance(value, str) for value in _relabelled(items[0]).values())
        return len(items) == 1 or bool(steps_of(items[0])) or not labelled
    spread_over = {"class", "classes", "fold", "folds", "cv", "per", "scores"}
    is_flat = all(type(item) in (int, float) for item in items)
    # Marks for each item are no curve, nor is what was measured at one step.
    is_marks = len(items) > 1 and is_flat and set(items) == {0, 1}
    if is_marks or not (isnan(step) or len(items) in (1, step, step + 1)):
        return False
    return is_flat and names.is_measure(path) and spread_over.isdisjoint(names.words(path))


def in_order(items: list[Any]) -> list[Any]:
    """By epoch, since some lists are sorted by score. A step may restart, so it sorts nothing."""
    epochs = [item.get("epoch") if isinstance(item, dict) else None for item in items]
    if all(type(epoch) in (int, float) for epoch in epochs) and len(set(epochs)) == len(items):
        return sorted(items, key=lambda item: item["epoch"])
    return items


def _as_float(value: int) -> float:
    return float(value) if value.bit_length() < 1024 else inf if value > 0 else -inf
