"""The layout of what belongs to a job array, and not to one of its runs."""

import os
from dataclasses import dataclass
from pathlib import Path

import msgspec

from seedrun.store.disk import entries, write_atomically


class Receipt(msgspec.Struct):
    """What sbatch answered. It is kept apart from the manifests, which the tasks own by then."""

    job: str
    cluster: str
    user: int


@dataclass(frozen=True)
class ArrayFiles:
    directory: Path

    @classmethod
    def of(cls, store: Path, array: str) -> ArrayFiles:
        return cls(store / "slurm" / array)

    @staticmethod
    def submitted(store: Path) -> set[str]:
        """The arrays that have a receipt."""
        names = entries(store / "slurm")
        return {name.removesuffix(".json") for name in names if name.endswith(".json")}

    @property
    def name(self) -> str:
        return self.directory.name

    @property
    def receipt(self) -> Path:
        return self.directory.with_name(f"{self.name}.json")

    @property
    def baseline(self) -> Path:
        """The inputs as they were at submission."""
        return self.directory / "baseline.json"

    @property
    def log_pattern(self) -> str:
        return f"{str(self.directory).replace('%', '%%')}/%a.log"

    def log(self, index: int) -> Path:
        """Slurm's own output file. The script's output goes to the logs of its run."""
        return self.directory / f"{index}.log"

    def begun(self) -> set[int]:
        """The tasks that Slurm has started."""
        return {int(name[:-4]) for name in entries(self.directory) if name.endswith(".log")}

    def last_state(self, index: int, restarts: int) -> Path:
        """How Slurm said that a task had ended. It forgets that within minutes."""
        return self.directory / f"{index}-{restarts}.state"

    def save_receipt(self, job: str, cluster: str) -> None:
        write_atomically(self.receipt, msgspec.json.encode(Receipt(job, cluster, os.getuid())))

    def load_receipt(self) -> Receipt | None:
        try:
            return msgspec.json.decode(self.receipt.read_bytes(), type=Receipt)
        except OSError, ValueError:
            return None

    def read_log(self, index: int, start: int = 0, end: int | None = None) -> str | None:
        try:
            return self.log(index).read_bytes()[start:end].decode(errors="replace")
        except OSError:
            return None
