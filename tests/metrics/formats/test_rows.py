"""Rows are a curve only where a step rises."""

import json

import pytest

from seedrun.metrics.files import Written
from seedrun.metrics.formats import json_file
from seedrun.metrics.formats.choose import read_files

ITEMS = [{"doc_id": i, "q": f"q{i}", "exact_match": i != 3} for i in range(4)]


@pytest.fixture
def read(write):
    def read(name, content, is_named=True):
        return read_files([Written(write(name, content), name, is_named=is_named)])

    return read


def values(readings):
    kept = readings.series.keys() - readings.withheld.keys()
    return {name: list(readings.series[name].values) for name in kept}


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("m.jsonl", "\n".join(map(json.dumps, ITEMS))),
        ("m.json", json.dumps(ITEMS)),
        ("m.json", json.dumps({"results": [{"exact_match": x} for x in (1, 1, 1, 0)]})),
        ("m.csv", "qid,exact_match\n2,1\n0,1\n3,1\n1,0\n"),
        ("m.csv", "step,exact_match\n9,True\n9,True\n9,True\n9,False\n"),
        ("m.csv", "step,exact_match\n9,1\n3,1\n7,1\n2,0\n"),
        ("m.csv", "fold,exact_match\n0,0.5\n1,1.0\n"),
    ],
)
def test_items_are_averaged_only_in_a_named_file(read, name, content):
    named, found = read(name, content), read(name, content, is_named=False)
    assert (values(named), named.problems) == ({"exact_match": [0.75]}, [])
    assert "mean over the rows for exact_match" in named.notes[0]
    assert values(found) == {}


def test_a_row_without_a_number_leaves_no_mean(read):
    readings = read("m.jsonl", '{"acc": 1}\n{"acc": null}\n{"acc": 0}')
    assert values(readings) == {}
    assert "m.jsonl:2: acc is null" in readings.withheld["acc"]


def test_marks_at_several_steps_give_no_value(read):
    assert "acc" in read("m.csv", "step,acc\n1,0\n1,1\n2,1\n2,0\n").withheld


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("m.csv", "step,epoch,acc\n50,1,0.5\n50,2,0.75\n"),
        ("m.jsonl", '{"step": 50, "epoch": 1, "acc": 0.5}\n{"step": 50, "epoch": 2, "acc": 0.75}'),
    ],
)
def test_the_step_is_the_column_that_rises(read, name, content):
    assert read(name, content).series["acc"].points() == ([1, 2], [0.5, 0.75], 2)


def test_rows_with_metrics_of_their_own_are_values(read):
    readings = read("m.jsonl", '{"acc": 0.5, "done": true}\n{"f1": 0.25}', is_named=False)
    assert (values(readings), readings.notes) == ({"acc": [0.5], "f1": [0.25]}, [])


def test_the_last_deliberate_value_counts(write):
    file = Written(write("m.jsonl", '{"acc": 0.5}\n{"acc": 0.75}'), "m.jsonl")
    assert json_file.read(file, deliberate=True).series["acc"].value == 0.75


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("m.json", '{"loss": 0.5, "bbox": [0.31, 0.52]}'),
        ("m.json", '{"epoch": 7, "loss": 0.5, "bbox_ap": [0.31, 0.52]}'),
        ("m.jsonl", '{"loss": 0.5, "bbox_ap": [0.3, 0.5]}\n{"bbox_ap": [0.4, 0.6]}'),
        ("m.csv", 'loss,bbox_ap\n0.5,"[0.31, 0.52]"\n'),
        ("m.csv", "bbox_ap,loss\n[0.31, 0.52, 0.1],0.5\n"),
        ("m.csv", "loss,bbox_ap\n0.5,[0.31 0.52]\n"),
    ],
)
def test_a_list_is_left_out_with_a_note(read, name, content):
    readings = read(name, content)
    assert (values(readings), readings.problems, readings.withheld) == ({"loss": [0.5]}, [], {})
    assert "left out bbox" in readings.notes[0]
