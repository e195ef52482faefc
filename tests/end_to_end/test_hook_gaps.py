"""Wrappers that lose the hook or hide a crash, and parts of the hook that stop working."""

import json
import random
import shutil
from pathlib import Path

import pytest

from tests.project import levels
from tests.scripts import TRAIN, train_value
from tests.warmth import install

NOISY = TRAIN.replace("arguments.bonus)", "__import__('time').time() % 1e-6)")


def sweep(folder, *command, code=0, seeds="0-2", **options):
    words = "--name", "a", "--seeds", seeds, "--", *command
    return folder.json("exec", *words, code=code, **options)


def statuses(folder):
    return {item["id"]: item["status"] for item in folder.json("audit", code=None)["checks"]}


@pytest.mark.parametrize(
    ("line", "remedy"),
    [
        ("PYTHONPATH=. python train.py", "PYTHONPATH=src:$PYTHONPATH"),
        ("export PYTHONPATH=$PWD\npython train.py", "PYTHONPATH=src:$PYTHONPATH"),
        ("python -c pass\nunset PYTHONPATH; python train.py", "unsets PYTHONPATH"),
        ("sh inner.sh", "inner.sh replaces"),
        ("python -u -I train.py", "leave that flag out"),
        ("python -E train.py", "leave that flag out"),
    ],
)
def test_a_wrapper_that_loses_the_hook_is_refused_after_one_run(folder, line, remedy):
    folder.write("train.py", NOISY)
    folder.write("run.sh", line)
    folder.write("inner.sh", "PYTHONPATH=. python train.py")
    done = sweep(folder, "sh", "run.sh", code=3)
    (finding,) = (each for each in done["findings"] if each["code"] == "not-checked")
    assert (len(done["runs"]), finding["level"]) == (1, "error")
    assert remedy in finding["message"]
    assert statuses(folder)["seed-effect"] == "miss"


def test_an_isolated_python_is_refused_unless_it_takes_the_seed_itself(folder):
    folder.write("train.py", NOISY)
    sweep(folder, "python", "-I", "train.py", code=3)
    done = sweep(folder, "python", "-I", "train.py", "--seed", "{seed}")
    assert levels(done)["not-checked"] == levels(folder.json("report"))["not-checked"] == "warning"
    assert statuses(folder)["seed-effect"] == "not-checked"


@pytest.mark.parametrize(
    "command",
    [
        ["env", "PYTHONPATH=src", "python", "train.py"],
        ["sh", "-c", "PYTHONPATH=src:$PYTHONPATH python train.py"],
        ["python", "start.py"],
    ],
)
def test_the_seed_arrives_beside_the_user_s_own_path(folder, command):
    folder.write("src/helper.py", "")
    folder.write("train.py", f"import helper\n{TRAIN}")
    folder.write(
        "start.py",
        """
        import os, subprocess
        subprocess.run(["python", "train.py"], env={**os.environ, "PYTHONPATH": "src"}, check=True)
        """,
    )
    done = sweep(folder, *command)
    assert [run["metrics"]["test_acc"] for run in done["runs"]] == list(map(train_value, range(3)))
    assert "not-checked" not in levels(done)


def test_the_audit_passes_no_other_language_as_checked(folder):
    sweep(folder, "sh", "-c", "echo acc: 0.$SEED", seeds="1-5")
    found = statuses(folder)
    assert [found[each] for each in ("seed-effect", "alike")] == ["not-checked"] * 2
    assert "?     The seed took effect (not checked)" in folder.seedrun("audit").stdout


EARLY = "import os, random, sys\nprint('acc:', random.random())\nif os.environ['SEED'] == '1':\n "


@pytest.mark.parametrize(
    ("ending", "words"),
    [
        ("1 / 0", "train.py raised ZeroDivisionError"),
        ("sys.exit('no good')", "train.py exited with 1"),
        ("exit(3)", "exited with 3"),
        ("os._exit(4)", "exited with 4"),
        ("os.kill(os.getpid(), 9)", "train.py was killed"),
    ],
)
@pytest.mark.parametrize("rest", ["2>&1 | tee {dir}/log", "; python -c 'print(1)'"])
def test_a_crash_that_the_shell_hides(folder, ending, words, rest):
    folder.write("train.py", EARLY + ending)
    runs = sweep(folder, "sh", "-c", f"python train.py {rest}", code=1, seeds="0-1")["runs"]
    assert [run["status"] for run in runs] == ["finished", "failed"]
    assert words in runs[1]["failure"]


def test_a_crash_behind_a_pipe_on_each_python(folder, script_python):
    folder.write("train.py", f"{EARLY}try: sys.exit(2)\n finally: print('bye')")
    runs = sweep(folder, "sh", "-c", "python train.py | cat", code=1, seeds="0-1")["runs"]
    assert [run["status"] for run in runs] == ["finished", "failed"]


