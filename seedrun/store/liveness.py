"""Whether the seedrun process behind an unfinished manifest is still there. It takes no lock."""

import contextlib
import functools
import os
import time
from pathlib import Path

lazy import psutil

from seedrun.model.manifest import Manifest, Owner

HEARTBEAT_SECONDS = 20
# Generous, for the attribute caches of network file systems and clocks that disagree.
SILENCE_SECONDS = 300


@functools.cache
def _process_space() -> str:
    """Names the set of processes that we can see. Containers share host names, but not that."""
    space = os.uname().nodename
    with contextlib.suppress(OSError):
        space += f" {os.readlink('/proc/self/ns/pid')}"
    return space


def _started_after_boot(pid: int) -> float | None:
    try:
        process = psutil.Process(pid)
        if process.status() == psutil.STATUS_ZOMBIE:
            return None
        return round(process.create_time() - psutil.boot_time(), 2)
    except psutil.Error:
        return None


@functools.cache
def this_process() -> Owner:
    started = _started_after_boot(os.getpid()) or 0.0
    return Owner(host=_process_space(), pid=os.getpid(), started_after_boot=started)


def is_abandoned(run: Manifest, heartbeat: Path) -> bool:
    if run.owner and run.owner.host == _process_space():
        started = _started_after_boot(run.owner.pid)
        if started is None:
            return True
        if abs(started - run.owner.started_after_boot) < 2:
            return False
        # Another process has that number now, or the clock moved: the heartbeat tells which.
    try:
        return time.time() - heartbeat.stat().st_mtime > SILENCE_SECONDS
    except OSError:
        return True
