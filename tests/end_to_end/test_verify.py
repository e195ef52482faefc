"""`seedrun verify` with the code of now."""

import pytest

from tests.model_server import KEY
from tests.project import BIN
from tests.scripts import TRAIN, script, train_value

# Drifts from step 2 on by what a file outside every record says.
DRIFTING = """
import os, random, subprocess, time
drift = float(subprocess.getoutput("cat ../drift 2>/dev/null") or 0)
for step in range(4):
    print(f"step {step} loss: {random.random() + drift * (step >= 2)!r}")
print("test_acc:", random.random() + drift)
print("train_time:", time.time())
print("pid:", os.getpid())
"""


def record(project, text, *arguments, options=(), seeds="0-2", **settings):
    project.write("train.py", text)
    project.commit()
    words = "--seeds", seeds, "--name", "train", *options, "--", "python", "train.py", *arguments
    project.seedrun("exec", *words, **settings)


def test_one_seed_is_run_again_and_kept_out_of_the_aggregate(project):
    record(project, TRAIN)
    before = project.json("report")["summaries"]
    found = project.json("verify", "train")
    (check,) = found["seeds"]
    assert (found["verdict"], check["seed"], check["changes"]) == ("identical", 0, {})
    assert check["metrics"][0]["again"] == train_value(0)

    shown = project.json("show", "train")
    (again,) = shown["verifications"]
    assert (len(shown["runs"]), again["purpose"]) == (3, "verify")
    assert again["verification"]["of"] == shown["runs"][0]["id"]
    assert project.json("report")["summaries"] == before
    assert "seed 0  identical" in project.seedrun("show", "train").stdout


def test_drift_is_placed_and_set_beside_the_spread(project):
    record(project, DRIFTING)
    assert project.json("verify", "train", "--seeds", "all")["verdict"] == "identical"
    project.write("../drift", "0.01")
    (check,) = project.json("verify", "train", "--seeds", "1", code=1)["seeds"]
    accuracy = check["metrics"][0]
    spread = project.json("report", "--metric", "test_acc")["summaries"][0]["std"]
    assert (check["verdict"], check["first_diverged_step"]) == ("different", 2)
    assert (accuracy["gap"], accuracy["spread"]) == pytest.approx((0.01, spread))
    assert sorted(check["left_out"]) == ["pid", "train_time"]
    assert not check["suggests_deterministic"]

    assert project.json("verify", "train", "--tolerance", "0.01")["verdict"] == "close"
    text = project.seedrun("verify", "train", "--tolerance", "0.009", code=1).stdout
    assert "first step that diverged is 2" in text
    assert "Nothing on record has changed" in " ".join(text.split())


@pytest.mark.needs("torch")
def test_deterministic_is_suggested_for_torch(project):
    record(project, "import torch\n" + DRIFTING, seeds="0")
    project.write("../drift", "0.01")
    assert "--deterministic" in project.seedrun("verify", "train", code=1).stdout


def test_what_changed_is_named(project):
    project.write("data.csv", "1")
    record(project, script("seed += int(open('data.csv').read())"))
    project.write("data.csv", "2")
    project.write("train.py", script("seed += int(open('data.csv').read()); edited = True"))
    (check,) = project.json("verify", "train", code=1)["seeds"]
    assert check["changes"] == {"code": ["train.py"], "data": ["data.csv"]}


@pytest.mark.parametrize("ending", ["raise SystemExit(3)", "print('other: 1'); raise SystemExit"])
def test_a_run_that_fails_or_loses_its_metric_is_different(project, ending):
    record(project, script())
    project.write("train.py", script(ending))
    assert project.json("verify", "train", "--tolerance", "99", code=1)["verdict"] == "different"


def test_nothing_to_compare_runs_nothing(project):
    record(project, "import os; print('seed:', os.environ['SEED'], 'time: 1')", seeds="0")
    assert "nothing to compare" in project.seedrun("verify", "train", code=2).stderr
    assert not project.json("show", "train")["verifications"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["trian"], "did you mean 'train'"),
        (["gone.json"], "no file or experiment"),
        (["README.md"], "not a bundle"),
        (["train", "--seeds", "7"], "it has seed 0"),
        (["train", "--tolerance", "nan"], "0 or more"),
        (["train", "--metric", "scor"], "did you mean 'score'"),
        (["train", "--python", "nowhere"], "no interpreter"),
        (["train", "--all-packages"], "add --clean"),
    ],
)
def test_wrong_usage(project, arguments, message):
    record(project, script(), seeds="0")
    assert message in project.seedrun("verify", *arguments, code=2).stderr


