"""The places other than this machine where runs can go, as `--on` names them."""

import importlib
from collections.abc import Iterable, Iterator, Mapping
from typing import Protocol

from seedrun.errors import SeedrunError, unknown
from seedrun.execution.experiment import Experiment, Job
from seedrun.execution.local import Ending
from seedrun.execution.probes import Probes
from seedrun.execution.watch import Watch
from seedrun.model.options import SweepOptions
from seedrun.render.progress import Progress
from seedrun.store import Store

LOCAL = "local"
# Each is imported only when asked for.
BACKENDS = {"slurm": ("seedrun.execution.slurm.sweep", "SlurmSweep")}


class Backend(Protocol):
    """Made from the call's options, store and probes; it refuses options that do not fit."""

    def most_at_once(self, total: int) -> int: ...

    def commands(self, jobs: list[Job]) -> Iterator[list[str]]:
        """What it would call to hand these jobs over."""

    def run(
        self, jobs: Iterable[Job], watches: Mapping[Experiment, Watch], progress: Progress
    ) -> Ending: ...


def backend_for(options: SweepOptions, store: Store, probes: Probes) -> Backend | None:
    """None for this machine."""
    if options.on in (None, LOCAL):
        if options.sbatch or options.detach:
            raise SeedrunError(f"--{'sbatch' if options.sbatch else 'detach'} needs --on slurm.")
        return None
    if options.on not in BACKENDS:
        raise unknown("place to run", options.on, [LOCAL, *BACKENDS])
    module, name = BACKENDS[options.on]
    backend: Backend = getattr(importlib.import_module(module), name)(options, store, probes)
    return backend
