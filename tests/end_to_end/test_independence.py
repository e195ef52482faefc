import gzip
import json
import random
import shlex
import shutil
import sys
import textwrap

import pytest

HEAD = "import json, os, random, sqlite3, sys, time, urllib.request\nfrom pathlib import Path\n"
TAIL = "\nprint('acc:', random.random())\n"
# Holds each run until its sibling has started too.
TOGETHER = """
Path("started-" + os.environ["SEED"]).touch()
while len(list(Path().glob("started-*"))) < 2:
    time.sleep(0.01)
time.sleep(0.3)
"""


def sweep(folder, body, *arguments, flags=("--seeds", "0-2"), code=0, name="x"):
    """The findings about files."""
    folder.write("train.py", HEAD + textwrap.dedent(body) + TAIL)
    command = "--", "python", "train.py", *arguments
    done = folder.seedrun("exec", "--name", name, "--format", "json", *flags, *command, code=code)
    codes = "shared-output", "stale-cache", "shared-file"
    return [f for f in json.loads(done.stdout or "{}").get("findings", []) if f["code"] in codes]


def remedy(finding, flag):
    (command,) = (part for part in finding["message"].split("`")[1::2] if flag in part)
    return shlex.split(command)[1:]


TRAINS_ONCE = """
    if not os.path.exists("NAME"):
        with open("NAME", "w") as file:
            file.write(str(random.random()))
    Path("NAME").read_text()
"""
CACHES = """
    if not os.path.exists("NAME"):
        with open("NAME", "w") as file:
            file.write("1")
    Path("NAME").read_text()
"""
LOADS_ITS_OWN = """
    path = Path(f"ckpt-{os.environ['SEED']}.pt")
    path.read_text() if path.exists() else path.write_text(str(random.random()))
"""


def test_the_command_in_the_error_fixes_it_and_keeps_every_model(folder):
    (finding,) = sweep(folder, TRAINS_ONCE.replace("NAME", "net.pt"), code=3)
    assert "Seed 1 read net.pt, which seed 0 had written" in finding["message"]
    assert len(folder.runs("x")) == 2
    folder.seedrun(*remedy(finding, "--own"))
    folder.seedrun("clean", "x")
    assert len(list(folder.root.glob(".seedrun/**/net.pt"))) == 4
    assert not (folder.root / "net.pt").exists()

    second = "print('weight:', open(sys.argv[1]).read())"
    sweep(folder, second, "{dir:x}/net.pt", name="y")
    weights = [run["metrics"]["weight"] for run in folder.runs("y")]
    assert weights == [random.Random(seed).random() for seed in range(3)]
    sweep(folder, second, "{dir:x}/net.pt", name="y", flags=("--seeds", "3"), code=2)

    folder.seedrun("clean", "x", "--own")
    assert not list(folder.root.glob(".seedrun/**/net.pt"))


@pytest.mark.parametrize("case", range(2))
def test_no_name_decides(folder, case):
    words = ["cache", "best_model", "download", "ckpt", "pretrained", "results", "token", "net"]
    first, second, function = random.Random(case).sample(words, 3)
    for body, stem, code in (TRAINS_ONCE, first, 3), (CACHES, second, 0):
        body = f"def {function}():{body.replace('NAME', f'{stem}.pt')}\n{function}()"
        sweep(folder, body, flags=("--seeds", "0-1"), code=code, name=stem)


def test_own_moves_nothing_of_the_users(folder):
    folder.write("net.pt", "mine")
    sweep(folder, "", flags=("--own", "net.pt"), code=2)
    sweep(folder, "", flags=("--own", "other.pt", "-j", "2"), code=2)
    assert (folder.root / "net.pt").read_text() == "mine"


def test_a_file_made_after_draws_waits_for_shared(folder):
    body = "    random.random()" + CACHES.replace("NAME", "f.pkl")
    (finding,) = sweep(folder, body, code=3)
    assert len(folder.runs("x")) == 3
    folder.seedrun(*remedy(finding, "--shared"))
    assert "f.pkl in common" in str(folder.json("report", "x")["findings"])


@pytest.mark.parametrize("draw", ["rng.random()", "1"])
def test_draws_of_a_private_generator(folder, draw):
    body = "    import numpy\n    rng = numpy.random.default_rng(int(os.environ['SEED']))"
    body += TRAINS_ONCE.replace("random.random()", draw)
    sweep(folder, body, code=3 * (draw != "1"))
    assert len(folder.runs("x")) == (3 if draw == "1" else 2)


HARMLESS = {
    "save and load": "Path('model.pt').write_text(str(random.random()))\nopen('model.pt')",
    "an appended log": "open('all.txt', 'a').write(str(random.random()))\nopen('all.txt').read()",
    "rows added to a database": """
        with sqlite3.connect("all.db") as db:
            db.execute("create table if not exists t (x)")
            db.execute("insert into t values (?)", [random.random()])""",
    "a download, unpacked": """
        import gzip
        random.random()
        if not os.path.exists("data.gz"):
            urllib.request.urlretrieve(Path("remote.gz").resolve().as_uri(), "data.gz")
        if not os.path.exists("data"):
            Path("data").write_bytes(gzip.open("data.gz").read())
        open("data")""",
}


@pytest.mark.parametrize("case", HARMLESS)
def test_what_is_no_fault(folder, case):
    (folder.root / "remote.gz").write_bytes(gzip.compress(b"1"))
    assert sweep(folder, HARMLESS[case]) == []


def test_a_study_in_a_database(folder):
    body = HARMLESS["rows added to a database"] + "\n            db.execute('select x from t')"
    assert "all.db" in sweep(folder, body, code=3)[0]["message"]


