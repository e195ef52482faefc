"""One output stream of a run, copied as it comes to its log and to the screen."""

import contextlib
import fcntl
import os
import select
import termios
from collections.abc import Callable
from pathlib import Path

from seedrun.capture.stream_masker import StreamMasker
from seedrun.metrics.series import Readings
lazy from seedrun.metrics.printed.follower import Follower

CHUNK_BYTES = 1 << 20
# A shorter log is usually read at the end in less time than a process takes to start.
FOLLOW_FROM_BYTES = 1 << 19


class Relay:
    def __init__(
        self, log: Path, masker: StreamMasker, echo: Callable[[bytes], None], terminal: int | None
    ) -> None:
        """With a `terminal`, the script sees one too, and keeps its colours and progress bars."""
        self.path = log
        self._log = os.open(log, os.O_WRONLY | os.O_CREAT | os.O_APPEND, 0o666)
        self._masker = masker
        self._echo = echo
        self._end, self.child_end = _pipe() if terminal is None else _terminal_like(terminal)
        # Why the log is cut short.
        self.log_error: str | None = None
        self._saved = 0
        self._follower: Follower | None = None
        # The printed metrics of a log that was long enough to be followed, once it is closed.
        self.scanned: Readings | None = None

    def fileno(self) -> int:
        return self._end

    def copy(self) -> int:
        """Copy one chunk, and give its length: 0 at the end of the stream."""
        try:
            chunk = os.read(self._end, CHUNK_BYTES)
        except OSError:
            return 0  # How Linux ends a pseudo-terminal.
        self._save(self._masker.feed(chunk))
        if chunk:
            self._echo(chunk)
        return len(chunk)

    def copy_buffered(self) -> bool:
        """Copy as much as a pipe can hold, without waiting. False at the end of the stream."""
        copied = 0
        while copied <= CHUNK_BYTES and select.select([self], [], [], 0)[0]:
            if not (length := self.copy()):
                return False
            copied += length
        return True

    def close(self) -> None:
        self._save(self._masker.rest())
        os.close(self._end)
        os.close(self._log)
        self.scanned = self._follower.finish() if self._follower else None

    def _save(self, chunk: bytes) -> None:
        self._saved += len(chunk)
        if self._saved >= FOLLOW_FROM_BYTES and not self._follower:
            self._follower = Follower(self.path)
        try:
            while chunk and not self.log_error:
                chunk = chunk[os.write(self._log, chunk) :]
        except OSError as error:
            self.log_error = error.strerror


def _pipe() -> tuple[int, int]:
    ends = os.pipe()
    if hasattr(fcntl, "F_SETPIPE_SZ"):
        with contextlib.suppress(OSError):
            fcntl.fcntl(ends[0], fcntl.F_SETPIPE_SZ, CHUNK_BYTES)
    return ends


def _terminal_like(terminal: int) -> tuple[int, int]:
    ours, theirs = os.openpty()
    settings = termios.tcgetattr(theirs)
    # No \r is added to each \n, so the bytes stay the script's own.
    settings[1] &= ~termios.OPOST
    termios.tcsetattr(theirs, termios.TCSANOW, settings)
    with contextlib.suppress(termios.error):
        termios.tcsetwinsize(theirs, termios.tcgetwinsize(terminal))
    return ours, theirs
