"""Reads a long log while it is being written, so that little is left to read at the end.

It is a process, since a thread would hold the interpreter's lock while the script's output waits.
"""

import contextlib
import os
import pickle
import select
import subprocess
import sys
from pathlib import Path

import seedrun
from seedrun.metrics.series import Readings
lazy from seedrun.metrics.printed.scan import scan

_MAIN = f"import sys; sys.path += sys.argv[2:]; from {__name__} import main; main()"
_POLL_SECONDS = 0.1


class Follower:
    def __init__(self, log: Path) -> None:
        self._process = None
        with contextlib.suppress(OSError):
            self._process = subprocess.Popen(
                [sys.executable, "-IS", "-c", _MAIN, log, os.path.dirname(seedrun.__path__[0])],
                start_new_session=True,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.DEVNULL,
            )

    def finish(self) -> Readings | None:
        """Call this once the log is whole. None if the process could not start, or was killed."""
        if not self._process:
            return None
        answer, _ = self._process.communicate(b".")
        return None if self._process.returncode else pickle.loads(answer)


def main() -> None:
    log = Path(sys.argv[1])
    is_whole = False

    def wait_for(size: int) -> None:
        nonlocal is_whole
        while not is_whole:
            is_there = log.stat().st_size >= size
            if select.select([sys.stdin], [], [], 0 if is_there else _POLL_SECONDS)[0]:
                # End-of-file in place of a byte means that seedrun was killed.
                if not sys.stdin.read(1):
                    sys.exit(1)
                is_whole = True
            elif is_there:
                return

    pickle.dump(scan(log, log.name, wait_for=wait_for), sys.stdout.buffer)
