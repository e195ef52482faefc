"""Hands one line to the reader for its kind: pairs, a table's row or an object."""

import io
import re
from collections.abc import Callable
from functools import cached_property, lru_cache
from operator import itemgetter

from seedrun.metrics import names
from seedrun.metrics.printed.grids import Grids
from seedrun.metrics.printed.ledger import Ledger
from seedrun.metrics.printed.objects import Objects, object_start
from seedrun.metrics.printed.pairs import Line, parse_line
from seedrun.metrics.printed.passes import MOST_PASSES
from seedrun.metrics.printed.recipes import NOTHING, Recipe, make_recipe
from seedrun.metrics.printed.rows import is_row
from seedrun.metrics.printed.sections import Sections, names_split
from seedrun.metrics.records.cells import parse_number
from seedrun.metrics.series import NO_STEP, Series

SHAPE = bytes.maketrans(b"123456789", b"000000000")
# Headers and headings are looked for this many lines back.
LOOK_BACK = 8
# Of a longer line, the end is read.
_LONGEST_LINE = 1 << 16
_CACHE_BYTES = 2_000_000
# Quick tests, of which a line with a value passes one. A number that ends as a value would:
_NUMERIC = re.compile(
    rb"0(?:\.0(?<!0:00:00\.0)|%|e[-+]0|(?<![\w:.-]0)0*+(?:\s*+$|[,;]|\s*+[|\xe2]|\s\s|\t))"
)
# A value after a sign or a border (\x82 ends `│`, and \x9a ends `：`):
_SIGNED = re.compile(
    rb"""[:=>|\x82\x9a{\[](?<!0:)\s*+(?:$|["'$(\[]?[-+.]?(?:0|[nNiI][aAnoOu/]|tensor|np\.))"""
)
# A value that does not start with a digit:
_UNUSUAL = re.compile(rb" (?:nan|NaN|inf|[-.]0)")
_parse_lead = lru_cache(maxsize=256)(parse_line)


class _Plan:
    """How to read every line of one shape. A part is worked out only if it is needed."""

    def __init__(self, shape: str) -> None:
        self.shape = shape
        self.object_start = object_start(shape)

    @cached_property
    def line(self) -> Line | None:
        return parse_line(self.shape)

    @cached_property
    def labels(self) -> Callable[[str], object]:
        return itemgetter(*self.line.labels) if self.line else str

    @cached_property
    def contexts(self) -> str:
        return " ".join(pair.context for pair in self.line.pairs) if self.line else ""

    @cached_property
    def is_row(self) -> bool:
        pairs = len(self.line.pairs) if self.line else 0
        return self.object_start is None and is_row(self.shape, pairs)