def test_variables_threads_streams_and_directory_come_from_the_record(project):
    project.write(
        "sub/train.py",
        """
        import os, sys
        names = "LR", "NOISE", "OMP_NUM_THREADS", "MKL_NUM_THREADS", "SEEDRUN_SEED_SPLIT"
        facts = [os.environ.get(name) for name in names], os.listdir(), sys.argv[1]
        print("score:", hash(str(facts)) % 10007)
        """,
    )
    options = "--seeds", "3", "--env", "LR", "--streams", "split", "--name", "t"
    env = {"LR": "0.1", "OMP_NUM_THREADS": "3"}
    project.seedrun("exec", *options, "--", "python", "train.py", "{seed}", cwd="sub", env=env)
    now = {"LR": "9", "NOISE": "1", "OMP_NUM_THREADS": "1", "MKL_NUM_THREADS": "1"}
    (check,) = project.json("verify", "t", env=now)["seeds"]
    assert (check["verdict"], check["changes"]) == ("identical", {})


def test_the_shared_hash_seed_of_a_warm_sweep_is_repeated(project):
    record(project, script("seed += hash('a') % 10007"), options=["--warm"])
    assert project.json("verify", "train", "--seeds", "all")["verdict"] == "identical"


def test_a_variable_known_by_digest_must_be_supplied(project):
    record(project, script("seed += int(os.environ.get('SHIFT', 0))"), env={"SHIFT": "4"})
    assert "set SHIFT as it was" in project.seedrun("verify", "train", code=2).stderr
    assert project.json("verify", "train", env={"SHIFT": "4"})["verdict"] == "identical"
    for how in ({"env": {"SHIFT": "5"}}, {}):
        (check,) = project.json("verify", "train", "--unset", "SHIFT", code=1, **how)["seeds"]
        assert check["changes"] == {"config": ["the variable SHIFT"]}


def test_a_secret_is_supplied_and_stays_out_of_the_store(project):
    secret = "correct-horse-battery"
    record(project, script("seed += len(sys.argv[2]); print(sys.argv)"), "--token", secret)
    asked = project.seedrun("verify", "train", code=2).stderr
    assert "SEEDRUN_SECRET_1 to the secret in `--token ***`" in asked
    assert (
        project.json("verify", "train", env={"SEEDRUN_SECRET_1": secret})["verdict"] == "identical"
    )
    files = (path for path in (project.root / ".seedrun").rglob("*") if path.is_file())
    assert not [path for path in files if secret.encode() in path.read_bytes()]


@pytest.mark.needs("openai")
def test_the_share_of_identical_replies_and_a_new_snapshot(project, server):
    body = """
    import openai
    client = openai.OpenAI(base_url=sys.argv[1] + "/v1", max_retries=0)
    for question in "abcd":
        client.chat.completions.create(model="m", messages=[{"role": "user", "content": question}])
    """
    env = {"OPENAI_API_KEY": KEY}
    record(project, script(body), server.url, seeds="0", env=env)
    server.text = lambda call: "another reply" if call == 5 else "the private reply"
    server.snapshot = lambda call: "newer"
    text = " ".join(project.seedrun("verify", "train", env=env).stdout.split())
    assert "3 of 4 replies are identical (75.0%)" in text
    assert "m (model-2026-01-01 → newer)" in text


def test_an_earlier_revision_a_task_and_a_dry_run(project):
    record(project, TRAIN, options=["--task", "a"])
    record(project, TRAIN, "--bonus", "1", options=["--task", "a"])
    record(project, TRAIN, options=["--task", "b"])
    assert "--task" in project.seedrun("verify", "train", code=2).stderr
    (check,) = project.json("verify", "train@1", "--task", "a")["seeds"]
    assert check["metrics"][0]["again"] == train_value(0)
    printed = project.seedrun("verify", "train", "--task", "a", "--dry-run").stdout
    assert printed.endswith("python train.py --bonus 1\n")
    assert not project.json("show", "train", "--task", "a")["verifications"]


def test_it_needs_no_numpy(project):
    record(project, script(), seeds="0")
    done = project.run(BIN / "python", "-X", "importtime", "-m", "seedrun", "verify", "train")
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "seedrun.execution.replay" in imported
    assert imported.isdisjoint({"numpy", "scipy", "git", "yaml"})