@pytest.mark.parametrize(
    "line",
    [
        "python -c 'import absent' || true; python train.py | cat",
        "python probe.py || true; python train.py; python -c 'exit(1)' || true",
        "python train.py; python wait.py & sleep 0.2; kill -9 $!",
        "python caught.py | cat",
        "python once.py {dir} || python once.py {dir}",
    ],
)
def test_failures_that_a_wrapper_or_the_script_expects(folder, line):
    folder.write("train.py", TRAIN)
    folder.write("probe.py", "import absent")
    folder.write("wait.py", "import time; time.sleep(60)")
    folder.write("caught.py", f"import sys\ntry: sys.exit(1)\nexcept SystemExit: pass\n{TRAIN}")
    folder.write(
        "once.py",
        """
        import pathlib, random, sys
        print("acc:", random.random())
        mark = pathlib.Path(sys.argv[1], "tried")
        assert mark.exists() or mark.touch()
        """,
    )
    assert sweep(folder, "sh", "-c", line, seeds="0")["runs"][0]["status"] == "finished"


BLIND = {
    "a private function is gone": (
        {
            "openai": "from . import _base_client",
            "openai___base_client": "class SyncAPIClient: ...",
        },
        "import openai",
        "this version has no _process_response",
    ),
    "a private module is gone": ({"hydra": ""}, "import hydra", "no hydra._internal.hydra"),
    "a library came through a loader of its own": (
        {},
        "import sys, types\nsys.modules['torch'] = types.ModuleType('torch')",
        "imported out of seedrun's sight",
    ),
    "a private function is no longer called": (
        {},
        """
import types
from _seedrun.patching import watch_private
library = types.ModuleType("library")
library._seed = abs
watch_private(library, "_seed", lambda: abs(1))""",
        "does not call _seed",
    ),
}


@pytest.mark.parametrize("case", BLIND)
def test_the_hook_says_what_it_could_not_watch(folder, case):
    libraries, code, words = BLIND[case]
    install(folder, **libraries)
    folder.write("train.py", f"{code}\n{TRAIN}")
    for document in (sweep(folder, "python", "train.py"), folder.json("report")):
        assert words in str([f for f in document["findings"] if f["code"] == "not-checked"])
    assert statuses(folder)["seed-effect"] == "not-checked"


def test_a_module_of_the_project_may_have_a_library_s_name(folder):
    folder.write("polars.py", "")
    folder.write("train.py", f"import polars\n{TRAIN}")
    assert "not-checked" not in levels(sweep(folder, "python", "train.py"))


WORKER = """
    import multiprocessing, os, numpy as np
    np.random.seed(int(os.environ["SEED"]))
    if WORKERS:
        with multiprocessing.get_context("fork").Pool(1) as pool:
            pool.apply(np.random.seed, [None])
            pool.apply(eval, ["__import__('numpy').random.rand()"])
    print("acc:", np.random.rand())
"""


@pytest.mark.parametrize(("workers", "pooled"), [(True, [2, 3]), (False, [0, 1, 2, 3])])
def test_runs_of_the_first_release_are_not_pooled_where_workers_draw(folder, workers, pooled):
    folder.write("train.py", WORKER.replace("WORKERS", str(workers)))
    for run in sweep(folder, "python", "train.py", seeds="0-1")["runs"]:
        path = Path(run["directory"], "manifest.json")
        manifest = json.loads(path.read_text())
        del manifest["seeding"]["workers_drew"]
        path.write_text(json.dumps(manifest))
    shutil.rmtree(folder.root / ".seedrun/cache", ignore_errors=True)
    assert ("worker processes" in str(folder.json("report")["findings"])) == workers
    assert [
        run["seed"] for run in sweep(folder, "python", "train.py", seeds="2-3")["runs"]
    ] == pooled


@pytest.mark.parametrize(
    "name",
    [
        'f"{random.randrange(16**8):x}"',
        '"".join(random.choices("abcdefgh", k=8))',
        '"".join(random.choice("ABCDEFGH") for _ in range(8))',
    ],
)
@pytest.mark.parametrize("seeds_itself", [True, False])
def test_a_drawn_name_is_new_in_each_run_and_other_draws_follow_the_seed(
    folder, name, seeds_itself
):
    folder.write(
        "train.py",
        f"""
        import os, random, sys
        out = "outputs/" + {name}
        weight = random.random()
        if {seeds_itself}: random.seed(int(os.environ["SEED"]))
        os.makedirs(out, exist_ok=True)
        open(out + "/model.txt", "w").write(sys.argv[1] + os.environ["SEED"])
        print("acc:", weight)
        """,
    )
    first, second = (
        folder.json("exec", "--seeds", "0-1", "--", "python", "train.py", rate)["runs"]
        for rate in "ab"
    )
    models = [path.read_text() for path in folder.root.glob("outputs/*/model.txt")]
    assert sorted(models) == ["a0", "a1", "b0", "b1"]
    for seed, pair in enumerate(zip(first, second, strict=True)):
        by_hand = random.Random(seed)
        eval(name, {"random": by_hand})
        assert [run["metrics"]["acc"] for run in pair] == [by_hand.random()] * 2
