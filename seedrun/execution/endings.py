"""How the script's Python processes ended, which a pipe or a shell script can hide."""

import os
from collections import Counter

import msgspec


class _Process(msgspec.Struct):
    script: str
    # A digest of the script and its arguments.
    command: str
    is_background: bool
    # None until it says that it ends, and then empty if it ended well.
    failure: str | None = None


class Endings:
    """Has a method `on_KIND` for each kind of line about a process's start and end."""

    def __init__(self) -> None:
        self._processes: list[_Process] = []
        self._by_pid: dict[str, _Process] = {}
        # The scripts of the processes that the seed can have reached.
        self._random: set[str] = set()

    def on_began(self, pid: str, script: str, command: str, is_background: str) -> None:
        self._processes.append(_Process(script, command, is_background == "1"))
        self._by_pid[pid] = self._processes[-1]

    def on_ended(self, pid: str, failure: str, has_drawn: str) -> None:
        process = self._by_pid[pid]
        process.failure = failure
        if has_drawn == "1":
            self._random.add(process.script)

    @property
    def were_all_seen(self) -> bool:
        """Whether each process lived to report its last draws."""
        return all(p.failure is not None or p.is_background for p in self._processes)

    def programs(self) -> int:
        """How many different commands ran that may each be an experiment."""
        commands = {p.command: p.script for p in self._processes if p.failure == ""}
        uses = Counter(script for script in commands.values() if script[:1] != "-")
        return max(1, sum(n for script, n in uses.items() if n > 1 or script in self._random))

    def failure(self) -> str | None:
        """The failure of a script that the run's results rest on, in words."""
        # A script that a wrapper starts again, as after a crash, is judged by its last attempt.
        last = {p.script: p for p in self._processes}
        scripts = [p for p in last.values() if p.script != "-c" or p.script in self._random]
        for process in scripts:
            if process.failure is None and not process.is_background:
                return f"{os.path.basename(process.script)} was killed"
            # Wrappers try steps that may fail, such as a test for a library, before the work.
            is_work = process is scripts[-1] or process.script in self._random
            if process.failure and is_work:
                name = "python" if process.script[:1] == "-" else os.path.basename(process.script)
                return f"{name} {process.failure}"
        return None
