"""Freeing what a run's numbers do not rest on."""

import os
import shutil
import stat
from pathlib import Path

from seedrun.model.manifest import Manifest
from seedrun.store.run_files import RunFiles


def free(run: Manifest, *, pretend: bool = False, with_own: bool = False) -> int:
    """Delete a run's logs and outputs, and give their size. Links are never followed."""
    files = RunFiles.of(run)
    total = 0
    left_by_hook = files.receipts, files.calls, files.logged
    owned = [files.output / name for name in run.files.owned] if run.files and not with_own else []
    outputs = _all_but(files.output, owned)
    for path in filter(os.path.lexists, (*files.logs, *outputs, files.kept, *left_by_hook)):
        is_folder = path.is_dir() and not path.is_symlink()
        total += _folder_bytes(path, unlock=not pretend) if is_folder else path.lstat().st_size
        if not pretend:
            (shutil.rmtree if is_folder else os.unlink)(path)
    return total


def _all_but(path: Path, kept: list[Path]) -> list[Path]:
    if path in kept:
        return []
    if path.is_symlink() or not path.is_dir() or not any(k.is_relative_to(path) for k in kept):
        return [path]
    return [each for entry in path.iterdir() for each in _all_but(entry, kept)]


def _folder_bytes(top: Path, unlock: bool) -> int:
    total = 0
    for folder, _, names in os.walk(top):
        total += sum(Path(folder, name).lstat().st_size for name in names)
        # Some libraries leave their checkpoints read-only.
        if unlock and not os.access(folder, os.W_OK):
            os.chmod(folder, stat.S_IRWXU)
    return total
