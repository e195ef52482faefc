"""The process that starts each run and outlives seedrun, so that no descendant does.

It is run with `python -I -S`. It stays small because Linux counts a parent's memory
into its child's peak, and because it starts with every sweep.

Messages on its socket:
  in:  ("start", program, argv, env, cwd, timeout, grace, order for a fork server or None) with
       stdin, stdout and stderr attached; ("stop", signal); ("send", signal); ("release",)
  out: ("error", text), or ("ended", exit code, peak bytes, timed out, stopped, libraries that
       were preloaded, why no more were)
End-of-file means that seedrun was killed.
"""

import _signal as signal  # type: ignore[import-not-found]
import _socket
import ctypes
import os
import select
import sys
import time
lazy from typing import Any

lazy import psutil

from seedrun.child._seedrun.channel import receive, send
from seedrun.execution.warm_servers import Server, Servers

SAMPLE_SECONDS = 2
TERMINATION_SECONDS = 2
PR_SET_CHILD_SUBREAPER = 36


class Supervisor:
    def __init__(self, channel: _socket.socket) -> None:
        self.channel = channel
        self.wakeup, writer = os.pipe()
        os.set_blocking(writer, False)
        signal.set_wakeup_fd(writer, warn_on_full_buffer=False)
        # Slurm signals every process of a job; stopping is seedrun's decision.
        for number in (signal.SIGCHLD, signal.SIGINT):
            signal.signal(number, lambda *_: None)
        # The script got it too, and may exit with 0 before seedrun asks for the stop.
        self.was_terminated = False
        signal.signal(signal.SIGTERM, lambda *_: setattr(self, "was_terminated", True))
        self.last_woken = float("-inf")
        signal.signal(signal.SIGCONT, lambda *_: setattr(self, "last_woken", time.monotonic()))
        self.servers = Servers()
        self.pid = self.stop_signal = 0
        self.deadline, self.timed_out = 0.0, False
        self.exit: tuple[int, int] | None = None
        # Without a subreaper (macOS), orphans can be found only by having been seen before.
        self.seen: set[psutil.Process] = set()

    def serve(self) -> None:
        while True:
            message, descriptors = self.next_message(None)
            if message and message[0] == "release":
                self.servers.close()
                return
            if message and message[0] == "start":
                outcome = self.run(descriptors, *message[1:])
                try:
                    send(self.channel, outcome)
                except OSError:
                    self.abandon()

    def next_message(self, seconds: float | None, *also: _socket.socket) -> tuple[Any, list[int]]:
        """Returns early, and without a message, when a child ends or one of `also` has spoken."""
        watched = [self.channel.fileno(), self.wakeup, *(each.fileno() for each in also)]
        ready, _, _ = select.select(watched, [], [], seconds)
        if self.wakeup in ready:
            os.read(self.wakeup, 4096)
        if self.channel.fileno() not in ready:
            return None, []
        message, descriptors = receive(self.channel)
        if not message:
            self.abandon()
        return message, descriptors

    def abandon(self) -> None:
        self.servers.close()
        self.kill_all()
        os._exit(1)

    def run(
        self,
        streams: list[int],
        program: str,
        argv: list[str],
        environment: dict[str, str],
        cwd: str,
        timeout: float | None,
        grace: float,
        order: Any,
    ) -> tuple[Any, ...]:
        def set_deadline() -> None:
            self.deadline = time.monotonic() + (timeout or float("inf"))

        def spawn(variables: dict[str, str]) -> int:
            # A fork server that proved unsafe has not used up the run's time.
            set_deadline()
            return os.posix_spawn(
                program,
                argv,
                environment | variables,
                file_actions=[(os.POSIX_SPAWN_DUP2, end, n) for n, end in enumerate(streams)],
                setpgroup=0,
                # Python ignores these two, and a child would inherit that.
                setsigdef=(signal.SIGPIPE, signal.SIGXFSZ),
            )

        self.exit, self.stop_signal, self.timed_out = None, 0, False
        set_deadline()
        try:
            for stream in streams:
                os.set_inheritable(stream, False)
            os.chdir(cwd)
            self.pid, *start = (
                self.servers.start_run(order, streams, spawn, self.wait_for_server)
                if order
                else (spawn({}), [], "")
            )
        except OSError as error:
            return "error", error.strerror
        finally:
            for stream in streams:
                os.close(stream)
        return "ended", *self.watch(grace), *start

    def wait_for_server(self, server: Server) -> bool:
        """False if the run is to stop first, or the process has ended without a word."""
        while not self.stop_signal:
            has_ended = server.has_ended()
            if select.select([server.socket], [], [], 0)[0]:
                return True
            if has_ended:
                return False
            self.obey(time.monotonic() + SAMPLE_SECONDS, server.socket)
        return False

    def obey(self, until: float, *also: _socket.socket) -> None:
        """Wait for anything to happen, and act on a message or on the deadline."""
        seconds = max(0, min(self.deadline, until) - time.monotonic())
        message, _ = self.next_message(seconds, *also)
        if message and message[0] == "send":
            self.signal_all(message[1])
        elif message:
            self.stop_signal = message[1]
        elif time.monotonic() >= self.deadline:
            self.stop_signal, self.timed_out = signal.SIGTERM, True

    def watch(self, grace: float) -> tuple[Any, ...]:
        peak = 0
        next_sample = time.monotonic() + SAMPLE_SECONDS
        while self.reap() and not self.exit and not self.stop_signal:
            self.obey(next_sample)
            if time.monotonic() >= next_sample:
                peak = max(peak, self.memory())
                next_sample = time.monotonic() + SAMPLE_SECONDS
        # A script that ends well may leave an upload behind on purpose; a crashed launcher's
        # workers would keep their GPUs.
        crashed = self.exit and self.exit[0]
        if self.stop_signal or (crashed and (self.reap() or sys.platform != "linux")):
            self.stop_all(self.stop_signal or signal.SIGTERM, grace)
        self.await_termination()
        code, own_peak = self.exit or (-signal.SIGKILL, 0)
        return (
            code,
            max(peak, own_peak),
            self.timed_out,
            bool(self.stop_signal) or self.was_terminated,
        )

    def await_termination(self) -> None:
        """Slurm signals a job's processes one by one, so the script may end before we hear.

        It wakes them all with SIGCONT first, which tells that a wait is worth it.
        """
        while not (self.was_terminated or self.stop_signal) and (
            time.monotonic() < self.last_woken + TERMINATION_SECONDS
        ):
            time.sleep(0.01)

    def stop_all(self, number: int, grace: float) -> None:
        """Ask, leave time for a checkpoint, then kill. A second request to stop kills at once."""
        self.signal_all(number)
        self.signal_all(signal.SIGCONT)
        deadline = time.monotonic() + grace
        while self.descendants() and time.monotonic() < deadline:
            message, _ = self.next_message(0.05)
            if message == ("stop", signal.SIGKILL):
                break
            self.reap()
            if self.exit and number != signal.SIGTERM:
                # A shell's background jobs ignore Ctrl-C.
                self.signal_all(number := signal.SIGTERM)
        self.kill_all()

    def kill_all(self) -> None:
        # A process stuck in a driver may never die.
        deadline = time.monotonic() + 10
        while self.descendants() and time.monotonic() < deadline:
            self.signal_all(signal.SIGKILL)
            time.sleep(0.005)
        self.reap()

    def reap(self) -> bool:
        """Collect the children that have ended, and tell whether any is left."""
        try:
            while (ended := os.wait4(-1, os.WNOHANG))[0]:
                self.servers.forget(ended[0])
                if ended[0] == self.pid:
                    unit = 1 if sys.platform == "darwin" else 1024
                    self.exit = os.waitstatus_to_exitcode(ended[1]), ended[2].ru_maxrss * unit
        except ChildProcessError:
            return False
        return True

    def descendants(self) -> list[psutil.Process]:
        """All but the fork servers that are not at work for this run."""
        alive, spared = [], self.servers.pids()
        for process in self.seen | set(psutil.Process().children(recursive=True)):
            if process.pid in spared:
                continue
            if self.attempt(lambda p=process: p.is_running() and p.status() != "zombie"):
                alive.append(process)
        self.seen = set(alive)
        return alive

    def signal_all(self, number: int) -> None:
        for process in self.descendants():
            self.attempt(lambda p=process: p.send_signal(number))

    def memory(self) -> int:
        return sum(self.attempt(lambda p=p: p.memory_info().rss) or 0 for p in self.descendants())

    @staticmethod
    def attempt(action: Any) -> Any:
        """Any process may be gone by the time it is asked."""
        try:
            return action()
        except psutil.Error:
            return None


def main() -> None:
    if sys.platform == "linux":
        # Orphans become our children, whatever session they have moved to.
        ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    descriptor = int(sys.argv[1])
    os.set_inheritable(descriptor, False)
    Supervisor(_socket.socket(fileno=descriptor)).serve()
    # seedrun is waiting, and there is nothing to tidy up.
    os._exit(0)
