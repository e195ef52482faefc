"""`seedrun export`, and bundles as sources."""

import hashlib
import json

import pytest

from tests.project import Project, levels
from tests.scripts import TRAIN, script

GATE = "--require", "not-worse", "--margin", "0.005"


def record(project, *arguments, name="train", seeds="0-4", **settings):
    words = "--seeds", seeds, "--name", name, "--", "python", "train.py", *arguments
    project.seedrun("exec", *words, **settings)


@pytest.fixture
def project(project):
    project.write("train.py", TRAIN)
    project.commit()
    return project


@pytest.fixture
def elsewhere(tmp_path):
    (tmp_path / "elsewhere").mkdir()
    return Project(tmp_path / "elsewhere")


def test_every_reader_takes_a_bundle_and_leaves_nothing_behind(project, elsewhere, tmp_path):
    project.write("train.py", TRAIN + "for i in range(3): print(f'step {i} loss:', i + 0.5)")
    record(project)
    record(project, "--bonus", "0.1", name="more")
    project.seedrun("export", "-o", elsewhere.root / "b.json")
    (tmp_path / "scratch").mkdir()
    elsewhere.env["TMPDIR"] = str(tmp_path / "scratch")
    calls = [
        (["report", "--curves"], [], ["b.json"], "summaries comparisons"),
        (["list"], [], ["b.json"], "experiments"),
        (["power", "--effect", "0.1"], ["train"], ["b.json:train"], "seeds_needed"),
        (["diff"], ["train", "more"], ["b.json:train", "b.json:more"], "changes"),
        (["show"], ["more"], ["b.json:more"], "revision_id seeds findings"),
    ]
    for command, here, there, keys in calls:
        ours, theirs = project.json(*command, *here), elsewhere.json(*command, *there)
        assert [ours[key] for key in keys.split()] == [theirs[key] for key in keys.split()]
    assert "b.json:train" in elsewhere.seedrun("show", "b.json", code=2).stderr
    assert "no logs" in elsewhere.seedrun("show", "b.json:more", "--log", code=2).stderr
    assert [path.name for path in elsewhere.root.iterdir()] == ["b.json"]
    assert not list((tmp_path / "scratch").iterdir())

    assert elsewhere.seedrun("export", "b.json").stdout == (elsewhere.root / "b.json").read_text()


@pytest.mark.parametrize("name", ["train", "new"])
def test_a_gate_against_a_committed_baseline(project, name):
    record(project)
    project.seedrun("export", "train", "-o", "baseline.json")
    for bonus, code in (("-0.001", 0), ("-0.02", 1)):
        record(project, f"--bonus={bonus}", name=name)
        (found,) = project.json("report", "baseline.json", name, *GATE, code=code)["comparisons"]
        assert found["difference"] == pytest.approx(float(bonus))
        assert found["candidate"] == name != found["baseline"]


def test_findings_travel(project, elsewhere):
    project.write("train.py", TRAIN + "import os; print('val_acc:', os.getpid())")
    grid = "--seeds", "0", "--grid", "b=0.1,0.2", "--", "python", "train.py", "--bonus", "{b}"
    project.seedrun("exec", *grid)
    for _ in range(2):
        record(project, "--bonus", "0.2", seeds="0-2")
        project.seedrun("report", "train")
    record(project, "--bonus", "0.2", seeds="3")
    record(project, name="unrelated", seeds="7-8")
    project.seedrun("report", "unrelated")
    project.seedrun("export", "train", "-o", elsewhere.root / "b.json")
    found = levels(elsewhere.json("report", "b.json"))
    assert found == levels(project.json("report", "train"))
    assert {"retried", "search-seeds-reused", "seeds-added"} <= found.keys()
    assert [each["name"] for each in elsewhere.json("list", "b.json")["experiments"]] == ["train"]
    assert levels(elsewhere.json("audit", "b.json", code=1)).keys() <= found.keys()
    assert "every revision" in project.seedrun("export", "train@1", code=2).stderr


