"""Does exec know when the seed takes effect, and only then?"""

import textwrap

import pytest

from seedrun.child._seedrun.streams import derive

HEAD = "import argparse, os, random, numpy as np\n"
OPTION = (
    "p = argparse.ArgumentParser(); p.add_argument('--seed', type=int); args = p.parse_args()\n"
)
NOISE = "int.from_bytes(os.urandom(4), 'big') * 1e-13"


def sweep(folder, body, *flags, seeds="0-2", code=0, command=("python", "train.py")):
    folder.write("train.py", HEAD + textwrap.dedent(body).lstrip("\n"))
    done = folder.seedrun(
        "exec", "--name", "x", "--seeds", seeds, *flags, "--", *command, code=code
    )
    shown = folder.json("show", "x")
    found = {f["code"]: f for f in shown["findings"]}
    return done, shown["runs"], found


@pytest.mark.needs("numpy")
def test_a_pinned_script_stops_after_one_run_despite_noise(folder, script_python):
    body = f"np.random.seed(42)\nprint('acc:', np.random.rand() + {NOISE})"
    done, runs, found = sweep(folder, body, seeds="42,43,44", code=3)
    assert len(runs) == 1
    assert all(word in done.stdout + done.stderr for word in ("train.py:2", "--override-seeds"))
    assert found["seed-pinned"]["level"] == "error"
    pin = {"generator": "numpy", "value": 42, "where": "train.py:2"}
    assert [run["seeding"]["pinned"] for run in runs] == [[pin]]


PINNED = {
    "a private generator": "print('acc:', np.random.default_rng(7).random())",
    "a bit generator": "print('acc:', np.random.Generator(np.random.PCG64(7)).random())",
    "a legacy generator": "print('acc:', np.random.RandomState(7).rand())",
    "a seed drawn from a constant": """
        random.seed(1)
        np.random.seed(random.randrange(10**6))
        print('acc:', np.random.rand())""",
    "an option that is never read": f"""{OPTION}random.seed(5)
print('acc:', random.random() + {NOISE})""",
    "a constant after the real seed": f"""{OPTION}random.seed(args.seed)
random.seed(5)
print('acc:', random.random() + {NOISE})""",
}


@pytest.mark.parametrize("case", PINNED)
def test_the_seed_reaches_nothing_until_overridden(folder, case):
    _, _, found = sweep(folder, PINNED[case], code=3)
    assert found["seed-pinned"]["level"] == "error"
    _, runs, found = sweep(folder, PINNED[case], "--override-seeds")
    assert "seed-pinned" not in found
    assert len({round(run["metrics"]["acc"], 2) for run in runs}) == 3
    assert runs[0]["seeding"]["overridden"]


SOUND = {
    "no seeding at all": "print('acc:', random.random())",
    "the variable": """
        np.random.seed(int(os.environ['SEED']) + 42)
        print('acc:', np.random.rand())""",
    "a constant for the data": f"""{OPTION}
def set_seed(seed): random.seed(seed), np.random.seed(seed)
set_seed(0)
data = np.random.rand(9)
set_seed(args.seed)
print('acc:', random.choice(data) + random.random())""",
    "another generator for the data": f"""{OPTION}np.random.seed(0)
data = np.random.rand(9)
print('acc:', data[0] + np.random.default_rng(args.seed).random())""",
    "a fixed split": "print('acc:', np.random.RandomState(0).rand() + np.random.rand())",
    "a seed that is drawn": """
        np.random.seed(random.randint(1, 10000))
        print('acc:', np.random.rand())""",
}


@pytest.mark.parametrize("case", SOUND)
def test_sound_seeding_is_no_fault(folder, case):
    _, runs, found = sweep(folder, SOUND[case], seeds="0,42,1")
    assert not found.keys() & {"seed-pinned", "no-randomness"}
    assert [run["seeding"]["pinned"] for run in runs] == [[], [], []]


