"""Blocks laid out for a terminal or a pipe."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

from rich.cells import cell_len
from rich.console import Console
from rich.text import Text

from seedrun.render.blocks import Block, Heading, Notice, Paragraph, Span, Table
from seedrun.render.text import plain

WIDEST = 100
GAP = "   "
FEWEST_DOTS, MOST_DOTS = 10, 24
# A long name gets a line of its own, if that makes its table fit with this much left for others.
NAME_ROOM = 8
STYLES = {
    "plain": "",
    "good": "bold green",
    "bad": "bold red",
    "warning": "yellow",
    "quiet": "dim",
    "strong": "bold",
}
DENSITY = "▁▂▃▄▅▆▇█"


def render(blocks: Iterable[Block], *, for_file: bool = False) -> str:
    """Coloured only where stdout is a terminal that allows colour."""
    console = Console(width=WIDEST, force_terminal=False) if for_file else Console()
    width = min(console.width, WIDEST)
    lines: list[Text] = []
    previous: Block | None = None
    for block in blocks:
        if previous and not _follows_closely(block, previous):
            lines.append(Text())
        lines += _lines(block, width)
        previous = block
    for line in lines:
        line.rstrip()
    text = Text("\n").join(lines)
    if not console.is_terminal or console.no_color:
        return text.plain + "\n"
    with console.capture() as capture:
        console.print(text, soft_wrap=True)
    return capture.get()


def _follows_closely(block: Block, previous: Block) -> bool:
    if isinstance(block, Paragraph) and block.attached:
        return True
    return isinstance(previous, Heading) or type(block) is type(previous) is Notice


def _lines(block: Block, width: int) -> Iterable[Text]:
    match block:
        case Heading(title, remark):
            spans = [Span(title, "strong"), *([Span(f"({remark})", "quiet")] if remark else [])]
            return _flow(spans, width, "", "  ", " ")
        case Paragraph(phrases, indented=indented):
            indent = GAP if indented else " "
            return _flow(phrases, width, indent, indent, GAP)
        case Notice(label, text):
            return _flow([label, *map(Span, text.split(" "))], width, "", "  ", " ")
        case Table():
            return _table(block, width)


def _text(span: Span) -> Text:
    return Text.assemble((plain(span.text), STYLES[span.tone]))


def _flow(spans: Sequence[Span], width: int, first: str, later: str, gap: str) -> Iterator[Text]:
    """Fill lines with whole phrases, and break only a phrase that is longer than a line."""
    line, empty = Text(first), True
    for span in spans:
        too_long = cell_len(later + span.text) > width
        for index, words in enumerate(span.text.split(" ") if too_long else [span.text]):
            piece, space = _text(Span(words, span.tone)), " " if index else gap
            if not empty and line.cell_len + len(space) + piece.cell_len > width:
                yield line
                line, empty = Text(later), True
            line.append("" if empty else space).append(piece)
            empty = False
    yield line


def _table(table: Table, width: int) -> Iterator[Text]:
    header = [Span(title, "quiet") for title in table.header]
    rows = [[_text(cell) for cell in row] for row in (header, *table.rows)]
    widths = [max(cell.cell_len for cell in column) for column in zip(*rows, strict=True)]
    numeric, dots = table.numeric, _on_one_scale(table.dots)
    gap = GAP if 1 + sum(widths) + len(GAP) * (len(widths) - 1) <= width else GAP[1:]
    numbers = sum(widths[1:]) + len(gap) * (len(widths) - 1)
    # The dots matter more than having a long name on the same line.
    spare = width - 1 - numbers - (len(gap) + FEWEST_DOTS if dots else 0)
    limit = spare if spare >= NAME_ROOM else width // 3
    widths[0] = max((row[0].cell_len for row in rows if row[0].cell_len <= limit), default=0)
    widths[0] = max(widths[0], len(GAP))
    room = min(width - 1 - widths[0] - numbers - len(gap), MOST_DOTS)

    for part, columns in enumerate(_parts(widths, width - 1 - widths[0], len(gap))):
        if part:
            yield Text()
        for index, row in enumerate(rows):
            line = Text(" ").append(row[0])
            if row[0].cell_len > widths[0]:
                yield line
                if not any(row[column] for column in columns):
                    continue
                line = Text(" ")
            line.pad_right(1 + widths[0] - line.cell_len)
            for column in columns:
                padding = Text(" " * (widths[column] - row[column].cell_len))
                cell = [padding, row[column]] if numeric[column] else [row[column], padding]
                line = Text.assemble(line, gap, *cell)
            if index and dots and room >= FEWEST_DOTS:
                line.append(gap).append(_dots(dots[index - 1], room), "cyan")
            yield line


def _parts(widths: list[int], room: int, gap: int) -> Iterator[list[int]]:
    """The columns after the first, in runs that fit beside it."""
    columns: list[int] = []
    used = 0
    for column in range(1, len(widths)):
        if columns and used + gap + widths[column] > room:
            yield columns
            columns, used = [], 0
        columns.append(column)
        used += gap + widths[column]
    yield columns


def _on_one_scale(rows: list[list[float]]) -> list[list[float]]:
    """From 0 to 1. Values that are all the same have no scale, and are not drawn."""
    values = [value for row in rows for value in row]
    low, high = min(values, default=0), max(values, default=0)
    return [[(value - low) / (high - low) for value in row] for row in rows if high > low]


def _dots(places: list[float], width: int) -> str:
    """A dot for each seed, ringed where seeds coincide, or a histogram of many."""
    counts = Counter(round(place * (width - 1)) for place in places)
    if len(places) <= width // 2:
        return "".join(" ●◉"[min(counts[cell], 2)] for cell in range(width))
    step = (len(DENSITY) - 1) / max(*counts.values(), 4)
    return "".join(DENSITY[round(counts[c] * step)] if counts[c] else " " for c in range(width))
