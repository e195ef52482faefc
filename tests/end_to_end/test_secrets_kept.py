"""What the store keeps and what a bundle holds. Every secret here is made up."""

import json
import stat
from pathlib import Path

import pytest

from seedrun.capture.git import Repository, Tree
from seedrun.capture.patch import diff_of, make_patch, parts_of
from seedrun.capture.secrets import Secrets
from tests.project import Project
from tests.scripts import script

# No name or shape gives it away, so only the allow-list can keep it out.
HIDDEN = "plum-walrus-lantern"


def record(project, body, *arguments, seed=0):
    project.write("train.py", script(body))
    project.git("add", "train.py")
    project.git("commit", "-qm", "work", "--allow-empty")
    words = "--seeds", seed, "--name", "train", "--", "python", "train.py", *arguments
    return project.json("exec", *words)["runs"][-1]


def stored(project):
    return b"".join(p.read_bytes() for p in project.root.glob(".seedrun/**/*") if p.is_file())


@pytest.mark.parametrize("path", ["gcp.json", "private/deep/a.yaml", "../outside.yaml", "to.json"])
def test_an_ignored_file_is_in_neither_store_nor_bundle(project, path):
    project.write(".gitignore", "gcp.json\nprivate/\n")
    (project.root / "to.json").symlink_to("gcp.json")
    project.write(path, json.dumps({"body": HIDDEN})).chmod(0o600)
    run = record(project, f"open({path!r}).read()")
    assert [config["copy"] for config in run["config"]] == [None]
    assert HIDDEN.encode() not in stored(project)
    done = project.seedrun("export")
    assert HIDDEN not in done.stdout
    assert f"left out, and needed by verify: {run['config'][0]['path']}" in done.stderr


def test_an_unused_untracked_script_is_in_neither_patch_nor_bundle(project):
    project.write("env.sh", f"export DB={HIDDEN}\n")
    record(project, "")
    assert HIDDEN.encode() not in stored(project)
    done = project.seedrun("export")
    assert HIDDEN not in done.stdout
    assert "left out, and not needed by verify: env.sh" in done.stderr


def test_the_patch_holds_untracked_python_and_what_is_named(project):
    for name in ("env.sh", "run.sh", "lib/a.R", 'é "b/ c.py'):
        project.write(name, "x\n")
    tree = Repository(project.root).tree()
    patch = make_patch(project.root, tree, Secrets(), {"run.sh", "lib"})
    assert {part.name for part in parts_of(patch.content)} == {"run.sh", "lib/a.R", 'é "b/ c.py'}
    assert "env.sh" in patch.gap


def test_copies_keep_their_permissions(project):
    modes = {"a.yaml": 0o644, "b.yaml": 0o600, "c.yaml": 0o640}
    for name, mode in modes.items():
        project.write(name, "lr: 1\n").chmod(mode)
    run = record(project, "", *modes)
    project.seedrun("merge", ".seedrun", "--store", "../merged")
    for folder in (Path(run["directory"]), *project.root.parent.glob("merged/runs/train/*")):
        copies = {each["path"]: folder / each["copy"] for each in run["config"]}
        assert {name: stat.S_IMODE(path.stat().st_mode) for name, path in copies.items()} == modes


def test_a_store_that_kept_too_much_exports_only_tracked_changes(project):
    project.write(".gitignore", "gcp.json\n")
    project.write("conf.yaml", "lr: 1\n")
    project.commit()
    project.write("conf.yaml", "lr: 2\n")
    project.write("gcp.json", HIDDEN)
    project.write("env.sh", HIDDEN)
    run = record(project, "open('gcp.json').read()", "conf.yaml")
    # As version 0.1.0 left it.
    folder = Path(run["directory"])
    patch = diff_of(project.root, Tree(run["code"]["commit"]), ["conf.yaml", "env.sh"])
    (folder / "code.patch").write_bytes(patch)
    (folder / "config/01234567-gcp.json").write_text(HIDDEN)
    manifest = json.loads((folder / "manifest.json").read_text())
    (key,) = (each for each in manifest["config"] if each["path"] == "gcp.json")
    key["copy"], manifest["missing"] = "config/01234567-gcp.json", {}
    (folder / "manifest.json").write_text(json.dumps(manifest))
    # Tracking other content under the name does not publish the old content.
    project.write("env.sh", "export DB=\n")
    project.commit()

    done = project.seedrun("export")
    assert HIDDEN not in done.stdout
    texts = sorted(each["text"] for each in json.loads(done.stdout)["files"].values())
    assert texts == [parts_of(patch)[0].text, "lr: 2\n"]
    assert "and needed by verify: gcp.json." in done.stderr
    assert "not needed by verify: env.sh" in done.stderr


