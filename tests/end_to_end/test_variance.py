import random
import statistics
from pathlib import Path

import pytest
from scipy import stats

from seedrun.child._seedrun.streams import derive
from tests.project import levels

EXAMPLE = Path(__file__).parents[2] / "docs/examples/variance/train.py"
MODEL = """
import random, sys, seedrun
split, init = random.Random(seedrun.seed("split")), random.Random(int(sys.argv[1]))
print("score:", 10 * split.random() + init.random() + random.random() / 10)
"""
TRAIN = "--", "python", "train.py", "{seed:init}"


def test_each_stream_is_varied_with_the_rest_held(folder):
    folder.write("train.py", MODEL)
    result = folder.json("variance", "--streams", "split,init,order", "--seeds", "0-3", *TRAIN)

    def spread(stream):
        return statistics.stdev(random.Random(derive(seed, stream)).random() for seed in range(4))

    assert {each["stream"]: each["std"] for each in result["sources"]} == pytest.approx(
        {"split": 10 * spread("split"), "init": spread("init"), "order": 0}
    )
    split = result["sources"][0]
    ends = stats.chi2.ppf([0.975, 0.025], 3)
    assert split["ci"] == pytest.approx(split["std"] * (3 / ends) ** 0.5)
    assert [each["std"] for each in result["floor"]] == [0]
    (finding,) = result["findings"]
    assert "never used the stream order" in finding["message"]

    folder.seedrun("report", code=3)
    folder.seedrun("exec", "--seeds", "0-3", *TRAIN)
    assert folder.json("report")["summaries"][0]["values"] == result["total"][0]["values"]


def test_the_floor_shows_what_no_seed_controls(folder):
    folder.write("train.py", "import os; print('score:', int.from_bytes(os.urandom(4)) / 2**32)")
    done = folder.seedrun("variance", "--seeds", "0-2", "-o", "spread.svg", *TRAIN)
    assert done.stderr.startswith("seedrun: 9 runs are needed")
    (floor,) = (line for line in done.stdout.splitlines() if "floor" in line)
    assert float(floor.split()[2]) > 0
    assert "nothing (floor)" in (folder.root / "spread.svg").read_text()


def test_runs_that_resume_from_each_other_are_refused(folder):
    resuming = """
        import os
        old = float(open("checkpoint.txt").read()) if os.path.exists("checkpoint.txt") else 0
        open("checkpoint.txt", "w").write(str(old + 1))
        print("score:", old)
    """
    folder.write("train.py", resuming)
    result = folder.json("variance", "--seeds", "0-2", *TRAIN, code=3)
    assert (result["sources"], levels(result)) == ([], {"shared-output": "error"})


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("", "--streams"),
        ("--streams a --seeds 0", "One seed"),
        ("--streams a -o x.txt", "figure"),
        ("--streams a --seeds 0-99999", "100,000"),
    ],
)
def test_bad_usage(folder, options, cause):
    assert cause in folder.seedrun("variance", *options.split(), "--", "true", code=2).stderr


@pytest.mark.needs("torch", "sklearn")
def test_the_torch_example(folder):
    options = "--streams", "split,init,order", "--seeds", "0-2", "--warm"
    result = folder.json("variance", *options, "--", "python", EXAMPLE)
    assert [each["std"] > 0 for each in result["sources"]] == [True] * 3
    assert (result["floor"][0]["std"], result["findings"]) == (0, [])
