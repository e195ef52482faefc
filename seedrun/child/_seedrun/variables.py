"""Recording the names of the environment variables that the project's code looks up."""

from __future__ import annotations

import os
import sys

from . import places, run
from .patching import attempt, hide_frame
from .streams import PREFIX

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import FrameType
    from typing import Any

_PLUMBING = ("os", "collections.abc", "_collections_abc")
# These look up the names that the project gives them.
_AGENTS = ("omegaconf.resolvers.oc", "click.core", "typer._click.core", "typer.core", "seedrun")

# The line that last went through the whole environment, which says nothing about any one name.
_copying: tuple[str, int] | None = None


def install() -> None:
    environ: Any = type(os.environ)
    get_item, iterate = environ.__getitem__, environ.__iter__

    def __getitem__(self: Any, key: Any) -> Any:
        if not run.active or compiling():
            return get_item(self, key)
        if not (type(key) is str and ("variable", key) in run.known):
            attempt(_looked_up, key)
        try:
            return get_item(self, key)
        except KeyError as error:
            hide_frame(error)
            raise

    def __iter__(self: Any) -> Any:
        if run.active and not compiling():
            attempt(_listed)
        return iterate(self)

    environ.__getitem__, environ.__iter__ = __getitem__, __iter__


def compiling() -> bool:
    """Whether torch.compile is tracing the caller. It cannot trace a look at the stack."""
    return False


def _reader() -> FrameType:
    # Above this function, its caller, `attempt` and the patched method.
    frame = sys._getframe(4)
    while frame.f_back and frame.f_globals.get("__name__") in _PLUMBING:
        frame = frame.f_back
    return frame


def _listed() -> None:
    global _copying
    frame = _reader()
    _copying = (frame.f_code.co_filename, frame.f_lineno)
    if places.is_own_frame(frame):
        run.write_once("handed", "environment-copied")


def _looked_up(key: Any) -> None:
    frame = _reader()
    name = os.fsdecode(key)
    is_seed = name == "SEED" or name.startswith("SEEDRUN_SEED")
    if not (
        places.is_own_frame(frame)
        or places.module_of(frame) in _AGENTS
        # `expandvars`, whose look-up is in a nested function from Python 3.14 on.
        or (places.module_of(frame) == "posixpath" and frame.f_code.co_name != "expanduser")
        or (is_seed and not frame.f_code.co_filename.startswith(places.HOOK))
    ) or _copying == (frame.f_code.co_filename, frame.f_lineno):
        return
    run.known.add(("variable", key))
    if name.startswith(PREFIX):
        run.write("stream", name[len(PREFIX) :].lower())
    if is_seed:
        run.hand_over("variable")
    elif not name.startswith(("SEEDRUN_", "_")):
        run.write("variable", name)
