"""Reading a log while it grows."""

import psutil

from seedrun.metrics.collect import collect
from seedrun.metrics.printed.follower import Follower
from seedrun.metrics.series import Readings
from tests.metrics.values import last
from tests.project import wait_for

PROSE = "all is well\n" * 30_000
STEPS = "".join(f"step {i} loss={1 / (i + 1)}\n" for i in range(20_000))
TEXT = f"{PROSE}{STEPS}{PROSE}reward nan\n".encode()


def process_of(log):
    # A process has no command line for a moment after it starts.
    children = psutil.Process().children
    return wait_for(lambda: [child for child in children() if str(log) in child.cmdline()])[0]


def wait_until_idle(process):
    while process.cpu_percent(0.15) or process.status() != psutil.STATUS_SLEEPING:
        pass


def test_a_log_that_stalls_in_mid_line_is_read_like_a_whole_one(write):
    cut = TEXT.index(b"step 15000 loss=6") + 17
    log = write("stdout.log", TEXT[:cut])
    follower = Follower(log)
    wait_until_idle(process_of(log))
    with log.open("ab") as file:
        file.write(TEXT[cut:])
    scanned = follower.finish()
    assert isinstance(scanned, Readings)
    followed = collect([log], None, [], [], scanned={log: scanned})
    assert last(followed) == {"loss": 1 / 20_000, "reward": "nan"}
    assert followed == collect([log], None, [], [])


def test_a_follower_that_was_killed_gives_nothing(write):
    log = write("stdout.log", TEXT)
    follower = Follower(log)
    process_of(log).kill()
    assert follower.finish() is None


def test_a_follower_ends_without_an_answer_once_seedrun_is_gone(write):
    process = Follower(write("stdout.log", TEXT))._process
    assert process.communicate(timeout=30) == (b"", None)
    assert process.returncode == 1
