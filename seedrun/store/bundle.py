"""Packing runs into a bundle, and unpacking one into a store that lasts for one command."""

import atexit
import codecs
import os
import re
import shutil
import tempfile
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

import msgspec
from msgspec.structs import replace

from seedrun.errors import SeedrunError
from seedrun.model.bundle import FORMAT, Bundle, BundledRun, Content, Header, faults_of
from seedrun.model.checksum import digest
from seedrun.model.ledger import Entry
from seedrun.model.manifest import Manifest
from seedrun.project import Project
from seedrun.seeds import parse_seeds
from seedrun.store.ledger import append_entry, read_ledger
from seedrun.store.manifests import refuse_newer
from seedrun.store.places import local_places, make_local, make_portable, without_machine
from seedrun.store.run_files import INPUTS
from seedrun.store.runs import Store

LARGEST_BYTES = 512 << 20


_MARK = re.compile(rb'"bundle"\s*:\s*"seedrun"')
_MARK_WITHIN_BYTES = 4096
_LAYOUT = b"""{"bundle": "seedrun", "format": %d,
"runs": [\n%s\n],
"ledger": [\n%s\n],
"files": {\n%s\n}}
"""
_encode = msgspec.json.encode

# Given a run and a way to read its files, the manifest and the files that may be published.
type Publish = Callable[
    [Manifest, Callable[[Manifest, str], bytes | None]], tuple[Manifest, dict[str, bytes]]
]


class BundleStore(Store):
    """A bundle, unpacked into a scratch folder."""

    def __init__(self, file: Path) -> None:
        super().__init__(Path(tempfile.mkdtemp(prefix="seedrun-bundle-")))
        atexit.register(shutil.rmtree, self.root, ignore_errors=True)
        self.file = file

    def _write(self, path: Path, content: bytes) -> None:
        """Waiting for the disk would take most of the time, and nothing here need last."""
        path.write_bytes(content)

    def _folder(self, name: str) -> Path:
        """In ASCII, which every locale can write."""
        return super()._folder(name.encode("ascii", "backslashreplace").decode())


def is_bundle(path: Path) -> bool:
    """Looks at both ends, since a tool that reformats JSON may reorder its keys."""
    if not path.is_file():
        return False
    with path.open("rb") as file:
        head = file.read(_MARK_WITHIN_BYTES)
        file.seek(max(0, file.seek(0, os.SEEK_END) - _MARK_WITHIN_BYTES))
        return bool(_MARK.search(head + file.read()))


def pack(stores: Sequence[Store], runs: Iterable[Manifest], publish: Publish) -> bytes:
    """One run a line, and the same bytes for the same runs, so that a bundle suits git."""
    packer = _Packer(stores[0])
    lines = [packer.pack(*publish(run, stores[0].attached)) for run in runs]
    files = [_encode(key) + b": " + _encode(packer.files[key]) for key in sorted(packer.files)]
    entries = {entry.id: entry for store in stores for entry in read_ledger(store)}
    ledger = [packer.portable(entries[key]) for key in sorted(entries)]
    return _LAYOUT % (FORMAT, *(b",\n".join(part) for part in (lines, ledger, files)))


class _Packer:
    def __init__(self, store: Store) -> None:
        self.files: dict[str, Content] = {}
        self._store = store
        self._here = str(Project.here().root)
        self._bytes = 0

    def pack(self, run: Manifest, contents: dict[str, bytes]) -> bytes:
        root = run.root or self._here
        if run.inputs_checksum:
            contents[INPUTS] = make_portable(_encode(run.inputs), root)
            run = replace(run, inputs={}, inputs_checksum=None)
        files = {name: self._keep(data) for name, data in contents.items()}
        entry = BundledRun(without_machine(run), self._store.load_curves(run), files)
        return self.portable(entry, root)

    def portable(self, value: BundledRun | Entry, root: str | None = None) -> bytes:
        line = make_portable(_encode(value), root or self._here)
        self._count(line)
        return line

    def _keep(self, data: bytes) -> str:
        checksum = digest(data)
        if checksum not in self.files:
            try:
                self.files[checksum] = Content(text=data.decode())
            except UnicodeDecodeError:
                self.files[checksum] = Content(base64=data)
            self._count(_encode({checksum: self.files[checksum]}))
        return checksum

    def _count(self, line: bytes) -> None:
        self._bytes += len(line) + len(b",\n")
        if self._bytes > LARGEST_BYTES:
            raise SeedrunError(
                f"The bundle would pass the limit of {LARGEST_BYTES >> 20} MiB; export fewer"
                " experiments at a time."
            )


