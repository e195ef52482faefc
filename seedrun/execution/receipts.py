"""Reading the lines that the hook appends, from any number of processes, as a run goes."""

import bisect
import contextlib
import json
import os
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import cast

from seedrun.analysis.pins import left_pinned
from seedrun.capture.signatures import signature_now
from seedrun.child._seedrun.run import CALLS
from seedrun.execution.model_uses import ModelUses
from seedrun.model.manifest import Pin, Source, SourceKind, WriteMode
from seedrun.model.observations import Interpreter, Observations, Signature
from seedrun.project import storable

# Libraries that draw from generators of their own, in native code.
UNWATCHED = ("catboost", "cupy", "lightgbm", "llama_cpp", "mlx", "numba", "vllm", "xgboost")
MOST_SOURCES = 500
VALUES_SHOWN = 4

Key = tuple[str, ...]


def read(receipts: Path) -> Observations:
    """What the hook saw, also of a run that crashed. Empty where no hook ran."""
    reader = _Reader()
    _replay(str(receipts), reader)
    _replay(f"{receipts}{CALLS}", reader.models)
    return reader.finish()


def _replay(path: str, reader: object) -> None:
    with contextlib.suppress(FileNotFoundError), open(path, "rb") as file:
        for line in file:
            # A kill or a full disk can cut a line short.
            if line.endswith(b"\n"):
                kind, *fields = _fields(line[:-1].decode("utf-8", "surrogateescape"))
                handle: Callable[..., None] | None = getattr(reader, f"on_{kind}", None)
                with contextlib.suppress(TypeError, ValueError, KeyError):
                    if handle:
                        handle(*fields)


def _fields(line: str) -> list[str]:
    fields = line.split("\t")
    if "%" not in line:
        return fields
    return [f.replace("%09", "\t").replace("%0A", "\n").replace("%25", "%") for f in fields]


