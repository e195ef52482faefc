"""Turning a process into a run, or into a worker of one."""

from __future__ import annotations

import _thread
import os
import sys
import time

from . import ending, files, imports, output, run, variables
from .patching import Call, attempt, watch
from .streams import derive

# Python programs that only start the script. The hook leaves them alone.
LAUNCHERS = (
    *("torchrun", "torch.distributed.run", "torch.distributed.launch", "deepspeed", "horovodrun"),
    *("accelerate", "accelerate-launch", "accelerate.commands.launch", "fabric"),
    *("accelerate.commands.accelerate_cli", "deepspeed.launcher.launch"),
    *("uv", "poetry", "pdm", "hatch", "pipenv", "pipx", "conda", "mamba", "tox", "nox", "dvc"),
)

_installed = False


def start() -> None:
    global _installed
    if _is_launcher():
        return
    run.active = False
    if not _installed:
        _installed = True
        _watch_children()
        if setting := os.environ.get("SEEDRUN_HOOK_SOURCE"):
            from . import serving

            attempt(serving.install, setting)
        for part in (files, variables, ending, imports):
            attempt(part.install)
    if os.environ.get(run.RECEIPTS):
        _read_settings()
        run.active = True
        for step in (_introduce, imports.record_loaded, _seed_generators):
            attempt(step)
        attempt(output.show_promptly)
        if os.environ.get("SEEDRUN_HOOK_SCRATCH"):
            from . import scratch

            attempt(scratch.install)
        attempt(output.note_redirection)


def become_worker(seed: int) -> None:
    """Give this process streams of its own, where the script has not seeded them."""
    run.is_script, run.is_worker, run.importing = False, True, ""
    run.thread = _thread.get_ident()
    run.adopt(seed)
    run.tell_sources("follow_run")


def seed_for_child(kind: str) -> int:
    return derive(run.own_seed, f"{kind}-{run.count(kind)}")


def _is_launcher() -> bool:
    arguments = getattr(sys, "argv", None) or [""]
    name = os.path.basename(arguments[0])
    if name == "-m":
        # sys.argv does not hold the module's name yet.
        words = getattr(sys, "orig_argv", None) or _command_line()
        name = words[-len(arguments)] if len(words) > len(arguments) else ""
    return name in LAUNCHERS


def _command_line() -> list[str]:
    try:
        with open("/proc/self/cmdline", "rb") as file:
            return os.fsdecode(file.read()).split("\0")[:-1]
    except OSError:
        return []


def _read_settings() -> None:
    get = os.environ.get
    run.started, run.thread = time.time(), _thread.get_ident()
    run.receipts = os.environ[run.RECEIPTS]
    run.root = get("SEEDRUN_ROOT") or os.getcwd()
    run.switches = get(run.SWITCHES, "").split()
    run.seed = int(os.environ["SEEDRUN_SEED"])
    rank = get("RANK", "") if get("LOCAL_RANK") else get("OMPI_COMM_WORLD_RANK", "")
    run.rank = int(rank) if rank.isdigit() else 0
    parent, _, inherited = get(run.PARENT, "").partition(":")
    # A script that replaced itself through exec is still the script.
    run.is_script = parent in ("", str(os.getpid()))
    run.is_subprocess = not (run.is_script or get("LOCAL_RANK") or sys.argv[0] == "-c")
    seed = run.seed if run.is_script else int(inherited)
    run.adopt(derive(seed, f"rank-{run.rank}") if run.rank else seed)
    os.environ[run.PARENT] = f"{os.getpid()}:{derive(run.own_seed, 'child')}"
    # `multiprocessing` starts its workers with -c.
    if run.is_script or sys.argv[0] != "-c":
        os.environ[run.START] = str(run.own_seed)


def _introduce() -> None:
    version = ".".join(map(str, sys.version_info[:3]))
    for part, why in run.faults.items():
        run.blind(part, why)
    if run.is_script:
        ending.begin()
        paths = [path for path in sys.path if not os.path.isdir(f"{path}/_seedrun")]
        run.write("script", run.root, sys.executable, version, *paths)
    for switch in ("seed-in-argv", "other-programs"):
        if switch in run.switches:
            run.hand_over(switch)
    if "deterministic" in run.switches:
        run.write_once("deterministic")
    script = sys.argv[0]
    imports.record_code(os.path.join(script, "__main__.py") if os.path.isdir(script) else script)


def _seed_generators() -> None:
    run.tell_sources("restart")


def _watch_children() -> None:
    watch(os, "fork", before=_forking, after=_forked)
    watch(os, "system", before=_running_shell)


def _forking(call: Call) -> None:
    run.tell_sources("report")
    call.memo = seed_for_child("fork")


def _forked(call: Call) -> None:
    if call.result == 0:
        run.tell_sources("forked")
        become_worker(call.memo)


def _running_shell(call: Call) -> None:
    from .libraries.subprocess_ import announce

    os.putenv(run.PARENT, announce(call.get(0, "command")))
