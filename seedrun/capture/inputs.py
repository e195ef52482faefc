"""What one run used and what it wrote, from a look before it, a look after it and the hook."""

import contextlib
import os
import tempfile
import time
from collections.abc import Iterator, Mapping, Sequence

import msgspec

from seedrun.capture.file_kinds import is_code, is_written_by_hand, kind_of, without_numbers
from seedrun.capture.listings import Listing, Listings
from seedrun.capture.paths import MOST_LISTED_FILES, Examined, Paths
from seedrun.capture.programs import path_candidates
from seedrun.capture.secrets import is_secret_file
from seedrun.capture.signatures import TooManyFiles, signature_now
from seedrun.model.captured import Data
from seedrun.model.inputs import ABSENT, FILE_KINDS, OUTPUT, REWRITTEN, is_listing, split_key
from seedrun.model.manifest import WriteMode
from seedrun.model.observations import Observations, Signature
from seedrun.model.options import RunOptions
from seedrun.project import Project, storable


class FileInputs(msgspec.Struct):
    inputs: dict[str, str] = {}
    data: list[Data] = []
    outputs: dict[str, WriteMode] = {}
    missing: dict[str, str] = {}


class Before(msgspec.Struct):
    declared: dict[str, Examined] = {}
    named: dict[str, Examined] = {}
    # Named in the command and not there yet, so likely outputs.
    absent: list[str] = []
    missing: dict[str, str] = {}
    time_ns: int = msgspec.field(default_factory=time.time_ns)


