"""`seedrun verify` works in a scratch folder, and leaves the user's files as they are."""

import os
import shutil
import signal
import sqlite3
import sys

import pytest

from tests.end_to_end.test_verify import record
from tests.project import wait_for
from tests.scripts import script

BOTH = pytest.mark.parametrize("how", [[], ["--clean", "--python", "python"]])
CACHES = """
import os, pathlib
if not os.path.exists("features.pkl"):
    pathlib.Path("features.pkl").write_text("{}")
print("score:", int(open("features.pkl").read()) + int(os.environ["SEED"]))
"""


def tree(project):
    paths = (path for path in project.root.parent.rglob("*") if path.is_file())
    return {
        path: (path.read_bytes(), path.stat().st_mtime_ns)
        for path in paths
        if ".seedrun" not in path.parts
    }


def again(project, *arguments, **settings):
    return project.json("verify", *arguments, **settings)["seeds"][0]["metrics"][0]["again"]


@BOTH
def test_outputs_are_neither_overwritten_nor_resumed_from(project, how):
    body = """
    if os.path.exists(f"done{seed}.txt"):
        seed += 100
    os.makedirs(f"runs/{seed}")
    os.makedirs("../results", exist_ok=True)
    for name in (f"done{seed}.txt", f"runs/{seed}/model.bin", f"../results/{seed}"):
        pathlib.Path(name).write_text(str(os.getpid()))
    with open("all.csv", "a") as file:
        file.write(f"{seed}\\n")
    """
    record(project, script(body))
    before = tree(project)
    assert project.json("verify", "train", "--seeds", "0-1", *how)["verdict"] == "identical"
    assert tree(project) == before


@BOTH
@pytest.mark.parametrize("ending", ["sys.exit(1)", "os.kill(int(open('../pid').read()), 9)"])
def test_a_run_that_had_resumed_starts_from_nothing(project, how, ending):
    body = f"""
    done = int(open("state").read()) if os.path.exists("state") else 0
    pathlib.Path("state").write_text("3")
    if os.environ["SEEDRUN_ROOT"] == "{project.root}" and not done:
        while not os.path.exists("../pid"):
            time.sleep(0.01)
        {ending}
        time.sleep(60)
    seed += 8 * (3 - done)
    """
    project.write("train.py", script(body))
    project.commit()
    words = "exec", "--seeds", "0", "--name", "train", "--", "python", "train.py"
    process = project.start(*words)
    project.write("../pid.new", str(process.pid)).rename(project.root.parent / "pid")
    process.communicate()
    project.seedrun(*words)
    assert again(project, "train", *how, code=1) == 4


def test_a_cache_is_made_again_also_where_another_experiment_made_it(project):
    record(project, CACHES.format(8))
    project.write("train.py", CACHES.format(16))
    project.seedrun("exec", "--seeds", "0", "--name", "new", "--", "python", "train.py", "-x")
    assert [again(project, name, code=1) for name in ("train", "new")] == [16, 16]
    assert (project.root / "features.pkl").read_text() == "8"


def test_a_model_of_an_earlier_stage_is_an_input(project):
    body = """
    import random
    if not sys.argv[1:]:
        pathlib.Path("net").write_text(str(random.random()))
    seed += float(open("net").read())
    """
    record(project, script(body), seeds="0")
    project.seedrun("exec", "--seeds", "0", "--name", "eval", "--", "python", "train.py", "eval")
    found = project.json("verify", "eval")
    assert (found["verdict"], found["not_rebuilt"][0][:4]) == ("identical", "net,")


@BOTH
def test_inputs_keep_their_keys(project, how):
    project.write("../data/a", "1")
    project.write("b.csv", "2")
    body = "seed += int(open('../data/a').read()) + int(open(os.path.realpath('b.csv')).read())"
    record(project, script(body), project.root / "b.csv", seeds="0")
    project.seedrun("verify", "train", *how)
    shown = project.json("show", "train")
    first, second = shown["runs"][0], shown["verifications"][0]
    assert second["inputs"].keys() == first["inputs"].keys()
    assert (second["code"]["commit"], second["code"]["dirty"]) == (first["code"]["commit"], False)


def test_new_code_finds_new_files_with_no_repository(folder):
    folder.write("train.py", script())
    folder.seedrun("exec", "--seeds", "0", "--", "python", "train.py")
    folder.write("lib/shift.py", "SHIFT = int(open('data/n').read())")
    folder.write("data/n", "8")
    folder.write("train.py", script("from lib.shift import SHIFT; seed += SHIFT"))
    assert again(folder, "train", code=1) == 2


@pytest.mark.parametrize("by_table", [False, True])
def test_an_editable_install_leads_to_the_scratch_folder(project, by_table):
    project.run(sys.executable, "-m", "venv", "--without-pip", ".venv")
    packages = next(project.root.glob(".venv/lib/*/site-packages"))
    finder = f"""
    import importlib.util, sys
    MAPPING = {{"lib": "{project.root}/src/lib"}}
    class Finder:
        def find_spec(name, *_):
            if name in MAPPING:
                return importlib.util.spec_from_file_location(name, MAPPING[name] + ".py")
    sys.meta_path.append(Finder)
    """
    project.write(packages / "__editable___lib_finder.py", finder)
    line = "import __editable___lib_finder" if by_table else project.root / "src"
    project.write(packages / "lib.pth", f"{line}\n")
    project.write(".gitignore", ".venv")
    project.write("src/lib.py", "import os; open(__file__ + '.out', 'w').write(str(os.getpid()))")
    project.write("train.py", script("import lib"))
    project.seedrun("exec", "--seeds", "0", "--", ".venv/bin/python", "train.py")
    before = tree(project)
    (check,) = project.json("verify", "train")["seeds"]
    assert (check["verdict"], check["changes"]) == ("identical", {})
    assert tree(project) == before


