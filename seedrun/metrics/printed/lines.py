"""Hands one line to the reader for its kind: pairs, a table's row or an object."""

import io
import re
from functools import cached_property, lru_cache

from seedrun.metrics.printed.grids import Grids
from seedrun.metrics.printed.ledger import Ledger
from seedrun.metrics.printed.objects import Objects, object_start
from seedrun.metrics.printed.pairs import Line, parse_line
from seedrun.metrics.printed.rows import is_row
from seedrun.metrics.printed.sections import Sections
from seedrun.metrics.records.cells import parse_number
from seedrun.metrics.series import NO_STEP

_SHAPE = bytes.maketrans(b"123456789", b"000000000")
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

    def read(self, lines: list[bytes], index: int, number: int) -> bool:
        """Whether the line stands alone, so that passing over it would not affect the next."""
        if b"\r" in lines[index] or len(lines[index]) > _LONGEST_LINE:
            *frames, lines[index] = map(_end_of, lines[index].rstrip(b"\r").split(b"\r"))
            for frame in frames:
                if (plan := self._plan(frame)) and plan.line:
                    self._read_pairs(plan.line, frame, number, "", redrawn=True)
            self._read(lines, index, number, redrawn=any(frames))
            return False
        return self._read(lines, index, number, redrawn=False)

    def is_barren(self, piece: bytes) -> bool:
        """Whether no line of it can hold a metric."""
        # BytesIO finds line ends a fifth faster than `split`.
        lines = set(io.BytesIO(piece.translate(_SHAPE)))
        shapes = {frame for line in lines for frame in line.splitlines()}
        return not any(len(shape) > _LONGEST_LINE or self._plan(shape) for shape in shapes)

    def close(self) -> None:
        self._grids.close()

    def _read(self, lines: list[bytes], index: int, number: int, *, redrawn: bool) -> bool:
        raw = lines[index]
        if not (plan := self._plan(raw)):
            return True
        if (start := plan.object_start) is not None and self.objects.open(raw, start, number):
            line, is_row = _parse_lead(plan.shape[:start]), False
        else:
            line, is_row = plan.line, plan.is_row
        if is_row and self._grids.read(raw, lines[max(0, index - LOOK_BACK) : index], number):
            return self._grids.is_long()
        if line:
            is_listed = not line.step and not line.is_bar
            section = self._sections.of(lines, index, number) if is_listed else ""
            if section is not None:
                self._read_pairs(line, raw, number, section, redrawn=redrawn or line.is_bar)
        return not (self.objects.is_open or (line.is_bar if line else is_row))

    def _plan(self, raw: bytes) -> _Plan | None:
        shape = raw.translate(_SHAPE)
        if shape in self._plans:
            return self._plans[shape]
        if self._cached_bytes > _CACHE_BYTES:
            self._plans.clear()
            self._cached_bytes = 0
        plan = self._plans[shape] = _make_plan(shape)
        self._cached_bytes += 100 + len(shape) * (8 if plan else 1)
        return plan

    def _read_pairs(
        self, line: Line, raw: bytes, number: int, section: str, *, redrawn: bool
    ) -> None:
        text = raw.decode(errors="replace")
        step = parse_number(text[line.step]) if line.step else None
        step = NO_STEP if step is None else step
        ledger = self._ledger
        ledger.text = raw
        subject = ledger.subject([text[place] for place in line.subjects]) if line.subjects else ""
        for label, place, read, context in line.pairs:
            series = ledger.series(context or section, text[label], subject)
            value = read(text[place])
            if value is None:
                ledger.spoil(series, text[place], number)
            elif redrawn:
                series.redraw(value, step, number)
                if line.is_bar:
                    ledger.bar_lines[series] = number
            else:
                series.add(value, step, number)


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
