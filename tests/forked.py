"""Runs seedrun commands in forks of a process that has already imported seedrun.

Start-up is most of a short command's time. A fork skips it, and still has its own folder,
environment, pipes and exit code, so nothing leaks from one test into the next.
"""

import atexit
import contextlib
import functools
import gc
import importlib
import os
import pickle
import pkgutil
import selectors
import signal
import socket
import subprocess
import sys
import threading
import time
import traceback
from dataclasses import dataclass
from typing import BinaryIO

lazy import typer

lazy import seedrun
lazy from seedrun.__main__ import main

# Python, the loader and the preloaded libraries read these only when they start.
READ_AT_START = ("PYTHON", "LD_", "LC_", "LANG", "TZ", "HOME", "XDG_", "MPL", "OMP_")
LIBRARIES = [
    "jinja2",
    "matplotlib.backends.backend_agg",
    "matplotlib.backends.backend_svg",
    "matplotlib.figure",
    "psutil",
    "rich.table",
    "scipy.special",
    "yaml",
]


def read_at_start(env):
    """Tests set PYTHONPATH for their scripts. One that sets it for seedrun asks for `installed`."""
    return {k: v for k, v in env.items() if k.startswith(READ_AT_START) and k != "PYTHONPATH"}


@dataclass
class Fork:
    pid: int
    stdout: BinaryIO
    stderr: BinaryIO
    channel: socket.socket
    returncode: int | None = None


@contextlib.contextmanager
def started(argv, *, cwd, env):
    """Starts seedrun in a process group of its own, as a shell would, and waits for it on exit."""
    channel = _server(threading.get_ident(), frozenset(read_at_start(env).items()))
    (out, out_end), (err, err_end) = os.pipe(), os.pipe()
    request = pickle.dumps((argv, str(cwd), env))
    socket.send_fds(channel, [len(request).to_bytes(8)], [out_end, err_end])
    channel.sendall(request)
    os.close(out_end)
    os.close(err_end)
    with open(out, "rb") as stdout, open(err, "rb") as stderr:
        fork = Fork(_receive_number(channel), stdout, stderr, channel)
        try:
            yield fork
        except BaseException:
            with contextlib.suppress(ProcessLookupError):
                os.kill(fork.pid, signal.SIGKILL)
            raise
        finally:
            fork.returncode = os.waitstatus_to_exitcode(_receive_number(channel))


def run(argv, *, cwd, env, text, timeout):
    """As `subprocess.run` with captured output, for a command line of seedrun's."""
    with started(argv, cwd=cwd, env=env) as fork:
        pipes = [fork.stdout.fileno(), fork.stderr.fileno()]
        outputs = _read_to_the_end(pipes, fork.channel, timeout)
    if text:
        outputs = [each.decode().replace("\r\n", "\n").replace("\r", "\n") for each in outputs]
    return subprocess.CompletedProcess(argv, fork.returncode, *outputs)


@functools.cache
def _server(thread, variables):
    """A server runs one command at a time, so each thread has its own."""
    ours, theirs = socket.socketpair()
    with theirs:
        process = subprocess.Popen(
            [sys.executable, "-P", __file__, str(theirs.fileno())],
            env=dict(variables),
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            pass_fds=[theirs.fileno()],
        )
    atexit.register(process.wait)
    atexit.register(ours.close)
    return ours


def _receive_number(channel):
    received = channel.recv(8, socket.MSG_WAITALL)
    assert received, "the fork server has ended"
    return int.from_bytes(received)


def _read_to_the_end(pipes, channel, timeout):
    """Returns once the pipes are closed and the channel holds the exit status."""
    deadline = time.monotonic() + timeout
    outputs = {pipe: bytearray() for pipe in pipes}
    with selectors.DefaultSelector() as selector:
        for source in [*pipes, channel]:
            selector.register(source, selectors.EVENT_READ)
        while selector.get_map():
            if time.monotonic() > deadline:
                raise TimeoutError(f"seedrun ran for {timeout} s: {list(outputs.values())}")
            for key, _ in selector.select(deadline - time.monotonic()):
                if key.fd in outputs and (chunk := os.read(key.fd, 1 << 16)):
                    outputs[key.fd] += chunk
                else:
                    selector.unregister(key.fd)
    return [bytes(output) for output in outputs.values()]


def _preload():
    for module in pkgutil.walk_packages(seedrun.__path__, "seedrun."):
        if not module.name.startswith("seedrun.child."):
            # Some modules need an extra that may be absent.
            with contextlib.suppress(ImportError):
                importlib.import_module(module.name)
    for name in LIBRARIES:
        with contextlib.suppress(ImportError):
            importlib.import_module(name)
    # typer imports pydantic, and pydantic most of itself, only when it reads a command line.
    app = typer.Typer()
    app.command()(_do_nothing)
    app(["word"], standalone_mode=False)
    gc.freeze()


def _do_nothing(words: list[str], count: int = 0):
    pass


def _serve(channel):
    _preload()
    while True:
        size, pipes, _, _ = socket.recv_fds(channel, 8, 2)
        if not size:
            os._exit(0)
        request = pickle.loads(channel.recv(int.from_bytes(size), socket.MSG_WAITALL))
        if not (pid := os.fork()):
            channel.close()
            _become_seedrun(*request, pipes)
        for pipe in pipes:
            os.close(pipe)
        channel.sendall(pid.to_bytes(8))
        channel.sendall(os.waitpid(pid, 0)[1].to_bytes(8))


def _become_seedrun(argv, cwd, env, pipes):
    code = 1
    try:
        for number, pipe in enumerate(pipes, start=1):
            os.dup2(pipe, number)
            os.close(pipe)
        # The server's streams remember that they were opened on something other than a pipe.
        sys.stdout = open(1, "w", errors=sys.stdout.errors, closefd=False)  # noqa: SIM115
        sys.stderr = open(2, "w", 1, errors=sys.stderr.errors, closefd=False)  # noqa: SIM115
        os.setsid()
        os.chdir(cwd)
        os.environ.clear()
        os.environ.update(env)
        sys.argv = argv
        main()
        code = 0
    except SystemExit as exit:
        code = int(exit.code or 0)
    except BaseException:
        traceback.print_exc()
    finally:
        # Tearing down the preloaded modules would take longer than the command did.
        try:
            atexit._run_exitfuncs()
            sys.stdout.flush()
            sys.stderr.flush()
        finally:
            os._exit(code)


if __name__ == "__main__":
    _serve(socket.socket(fileno=int(sys.argv[1])))