def test_added_files_let_a_clone_verify(project, tmp_path):
    project.write(".gitignore", "local/\n")
    project.write("helper.py", "BONUS = 3\n")
    project.write("local/a.json", "4")
    record(project, "import helper; seed += helper.BONUS + int(open('local/a.json').read())")
    done = project.seedrun("export")
    assert "BONUS" not in done.stdout
    assert "needed by verify: helper.py and local/a.json." in done.stderr

    done = project.seedrun("export", "--with", "helper.py", "--with", "local")
    assert "added: helper.py and local/a.json" in done.stderr and "left out" not in done.stderr
    project.git("clone", "-q", ".", tmp_path / "clone")
    clone = Project(tmp_path / "clone")
    clone.write("b.json", done.stdout)
    assert clone.json("verify", "b.json", "--clean")["verdict"] == "identical"

    project.write("local/a.json", "5")
    for path, cause in (("local/a.json", "changed"), ("none", "no such"), ("../x", "outside")):
        assert cause in project.seedrun("export", "--with", path, code=2).stderr


def test_printed_secrets_are_masked_in_the_log(project):
    project.write("notes.txt", "hf_" + "aB1" * 11)
    project.write(".env", "DB_PASSWORD=correct horse battery\n")
    run = record(project, "print(open('notes.txt').read(), open('.env').read().split('=')[1])")
    assert "*** ***\n" in Path(run["directory"], "stdout.log").read_text()
    assert b"aB1" not in stored(project) and b"horse" not in stored(project)


def test_a_bundle_quotes_no_more_of_a_line_than_its_metrics(project):
    project.write("notes.txt", HIDDEN)
    body = (
        "word = open('notes.txt').read(); print(f'db={word} epoch 3 test_acc: 0.5');"
        " open('out.log', 'w').write(f'db={word} f1: 0.25\\n')"
    )
    run = record(project, body)
    assert HIDDEN in run["metric_sources"]["test_acc"]["text"] and run["result_files"]
    text = project.seedrun("export").stdout
    assert HIDDEN not in text
    manifest = json.loads(text)["runs"][0]["manifest"]
    assert manifest["metric_sources"]["test_acc"]["text"] == "…=… epoch 3 test_acc: 0.5"
    assert manifest["result_files"] == []


def test_commands_that_differ_in_a_number_are_not_pooled(project):
    runs = [record(project, "", "--secret_size", size, seed=size) for size in ("20", "100")]
    assert [run["command"][-1] for run in runs] == ["20", "100"]
    assert [[run["id"] for run in project.runs(f"train@{n}")] for n in (1, 2)] == [
        [run["id"]] for run in runs
    ]


@pytest.mark.parametrize(("option", "revisions"), [("--token", 2), ("--password", 1)])
def test_a_masked_setting_makes_another_command(project, option, revisions):
    runs = [record(project, "", option, word, seed=n) for n, word in enumerate(("cls", "mean"))]
    assert [run["command"][-1] for run in runs] == ["***", "***"]
    assert project.runs(f"train@{revisions}")[-1]["id"] == runs[1]["id"]
    assert len(project.runs("train@1")) == 3 - revisions


def test_a_named_untracked_script_is_in_the_stores_patch_only(project):
    project.write("run.sh", f"echo acc: 0.$SEED # {HIDDEN}\n")
    (run,) = project.json("exec", "--seeds", "0", "--", "sh", "run.sh")["runs"]
    assert HIDDEN in Path(run["directory"], "code.patch").read_text()
    done = project.seedrun("export")
    assert HIDDEN not in done.stdout and "and needed by verify: run.sh." in done.stderr