class LineReader:
    def __init__(self, ledger: Ledger) -> None:
        self._ledger = ledger
        self.objects = Objects(ledger)
        self._grids = Grids(ledger)
        self._sections = Sections()
        self._plans: dict[bytes, _Plan | None] = {}
        self._cached_bytes = 0
        # Up to this line, a heading may change what a line of a known shape means.
        self.headed_until = 0

    def read(self, lines: list[bytes], index: int, number: int) -> Recipe | None:
        """How to read other lines of this shape, unless that depends on the lines around them."""
        if b"\r" in lines[index] or len(lines[index]) > _LONGEST_LINE:
            frames, _, last = lines[index].rstrip(b"\r").rpartition(b"\r")
            lines[index] = _end_of(last)
            self._read_frames(frames, number)
            self._read(lines, index, number, redrawn=bool(frames.strip(b"\r")))
            return None
        return self._read(lines, index, number, redrawn=False)

    def is_barren(self, piece: bytes) -> bool:
        """Whether no line of it can hold a metric."""
        # BytesIO finds line ends a fifth faster than `split`.
        lines = set(io.BytesIO(piece.translate(SHAPE)))
        shapes = {frame for line in lines for frame in line.splitlines()}
        return not any(len(shape) > _LONGEST_LINE or self._plan(shape) for shape in shapes)

    def close(self) -> None:
        self._grids.close()

    def _read(self, lines: list[bytes], index: int, number: int, *, redrawn: bool) -> Recipe | None:
        raw = lines[index]
        if not (plan := self._plan(raw.translate(SHAPE))):
            return self._pass_over(raw, number)
        is_object = plan.object_start is not None
        if (start := plan.object_start) is not None and self.objects.open(raw, start, number):
            if not (line := _parse_lead(plan.shape[:start])):
                return self.objects.recipe
        else:
            line = plan.line
        if plan.is_row and self._grids.read(raw, lines[max(0, index - LOOK_BACK) : index], number):
            return None
        if not line:
            return None
        is_listed = not line.step and not line.is_bar
        section = self._sections.of(lines, index, number) if is_listed else ""
        if section != "":
            self.headed_until = number + LOOK_BACK
        if section is None:
            return None
        place = (lines, index) if is_listed and not redrawn else None
        text = raw.decode(errors="replace")
        fed = self._read_pairs(line, text, number, section, place, redrawn=redrawn or line.is_bar)
        is_bound = section or (is_listed and raw[:1].isspace()) or (line.is_bar and line.step)
        if is_bound or is_object or plan.is_row or redrawn or not _is_routine(line, fed):
            return None
        places = [(series, pair.value) for series, pair in zip(fed, line.pairs, strict=True)]
        return make_recipe(text, places, line.step, line.labels, is_bar=line.is_bar)

    def _pass_over(self, raw: bytes, number: int) -> Recipe | None:
        if not names_split(raw):
            return NOTHING
        self.headed_until = number + LOOK_BACK
        return None

    def _read_frames(self, frames: bytes, number: int) -> None:
        """Of the redraws that show the same labels at one step, only the last is read."""
        texts = frames.decode(errors="replace").split("\r")
        latest: dict[object, tuple[Line, str]] = {}
        step, known = "", self._plans.get
        for shape, text in zip(frames.translate(SHAPE).split(b"\r"), texts, strict=True):
            if len(shape) > _LONGEST_LINE:
                end = _end_of(text.encode())
                shape, text = end.translate(SHAPE), end.decode(errors="replace")
            if (plan := known(shape) or self._plan(shape)) and (line := plan.line):
                if line.step and text[line.step] != step:
                    step = text[line.step]
                    self._read_latest(latest, number)
                key = plan.contexts, plan.labels(text)
                latest.pop(key, None)
                latest[key] = line, text
        self._read_latest(latest, number)

    def _read_latest(self, latest: dict[object, tuple[Line, str]], number: int) -> None:
        for line, text in latest.values():
            self._read_pairs(line, text, number, "", None, redrawn=True)
        latest.clear()

    def _plan(self, shape: bytes) -> _Plan | None:
        if shape in self._plans:
            return self._plans[shape]
        if self._cached_bytes > _CACHE_BYTES:
            self._plans.clear()
            self._cached_bytes = 0
        plan = self._plans[shape] = _make_plan(shape)
        self._ledger.passes.see_shape(shape)
        self._cached_bytes += 100 + len(shape) * (8 if plan else 1)
        return plan

    def _read_pairs(
        self,
        line: Line,
        text: str,
        number: int,
        section: str,
        listed_at: tuple[list[bytes], int] | None,
        *,
        redrawn: bool,
    ) -> list[Series]:
        step = parse_number(text[line.step]) if line.step else None
        step = NO_STEP if step is None else step
        ledger = self._ledger
        ledger.text = text.encode()
        subject = ""
        if line.subjects:
            subject = "_".join(names.words(" ".join(text[place] for place in line.subjects)))
        fed = []
        for label, place, read, context in line.pairs:
            series = ledger.series(context or section, text[label], subject)
            fed.append(series)
            value = read(text[place])
            if value is None:
                ledger.spoil(series, text[place], number)
            elif redrawn:
                series.redraw(value, step, number)
                if line.is_bar:
                    ledger.bar_lines[series] = number
            else:
                if listed_at and series.count <= MOST_PASSES:
                    ledger.dumps.see(series, *listed_at, number)
                    ledger.passes.see(series, *listed_at, number)
                series.add(value, step, number)
        return fed


def _is_routine(line: Line, fed: list[Series]) -> bool:
    """The first values of a series are read one by one, since the lines around them matter."""
    is_plain = all(pair.read is parse_number for pair in line.pairs)
    return is_plain and all(series.count > MOST_PASSES for series in fed)


def _end_of(frame: bytes) -> bytes:
    if len(frame) <= _LONGEST_LINE:
        return frame
    # From a number on, so that no label is cut in two.
    end = frame[-_LONGEST_LINE:]
    cut = re.search(rb"[\d.][ ,;]|\.\.", end)
    return end[cut.end() :] if cut else end


def _make_plan(shape: bytes) -> _Plan | None:
    if not (_SIGNED.search(shape) or _NUMERIC.search(shape) or _UNUSUAL.search(shape)):
        return None
    plan = _Plan(shape.decode(errors="replace"))
    return plan if plan.object_start is not None or plan.line or plan.is_row else None
