"""Copies of the config files that a run used, with secrets masked."""

import contextlib
from collections.abc import Callable
from pathlib import Path

from seedrun.execution.experiment import Experiment
from seedrun.model.captured import ConfigFile
from seedrun.model.checksum import abridged, digest
from seedrun.model.manifest import Manifest
from seedrun.store import Store


def copy_config(
    run: Manifest,
    name: str,
    checksum: str,
    experiment: Experiment,
    store: Store,
    read: Callable[[str], bytes],
) -> ConfigFile:
    """`read` gives the content that the run saw at a path."""
    config = ConfigFile(path=name, checksum=checksum)
    with contextlib.suppress(OSError):
        content = read(experiment.project.path_of(name))
        if digest(content) == checksum:
            masked = experiment.secrets.mask(content.decode(errors="replace"))
            copy = f"config/{abridged(checksum)}-{Path(name).name}"
            store.attach(run, copy, masked.encode())
            config.copy = copy
    return config
