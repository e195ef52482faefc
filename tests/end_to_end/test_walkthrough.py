"""The commands of docs/walkthrough.md, as a reader would type them."""

import re
import shutil

import pytest

from tests.manual import DOCS


@pytest.mark.needs("sklearn")
def test_the_walkthrough(project):
    shutil.copy(DOCS / "examples/digits/train.py", project.root)
    page = (DOCS / "walkthrough.md").read_text()
    for kind, block in re.findall(r"```(\w+)\n(.*?)```", page, re.DOTALL):
        if kind == "toml":
            project.write("seedrun.toml", block)
            continue
        lines = block.splitlines()
        commands = "\n".join(line[2:] for line in lines if line.startswith("$ "))
        done = project.run("bash", "-ec", commands)
        # Figures vary with the libraries' versions; lines without any must be as printed.
        promised = {line for line in lines if not re.search(r"^\$|\d|^$", line)}
        assert promised <= set(done.stdout.splitlines())
    (comparison,) = project.json("report", "digits.json", "--metric", "test_acc")["comparisons"]
    assert (comparison["candidate"], comparison["verdict"]) == ("mlp", "better")
    assert comparison["n"] < 20
