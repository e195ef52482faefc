"""Editing the source changes nothing for a sweep that has started."""

import json
import subprocess
import textwrap
from pathlib import Path

import pytest

from tests.project import levels, wait_for

TRAIN = """
    import inspect, json, multiprocessing, os, pkgutil, random, time
    marks = os.environ["MARKS"]
    if __name__ == "__main__" and os.environ["SEED"] == "0":
        os.mkdir(marks + "/started")
        while not os.access(marks + "/edited", os.F_OK):
            time.sleep(0.01)
    import parts, parts.model
    def work(): return parts.model.BONUS + 100
    if __name__ == "__main__":
        assert "BONUS = 1" in inspect.getsource(parts.model) and os.path.exists("parts/model.py")
        assert [module.name for module in pkgutil.iter_modules(parts.__path__)] == ["model"]
        assert __spec__ is None and __file__.endswith("train.py")
        with multiprocessing.get_context("spawn").Pool(1) as pool:
            bonus = pool.apply(work)
        print("bonus:", bonus + json.load(open("config.json"))["bonus"])
        print("acc:", random.random())
"""
EDITS = {
    "edit": "sed -i s/100/200/ train.py; sed -i s/1/2/ parts/model.py config.json;"
    " python -c 'import parts.model'",
    "delete": "rm -r train.py parts config.json",
    "switch": "git checkout -qb other; git mv parts/model.py parts/net.py; echo > train.py;"
    " git commit -qam other",
}


def write_project(project, train=TRAIN):
    project.write("train.py", train)
    project.write("parts/__init__.py", "")
    project.write("parts/model.py", "BONUS = 1\n")
    project.write("config.json", '{"bonus": 10}')


def sweep_while(project, edit, *words):
    marks = project.root.parent
    words = "exec", "--name", "a", "--seeds", "0-1", *(words or ("--", "python", "train.py"))
    process = project.start(*words, env={"MARKS": str(marks)}, stderr=subprocess.STDOUT)
    wait_for(lambda: (marks / "started").exists() or process.poll() is not None)
    project.run("sh", "-ec", edit)
    (marks / "edited").touch()
    return process.communicate(timeout=60)[0].decode(), process.returncode


def assert_unchanged(project, outcome):
    said, code = outcome
    assert code == 0, said
    first, second = project.runs("a")
    assert first["metrics"]["bonus"] == second["metrics"]["bonus"] == 111
    assert first["inputs"].items() ^ second["inputs"].items() == set()
    assert first["code"] == second["code"]
    assert said.count("keeps the earlier version") == 1
    assert not list(project.root.glob(".seedrun/snapshots/*"))


@pytest.mark.parametrize("edit", EDITS)
def test_committed_source(project, edit, script_python):
    write_project(project)
    project.commit()
    assert_unchanged(project, sweep_while(project, EDITS[edit]))


def test_source_outside_git_and_the_next_plain_run(folder):
    write_project(folder)
    words = "--", "python", "train.py", "config.json"
    assert_unchanged(folder, sweep_while(folder, EDITS["edit"], *words))
    assert folder.run("python", "-c", "import parts.model as m; print(m.BONUS)").stdout == "2\n"


def test_a_warm_sweep(project):
    write_project(project, "import yaml" + textwrap.dedent(TRAIN))
    project.commit()
    words = "--warm", "--", "python", "train.py"
    assert_unchanged(project, sweep_while(project, EDITS["edit"], *words))
    assert all(run["start"]["warm"] for run in project.runs("a"))


def test_under_a_wrapper_only_python_files_are_served(project):
    write_project(project)
    project.commit()
    words = "--", "sh", "-c", "python train.py"
    assert_unchanged(project, sweep_while(project, "sed -i s/1/2/ parts/model.py", *words))


