import hashlib
import os
import random
import sys
from pathlib import Path

import pytest

from seedrun.child._seedrun.streams import derive
from seedrun.execution import hook, receipts
from seedrun.model.options import RunOptions
from tests.child.hooked import hooked, names
from tests.interpreters import other_python


@pytest.mark.parametrize("version", ["3.8", "3.9", "3.10", "3.12", "3.13", "3.14", "3.15"])
def test_another_python_without_seedrun(folder, version):
    folder.write("data.txt", "1")
    folder.write("pkg/helper.py", "")
    script = folder.write(
        "pkg/train.py",
        """
        import argparse, multiprocessing, os, pathlib, pickle, random, shutil, seedrun
        from pkg import helper
        parser = argparse.ArgumentParser()
        parser.add_argument("--seed", type=int, default=1)
        pathlib.Path("data.txt").read_text()
        pathlib.Path("out.txt").write_text(os.getenv("LR", ""))
        print(parser.parse_args().seed, random.random(), seedrun.seed("split"))
        with multiprocessing.get_context("fork").Pool(2) as pool:
            assert len(set(pool.map(abs, [1, 2]))) == 2
        assert shutil.rmtree.avoids_symlink_attacks and pickle.loads(pickle.dumps(open)) is open
        random.seed(42)
        """,
    )
    printed, seen = hooked(folder, f"{other_python(version)} -W error -m pkg.train")
    assert printed == f"3 {random.Random(3).random()} {derive(3, 'split')}"
    assert seen.interpreter.version.startswith(version)
    assert names(folder, seen.modules) == ["pkg/helper.py", "pkg/train.py"]
    assert seen.modules[str(script)] == f"sha256:{hashlib.sha256(script.read_bytes()).hexdigest()}"
    assert (names(folder, seen.reads), names(folder, seen.writes)) == (["data.txt"], ["out.txt"])
    assert [(pin.value, pin.where) for pin in seen.seeding.pinned] == [(42, "pkg/train.py:11")]
    assert (seen.variables, seen.faults) == ({"LR"}, {})


@pytest.mark.parametrize("version", ["3.8", "3.10", "3.12", "3.13", "3.15"])
def test_globs_where_pathlib_was_loaded_before_the_hook(folder, version):
    folder.write("site/sitecustomize.py", "import glob, pathlib")
    folder.write("data/cats/a.txt", "1")
    folder.write(
        "train.py",
        """
        import glob, pathlib
        both = pathlib.Path("data").glob("c*/*.txt"), glob.iglob("data/cats/*.csv")
        print([path.read_text() for paths in both for path in paths])
        """,
    )
    printed, seen = hooked(folder, f"{other_python(version)} train.py", env={"PYTHONPATH": "site"})
    assert (printed, names(folder, seen.reads), seen.faults) == ("['1']", ["data/cats/a.txt"], {})
    assert seen.listings == {
        (f"{folder.root}/data", "c*/"): {"cats/"},
        (f"{folder.root}/data/cats", "*.txt"): {"a.txt"},
        (f"{folder.root}/data/cats", "*.csv"): {"a.txt"},
    }


@pytest.mark.parametrize("version", ["3.8", "3.10", "3.13", "3.14", "3.15"])
def test_a_c_type_can_be_watched_and_stays_closed(folder, version):
    folder.write(
        "train.py",
        """
        import itertools
        from _seedrun.patching import watch
        watch(itertools.count, "__init__", after=lambda call: print(call.args[1]))
        print(next(itertools.count(7)))
        itertools.count.more = 1
        """,
    )
    assert hooked(folder, f"{other_python(version)} train.py", code=1)[0] == "7\n7"


@pytest.mark.parametrize("version", ["2.7", "3.6"])
def test_a_python_too_old_runs_undisturbed(folder, version):
    done = folder.run(other_python(version), "-c", "print(1)", env={"PYTHONPATH": hook.FOLDER})
    assert (done.stdout, done.stderr) == ("1\n", "")


def test_the_users_sitecustomize_still_runs_and_is_no_input(folder):
    folder.write("site/sitecustomize.py", "import random\nMARK = 'mine'\n")
    folder.write("train.py", "import random, sitecustomize as s\nprint(s.MARK, random.random())")
    printed, seen = hooked(folder, "python train.py", env={"PYTHONPATH": "site"})
    assert printed == f"mine {random.Random(3).random()}"
    assert names(folder, seen.modules) == ["train.py"]


