"""`--warm`: a forked run is the same as a cold one."""

import json
import os
import pty
import shutil
import signal
import sys
from pathlib import Path

import psutil
import pytest

from tests.end_to_end.test_output import read_until
from tests.end_to_end.test_signals import TREE, is_gone
from tests.interpreters import other_python
from tests.project import wait_for
from tests.scripts import script
from tests.warmth import (
    HEAVY,
    as_when_cold,
    install,
    linux_only,
    logs,
    preloaded,
    sweep,
    write_script,
)

pytestmark = linux_only
SCRIPTS = Path(__file__).parents[1] / "benchmarks" / "scripts"
LOADER = "import heavy, os; print('loaded_by:', heavy.loaded_by); print('pid:', os.getpid())"


@pytest.fixture(autouse=True)
def heavy(folder):
    install(folder, heavy=HEAVY)
    folder.env["OMP_NUM_THREADS"] = "1"


def loaders(runs):
    assert all(run["metrics"]["loaded_by"] != run["metrics"]["pid"] for run in runs)
    return {run["metrics"]["loaded_by"] for run in runs}


def test_libraries_load_once_and_nothing_else_is_shared(folder):
    folder.write("own.py", "import heavy\ncalls = []\nimport os; born = os.getpid()")
    body = "own.calls.append(1); heavy.count = getattr(heavy, 'count', 0) + 1"
    check = "assert (own.calls, heavy.count, own.born) == ([1], 1, os.getpid())"
    write_script(folder, f"import own\n{LOADER}\n{body}\n{check}")
    runs = sweep(folder)
    assert len(loaders(runs)) == 1
    assert preloaded(runs) == ["heavy"]
    assert not psutil.pid_exists(int(*loaders(runs)))


def test_the_manifest_has_the_hash_seed_that_the_run_had(folder):
    write_script(folder, "import heavy; print('hash:', hash('text') % 10**6)")
    runs = sweep(folder, seeds="3-4") + sweep(folder, seeds="5", name="other")
    for run in runs:
        recorded = run["environment"]["variables"]["PYTHONHASHSEED"]
        assert run["seeding"]["hash_seed"] == int(recorded) == 0
    alone = folder.run("python", "train.py", env={"PYTHONHASHSEED": recorded, "SEED": "0"})
    assert {run["metrics"]["hash"] for run in runs} == {int(alone.stdout.split()[1])}


def test_verify_repeats_a_warm_run_cold(folder):
    write_script(folder, "import heavy; print('hash:', hash('text') % 10**6)")
    sweep(folder, seeds="3-4")
    assert folder.json("verify", "warm")["verdict"] == "identical"


def test_warm_and_cold_seeds_join_one_revision(folder):
    write_script(folder, "import heavy")
    sweep(folder, seeds="0-1")
    runs = sweep(folder, seeds="2-3", flags=())
    assert [run["start"]["warm"] for run in runs] == [True, True, False, False]


@pytest.mark.parametrize(
    "command",
    [
        ("python", "pack/train.py", "--at", "{seed}"),
        ("python", "-uO", "-W", "error", "-Xutf8", "--", "pack/train.py"),
        ("python", "-m", "pack.train", "--at={seed}"),
        ("python", "-Bmpack", "x"),
        ("./pack/train.py", "{seed}"),
    ],
)
def test_the_interpreter_is_as_it_would_be(folder, command):
    source = """\
        #!/usr/bin/env python
        import argparse, atexit, random, sys, os, threading
        import heavy
        parser = argparse.ArgumentParser()
        parser.add_argument("--seed", type=int)
        print(parser.parse_known_args(), random.random(), sys.argv, type(sys.argv), sys.orig_argv)
        print(__name__, __file__, __package__, sorted(globals()), sys.path, sys.flags[:-7])
        print(sorted(os.environ), os.listdir("/proc/self/fd"), os.getpgrp() == os.getpid())
        print(threading.Thread().name, sys.stdout.line_buffering, sys.stdin.read())
        atexit.register(print, "at exit")
        """
    for name in ("train", "__main__"):
        write_script(folder, source, f"pack/{name}.py")
    folder.write("pack/__init__.py", "")
    (folder.root / "pack/train.py").chmod(0o755)
    assert preloaded(as_when_cold(folder, *command, seeds="0-1")) == ["heavy"]


