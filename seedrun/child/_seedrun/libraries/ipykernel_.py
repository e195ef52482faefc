"""A notebook's kernel draws ports and tips from `random`. Only what the cells draw counts."""

from __future__ import annotations

from .. import run, sources
from ..patching import Call, attempt, watch

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


def patch(kernelapp: Any) -> None:
    watch(kernelapp.IPKernelApp, "initialize", _leaving_cell, _started)


def _started(call: Call) -> None:
    events = call.args[0].shell.events
    events.register("pre_run_cell", lambda *_: attempt(_entering_cell))
    events.register("post_run_cell", lambda *_: attempt(_leaving_cell))


def _leaving_cell(*_: object) -> None:
    # A kernel is often killed, so this cannot wait until it exits.
    sources.report()
    # What it does between cells is treated like a library's import.
    run.importing = "ipykernel.kernelapp"


def _entering_cell() -> None:
    try:
        sources.discount_import()
    finally:
        run.importing = ""
