"""GitHub-flavoured Markdown, for a pull request or a job summary."""

import re

from seedrun.model.report import Report
from seedrun.render.blocks import Block, Heading, Notice, Paragraph, Span, Table
from seedrun.render.formats import View
from seedrun.render.outline import outline
from seedrun.render.text import plain

# An underscore inside a word, and a bracket that no `(` follows, are harmless and common.
_MARKUP = re.compile(r"[\\`*<>|~&$#]|(?<![^\W_])_|_(?![^\W_])|(?<=\])[(\[:]|\[(?=[\^!])")
# What would make a list, or a heading of the line above.
_LINE_START = re.compile(r"^( *\d*)([-+=.)])(?=[-=\s]|$)")
# GitHub makes links of these whatever is escaped, but not across an invisible character.
_LINKED = re.compile(r"(?<=@)(?=\w)|(?<=:)(?=//)|(?<=www)(?=\.)|(?<=#)(?=\d)", re.IGNORECASE)
_WORD_JOINER = "\u2060"


def render(report: Report, view: View) -> str:
    text = ""
    for block in outline(report, per_seed=view.per_seed):
        attached = isinstance(block, Paragraph) and block.attached and not text.endswith("|")
        text += ("  \n" if attached else "\n\n") + _block(block)
    return text.lstrip() + "\n"


def _block(block: Block) -> str:
    match block:
        case Heading(title, remark):
            return f"### {_escape(title)}" + (f" ({remark})" if remark else "")
        case Paragraph(phrases):
            return _LINE_START.sub(r"\1\\\2", " · ".join(map(_span, phrases)))
        case Notice(label, text):
            return f"> **{label.text}** {_escape(text)}"
        case Table(header, rows):
            rule = ["--:" if numeric else ":--" for numeric in block.numeric]
            lines = [map(_escape, header), rule, *(map(_span, row) for row in rows)]
            return "\n".join(f"| {' | '.join(cells)} |" for cells in lines)


def _span(span: Span) -> str:
    text = _escape(span.text.strip())
    return f"**{text}**" if text and span.tone in ("good", "bad", "strong") else text


def _escape(text: str) -> str:
    return _MARKUP.sub(r"\\\g<0>", _LINKED.sub(_WORD_JOINER, plain(text)))
