"""Distinct, repeatable streams for multiprocessing, concurrent.futures and joblib.

Which worker of a pool gets which task varies, so each task is seeded rather than each worker.
"""

from __future__ import annotations

import os
import sys

from .. import run, sources
from ..patching import Call, attempt, hide_frame, watch
from ..startup import become_worker, seed_for_child
from ..streams import derive

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


class Task:
    """A function that is sent to a worker together with its seed."""

    def __init__(self, function: Any, seed: int, sender: int | None = None) -> None:
        self.function, self.seed, self.sender = function, seed, sender or os.getpid()

    def __reduce__(self) -> tuple[Any, ...]:
        return Task, (self.function, self.seed, self.sender)

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        # Threads share their process's generators.
        if not run.active or self.sender == os.getpid():
            return self.function(*args, **kwargs)
        run.is_in_pool = True
        attempt(become_worker, self.seed)
        try:
            return self.function(*args, **kwargs)
        except BaseException as error:
            hide_frame(error)
            raise
        finally:
            # A pool may kill its workers, so this cannot wait until they exit.
            attempt(sources.report)


class Run:
    """Stands in for a process's `run` method, and takes its seed there by fork or by pickle."""

    def __init__(self, process: Any, seed: int) -> None:
        self.process, self.seed, self.original = process, seed, vars(process).get("run")

    def put_back(self) -> None:
        del self.process.run
        if self.original:
            self.process.run = self.original

    def __call__(self) -> None:
        self.put_back()
        if run.active:
            attempt(become_worker, self.seed)
        try:
            self.process.run()
        except BaseException as error:
            hide_frame(error)
            raise
        finally:
            attempt(sources.report)


def patch_process(process: Any) -> None:
    watch(process.BaseProcess, "start", _starting, lambda call: call.memo.put_back())


def _starting(call: Call) -> None:
    process = call.args[0]
    seed = seed_for_child(type(process).__name__)
    process.run = call.memo = Run(process, seed)
    # A new interpreter imports the script's modules before it calls `run`.
    os.environ[run.PARENT] = f"{os.getpid()}:{derive(seed, 'imports')}"


def patch_spawn(spawn: Any) -> None:
    for name in ("run_path", "run_module"):
        watch(sys.modules["runpy"], name, before=_running_module)


def _running_module(call: Call) -> None:
    """A worker that imports the script again finds the global generators as its parent did."""
    if call.kwargs.get("run_name") == "__mp_main__":
        run.is_worker, run.start_seed = True, int(os.environ[run.START])
        sources.follow_run()


def patch_pool(pool: Any) -> None:
    def submitting(call: Call) -> None:
        if not isinstance(call.args[0], pool.ThreadPool):
            call.set(1, "func", Task(call.get(1, "func"), seed_for_child("apply")))

    def mapping(call: Call) -> None:
        run.known.add(("mapped",))
        if not isinstance(call.args[0], pool.ThreadPool):
            seed = seed_for_child("map")
            call.result = (
                (job, index, Task(function, derive(seed, str(index))), *arguments)
                for job, index, function, *arguments in call.result
            )

    watch(pool.Pool, "apply_async", before=submitting)
    watch(pool.Pool, "_guarded_task_generation", after=mapping)
    for name in ("map", "starmap", "imap", "imap_unordered", "map_async", "starmap_async"):
        watch(pool.Pool, name, after=_check_mapped)


def _check_mapped(call: Call) -> None:
    if ("mapped",) not in run.known:
        run.blind("multiprocessing", "this version's pools hand out their tasks in another way")


def patch_executor(process: Any) -> None:
    def submitting(call: Call) -> None:
        call.set(1, "fn", Task(call.get(1, "fn"), seed_for_child("submit")))

    watch(process.ProcessPoolExecutor, "submit", before=submitting)


def patch_joblib(parallel: Any) -> None:
    def submitting(call: Call) -> None:
        # The size of a batch depends on timing, so its items are seeded one by one.
        batch = call.get(1, "func")
        batch.items = [
            (Task(function, seed_for_child("joblib")), args, kwargs)
            for function, args, kwargs in batch.items
        ]

    for backend in (parallel.LokyBackend, parallel.MultiprocessingBackend):
        watch(backend, "submit" if hasattr(backend, "submit") else "apply_async", submitting)
