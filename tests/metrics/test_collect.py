import subprocess
import sys

import pytest

from seedrun.errors import SeedrunError
from seedrun.metrics.collect import collect
from seedrun.metrics.patterns import parse_pattern
from tests.metrics.values import last


def test_order_of_trust(run):
    collected = run(
        "a: 4.0 b: 4.0 c: 4.0 d: 4.0\ngot 3\n",
        own='{"a": 1}',
        files={"m.csv": "a,b\n2,2\n"},
        patterns=[f"{name}=got (\\d)" for name in "abc"],
    )
    assert last(collected) == {"a": 1, "b": 2, "c": 3, "d": 4}
    wheres = [source.where for source in collected.sources.values()]
    assert wheres == ["SEEDRUN_METRICS:1", "m.csv:2", "stdout.log:2", "stdout.log:1"]


def test_absent_files_are_no_problem(tmp_path):
    assert collect([tmp_path / "stdout.log"], tmp_path / "own", [], []) == ({}, {}, [], [])


def test_a_malformed_file_lets_nothing_less_trusted_pass(run):
    collected = run("acc: 0.1\n", own='{"f1": 1}', files={"m.jsonl": '{"acc": 0.5}\n{"acc": 0.'})
    assert last(collected) == {"f1": 1}
    assert collected.problems[0].startswith("m.jsonl:2 is not valid JSON")


@pytest.mark.parametrize("value", ['"high"', "null", "true", '["a"]'])
def test_a_value_that_is_no_number_is_named_and_not_replaced(run, value):
    collected = run("acc: 0.1\n", own=f'{{"acc": 0.5}}\n{{"acc": {value}, "f1": 1}}\n')
    assert last(collected) == {"f1": 1}
    assert collected.problems == [f"SEEDRUN_METRICS:2: acc is {value}, which is not a number."]


@pytest.mark.parametrize(
    ("pattern", "value"),
    [
        (r"m=got (\S+)", 0.75),
        (r"m=top-1 \d+", 71),
        (r"m=right (\S+)", 0.25),
        (r"m=^(\d+)$", 12),
        (r"m=(?:x=(\d)|y=(\d))", 2),
    ],
)
def test_patterns(run, pattern, value):
    text = "got 0.5\n\x1b[1mgot\x1b[0m 0.75,\ntop-1 71\nright 1/4\n12\nx=1\ry=2\n"
    assert last(run(text, patterns=[pattern], printed=False)) == {"m": value}


def test_a_pattern_reads_whole_numbers_anywhere_in_a_long_line(run):
    text = "".join(f"v={i}.25 " for i in range(2000))
    curve = run(text, patterns=[r"m=v=([\d.]+)"], printed=False).curves["m"]
    assert curve.values == [i + 0.25 for i in range(2000)]


def test_a_pattern_that_misses_says_so_and_is_not_replaced(run):
    collected = run("acc: 0.9\n", patterns=[r"acc=final (\S+)"])
    assert last(collected) == {}
    assert "No printed line matches" in collected.problems[0]


@pytest.mark.parametrize("text", ["acc", "=x", "acc=", "acc=(", "acc=a{99999999999999999999}"])
def test_bad_pattern(text):
    with pytest.raises(SeedrunError, match="--metric"):
        parse_pattern(text)


def test_importing_loads_no_reader():
    code = "import sys, seedrun.metrics.collect; print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not [name for name in modules if "numpy" in name or "metrics.printed" in name]


def test_a_clock_before_an_object_is_no_heading(run):
    printed = "[19:02:41] {'return': 1.5}\n[19:02:43] {'return': 2.5}\n"
    assert run(printed).curves["return"].values == [1.5, 2.5]


def test_a_tensor_in_a_cell_is_its_number(run):
    table = "epoch,acc\n0,tensor(11.5)\n1,\"tensor(26.5000, device='cuda:0')\"\n"
    assert run(files={"log.csv": table}).curves["acc"].values == [11.5, 26.5]