def test_a_seed_used_out_of_sight_is_never_an_error(folder):
    body = f"{OPTION}random.seed(0)\nprint('acc:', random.random() + args.seed)"
    assert sweep(folder, body)[2]["seed-pinned"]["level"] == "warning"


def test_a_wrapper_may_use_the_seed_outside_python(folder):
    body = "random.seed(0)\nprint('loss:', random.random())"
    folder.write("plain.sh", "#!/bin/sh\nset -e\npython train.py\n")
    folder.write("mixed.sh", 'python train.py\necho "acc: 0.$SEED"\n')
    sweep(folder, f"{body[:-1]} + {NOISE})", command=["sh", "plain.sh"], code=3)
    assert sweep(folder, body, command=["sh", "mixed.sh"])[2]["seed-pinned"]["level"] == "warning"


def test_a_part_that_is_pinned_is_named(folder):
    _, _, found = sweep(
        folder, "np.random.seed(1)\nprint('acc:', np.random.rand() + random.random())"
    )
    assert found["seed-pinned"]["level"] == "warning"
    assert "train.py:2 seeds numpy with 1" in found["seed-pinned"]["message"]


def test_no_randomness_is_said_plainly(folder):
    _, runs, found = sweep(folder, "random.seed(42)\nprint('acc: 0.5')")
    assert (len(runs), found["no-randomness"]["level"]) == (3, "note")
    assert "seed-pinned" not in found


def test_streams_agree_by_every_route(folder):
    body = """
        import seedrun, sys
        assert str(seedrun.seed("split")) == sys.argv[1] == os.environ["SEEDRUN_SEED_SPLIT"]
        seedrun.log(acc=np.random.default_rng(seedrun.seed("split")).random())
        seedrun.note(split=seedrun.seed("split"))
    """
    _, runs, _ = sweep(folder, body, command=["python", "train.py", "{seed:split}"])
    assert [run["notes"]["split"] for run in runs] == [derive(seed, "split") for seed in range(3)]
    assert all(run["seeding"]["streams_read"] == ["split"] and run["metrics"] for run in runs)


SKLEARN = """
    from sklearn.datasets import make_classification
    from sklearn.ensemble import RandomForestClassifier
    from sklearn.model_selection import train_test_split
    X, y = make_classification(60, random_state=0)
    X, X_test, y, y_test = train_test_split(X, y, random_state=42)
    forest = RandomForestClassifier(10, random_state=STATE, n_jobs=2).fit(X, y)
    print("score:", forest.predict_proba(X_test)[:, 0].mean())
"""


@pytest.mark.needs("sklearn")
def test_scikit_learn(folder):
    pinned = SKLEARN.replace("STATE", "42")
    assert "train.py:7" in sweep(folder, pinned, code=3)[2]["seed-pinned"]["message"]
    for body, flags in ((pinned, ["--override-seeds"]), (SKLEARN.replace("STATE", "None"), [])):
        _, runs, found = sweep(folder, body, *flags, seeds="0-1")
        assert "seed-pinned" not in found
        assert runs[0]["metrics"] != runs[1]["metrics"]


@pytest.mark.needs("torch")
def test_a_nanogpt_style_script(folder):
    body = """
        import torch
        seed_offset = 0
        torch.manual_seed(1337 + seed_offset)
        data = torch.utils.data.DataLoader(range(50), shuffle=True, num_workers=1,
            multiprocessing_context="fork")
        print("loss:", torch.nn.Linear(1, 1)(next(iter(data)).float()).item())
    """
    _, runs, _ = sweep(folder, body, code=3)
    assert runs[0]["seeding"]["pinned"] == [
        {"generator": "torch", "value": 1337, "where": "train.py:4"}
    ]
    _, runs, found = sweep(folder, body, "--override-seeds", seeds="0-1")
    assert "seed-pinned" not in found
    assert runs[0]["metrics"] != runs[1]["metrics"]


