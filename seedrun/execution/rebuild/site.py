"""The scratch folder of `verify`."""

import os
from dataclasses import dataclass, field
from pathlib import Path

from seedrun.errors import SeedrunError
from seedrun.project import Project


@dataclass
class Site:
    # The user's checkout, which is only read.
    home: Project
    scratch: Path
    # Whether it gets the recorded code, in place of the code of now.
    is_clean: bool
    # What could not be rebuilt, in words.
    gaps: list[str] = field(default_factory=list)

    @property
    def root(self) -> Path:
        return self.twin(str(self.home.root))

    def twin(self, path: str) -> Path:
        """Where an absolute path lies here. All lie alike, so that `../data` is found too."""
        return self.scratch / "files" / os.path.normpath(path).lstrip("/")

    def holds(self, path: Path) -> bool:
        """False where a link, which a commit or a patch may bring, leads out."""
        return Path(os.path.realpath(path)).is_relative_to(self.scratch)

    def make_folder(self, path: Path) -> None:
        if path.is_dir():
            return
        if not self.holds(path):
            raise SeedrunError(
                f"{os.path.relpath(path, self.root)} leads out of the rebuilt checkout through a"
                " link, to a folder that is not there; put the folder in place."
            )
        path.mkdir(parents=True, exist_ok=True)
