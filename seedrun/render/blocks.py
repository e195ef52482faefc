"""The pieces of a report's text. They hold plain text, which each format escapes in its own way."""

import re
from typing import Literal, NamedTuple

import msgspec

type Tone = Literal["plain", "good", "bad", "warning", "quiet", "strong"]

_NUMERIC = re.compile(r"[-+\[<\d–]|$")


class Span(NamedTuple):
    text: str
    tone: Tone = "plain"


class Heading(msgspec.Struct):
    title: str
    remark: str = ""


class Table(msgspec.Struct):
    header: list[str]
    rows: list[list[Span]]
    # For each row, its seeds' values, to be drawn on one scale.
    dots: list[list[float]] = []

    @property
    def numeric(self) -> list[bool]:
        """For each column, whether it holds numbers."""
        return [
            column > 0 and all(_NUMERIC.match(row[column].text) for row in self.rows)
            for column in range(len(self.header))
        ]


class Paragraph(msgspec.Struct):
    """Phrases that stand apart. A narrow terminal breaks between them where it can."""

    phrases: list[Span]
    # Whether it belongs to the block before it.
    attached: bool = False
    indented: bool = False


class Notice(msgspec.Struct):
    """A finding, or the outcome of a gate."""

    label: Span
    text: str

    def __str__(self) -> str:
        return f"{self.label.text} {self.text}"


type Block = Heading | Table | Paragraph | Notice
