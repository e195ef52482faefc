"""A notebook's kernel draws its ports from `random`. Like an import, that is no draw of a cell."""

from __future__ import annotations

from .. import run, sources
from ..patching import Call, watch

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


def patch(kernelapp: Any) -> None:
    watch(kernelapp.IPKernelApp, "initialize", _starting, _started)


def _starting(call: Call) -> None:
    sources.check_draws()
    run.importing = "ipykernel.kernelapp"


def _started(call: Call) -> None:
    try:
        sources.discount_import()
    finally:
        run.importing = ""
