"""What the manifest says about the checkout."""

import os
import shutil
from pathlib import Path

import pytest

from tests.project import BIN, Project, levels
from tests.scripts import script


@pytest.fixture
def project(project):
    project.write("train.py", script())
    project.commit()
    return project


def record(project, **options):
    arguments = "--seeds", "0", "--", "python", "train.py"
    return project.json("exec", *arguments, **options)["runs"][-1]


def rebuilt(project, run, destination):
    """A clone at the recorded commit, with the patch applied."""
    project.git("clone", "-q", ".", destination)
    clone = Project(destination)
    clone.git("apply", "--whitespace=nowarn", Path(run["directory"], run["code"]["patch"]))
    return clone


def test_a_clean_tree(project):
    project.git("remote", "add", "origin", "https://me:s3cr3t-token@example.invalid/a/b.git")
    project.write("results.csv", "an output of some earlier run")
    code = record(project)["code"]
    assert (code["commit"], code["branch"]) == (project.git("rev-parse", "HEAD"), "main")
    assert (code["dirty"], code["patch"]) == (False, None)
    assert code["remote"] == "https://example.invalid/a/b.git"


def test_the_patch_rebuilds_all_uncommitted_work(project, tmp_path):
    for name in ("gone.py", "staged.py", "weights.bin"):
        project.write(name, "old\n")
    project.commit()
    for setting in ("diff.noprefix", "color.ui", "diff.mnemonicPrefix"):
        project.git("config", setting, "always" if setting == "color.ui" else "true")
    project.write("staged.py", "staged\n")
    project.git("add", "staged.py")
    (project.root / "gone.py").unlink()
    files = {
        "staged.py": b"staged\nand then edited",
        "weights.bin": bytes(range(256)),
        "new folder/é [1].py": b"# caf\xe9\r\n",
    }
    for name, content in files.items():
        project.write(name, content)
    project.write("venv/pyvenv.cfg", "")
    project.write("venv/lib/module.py", "")
    before = project.git("status", "--porcelain"), project.git("count-objects")

    run = record(project)
    assert levels(project.json("show", "train"))["dirty-code"] == "note"
    clone = rebuilt(project, run, tmp_path / "clone")
    assert {name: (clone.root / name).read_bytes() for name in files} == files
    assert not (clone.root / "gone.py").exists()
    assert not (clone.root / "venv").exists()
    assert (project.git("status", "--porcelain"), project.git("count-objects")) == before


def test_a_huge_change_is_left_out_and_the_rest_kept(project, tmp_path):
    project.write("big.txt", "")
    project.commit()
    project.write("big.txt", b"a line\n" * 2_000_000)
    project.write("small.py", "kept")
    run = record(project)
    assert "big.txt" in run["missing"]["patch"]
    assert run["code"]["changes_checksum"].startswith("sha256:")
    assert (rebuilt(project, run, tmp_path / "clone").root / "small.py").read_text() == "kept"


def test_no_commit_yet(folder):
    folder.git("init", "-q")
    folder.write("train.py", script())
    run = record(folder)
    assert (run["code"]["commit"], run["code"]["dirty"]) == (None, True)
    assert "no commit" in run["missing"]["commit"]
    assert "train.py" in Path(run["directory"], "code.patch").read_text()


def test_no_repository_still_identifies_the_script(folder):
    folder.write("train.py", script())
    run = record(folder)
    assert "not in a git repository" in run["missing"]["git"]
    folder.write("train.py", script("edited = True"))
    assert record(folder)["code"]["checksum"] != run["code"]["checksum"]


def test_no_git_program(project):
    project.env["PATH"] = str(BIN)
    assert "not installed" in record(project)["missing"]["git"]
    project.seedrun("--help")
    project.seedrun("exec", "--seeds", "1-2", "--", "python", "train.py")
    assert project.json("report")["summaries"][0]["n"] == 3


