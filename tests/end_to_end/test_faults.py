"""No finished run is lost or counted twice, and the store still opens, whatever goes wrong."""

import json
import os
import random
import shutil
import signal
import socket
import subprocess
import time
from pathlib import Path

import pytest

from seedrun.store.liveness import SILENCE_SECONDS
from tests.project import levels, wait_for
from tests.scripts import script

TRAIN = "--", "python", "train.py"
# The full count takes half a minute, so only CI pays for it.
KILLS = 200 if os.environ.get("CI") else 20


def manifest_of(run):
    return Path(run["directory"], "manifest.json")


def edit(run, **fields):
    path = manifest_of(run)
    path.write_text(json.dumps(json.loads(path.read_text()) | fields))


def test_sigkill_at_random_moments(project):
    project.write("train.sh", "echo score: 1.$SEED")
    project.commit()
    command = "--resume", "--seeds", f"0-{KILLS * 4}", "--", "sh", "train.sh"
    moments = random.Random(0)
    announced = []
    for _ in range(KILLS):
        with project.fork("exec", *command) as process:
            said = [process.stderr.readline(), process.stderr.readline()]
            time.sleep(moments.random() * 0.03)
            os.killpg(process.pid, signal.SIGKILL)
            said += process.stderr.readlines()
        announced += [int(line.split()[2]) for line in said if b" finished after " in line]
    project.seedrun("exec", *command)

    shown = project.json("show", "train")
    finished = [run["seed"] for run in shown["runs"] if run["status"] == "finished"]
    assert sorted(finished) == list(range(KILLS * 4 + 1))
    assert len(announced) == len(set(announced))
    assert {run["status"] for run in shown["runs"]} == {"finished", "lost"}
    assert "damaged-run" not in levels(shown)


@pytest.fixture
def small_disk(tmp_path):
    disk = tmp_path / "disk"
    disk.mkdir()
    mount = ["mount", "-t", "tmpfs", "-o", "size=2m", "none", disk]
    if not shutil.which("mount") or subprocess.run(mount, capture_output=True).returncode:
        pytest.skip("a small file system cannot be mounted here")
    yield disk
    subprocess.run(["umount", "--lazy", disk], check=True)


def test_a_full_disk(folder, small_disk):
    folder.write("train.py", script("if seed == 2: print('score: 0\\n' * 500_000)"))
    folder.env["SEEDRUN_STORE"] = str(small_disk)
    done = folder.seedrun("exec", *TRAIN, code=None)
    assert "score: 1.25\n" in done.stdout
    first, second, cut, *_ = folder.runs("train")
    assert (first["metrics"], second["metrics"]) == ({"score": 1}, {"score": 1.125})
    assert (cut["status"], cut["metrics"]) == ("failed", {})
    assert "cut short" in cut["missing"]["stdout.log"]

    subprocess.run(["cp", "/dev/zero", small_disk / "filler"], capture_output=True)
    assert "free some space" in folder.seedrun("exec", *TRAIN, code=2).stderr
    assert folder.json("report", "--allow-missing")["summaries"][0]["values"]["1"] == 1.125


def test_a_read_only_store(folder, small_disk):
    folder.write("train.py", script("pathlib.Path('ran').touch()"))
    folder.env["SEEDRUN_STORE"] = str(small_disk)
    folder.seedrun("exec", *TRAIN)
    (folder.root / "ran").unlink()
    subprocess.run(["mount", "-o", "remount,ro", small_disk], check=True)
    assert "--store" in folder.seedrun("exec", *TRAIN, code=2).stderr
    assert not (folder.root / "ran").exists()
    assert folder.json("report")["summaries"][0]["n"] == 5


@pytest.mark.parametrize(
    "content", [b"", b'{"format": 1, "id"', b"[]", b"\xff\x00", b'{"seed": 1}']
)
def test_a_damaged_manifest_is_named_and_the_rest_reported(folder, content):
    folder.write("train.py", script())
    for name in "ab":
        folder.seedrun("exec", "--seeds", "0-2", "--name", name, *TRAIN)
    damaged = manifest_of(folder.runs("a")[1])
    damaged.write_bytes(content)
    report = folder.json("report")
    assert [summary["experiment"] for summary in report["summaries"]] == ["b"]
    assert any(str(damaged) in finding["message"] for finding in report["findings"])
    folder.seedrun("exec", "--resume", "--name", "a", *TRAIN)
    assert len(folder.json("report")["summaries"]) == 2