def test_failures_look_the_same(folder):
    endings = "[lambda: 1 / 0, lambda: sys.exit(7), lambda: os.kill(os.getpid(), 9), int]"
    write_script(folder, f"import heavy, os, sys\n{endings}[int(os.environ['SEED'])]()")
    runs = as_when_cold(folder, seeds="0-3", code=1)
    assert [run["exit_code"] for run in runs] == [1, 7, -9, 0]
    assert preloaded(runs) == ["heavy"]


def test_what_an_import_prints_and_reads_belongs_to_every_run(folder):
    loud = """
        import os, sys, warnings
        print("hello", open("settings.ini").read())
        os.write(2, b"x" * 100_000 + b"\\n")
        warnings.warn("old", stacklevel=2)
        out, arguments = sys.stdout, sys.argv
        """
    install(folder, loud=loud)
    folder.write("settings.ini", "a = 1")
    write_script(folder, "import loud\nprint(loud.arguments[1:], file=loud.out)")
    runs = as_when_cold(folder, "python", "train.py", "{seed}")
    assert preloaded(runs) == ["loud"]
    assert "config:settings.ini" in runs[2]["inputs"]


def test_settings_above_an_import_reach_the_library(folder):
    seeing = "import os, sys; saw = os.environ['BACKEND'], os.environ['FLAGS'], sys.path[:2]"
    install(folder, backend=seeing)
    folder.write("src/helper.py", "import heavy")
    source = """
        import os, sys
        from pathlib import Path
        HERE = Path(__file__).resolve().parent
        os.environ["BACKEND"] = "torch"
        os.environ["FLAGS"] = os.environ.get("FLAGS", "") + " --fast"
        sys.path.insert(0, str(HERE / "src"))
        try:
            import absent
        except ImportError:
            absent = None
        import helper, backend
        print(backend.saw, os.environ["FLAGS"], sys.path)
        """
    write_script(folder, source)
    assert preloaded(as_when_cold(folder)) == ["heavy", "backend"]


def test_an_import_after_other_code_is_left_to_each_run(folder):
    install(folder, late="import os; saw = os.environ['LEVEL']")
    source = "import heavy, os\nos.environ['LEVEL'] = os.environ['SEED']\nimport late"
    write_script(folder, source + "\nprint(late.saw)")
    runs = as_when_cold(folder)
    assert preloaded(runs) == ["heavy"]
    assert "train.py:2" in runs[0]["start"]["reason"]


def test_a_library_s_own_unseeded_generator_differs_between_runs(folder):
    install(folder, noisy="import random; own = random.Random(); fixed = random.Random(1)")
    write_script(folder, "import noisy; print(noisy.own.random(), noisy.fixed.random())")
    runs = sweep(folder)
    own, fixed = zip(*(logs(run)[0].split()[:2] for run in runs), strict=True)
    assert (len(set(own)), len(set(fixed)), preloaded(runs)) == (3, 1, ["noisy"])


def test_workers_get_the_same_streams(folder):
    source = """
        import multiprocessing, random, subprocess, sys
        import heavy
        def draw(_):
            return random.random()
        if __name__ == "__main__":
            for method in ("fork", "spawn"):
                with multiprocessing.get_context(method).Pool(1) as pool:
                    print(pool.map(draw, range(2)))
            subprocess.run([sys.executable, "-c", "import random; print(random.random())"])
            print("score:", random.random())
        """
    folder.write("train.py", source)
    assert preloaded(as_when_cold(folder, seeds="0-1")) == ["heavy"]


@pytest.mark.needs("sklearn")
def test_scikit_learn_gives_the_same_bits(folder):
    shutil.copy(SCRIPTS / "short_sklearn.py", folder.root / "train.py")
    del folder.env["OMP_NUM_THREADS"]
    assert preloaded(as_when_cold(folder, seeds="0-1")) == ["sklearn"]


