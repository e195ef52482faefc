"""Loading a script's libraries once, and forking a run for each request.

Messages on its socket:
  in:  a dictionary, as `Request` lists it, with the run's stdin, stdout and stderr attached
  out: ("serving",) at first; then for each request ("forked", pid, libraries, remark), or
       ("unsafe", reason, imports that were safe), or ("stale",). The last two end the server.
"""

from __future__ import annotations

import _socket
import atexit
import os
import posix
import sys
import time
from functools import partial

from .. import channel, run, startup
from ..files import signature
from . import frozen, hazards, lazy, output
from .lookout import Lookout
from .prologue import End, Prologue
from .settings import Settings

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Callable, NoReturn, TypedDict

    class Request(TypedDict):
        # The name after `-m`, or "" for a script.
        module: str
        arguments: list[str]
        variables: dict[str, str]
        # What earlier runs imported for themselves, and the variables that they set.
        late_imports: list[str]
        variables_set: list[str]
        # After an import proved unsafe: how many to make, and why no more.
        limit: tuple[int, str] | None


def serve(address: str, loaded_at_start: set[str]) -> None:
    """Returns in each forked run, and at once in a process that no guard is waiting for."""
    descriptor, guard = map(int, address.split(":"))
    if os.getppid() != guard:
        startup.start()
        return
    os.set_inheritable(descriptor, False)
    # Registered first, so that it runs last. The server itself never gets there.
    atexit.register(frozen.finish)
    Server(_socket.socket(fileno=descriptor), loaded_at_start).serve()