@pytest.mark.parametrize("newer", ["store", "manifest"])
def test_a_newer_format_is_refused(folder, newer):
    (run,) = folder.json("exec", "--seeds", "0", "--", "touch", "ran")["runs"]
    (folder.root / "ran").unlink()
    path = folder.root / ".seedrun/store.json" if newer == "store" else manifest_of(run)
    path.write_text('{"format": 2}')
    for command in (["list"], ["report"], ["exec", "--", "touch", "ran"]):
        assert "upgrade seedrun" in folder.seedrun(*command, code=2).stderr
    assert not (folder.root / "ran").exists()


def test_a_clock_set_back_does_not_let_a_repeat_count(folder):
    folder.write("train.py", script("print('acc:', seed + os.path.exists('lucky'))"))
    runs = folder.json("exec", "--seeds", "0-1", *TRAIN)["runs"]
    for run in runs:
        future = "2999" + run["id"][4:]
        edit(run, id=future)
        Path(run["directory"]).rename(Path(run["directory"]).with_name(future))
    folder.write("lucky", "")
    folder.seedrun("exec", "--seeds", "0", *TRAIN)
    assert folder.json("report", "--metric", "acc")["summaries"][0]["values"] == {"0": 0, "1": 1}


def test_a_live_run_stays_running_when_the_clock_jumps(folder):
    folder.write("train.py", script("open('began', 'w'); time.sleep(300)"))
    with folder.start("exec", *TRAIN) as process:
        wait_for((folder.root / "began").exists)
        (run,) = folder.runs("train")
        os.utime(Path(run["directory"], "heartbeat"), (0, 0))
        assert folder.runs("train")[0]["status"] == "running"
        process.terminate()


def test_a_run_on_another_machine_is_lost_once_it_falls_silent(folder):
    (run,) = folder.json("exec", "--seeds", "0", "--", "true")["runs"]
    edit(run, status="running", owner=run["owner"] | {"host": f"not-{socket.gethostname()}"})
    heartbeat = folder.write(Path(run["directory"], "heartbeat"), "")
    assert folder.runs("true")[0]["status"] == "running"
    os.utime(heartbeat, (time.time() - SILENCE_SECONDS - 1,) * 2)
    assert folder.runs("true")[0]["status"] == "lost"


def test_a_share_without_locks(folder):
    refusing = """
        import fcntl, sys
        def refuse(*arguments):
            raise SystemExit("No locks available")
        fcntl.flock = fcntl.lockf = refuse
        sys.modules["sqlite3"] = None
        from seedrun.cli import main
        main()
    """
    seedrun = "python", folder.write("without_locks.py", refusing)
    folder.write("train.py", script())
    folder.run(*seedrun, "exec", "--seeds", "0-2", "-j", "2", "--data", "train.py", *TRAIN)
    report = json.loads(folder.run(*seedrun, "report", "--format", "json").stdout)
    assert report["summaries"][0]["n"] == 3


def test_a_reader_never_meets_half_a_manifest(folder):
    folder.write("train.py", script("print('\\n'.join(f'm{n}_loss: 1' for n in range(500)))"))
    statuses = set()
    with folder.start(
        "exec", "--quiet", "--seeds", "0-9", *TRAIN, stdout=subprocess.DEVNULL
    ) as call:
        while call.poll() is None:
            for path in folder.root.glob(".seedrun/runs/*/*/manifest.json"):
                statuses.add(json.loads(path.read_bytes())["status"])
    assert statuses == {"running", "finished"}


def test_reporting_alters_no_run(folder):
    def runs():
        paths = (folder.root / ".seedrun/runs").rglob("*")
        return {path: path.read_bytes() for path in paths if path.is_file()}

    folder.write("train.py", script())
    folder.seedrun("exec", "--seeds", "0-1", *TRAIN)
    before = runs()
    report = folder.json("report", "--metric", r"again=score: (\S+)")
    assert report["summaries"][0]["values"] == {"0": 1, "1": 1.125}
    assert runs() == before
