"""The fork servers that one guard keeps. It runs in the guard, so it imports little."""

import _signal as signal  # type: ignore[import-not-found]
import _socket
import contextlib
import os
lazy from collections.abc import Callable
lazy from typing import Any

from seedrun.child._seedrun import SERVER, channel

# Each holds its libraries in memory. Experiments that run the same script share one.
MOST_SERVERS = 4
NO_HOOK = "Python did not load seedrun's hook"


class Server:
    def __init__(self, spawn: Callable[[dict[str, str]], int]) -> None:
        self.socket, theirs = _socket.socketpair()
        try:
            os.set_inheritable(theirs.fileno(), True)
            self.pid = spawn({SERVER: f"{theirs.fileno()}:{os.getpid()}"})
        finally:
            theirs.close()
        # Until it answers, the process may be a Python that simply runs the script.
        self.has_answered = False

    def has_ended(self) -> bool:
        return bool(os.waitid(os.P_PID, self.pid, os.WEXITED | os.WNOHANG | os.WNOWAIT))

    def end(self) -> None:
        self.socket.close()
        os.killpg(self.pid, signal.SIGKILL)
        os.waitpid(self.pid, 0)


class Servers:
    def __init__(self) -> None:
        # By what a server's runs have in common; the one used last comes last.
        self._idle: dict[str, Server] = {}
        # Where an import proved unsafe: how many before it are safe, and the reason.
        self._limits: dict[str, tuple[int, str]] = {}

    def pids(self) -> set[int]:
        return {server.pid for server in self._idle.values()}

    def forget(self, pid: int) -> None:
        """Call for each child that was collected, since its number may be given out again."""
        for key in [key for key, server in self._idle.items() if server.pid == pid]:
            self._idle.pop(key).socket.close()

    def close(self) -> None:
        while self._idle:
            self._idle.popitem()[1].end()

    def start_run(
        self,
        order: tuple[str, dict[str, Any]],
        streams: list[int],
        spawn: Callable[[dict[str, str]], int],
        wait: Callable[[Server], bool],
    ) -> tuple[int, list[str], str]:
        """The run's process, the libraries that it starts with, and why there are not more.

        `wait` is True once the server has something to say, and False if the run is to stop.
        """
        key, request = order
        while (limit := self._limits.get(key)) is None or limit[0]:
            server = self._idle.pop(key, None) or Server(spawn)
            with contextlib.suppress(OSError):
                channel.send(server.socket, request | {"limit": limit}, tuple(streams))
            kind, *details = _answer(server, wait)
            if kind == "forked":
                self._keep(key, server)
                return details[0], details[1], details[2]
            if kind in ("stopped", "silent"):
                server.socket.close()
                return server.pid, [], NO_HOOK if kind == "silent" else ""
            server.end()
            if kind == "unsafe":
                # Fewer each time, so that this comes to an end.
                safe = details[1] if not limit else min(details[1], limit[0] - 1)
                self._limits[key] = safe, details[0]
        return spawn({}), [], limit[1]

    def _keep(self, key: str, server: Server) -> None:
        self._idle[key] = server
        if len(self._idle) > MOST_SERVERS:
            self._idle.pop(next(iter(self._idle))).end()


def _answer(server: Server, wait: Callable[[Server], bool]) -> tuple[Any, ...]:
    is_new = not server.has_answered
    while wait(server):
        message, _ = channel.receive(server.socket)
        if message == ("serving",):
            server.has_answered = True
        elif message:
            return tuple(message)
        elif not server.has_answered:
            return ("silent",)
        else:
            return ("unsafe", "the fork server died as it loaded", 0) if is_new else ("stale",)
    return ("stopped",) if server.has_answered else ("silent",)
