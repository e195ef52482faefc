"""Starts a command under a guard, and carries its output to the logs and the screen."""

import contextlib
import os
import select
import socket
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import msgspec
import psutil

import seedrun
from seedrun.child._seedrun import channel
from seedrun.execution.relay import Relay
from seedrun.store.liveness import HEARTBEAT_SECONDS

# Between asking a run to stop and killing it. torchrun waits 30 s for its own workers.
GRACE_SECONDS = 30
# How long output is still read after the script's exit, from descendants that hold its pipes.
DRAIN_SECONDS = 0.5
_GUARD = (
    "import sys; sys.path += sys.argv[2:]; from seedrun.execution.guard_process import main; main()"
)


@dataclass(frozen=True)
class Launch:
    program: str
    argv: list[str]
    environment: dict[str, str]
    cwd: str
    timeout: float | None = None
    # Runs that go on at the same time cannot share the keyboard.
    has_stdin: bool = True
    # For a fork server, where the run is to start warm.
    order: tuple[str, dict[str, Any]] | None = None


class Outcome(msgspec.Struct, frozen=True):
    # Negative where a signal ended it. None where it never started, or was lost from sight.
    exit_code: int | None
    seconds: float
    peak_memory_bytes: int | None = None
    timed_out: bool = False
    stopped: bool = False
    # The libraries that a warm run started with, and why there were no more, or none.
    preloaded: Sequence[str] = ()
    remark: str = ""
    error: str | None = None


class Guard:
    """Runs one command at a time. Nothing that it starts survives a killed seedrun."""

    def __init__(self) -> None:
        self._channel, theirs = socket.socketpair()
        self._lock = threading.RLock()
        self._stop_signal = 0
        folders = [os.path.dirname(package.__path__[0]) for package in (seedrun, psutil)]
        with theirs:
            theirs.set_inheritable(True)
            # In a session of its own a run gets each Ctrl-C once, from us. Descriptors stay open
            # for make's job server and for `<(…)`.
            self._process = subprocess.Popen(
                [sys.executable, "-IS", "-c", _GUARD, str(theirs.fileno()), *folders],
                close_fds=False,
                start_new_session=True,
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
            )

    def run(self, launch: Launch, relays: Sequence[Relay], beat: Callable[[], None]) -> Outcome:
        """`beat` is called now and then for as long as the run lasts."""
        began = time.monotonic()
        self._start(launch, relays)
        reply = self._relay_until_reply(relays, beat)
        seconds = time.monotonic() - began
        _drain(relays)
        if not reply:
            return Outcome(None, seconds, error="seedrun's guard process was killed")
        if reply[0] == "error":
            return Outcome(None, seconds, error=f"could not be started ({reply[1]})")
        return Outcome(reply[1], seconds, *reply[2:])

    def stop(self, number: int) -> None:
        """Pass a signal on to the whole tree, which is killed if it has not ended in time."""
        with self._lock:
            self._stop_signal = int(number)
            self._send(("stop", self._stop_signal))

    def send_signal(self, number: int) -> None:
        self._send(("send", int(number)))

    def close(self) -> None:
        self._send(("release",))
        self._channel.close()
        self._process.wait()

    def _start(self, launch: Launch, relays: Sequence[Relay]) -> None:
        request = (launch.program, launch.argv, launch.environment, launch.cwd, launch.timeout)
        with open(os.devnull, "rb") as nothing, self._lock:
            stdin = 0 if launch.has_stdin and sys.stdin else nothing.fileno()
            ends = (stdin, *(relay.child_end for relay in relays))
            self._send(("start", *request, GRACE_SECONDS, launch.order), ends)
            if self._stop_signal:
                self._send(("stop", self._stop_signal))
        for relay in relays:
            os.close(relay.child_end)

    def _relay_until_reply(self, relays: Sequence[Relay], beat: Callable[[], None]) -> Any:
        open_relays = list(relays)
        next_beat = time.monotonic() + HEARTBEAT_SECONDS
        while True:
            watched: list[socket.socket | Relay] = [self._channel, *open_relays]
            ready, _, _ = select.select(watched, [], [], HEARTBEAT_SECONDS)
            open_relays = [relay for relay in open_relays if relay not in ready or relay.copy()]
            if self._channel in ready:
                return channel.receive(self._channel)[0]
            if time.monotonic() >= next_beat:
                beat()
                next_beat = time.monotonic() + HEARTBEAT_SECONDS

    def _send(self, message: tuple[object, ...], descriptors: tuple[int, ...] = ()) -> None:
        # A guard that is gone shows as end-of-file.
        with self._lock, contextlib.suppress(OSError):
            channel.send(self._channel, message, descriptors)


def _drain(relays: Sequence[Relay]) -> None:
    # However slow the screen is, all that the script itself wrote must be read.
    waiting = [relay for relay in relays if relay.copy_buffered()]
    deadline = time.monotonic() + DRAIN_SECONDS
    while waiting and (left := deadline - time.monotonic()) > 0:
        ready, _, _ = select.select(waiting, [], [], left)
        waiting = [relay for relay in waiting if relay not in ready or relay.copy()]
