"""Giving each program that the script starts a seed of its own."""

from __future__ import annotations

import os
import threading

from .. import imports, places, run
from ..patching import Call, watch
from ..startup import seed_for_child

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

# Programs that cannot be where the seed takes effect, or that the hook enters itself.
_PLAIN = ("python", "git", "nvidia-smi", "mkdir", "rm", "cp", "hostname", "wget", "curl", "pip")
_SCRIPTS = (".sh", ".bash", ".r", ".jl", ".js", ".pl", ".rb", ".lua")


def patch(subprocess: Any) -> None:
    watch(subprocess.Popen, "__init__", before=_starting)


def announce(command: Any) -> str:
    """The value of `run.PARENT` for a command that is about to start."""
    frames = (f for f in places.callers() if places.module_of(f) not in ("subprocess", "os"))
    caller = next(frames, None)
    # Libraries start helpers only now and then, which must not shift the script's sequence.
    library = not (caller and places.is_own_frame(caller))
    if not library:
        words = command if isinstance(command, (list, tuple)) else os.fsdecode(command).split()
        if words and not os.path.basename(os.fsdecode(words[0])).startswith(_PLAIN):
            run.write_once("handed", "other-programs")
            _record_programs([os.fsdecode(word).strip("'\"") for word in words])
    return f"0:{seed_for_child('helper' if library else 'subprocess')}"


def _record_programs(words: list[str]) -> None:
    """A script or binary of the project's that the run starts is its code too."""
    for index, word in enumerate(words):
        is_program = word.lower().endswith(_SCRIPTS) or (index == 0 and os.sep in word)
        if is_program and not os.path.isabs(places.relative(os.path.abspath(word))):
            imports.record_code(word)


def _starting(call: Call) -> None:
    given = call.get(11, "env")
    environment = os.environ if given is None else given
    if run.PARENT not in environment:
        return
    added = {run.PARENT: announce(call.get(1, "args"))}
    paths = os.fsdecode(environment.get("PYTHONPATH", ""))
    if places.SITECUSTOMIZE not in paths.split(os.pathsep):
        # The script has replaced the variable through which the hook is loaded.
        added["PYTHONPATH"] = os.pathsep.join(filter(None, [places.SITECUSTOMIZE, paths]))
    if given is None and threading.current_thread() is threading.main_thread():
        # A copy would lack what C code has put in the environment. Threads would race, though.
        for name, value in added.items():
            os.putenv(name, value)
    else:
        call.set(11, "env", {**environment, **added})