class _Reader:
    """Has a method `on_KIND` for each kind of line."""

    def __init__(self) -> None:
        self.seen = Observations()
        self.models = ModelUses()
        self.root = ""
        self.latest_interpreter: Interpreter | None = None
        self.sources: dict[Key, Source] = {}
        self.constants: dict[Key, int] = {}
        self.origins: dict[str, str] = {}
        self.folders: set[str] = set()
        self.handed: set[str] = set()
        self.watching = 0
        self.option_unused = False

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

    def on_stream(self, name: str) -> None:
        if name not in self.seen.seeding.streams_read:
            self.seen.seeding.streams_read.append(name)

    def on_read(self, path: str, size: str, modified: str, changed: str, inode: str) -> None:
        if path not in self.origins:
            self.seen.reads.setdefault(path, (int(size), int(modified), int(changed), int(inode)))

    def on_write(self, path: str, mode: str, origin: str) -> None:
        if self.origins.get(path) != "seeded":
            self.origins[path] = origin
        if origin != "temporary" and self.seen.writes.get(path) != "replace":
            self.seen.writes[path] = cast(WriteMode, mode)

    def on_listed(self, folder: str, pattern: str, *entries: str) -> None:
        self.seen.listings.setdefault((folder, pattern), set()).update(entries)

    def on_folder(self, path: str) -> None:
        self.folders.add(path)

    def on_moved(self, source: str, folder: str) -> None:
        self.seen.writes.pop(source, None)
        if folder:
            for path in [path for path in self.seen.writes if path.startswith(source + os.sep)]:
                moved = folder + path[len(source) :]
                self.on_write(moved, self.seen.writes.pop(path), self.origins[path])

    def on_full(self) -> None:
        self.seen.faults["files"] = "the run used too many files to list them all; name --data"

    def on_watching(self) -> None:
        self.watching += 1

    def on_finished(self) -> None:
        self.watching -= 1

    def on_source(self, *fields: str) -> None:
        generator, kind, library, callers, where, time = map(storable, fields)
        source = Source(
            generator=generator,
            kind=cast(SourceKind, kind),
            library=library,
            callers=callers,
            where=where,
            order=int(time),
        )
        self.sources.setdefault(fields[:5], source)

    def on_value(self, *fields: str) -> None:
        key, (value, constant) = fields[:5], map(int, fields[5:])
        self.sources[key].values.append(value)
        if constant:
            self.constants.setdefault(key, value)

    def on_drew(self, *fields: str) -> None:
        source = self.sources[fields[:5]]
        source.drawn_after = max(source.drawn_after or 0, int(fields[5]))

    def on_overridden(self, *fields: str) -> None:
        pin = Pin(generator=fields[0], value=int(fields[5]), where=storable(fields[4]))
        if pin not in self.seen.seeding.overridden[:MOST_SOURCES]:
            self.seen.seeding.overridden.append(pin)

    def on_handed(self, route: str) -> None:
        self.handed.add(route)

    def on_unused(self) -> None:
        self.option_unused = True

    def on_arguments(self, *arguments: str) -> None:
        self.seen.seeding.arguments = list(arguments)

    def on_deterministic(self) -> None:
        self.seen.seeding.deterministic = True

    def on_note(self, text: str, time: str) -> None:
        facts = json.loads(text.encode(errors="replace"), parse_constant=_strict)
        self.seen.notes.update(facts)
        self.models.noted(facts, float(time))

    def on_refusal(self, message: str) -> None:
        self.seen.refusal = message

    def on_fault(self, part: str, error: str) -> None:
        self.seen.faults[part] = f"seedrun's hook raised {error}"

    def finish(self) -> Observations:
        seen, seeding = self.seen, self.seen.seeding
        seen.interpreter = seen.interpreter or self.latest_interpreter
        seen.models = self.models.finish()
        seeding.via = ["argv"] if seeding.arguments else []
        if any(source.kind in ("run", "fresh") for source in self.sources.values()):
            seeding.via.append("generators")
        seeding.handed = sorted(self.handed - ({"option"} if self.option_unused else set()))
        seeding.unwatched = sorted(seen.imported.intersection(UNWATCHED))
        self._finish_sources()
        self._finish_writes()
        return seen

    def _finish_sources(self) -> None:
        sources = list(self.sources.values())
        _condense(sources)
        constants = {id(self.sources[key]): value for key, value in self.constants.items()}
        pins = [
            Pin(generator=source.generator, value=constants[id(source)], where=source.where)
            for source in left_pinned(sources, lambda source: id(source) in constants)
        ]
        self.seen.seeding.pinned = list({repr(pin): pin for pin in pins}.values())
        blind = self.seen.faults.keys() - {"files", "hosted", "hub"}
        if self.seen.interpreter and self.watching <= 0 and not blind:
            kept = [s for s in sources if s.values or s.drawn_after is not None]
            self.seen.seeding.sources = kept if len(kept) <= MOST_SOURCES else None

    def _finish_writes(self) -> None:
        scratch = os.path.join(os.environ.get("TMPDIR") or "/tmp", "")
        prefix = os.path.join(self.root, "")
        lists = {
            "download": self.seen.seeding.downloads,
            "unseeded": self.seen.seeding.unseeded_outputs,
        }
        for path in list(self.seen.writes):
            # numpy.memmap, for one, opens a file for writing unless told otherwise.
            if path in self.seen.reads and _is_as_read(path, self.seen.reads[path]):
                del self.seen.writes[path]
                continue
            if (
                path.startswith(scratch)
                and not path.startswith(prefix)
                and not os.path.exists(path)
            ):
                del self.seen.writes[path]
                continue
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


def _condense(sources: list[Source]) -> None:
    """Replace clock readings by their order, and long lists of values by a digest."""
    times = sorted({source.order for source in sources} - {0})
    for source in sources:
        source.order = bisect.bisect_right(times, source.order)
        values = sorted(set(source.values))
        source.values = values[:VALUES_SHOWN]
        source.digest = zlib.crc32(repr(values).encode()) if values[VALUES_SHOWN:] else 0
        if source.drawn_after is not None:
            source.drawn_after = bisect.bisect_right(times, source.drawn_after)


def _strict(constant: str) -> str:
    return str(float(constant))
