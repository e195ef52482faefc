"""Telling the project's own code from installed code, on disk and on the stack."""

from __future__ import annotations

import os
import sys

from . import run

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import FrameType
    from typing import Iterator

HOOK = os.path.dirname(__file__) + os.sep
SITECUSTOMIZE = os.path.dirname(os.path.dirname(__file__))
SEEDRUN = os.path.dirname(SITECUSTOMIZE) + os.sep
# Warnings and tracebacks skip importlib's frames, and so any function that has this file name.
IMPORTLIB = "<frozen importlib._bootstrap>"
STANDARD = os.path.dirname(os.__file__) + os.sep
# Python may be reached through a link, as under pyenv, while its libraries know the real folder.
PREFIXES = {sys.prefix, sys.base_prefix, os.path.realpath(sys.base_prefix)}
_BUNDLED = (
    STANDARD,
    SEEDRUN,
    *(f"{prefix}/{part}" for prefix in PREFIXES for part in ("bin/", "lib/python", "pyvenv.cfg")),
)
# Code that libraries download or generate.
_GENERATED = ("/.cache/", "/torchinductor_", "/transformers_modules/", "/__autograph_generated")

known_own: dict[str, bool] = {}


def is_installed(path: str) -> bool:
    return "/site-packages/" in path or "/dist-packages/" in path


def is_library(path: str) -> bool:
    return is_installed(path) or path.startswith(_BUNDLED)


def is_own(filename: str) -> bool:
    own = known_own.get(filename)
    if own is None:
        path = os.path.abspath(filename)
        generated = any(part in "/" + relative(path) for part in _GENERATED)
        own = not (filename.startswith("<") or is_library(path) or generated)
        known_own[filename] = own
    return own


def is_own_frame(frame: FrameType) -> bool:
    filename = frame.f_code.co_filename
    # `python -c` has no file.
    return is_own(filename) or (filename[:1] == "<" and module_of(frame) == "__main__")


def module_of(frame: FrameType) -> str:
    return str(frame.f_globals.get("__name__"))


def relative(path: str) -> str:
    prefix = run.root.rstrip(os.sep) + os.sep
    return path[len(prefix) :] if path.startswith(prefix) else path


def callers() -> Iterator[FrameType]:
    """The stack without the hook's own frames, innermost first."""
    return (frame for frame in stack() if not frame.f_code.co_filename.startswith(HOOK))


def stack(start: FrameType | None = None) -> Iterator[FrameType]:
    frame: FrameType | None = start or sys._getframe(1)
    while frame:
        yield frame
        frame = frame.f_back
