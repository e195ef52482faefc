"""Plain text for a terminal. `exec` uses it, so it loads no heavy library."""

import re
import shutil
import textwrap
from collections.abc import Sequence

lazy from rich.cells import cell_len

# Control characters, and those that reorder the text around them.
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069]")


def plain(text: str) -> str:
    """Text that cannot move the cursor, colour the terminal or break a line."""
    return _UNPRINTABLE.sub(lambda match: repr(match[0])[1:-1], text)


def duration(seconds: float) -> str:
    if seconds < 60:
        return f"{seconds:.{2 if seconds < 1 else 1 if seconds < 10 else 0}f} s"
    minutes, seconds = divmod(round(seconds), 60)
    return f"{minutes} min {seconds} s" if minutes < 60 else f"{minutes // 60} h {minutes % 60} min"


def size(count: float) -> str:
    for unit in ("B", "KiB", "MiB", "GiB"):
        if count < 1000:
            return f"{count:.3g} {unit}"
        count /= 1024
    return f"{count:.3g} TiB"


def wrapped(text: str, indent: str = "  ") -> list[str]:
    """Lines that fit the terminal, with paths and flags left whole."""
    width = min(shutil.get_terminal_size().columns, 100)
    return textwrap.wrap(
        text, width, subsequent_indent=indent, break_long_words=False, break_on_hyphens=False
    )


def aligned(rows: Sequence[Sequence[str]]) -> list[str]:
    """Columns, two spaces apart."""
    cells = [[plain(cell) for cell in row] for row in rows]
    widths = [max(map(_width, column)) for column in zip(*cells, strict=True)]
    return [
        "  ".join(c + " " * (w - _width(c)) for c, w in zip(row, widths, strict=True)).rstrip()
        for row in cells
    ]


def _width(text: str) -> int:
    if text.replace("±", "").isascii():
        return len(text)
    return cell_len(text)
