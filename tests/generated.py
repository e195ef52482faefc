"""The documents that are made from the code: python -m tests.generated"""

import inspect

import msgspec
import typer

from seedrun.cli import build_app
from seedrun.model.bundle import Bundle
from seedrun.model.document import to_json
from seedrun.model.manifest import Manifest
from seedrun.model.report import Report
from seedrun.plan.keys import PlanKeys
from tests.manual import DOCS

SCHEMAS = {"manifest": Manifest, "report": Report, "plan": PlanKeys, "bundle": Bundle}
INTRODUCTION = """# Command reference

This page is made from the code, as `seedrun COMMAND --help` is. [Running seeds](running.md) has the
exit codes.
"""


def commands():
    return typer.main.get_command(build_app()).commands


def reference():
    lines, explained = [INTRODUCTION], set()
    for command in commands().values():
        summary, _, examples = inspect.cleandoc(command.help).partition("\b")
        lines += [f"## {command.name}", "", summary.strip(), "", "```sh"]
        lines += [*map(str.strip, examples.strip().splitlines()[1:]), "```", ""]
        rows = [(_usage(parameter), parameter.help) for parameter in command.params]
        if new := [row for row in rows if row not in explained]:
            lines += ["| Argument | Meaning |", "|---|---|", *map(_table_row, new), ""]
        if known := [row[0] for row in rows if row in explained]:
            lines += [f"As above: {', '.join(known)}.", ""]
        explained.update(rows)
    return "\n".join(lines)


def _usage(parameter):
    flags = ", ".join(word for word in parameter.opts if word.startswith("-"))
    choices = "|".join(getattr(parameter.default, "__objclass__", ()))
    value = parameter.metavar or choices
    if not flags:
        value = (value if parameter.required else f"[{value}]") + "..." * (parameter.nargs < 0)
    return f"`{' '.join(filter(None, [flags, value]))}`"


def _table_row(cells):
    return "| " + " | ".join(cell.replace("|", "\\|") for cell in cells) + " |"


def documents():
    schemas = {f"schemas/{name}.json": msgspec.json.schema(kind) for name, kind in SCHEMAS.items()}
    return {"commands.md": reference()} | {path: to_json(s) + "\n" for path, s in schemas.items()}


if __name__ == "__main__":
    (DOCS / "schemas").mkdir(exist_ok=True)
    for path, text in documents().items():
        (DOCS / path).write_text(text)
