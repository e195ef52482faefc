"""Rows of cells under a header, whatever the file's format."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field

from seedrun.errors import SeedrunError
from seedrun.metrics.records.cells import parse_number

# The line that a row starts on, and one cell for each column.
type Row = tuple[int, list[str]]


@dataclass
class Sheet:
    file: str
    header: list[str]
    rows: Iterable[Row] = ()
    # None where the file shows neither mark.
    decimal: str | None = "."
    # What was passed over in reading.
    notes: list[str] = field(default_factory=list)
    # What messages call a row.
    unit: str = "row"

    def numbers(self, cells: Sequence[str], lines: Sequence[int]) -> list[float | None]:
        # `float` is several times as quick, and agrees except that it reads `1_0` as 10.
        if self.decimal == "." and "_" not in "".join(cells):
            with suppress(ValueError):
                return [float(cell) if cell else None for cell in cells]
        return list(map(self.number, cells, lines, strict=False))

    def number(self, cell: str, line: int) -> float | None:
        if self.decimal:
            return parse_number(cell, self.decimal)
        point, comma = parse_number(cell, "."), parse_number(cell, ",")
        if point is not None and comma is not None and repr(point) != repr(comma):
            raise SeedrunError(
                f"{self.file}:{line}: {cell.strip()} could be {point:g} or {comma:g}; save the "
                "file with commas between cells, decimal points and no thousands separator."
            )
        return comma if point is None else point


@contextmanager
def reading(name: str) -> Iterator[None]:
    """Turns the ways in which a file cannot be read into messages."""
    try:
        yield
    except UnicodeDecodeError:
        raise SeedrunError(
            f"{name} is not UTF-8 text; save it as UTF-8 (in Excel, as “CSV UTF-8”)."
        ) from None
    except OSError as error:
        raise SeedrunError(f"{name} cannot be read: {error.strerror}.") from None
