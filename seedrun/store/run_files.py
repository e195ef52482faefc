"""The layout of one run's directory."""

import contextlib
import os
from pathlib import Path

import msgspec

from seedrun.child._seedrun.run import CALLS, LOGGED
from seedrun.model.manifest import Manifest

MANIFEST = "manifest.json"
INPUTS = "inputs.json"


class RunFiles(msgspec.Struct, frozen=True):
    """What a run's directory holds beside its manifest."""

    directory: Path

    @classmethod
    def of(cls, run: Manifest) -> RunFiles:
        return cls(Path(run.directory))

    @property
    def manifest(self) -> Path:
        return self.directory / MANIFEST

    @property
    def logs(self) -> tuple[Path, Path]:
        return self.directory / "stdout.log", self.directory / "stderr.log"

    @property
    def output(self) -> Path:
        return self.directory / "output"

    @property
    def metrics(self) -> Path:
        return self.directory / "metrics.jsonl"

    @property
    def curves(self) -> Path:
        return self.directory / "curves.json"

    @property
    def receipts(self) -> Path:
        return self.directory / "receipts"

    @property
    def calls(self) -> Path:
        """The hook's line for each call of a model."""
        return Path(f"{self.receipts}{CALLS}")

    @property
    def logged(self) -> Path:
        """The hook's line for each call of a tracker."""
        return Path(f"{self.receipts}{LOGGED}")

    @property
    def kept(self) -> Path:
        """Copies of the small result files and logs that the run wrote elsewhere."""
        return self.directory / "files"

    @property
    def heartbeat(self) -> Path:
        """Touched while the run lasts. It is also the reserve of disk space."""
        return self.directory / "heartbeat"

    def beat(self) -> None:
        with contextlib.suppress(OSError):
            os.utime(self.heartbeat)