TRAINER = """
    import transformers as t
    size = dict(hidden_size=4, num_hidden_layers=1, num_attention_heads=1, intermediate_size=4)
    make = lambda: t.BertForSequenceClassification(t.BertConfig(vocab_size=9, **size))
    data = [{"input_ids": [i], "labels": i % 2} for i in range(9)]
    settings = t.TrainingArguments(os.environ["SEEDRUN_DIR"], max_steps=2, report_to=[])
    t.Trainer(MODEL, args=settings, train_dataset=data).train()
"""


@pytest.mark.needs("transformers", "accelerate")
@pytest.mark.parametrize(("model", "level"), [("make()", "warning"), ("model_init=make", "error")])
def test_the_trainer_reseeds_with_42(folder, model, level):
    body = TRAINER.replace("MODEL", model)
    finding = sweep(folder, body, seeds="0-1", code=3 * (level == "error"))[2]["seed-pinned"]
    assert finding["level"] == level
    assert "transformers at train.py:7" in finding["message"]
    assert ("data order" in finding["message"]) == (level == "warning")


def test_a_constant_that_the_run_cannot_know_as_one_takes_two_runs(folder):
    body = f"random.seed(len('a constant') ** 5)\nprint('acc:', random.random() + {NOISE})"
    assert len(sweep(folder, body, code=3)[1]) == 2


def test_a_constant_in_a_config_file_takes_one_run(folder):
    folder.write("config.json", '{"seed": 1337}')
    body = (
        "import json; random.seed(json.load(open('config.json'))['seed'])\nprint(random.random())"
    )
    assert len(sweep(folder, body, code=3)[1]) == 1


UNCONTROLLED = {
    "int(time.time())": "the clock",
    "args.seed + int(time.time() * 1000) % 2**32": "the clock",
    "args.seed or int(time.time())": "the clock",
    "time.time_ns() % 10007": "something other than the seed",
    "int.from_bytes(os.urandom(4), 'big')": "something other than the seed",
}


@pytest.mark.parametrize("value", UNCONTROLLED)
def test_a_seed_from_the_clock_or_from_entropy_is_named(folder, value):
    first = f"import time; {OPTION if 'args' in value else ''}".strip()
    body = f"{first}\nnp.random.seed({value})\nprint('acc:', np.random.rand() + random.random())"
    finding = sweep(folder, body)[2]["seed-pinned"]
    assert finding["level"] == "warning"
    assert f"train.py:3 seeds numpy from {UNCONTROLLED[value]}" in finding["message"]


def test_overriding_makes_a_seed_from_the_clock_repeatable(folder):
    body = "import time; random.seed(time.time_ns())\nprint('acc:', random.random())"
    assert "seed-pinned" not in sweep(folder, body, "--override-seeds")[2]
    assert "identical" in folder.seedrun("verify", "x").stdout


def test_a_constant_that_may_only_fix_the_data_is_named_without_a_finding(folder):
    done, _, _ = sweep(folder, SOUND["a fixed split"])
    assert "the same in every run: train.py:2 seeds numpy.RandomState with 0" in done.stderr
    assert "train.py:2" in folder.seedrun("audit", code=1).stdout


EPISODES = (
    f"{OPTION}scores = [np.random.default_rng(args.seed + i).random() for i in range(100)]\n"
    "print('reward:', np.mean(scores) + MORE)"
)


def test_runs_that_share_their_episodes_are_refused_and_the_remedy_works(folder):
    _, runs, found = sweep(folder, EPISODES.replace("MORE", "0"), seeds="0-4", code=3)
    assert (len(runs), found["seeds-overlap"]["level"]) == (2, "error")
    for words in ("99%", "train.py:3", "--seeds 0-4000:1000"):
        assert words in found["seeds-overlap"]["message"]
    _, runs, found = sweep(folder, EPISODES.replace("MORE", "0"), seeds="0-4000:1000")
    assert ([run["seed"] for run in runs], found) == ([0, 1000, 2000, 3000, 4000], {})
    assert folder.json("report")["findings"] == []


