"""Copies of the config files that a run used and git does not ignore, with secrets masked."""

import contextlib
import os
from collections.abc import Callable
from functools import cache
from pathlib import Path

from seedrun.capture.git import GitError, Repository
from seedrun.capture.secrets import is_secret_file
from seedrun.execution.experiment import Experiment
from seedrun.model.captured import ConfigFile
from seedrun.model.checksum import abridged, digest
from seedrun.model.manifest import Manifest
from seedrun.store import Store
from seedrun.store.disk import link_if_equal, write_atomically

# Copies share their disk space only where their permissions agree too.
_latest: dict[tuple[Path, str, int], Path] = {}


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
    path = experiment.project.path_of(name)
    if is_secret_file(name) or not _may_be_kept(experiment.project.root, path):
        return config
    with contextlib.suppress(OSError):
        content = read(path)
        if digest(content) == checksum:
            masked = experiment.secrets.mask_file(content.decode(errors="replace")).encode()
            copy = f"config/{abridged(checksum)}-{Path(name).name}"
            target, mode = Path(run.directory, copy), _mode_of(path)
            target.parent.mkdir(exist_ok=True)
            twin = _latest.get(key := (store.root, checksum, mode))
            if not (twin and link_if_equal(twin, target, masked)):
                write_atomically(target, masked, mode)
            _latest[key], config.copy = target, copy
    return config


@cache
def _may_be_kept(root: Path, path: str) -> bool:
    """Whether it lies in the project and git does not ignore it, nor what it is a link to."""
    real = Path(os.path.realpath(path))
    if not real.is_relative_to(os.path.realpath(root)):
        return False
    if not os.path.exists(root / ".git"):
        return True
    listing = "ls-files", "--cached", "--others", "--exclude-standard", "--"
    try:
        # Git is asked in the file's own folder, which may belong to a submodule.
        return all(Repository(file.parent).ask(*listing, file.name) for file in {Path(path), real})
    except GitError:
        return False


def _mode_of(path: str) -> int:
    try:
        return os.stat(path).st_mode & 0o777 | 0o400
    except OSError:
        return 0o600  # It was deleted after the sweep had started.
