"""Condensing what the hook saw of a run's generators into the manifest's `seeding`."""

import bisect
import contextlib
import re
import zlib
from collections.abc import Iterable
from pathlib import Path
from typing import cast

from seedrun.analysis.pins import left_pinned
from seedrun.model.observations import Observations
from seedrun.model.seeding import Origin, Pin, Seeding, Source, SourceKind, Span, Use
from seedrun.project import storable

# Libraries that draw from generators of their own, in native code.
UNWATCHED = ("catboost", "cupy", "lightgbm", "llama_cpp", "mlx", "numba", "vllm", "xgboost")
MOST_SOURCES = 500
VALUES_SHOWN = 4
MOST_SPANS = 16
# Constants that libraries use unasked: that of transformers, and that of a new torch.Generator.
_LIBRARY_DEFAULTS = (42, 67280421310721)
_CELL = re.compile(r"(?<!\S)(?=In\[\d+\]:)")

# The first fields of a line about a source: generator, kind, library, callers and where.
type Key = tuple[str, ...]
_KEY_FIELDS = 5


class SeedSources:
    """Has a method `on_KIND` for each kind of line about seeding."""

    def __init__(self, seeding: Seeding) -> None:
        self._seeding = seeding
        self._sources: dict[Key, Source] = {}
        self._constants: dict[Key, int] = {}
        self._handed: set[str] = set()
        self._is_option_unused = self._has_worker_drawn = False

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
        self._sources.setdefault(fields[:_KEY_FIELDS], source)

    def on_values(self, *fields: str) -> None:
        key, (origin, role, *values) = fields[:_KEY_FIELDS], fields[_KEY_FIELDS:]
        source = self._sources[key]
        source.values += map(int, values)
        source.origin = source.origin or cast(Origin, origin)
        source.by_rank |= role == "rank"
        if origin == "constant":
            self._constants.setdefault(key, int(values[0]))

    def on_use(self, *fields: str) -> None:
        self._sources[fields[:_KEY_FIELDS]].use = cast(Use, fields[_KEY_FIELDS])

    def on_drew(self, *fields: str) -> None:
        source, (time,) = self._sources[fields[:_KEY_FIELDS]], fields[_KEY_FIELDS:]
        source.drawn_after = max(source.drawn_after or 0, int(time))

    def on_worker_drew(self) -> None:
        self._has_worker_drawn = True

    def on_overridden(self, *fields: str) -> None:
        generator, _, _, _, where, value = fields
        pin = Pin(generator=generator, value=int(value), where=storable(where))
        if pin not in self._seeding.overridden[:MOST_SOURCES]:
            self._seeding.overridden.append(pin)

    def on_stream(self, name: str) -> None:
        if name not in self._seeding.streams_read:
            self._seeding.streams_read.append(name)

    def on_handed(self, route: str) -> None:
        self._handed.add(route)

    def on_unused(self) -> None:
        self._is_option_unused = True

    def on_arguments(self, *arguments: str) -> None:
        self._seeding.arguments = list(arguments)

    def on_deterministic(self) -> None:
        self._seeding.deterministic = True

    def finish(self, seen: Observations, was_watched: bool) -> None:
        seeding, sources = self._seeding, list(self._sources.values())
        seeding.via = ["argv"] if seeding.arguments else []
        if any(source.kind in ("run", "fresh") for source in sources):
            seeding.via.append("generators")
        seeding.handed = sorted(self._handed - ({"option"} if self._is_option_unused else set()))
        seeding.unwatched = sorted(seen.imported.intersection(UNWATCHED))
        seeding.workers_drew = self._has_worker_drawn if seen.interpreter else None
        _condense(sources)
        _name_notebook(sources, seen.reads)
        constants = {id(self._sources[key]): value for key, value in self._constants.items()}
        pinned = left_pinned(sources, lambda source: id(source) in constants)
        pins = [Pin(generator=s.generator, value=constants[id(s)], where=s.where) for s in pinned]
        seeding.pinned = list({repr(pin): pin for pin in pins}.values())
        if not seeding.handed:
            for source in pinned:
                if _is_written_down(constants[id(source)], source, seen):
                    source.origin = "literal"
        kept = [s for s in sources if s.values or s.drawn_after is not None]
        if was_watched and len(kept) > MOST_SOURCES:
            seen.faults["sources"] = f"generators are seeded in more than {MOST_SOURCES} places"
        elif was_watched:
            seeding.sources = kept


def _condense(sources: list[Source]) -> None:
    """Replace clock readings by their order, and long lists of values by spans and a digest."""
    times = sorted({source.order for source in sources} - {0})
    for source in sources:
        source.order = bisect.bisect_right(times, source.order)
        values = sorted(set(source.values))
        source.values = values[:VALUES_SHOWN]
        if values[VALUES_SHOWN:]:
            source.digest = zlib.crc32(repr(values).encode())
            source.spans = _spans(values) if source.kind != "internal" else []
        if source.drawn_after is not None:
            source.drawn_after = bisect.bisect_right(times, source.drawn_after)


def _spans(values: list[int]) -> list[Span]:
    """Sorted values as evenly spaced stretches. Empty where they have no such pattern."""
    spans: list[Span] = []
    for value in values:
        first, last, step = spans[-1] if spans else (0, 0, 0)
        if spans and (first == last or value - last == step):
            spans[-1] = first, value, value - last
        elif len(spans) == MOST_SPANS:
            return []
        else:
            spans.append((value, value, 1))
    return spans


def _name_notebook(sources: list[Source], read: Iterable[str]) -> None:
    """The kernel knows its cells only by number. The program that started it read the file."""
    if any(_CELL.match(source.where) for source in sources):
        notebook = next((Path(path).name for path in read if path.endswith(".ipynb")), "")
        prefix = storable(notebook).replace(" ", "_") + ":" * bool(notebook)
        for source in sources:
            source.where = _CELL.sub(lambda _: prefix, source.where)
            source.callers = _CELL.sub(lambda _: prefix, source.callers)


def _is_written_down(value: int, source: Source, seen: Observations) -> bool:
    """Whether the code or a small file that it read has this number, unlike one from entropy."""
    if value in _LIBRARY_DEFAULTS and source.library:
        return True
    number = re.compile(rb"(?<![\w.])%d(?![\w.])" % value)
    small = [path for path, (size, *_) in seen.reads.items() if size < 1 << 16][:20]
    for path in (*seen.modules, *small):
        with contextlib.suppress(OSError):
            if number.search(Path(path).read_bytes()):
                return True
    return False