@pytest.mark.needs("torch")
def test_torch_gives_the_same_bits_and_its_lazy_parts_are_shared(folder):
    source = """
        import random
        import numpy as np, torch
        model = torch.nn.Linear(300, 300)
        optimizer = torch.optim.Adam(model.parameters())
        # The default, forkserver, would run this script again in the worker.
        forked = dict(num_workers=1, multiprocessing_context="fork")
        for batch in torch.utils.data.DataLoader(torch.randn(600, 300), 200, True, **forked):
            model(batch).square().sum().backward()
            optimizer.step()
        print(model.weight.sum().item().hex(), torch.get_num_threads())
        print(random.random(), np.random.rand(), np.random.default_rng().random())
        """
    write_script(folder, source)
    folder.env["OMP_NUM_THREADS"] = "2"
    first, second = as_when_cold(folder, seeds="0-1")
    assert preloaded([first, second]) == ["numpy", "torch"]
    assert first["start"]["import_seconds"] > second["start"]["import_seconds"] == 0


def test_each_slot_has_a_server_with_its_own_gpu(folder):
    install(folder, heavy=HEAVY + "gpu = os.environ['CUDA_VISIBLE_DEVICES']")
    write_script(folder, f"{LOADER}; print('gpu:', heavy.gpu)")
    runs = sweep(folder, flags=("--warm", "--gpus", "4,5"), seeds="0-5")
    assert len(loaders(runs)) == len({run["metrics"]["gpu"] for run in runs})
    for run in runs:
        assert run["metrics"]["gpu"] == int(run["environment"]["variables"]["CUDA_VISIBLE_DEVICES"])


def test_the_experiments_of_a_grid_share_a_server(folder):
    write_script(folder, LOADER + "\nimport sys; print('lr:', sys.argv[1])")
    words = "--warm", "--seeds", "0-1", "--grid", "lr=1,2", "--", "python", "train.py", "{lr}"
    folder.seedrun("exec", *words)
    runs = [json.loads(path.read_text()) for path in folder.root.rglob("manifest.json")]
    assert len(loaders(runs)) == 1
    assert sorted(run["metrics"]["lr"] for run in runs) == [1, 1, 2, 2]


def test_an_edit_between_seeds_changes_nothing(folder):
    write_script(folder, "import heavy, os\nos.system('echo 1 / 0 >> train.py')")
    said = folder.seedrun("exec", "--warm", "python", "train.py").stderr
    assert "train.py changed; this sweep keeps the earlier version" in said


def test_a_script_that_rewrites_its_imports_gets_a_new_server(folder):
    install(folder, other="")
    write_script(folder, "import heavy\nopen(__file__, 'w').write('import other')")
    runs = sweep(folder, seeds="0-1", code=None)
    assert [run["start"]["preloaded"] for run in runs] == [["heavy"], ["other"]]


def test_a_killed_server_is_replaced(folder):
    write_script(folder, LOADER + "\nos.kill(heavy.loaded_by, 9)")
    assert len(loaders(sweep(folder))) == 3


def test_a_terminal_and_the_keyboard(folder):
    install(folder, colours="import sys; on = sys.stderr.isatty()")
    write_script(folder, "import colours, sys; print(colours.on, sys.stdout.isatty(), input())")
    ours, theirs = pty.openpty()
    streams = dict.fromkeys(("stdin", "stdout", "stderr"), theirs)
    with folder.start("exec", "--warm", "--seeds", "0-1", "--", "python", "train.py", **streams):
        os.write(ours, b"first\nsecond\n")
        read_until(ours, b"next:")
    runs = folder.runs("train")
    assert [logs(run)[0].split("\n")[0] for run in runs] == ["True True first", "True True second"]
    assert preloaded(runs) == ["colours"]


def test_peak_memory_is_each_run_s_own(folder):
    write_script(folder, "import heavy, os\nheld = b'x' * (os.environ['SEED'] == '0') * 10**8")
    large, small = (run["peak_memory_bytes"] for run in sweep(folder, seeds="0-1"))
    assert small < 40e6 < 100e6 < large


