"""Stopping a sweep, with real signals and real process trees."""

import os
import signal

import psutil
import pytest

from tests.project import wait_for
from tests.scripts import script

# Seed 1 starts a worker in a session of its own and a daemon whose parent is gone, then waits.
TREE = """
if seed == 1 and not os.path.exists("go"):
    def checkpoint(*_):
        time.sleep(0.3)
        pathlib.Path("saved").write_text("")
        sys.exit(0)
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, HANDLER)
    worker = subprocess.Popen(["sleep", "300"], start_new_session=True)
    daemon = subprocess.check_output("sleep 300 >/dev/null 2>&1 & echo $!", shell=True, text=True)
    print(os.getpid(), worker.pid, daemon, file=open("pids.tmp", "w"), flush=True)
    os.rename("pids.tmp", "pids")
    time.sleep(300)
"""
SWEEP = "--seeds", "0-2", "--", "python", "train.py"


def start_tree(project, *options, handler="checkpoint"):
    project.write("train.py", script(TREE.replace("HANDLER", handler)))
    process = project.start("exec", *options, *SWEEP, text=True)
    wait_for((project.root / "pids").exists)
    return process, [
        psutil.Process(int(pid)) for pid in (project.root / "pids").read_text().split()
    ]


def is_gone(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def statuses(project):
    return [run["status"] for run in project.runs("train")]


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_reaches_the_tree_and_leaves_time_for_a_checkpoint(folder, number):
    process, tree = start_tree(folder)
    os.killpg(process.pid, number)
    _, messages = process.communicate()
    assert process.returncode == 128 + number
    assert all(map(is_gone, tree))
    assert (folder.root / "saved").exists()
    assert statuses(folder) == ["finished", "interrupted"]

    folder.write("go", "")
    folder.run("sh", "-c", messages.rpartition("to resume: ")[2])
    assert statuses(folder) == ["finished", "interrupted", "finished", "finished"]


def test_a_second_ctrl_c_kills_at_once(folder):
    process, tree = start_tree(folder, handler="signal.SIG_IGN")
    process.send_signal(signal.SIGINT)
    next(line for line in process.stderr if "stopping" in line)
    process.send_signal(signal.SIGINT)
    assert process.wait(20) == 130
    assert all(map(is_gone, tree))


def test_nothing_survives_sigkill_and_the_run_shows_as_lost(folder):
    process, tree = start_tree(folder, handler="signal.SIG_IGN")
    assert statuses(folder) == ["finished", "running"]
    os.killpg(process.pid, signal.SIGKILL)
    wait_for(lambda: all(map(is_gone, tree)))
    lost = folder.runs("train")[1]
    assert lost["status"] == "lost"
    assert lost["environment"]["packages"]
    process.communicate()


def test_a_timeout_stops_the_tree_and_the_rest_still_run(folder):
    process, tree = start_tree(folder, "--timeout", "4s")
    process.communicate()
    assert process.returncode == 1
    assert all(map(is_gone, tree))
    assert statuses(folder) == ["finished", "timeout", "finished"]


def test_ctrl_z_pauses_the_tree(folder):
    process, tree = start_tree(folder)
    process.send_signal(signal.SIGTSTP)
    everyone = [*tree, psutil.Process(process.pid)]
    wait_for(lambda: all(each.status() == psutil.STATUS_STOPPED for each in everyone))
    process.send_signal(signal.SIGCONT)
    wait_for(lambda: all(each.status() != psutil.STATUS_STOPPED for each in everyone))
    process.terminate()
    process.communicate()
    assert statuses(folder) == ["finished", "interrupted"]


def test_the_workers_of_a_crashed_run_are_stopped(folder):
    body = "print(subprocess.Popen(['sleep', '300'], start_new_session=True).pid); sys.exit(3)"
    folder.write("train.py", script(body))
    done = folder.seedrun("exec", "--seeds", "0", "--", "python", "train.py", code=1)
    assert not psutil.pid_exists(int(done.stdout.split()[0]))


def test_peak_memory_is_the_scripts_own(folder):
    folder.write("train.py", script("held = b'x' * (seed * 200_000_000)"))
    folder.seedrun("exec", "--seeds", "0-1", "--", "python", "train.py")
    small, large = (run["peak_memory_bytes"] for run in folder.runs("train"))
    assert small < 30e6
    assert 200e6 < large < 250e6


def test_ctrl_c_does_not_wait_for_large_files_to_be_hashed(folder):
    for number in range(2):
        os.truncate(folder.write(f"data/{number}", ""), 1 << 40)
    process = folder.start("exec", "--data", "data", "--", "true")
    try:
        wait_for(lambda: any("/data/" in f.path for f in psutil.Process(process.pid).open_files()))
        process.send_signal(signal.SIGINT)
        assert process.wait(60) == 128 + signal.SIGINT
    finally:
        process.kill()
        process.communicate()


def test_a_scheduler_that_reaches_the_script_first(folder):
    process, (script_process, *_) = start_tree(folder, handler="lambda *_: os._exit(0)")
    guard = script_process.parent()
    others = guard.children(recursive=True)
    # As Slurm does: SIGCONT to every process, and then SIGTERM to one after the other.
    guard.send_signal(signal.SIGCONT)
    for each in others:
        each.terminate()
    wait_for(lambda: not script_process.is_running())
    process.terminate()
    guard.terminate()
    process.communicate()
    assert statuses(folder) == ["finished", "interrupted"]
