"""A user's project folder, in which tests drive seedrun."""

import json
import os
import re
import shlex
import subprocess
import sys
import textwrap
import time
from pathlib import Path

from tests import forked

BIN = Path(sys.executable).parent
INHERITED = ("PYTHON", "GIT_", "SEED", "SLURM_", "CUDA_", "NO_COLOR", "FORCE_COLOR", "GITHUB_")


def wait_for(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "timed out"
        time.sleep(0.02)
    return value


class Project:
    def __init__(self, root):
        self.root = root
        self.env = {k: v for k, v in os.environ.items() if not k.startswith(INHERITED)} | {
            "PATH": f"{BIN}{os.pathsep}{os.environ['PATH']}",
            # Thread pools that compete with other tests for cores are many times slower.
            "OMP_NUM_THREADS": "1",
            "GIT_CONFIG_GLOBAL": os.devnull,
            "GIT_CEILING_DIRECTORIES": str(root.parent),
            "GIT_AUTHOR_NAME": "test",
            "GIT_AUTHOR_EMAIL": "test@example.invalid",
            "GIT_COMMITTER_NAME": "test",
            "GIT_COMMITTER_EMAIL": "test@example.invalid",
        }
        self._usual_start = forked.read_at_start(self.env)

    def use_python(self, python):
        """Make this interpreter the `python` of the project's commands."""
        if not self.env["PATH"].startswith(f"{python.parent}{os.pathsep}"):
            self.env["PATH"] = f"{python.parent}{os.pathsep}{self.env['PATH']}"

    def write(self, name, content):
        path = self.root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        if isinstance(content, str):
            content = textwrap.dedent(content).lstrip("\n").encode()
        path.write_bytes(content)
        return path

    def run(self, *argv, code=0, env=None, cwd=".", text=True, timeout=300):
        """Run a program to its end, and check its exit code unless `code` is None."""
        done = subprocess.run(
            [str(word) for word in argv],
            cwd=self.root / cwd,
            env=self.env | (env or {}),
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=text,
            timeout=timeout,
        )
        return _checked(done, code)

    def git(self, *args):
        return self.run("git", *args).stdout.strip()

    def commit(self):
        self.git("add", "-A")
        self.git("commit", "-qm", "work", "--allow-empty")

    def seedrun(self, *args, code=0, env=None, cwd=".", text=True, timeout=300, installed=False):
        """Run seedrun, in a fork unless `installed` or the environment calls for a fresh start."""
        argv = [str(word) for word in (BIN / "seedrun", *args)]
        env = self.env | (env or {})
        options = {"env": env, "cwd": self.root / cwd, "text": text, "timeout": timeout}
        if installed or forked.read_at_start(env) != self._usual_start:
            done = self.run(*argv, code=code, **options)
        else:
            done = _checked(forked.run(argv, **options), code)
        assert "/seedrun/cli.py" not in str(done.stderr), done.stderr
        return done

    def shell(self, line):
        """Run a line as a shell would. A plain seedrun command needs no shell, so it is forked."""
        if line.startswith("seedrun ") and not re.search(r"[$`|&;<>*?~#()\[\n]", line):
            return self.seedrun(*shlex.split(line)[1:])
        return self.run("sh", "-c", line)

    def start(self, *args, env=None, **options):
        """Start seedrun in a process group of its own, as a shell would."""
        pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        return subprocess.Popen(
            [BIN / "seedrun", *map(str, args)],
            cwd=self.root,
            env=self.env | (env or {}),
            start_new_session=True,
            **pipes | options,
        )

    def fork(self, *args):
        """As `start`, and quicker, for use in a `with`. No other command may run inside it."""
        return forked.started([str(BIN / "seedrun"), *args], cwd=self.root, env=self.env)

    def json(self, command, *args, **options):
        output = self.seedrun(command, "--format", "json", *args, **options).stdout
        return json.loads(output, parse_constant=_refuse_constant)

    def runs(self, name, *args):
        return self.json("show", name, *args)["runs"]


def _checked(done, code):
    assert code in (None, done.returncode), (done.returncode, done.stdout, done.stderr)
    return done


def _refuse_constant(name):
    raise AssertionError(f"{name} is not strict JSON")


def levels(document):
    """The findings of a JSON document, as code to level."""
    return {finding["code"]: finding["level"] for finding in document["findings"]}
