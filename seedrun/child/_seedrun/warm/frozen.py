"""Keeping the server's objects from the garbage collector, which would copy their pages in a run.

What a frozen object refers to is never finalised, and that would lose the end of any file which
the script leaves open.
"""

import contextlib
import ctypes
import gc
import io
import sys

_BUFFERED = (io.TextIOWrapper, io.BufferedWriter, io.BufferedRandom)


def freeze() -> None:
    """All but the script's own namespace, which Python made before the hook began."""
    gc.freeze()
    script = sys.modules["__main__"]
    for thawed in map(ctypes.py_object, (script, vars(script))):
        ctypes.pythonapi.PyObject_GC_UnTrack(thawed)
        ctypes.pythonapi.PyObject_GC_Track(thawed)


def finish() -> None:
    """Call at a run's exit, to write out the files that a library's variables hold."""
    # nanobind prints a warning about every object of its own that is never freed.
    if any(kind.__module__ == "nanobind" for kind in type.__subclasses__(type)):
        gc.unfreeze()
    for each in gc.get_objects():
        if type(each) in _BUFFERED:
            with contextlib.suppress(OSError, ValueError):
                each.flush()