@pytest.mark.parametrize(
    ("number", "flags", "statuses"),
    [
        (signal.SIGINT, (), ["finished", "interrupted"]),
        (signal.SIGKILL, (), ["finished", "lost"]),
        (0, ("--timeout", "4"), ["finished", "timeout", "finished"]),
    ],
)
def test_nothing_outlives_a_stopped_run(folder, number, flags, statuses):
    folder.write("train.py", "import heavy\n" + script(TREE.replace("HANDLER", "checkpoint")))
    process = folder.start("exec", "--warm", "--seeds", "0-2", *flags, "--", "python", "train.py")
    wait_for((folder.root / "pids").exists)
    tree = psutil.Process(process.pid).children(recursive=True)
    os.killpg(process.pid, number)
    process.communicate()
    wait_for(lambda: all(map(is_gone, tree)))
    assert [run["status"] for run in folder.runs("train")] == statuses
    assert (folder.root / "saved").exists() == (number != signal.SIGKILL)


@pytest.mark.parametrize(
    ("number", "flags", "status"),
    [(signal.SIGINT, (), "interrupted"), (9, (), "lost"), (0, ("--timeout", "3"), "timeout")],
)
def test_a_run_can_be_stopped_while_the_server_loads(folder, number, flags, status):
    install(folder, slow="import os, time; os.mkdir('loading'); time.sleep(300)")
    write_script(folder, "import slow")
    process = folder.start("exec", "--warm", "--seeds", "0", *flags, "--", "python", "train.py")
    wait_for((folder.root / "loading").exists)
    tree = psutil.Process(process.pid).children(recursive=True)
    os.killpg(process.pid, number)
    process.communicate()
    wait_for(lambda: all(map(is_gone, tree)))
    assert [run["status"] for run in folder.runs("train")] == [status]


@pytest.mark.parametrize("version", ["3.7", "3.8", "3.9", "3.10", "3.12", "3.13", "3.14"])
def test_other_interpreters(folder, version):
    python = other_python(version)
    folder.write("pack/own.py", "import heavy")
    source = "import sys, random\nfrom pack import own\nprint(sys.argv, __file__, sys.path)"
    write_script(folder, source + "\nsys.version_info < (3, 8) or print(random.random())")
    runs = as_when_cold(folder, python, "train.py", "{seed}", seeds="0-1")
    assert preloaded(runs) == ([] if version == "3.7" else ["heavy"])


def test_a_cold_sweep_that_mostly_imports_ends_with_a_hint(folder):
    install(folder, slow="import time; time.sleep(1.5)")
    write_script(folder, "import slow")
    write_script(folder, "import heavy", "quick.py")

    def messages(*words):
        return folder.seedrun("exec", "--seeds", "0-1", *words).stderr

    assert messages("--", sys.executable, "train.py").count("--warm would save") == 1
    assert "--warm" not in messages("--warm", "--", "python", "train.py")
    assert "--warm" not in messages("--", "python", "quick.py")


def test_variance_jobs_share_a_server_and_keep_their_own_streams(folder):
    streams = "for name in 'AB': print(name + ':', os.environ['SEEDRUN_SEED_' + name])"
    write_script(folder, f"{LOADER}\n{streams}")
    words = "--warm", "--seeds", "0-2", "--streams", "a,b", "--", "python", "train.py"
    folder.seedrun("variance", *words)
    runs = [json.loads(path.read_text()) for path in folder.root.rglob("manifest.json")]
    assert len(loaders(runs)) == 1
    for run in runs:
        assert {name: run["metrics"][name] for name in "ab"} == run["seeding"]["streams"]


def test_what_the_script_leaves_open_is_written_out(folder):
    install(folder, heavy=HEAVY + "def in_a_cycle(): pass")
    write_script(
        folder,
        """
        import heavy, os
        class Last:
            def __del__(self):
                print("deleted", os.sep)
        last, own, heavy.log = Last(), open("own.txt", "w"), open("library.txt", "w")
        own.write("kept"), heavy.log.write("kept")
        """,
    )
    (run,) = sweep(folder, seeds="0")
    assert run["start"]["warm"] and "deleted /" in logs(run)[0]
    assert [path.read_text() for path in folder.root.glob("*.txt")] == ["kept", "kept"]