class Server:
    def __init__(self, socket: _socket.socket, loaded_at_start: set[str]) -> None:
        self._socket, self._loaded_at_start = socket, loaded_at_start
        self._program = sys.argv[0]
        self._terminals = [os.isatty(number) for number in output.STREAMS]
        self._lookout = Lookout(self._refuse_library)
        self._settings = Settings()
        self._prologue = Prologue(self._load_leading, self._settings.apply)
        self._printed: dict[int, bytes] = {}
        # How many imports of the prologue are made, and how many it took to load `_libraries`.
        self._imports = self._useful_imports = 0
        self._libraries: list[str] = []
        self._loading = self._remark = ""
        self._limit: tuple[int, str] | None = None
        self._lines: list[tuple[Any, ...]] = []
        self._counts: dict[str, int] = {}
        self._parts: list[lazy.Parts] = []

    def serve(self) -> None:
        try:
            channel.send(self._socket, ("serving",))
            while True:
                request, streams = channel.receive(self._socket)
                if not request:
                    posix._exit(0)
                for stream in streams:
                    os.set_inheritable(stream, False)
                self._prepare(request)
                if self._fork():
                    break
                for stream in streams:
                    os.close(stream)
        except KeyboardInterrupt:
            posix._exit(130)
        except BaseException as error:
            self._refuse(f"the fork server raised {type(error).__name__}", 0)
        self._become_run(request, streams)

    def _prepare(self, request: Request) -> None:
        if not self._libraries:
            self._load_prologue(request)
        elif any(signature(path) != was for path, was in self._prologue.signatures.items()):
            self._end("stale")
        if not self._limit and (parts := lazy.shareable(request["late_imports"])):
            self._load_parts(parts, request["variables_set"])
        names = {name for name in sys.modules if "." not in name} - self._loaded_at_start
        if path := hazards.shadowing(names):
            self._refuse(f"{path} has the name of a module that was loaded", 0)
        run.active = False
        frozen.freeze()

    def _load_prologue(self, request: Request) -> None:
        output.flush()
        output.silence(0, *output.STREAMS)
        startup.start()
        if not run.active:
            self._refuse("the command is a launcher, which starts other processes", 0)
        if sys.flags.inspect or _has_usercustomize():
            self._refuse("Python is set up to run other code around the script", 0)
        for name in list(filter(channel.is_per_run, os.environ)):
            del os.environ[name]
        self._limit = request["limit"]
        self._lookout.open()
        script = os.path.abspath(self._program) if sys.version_info >= (3, 9) else self._program
        if not request["module"]:
            sys.modules["__main__"].__file__ = script
        if not getattr(sys.flags, "safe_path", False):
            first = os.getcwd() if request["module"] else os.path.dirname(os.path.realpath(script))
            self._settings.apply(lambda: sys.path.insert(0, first))
        place = self._prologue.follow(script, request["module"])
        self._remark = self._limit[1] if self._limit else place and f"{place} runs other code"
        if not self._libraries:
            until = f" before {self._remark}" if place else ""
            self._refuse(f"no installed library is imported{until}", 0)
        self._lines, self._counts = self._lookout.lines, dict(run.counts)
        for fields in self._lines:
            if fields[0] == "read":
                self._prologue.signatures[fields[1]] = signature(fields[1])

    def _load_leading(self, name: str, action: Callable[[], object]) -> None:
        if self._limit and self._imports == self._limit[0]:
            raise End
        self._load(name, action, self._printed)
        self._imports += 1
        top = name.partition(".")[0]
        if ("imported", top) in self._lookout.lines:
            self._useful_imports = self._imports
            if top not in self._libraries:
                self._libraries.append(top)

    def _load_parts(self, names: list[str], variables_set: list[str]) -> None:
        lookout, before = self._lookout, set(sys.modules)
        lookout.lines, lookout.variables, lookout.is_strict = [], set(), True
        run.active = True
        for name in names:
            printed: dict[int, bytes] = {}
            self._load(name, partial(__import__, name), printed)
            if printed:
                self._refuse_library("prints")
        parts = lazy.Parts(sys.modules.keys() - before, lookout.lines, set(lookout.variables))
        lookout.lines = []
        if name := next(filter(parts.depends_on, variables_set), ""):
            self._refuse(f"the script sets {name} before parts of a library load", self._imports)
        parts.earlier = self._parts[-1] if self._parts else None
        self._parts.append(parts)

    def _load(self, name: str, action: Callable[[], object], printed: dict[int, bytes]) -> None:
        self._loading, own_descriptors = name, set(hazards.descriptors())
        with output.captured(printed, self._terminals):
            self._lookout.is_watching = True
            try:
                action()
            except (Exception, SystemExit) as error:
                self._refuse_library(f"raises {type(error).__name__}")
            self._lookout.is_watching = False
        if variable := self._settings.overruled():
            self._refuse_library(f"changes {variable}")
        if deed := hazards.left_behind(own_descriptors):
            self._refuse_library(deed)

    def _fork(self) -> bool:
        """True in the run. Its parent ends at once, which makes it the guard's own child."""
        if parent := posix.fork():
            os.waitpid(parent, 0)
            return False
        parent = os.getpid()
        if pid := posix.fork():
            self._end("forked", pid, self._libraries, self._remark)
        while os.getppid() == parent:
            time.sleep(0.0005)
        return True

    def _become_run(self, request: Request, streams: list[int]) -> None:
        self._socket.close()
        self._lookout.close()
        os.setpgid(0, 0)
        for number, stream in enumerate(streams):
            os.dup2(stream, number)
            os.close(stream)
        shared = dict(os.environ)
        self._settings.undo()
        os.environ.update(request["variables"])
        self._set_arguments(request["arguments"])
        for generator in self._lookout.unseeded.values():
            generator.seed()
        run.forget()
        startup.start()
        for fields in self._lines:
            run.write(*fields)
        run.counts.update(self._counts)
        output.replay(self._printed)
        lazy.watch_run(shared, self._parts)

    def _set_arguments(self, arguments: list[str]) -> None:
        vars(sys.modules["__main__"]).pop("__file__", None)
        original = getattr(sys, "orig_argv", [])
        original[len(original) + 1 - len(sys.argv) :] = arguments
        # A library may hold on to the list that it saw.
        sys.argv[:] = self._lookout.arguments[:] = [self._program, *arguments]

    def _refuse_library(self, deed: str) -> NoReturn:
        self._refuse(f"{self._loading} {deed} as it loads", self._useful_imports and self._imports)

    def _refuse(self, reason: str, safe_imports: int) -> NoReturn:
        self._end("unsafe", reason, safe_imports)

    def _end(self, *message: object) -> NoReturn:
        try:
            channel.send(self._socket, message)
        finally:
            posix._exit(0)


def _has_usercustomize() -> bool:
    """Python imports it after `sitecustomize`, and so after the libraries."""
    from importlib.util import find_spec

    return bool(sys.modules["site"].ENABLE_USER_SITE and find_spec("usercustomize"))
