"""Which runs are pooled: joining, repeats, changed inputs and resuming."""

import shutil

import pytest

from tests.project import Project, levels
from tests.scripts import script

TRAIN = "--", "python", "train.py"


def revision(project, name="train"):
    return project.json("show", name)["revision"]


def seeds_run(project, name="train"):
    return [run["seed"] for run in project.runs(name)]


def test_separate_calls_join_and_a_lost_one_shows(project):
    project.write("train.py", script())
    for seed in (0, 2):
        project.seedrun("exec", "--seeds", seed, "--of", "0-2", *TRAIN)
    shown = project.json("show", "train")
    assert (shown["revision"], shown["seeds"]) == (1, [0, 1, 2])
    assert levels(shown)["missing-seeds"] == "error"
    project.seedrun("exec", "--resume", *TRAIN)
    assert seeds_run(project) == [0, 2, 1]


def test_only_what_python_used_decides(project):
    project.write("train.py", script("import model"))
    project.write("model.py", "width = 1")
    project.write("unused.py", "")
    project.seedrun("exec", "--seeds", "0", *TRAIN)
    project.commit()
    project.write("README.md", "Edited.")
    project.write("unused.py", "edited = True")
    project.seedrun("exec", "--seeds", "1", *TRAIN)
    assert seeds_run(project) == [0, 1]
    assert len({run["code"]["checksum"] for run in project.runs("train")}) == 1

    project.write("model.py", "width = 22")
    project.seedrun("exec", "--seeds", "2", *TRAIN)
    assert (revision(project), seeds_run(project)) == (2, [2])
    assert seeds_run(project, "train@1") == [0, 1]
    assert seeds_run(project, "train@" + project.json("show", "train@1")["revision_id"]) == [0, 1]

    project.write("model.py", "width = 1")
    project.seedrun("exec", "--seeds", "3", *TRAIN)
    assert (revision(project), seeds_run(project)) == (1, [0, 1, 3])


def test_only_imported_packages_decide(project):
    project.run("python", "-m", "venv", "--without-pip", "venv")
    (site,) = (project.root / "venv/lib").glob("*/site-packages")

    def install(name, module, version):
        for old in site.glob(f"{name}-*"):
            shutil.rmtree(old)
        project.write(site / f"{name}-{version}.dist-info/RECORD", f"{module}.py,,\n")
        project.write(site / f"{module}.py", "")

    command = "--", "venv/bin/python", "train.py"
    project.write("train.py", script("import short"))
    install("Long_Name", "short", "1.0")
    project.seedrun("exec", "--seeds", "0", "--of", "0-2", *command)
    install("ruff", "ruff", "0.1")
    project.seedrun("exec", "--seeds", "1", *command)
    assert project.runs("train")[1]["environment"]["packages"] == {
        "long-name": "1.0",
        "ruff": "0.1",
    }
    assert project.seedrun("show", "train", "--freeze").stdout == "long-name==1.0\n"
    install("Long_Name", "short", "2.0")
    done = project.seedrun("exec", "--resume", *command, code=3)
    assert "long-name (1.0 → 2.0)" in done.stderr


@pytest.mark.parametrize("command", [("sh", "run.sh"), ("python", "-I", "train.py")])
def test_tracked_files_decide_where_nothing_can_be_observed(project, command):
    project.write("run.sh", "echo score: 1.$SEED; echo $SEED >> results.csv")
    project.write("train.py", script("open('results.csv', 'a').write('x')"))
    project.write("results.csv", "")
    project.write("lib.sh", "a=1")
    project.commit()
    project.seedrun("exec", "--name", "a", "--seeds", "0-1", "--", *command)
    project.write("README.md", "Edited.")
    project.commit()
    project.seedrun("exec", "--name", "a", "--seeds", "2", "--", *command)
    assert seeds_run(project, "a") == [0, 1, 2]
    project.write("lib.sh", "a=2")
    project.seedrun("exec", "--name", "a", "--seeds", "3", "--", *command)
    project.commit()
    project.seedrun("exec", "--name", "a", "--seeds", "4", "--", *command)
    assert seeds_run(project, "a") == [3, 4]


def test_checkouts_at_other_paths_join(project, tmp_path):
    project.write("train.py", script("open('data.csv').read()"))
    project.write("data.csv", "1")
    project.commit()
    project.git("clone", "-q", ".", tmp_path / "clone")
    store = tmp_path / "store"
    for seed, each in enumerate([project, Project(tmp_path / "clone")]):
        each.seedrun("exec", "--store", store, "--seeds", seed, "python", each.root / "train.py")
    assert len(project.runs("train", "--store", store)) == 2


@pytest.mark.parametrize("edited", ["data.csv", "config.yaml"])
def test_another_program_s_edit_during_the_sweep_starts_no_further_seed(project, edited):
    # A shell makes the edit, as the user's editor would, out of the hook's sight.
    edit = f"if seed == 1: os.system('echo >> {edited}')"
    project.write("train.py", script(f"import model; open('data.csv').read()\n{edit}"))
    for name in ("model.py", "data.csv", "config.yaml"):
        project.write(name, "")
    project.commit()
    arguments = "--name", "a", *TRAIN, "config.yaml"
    done = project.seedrun("exec", *arguments, code=3)
    assert edited in done.stdout + done.stderr
    assert seeds_run(project, "a") == [0, 1]
    project.seedrun("report", "a", code=3)


