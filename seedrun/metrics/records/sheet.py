"""Rows of cells under a header, whatever the file's format."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from seedrun.errors import SeedrunError
from seedrun.metrics.records.cells import parse_number

# The line that a row starts on, and one cell for each column.
Row = tuple[int, list[str]]


class Sheet:
    def __init__(
        self,
        file: str,
        header: list[str],
        rows: Iterable[Row],
        decimal: str | None = ".",
        notes: list[str] | None = None,
    ) -> None:
        self.file = file
        self.header = header
        self.rows = rows
        # None where the file shows neither mark.
        self.decimal = decimal
        # What was passed over in reading.
        self.notes = [] if notes is None else notes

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
