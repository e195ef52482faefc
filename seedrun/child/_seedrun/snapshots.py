"""Scripts that keep a copy of their whole folder beside their results.

Copying is no use of a file, or a new README would split the runs. Reading the copy is.
"""

from __future__ import annotations

import os
import sys

from . import places, run

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import FrameType


def is_taken_by(frame: FrameType) -> bool:
    if frame.f_code.co_name != "copytree" or places.module_of(frame) != "shutil":
        return False
    source, target = (os.path.abspath(os.fsdecode(frame.f_locals[name])) for name in ("src", "dst"))
    script = getattr(sys.modules["__main__"], "__file__", None)
    if not (script and os.path.abspath(script).startswith(source + os.sep)):
        return False
    run.write_once("snapshot", source, target)
    return True
