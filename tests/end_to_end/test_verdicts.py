"""`report`, `power` and `lottery` through the installed command."""

import json

import pytest
from pytest import approx

from tests.made_results import BASE, GAIN, NOISE
from tests.project import levels

TRAIN = """
    import os, random, sys
    seed = int(os.environ["SEED"])
    open(sys.argv[2]).read()
    print(f"The run got {random.Random(seed).random():.5f} of them right")
    print(f"acc: {float(sys.argv[1]) + random.Random(f'{seed}{sys.argv[1]}').random() / 100:.5f}")
"""


@pytest.fixture
def table(folder):
    sides = {"base": BASE, "gain": GAIN, "noise": NOISE, "lone": [0.99]}
    rows = [f"{name},{seed},{v}" for name, values in sides.items() for seed, v in enumerate(values)]
    folder.write("r.csv", "\n".join(["name,seed,acc", *rows]))
    return folder


def train(project, name, level, data="data.csv"):
    project.seedrun(
        "exec", "--seeds", "0-2", "--name", name, "--", "python", "train.py", level, data
    )


@pytest.mark.parametrize(
    ("arguments", "code"),
    [
        ("", 0),
        ("--only base --only gain --require better", 0),
        ("--only base --only noise --require better", 1),
        ("--only base --only noise --require not-worse --margin 0.01", 0),
        ("--only gain --against 0.9 --require better", 0),
        ("--only gain --against 0.9 --require better --minimize acc", 1),
        ("--require not-worse --margin 1", 3),
        ("--only base --only lone", 3),
    ],
)
def test_exit_codes(table, arguments, code):
    assert "findings" in table.json("report", "r.csv", *arguments.split(), code=code)


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("report --against 1,2", "MEAN,STD,N"),
        ("report --against nan", "MEAN,STD,N"),
        ("report --against 1 --baseline gain", "give one"),
        ("report --margin inf", "--margin"),
        ("report --baseline bass", "did you mean 'base'"),
        ("report --maximize acc --minimize acc", "pick one"),
        ("report --allow-differs dta", "did you mean 'data'"),
        ("report --task x", "no task"),
        ("report -o r.docx", "--format"),
        ("report -o r.csv", "overwrite"),
        ("power --power 80", "0.999"),
        ("power --effect 0", "above 0"),
        ("lottery --size 5", "4 or less"),
    ],
)
def test_wrong_usage_is_one_sentence(table, arguments, words):
    done = table.seedrun(*arguments.split(), "r.csv", code=2)
    assert words in done.stderr and not done.stdout


def test_the_suffix_picks_the_format_and_refusals_are_still_said(table):
    done = table.seedrun("report", "r.csv", "-o", "out/r.json")
    assert not done.stdout and "single-seed" in done.stderr
    assert json.loads((table.root / "out/r.json").read_text()) == table.json("report", "r.csv")


def test_colour_only_where_it_is_wanted(table):
    def coloured(**env):
        return "\x1b[" in table.seedrun("report", "r.csv", env={"TERM": "xterm", **env}).stdout

    assert coloured(FORCE_COLOR="1")
    assert not coloured() and not coloured(FORCE_COLOR="1", NO_COLOR="1")


def test_a_plain_report_loads_no_plotting_library(table):
    imports = table.seedrun("report", "r.csv", env={"PYTHONPROFILEIMPORTTIME": "1"}).stderr
    assert "scipy.special" in imports
    assert not any(name in imports for name in ("matplotlib", "jinja2", "scipy.stats"))


