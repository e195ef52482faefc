"""With no --data or --env, what a Python script read still keeps its runs apart."""

import hashlib

import pytest


@pytest.fixture
def script(folder):
    folder.write("data/train.csv", "1,2\n")
    folder.write("data/unread.csv", "3,4\n")
    folder.write(
        "train.py",
        """
        import os, random, numpy
        rate = float(os.environ.get("LR", 1))
        print("acc:", rate * numpy.loadtxt("data/train.csv", delimiter=",")[0] * random.random())
        """,
    )
    return folder


def run(script, seeds, *flags, **options):
    return script.seedrun("exec", "--seeds", seeds, *flags, "--", "python", "train.py", **options)


def pooled(script):
    return [run["seed"] for run in script.runs("train")]


def test_the_files_read_are_checksummed(script):
    run(script, "0")
    expected = "sha256:" + hashlib.sha256(b"1,2\n").hexdigest()
    data = script.runs("train")[0]["data"]
    assert [(entry["path"], entry["checksum"]) for entry in data] == [("data/train.csv", expected)]


@pytest.mark.needs("datasets")
def test_a_file_that_datasets_has_cached_is_still_an_input(script, tmp_path):
    script.write(
        "train.py",
        """
        import datasets, random
        datasets.load_dataset("csv", data_files="data/more.csv")
        print("acc:", random.random())
        """,
    )
    script.write("data/more.csv", "a,b\n1,2\n")
    run(script, "0-1", env={"HF_HOME": str(tmp_path / ".cache"), "HF_HUB_OFFLINE": "1"})
    for each in script.runs("train"):
        assert [entry["path"] for entry in each["data"]] == ["data/more.csv"]


def test_only_a_file_that_was_read_splits_the_runs(script):
    run(script, "0")
    script.write("data/unread.csv", "5,6\n")
    run(script, "1")
    assert pooled(script) == [0, 1]
    script.write("data/train.csv", "7,8\n")
    run(script, "2")
    assert pooled(script) == [2]


def test_only_a_variable_that_was_read_splits_the_runs(script):
    run(script, "0", env={"LR": "0.1", "UNREAD": "a"})
    run(script, "1", env={"LR": "0.1", "UNREAD": "b"})
    assert pooled(script) == [0, 1]
    run(script, "2", env={"LR": "0.2"})
    assert pooled(script) == [2]


def test_resume_checks_them(script):
    run(script, "0", "--of", "0-1", env={"LR": "0.1"})
    assert "LR" in run(script, "0-1", "--resume", env={"LR": "0.2"}, code=3).stderr


@pytest.mark.parametrize("command", [["sh", "run.sh"], ["./run"], ["sh", "-c", "echo acc: 0.$LR"]])
def test_a_variable_that_a_shell_expands_splits_the_runs(project, command):
    project.write("run.sh", "echo acc: 0.${LR:-1}$SEED $HOSTNAME\n")
    project.write("run", "#!/usr/bin/env sh\necho acc: 0.$LR$SEED\n").chmod(0o755)
    for seed, env in enumerate([{}, {"HOSTNAME": "other", "UNUSED": "1"}, {"LR": "5"}]):
        project.seedrun("exec", "--name", "a", "--seeds", seed, "--", *command, env=env)
    assert [[run["seed"] for run in project.runs(name)] for name in ("a@1", "a@2")] == [[0, 1], [2]]


def test_a_committed_store_is_no_input(project):
    project.write("results/notes.txt", "A folder with files of its own is not ignored.")
    project.env["SEEDRUN_STORE"] = "results"
    for seed in range(3):
        project.seedrun("exec", "--name", "a", "--seeds", seed, "--", "sh", "-c", "echo acc: $SEED")
        project.commit()
        if seed == 1:
            project.seedrun("clean", "a")
    assert [run["seed"] for run in project.runs("a")] == [0, 1, 2]


def test_a_file_named_in_shell_code_behind_a_launcher(folder):
    folder.write("data.txt", "1")
    command = "nice", "sh", "-e", "-c", "cat < data.txt"
    folder.seedrun("exec", "--name", "a", "--seeds", "0", "--", *command)
    assert [entry["path"] for entry in folder.runs("a")[0]["data"]] == ["data.txt"]


def test_a_file_that_a_wrapper_makes_for_each_seed_gets_the_remedy(folder):
    folder.write("train.py", "print('acc:', open('split.txt').read())")
    folder.write("run.sh", "echo $SEED > split.txt; python train.py")
    done = folder.seedrun("exec", "--format", "json", "--", "sh", "run.sh", code=3)
    assert "belongs under {dir}" in done.stdout