def test_resume_shows_a_change_until_it_is_accepted(project):
    project.write("train.py", script("import model; assert seed < 3 or model.fixed"))
    project.write("model.py", "fixed = False")
    project.seedrun("exec", *TRAIN, code=1)
    project.write("model.py", "fixed = True")
    assert "model.py changed" in project.seedrun("exec", "--resume", *TRAIN, code=3).stderr
    assert len(project.runs("train")) == 5

    project.seedrun("exec", "--resume", "--accept-change", "only a crash fix", *TRAIN)
    assert seeds_run(project) == [0, 1, 2, 3, 4, 3, 4]
    report = project.json("report")
    assert report["summaries"][0]["n"] == 5
    (accepted,) = (f for f in report["findings"] if f["code"] == "change-accepted")
    assert "only a crash fix" in accepted["message"]
    assert "model.py" in accepted["message"]

    project.seedrun("exec", "--resume", *TRAIN)
    assert len(project.runs("train")) == 7
    project.write("model.py", "fixed = 'quite'")
    project.seedrun("exec", "--resume", *TRAIN)
    assert (revision(project), seeds_run(project)) == (2, [0, 1, 2, 3, 4])


def test_resume_checks_variables_and_declared_data(project):
    project.write("train.py", script("os.environ.get('LR')"))
    project.write("data/a.csv", "1")
    options = "exec", "--data", "data", "--of", "0-1"
    project.seedrun(*options, "--seeds", "0", *TRAIN)
    assert "LR" in project.seedrun(*options, "--resume", *TRAIN, env={"LR": "1"}, code=3).stderr
    project.write("data/b.csv", "2")
    assert "data/ changed" in project.seedrun(*options, "--resume", *TRAIN, code=3).stderr


def test_a_seed_cannot_be_redone_but_an_experiment_can(project):
    project.write("train.py", script("print('test_acc:', seed + os.path.exists('lucky'))"))
    project.seedrun("exec", "--seeds", "0-2", *TRAIN)
    project.write("lucky", "")
    project.seedrun("exec", "--seeds", "1", *TRAIN)
    report = project.json("report", "--metric", "test_acc")
    assert report["summaries"][0]["values"] == {"0": 0, "1": 1, "2": 2}
    assert levels(report)["repeat-differs"] == "warning"

    project.seedrun("exec", "--seeds", "0,2", *TRAIN)
    report = project.json("report", "--metric", "test_acc")
    assert report["summaries"][0]["values"] == {"0": 1, "1": 2, "2": 3}
    assert "repeat-differs" not in levels(report)
    (retried,) = (f["message"] for f in report["findings"] if f["code"] == "retried")
    assert "train@1 had test_acc 1 ± 1" in retried


def test_an_identical_redo_is_no_retry(project):
    project.write("train.py", script("print('seconds:', time.time())"))
    for _ in range(2):
        project.seedrun("exec", "--seeds", "0-1", *TRAIN)
    shown = project.json("show", "train")
    assert shown["revision"] == 2
    assert not {"retried", "repeat-differs"} & levels(shown).keys()


@pytest.mark.parametrize("program", ["sh", "python"])
@pytest.mark.parametrize("target", ["out.json", "results"])
def test_a_named_path_that_runs_write_is_no_input(project, program, target):
    project.write("out.json", "old")
    project.write("results/0.txt", "old")
    project.write("results/1.txt", "old")
    path = "$1" if target == "out.json" else "$1/$SEED.txt"
    project.write("sh/main", f"echo $SEED > {path}; echo score: 1.$SEED")
    python_path = f"os.path.expandvars({path.replace('$1', target)!r})"
    project.write("python/main", script(f"open({python_path}, 'w').write(str(seed))"))
    project.commit()
    for seeds in ("0-2", "3-4"):
        project.seedrun("exec", "--name=a", "--seeds", seeds, program, f"{program}/main", target)
    runs = project.runs("a")
    assert len(runs) == 5
    assert not [data for run in runs for data in run["data"] if data["path"] == target]


def test_a_cache_written_into_declared_data_stops_nothing(project):
    project.write("data/raw.csv", "1")
    project.write("train.py", script("pathlib.Path(f'data/cache{seed}').write_text('x')"))
    project.seedrun("exec", "--data", "data", "--seeds", "0-2", *TRAIN)
    project.write("data/raw.csv", "2")
    project.seedrun("exec", "--data", "data", "--seeds", "3", *TRAIN)
    assert seeds_run(project) == [3]


@pytest.mark.parametrize("call", ["subprocess.run(['sh', 'sim.sh'])", "os.system('./sim.sh 1')"])
def test_a_program_that_the_script_starts_is_its_code(project, call):
    project.write("train.py", script(call))
    for seed in range(2):
        project.write("sim.sh", f"#!/bin/sh\n# Version {seed}.").chmod(0o755)
        project.seedrun("exec", "--seeds", seed, *TRAIN)
    assert seeds_run(project) == [1]
