"""What a newcomer types first, and gets wrong."""

import shutil

import pytest

from seedrun.cli import COMMANDS

SCRIPT = "sh", "-c", "echo acc: 0.$SEED"


@pytest.mark.parametrize("flag", ["--seeds=0-2", "--dry-run"])
def test_an_option_after_the_command_needs_the_separator(folder, flag):
    assert "Move it before" in folder.seedrun("exec", *SCRIPT, flag, code=2).stderr
    folder.seedrun("exec", "--name", "a", "--seeds", "0", "--", *SCRIPT, flag)
    assert folder.runs("a")[0]["template"][-1] == flag


def test_seeds_with_spaces(folder):
    assert "--seeds 0,1,2" in folder.seedrun("exec", "--seeds", 0, 1, "--", *SCRIPT, code=2).stderr


@pytest.mark.skipif(not shutil.which("Rscript"), reason="R is not installed")
def test_seeds_cannot_be_overridden_in_r(folder):
    done = folder.seedrun("exec", "--override-seeds", "--", "Rscript", "-e", "set.seed(1)", code=2)
    assert "SEED" in done.stderr


def test_a_warning_about_several_experiments_is_said_once(folder):
    folder.write("r.csv", "name,seed,acc\na,0,1\na,1,2\na,2,4\nb,0,2\nb,1,5\nb,2,4\n")
    assert folder.seedrun("report", "r.csv", "-o", "t.tex").stderr.count("few-seeds") == 1


@pytest.mark.parametrize("command", [[], *([name] for row in COMMANDS.values() for name in row)])
def test_help_shows_no_value_for_a_switch_and_no_doubled_brackets(folder, command):
    text = folder.seedrun(*command, "--help").stdout
    assert "Example" in text
    assert not any(mark in text for mark in ("<bool>", "<list[", "[[", "...]...", "...}"))