def read_bundle(path: Path) -> BundleStore:
    if path.stat().st_size > LARGEST_BYTES + (1 << 20):
        raise SeedrunError(f"{path} is past the limit of {LARGEST_BYTES >> 20} MiB for a bundle.")
    if not is_bundle(path):
        raise SeedrunError(
            f"{path} is not a bundle, or no longer UTF-8; make one with `seedrun export`."
        )
    content = path.read_bytes().removeprefix(codecs.BOM_UTF8)
    store = BundleStore(path)
    try:
        refuse_newer(f"The bundle {path}", msgspec.json.decode(content, type=Header).format, FORMAT)
        _Unpacker(store, msgspec.json.decode(content, type=Bundle)).unpack()
    except (ValueError, RecursionError) as error:
        raise SeedrunError(
            f"The bundle {path} is damaged ({error}); export it again, or restore it."
        ) from None
    return store


class _Unpacker:
    def __init__(self, store: BundleStore, bundle: Bundle) -> None:
        self._store = store
        self._runs = bundle.runs
        self._ledger = bundle.ledger
        self._places = local_places()
        self._files = {key: _checked(key, content) for key, content in bundle.files.items()}
        self._inputs: dict[str, dict[str, str]] = {}
        self._seed_lists: set[str] = set()

    def unpack(self) -> None:
        if not self._runs:
            raise ValueError("it holds no run")
        if len({entry.manifest.id for entry in self._runs}) < len(self._runs):
            raise ValueError("it holds a run twice")
        self._store.create()
        for entry in self._runs:
            refuse_newer(f"The bundle {self._store.file}", entry.manifest.format)
            entry.manifest = self._local(entry.manifest)
            try:
                self._complete(entry)
            except (ValueError, SeedrunError) as error:
                raise ValueError(f"run {entry.manifest.id[:60]}: {error}") from None
            self._save(entry)
        for record in self._ledger:
            append_entry(self._store, self._local(record))

    def _local[T](self, value: T) -> T:
        return msgspec.json.decode(make_local(_encode(value), self._places), type=type(value))

    def _complete(self, entry: BundledRun) -> None:
        run = entry.manifest
        if absent := [name for name, key in entry.files.items() if key not in self._files]:
            raise ValueError(f"its {absent[0]} is missing")
        if key := entry.files.pop(INPUTS, None):
            if key not in self._inputs:
                local = make_local(self._files[key], self._places)
                self._inputs[key] = msgspec.json.decode(local, type=dict[str, str])
            run.inputs = self._inputs[key]
        for text in {run.sweep.seeds, str(run.seed)} - self._seed_lists:
            parse_seeds(text)
            self._seed_lists.add(text)
        if fault := next(faults_of(entry), None):
            raise ValueError(fault)

    def _save(self, entry: BundledRun) -> None:
        run = entry.manifest
        directory = self._store.place(run.name, run.id).directory
        directory.mkdir(parents=True)
        run.directory = str(directory)
        run.owner = run.slurm = run.inputs_checksum = None
        # A bundle holds no such copy, and a path here could lead to any of the reader's files.
        run.result_files = run.result_files and []
        for name, key in entry.files.items():
            self._store.attach(run, name, self._files[key])
        if entry.curves:
            self._store.save_curves(run, entry.curves)
        self._store.save(run)


def _checked(checksum: str, content: Content) -> bytes:
    data = content.base64 if content.text is None else content.text.encode()
    if digest(data) != checksum:
        raise ValueError(f"the file {checksum[:19]} does not match its checksum")
    return data
