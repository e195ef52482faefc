"""What a sweep shows while it runs. Its own lines go to stderr."""

import contextlib
import os
import select
import threading
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Self

from seedrun.metrics.leading import ranked_in
from seedrun.metrics.names import ranked
from seedrun.model.manifest import Manifest
from seedrun.model.numbers import Number
from seedrun.render.text import duration, plain

STDOUT, STDERR = 1, 2
# A line that grows past this is passed on unfinished.
LONGEST_HELD_LINE = 1 << 16


@dataclass(frozen=True)
class Echo:
    """Where one of a run's streams goes, apart from its log."""

    write: Callable[[bytes], None] = lambda chunk: None
    # The terminal that the script may draw on, if it has one to itself.
    terminal: int | None = None


def say(text: str) -> None:
    _write(STDERR, os.fsencode(f"seedrun: {plain(text)}\n"))


def silence_stdout() -> None:
    """Once the reader has gone. Python flushes again on exit, and would complain."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), STDOUT)


def _write(descriptor: int, data: bytes) -> None:
    # A closed pipe or terminal must not cost the runs; the logs have everything.
    with contextlib.suppress(OSError):
        view = memoryview(data)
        while view:
            try:
                view = view[os.write(descriptor, view) :]
            except BlockingIOError:
                select.select([], [descriptor], [])


class Progress:
    """Plain lines, with the script's output between them."""

    def __init__(self, total: int, slots: int, *, quiet: bool, with_names: bool) -> None:
        self.total = total
        self.slots = slots
        self.quiet = quiet
        self._with_names = with_names
        self.begun = 0
        self.done = 0
        self._seconds = 0.0
        # When each run under way began.
        self.running: dict[str, float] = {}
        self._lock = threading.RLock()
        self._is_mid_line = dict.fromkeys((STDOUT, STDERR), False)
        self._shares_terminal = os.isatty(STDERR) and _is_one_screen()
        # The stream whose progress bar the cursor is on.
        self._bar_stream: int | None = None
        self._prefixers: dict[str, list[_Prefixer]] = {}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        pass

    def started(self, run: Manifest) -> list[Echo]:
        with self._lock:
            self.begun += 1
            self.running[run.id] = time.monotonic()
            self.announce(run)
        return [self.echo(run, descriptor) for descriptor in (STDOUT, STDERR)]

    def announce(self, run: Manifest) -> None:
        left = self.time_left()
        position = f"{self.begun} of {self.total}" + (f", {left}" if left else "")
        self.say(f"{self.label(run, named=True)} ({position})")

    def ended(self, run: Manifest) -> None:
        for prefixer in self._prefixers.pop(run.id, ()):
            prefixer.flush()
        with self._lock:
            self.done += 1
            self._seconds += time.monotonic() - self.running.pop(run.id)
        outcome = run.failure or headline(run, run.metrics)
        ending = "timed out" if run.status == "timeout" else run.status
        took = f"{self.label(run)} {ending} after {duration(run.seconds or 0)}"
        self.say(f"{took}: {outcome}" if outcome else took)

    def say(self, text: str) -> None:
        with self._lock:
            # On a shared screen or log, do not continue the script's unfinished line.
            if self._is_mid_line[STDERR] or (self._is_mid_line[STDOUT] and _is_one_screen()):
                _write(STDERR, b"\n")
                self._bar_stream = None
                self._is_mid_line[STDERR] = False
                self._is_mid_line[STDOUT] &= not _is_one_screen()
            say(text)

    def label(self, run: Manifest, named: bool = False) -> str:
        name = " ".join(filter(None, [run.name, run.task])) if named or self._with_names else ""
        return f"{name} seed {run.seed}".lstrip()

    def time_left(self) -> str | None:
        with self._lock:
            if not self.done:
                return None
            usual = self._seconds / self.done
            now = time.monotonic()
            rests = [max(0.0, usual - (now - began)) for began in self.running.values()]
        work = sum(rests) + usual * (self.total - self.begun)
        return f"about {duration(max([work / self.slots, *rests]))} left"

    def echo(self, run: Manifest, descriptor: int) -> Echo:
        if self.quiet:
            return Echo()

        def write(chunk: bytes) -> None:
            with self._lock:
                self._is_mid_line[descriptor] = not chunk.endswith(b"\n")
                if self._shares_terminal:
                    self._clear_bar(descriptor, chunk)
                _write(descriptor, chunk)

        if self.slots == 1:
            return Echo(write, descriptor if os.isatty(descriptor) else None)
        prefixer = _Prefixer(f"[{plain(self.label(run))}] ".encode(), write)
        self._prefixers.setdefault(run.id, []).append(prefixer)
        return Echo(prefixer.feed)

    def _clear_bar(self, descriptor: int, chunk: bytes) -> None:
        """The two streams arrive apart, so a line can overtake the clearing of a bar."""
        if self._bar_stream not in (None, descriptor):
            _write(descriptor, b"\r\x1b[K")
        _, newline, last_line = chunk.rpartition(b"\n")
        is_bar = b"\r" in last_line or (self._bar_stream == descriptor and not newline)
        self._bar_stream = descriptor if is_bar else None


def headline(run: Manifest, metrics: Mapping[str, Number]) -> str:
    # A search shows only the metric that it ranks by, once it is over.
    if run.purpose == "search":
        return ""
    # A run that is under way has only its latest lines to go by.
    names = ranked_in(run) if metrics is run.metrics else ranked(metrics)
    return ", ".join(f"{name} {float(metrics[name]):.6g}" for name in names[:2])


def _is_one_screen() -> bool:
    try:
        return os.path.sameopenfile(STDOUT, STDERR)
    except OSError:
        return False


class _Prefixer:
    """Whole lines, each behind the name of its run. A redrawn line shows its last frame."""

    def __init__(self, prefix: bytes, write: Callable[[bytes], None]) -> None:
        self._prefix = prefix
        self._write = write
        self._held = b""

    def feed(self, chunk: bytes) -> None:
        whole, newline, rest = (self._held + chunk).rpartition(b"\n")
        self._held = rest[rest.rfind(b"\r", 0, -1) + 1 :]
        if newline:
            self._emit(whole)
        if len(self._held) > LONGEST_HELD_LINE:
            self.flush()

    def flush(self) -> None:
        if self._held:
            self._emit(self._held)
        self._held = b""

    def _emit(self, lines: bytes) -> None:
        self._write(self._prefix + last_frames(lines).replace(b"\n", b"\n" + self._prefix) + b"\n")


def last_frames(lines: bytes) -> bytes:
    """Lines as a terminal leaves them, after carriage returns have redrawn them."""
    if b"\r" not in lines:
        return lines
    return b"\n".join(line.rstrip(b"\r").rpartition(b"\r")[2] for line in lines.split(b"\n"))
