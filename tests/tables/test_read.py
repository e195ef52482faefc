import json
from statistics import mean

import pytest

from seedrun.errors import SeedrunError
from seedrun.tables.read import parse_columns, read_table

CLEAN = "name,seed,acc\nbase,0,91.5\nbase,1,92\nmix,0,93.25\nmix,1,94\n"
VALUES = {"base": {"acc": {0: 91.5, 1: 92}}, "mix": {"acc": {0: 93.25, 1: 94}}}
RECORDS = [
    {"name": name, "seed": seed, "acc": acc}
    for name, values in VALUES.items()
    for seed, acc in values["acc"].items()
]


def values(results):
    return {one.name: one.values for one in results}


def notes(results):
    return " ".join(finding.message for one in results for finding in one.findings)


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", " , "),
        "\ufeff" + CLEAN.replace(",", ";").replace(".", ",").replace("\n", "\r\n"),
        "Results, May,\n,,\n" + CLEAN.replace("\n", "\n,,\n"),
        "sep=;\n" + CLEAN.replace(",", ";"),
        "NAME,Seed,Acc\nbase,0,91.5%\nBase,1.0,92 %\nmix,seed0,93.25%\nmix,1,94%\n",
        ",method,seed,acc\n0,base,0,91.5\n1,base,1,92\n2,mix,0,93.25\n3,mix,1,94\n",
        CLEAN + "Mean,,92.7\n* preliminary\n",
        "name,acc\nbase-seed0,91.5\nbase-seed1,92\nmix_s0,93.25\nmix_s1,94\n",
        "name,seed,metric,value\nbase,0,acc,91.5\nbase,1,acc,92\nmix,0,acc,93.25\nmix,1,acc,94\n",
        "seed,base_acc,mix_acc\n0,91.5,93.25\n1,92,94\n",
        json.dumps(RECORDS, indent=2),
        json.dumps({"results": RECORDS, "version": 1}),
        json.dumps({key: [record[key] for record in RECORDS] for key in RECORDS[0]}),
        json.dumps({key: {i: r[key] for i, r in enumerate(RECORDS)} for key in RECORDS[0]}),
        "\n".join(map(json.dumps, RECORDS)),
    ],
    ids=range(17),
)
def test_every_way_of_saving_gives_the_same(read, content):
    assert values(read(content, "results.txt")) == VALUES


def test_one_column_for_each_method(read):
    results = read("seed,SAC,TD3\n0,1.5,2\n1,3,\n")
    assert values(results) == {"SAC": {"value": {0: 1.5, 1: 3}}, "TD3": {"value": {0: 2}}}
    assert results[1].seeds == [0, 1]


def test_metrics_without_names_are_one_experiment(read):
    assert values(read("seed,acc,loss\n0,0.5,2\n")) == {
        "results": {"acc": {0: 0.5}, "loss": {0: 2}}
    }


def test_the_last_step_counts_whatever_the_order(read):
    text = "algo,run,env,t,r\na,0,x,20,1\na,0,x,10,5\na,1,x,10,2\na,0,y,10,3\n"
    first, second = read(text, columns="name=algo,seed=run,task=env,step=t")
    assert (first.task, second.task) == ("x", "y")
    assert first.values == {"r": {0: 1, 1: 2}}
    assert first.last_steps == {"r": {0: 20, 1: 10}}
    assert first.load_curves()["r"][0].values == [5, 1]


def test_rows_of_a_step_may_each_hold_some_of_the_metrics(read):
    (only,) = read("name,seed,step,acc,loss\na,0,2,,1\na,0,1,0.5,\na,0,1,,3\na,1,1,,4\n")
    assert only.values == {"acc": {0: 0.5}, "loss": {0: 1, 1: 4}}
    curves = only.load_curves()
    assert (curves["loss"][0].steps, curves["loss"][0].values) == ([1, 2], [3, 1])
    assert list(curves["acc"]) == [0]


def test_two_columns_make_a_name(read):
    results = read("model,lr,seed,acc\na,0.1,0,1\na,0.2,0,2\n", columns="name=model+lr")
    assert [one.name for one in results] == ["a-0.1", "a-0.2"]


def test_nothing_is_dropped_silently(read):
    results = read("Title\nname,seed,acc,Who\na,0,,me\na,1,nan,me\na,2,1,me\na,mean,1,\n")
    assert results[0].seeds == [0, 1, 2]
    assert str(results[0].values) == "{'acc': {1: nan, 2: 1.0}}"
    assert all(part in notes(results) for part in ("above the header", "column Who", "row 6"))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (CLEAN + "mix,1,95\n", r"results.csv, row 6: mix has seed 1 twice \(also in row 5\)"),
        ("name,seed,step,acc\na,0,1,1\na,0,1,2\n", "row 3: a has seed 0 at step 1 twice"),
        ("name,seed,step,acc\na,0,1,1\na,0,,2\n", "row 3: the step is missing"),
        (CLEAN + "mix,2,oops\n", "row 6: acc is 'oops', which is not a number"),
        (CLEAN + "mix,2,0,9\n", "results.csv:6 has 4 cell"),
        (CLEAN + "mix,-1,1\n", "row 6: the seed is '-1'"),
        (CLEAN + ",2,1\n", "row 6: the name is empty"),
        ("name,seed,acc\na,0,91%\na,1,0.92\n", "row 3: acc is 0.92 here but a percentage"),
        ("name;seed;acc\na;0;1.234\n", "1.234 could be 1.234 or 1234"),
        ("name,acc\na,1\n", "no seed column"),
        ("seed,acc\n0,1\n0,2\n", "no name column"),
        ("name,seed\na,0\n", "no column of numbers"),
        ("name,seed,acc,Acc\na,0,1,2\n", "two columns"),
        ("name,seed,acc\n", "no rows"),
        ("", "no header"),
        ("[{}]", "no named column"),
        (CLEAN.encode("utf-16"), "not UTF-8"),
        ('{"name": "a", "seed": 0, "acc": 1}\n{"name": ', "results.csv:2 is not valid JSON"),
    ],
)
def test_refused(read, content, message):
    with pytest.raises(SeedrunError, match=message):
        read(content)


def test_a_column_that_does_not_exist(read):
    with pytest.raises(SeedrunError, match="did you mean 'seed'"):
        read(CLEAN, columns="seed=sead")


@pytest.mark.parametrize("text", ["name", "nome=a", "name=a,name=b", "name="])
def test_bad_columns_flag(text):
    with pytest.raises(SeedrunError, match="--columns"):
        parse_columns(text)


def test_published_results(shared):
    atari = read_table(shared / "data/atari100k.csv", {})
    assert (len(atari), sum(len(one.values["score"]) for one in atari)) == (7 * 26, 15_730)
    sac = read_table(shared / "data/halfcheetah_curves.csv", {})[0]
    assert mean(sac.values["return"].values()) == pytest.approx(11976.69, abs=0.005)
