"""The script's output on its way to the screen and the logs."""

import contextlib
import os
import pty
import subprocess
from pathlib import Path

import psutil
import pytest

from tests.project import BIN, wait_for
from tests.scripts import script

ONE_SEED = "exec", "--seeds", "0", "--", "python", "train.py"
WAIT_FOR_GO = "while not os.path.exists('go'): time.sleep(0.01)"


def log(project, name="stdout.log"):
    return Path(project.runs("train")[0]["directory"], name).read_bytes()


def read_until(descriptor, wanted):
    seen = b""
    while wanted not in seen:
        chunk = os.read(descriptor, 4096)
        assert chunk, seen
        seen += chunk
    return seen


def test_any_bytes_pass_through_and_are_saved(folder):
    data = bytes(range(256)) * 999 + "한".encode()[:2]
    folder.write("bytes.bin", data)
    both = "sys.stdout.buffer.write(data); sys.stderr.buffer.write(data[::-1])"
    folder.write("train.py", f"import sys; data = open('bytes.bin', 'rb').read(); {both}")
    done = folder.seedrun(*ONE_SEED, text=False)
    assert done.stdout.startswith(data)
    assert data[::-1] in done.stderr
    assert (log(folder), log(folder, "stderr.log")) == (data, data[::-1])


def test_lines_and_redraws_arrive_while_the_script_runs(folder):
    body = f"print('early'); print('10%\\r20%', end='', flush=True)\n{WAIT_FOR_GO}\nprint('\\r99%')"
    folder.write("train.py", script(body))
    with folder.start(*ONE_SEED) as process:
        assert read_until(process.stdout.fileno(), b"20%") == b"early\n10%\r20%"
        assert folder.runs("train")[0]["status"] == "running"
        folder.write("go", "")
        process.communicate()
    assert folder.seedrun("show", "train", "--log").stdout == "early\n99%\nscore: 1.0\n"


def test_a_flood_without_line_ends_takes_little_memory(folder):
    flood = "for _ in range(150): os.write(1, b'x1:' * 350_000); os.write(2, b'y' * 1000)"
    folder.write("train.py", script(flood))
    peak = 0
    with folder.start(*ONE_SEED, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        watched = psutil.Process(process.pid)
        while process.poll() is None:
            peak = max(peak, watched.memory_info().rss)
    assert process.returncode == 0
    assert 0 < peak < 100e6
    assert len(log(folder)) > 150e6


@pytest.mark.parametrize("is_killed", [False, True])
def test_a_long_log_is_read_while_the_script_runs(folder, is_killed):
    steps = "for step in range(50_000): print(f'step {step} loss: {step}.5')"
    folder.write("train.py", script(f"{steps}\n{WAIT_FOR_GO}"))
    with folder.start(*ONE_SEED, stdout=subprocess.DEVNULL) as process:
        children = psutil.Process(process.pid).children

        def followers():
            with contextlib.suppress(psutil.Error):
                return [child for child in children() if "follower" in " ".join(child.cmdline())]

        wait_for(followers)
        if is_killed:
            followers()[0].kill()
        folder.write("go", "")
        process.communicate()
    assert folder.runs("train")[0]["metrics"] == {"loss": 49_999.5, "score": 1}


def test_a_grandchild_that_holds_the_pipe_does_not_hold_the_run(folder):
    folder.write("train.py", script("print('pid', subprocess.Popen(['sleep', '300']).pid)"))
    done = folder.seedrun(*ONE_SEED, timeout=60)
    psutil.Process(int(done.stdout.split()[1])).kill()
    assert folder.runs("train")[0]["metrics"]["score"] == 1


def test_on_a_terminal_the_script_sees_one_and_time_left_shows(folder):
    folder.write("train.py", script("print('terminal', sys.stdout.isatty(), input())"))
    ours, theirs = pty.openpty()
    streams = dict.fromkeys(("stdin", "stdout", "stderr"), theirs)
    with folder.start("exec", "--seeds", "0-1", "--", "python", "train.py", **streams) as process:
        os.write(ours, b"first\nsecond\n")
        screen = read_until(ours, b"next:")
    assert process.returncode == 0
    assert b"left" in screen
    assert log(folder) == b"terminal True first\nscore: 1.0\n"


def test_a_terminal_gets_a_live_row_for_each_parallel_seed(folder):
    folder.write("train.py", script(f"print('val_acc:', 0.5 + seed / 4)\n{WAIT_FOR_GO}"))
    ours, theirs = pty.openpty()
    arguments = "exec", "-j2", "--seeds", "0-1", "--", "python", "train.py"
    with folder.start(*arguments, stdout=theirs, stderr=theirs, env={"TERM": "xterm"}):
        assert b"train seed 1" in read_until(ours, b"val_acc 0.75")
        folder.write("go", "")
        assert b"2 of 2 seeds finished" in read_until(ours, b"next:")


def test_a_closed_pipe_loses_no_run(folder):
    folder.write("train.py", script("print('line\\n' * 100_000)"))
    command = f"set -o pipefail; {BIN}/seedrun exec --seeds 0-2 -- python train.py | head -1"
    assert "Traceback" not in folder.run("bash", "-c", command).stderr
    assert [run["status"] for run in folder.runs("train")] == ["finished"] * 3
    done = folder.run("bash", "-c", f"{BIN}/seedrun show train --log | head -1")
    assert "Error" not in done.stderr


def test_a_closed_terminal_leaves_true_statuses(folder):
    folder.write("train.py", script("if seed: print('waiting'); time.sleep(300)"))
    terminal, theirs = pty.openpty()
    # Only a process's controlling terminal sends it a hang-up.
    login = "import os, sys; os.login_tty(0); os.execv(sys.argv[1], sys.argv[1:])"
    command = BIN / "python", "-c", login, BIN / "seedrun", "exec", "--", "python", "train.py"
    process = subprocess.Popen(command, stdin=theirs, cwd=folder.root, env=folder.env)
    os.close(theirs)
    read_until(terminal, b"waiting")
    os.close(terminal)
    assert process.wait(timeout=60) == 129
    assert [run["status"] for run in folder.runs("train")] == ["finished", "interrupted"]


@pytest.mark.parametrize("call", ["cat data.txt | {}", "{} < data.txt"])
def test_later_seeds_never_run_on_used_up_input(folder, call):
    folder.write("data.txt", "1 2 3\n")
    folder.write("count.sh", "echo score: $(($(wc -w) + SEED))")
    sweep = "seedrun exec --seeds 0-1 --name "
    done = folder.run("sh", "-c", call.format(sweep + "piped -- sh count.sh"), code=3)
    assert "used up standard input" in done.stderr
    assert len(folder.runs("piped")) == 1
    # Input that no run reads, as in a `while read` loop, stops nothing.
    folder.run("sh", "-c", call.format(sweep + "own -- sh -c 'sh count.sh < data.txt'"))
    assert [run["metrics"]["score"] for run in folder.runs("own")] == [3, 4]
