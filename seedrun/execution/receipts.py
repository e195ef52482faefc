"""Reading the lines that the hook appends, from any number of processes, as a run goes."""

import contextlib
import json
import os
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from typing import cast

from seedrun.capture.signatures import signature_now
from seedrun.child._seedrun.run import CALLS
from seedrun.execution.endings import Endings
from seedrun.execution.model_uses import ModelUses
from seedrun.execution.seed_sources import SeedSources
from seedrun.model.files import Made, Origin
from seedrun.model.manifest import WriteMode
from seedrun.model.observations import Interpreter, Observations, Signature
from seedrun.project import storable
lazy from seedrun.child._seedrun.listings import MOST_PATTERNS

# If one of these parts of the hook fails, its record of the generators cannot be trusted.
_SEEDING = {
    *("random", "numpy", "torch", "tensorflow", "jax", "polars", "sources", "run"),
    *("startup", "imports", "ending", "variables", "workers"),
}


def read(receipts: Path) -> Observations:
    """What the hook saw, also of a run that crashed. Empty where no hook ran."""
    reader = _Reader()
    _replay(str(receipts), reader, reader.sources, reader.endings)
    _replay(f"{receipts}{CALLS}", reader.models)
    return reader.finish()


def _replay(path: str, *readers: object) -> None:
    handlers: dict[str, Callable[..., object]] = {
        name.removeprefix("on_"): getattr(reader, name)
        for reader in readers
        for name in dir(reader)
        if name.startswith("on_")
    }
    with contextlib.suppress(FileNotFoundError), open(path, "rb") as file:
        for line in file:
            # A kill or a full disk can cut a line short.
            if line.endswith(b"\n"):
                kind, *fields = _fields(line[:-1].decode("utf-8", "surrogateescape"))
                with contextlib.suppress(TypeError, ValueError, KeyError):
                    handlers[kind](*fields)


def _fields(line: str) -> list[str]:
    fields = line.split("\t")
    if "%" not in line:
        return fields
    return [f.replace("%09", "\t").replace("%0A", "\n").replace("%25", "%") for f in fields]