@pytest.mark.parametrize(("mode", "code"), [("w", 3), ("a", 0)])
def test_overlapping_runs(folder, mode, code):
    line = f"open('out.txt', '{mode}').write(str(random.random()))"
    sweep(folder, TOGETHER + line, flags=["--seeds", "0-1", "-j", "2"], code=code)


def test_resuming_from_another_experiments_checkpoint(folder):
    assert sweep(folder, LOADS_ITS_OWN) == []
    (finding,) = sweep(folder, LOADS_ITS_OWN, name="y", code=3)
    assert "ckpt-0.pt, which seed 0 of x had written" in finding["message"]
    assert "ckpt-{seed}.pt" in remedy(finding, "--own")


def test_checkpoints_left_from_plain_runs(folder):
    folder.write("ckpt-0.pt", "0.5")
    (finding,) = sweep(folder, LOADS_ITS_OWN, code=3)
    assert "ckpt-0.pt, which no recorded run wrote" in finding["message"]


def test_an_unfinished_attempt_continues(folder):
    body = LOADS_ITS_OWN + "    assert os.path.exists('.seedrun/go')"
    sweep(folder, body, flags=("--seeds", "0"), code=1)
    folder.write(".seedrun/go", "")
    sweep(folder, body, flags=("--seeds", "0", "--resume"))
    assert folder.runs("x")[-1]["files"]["continued"] == ["ckpt-0.pt"]


def test_a_repeat_that_resumed_is_not_blamed_on_chance(folder):
    sweep(folder, LOADS_ITS_OWN)
    assert sweep(folder, LOADS_ITS_OWN, flags=("--seeds", "1")) == []
    assert "The repeat read ckpt-1.pt" in " ".join(folder.seedrun("show", "x").stdout.split())


def test_a_stale_cache_shows_no_equivalence(folder):
    body = CACHES.replace("NAME", "features.pkl")
    assert sweep(folder, body, flags=("--seeds", "0-4")) == []
    findings = sweep(folder, body.replace('"1"', '"2"'), flags=("--seeds", "0-4"), name="y")
    assert "delete features.pkl" in findings[0]["message"]
    assert folder.json("report", "x", "y")["comparisons"][0]["verdict"] == "inconclusive"


def test_resume_after_deleting_a_cache_that_the_runs_made(folder):
    sweep(folder, CACHES)
    (folder.root / "NAME").unlink()
    sweep(folder, CACHES, flags=("--seeds", "0-4", "--resume"))
    assert len(list(folder.root.glob(".seedrun/**/manifest.json"))) == 5


def test_settings_that_are_saved_back(folder):
    body = """
        config = json.load(open("config.json"))
        random.random()
        json.dump(config, open("config.json", "w"), indent=2)
    """
    for rate, seeds in ("0.1", "0-2"), ("0.2", "3-5"):
        folder.write("config.json", f'{{"lr": {rate}}}')
        assert sweep(folder, body, flags=("--seeds", seeds)) == []
    assert [run["seed"] for run in folder.json("show", "x@2")["runs"]] == [3, 4, 5]


def test_data_with_a_secrets_name(folder):
    for content in "12":
        folder.write("token.txt", content)
        sweep(folder, "open('token.txt')", flags=("--seeds", content))
    assert [run["seed"] for run in folder.json("show", "x@2")["runs"]] == [2]


@pytest.mark.skipif(sys.platform != "linux" or not shutil.which("sh"), reason="needs inotify")
@pytest.mark.parametrize(
    ("script", "jobs", "code"),
    [
        ("cat state.txt; echo $SEED > state.txt", "1", 3),
        ("echo $SEED > state.txt; cat state.txt", "1", 0),
        ("sleep 0.3; echo $SEED > state.txt; sleep 0.3", "2", 3),
    ],
)
def test_other_programs(folder, script, jobs, code):
    folder.write("run.sh", f"{script}\necho acc: 0.$SEED")
    done = folder.seedrun("exec", "--seeds", "1-2", "-j", jobs, "--", "sh", "run.sh", code=code)
    assert ("shared-output" in done.stdout) == bool(code)
    assert "note [not-checked]" in done.stdout


@pytest.mark.parametrize(
    ("wrapper", "body", "code"),
    [
        ("", "open('results.csv', 'a').write(os.environ['SEED'])", 0),
        ("echo new > seed$SEED.csv", "", 0),
        ("echo $SEED > results.csv", "", 3),
    ],
)
def test_tracked_results_of_a_wrapper_at_once(folder, wrapper, body, code):
    for name in "results.csv", "seed0.csv", "seed1.csv":
        folder.write(name, "old")
    folder.write("run.sh", f"sleep 0.3\n{wrapper}\npython train.py")
    folder.write("train.py", HEAD + body + TOGETHER + TAIL)
    folder.git("init")
    folder.commit()
    folder.seedrun("exec", "--seeds", "0-1", "-j", "2", "--", "sh", "run.sh", code=code)


def test_an_edit_during_a_shell_script_is_no_output_for_good(folder):
    folder.write("params.json", "1")
    edit = "[ -e .seedrun/edit ] && rm .seedrun/edit && echo 22 > params.json"
    folder.write("run.sh", f"cat params.json; {edit}; echo acc: 0.$SEED")
    folder.git("init")
    folder.commit()
    folder.write(".seedrun/edit", "")
    for seeds, rate in ("1", "1"), ("2", "333"), ("3", "4444"):
        folder.write("params.json", rate)
        folder.seedrun("exec", "--name", "x", "--seeds", seeds, "--", "sh", "run.sh")
    assert [run["seed"] for run in folder.runs("x")] == [3]