def test_a_distrusted_owner_gets_gits_own_remedy(project):
    run = record(project, env={"GIT_TEST_ASSUME_DIFFERENT_OWNER": "1"})
    assert run["status"] == "finished"
    assert "safe.directory" in run["missing"]["git"]


def test_a_detached_worktree(project, tmp_path):
    first = project.git("rev-parse", "HEAD")
    project.commit()
    project.git("worktree", "add", "-q", "--detach", tmp_path / "other", first)
    other = Project(tmp_path / "other")
    other.write("new.py", "x = 1\n")
    run = record(other)
    assert (run["code"]["commit"], run["code"]["branch"]) == (first, None)
    assert run["code"]["patch"]
    assert run["directory"].startswith(str(other.root))


def test_unusual_index_formats(project):
    project.git("update-index", "--index-version", "4", "--split-index")
    project.write("README.md", "Edited.\n")
    run = record(project)
    assert "+Edited." in Path(run["directory"], "code.patch").read_text()


def test_a_submodule_with_edits(project, tmp_path):
    shutil.copytree(project.root, tmp_path / "library")
    project.git("-c", "protocol.file.allow=always", "submodule", "add", tmp_path / "library", "lib")
    project.commit()
    assert record(project)["code"]["dirty"] is False
    project.write("lib/train.py", "edited")
    code = record(project)["code"]
    assert code["dirty"] is True
    assert code["submodules"] == {"lib": project.git("-C", "lib", "rev-parse", "HEAD")}


def test_the_tree_is_recorded_as_it_was_when_the_sweep_began(project):
    project.write("train.py", script("os.system('echo more >> README.md')"))
    project.commit()
    project.seedrun("exec", "--seeds", "0-1", "--", "python", "train.py")
    assert [run["code"]["dirty"] for run in project.runs("train")] == [False, False]


def test_the_store_is_at_the_root_and_the_directory_is_the_callers(project):
    project.write("sub/train.py", script("print('in', os.getcwd())"))
    done = project.seedrun("exec", "--seeds", "0", "--", "python", "train.py", cwd="sub")
    assert f"in {project.root}{os.sep}sub\n" in done.stdout
    assert project.runs("train")[0]["working_directory"] == "sub"


def test_a_tracked_file_that_the_runs_write_is_no_edit(project):
    project.write("model.rds", "")
    project.commit()
    project.seedrun("exec", "--", "sh", "-c", "echo $SEED > model.rds; echo acc: 0.$SEED")
    report = project.json("report")
    assert "dirty-code" not in levels(report) and not report["provenance"][0]["dirty"]


def test_another_program_gets_the_sweep_s_tree_and_long_inputs_are_kept_once(project):
    for number in range(600):
        project.write(f"data/{number}.txt", "")
    project.commit()
    for _ in range(2):
        project.seedrun("exec", "--name", "a", "--", "sh", "-c", "echo $SEED >> README.md")
    runs = project.runs("a@1")[:5]
    assert [run["code"]["dirty"] for run in runs] == [False] * 5
    kept = list(project.root.glob(".seedrun/runs/a/*/*inputs.json*"))
    assert (len(kept), len({path.stat().st_ino for path in kept})) == (10, 1)


def test_a_checkout_whose_path_has_a_colon_and_a_quote(project, tmp_path):
    project.git("clone", "-q", ".", place := tmp_path / 'at 12:30 "noon"')
    clone = Project(place)
    clone.write("train.py", script("edited = True"))
    assert record(clone)["code"]["patch"]


def test_a_named_setting_in_a_large_untracked_folder_stays_in_the_patch(project):
    for number in range(2001):
        project.write(f"new/{number}.txt", "")
    project.write("new/a.yaml", "a: 1")
    project.seedrun(
        "exec", "--name", "a", "--seeds", "0-1", "--", "python", "train.py", "new/a.yaml"
    )
    assert [run["code"]["changed"] for run in project.runs("a")] == [["new/a.yaml"]] * 2