class _Reader:
    """Has a method `on_KIND` for each kind of line that is not about seeding or models."""

    def __init__(self) -> None:
        self.seen = Observations()
        self.models = ModelUses()
        self.sources = SeedSources(self.seen.seeding)
        self.endings = Endings()
        self.root = ""
        self.latest_interpreter: Interpreter | None = None
        # Every file written, with how it came about.
        self.origins: dict[str, str] = {}
        self.looked: set[str] = set()
        self.queried: set[str] = set()
        self.folders: set[str] = set()
        # Copies of the script's folder, each with its original.
        self.snapshots: dict[str, str] = {}

    def on_script(self, root: str, executable: str, version: str, *paths: str) -> None:
        self.root = root
        self.latest_interpreter = Interpreter(executable, version, paths)

    def on_module(self, path: str, digest: str) -> None:
        # A wrapper may call other interpreters for small things, but they load no project code.
        self.seen.interpreter = self.seen.interpreter or self.latest_interpreter
        if path not in self.origins:
            self.seen.modules.setdefault(path, f"sha256:{digest}")

    def on_imported(self, name: str) -> None:
        self.seen.imported.add(name)

    def on_importing(self, module: str, seconds: str) -> None:
        self.seen.import_seconds[module] = float(seconds)

    def on_set(self, name: str) -> None:
        self.seen.variables_set.add(name)

    def on_variable(self, name: str) -> None:
        self.seen.variables.add(name)

    def on_read(self, path: str, size: str, modified: str, changed: str, inode: str) -> None:
        if path not in self.origins:
            self.seen.reads.setdefault(path, (int(size), int(modified), int(changed), int(inode)))
        for copy, folder in self.snapshots.items():
            if path.startswith(copy + os.sep):
                original = folder + path.removeprefix(copy)
                if original not in self.origins and (signature := signature_now(original)):
                    self.seen.reads.setdefault(original, signature)

    def on_snapshot(self, folder: str, copy: str) -> None:
        self.snapshots[copy] = folder

    def on_missed(self, path: str) -> None:
        self.seen.missed.add(path)

    def on_write(self, path: str, mode: str, origin: str) -> None:
        if mode == "replace":
            self.seen.appended_at.pop(path, None)
        self.origins.setdefault(path, "plain")
        if origin != "temporary" and self.seen.writes.get(path) != "replace":
            self.seen.writes[path] = cast(WriteMode, mode)

    def on_origin(self, path: str, origin: str) -> None:
        # Another process of the run may have trained it.
        if self.origins.get(path) != "trained" or origin in ("download", "library"):
            self.origins[path] = origin

    def on_looked(self, path: str) -> None:
        self.looked.add(path)

    def on_was(self, path: str, digest: str) -> None:
        self.seen.first_checksums.setdefault(path, f"sha256:{digest}")

    def on_saved_back(self, path: str, is_same: str) -> None:
        (self.seen.saved_back.add if int(is_same) else self.seen.saved_back.discard)(path)

    def on_connected(self, path: str) -> None:
        self.seen.unread.add(path)

    def on_queried(self, path: str) -> None:
        self.queried.add(path)

    def on_appending(self, path: str, size: str) -> None:
        if path not in self.origins:
            self.seen.appended_at.setdefault(path, int(size))

    def on_redirected(self, path: str, size: str) -> None:
        self.seen.appended_at.setdefault(path, int(size))
        if path not in self.seen.redirected:
            self.seen.redirected.append(path)

    def on_listed(self, folder: str, pattern: str, *entries: str) -> None:
        self.seen.listings.setdefault((folder, pattern), set()).update(entries)

    def on_folder(self, path: str) -> None:
        self.folders.add(path)

    def on_moved(self, source: str, folder: str) -> None:
        self.seen.writes.pop(source, None)
        if folder:
            for path in [path for path in self.seen.writes if path.startswith(source + os.sep)]:
                moved = folder + path[len(source) :]
                self.on_write(moved, self.seen.writes.pop(path), "")
                self.on_origin(moved, self.origins[path])

    def on_full(self) -> None:
        self.seen.faults["files"] = "the run used too many files to list them all; name --data"

    def on_note(self, text: str, time: str) -> None:
        facts = json.loads(text.encode(errors="replace"), parse_constant=_strict)
        self.seen.notes.update(facts)
        self.models.noted(facts, float(time))

    def on_refusal(self, message: str) -> None:
        self.seen.refusal = message

    def on_fault(self, part: str, why: str) -> None:
        self.seen.faults[part] = why

    def finish(self) -> Observations:
        seen = self.seen
        seen.interpreter = seen.interpreter or self.latest_interpreter
        seen.models = self.models.finish()
        seen.failure, seen.programs = self.endings.failure(), self.endings.programs()
        is_whole = self.endings.were_all_seen and _SEEDING.isdisjoint(seen.faults)
        self.sources.finish(seen, bool(seen.interpreter) and is_whole)
        self._finish_writes()
        self._join_listings()
        return seen

    def _join_listings(self) -> None:
        """A folder with many patterns counts as listed whole. Each process sees only its own."""
        if not (listings := self.seen.listings):
            return
        patterns = Counter(folder for folder, _ in listings)
        for folder, pattern in list(listings):
            if patterns[folder] > MOST_PATTERNS and pattern != "*":
                listings.setdefault((folder, "*"), set()).update(listings.pop((folder, pattern)))

    def _finish_writes(self) -> None:
        scratch = os.path.join(os.environ.get("TMPDIR") or "/tmp", "")
        prefix = os.path.join(self.root, "")
        lists = {
            "download": self.seen.seeding.downloads,
            "plain": self.seen.seeding.unseeded_outputs,
        }
        self.seen.unread -= self.queried
        for path in list(self.seen.writes):
            # numpy.memmap, for one, opens a file for writing unless told otherwise.
            is_untouched = path in self.seen.reads and _is_as_read(path, self.seen.reads[path])
            is_scratch = path.startswith(scratch) and not path.startswith(prefix)
            if is_untouched or (is_scratch and not os.path.exists(path)):
                del self.seen.writes[path]
                continue
            if path not in self.seen.saved_back:
                looked = path in self.looked
                self.seen.made[path] = Made(origin=cast(Origin, self.origins[path]), looked=looked)
            if self.origins[path] in lists:
                lists[self.origins[path]].append(storable(path.removeprefix(prefix)))
            if path in self.seen.reads:
                self.seen.seeding.updated.append(storable(path.removeprefix(prefix)))
        parents = {os.path.dirname(path) for path in self.seen.writes}
        above = parents | {str(folder) for path in parents for folder in Path(path).parents}
        made = sorted(path for path in self.folders & above if path.startswith(prefix))
        self.seen.seeding.made_folders = [storable(path.removeprefix(prefix)) for path in made]


def _is_as_read(path: str, then: Signature) -> bool:
    # While another process has it open, SQLite keeps what was written in a file beside it.
    journal = signature_now(f"{path}-wal")
    return signature_now(path) == then and not (journal and journal[0])


def _strict(constant: str) -> str:
    """Strict JSON has no NaN or Infinity, so they become text."""
    return str(float(constant))
