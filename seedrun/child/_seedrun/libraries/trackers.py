"""The numbers that a script hands to TensorBoard, Weights & Biases or MLflow.

They are taken from the call, so a tracker that is disabled or offline makes no difference.
"""

from __future__ import annotations

import json
import os
import sys

from .. import run
from ..patching import Call, watch, watched

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Mapping

_DEEPEST = 4


def patch_tensorboard(module: Any) -> None:
    def adding(call: Call, values: Mapping[str, Any]) -> None:
        writer = call.args[0]
        folder = getattr(writer, "log_dir", None) or getattr(writer, "logdir", "")
        _record("add_scalar", os.fspath(folder or ""), call.get(3, "global_step"), values)

    def one(call: Call) -> None:
        adding(call, {call.get(1, "tag"): call.get(2, "scalar_value")})

    def several(call: Call) -> None:
        adding(call, {call.get(1, "main_tag"): call.get(2, "tag_scalar_dict")})

    watch(module.SummaryWriter, "add_scalar", before=one)
    watch(module.SummaryWriter, "add_scalars", before=several)


def patch_wandb(wandb: Any) -> None:
    def logging(call: Call) -> None:
        _record("wandb.log", "", call.get(1, "step"), call.get(0, "data"))

    def started(call: Call) -> None:
        # `init` replaces `wandb.log`, and a disabled run has a `log` of its own.
        tracked = call.result
        if tracked is not None and not hasattr(tracked.log, "is_recorded"):
            is_current = wandb.log == tracked.log or wandb.run is tracked
            tracked.log = watched(tracked.log, before=logging)
            tracked.log.is_recorded = True
            if is_current:
                wandb.log = tracked.log

    watch(wandb, "init", after=started)


def patch_mlflow(client: Any) -> None:
    """`mlflow.log_metric` and `log_metrics` call these, as do the loggers of other libraries."""

    def one(call: Call) -> None:
        values = {call.get(2, "key"): call.get(3, "value")}
        _record("mlflow.log_metric", "", call.get(5, "step"), values)

    def batch(call: Call) -> None:
        metrics = call.get(2, "metrics")
        for metric in metrics if isinstance(metrics, (list, tuple)) else ():
            # MLflow's own thread adds these, at times that differ from run to run.
            if not metric.key.startswith("system/"):
                _record("mlflow.log_metric", "", metric.step, {metric.key: metric.value})

    watch(client.MlflowClient, "log_metric", before=one)
    watch(client.MlflowClient, "log_batch", before=batch)


def _record(function: str, folder: str, step: Any, values: Any) -> None:
    distributed = sys.modules.get("torch.distributed")
    is_joined = distributed and distributed.is_available() and distributed.is_initialized()
    # Every rank may log, and the first one's numbers are those that count.
    if run.rank or (distributed and is_joined and distributed.get_rank()):
        return
    if numbers := _numbers(values):
        line = json.dumps([function, folder, _numbers(step), numbers])
        run.write_beside(run.LOGGED, line)


def _numbers(value: Any, depth: int = 0) -> Any:
    """A number, or a dictionary of them. None for anything else, such as an image."""
    if hasattr(value, "items") and hasattr(value, "keys"):
        items = value.items() if depth < _DEEPEST else ()
        pairs = ((str(key), _numbers(item, depth + 1)) for key, item in items)
        return {key: item for key, item in pairs if item is not None}
    if value is None or isinstance(value, (str, bytes)):
        return None
    try:
        return float(value.item() if hasattr(value, "item") else value)
    except Exception:
        # Each array library has its own error for an array of several numbers.
        return None
