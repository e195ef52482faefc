"""Writing and reading runs: one directory per attempt, and no locks."""

import contextlib
import os
import re
import threading
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from pathlib import Path

import msgspec

from seedrun.errors import SeedrunError
from seedrun.model.checksum import digest
from seedrun.model.manifest import FORMAT, UNFINISHED, Manifest
from seedrun.model.numbers import Curve
from seedrun.model.results import Curves, Finding, Revision
from seedrun.project import Project
from seedrun.store.disk import entries, link_if_equal, write_atomically
from seedrun.store.liveness import is_abandoned
from seedrun.store.manifests import (
    Versioned,
    format_of,
    read_inputs,
    read_manifest,
    refuse_newer,
    share_equal_parts,
)
from seedrun.store.run_files import INPUTS, MANIFEST, RunFiles
from seedrun.store.slurm.status import Queue, settle
from seedrun.store.writers import read_shared

MOST_INLINE_INPUTS = 500
# Held while a run lasts, so that its manifest can be completed on a disk that it filled.
RESERVE_BYTES = 256 * 1024

MARKER = "store.json"


class Store:
    def __init__(self, root: Path) -> None:
        self.root = root
        # A warning for each run that `load` could not read.
        self.damaged: list[Finding] = []
        self._lock = threading.Lock()
        self._last_stamps: dict[Path, datetime] = {}
        # By checksum: where a file was last kept, and the one copy in memory of long inputs.
        self._attached: dict[str, Path] = {}
        self._long_inputs: dict[str, dict[str, str]] = {}
        # Asked once at most, unless a caller that waits for runs puts a new one here.
        self.queue = Queue(root)

    @classmethod
    def locate(cls, path: Path | None) -> Store:
        """The store at `path`, else the project's. It need not exist yet."""
        root = _absolute(path) if path else cls.usual_root()
        if root.exists() and not root.is_dir():
            raise SeedrunError(f"The store {root} is a file; give --store a directory.")
        with contextlib.suppress(FileNotFoundError, msgspec.DecodeError):
            refuse_newer(f"The store {root}", format_of((root / MARKER).read_bytes()))
        return cls(root)

    @staticmethod
    def usual_root() -> Path:
        chosen = os.environ.get("SEEDRUN_STORE")
        return _absolute(chosen) if chosen else Project.here().root / ".seedrun"

    @property
    def cache(self) -> Path:
        """A folder for what may be deleted at any time."""
        return self.root / "cache"

    @property
    def shelf(self) -> Path:
        """Where a `verify` of version 0.1 that was killed has left the user's files."""
        return self.root / "set-aside"

    def create(self) -> None:
        try:
            is_new = not self.root.exists() or not any(self.root.iterdir())
            self.root.mkdir(parents=True, exist_ok=True)
            # In a folder that already holds the user's files, this would hide them from git.
            if is_new:
                write_atomically(self.root / ".gitignore", b"*\n")
            if not (self.root / MARKER).exists():
                write_atomically(self.root / MARKER, msgspec.json.encode(Versioned(FORMAT)))
        except OSError as error:
            raise self.unwritable(error) from None

    def claim(self, name: str, seed: int, *, for_later: bool = False) -> RunFiles:
        """Make a directory that no other attempt has. Its name is the run's id."""
        folder = self._folder(name)
        stamp = self._next_stamp(folder)
        files = RunFiles(folder / f"{stamp:%Y%m%dT%H%M%S.%f}-seed{seed}-{os.urandom(4).hex()}")
        try:
            files.directory.mkdir(parents=True)
            files.output.mkdir()
            files.heartbeat.write_bytes(bytes(0 if for_later else RESERVE_BYTES))
        except OSError as error:
            raise self.unwritable(error) from None
        return files

    def take_up(self, run: Manifest) -> RunFiles:
        """The directory of a run that was claimed for later, ready for it to start."""
        files = RunFiles.of(run)
        files.output.mkdir(exist_ok=True)
        files.heartbeat.write_bytes(bytes(RESERVE_BYTES))
        return files

    def place(self, name: str, run_id: str) -> RunFiles:
        """Where a run that was made elsewhere belongs."""
        return RunFiles(self._folder(name) / run_id)

    def _next_stamp(self, folder: Path) -> datetime:
        """Now, or just after the latest run where the clock has been set back."""
        with self._lock:
            if folder not in self._last_stamps:
                stamps = (name.partition("-")[0] for name in entries(folder) if name[0].isdigit())
                self._last_stamps[folder] = datetime.min
                with contextlib.suppress(ValueError):
                    self._last_stamps[folder] = datetime.fromisoformat(max(stamps))
            after_last = self._last_stamps[folder] + timedelta(microseconds=1)
            self._last_stamps[folder] = max(datetime.now(UTC).replace(tzinfo=None), after_last)
            return self._last_stamps[folder]

    def save(self, run: Manifest) -> None:
        files = RunFiles.of(run)
        try:
            if run.status not in UNFINISHED:
                files.heartbeat.unlink(missing_ok=True)
            if len(run.inputs) > MOST_INLINE_INPUTS:
                checksum = self.attach(run, INPUTS, msgspec.json.encode(run.inputs))
                run.inputs = self._long_inputs.setdefault(checksum, run.inputs)
                run = msgspec.structs.replace(run, inputs={}, inputs_checksum=checksum)
            content = msgspec.json.format(msgspec.json.encode(run))
            self._write(files.manifest, content + b"\n")
        except OSError as error:
            raise self.unwritable(error) from None

    def attach(self, run: Manifest, name: str, content: bytes) -> str:
        """Keep a file with a run, and give its checksum. Equal files share their disk space."""
        checksum = digest(content)
        path = Path(run.directory, name)
        path.parent.mkdir(exist_ok=True)
        twin = self._attached.get(checksum)
        if not (twin and link_if_equal(twin, path, content)):
            self._write(path, content)
        self._attached[checksum] = path
        return checksum

    def attached(self, run: Manifest, name: str) -> bytes | None:
        """A file that was kept with a run, unless it has gone."""
        try:
            return Path(run.directory, name).read_bytes()
        except FileNotFoundError:
            return None

    def keep_source(self, content: bytes) -> None:
        """Keep a Python file that a run imported, under its checksum."""
        path = self._source_path(digest(content))
        if not path.exists():
            path.parent.mkdir(exist_ok=True, mode=0o700)
            self._write(path, content)

    def source(self, checksum: str) -> bytes | None:
        """The Python file with that checksum, unless it ran before version 0.2 or elsewhere."""
        try:
            return self._source_path(checksum).read_bytes()
        except FileNotFoundError:
            return None

    def _source_path(self, checksum: str) -> Path:
        return self.root / "source" / re.sub(r"\W", "-", checksum)

    def save_curves(self, run: Manifest, curves: dict[str, Curve]) -> None:
        self._write(RunFiles.of(run).curves, msgspec.json.encode(curves))

    def load_curves(self, run: Manifest) -> dict[str, Curve]:
        """The metrics that have more than one value."""
        path = RunFiles.of(run).curves
        try:
            return msgspec.json.decode(path.read_bytes(), type=dict[str, Curve])
        except FileNotFoundError:
            return {}
        except ValueError as error:
            raise SeedrunError(f"{path} is damaged ({error}); delete it to go on.") from None

    def curves_of(self, revision: Revision) -> Curves:
        curves: Curves = {}
        for seed, run in sorted(revision.counted.items()):
            for metric, curve in self.load_curves(run).items():
                curves.setdefault(metric, {})[seed] = curve
        return curves

    def load(self, name: str | None = None) -> list[Manifest]:
        """Every attempt, or those under one name, oldest first."""
        top = self.root / "runs"
        folders = [self._folder(name)] if name else [top / entry for entry in entries(top)]
        runs = [run for folder in folders for run in self._load_folder(folder)]
        runs = sorted((run for run in runs if name in (None, run.name)), key=lambda run: run.id)
        runs = settle(runs, self.queue, self.reread)
        if shared := read_shared(self.root):
            for run in runs:
                run.shared = sorted({*run.shared, *shared})
        return runs

    def read(self, name: str, run_id: str) -> Manifest:
        """One run as its own files have it; Slurm is not asked."""
        return self._read(str(self.place(name, run_id).directory))

    def reread(self, run: Manifest) -> Manifest:
        try:
            return self._read(run.directory)
        except OSError, ValueError:
            return run

    def _load_folder(self, folder: Path) -> Iterator[Manifest]:
        previous = None
        for entry in entries(folder):
            try:
                run = self._read(f"{folder}/{entry}")
            except FileNotFoundError, NotADirectoryError:
                continue  # Claimed, and nothing started yet.
            except (OSError, ValueError) as error:
                message = (
                    f"{folder / entry / MANIFEST} cannot be read ({error}), so that run is left"
                    " out. Restore the file, or run its seed again."
                )
                self.damaged.append(Finding("damaged-run", "warning", folder.name, message))
                continue
            if previous:
                share_equal_parts(run, previous)
            yield (previous := run)

    def _read(self, directory: str) -> Manifest:
        run = read_manifest(directory)
        is_owned = run.status in UNFINISHED and not run.slurm
        if is_owned and is_abandoned(run, RunFiles.of(run).heartbeat):
            # Its owner may have completed it and exited since it was read.
            run = read_manifest(directory)
            if run.status in UNFINISHED:
                run.status, run.failure = "lost", "seedrun was killed, or its machine went down"
        if checksum := run.inputs_checksum:
            if checksum not in self._long_inputs:
                self._long_inputs[checksum] = read_inputs(directory)
                self._attached[checksum] = Path(directory, INPUTS)
            run.inputs = self._long_inputs[checksum]
        return run

    def _write(self, path: Path, content: bytes) -> None:
        write_atomically(path, content)

    def _folder(self, name: str) -> Path:
        return self.root / "runs" / (re.sub(r"[^\w.=+-]+", "_", name)[:60].strip(".") or "_")

    def unwritable(self, error: OSError) -> SeedrunError:
        return SeedrunError(
            f"Cannot write to the store {self.root} ({error.strerror}); free some space, or choose"
            " another place with --store."
        )


def _absolute(path: str | Path) -> Path:
    return Path(os.path.abspath(os.path.expanduser(path)))
