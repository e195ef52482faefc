"""Condensing what the hook saw of a run's generators into the manifest's `seeding`."""

import bisect
import zlib
from typing import cast

from seedrun.analysis.pins import left_pinned
from seedrun.model.seeding import Pin, Seeding, Source, SourceKind
from seedrun.project import storable

# Libraries that draw from generators of their own, in native code.
UNWATCHED = ("catboost", "cupy", "lightgbm", "llama_cpp", "mlx", "numba", "vllm", "xgboost")
MOST_SOURCES = 500
VALUES_SHOWN = 4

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
        self._is_option_unused = False
        # How many of the script's processes have begun to report and not ended.
        self._watching = 0

    def on_watching(self) -> None:
        self._watching += 1

    def on_finished(self) -> None:
        self._watching -= 1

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

    def on_value(self, *fields: str) -> None:
        key, (value, is_constant) = fields[:_KEY_FIELDS], map(int, fields[_KEY_FIELDS:])
        self._sources[key].values.append(value)
        if is_constant:
            self._constants.setdefault(key, value)

    def on_drew(self, *fields: str) -> None:
        source, (time,) = self._sources[fields[:_KEY_FIELDS]], fields[_KEY_FIELDS:]
        source.drawn_after = max(source.drawn_after or 0, int(time))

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

    def finish(self, imported: set[str], was_watched: bool) -> None:
        seeding, sources = self._seeding, list(self._sources.values())
        seeding.via = ["argv"] if seeding.arguments else []
        if any(source.kind in ("run", "fresh") for source in sources):
            seeding.via.append("generators")
        seeding.handed = sorted(self._handed - ({"option"} if self._is_option_unused else set()))
        seeding.unwatched = sorted(imported.intersection(UNWATCHED))
        _condense(sources)
        constants = {id(self._sources[key]): value for key, value in self._constants.items()}
        pins = [
            Pin(generator=source.generator, value=constants[id(source)], where=source.where)
            for source in left_pinned(sources, lambda source: id(source) in constants)
        ]
        seeding.pinned = list({repr(pin): pin for pin in pins}.values())
        if was_watched and self._watching <= 0:
            kept = [s for s in sources if s.values or s.drawn_after is not None]
            seeding.sources = kept if len(kept) <= MOST_SOURCES else None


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
