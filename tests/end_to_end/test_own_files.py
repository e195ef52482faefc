"""What seedrun itself wrote is no input of a run, even where git tracks it."""

import pytest

from seedrun.capture.own_files import MOST_OPENED
from seedrun.commands.output import FIGURE_SUFFIXES
from seedrun.render.formats import FORMATS
from tests.project import levels


@pytest.fixture
def project(project):
    project.write("run.sh", "echo acc: 0.9$SEED")
    project.commit()
    return project


def record(project, name, *arguments):
    words = "--name", name, "--seeds", "0-2", "--", "sh", "run.sh", *arguments
    return project.json("exec", *words)["runs"][-1]


def files_of(run):
    return {key for key in run["inputs"] if not key.startswith(("option:", "variable:"))}


def test_a_baseline_that_is_exported_again_confounds_nothing(project):
    for _ in range(2):
        record(project, "base")
        project.seedrun("export", "base", "-o", "baseline.json")
        project.commit()
    # As in CI, where only the checkout tells what the file is.
    project.run("rm", "-r", ".seedrun")
    record(project, "new")
    assert "confounded" not in levels(project.json("report", "baseline.json", "new"))


@pytest.mark.needs("matplotlib", "jinja2")
def test_no_report_in_any_format_is_an_input(project):
    before = files_of(record(project, "a"))
    for suffix in (*filter(None, FORMATS.values()), *FIGURE_SUFFIXES):
        project.seedrun("report", "-o", f"paper/report{suffix}")
    project.write("kept.bundle", project.seedrun("export").stdout)
    project.commit()
    assert files_of(record(project, "b")) == before


def test_a_bundle_is_found_beside_a_large_data_set_and_counts_once_named(project):
    record(project, "a")
    project.seedrun("export", "-o", "results/old/a.json")
    for number in range(MOST_OPENED + 1):
        project.write(f"data/{number}.json", '{"about": {"bundle": "seedrun"}}')
    project.commit()
    used = files_of(record(project, "b"))
    assert "tracked:data/0.json" in used and not any("a.json" in key for key in used)
    assert "config:results/old/a.json" in files_of(record(project, "c", "results/old/a.json"))


def test_a_bundle_that_is_exported_again_is_no_edit_and_stays_out_of_the_next(project):
    for _ in range(2):
        project.commit()
        record(project, "a")
        project.seedrun("export", "-o", "a.json")
    assert project.git("status", "--short") == "M a.json"
    code = record(project, "a")["code"]
    assert (code["dirty"], code["patch"]) == (False, None)
