"""This process's part in the run: its settings, and the receipts that it leaves."""

from __future__ import annotations

import io
import os
import sys

RECEIPTS = "SEEDRUN_HOOK"
# Added to the path of the receipts.
CALLS, LOGGED, SERVED = "-calls", "-logged", "-served"
# Words that switch things on: `override`, `deterministic`, `seed-in-argv`, `other-programs`.
SWITCHES = "SEEDRUN_HOOK_SWITCHES"
# Digests of the numeric options in the command as it was typed.
TYPED = "SEEDRUN_HOOK_TYPED"
# `PID:SEED`, which a process of the run leaves for one that it starts.
PARENT = "SEEDRUN_HOOK_PARENT"

# What the script's global generators start with, for the workers that import it again.
START = "SEEDRUN_HOOK_START"
# A file that lists the draws from which earlier runs made the names of their outputs.
NAMES = "SEEDRUN_HOOK_NAMES"

# Taken before it is patched.
_open = os.open

active = False
receipts = ""
root = ""
switches: list[str] = []
seed = 0
rank = 0
# What this process derives seeds from: the run's seed in the script, a derived one in a worker.
own_seed = 0
# What its global generators start with. Only a worker that imports the script has another.
start_seed = 0
# When this process began, and its main thread.
started = 0.0
thread = 0
# True in a fork, or in a process of `multiprocessing`; and whether that is a pool's.
is_worker = is_in_pool = False
# False in a process that the script started.
is_script = True
# True in a separate program that the script started, as against a worker or another rank.
is_subprocess = False
# Whether the seed's value may be known to the script's code.
handed = False
# The project's Python files that this process loaded.
code: set[str] = set()
# The installed module whose import is under way, if any; the outermost one.
importing = ""

# What this process has dealt with already, so that it is reported once.
known: set[tuple[object, ...]] = set()
counts: dict[str, int] = {}
# Also those from before the process became a run.
faults: dict[str, str] = {}


def adopt(new_seed: int) -> None:
    global own_seed, start_seed
    own_seed = start_seed = new_seed
    counts.clear()


def role() -> str:
    """`rank` in one of the processes that train one model together."""
    is_spawned_rank = is_worker and not is_in_pool and "torch" in sys.modules
    return "rank" if rank or is_spawned_rank else ""


def forget() -> None:
    """In a run that a server forked. The server passes on what it imported, and nothing else."""
    global handed
    handed = False
    code.clear()
    known.difference_update([fact for fact in known if fact[0] != "imported"])


def count(name: str, step: int = 1) -> int:
    """How many of these there have been since the process got its seed."""
    counts[name] = number = counts.get(name, 0) + step
    return number


def locate(path: str) -> str:
    """Where the content of a path is. Serving a snapshot replaces this function."""
    return path


def read_bytes(path: str) -> bytes:
    """Out of the hook's sight, since it is not the script that reads."""
    with io.FileIO(locate(path)) as file:
        return file.readall()


def append(path: str, *fields: object) -> int:
    """Add a line of tab-separated fields and return the file's size.

    It is opened each time, since a script may close or reuse any descriptor.
    """
    texts = [str(f).replace("%", "%25").replace("\t", "%09").replace("\n", "%0A") for f in fields]
    descriptor = _open(path, os.O_WRONLY | os.O_APPEND | os.O_CREAT, 0o666)
    try:
        os.write(descriptor, ("\t".join(texts) + "\n").encode("utf-8", "surrogateescape"))
        return os.lseek(descriptor, 0, os.SEEK_CUR)
    finally:
        os.close(descriptor)


def write(*fields: object) -> int:
    try:
        return append(receipts, *fields) if active else 0
    except OSError:
        return 0


def write_beside(suffix: str, *fields: object) -> None:
    """Calls of models and trackers have files of their own, or they would use up the room."""
    if active:
        append(receipts + suffix, *fields)


def is_new(*fact: object) -> bool:
    """True the first time that this run's process asks about it."""
    is_known = fact in known
    known.add(fact)
    return not is_known


def write_once(*fields: object) -> None:
    if active and is_new(*fields):
        write(*fields)


def hand_over(route: str) -> None:
    """Note that the seed's value got to code that may use it in ways the hook cannot see."""
    global handed
    handed = True
    write_once("handed", route)


def tell_sources(function: str) -> object:
    """Call a function of `sources`, which is loaded only with a library that has a generator."""
    found = getattr(sys.modules.get(f"{__package__}.sources"), function, None)
    return found and found()


def blind(part: str, why: str) -> None:
    """Note that a part of the hook does not work, so that nothing it missed passes as checked."""
    faults.setdefault(part, why)
    write_once("fault", part, why)
