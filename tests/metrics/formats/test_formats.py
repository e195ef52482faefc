import sys

import pytest

from seedrun.metrics.collect import collect
from tests.metrics.values import last, written


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("m.jsonl", '{"step": 10, "acc": 0.5}\n\n{"step": 20, "acc": 0.75}'),
        ("m.json", '\ufeff[\n {"epoch": 20, "acc": 0.75},\n {"epoch": 10, "acc": 0.5}\n]'),
        ("m.txt", '{\n "step": 10,\n "acc": 0.5\n}{\n "step": 20,\n "acc": 0.75\n}'),
        ("m.csv", "step,acc\n10,0.5\n20,0.75\n30,\n"),
        ("m.csv", "Results\r\n\r\nStep;Acc\r\n10;0,5\r\nStep;Acc\r\n20;0,75\r\n"),
        ("m.log", "step\tmetric\tvalue\n10\tacc\t0.5\n20\tacc\t0.75\n"),
        ("m.log", "step 10: acc=0.5\nstep 20: acc=0.75\n"),
        ("m.log", "Loading data, please wait\nstep 10, acc=0.5\nstep 20, acc=0.75\n"),
    ],
)
def test_curve(run, name, content):
    collected = run(files={name: content})
    assert collected.problems == []
    assert {n: (c.steps, c.values) for n, c in collected.curves.items()} == {
        "acc": ([10, 20], [0.5, 0.75])
    }


def test_spellings_of_one_split_are_one_curve(run):
    collected = run(files={"m.csv": "step,split,acc\n1,Ｔｅｓｔ,0.25\n2,test,0.5\n3,Test.,0.75\n"})
    assert last(collected) == {"test/acc": 0.75}


def test_non_finite_values_are_kept(run):
    assert last(run(own='{"a": NaN, "b": "-inf", "c": 1e999}')) == {
        "a": "nan",
        "b": "-inf",
        "c": "inf",
    }


def test_a_history_is_a_curve_but_a_list_by_class_is_not(run):
    collected = run(files={"m.json": '{"loss": [0.5, 0.25], "per_class_acc": [0.1, 0.9]}'})
    assert last(collected) == {"loss": 0.25}


def test_a_number_in_quotes_is_read_and_named(run):
    collected = run(own='{"acc": "0.93"}')
    assert last(collected) == {"acc": 0.93}
    assert "acc is a string" in collected.problems[0]


@pytest.mark.parametrize(
    ("name", "content", "problem"),
    [
        ("m.csv", "step,acc,loss\n1,0.5,0.5\n2,0.7", "m.csv:3 has 2 cell(s)"),
        ("m.csv", "step,acc\n1,0.5\n2,about 0.7\n", "m.csv:3: acc is 'about 0.7'"),
        ("m.csv", "0.5,0.7\n", "m.csv has no header"),
        ("m.csv", "seed,acc\n0,0.5\n1,0.7\n", "m.csv:3 holds the results of more than one seed"),
        ("m.json", '{\n"acc": 0.5,\nloss}', "m.json:3 is not valid JSON"),
        ("m.json", "0.5", "m.json:1 is not a JSON object"),
        ("m.json", "[" * 100_000, "m.json:1 is nested too deeply"),
        ("m.json", b"\xff\xfe{", "m.json is not UTF-8"),
    ],
    ids=range(8),
)
def test_malformed(run, name, content, problem):
    collected = run("acc: 0.1\n", files={name: content})
    assert "acc" not in collected.curves
    assert collected.problems[0].startswith(problem)


def test_of_two_files_the_later_step_counts(run):
    files = {"a.json": '{"step": 10, "acc": 0.7}', "b.json": '{"step": 9, "acc": 0.5}'}
    assert last(run(files=files)) == {"acc": 0.7}


def test_files_that_disagree_give_no_value(run):
    collected = run(files={"a.json": '{"acc": 0.7}', "b.json": '{"acc": 0.5}'})
    assert last(collected) == {}
    assert "0.7 in a.json:1 but 0.5 in b.json:1" in collected.problems[0]


def write_events(folder, value):
    from tensorboard.summary import Writer

    writer = Writer(str(folder))
    writer.add_scalar("epoch_loss", value, step=3)
    writer.close()
    return next(folder.iterdir())


@pytest.mark.needs("tensorboard")
def test_event_folders_for_splits_stay_apart(tmp_path):
    write_events(tmp_path / "train", 0.25)
    write_events(tmp_path / "validation", 0.5)
    collected = collect([], None, written(tmp_path), [])
    assert last(collected) == {"train/epoch_loss": 0.25, "validation/epoch_loss": 0.5}


@pytest.mark.needs("tensorboard")
def test_events_cut_short(tmp_path):
    path = write_events(tmp_path / "run", 0.25)
    path.write_bytes(path.read_bytes() + path.read_bytes()[:20])
    collected = collect([], None, written(path), [])
    assert last(collected) == {"epoch_loss": 0.25}
    assert "cut short at record 3" in collected.problems[0]


def test_events_without_the_extra(run, monkeypatch):
    monkeypatch.setitem(sys.modules, "tensorboard.compat.proto.event_pb2", None)
    assert "seedrun[tensorboard]" in run(files={"events.out.tfevents.1": "x"}).problems[0]