class FileTracker:
    """Tells the files that an experiment's runs use from those that they write."""

    def __init__(
        self, project: Project, paths: Paths, options: RunOptions, store: str, written: set[str]
    ) -> None:
        self._project = project
        self._paths = paths
        self._options = options
        self._store = store
        # What earlier runs wrote, by name, and the folders above those files.
        self.written: set[str] = set()
        self._written_folders: set[str] = set()
        self._remember(written)

    def before(self, command: Sequence[str], is_python: bool) -> Before:
        before = Before()
        for kind, given in (("data", self._options.data), ("code", self._options.code)):
            for path in map(self._project.absolute, given):
                with self._noting_failure(path, before):
                    before.declared[path] = self._paths.examine(path, kind, "declared")
        program = self._project.absolute(command[0])
        for path in dict.fromkeys(map(self._project.absolute, path_candidates(command))):
            if not os.path.lexists(path):
                before.absent.append(path)
            elif self._may_be_input(path, before, is_python):
                own_kind = "code" if path == program else None
                with self._noting_failure(path, before):
                    before.named[path] = self._paths.examine(path, own_kind, "command")
        return before

    def expected(self, before: Before, *, certain_only: bool) -> FileInputs:
        """What a run is taken to use until it has finished.

        Only its end shows whether a named path was read or written, so `certain_only` leaves out
        those that could be either.
        """
        found = FileInputs(missing=dict(before.missing))
        for path, examined in before.declared.items():
            self._add_declared(found, path, examined, set())
        for path, examined in before.named.items():
            found.data += examined.data
            if not certain_only or is_written_by_hand(path):
                found.inputs |= examined.inputs
        return found

    def after(self, before: Before, seen: Observations, finished: bool) -> FileInputs:
        found = FileInputs(missing=dict(before.missing))
        written = {path: mode for path, mode in seen.writes.items() if not self._in_store(path)}
        written |= {p: "replace" for p in before.absent if p not in written and os.path.exists(p)}
        for path, examined in before.declared.items():
            self._add_declared(found, path, examined, set(written))
        for path, examined in before.named.items():
            with self._noting_failure(path, found):
                self._add_named(found, path, examined, seen, written, finished)
        self._add_reads(found, before, seen, written)
        for path, checksum in seen.modules.items():
            if path not in written and not self._in_store(path):
                found.inputs[f"code:{self._project.name_of(path)}"] = checksum
        found.outputs = {self._project.name_of(path): mode for path, mode in written.items()}
        self._remember(set(found.outputs))
        self._add_listings(found, before, seen)
        if finished:
            self._add_missed(found, seen)
        return found

    def tracked(self, blobs: dict[str, str]) -> dict[str, str]:
        """Tracked files as inputs, of which those that runs write agree with any value."""
        keys = (f"tracked:{name}" for name in self.written)
        return blobs | {key: OUTPUT for key in keys if key in blobs}

    def rewritten(self, before: dict[str, str], after: dict[str, str]) -> list[str]:
        """The outputs among tracked files: those that changed during a run and are no source."""
        changed = [] if after is before else [k for k in before if after.get(k) != before[k]]
        names = [split_key(key)[1] for key in changed]
        self._remember({name for name in names if not is_written_by_hand(name)})
        return [name for name in names if name in self.written]

    def present_values(self, keys: Sequence[str], recorded: Mapping[str, str]) -> dict[str, str]:
        """The files and listings among some of the recorded inputs, as they are now."""
        values = {}
        for key in keys:
            kind, name = split_key(key)
            is_file = kind in FILE_KINDS and kind != "tracked" and not name.endswith("/")
            is_made_since = recorded[key] == ABSENT and name in self.written
            if is_file and recorded[key] not in (OUTPUT, REWRITTEN) and not is_made_since:
                with contextlib.suppress(OSError):
                    path = self._project.path_of(name)
                    value = self._paths.checksum_now(kind, path, recorded[key])
                    # A name that is not UTF-8 was stored with escapes, and cannot be looked up.
                    # A cache or checkpoint that the runs wrote is made again if it is gone.
                    if value or not ("\\x" in name or name in self.written):
                        values[key] = value or ABSENT
        if listed := list(filter(is_listing, keys)):
            listings = Listings.recorded(self._project, recorded, self.written)
            values |= {key: listings.present_value(key, recorded[key]) for key in listed}
        return values

    def _may_be_input(self, path: str, before: Before, is_python: bool) -> bool:
        name = self._project.name_of(path)
        if self._in_store(path) or path.startswith(("/dev/", "/proc/")):
            return False
        if any(_is_within(path, declared) for declared in before.declared):
            return False
        if not os.path.isdir(path):
            return bool(signature_now(path)) and not (is_python and name in self.written)
        # `.` or `/tmp` is a place to work in, not a data set.
        places = str(self._project.cwd), os.path.expanduser("~"), tempfile.gettempdir()
        return name not in self._written_folders and not any(_is_within(p, path) for p in places)

    def _add_declared(
        self, found: FileInputs, path: str, examined: Examined, written: set[str]
    ) -> None:
        found.data += examined.data
        found.inputs |= examined.inputs
        if not examined.whole:
            return
        own = {file for file in written if _is_within(file, path)}
        if own or self._project.name_of(path) in self._written_folders:
            found.inputs[examined.whole] = OUTPUT
            for file, key in examined.key_of.items():
                if file in own or split_key(key)[1] in self.written:
                    found.inputs[key] = OUTPUT

    def _add_named(
        self,
        found: FileInputs,
        path: str,
        examined: Examined,
        seen: Observations,
        written: dict[str, WriteMode],
        finished: bool,
    ) -> None:
        now = self._paths.scan(path)
        changed = [file for file in now if now[file] != examined.files.get(file)]
        # A file that the run read and did not write was edited by somebody else.
        by_run = [f for f in changed if f in written or not (f in seen.reads or is_code(f))]
        if not by_run:
            found.data += examined.data
            if finished or is_written_by_hand(path):
                found.inputs |= examined.inputs
        elif examined.whole:
            # Which of the runs going on wrote each file is unknown, so only the folder is noted.
            written.setdefault(f"{path}/", "append")
        else:
            found.inputs[examined.key_of[path]] = OUTPUT if path in written else REWRITTEN
            if path not in written:
                written[path] = "replace"

    def _add_reads(
        self, found: FileInputs, before: Before, seen: Observations, written: dict[str, WriteMode]
    ) -> None:
        def is_recorded(path: str, signature: Signature) -> bool:
            return any(
                each.files.get(path) == signature
                and (key := each.key_of.get(path))
                and found.inputs.get(key) == each.inputs[key]
                for each in (*before.declared.values(), *before.named.values())
            )

        reads = {}
        for path, signature in seen.reads.items():
            if path in written:
                found.inputs[f"data:{self._project.name_of(path)}"] = OUTPUT
            elif not is_recorded(path, signature) and not self._in_store(path):
                reads[path] = signature
        # One that is gone again was a temporary file.
        reads = {path: reads[path] for path in reads if os.path.exists(path)}
        with self._noting_failure("the files read", found):
            examined = self._paths.read(reads)
            found.inputs |= examined.inputs
            found.data += examined.data

    def _add_listings(self, found: FileInputs, before: Before, seen: Observations) -> None:
        shown = {
            Listing(self._project.name_of(folder), storable(pattern)): set(map(storable, entries))
            for (folder, pattern), entries in seen.listings.items()
            if not self._in_store(folder)
        }
        if shown:
            reads = self._project.names_of(seen.reads)
            listings = Listings(self._project, shown, reads, self.written)
            found.inputs |= listings.inputs(shown, before.time_ns)

    def _add_missed(self, found: FileInputs, seen: Observations) -> None:
        """Of those that the run did without. Outputs do not count, nor other seeds' outputs."""
        outputs = set(map(without_numbers, self.written)) if seen.missed else set()
        for path in seen.missed:
            name = self._project.name_of(path)
            is_output = without_numbers(name) in outputs or self._in_store(path)
            if not (is_output or os.path.lexists(path) or is_code(name) or is_secret_file(name)):
                # Its size, once it is there, may make it data whatever its name.
                for kind in {kind_of(name, 0), "data"}:
                    found.inputs.setdefault(f"{kind}:{name}", ABSENT)

    def _remember(self, names: set[str]) -> None:
        for name in names - self.written:
            self.written.add(name)
            while (name := os.path.dirname(name)) not in ("", "/"):
                self._written_folders.add(name)

    def _in_store(self, path: str) -> bool:
        return _is_within(path, self._store)

    @contextlib.contextmanager
    def _noting_failure(self, path: str, record: Before | FileInputs) -> Iterator[None]:
        subject = f"data {self._project.name_of(path)}"
        try:
            yield
        except OSError as error:
            record.missing[subject] = storable(str(error))
        except TooManyFiles:
            record.missing[subject] = f"over {MOST_LISTED_FILES:,} files; declare it with --data"


def _is_within(path: str, folder: str) -> bool:
    return path == folder or path.startswith(folder.rstrip("/") + "/")