def test_shared_episodes_beside_other_randomness_get_one_note(folder):
    _, _, found = sweep(folder, EPISODES.replace("MORE", "random.random()"))
    assert found["seeds-overlap"]["level"] == "note"
    assert "seeds-overlap" not in str(folder.json("report")["findings"])


def test_ranks_that_add_their_number_to_the_seed_get_a_note(folder):
    folder.write("run.sh", "for r in 0 1; do RANK=$r LOCAL_RANK=$r python train.py; done")
    body = f"{OPTION}random.seed(args.seed + int(os.environ['RANK']))\nprint('a:', random.random())"
    assert sweep(folder, body, command=["sh", "run.sh"])[2]["seeds-overlap"]["level"] == "note"


@pytest.mark.needs("torch")
def test_constant_weights_and_batch_orders_are_named(folder):
    body = f"""{OPTION}import torch; from torch.utils.data import DataLoader
torch.manual_seed(0)
model = torch.nn.Linear(1, 1)
torch.manual_seed(args.seed)
one = DataLoader(range(9), shuffle=True, generator=torch.Generator().manual_seed(5))
other = DataLoader(range(9), shuffle=True, generator=torch.Generator())
print("loss:", model(torch.rand(1) * next(iter(one)) + next(iter(other))).item())"""
    message = sweep(folder, body, seeds="1-2")[2]["seed-pinned"]["message"]
    for words in ("train.py:4", "train.py:7", "train.py:8", "initial weights and order of batches"):
        assert words in message


@pytest.mark.needs("flax")
def test_flax(folder):
    body = """
        from flax import nnx
        print("loss:", float(nnx.Linear(3, 1, rngs=nnx.Rngs(0)).kernel[0, 0]))
    """
    assert "flax at train.py:3" in sweep(folder, body, code=3)[2]["seed-pinned"]["message"]
    _, runs, found = sweep(folder, body, "--override-seeds", seeds="1-2")
    assert "seed-pinned" not in found
    assert runs[0]["metrics"] != runs[1]["metrics"]


@pytest.mark.needs("papermill", "ipykernel")
def test_a_notebook(folder):
    import nbformat

    cells = "import random", "print()\nrandom.seed(1337)", "print('acc:', random.random())"
    kernel = {"kernelspec": {"name": "python3", "display_name": "Python", "language": "python"}}
    notebook = nbformat.v4.new_notebook(cells=[*map(nbformat.v4.new_code_cell, cells)])
    notebook.metadata.update(kernel)
    folder.write("train.ipynb", nbformat.writes(notebook))
    folder.env["IPYTHONDIR"] = folder.env["JUPYTER_RUNTIME_DIR"] = str(folder.root.parent / "ipy")
    command = "papermill", "--log-output", "train.ipynb", "{dir}/out.ipynb"
    message = sweep(folder, "", command=command, code=3)[2]["seed-pinned"]["message"]
    assert "train.ipynb:In[2]:2 seeds random with 1337" in message


@pytest.mark.needs("polars")
def test_polars(folder):
    body = """
        import polars as pl
        print("mean:", pl.DataFrame({"a": range(9999)}).sample(5, seed=SEED)["a"].mean())
    """
    _, runs, found = sweep(folder, body.replace("SEED", "None"), seeds="0-1")
    assert "seed-pinned" not in found
    assert runs[0]["metrics"] != runs[1]["metrics"]
    assert "identical" in folder.seedrun("verify", "x").stdout
    assert (
        "train.py:3"
        in sweep(folder, body.replace("SEED", "5"), code=3)[2]["seed-pinned"]["message"]
    )


def test_overriding_a_constant_that_equals_the_first_seed(folder):
    _, runs, found = sweep(
        folder, "random.seed(0)\nprint('acc:', random.random())", "--override-seeds"
    )
    assert (len(runs), "seed-pinned" in found) == (3, False)
