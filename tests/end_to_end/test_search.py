import re
import shlex

import pytest

from tests.scripts import script

# 0.1 has the best single seed, 0.2 the best mean, and 0.3 the best test score.
MODEL = """
lr = sys.argv[2]
assert (lr, seed) != ("0.4", 1)
scores = {"0.1": [0.99, 0.05], "0.2": [0.7, 0.8], "0.3": [0.5, 0.6], "0.4": [1, 1]}
print("val_acc:", scores[lr][seed % 2])
print("val_loss:", lr)
print("test_acc:", 0.4242 + float(lr))
"""
HELD_OUT_VALUE = r"\b0\.\d242"
TRAIN = "--", "python", "train.py", "--lr", "{lr}"


@pytest.fixture
def folder(folder):
    folder.write("train.py", script(MODEL))
    return folder


def test_a_search_ranks_by_the_mean_and_ends_with_a_command_on_fresh_seeds(folder):
    done = folder.seedrun("exec", "--seeds", "0-1", "--grid", "lr=0.1,0.2,0.3", *TRAIN)
    assert [line.split()[:2] for line in done.stdout.splitlines()[3:6]] == [
        ["1", "0.2"],
        ["2", "0.3"],
        ["3", "0.1"],
    ]
    assert not re.search(HELD_OUT_VALUE, done.stdout + done.stderr)
    assert "search" in folder.seedrun("report", code=3).stderr

    final = shlex.split(done.stdout.splitlines()[-1])
    assert final == ["seedrun", "exec", "--seeds", "2-6", "--", "python", "train.py", "--lr", "0.2"]
    folder.run(*final)
    summaries = folder.json("report", "--metric", "val_acc")["summaries"]
    assert [(each["experiment"], list(each["values"])) for each in summaries] == [
        ("train-lr-0.2", ["2", "3", "4", "5", "6"])
    ]


def test_a_configuration_with_a_failed_seed_cannot_win(folder):
    result = folder.json("exec", "--seeds", "0-1", "--grid", "lr=0.4,0.3", *TRAIN, code=1)
    assert [(each["values"], each["problem"]) for each in result["standings"]] == [
        ({"lr": "0.3"}, None),
        ({"lr": "0.4"}, "seed 1 failed"),
    ]
    assert "AssertionError" in folder.seedrun("show", "train-lr-0.4", "--log").stdout
    assert not re.search(
        HELD_OUT_VALUE, folder.seedrun("show", "train-lr-0.3", "--seed", "0").stdout
    )


def test_two_names_one_seed_and_a_chosen_metric(folder):
    grids = "--grid", "lr=0.3,0.2", "--grid", "note=a b,$(c)"
    result = folder.json("exec", "--seeds", "0", "--minimize", "val_loss", *grids, *TRAIN, "{note}")
    assert [each["mean"] for each in result["standings"]] == [0.2, 0.2, 0.3, 0.3]
    assert result["final"][-2:] == ["0.2", "a b"]


def test_a_search_never_ranks_by_a_held_out_metric(folder):
    command = "exec", "--seeds", "0", "--grid", "a=1,2", "--", "echo", "test_acc: 0.{a}"
    assert "validation" in folder.seedrun(*command, code=3).stderr


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("--grid lr", "no values"),
        ("--grid lr=1,1", "repeated"),
        ("--grid lr=1 --grid lr=2", "twice"),
        ("--grid lr=1 --grid wd=2", "no {wd}"),
        ("--grid seed=1,2", "cannot be searched"),
        ("--grid lr=1 --maximize test_acc", "held out"),
        ("--maximize val_acc", "with --grid"),
        ("--grid lr=" + ",".join(map(str, range(1001))), "1,001 configurations"),
        ("--grid lr=1,2 -j2 --metrics-file {seed}.json", "would share"),
    ],
)
def test_bad_grids_run_nothing(folder, options, cause):
    assert cause in folder.seedrun("exec", *options.split(), *TRAIN, code=2).stderr
    assert not (folder.root / ".seedrun").exists()


def test_what_a_plan_holds_out_stays_hidden_in_show(folder):
    plan = """
        held_out = "val_loss"
        [search]
        command = "python train.py --lr {lr}"
        grid = { lr = [0.1, 0.2] }
    """
    folder.write("seedrun.toml", plan)
    assert folder.json("run", "--search")["hidden"] == ["val_loss"]
    assert list(folder.runs("train-lr-0.1")[0]["metrics"]) == ["val_acc", "test_acc", "score"]
