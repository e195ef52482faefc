import sys
import textwrap

import pytest

HEAD = "import json, os, random, sys, time, urllib.request\nfrom pathlib import Path\n"
TAIL = "\nprint('acc:', random.random())\n"
# Holds each run until its sibling has started too.
TOGETHER = """
Path("started-" + os.environ["SEED"]).touch()
while len(list(Path().glob("started-*"))) < 2:
    time.sleep(0.01)
time.sleep(0.3)
"""


def sweep(folder, body, *arguments, flags=("--seeds", "0-2"), code=0):
    folder.write("train.py", HEAD + textwrap.dedent(body) + TAIL)
    folder.seedrun("exec", "--name", "x", *flags, "--", "python", "train.py", *arguments, code=code)
    return [f for f in folder.json("show", "x")["findings"] if f["code"] == "shared-output"]


RESUMES = """
    path = Path(sys.argv[1] if sys.argv[1:] else "NAME")
    weight = float(path.read_text()) if path.exists() else 0
    path.with_suffix(".tmp").write_text(str(weight + random.random()))
    path.with_suffix(".tmp").replace(path)
"""


@pytest.mark.parametrize("name", ["ckpt.pt", "progress.txt"])
def test_resuming_from_a_siblings_checkpoint(folder, name):
    (finding,) = sweep(folder, RESUMES.replace("NAME", name), code=3)
    assert finding["level"] == "error"
    assert name in finding["message"] and "{dir}" in finding["message"]
    assert len(folder.runs("x")) == 2


def test_the_runs_own_directory_is_the_remedy(folder):
    assert sweep(folder, RESUMES, "{dir}/ckpt.pt") == []


def test_loading_a_siblings_model_instead_of_training(folder):
    body = """
        if not os.path.exists("model.pkl"):
            weight = random.random()
            Path("model.pkl").write_text(str(weight))
        Path("model.pkl").read_text()
    """
    assert sweep(folder, body, code=3)[0]["level"] == "error"


HARMLESS = {
    "overwritten results": "Path(sys.argv[1]).write_text(str(random.random()))",
    "save and load": "Path('model.pt').write_text(str(random.random()))\nopen('model.pt')",
    "an appended log": "open('all.txt', 'a').write('x')\nopen('all.txt').read()",
    "gathered results": """
        old = json.load(open("scores.json")) if os.path.exists("scores.json") else []
        json.dump([*old, random.random()], open("scores.json", "w"))""",
    "features made once": """
        if not os.path.exists("features.pt"):
            Path("features.pt").write_text("1")
        open("features.pt")""",
    "a download": """
        random.random()
        if not os.path.exists("model.pth"):
            urllib.request.urlretrieve(Path("train.py").resolve().as_uri(), "model.pth")
        open("model.pth")""",
}


@pytest.mark.parametrize("case", HARMLESS)
def test_what_is_no_fault(folder, case):
    assert {finding["level"] for finding in sweep(folder, HARMLESS[case], "best.json")} <= {"note"}


@pytest.mark.parametrize(
    ("line", "levels"),
    [
        ("Path('model.pt').write_text('1')", ["error"]),
        ("open('all.txt', 'a').write('x')", []),
        ("os.makedirs('cache', exist_ok=True); Path('cache/x.npy').write_text('1')", ["note"]),
    ],
)
def test_overlapping_runs(folder, line, levels):
    flags = ["--seeds", "0-1", "-j", "2"]
    findings = sweep(folder, TOGETHER + line, flags=flags, code=3 * (levels == ["error"]))
    assert [finding["level"] for finding in findings] == levels


LOADS_ITS_OWN = """
    path = Path(f"ckpt-{os.environ['SEED']}.pt")
    path.read_text() if path.exists() else path.write_text(str(random.random()))
"""


def test_resuming_from_a_checkpoint_of_other_code(folder):
    assert sweep(folder, LOADS_ITS_OWN) == []
    (finding,) = sweep(folder, LOADS_ITS_OWN + "    # edited")
    assert finding["level"] == "warning"
    assert "Seed 0 read ckpt-0.pt, which an earlier revision" in finding["message"]
    for path in folder.root.glob("ckpt-*"):
        path.unlink()
    assert sweep(folder, LOADS_ITS_OWN + "    # edited") == []


def test_a_repeat_that_resumed_is_not_blamed_on_chance(folder):
    sweep(folder, LOADS_ITS_OWN)
    assert sweep(folder, LOADS_ITS_OWN, flags=("--seeds", "1")) == []
    assert "The repeat read ckpt-1.pt" in " ".join(folder.seedrun("show", "x").stdout.split())


def test_verify_says_that_the_recorded_run_had_resumed(folder):
    body = """
        if not os.path.exists("ckpt.pt"):
            Path("ckpt.pt").write_text(str(random.random()))
            if os.path.isdir(".seedrun"):
                sys.exit("out of memory")
        else:
            Path("ckpt.pt").read_text()
    """
    folder.write("train.py", HEAD + textwrap.dedent(body) + TAIL)
    folder.git("init")
    folder.commit()
    for code in (1, 0):
        sweep(folder, body, flags=("--seeds", "0"), code=code)
    done = folder.seedrun("verify", "x", "--clean", "--python", sys.executable, code=1)
    assert "ckpt.pt (read then, made anew now)" in " ".join(done.stdout.split())


def test_resume_after_deleting_a_cache_that_the_runs_made(folder):
    sweep(folder, HARMLESS["features made once"])
    (folder.root / "features.pt").unlink()
    sweep(folder, HARMLESS["features made once"], flags=("--seeds", "0-4", "--resume"))
    assert len(folder.runs("x")) == 5
    assert len(list(folder.root.glob(".seedrun/**/manifest.json"))) == 5


@pytest.mark.parametrize(
    ("body", "is_taken"),
    [
        (LOADS_ITS_OWN, True),
        (HARMLESS["gathered results"], False),
        (HARMLESS["features made once"], False),
        (HARMLESS["save and load"], False),
    ],
)
def test_resuming_from_the_checkpoint_of_the_other_experiment(folder, body, is_taken):
    sweep(folder, body)
    folder.seedrun("exec", "--name", "y", "--seeds", "0-2", "--", "python", "train.py", "--lr", "1")
    messages = [
        f["message"] for f in folder.json("report")["findings"] if f["code"] == "confounded"
    ]
    assert ["ckpt-0.pt (which x wrote)" in message for message in messages] == [True] * is_taken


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
