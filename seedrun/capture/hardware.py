"""The machine: operating system, processor, memory, and the cores that are really available."""

import contextlib
import math
import os
import re
import subprocess
import sys
from pathlib import Path

import psutil

from seedrun.model.captured import Environment


def describe_machine() -> Environment:
    system = os.uname()
    return Environment(
        host=system.nodename,
        os=f"{system.sysname} {system.release} {system.machine}",
        cpu=_processor() or system.machine,
        cores=available_cores(),
        memory_bytes=psutil.virtual_memory().total,
    )


def available_cores(cgroups: Path = Path("/sys/fs/cgroup")) -> int:
    """A container or a batch job often has a few of a large machine's cores."""
    cores = os.process_cpu_count() or 1
    return max(1, math.floor(min([cores, *_quotas(cgroups)])))


def _quotas(cgroups: Path) -> list[float]:
    """The CPU limits of this process's control group and of those above it, in cores."""
    quotas = []
    for controllers, path in re.findall(
        r"(?m)^\d+:(|.*\bcpu\b.*?):/(.*)$", _read("/proc/self/cgroup")
    ):
        for group in (Path(path), *Path(path).parents):
            folder = cgroups / ("cpu" if controllers else "") / group
            limit = _read(folder / "cpu.max").split() or [
                _read(folder / f"cpu.cfs_{name}_us").strip() for name in ("quota", "period")
            ]
            if all(number.isdigit() for number in limit):
                quotas.append(int(limit[0]) / int(limit[1]))
    return quotas


def kills_for_memory() -> int:
    """How many processes the kernel has killed for memory since boot; 0 where it does not say."""
    match = re.search(r"\noom_kill (\d+)", _read("/proc/vmstat"))
    return int(match[1]) if match else 0


def _processor() -> str:
    if sys.platform == "darwin":
        with contextlib.suppress(OSError, subprocess.SubprocessError):
            query = ["/usr/sbin/sysctl", "-n", "machdep.cpu.brand_string"]
            return subprocess.check_output(query, text=True).strip()
    match = re.search(r"model name\s*: (.*)", _read("/proc/cpuinfo", 4096))
    return match[1] if match else ""


def _read(path: str | Path, size: int = -1) -> str:
    try:
        with open(path, errors="replace") as file:
            return file.read(size)
    except OSError:
        return ""
