"""NVIDIA GPUs, through NVML."""

import ctypes
import threading
from collections.abc import Callable
from typing import Any

import msgspec
lazy import pynvml

from seedrun.model.captured import Gpu

QUERY_SECONDS = 5


class Gpus(msgspec.Struct):
    devices: list[Gpu] = []
    driver: str | None = None
    cuda: str | None = None
    # Why they are unknown. None also on a machine that simply has no driver.
    problem: str | None = None

    def visible(self, variable: str | None) -> list[Gpu]:
        """Those that `CUDA_VISIBLE_DEVICES` lets a run see, since NVML itself ignores it."""
        if variable is None:
            return self.devices
        visible: list[Gpu] = []
        for entry in map(str.strip, variable.split(",")):
            matches = [
                gpu
                for gpu in self.devices
                if entry == str(gpu.index)
                or (entry.startswith("GPU-") and (gpu.uuid or "").startswith(entry))
            ]
            if entry.startswith("MIG-"):
                names = {gpu.name for gpu in self.devices}
                name = f"MIG part of {names.pop()}" if len(names) == 1 else "MIG part"
                matches = [Gpu(index=len(visible), uuid=entry, name=name)]
            # CUDA ignores everything from the first entry that names no device.
            if len(matches) != 1:
                break
            visible += matches
        return visible


def query_gpus() -> Gpus:
    answers = []
    # A daemon, because a call into a wedged driver cannot be interrupted.
    thread = threading.Thread(target=lambda: answers.append(_query()), daemon=True)
    thread.start()
    thread.join(QUERY_SECONDS)
    return answers[0] if answers else Gpus(problem=f"NVML gave no answer in {QUERY_SECONDS} s")


def _query() -> Gpus:
    try:
        # pynvml takes five times as long to import as this takes to tell that there is no driver.
        ctypes.CDLL("libnvidia-ml.so.1")
    except OSError:
        return Gpus()

    def ask[T](kind: type[T], query: Callable[..., Any], *arguments: object) -> T | None:
        """Under MIG some queries are denied; the other fields still count."""
        try:
            answer = query(*arguments)
        except pynvml.NVMLError:
            return None
        return answer if isinstance(answer, kind) else None

    def describe(index: int) -> Gpu:
        device = ask(object, pynvml.nvmlDeviceGetHandleByIndex, index)
        if device is None:
            return Gpu(index=index)
        return Gpu(
            index=index,
            uuid=ask(str, pynvml.nvmlDeviceGetUUID, device),
            name=ask(str, pynvml.nvmlDeviceGetName, device),
            memory_bytes=ask(int, lambda: pynvml.nvmlDeviceGetMemoryInfo(device).total),
        )

    try:
        pynvml.nvmlInit()
        try:
            cuda = ask(int, pynvml.nvmlSystemGetCudaDriverVersion)
            return Gpus(
                [describe(index) for index in range(pynvml.nvmlDeviceGetCount())],
                ask(str, pynvml.nvmlSystemGetDriverVersion),
                f"{cuda // 1000}.{cuda % 1000 // 10}" if cuda else None,
            )
        finally:
            pynvml.nvmlShutdown()
    except pynvml.NVMLError as error:
        is_absent = error.value == pynvml.NVML_ERROR_DRIVER_NOT_LOADED
        return Gpus(problem=None if is_absent else f"NVML: {error}")
