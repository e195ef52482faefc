"""The manual agrees with the product."""

import re
import shlex
import shutil

import pytest

from tests import generated
from tests.manual import DOCS, PAGES, name_of, shown_commands

each_page = pytest.mark.parametrize("page", PAGES, ids=name_of)


def anchors(page):
    headings = re.findall(r"(?m)^#+ (.*)", page.read_text())
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@each_page
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors(target), f"{path}#{anchor}"


@each_page
def test_shown_commands_have_real_options(page):
    commands = generated.commands()
    for line in shown_commands(page):
        _, name, *words = shlex.split(line.partition(" -- ")[0], comments=True)
        known = {flag for parameter in commands[name].params for flag in parameter.opts}
        assert {word.partition("=")[0] for word in words if re.match("--[a-z]", word)} <= known, (
            line
        )


@pytest.mark.needs("sklearn", "matplotlib")
def test_the_quick_start_runs(project):
    shutil.copy(DOCS / "examples/digits/train.py", project.root)
    project.commit()
    printed = [project.shell(line).stdout for line in shown_commands(DOCS / "quick-start.md")]
    assert "train-model-mlp − train, paired by seed" in printed[2]
    assert (project.root / "figure.pdf").read_bytes().startswith(b"%PDF")


def test_every_command_has_an_example_and_explains_its_arguments():
    for name, command in generated.commands().items():
        assert f"seedrun {name}" in command.help
        assert all(parameter.help for parameter in command.params), name


def test_generated_documents_are_current():
    stale = [
        path for path, text in generated.documents().items() if (DOCS / path).read_text() != text
    ]
    assert not stale, "run: python -m tests.generated"


def test_the_shell_completes_experiment_names(folder):
    for name in ("mixup", "mixup-strong", "base"):
        folder.seedrun("exec", "--seeds", "0", "--name", name, "--", "true")
    for command in ("show", "report", "verify", "diff", "clean"):
        typed = {"COMP_WORDS": f"seedrun {command} mi", "COMP_CWORD": "2"}
        offered = folder.seedrun(env=typed | {"_SEEDRUN_COMPLETE": "complete_bash"}).stdout
        assert offered.split() == ["mixup", "mixup-strong"]
