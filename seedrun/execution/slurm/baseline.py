"""The files as they were at submission, to tell what changed while a task was queued.

Which files a script imports or reads shows only when it runs, so all in reach are noted.
"""

import contextlib
import os
import time
from collections import deque
from collections.abc import Iterable, Iterator
from itertools import islice

import msgspec

from seedrun.capture.checksums import Checksums
from seedrun.capture.file_kinds import ENVIRONMENT_MARKS, INSTALLED_OR_CACHED, is_written_by_hand
from seedrun.capture.secrets import is_secret_file
from seedrun.capture.signatures import fingerprint, signature_now
from seedrun.model.checksum import digest
from seedrun.model.inputs import FILE_KINDS, OUTPUT, REWRITTEN, split_key
from seedrun.model.observations import Signature
from seedrun.project import Project

MOST_ENTRIES = 30_000
MOST_ENTRIES_OF_A_FOLDER = 2_000
# Past this, files are known by size and time.
MOST_HASHED_BYTES = 64 << 20


class Baseline(msgspec.Struct):
    taken_ns: int
    # Checksum or fingerprint, by the name that manifests give the file.
    files: dict[str, str]
    # The inputs that commands and options name, by key.
    inputs: dict[str, str] = {}
    # For each interpreter, its packages as inputs.
    packages: dict[str, dict[str, str]] = {}

    @classmethod
    def take(
        cls, project: Project, folders: Iterable[str], store: str, checksums: Checksums
    ) -> Baseline:
        taken = time.time_ns()
        paths = islice(_walk([str(project.root), *folders], store), MOST_ENTRIES)
        files = {p: own for p in paths if not is_secret_file(p) and (own := signature_now(p))}
        values = {path: fingerprint(signature) for path, signature in files.items()}
        hashed = dict(_worth_hashing(files))
        values |= checksums.of_files(hashed, f"queued in {project.root}")
        return cls(taken, {project.name_of(path): value for path, value in values.items()})

    def has_changed(self, project: Project, key: str, used: str) -> bool:
        """Whether an input, with the value that a run `used`, is another than at submission."""
        kind, name = split_key(key)
        if kind not in FILE_KINDS or used in (OUTPUT, REWRITTEN):
            return False
        if key in self.inputs:
            return self.inputs[key] not in (used, OUTPUT)
        then = self.files.get(name, "")
        if then.startswith("sha256:") and used.startswith("sha256:"):
            return then != used
        return kind != "tracked" and self.is_edited(project, key)

    def is_edited(self, project: Project, key: str) -> bool:
        """Whether an input's file is now another than at submission."""
        kind, name = split_key(key)
        path, then = project.path_of(name), self.files.get(name)
        if not (signature := signature_now(path)):
            return then is not None
        if then is None:
            # New data is a download or a cache, but nothing says that unseen code is new.
            return kind == "code" and signature[2] > self.taken_ns
        if then.startswith("stat:"):
            return then != fingerprint(signature)
        with open(path, "rb") as file:
            return then != digest(file.read(MOST_HASHED_BYTES + 1))


def _walk(tops: list[str], store: str) -> Iterator[str]:
    """Nearest files first, since that is where the source is."""
    waiting, seen = deque(tops), {store}
    while waiting and len(seen) < MOST_ENTRIES:
        if (folder := waiting.popleft()) in seen or os.path.basename(folder) in INSTALLED_OR_CACHED:
            continue
        seen.add(folder)
        with contextlib.suppress(OSError), os.scandir(folder) as listing:
            entries = list(islice(listing, MOST_ENTRIES_OF_A_FOLDER))
            if folder not in tops and any(e.name in ENVIRONMENT_MARKS for e in entries):
                continue
            for entry in entries:
                if not entry.is_dir(follow_symlinks=False):
                    yield entry.path
                elif not entry.name.startswith("."):
                    waiting.append(entry.path)


def _worth_hashing(files: dict[str, Signature]) -> Iterator[tuple[str, Signature]]:
    """Source first, then the smallest. Saving these again unchanged is then no change."""
    left = MOST_HASHED_BYTES
    for path in sorted(files, key=lambda path: (not is_written_by_hand(path), files[path][0])):
        if files[path][0] <= left and os.access(path, os.R_OK):
            left -= files[path][0]
            yield path, files[path]
