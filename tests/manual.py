"""The pages of the manual, and the commands that they show."""

import re
from pathlib import Path

DOCS = Path(__file__).parents[1] / "docs"
PAGES = sorted([DOCS.parent / "README.md", *DOCS.rglob("*.md")])


def name_of(page):
    return str(page.relative_to(DOCS.parent))


def shown_commands(page):
    blocks = re.findall(r"```(?:console|sh|bash)\n(.*?)```", page.read_text(), re.DOTALL)
    lines = "\n".join(blocks).replace("\\\n", "").splitlines()
    return [line.removeprefix("$ ") for line in lines if re.match(r"(\$ )?seedrun [a-z]", line)]