@pytest.mark.parametrize(
    "change",
    [
        "open('data.csv', 'a').write('1')",
        "open('{root}/data.csv', 'w')",
        "os.remove('{root}/data.csv')",
        "open('new', 'w'); os.replace('new', '{root}/data.csv')",
        "import shutil; shutil.rmtree('{root}/kept')",
        "import multiprocessing as m; m.get_context('fork').Pool(1).apply(open, ('data.csv', 'w'))",
        "import sqlite3; c = sqlite3.connect('{root}/kept/db'); c.execute('drop table t')",
        "import faiss; faiss.write_index(None, 'data.csv')",
    ],
)
def test_a_write_outside_is_stopped_unless_allowed(project, change):
    project.write("data.csv", "1")
    project.write("kept/db", "")
    # It stands in for a library that writes from native code.
    project.write("faiss.py", "import os\ndef write_index(_, path): os.system(f'echo > {path}')")
    with sqlite3.connect(project.root / "kept/db") as database:
        database.execute("create table t (a)")
    database.close()
    record(project, script("open('data.csv').read()"), seeds="0")
    project.write("train.py", script(change.format(root=project.root)))
    before = tree(project)
    assert "--overwrite" in project.seedrun("verify", "train", code=2).stderr
    assert tree(project) == before
    project.seedrun("verify", "train", "--overwrite", code=None)
    assert tree(project) != before


def test_a_run_may_change_what_it_made_itself(project, tmp_path):
    body = f"""
    import shutil, tempfile
    tempfile.TemporaryFile(dir="{tmp_path}").close()
    for folder in (tempfile.mkdtemp(), tempfile.mkdtemp(dir="{tmp_path}")):
        os.system(f"touch {{folder}}/a")
        open(folder + "/a", "w").close()
        shutil.rmtree(folder)
    for name in (os.devnull, "/dev/stdout", os.environ["SEEDRUN_DIR"] + "/a") * 2:
        open(name, "a").close()
    """
    record(project, script(body), seeds="0")
    assert project.json("verify", "train")["verdict"] == "identical"


def test_a_file_that_is_read_and_rewritten_is_copied_and_named(project):
    project.write("count.txt", "0")
    body = "p = pathlib.Path('count.txt'); p.write_text(str(int(p.read_text()) + 1))"
    record(project, script(body), seeds="0")
    assert project.json("verify", "train")["not_rebuilt"][0].startswith("count.txt")
    assert (project.root / "count.txt").read_text() == "1"


@pytest.mark.skipif(not shutil.which("Rscript"), reason="R is not installed")
def test_an_r_script_gets_copies_and_not_its_checkpoint(folder):
    folder.write("../data/n", "2\n")
    folder.write("notes.txt", "mine")
    text = """
    score <- scan("../data/n", quiet = TRUE) + file.exists("fit.rds")
    saveRDS(Sys.getpid(), "fit.rds")
    cat("score:", score, "\\n")
    """
    folder.write("fit.R", text)
    folder.seedrun("exec", "--seeds", "0", "--name", "r", "--", "Rscript", "fit.R")
    folder.write("fit.R", text + 'cat(1, file = "notes.txt"); cat(1, file = "../data/n")\n')
    before = tree(folder)
    assert again(folder, "r") == 2
    assert tree(folder) == before
    folder.write("fit.R", f'setwd("{folder.root}")\n{text}')
    assert "--overwrite" in folder.seedrun("verify", "r", code=2).stderr


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL])
def test_an_interruption_and_another_job_lose_nothing(project, tmp_path_factory, number):
    signs = tmp_path_factory.mktemp("signs")
    body = f"""
    pathlib.Path("results.csv").write_text(f"{{os.getpid()}}\\n")
    if os.path.exists("{signs}/hang"):
        os.remove("results.csv")
        os.system("touch {signs}/hanging")
        time.sleep(60)
    """
    record(project, script(body), seeds="0")
    rows = (project.root / "results.csv").read_text()
    (signs / "hang").touch()
    process = project.start("verify", "train", env={"TMPDIR": str(signs)})
    wait_for((signs / "hanging").exists)
    with open(project.root / "results.csv", "a") as file:
        file.write("another job\n")
    os.killpg(process.pid, number)
    process.communicate()
    assert (project.root / "results.csv").read_text() == rows + "another job\n"
    assert not project.json("show", "train")["verifications"]
    (signs / "hang").unlink()
    assert project.json("verify", "train")["verdict"] == "identical"


def test_what_the_first_release_left_on_its_shelf_is_named_and_kept(project):
    record(project, script(), seeds="0")
    left = project.write(f".seedrun/set-aside{project.root}/model.bin", "weights")
    assert f"{project.root}/model.bin below" in project.seedrun("verify", "train").stderr
    assert left.read_text() == "weights"