def test_an_editable_install_that_is_not_on_the_path(project):
    library = project.write("../library/mine.py", "BONUS = 1\n").parent.resolve()
    record = {"url": library.as_uri(), "dir_info": {"editable": True}}
    for name, text in {
        "direct_url.json": json.dumps(record),
        "INSTALLER": "pip",
        "METADATA": "",
    }.items():
        project.write(f"../site-packages/mine-1.dist-info/{name}", text)
    project.env["PYTHONPATH"] = str(library.parent / "site-packages")
    # Setuptools finds such a package with a finder of its own.
    project.write(
        "train.py",
        f"""
        import os, sys
        os.system("sed -i s/1/2/ ../library/mine.py")
        sys.path.append("{library}")
        import mine
        print("acc:", mine.BONUS)
        """,
    )
    runs = project.json("exec", "--seeds", "0-1", "--", "python", "train.py")["runs"]
    assert [run["metrics"]["acc"] for run in runs] == [1, 1]


def test_a_traceback_shows_the_line_that_ran(project):
    write_project(project, TRAIN + "        assert not bonus  # as it was\n")
    project.commit()
    sweep_while(project, "sed -i 's/as it was/as it is/' train.py")
    for run in project.runs("a"):
        assert "# as it was" in Path(run["directory"], "stderr.log").read_text()


def test_a_run_reads_what_it_has_written(project):
    project.write("out.json", "0")
    project.write(
        "train.py",
        """
        import json, os, pathlib
        pathlib.Path("out.json").write_text(str(1 + int(os.environ["SEED"])))
        print("acc:", json.load(open("out.json")))
        """,
    )
    project.commit()
    runs = project.json("exec", "--seeds", "0-1", "--", "python", "train.py")["runs"]
    assert [run["metrics"]["acc"] for run in runs] == [1, 2]


SIMPLE = "import random\nprint('acc:', random.random())\n"


def run(project, seeds, *flags, **options):
    words = "--name", "a", "--seeds", seeds, *flags, "--", "python", "train.py"
    return project.json("exec", *words, **options)


def test_comments_and_layout_are_the_same_code_and_docstrings_are_not(project):
    project.write("train.py", SIMPLE)
    run(project, "0-1")
    project.write("train.py", "# A remark.\n\n" + SIMPLE.replace("'", '"'))
    assert "stale" not in levels(project.json("report"))
    assert [each["seed"] for each in run(project, "0-2", "--resume")["runs"]] == [0, 1, 2]
    project.write("train.py", '"""Trains."""\n' + SIMPLE)
    assert levels(project.json("report"))["stale"] == "note"
    assert "(stale)" in project.seedrun("list").stdout


def test_a_recheck_carries_the_runs_over(project):
    project.write("train.py", SIMPLE)
    run(project, "0-2")
    project.write("train.py", SIMPLE + "def unused(): pass\n")
    done = run(project, "0-4", "--resume", "--recheck")
    assert (done["revision"], [each["seed"] for each in done["runs"]]) == (1, [0, 1, 2, 3, 4])
    assert levels(project.json("report")) == {"carried-over": "note", "dirty-code": "note"}
    assert "carried over, checked on seed 0" in " ".join(project.seedrun("audit").stdout.split())
    run(project, "0-4", "--resume", "--recheck")
    assert len(list(project.root.glob(".seedrun/runs/a/*"))) == 6
    project.seedrun("exec", "--name", "b", "--", "python", "train.py")
    assert "confounded" not in levels(project.json("report"))


def test_verify_carries_the_runs_over(project):
    project.write("train.py", SIMPLE)
    run(project, "0-2")
    project.write("train.py", SIMPLE + "def unused(): pass\n")
    assert "carried over" in project.seedrun("verify", "a").stderr
    found = levels(project.json("report"))
    assert ("stale" in found, found["carried-over"]) == (False, "note")
    assert [each["seed"] for each in run(project, "0-3", "--resume")["runs"]] == [0, 1, 2, 3]


@pytest.mark.parametrize(
    ("before", "after"),
    [(SIMPLE, SIMPLE.replace("())", "() + 1)")), ("print('acc: 1')", "print('acc:', 1)")],
    ids=["other results", "too coarse"],
)
def test_a_recheck_that_shows_nothing_starts_a_new_revision(project, before, after):
    project.write("train.py", before)
    run(project, "0-2")
    project.write("train.py", after)
    done = run(project, "0-2", "--resume", "--recheck")
    assert (done["revision"], [each["seed"] for each in done["runs"]]) == (2, [0, 1, 2])
    assert not levels(done).keys() & {"carried-over", "retried", "repeat-differs"}