def test_it_holds_no_secret_log_or_home_path_and_each_patch_once(project, tmp_path):
    project.write("../data/a.csv", "1")
    project.write("conf.yaml", "api_key: abcdef0123456789\nlr: 1\n")
    body = "open(os.path.expanduser('~/data/a.csv')).read(); print('chatter'.upper(), sys.argv)"
    project.write("train.py", script(body).encode() + b"# caf\xc3\xa9 marker\n")
    env = {"HOME": str(tmp_path), "HF_TOKEN": "hunter2hunter2"}
    words = "conf.yaml", "--password", "swordfish", "hunter2hunter2", "{dir}", project.root
    record(project, *words, env=env)
    text = project.seedrun("export", env=env).stdout
    for hidden in ("abcdef0123456789", "swordfish", "hunter2", "CHATTER", str(tmp_path)):
        assert hidden not in text
    assert text.count("café marker") == 1
    project.write("b.json", text)
    ours, theirs = (project.json("show", each, env=env)["runs"][0] for each in ("train", "b.json"))
    assert [ours[key] for key in ("inputs", "data")] == [theirs[key] for key in ("inputs", "data")]
    assert theirs["environment"]["host"] == ""


def test_many_inputs_and_a_patch_that_is_not_text(project, elsewhere):
    for number in range(600):
        project.write(f"data/{number}", "")
    project.write("latin.py", b"# caf\xe9\n")
    project.git("add", "latin.py")
    project.seedrun("exec", "--seeds", "0-1", "--data", "data", "--", "python", "train.py")
    project.seedrun("export", "-o", "b.json")
    assert (project.root / "b.json").read_text().count("data:data/599") == 1
    elsewhere.seedrun("merge", project.root / "b.json")
    assert elsewhere.runs("train")[1]["inputs"] == project.runs("train")[1]["inputs"]
    assert b"caf\xe9" in next(elsewhere.root.rglob("code.patch")).read_bytes()


def test_a_name_that_the_locale_cannot_write(project):
    record(project, name="학습", seeds="0-1")
    project.seedrun("export", "-o", "b.json")
    ascii_only = {"LC_ALL": "C", "PYTHONCOERCECLOCALE": "0", "PYTHONUTF8": "0"}
    assert "\\ud559" in project.seedrun("report", "b.json", env=ascii_only).stdout


def test_no_other_file_is_overwritten(project):
    record(project, seeds="0")
    project.write("results.json", '{"mine": 1}')
    assert "overwrite" in project.seedrun("export", "-o", "results.json", code=2).stderr
    for _ in range(2):
        project.seedrun("export", "-o", "out/b.json")


@pytest.mark.parametrize("command", ["report", "show", "list", "verify", "merge", "export"])
def test_a_damaged_or_newer_bundle_is_refused(project, command):
    record(project, seeds="0")
    text = project.seedrun("export").stdout
    project.write("cut.json", text[:-200])
    project.write("newer.json", '{"bundle": "seedrun", "format": 2, "runs": {}}')
    assert "is damaged" in project.seedrun(command, "cut.json", code=2).stderr
    assert "upgrade seedrun" in project.seedrun(command, "newer.json", code=2).stderr


def new_file(path, mode="100644", line="planted"):
    head = f"diff --git a/{path} b/{path}\nnew file mode {mode}\n--- /dev/null\n+++ b/{path}\n"
    return f"{head}@@ -0,0 +1 @@\n+{line}\n\\ No newline at end of file\n"


def test_no_path_in_a_bundle_writes_outside_the_scratch_folder(project, tmp_path):
    project.write("staged.py", "")
    project.git("add", "staged.py")
    record(project, seeds="0")
    text = project.seedrun("export").stdout
    outside = tmp_path / "outside"
    outside.mkdir()
    (outside / "kept").write_text("mine")
    up = "../" * 30 + str(outside)
    link = new_file("link", "120000", outside)
    checksum = f"sha256:{hashlib.sha256(b'').hexdigest()}"
    project.write("link/planted", "")
    cases = [
        (new_file(f"{up}/planted"), {}),
        (new_file(".git/hooks/post-checkout"), {}),
        (link + new_file("link/planted"), {}),
        (link, {"working_directory": "link/planted"}),
        (link, {"inputs": {"data:link/planted": checksum}}),
        (link, {"outputs": {str(outside / "kept"): "replace"}}),
    ]
    for patch, fields in cases:
        bundle = json.loads(text)
        key = f"sha256:{hashlib.sha256(patch.encode()).hexdigest()}"
        bundle["files"][key] = {"text": patch}
        bundle["runs"][0]["files"]["code.patch"] = key
        bundle["runs"][0]["manifest"] |= fields
        project.write("bad.json", json.dumps(bundle))
        project.seedrun("verify", "bad.json", "--clean", code=2)
        assert {path.name: path.read_text() for path in outside.iterdir()} == {"kept": "mine"}
