"""Shares the machine among the runs that go on at once: cores and GPUs."""

from collections.abc import Mapping

from seedrun.capture.gpus import Gpus
from seedrun.capture.variables import THREAD_VARIABLES
from seedrun.errors import SeedrunError
from seedrun.model.options import SweepOptions
from seedrun.words import listed

MOST_JOBS = 128


def divide_machine(
    options: SweepOptions, cores: int, gpus: Gpus, environment: Mapping[str, str]
) -> list[dict[str, str]]:
    """The variables of each slot. A slot holds one run at a time."""
    devices = _devices(options.gpus, gpus, environment) if options.gpus is not None else []
    count = _count(options.jobs, len(devices), cores)
    # Uncapped thread pools make parallel runs slower than sequential ones.
    shared = thread_caps(max(1, cores // count), environment) if count > 1 else {}
    if not devices:
        return [shared] * count
    if not {"CUDA_VISIBLE_DEVICES", "CUDA_DEVICE_ORDER"} & environment.keys():
        # So that the ids are those that nvidia-smi shows.
        shared["CUDA_DEVICE_ORDER"] = "PCI_BUS_ID"
    return [shared | {"CUDA_VISIBLE_DEVICES": devices[n % len(devices)]} for n in range(count)]


def thread_caps(threads: int, environment: Mapping[str, str]) -> dict[str, str]:
    # Most libraries fall back on OMP_NUM_THREADS, so whoever set that has chosen for them all.
    if "OMP_NUM_THREADS" in environment:
        return {}
    return {name: str(threads) for name in THREAD_VARIABLES if name not in environment}


def _count(jobs: str | None, devices: int, cores: int) -> int:
    if jobs is None:
        return devices or 1
    if jobs == "auto":
        return devices or min(cores, MOST_JOBS)
    if jobs not in map(str, range(1, MOST_JOBS + 1)):
        raise SeedrunError(f"-j takes auto or a number from 1 to {MOST_JOBS}, not {jobs!r}.")
    return int(jobs)


def _devices(text: str, gpus: Gpus, environment: Mapping[str, str]) -> list[str]:
    outer = environment.get("CUDA_VISIBLE_DEVICES")
    allowed = [str(gpu.index) for gpu in gpus.devices] if outer is None else _ids(outer)
    if text == "all":
        if not allowed:
            raise SeedrunError("--gpus all found no GPU; list the ids, as in --gpus 0,1.")
        return allowed
    asked = _ids(text)
    is_id = [each.isdecimal() or each.startswith(("GPU-", "MIG-")) for each in asked]
    if not asked or not all(is_id) or len(set(asked)) < len(asked) or len(asked) > MOST_JOBS:
        raise SeedrunError(f"--gpus takes all, or each id once as in 0,1, not {text!r}.")
    if outer is None:
        absent = [each for each in asked if each.isdecimal() and each not in allowed]
        if absent and allowed:
            raise SeedrunError(f"There is no GPU {absent[0]}; this machine has {listed(allowed)}.")
        return asked
    # As in CUDA itself, 0 is the first of those that the variable leaves visible.
    positions = {str(position): each for position, each in enumerate(allowed)}
    if positions.keys() >= set(asked):
        return [positions[each] for each in asked]
    if set(allowed) >= set(asked):
        return asked
    raise SeedrunError(
        f"--gpus {text} goes beyond CUDA_VISIBLE_DEVICES={outer}; write --gpus all to use those."
    )


def _ids(text: str) -> list[str]:
    return [each for each in text.replace(",", " ").split() if each not in ("-1", "NoDevFiles")]
