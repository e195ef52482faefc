"""Output through seedrun's pipe appears as promptly as on a terminal, without slowing a flood."""

from __future__ import annotations

import _thread
import atexit
import os
import stat
import sys
import time

from . import run

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

# So many lines within so many seconds are a flood, which is then buffered for a moment.
_FLOOD_LINES, _FLOOD_SECONDS, _BUFFERED_SECONDS = 500, 0.02, 0.2


def show_promptly() -> None:
    stdout: Any = sys.stdout
    is_buffered = stdout and not getattr(stdout, "write_through", True)
    if run.is_script and is_buffered and stat.S_ISFIFO(os.fstat(1).st_mode):
        stdout.reconfigure(line_buffering=True)
        _watch_for_floods(stdout)


def note_redirection() -> None:
    """A wrapper may send the script's output to a file, where seedrun then has to read it."""
    for descriptor in (1, 2) if run.is_script and not run.rank else ():
        link = f"/proc/self/fd/{descriptor}"
        if os.path.isfile(link):
            run.write("redirected", os.readlink(link), os.fstat(descriptor).st_size)


def _watch_for_floods(stdout: Any) -> None:
    """A system call for each line takes four times as long as printing it."""
    flush, clock = stdout.buffer.flush, time.monotonic
    # Held while the timer's thread uses the stream, which no fork or exit may interrupt.
    lock = _thread.allocate_lock()
    lines, since = 0, clock()

    def counted_flush() -> None:
        nonlocal lines, since
        flush()
        lines += 1
        if lines == _FLOOD_LINES:
            is_flood = clock() - since < _FLOOD_SECONDS
            lines, since = 0, clock()
            if is_flood and stdout.line_buffering and not lock.locked():
                _thread.start_new_thread(end_buffering, ())
                stdout.reconfigure(line_buffering=False)

    def end_buffering() -> None:
        time.sleep(_BUFFERED_SECONDS)
        with lock:
            try:  # noqa: SIM105
                stdout.reconfigure(line_buffering=True)
            except (OSError, ValueError):
                # The script has closed the stream, or will meet the same error itself.
                pass

    stdout.buffer.flush = counted_flush
    atexit.register(lock.acquire)
    os.register_at_fork(
        before=lambda: lock.acquire(timeout=1),
        after_in_parent=lock.release,
        after_in_child=lock.release,
    )