def test_other_data_fails_a_gate_until_it_is_allowed(project):
    project.write("train.py", TRAIN)
    project.write("data.csv", "1\n")
    project.write("more.csv", "2\n")
    project.commit()
    train(project, "base", 0.5)
    train(project, "same", 0.7)
    train(project, "moved", 0.7, "more.csv")
    project.write("data.csv", "3\n")
    project.write("train.py", TRAIN + "    edited = True\n")
    train(project, "edited", 0.7)

    same = project.json("report", "base", "same", "--require", "better")
    assert same["differs"] == [] and "confounded" not in levels(same)
    assert same["provenance"][0]["commits"] == [project.git("rev-parse", "HEAD")]
    for name, differs in [("moved", ["data"]), ("edited", ["code", "data"])]:
        gate = "base", name, "--require", "better"
        report = project.json("report", *gate, code=1)
        assert report["differs"] == differs and levels(report)["confounded"] == "warning"
        project.seedrun("report", *gate, "--allow-differs", "data")

    late = project.json("report", "base", "--metric", r"share=got (\S+) of")
    assert [(s["metric"], s["n"]) for s in late["summaries"]] == [("share", 3)]
    assert "no number" in project.seedrun("report", "--metric", "x=nothing (.)", code=2).stderr


def test_a_file_read_only_to_fill_a_cache_is_no_other_data(project):
    project.write("raw.csv", "1\n")
    project.write(
        "train.py",
        """
        import os, random
        if not os.path.exists("cache.txt"):
            open("cache.txt", "w").write(open("raw.csv").read())
        print("acc:", float(open("cache.txt").read()) * random.random())
        """,
    )
    project.commit()
    for name in "ab":
        project.seedrun("exec", "--name", name, "--seeds", "0-2", "--", "python", "train.py")
    assert project.json("report")["differs"] == []


@pytest.mark.parametrize(("edited", "aspect"), [("cars.csv", "data"), ("results/a.csv", "code")])
def test_a_tracked_data_set_is_data_for_other_programs(project, edited, aspect):
    project.write("run.sh", "echo acc: 0.$SEED")
    for name in "ab":
        project.write(edited, name)
        project.commit()
        project.seedrun("exec", "--name", name, "--seeds", "0-2", "--", "sh", "run.sh")
    assert project.json("report")["differs"] == [aspect]
    assert project.json("diff", "a", "b")["differs"] == [aspect]
    assert (f"data {edited}" in project.seedrun("audit", code=None).stdout) == (aspect == "data")


def test_power_and_lottery_refuse_one_seed(table):
    for command in "power", "lottery":
        found = table.json(command, "r.csv", "--only", "lone", code=3)
        assert levels(found) == {"single-seed": "error"}
        assert "base" in table.seedrun(command, "r.csv").stdout


def test_power_on_halfcheetah(folder, shared):
    plan = folder.json("power", shared / "data/halfcheetah_final.csv", "--unpaired")
    answers = json.loads((shared / "data/expected.json").read_text())["halfcheetah_final"]
    assert plan["seeds_needed"] == answers["welch"]["SAC - TD3"]["seeds_for_80_power"]["n"]
    assert plan["range"][0] < plan["seeds_needed"] < plan["range"][1]


@pytest.mark.needs("matplotlib", "jinja2")
def test_one_algorithm_looks_like_two(folder, shared):
    source = shared / "data/halfcheetah_curves.csv"
    (split,) = folder.json("lottery", source, "--only", "TD3", "-o", "luck.svg")["splits"]
    high, low = split["most_unlike"]
    assert split["most_unlike_p"] < 0.01 and high["curve"]["low"][-1] > low["curve"]["high"][-1]
    assert high["curve"]["y"][-1] == approx(high["mean"])
    assert "TD3 against itself" in (folder.root / "luck.svg").read_text()


def test_a_write_that_fails_leaves_the_earlier_report(folder):
    folder.write("r.csv", "name,seed,acc\n" + "".join(f"a,{n},0.{n}1\n" for n in range(200)))
    earlier = folder.write("out.json", "the earlier report")
    failed = folder.run("sh", "-c", "ulimit -f 1; seedrun report r.csv -o out.json", code=2)
    assert "too large" in failed.stderr
    assert earlier.read_text() == "the earlier report"
    assert {path.name for path in folder.root.iterdir()} == {"r.csv", "out.json"}
