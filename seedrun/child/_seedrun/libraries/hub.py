"""The commit behind each `from_pretrained`, read from the path that the hub's cache gives."""

from __future__ import annotations

import re
import time

from .. import run
from ..patching import Call, watch

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_CACHED = re.compile(r"/models--([^/]+)/snapshots/([0-9a-f]{40})\b")

_seen: set[tuple[str, ...]] = set()


def patch(module: Any) -> None:
    # transformers' `cached_files` answers from the cache without asking huggingface_hub.
    for name in ("hf_hub_download", "snapshot_download", "cached_files"):
        if getattr(getattr(module, name, None), "__module__", None) == module.__name__:
            watch(module, name, after=_resolved)


def _resolved(call: Call) -> None:
    found = _CACHED.search(str(call.result))
    if found:
        revision = str(call.kwargs.get("revision") or "main")
        model = found[1].replace("--", "/"), found[2], "" if revision == "main" else revision
        if model not in _seen:
            _seen.add(model)
            run.write_beside(run.CALLS, "loaded", *model, f"{time.time():.3f}")
