"""Where a command's answer goes: to stdout as text or JSON, or to the file that -o names."""

from collections.abc import Iterable
from importlib.util import find_spec
from pathlib import Path

from seedrun.commands.shared import Format
from seedrun.errors import SeedrunError
from seedrun.model.document import FORMAT, Document, to_json
from seedrun.render.blocks import Block
from seedrun.render.progress import say
from seedrun.render.text import size
from seedrun.store.disk import write_atomically
from seedrun.words import listed
lazy from seedrun.render import terminal

FIGURE_SUFFIXES = (".pdf", ".svg", ".png")


def print_json(**fields: object) -> None:
    print(to_json({"format": FORMAT, **fields}))


def print_answer(answer: Document, outline: Iterable[Block], format: Format) -> None:
    if format == Format.json:
        print(to_json(answer))
        return
    print(terminal.render(outline).rstrip("\n"))


def write_file(path: Path, content: bytes) -> None:
    """A write that fails leaves the earlier file whole. A pipe or a device is written as it is."""
    if path.exists() and not path.is_file():
        path.write_bytes(content)
    else:
        path.parent.mkdir(parents=True, exist_ok=True)
        write_atomically(path.resolve(), content)
    say(f"wrote {path} ({size(len(content))})")


def is_figure(path: Path | None) -> bool:
    return path is not None and path.suffix.lower() in FIGURE_SUFFIXES


def check_figure(path: Path) -> None:
    if not is_figure(path):
        raise SeedrunError("-o writes a figure; end its name with .pdf, .svg or .png.")
    require_plot_extra()


def require_plot_extra() -> None:
    if missing := [name for name in ("matplotlib", "jinja2") if not find_spec(name)]:
        raise SeedrunError(
            f"Figures and HTML need {listed(missing)}; install seedrun with its plot extra, or run "
            "`pip install matplotlib jinja2` where seedrun is installed."
        )