def test_start_up_imports_no_library(folder):
    command = "python -c 'import sys; print(*sys.modules)'"
    plain = folder.run(sys.executable, "-c", "import sys; print(*sys.modules)").stdout
    added = set(hooked(folder, command)[0].split()) - set(plain.split())
    outside = {name for name in added if not name.startswith("_seedrun")}
    assert outside <= {"sitecustomize", "__future__", "io", "atexit", "_sha2", "_sha256"}


def test_an_isolated_interpreter_leaves_no_receipts(folder):
    _, seen = hooked(folder, "python -I -c pass")
    assert (seen.interpreter, seen.seeding.sources) == (None, None)


def test_receipts_survive_a_kill(folder):
    folder.write("data.txt", "1")
    folder.write(
        "train.py",
        """
        import os, random
        open("data.txt").read()
        random.seed(42)
        print("live")
        os.kill(os.getpid(), 9)
        """,
    )
    printed, seen = hooked(folder, "python train.py", code=-9)
    assert printed == "live"
    assert names(folder, seen.reads) == ["data.txt"]
    assert [pin.where for pin in seen.seeding.pinned] == ["train.py:3"]
    assert seen.seeding.sources is None


def test_a_fault_in_the_hook_is_recorded_and_the_script_goes_on(folder):
    folder.write(
        "train.py",
        """
        import random, _seedrun.sites
        _seedrun.sites.Site = None
        random.seed(5)
        print(random.random())
        """,
    )
    printed, seen = hooked(folder, "python train.py")
    assert printed == str(random.Random(5).random())
    assert (list(seen.faults), seen.seeding.sources) == (["random"], None)


@pytest.mark.parametrize("line", ["open('absent')", "os.environ['ABSENT']", "random.seed([])"])
def test_tracebacks_are_as_without_the_hook(folder, line):
    folder.write(
        "train.py",
        f"""
        import os, random, traceback
        try:
            {line}
        except Exception:
            print(traceback.format_exc())
        """,
    )
    plain = folder.run(sys.executable, "train.py").stdout.strip()
    assert hooked(folder, "python train.py")[0] == plain


def test_a_server_can_import_first_and_fork_each_run(folder):
    folder.write(
        "server.py",
        """
        import os, sys, random, numpy.random, _seedrun
        for seed in "12":
            if not os.fork():
                os.environ.update(SEEDRUN_SEED=seed, SEEDRUN_HOOK=sys.argv[1] + seed)
                _seedrun.start()
                print(random.random(), numpy.random.rand())
                sys.exit()
            os.wait()
        """,
    )
    stem = folder.root.parent / "receipts"
    done = folder.run(sys.executable, "server.py", stem, env={"PYTHONPATH": hook.FOLDER})
    from numpy.random import RandomState

    expected = [f"{random.Random(seed).random()} {RandomState(seed).rand()}" for seed in (1, 2)]
    assert done.stdout.splitlines() == expected
    seen = receipts.read(Path(f"{stem}2"))
    assert "numpy" in seen.imported
    assert [source.generator for source in seen.seeding.sources] == ["random", "numpy"]


def test_deterministic_keeps_the_users_own_settings(tmp_path):
    base = {"XLA_FLAGS": "--a", "CUBLAS_WORKSPACE_CONFIG": ":16:8", "PYTHONPATH": "src"}
    added = hook.variables(base, tmp_path, RunOptions(deterministic=True), seed_in_argv=False)
    assert added["XLA_FLAGS"] == "--a --xla_gpu_deterministic_ops=true"
    assert added["CUBLAS_WORKSPACE_CONFIG"] == ":16:8"
    assert added["PYTHONPATH"].split(os.pathsep) == [hook.FOLDER, "src"]
    assert "XLA_FLAGS" not in hook.variables(base, tmp_path, RunOptions(), seed_in_argv=False)


def test_a_library_s_warning_names_its_importer(folder, script_python):
    folder.write("site-packages/old.py", "import warnings\nwarnings.warn('old', stacklevel=2)")
    folder.write("broken.py", "1 / 0")
    folder.write(
        "train.py",
        """
        import sys
        sys.stderr = sys.stdout
        import old, broken
        """,
    )
    env = {"PYTHONPATH": "site-packages"}
    plain = folder.run("python", "train.py", env=env, code=1).stdout.strip()
    assert "train.py:3: UserWarning" in plain
    assert hooked(folder, "python train.py", env=env, code=1)[0] == plain


def test_a_flood_of_lines_arrives_whole_and_the_next_line_promptly(folder, script_python):
    folder.write(
        "train.py",
        """
        import os, time
        for number in range(50_000):
            print(number)
        time.sleep(0.6)
        print("last")
        os.kill(os.getpid(), 9)
        """,
    )
    printed, _ = hooked(folder, "python train.py", code=-9)
    assert printed.split() == [*map(str, range(50_000)), "last"]
