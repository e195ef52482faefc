"""How the script's process ends. A pipe or a shell script around it can hide its exit code."""

from __future__ import annotations

import _signal  # type: ignore[import-not-found]
import atexit
import builtins
import os
import sys

from . import imports, origins, places, run
from .patching import Call, attempt, watch
from .streams import derive

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import FrameType

# The code of the last call of `exit`, and the script's outermost frame. The script may catch it.
_exit: tuple[object, FrameType] | None = None


def install() -> None:
    # Registered before any of the script's, so that it runs after them.
    atexit.register(attempt, _exiting)
    watch(sys, "exit", before=lambda call: _asked_to_exit(call.get(0, "status")))
    quitter = type(getattr(builtins, "exit", None))
    if quitter.__module__ == "_sitebuiltins":
        watch(quitter, "__call__", before=lambda call: _asked_to_exit(call.get(1, "code")))
    watch(os, "_exit", before=lambda call: _end(_failure_of(call.get(0, "status"))))
    for name in ("execv", "execve"):
        watch(os, name, before=_replacing)


def begin() -> None:
    # A shell starts its background jobs with this signal ignored. It may kill those on purpose.
    is_background = _signal.getsignal(_signal.SIGINT) == _signal.SIG_IGN
    arguments = derive(0, " ".join(sys.argv))
    run.write("began", os.getpid(), sys.argv[0], arguments, int(is_background))


def _asked_to_exit(code: object) -> None:
    global _exit
    *_, outermost = places.stack()
    if not outermost.f_code.co_filename.endswith("threading.py"):
        _exit = code, outermost


def _replacing(call: Call) -> None:
    _end("")


def _exiting() -> None:
    global _exit
    last_exit, _exit = _exit, None
    error, trace = getattr(sys, "last_value", None), getattr(sys, "last_traceback", None)
    # Notebooks and test runners also keep the last error there, with frames above it.
    is_crash = error and not (trace and trace.tb_frame.f_back)
    if is_crash and not isinstance(error, BrokenPipeError):
        _end(f"raised {type(error).__name__}")
    elif last_exit and not _has_returned(last_exit[1]):
        _end(_failure_of(last_exit[0]))
    else:
        _end("")


def _has_returned(frame: FrameType) -> bool:
    from opcode import opname

    return opname[frame.f_code.co_code[frame.f_lasti]].startswith("RETURN")


def _failure_of(code: object) -> str:
    if code is None or code == 0:
        return ""
    return f"exited with {int(code) if isinstance(code, int) else 1}"


def _end(failure: str) -> None:
    if run.active:
        attempt(run.tell_sources, "finish")
        attempt(origins.finish)
        attempt(imports.check_patches)
        if names := sys.modules.get(f"{__package__}.drawn_names"):
            attempt(names.remember)
        if run.is_script:
            run.write("ended", os.getpid(), failure, int(bool(run.tell_sources("anything_drawn"))))
