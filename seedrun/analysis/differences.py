"""Which of code, data, config, seeds and environment differ between two experiments, and how."""

import shlex
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property

from seedrun.analysis.revisions import inputs_of, written_by
from seedrun.analysis.settings import PLAIN_WORDS, arguments_of, keys_of
from seedrun.model.captured import Code, Environment
from seedrun.model.checksum import abridged
from seedrun.model.difference import Change, Topic
from seedrun.model.inputs import (
    ABSENT,
    COMMAND,
    OUTPUT,
    REWRITTEN,
    changes_by_aspect,
    differing,
    is_data_set,
    is_listing,
    is_missed,
    split_key,
)
from seedrun.model.manifest import Manifest
from seedrun.model.results import Revision
from seedrun.seeds import format_seeds
from seedrun.words import listed

_GIB = 1 << 30


@dataclass
class Side:
    """The runs that stand for one experiment."""

    runs: list[Manifest]
    seeds: set[int]
    # The content of a run's copy of a config file.
    read_config: Callable[[Manifest, str], bytes | None]

    @cached_property
    def inputs(self) -> dict[str, str]:
        return inputs_of(self.runs)

    def of_kind(self, *kinds: str) -> dict[str, str]:
        pairs = (
            (split_key(key), value)
            for key, value in self.inputs.items()
            if not is_missed(key, value)
        )
        return {name: value for (kind, name), value in pairs if kind in kinds}

    def config(self, path: str) -> bytes | None:
        copies = ((run, each.copy) for run in self.runs for each in run.config if each.path == path)
        return next((self.read_config(run, copy) for run, copy in copies if copy), None)


def sides_of(
    a: Revision, b: Revision, read_config: Callable[[Manifest, str], bytes | None]
) -> tuple[Side, Side]:
    """Seeds may read files of their own, so like is set against like where it can be."""
    shared = sorted(a.counted.keys() & b.counted.keys())
    first, second = (
        Side(
            [own.counted[seed] for seed in shared or own.counted] or own.runs[-1:],
            own.seeds,
            read_config,
        )
        for own in (a, b)
    )
    return first, second


def differences(a: Side, b: Side) -> dict[Topic, list[Change]]:
    seeds = [{"seeds": format_seeds(side.seeds)} for side in (a, b)]
    return {
        "code": list(_code(a, b)),
        "data": list(_data(a, b)),
        "config": [*_arguments(a, b), *_config_files(a, b), *_variables(a, b)],
        "seeds": list(_changes("seeds", *seeds)),
        "environment": [*_packages(a, b), *_machines(a, b)],
    }


def changes_between(before: Manifest, after: Manifest) -> dict[str, list[str]]:
    """By aspect and in words, what a repeat of a run did not share with it."""
    # Both were made from one command, and are given the variables whose values are on record.
    same = {COMMAND, *(f"variable:{name}" for name in before.environment.variables)}
    inputs = {key: value for key, value in after.inputs.items() if key not in same}
    if installed := after.environment.packages:
        used = (key for key in before.inputs if key.startswith("package:") and key not in inputs)
        inputs |= {key: installed.get(split_key(key)[1], ABSENT) for key in used}
    # It only hands over seeds and metrics, and a rebuild borrows it from the one that is running.
    inputs.pop("package:seedrun", None)
    found = changes_by_aspect(before.inputs, inputs)
    sides = (Side([run], set(), lambda *_: None) for run in (before, after))
    for change in _machines(*sides):
        if change.kind != "model" or after.status == "finished":
            words = f"{change.name} ({change.a or 'none'} → {change.b or 'none'})"
            found.setdefault(change.kind, []).append(words)
    return {aspect: words for aspect, words in found.items() if words}


def _changes(kind: str, a: Mapping[str, str], b: Mapping[str, str]) -> Iterator[Change]:
    for name in {**a, **b}:
        if a.get(name) != b.get(name):
            yield Change(kind, name, a.get(name), b.get(name))


def _files(a: Side, b: Side, *kinds: str) -> list[Change]:
    """A file that either side wrote is no input."""
    written = written_by(a.runs + b.runs)
    found = _changes("file", a.of_kind(*kinds), b.of_kind(*kinds))
    kept = (
        c for c in found if c.name not in written and {OUTPUT, REWRITTEN}.isdisjoint((c.a, c.b))
    )
    files = sorted(kept, key=lambda change: change.name)
    # A folder is named only where none of its files is.
    return [
        change
        for change, following in zip(files, [*files[1:], None], strict=False)
        if not (change.name.endswith("/") and following and following.name.startswith(change.name))
    ]


def _aside(change: Change) -> Change:
    return Change(change.kind, change.name, change.a, change.b, counts=False)


def _tracked(a: Side, b: Side) -> list[Change]:
    """The tracked files that are not on record as data or config too."""
    if not (a.of_kind("tracked") and b.of_kind("tracked")):
        return []
    others = {name for side in (a, b) for name in side.of_kind("data", "config")}
    return [change for change in _files(a, b, "tracked") if change.name not in others]


def _code(a: Side, b: Side) -> Iterator[Change]:
    files = {change.name: change for change in _tracked(a, b) if not is_data_set(change.name)}
    files |= {change.name: change for change in _files(a, b, "code")}
    # With the same script, an option may import one more module; that is no other code.
    is_swapped = any(not c.a for c in files.values()) and any(not c.b for c in files.values())
    for change in files.values():
        yield change if is_swapped or (change.a and change.b) else _aside(change)
    commits = _commit(a.runs[0].code), _commit(b.runs[0].code)
    if commits[0] != commits[1]:
        yield Change("commit", "commit", *commits, counts=False)


def _commit(code: Code) -> str:
    patch = f" + patch {abridged(code.changes_checksum)}" if code.changes_checksum else ""
    return (code.commit or "no commit")[:10] + patch


def _data(a: Side, b: Side) -> Iterator[Change]:
    """Data counts by content: another file is other data, and a renamed one is not."""
    files = _files(a, b, "data", "bulk")
    gone = Counter(change.a for change in files if change.b is None)
    new = Counter(change.b for change in files if change.a is None)
    moved = gone & new
    for change in files:
        is_moved = not (change.a and change.b) and (change.a or change.b) in moved
        yield _aside(change) if is_moved else change
    # Where no file that was read shows it, the names in a folder may be what differs.
    for key in () if files else filter(is_listing, differing(a.inputs, b.inputs)):
        yield Change("file", split_key(key)[1], a.inputs[key][:12], b.inputs[key][:12])
    for change in _tracked(a, b):
        if is_data_set(change.name):
            yield change if change.a and change.b else _aside(change)


def _arguments(a: Side, b: Side) -> Iterator[Change]:
    runs = a.runs[0], b.runs[0]
    commands = [
        [word.replace(f"{run.root}/", "./") if run.root else word for word in run.template]
        for run in runs
    ]
    found = list(_changes("argument", *map(arguments_of, commands)))
    # The same words in another order.
    if not found and commands[0] != commands[1]:
        first, second = map(shlex.join, commands)
        found = [Change("argument", PLAIN_WORDS, first, second)]
    yield from found
    options = (
        {f"--{name}": value for name, value in side.of_kind("option").items() if name != "command"}
        | {"working directory": run.working_directory}
        for side, run in zip((a, b), runs, strict=True)
    )
    yield from _changes("option", *options)


def _config_files(a: Side, b: Side) -> Iterator[Change]:
    files = _files(a, b, "config")
    pairs = [(change.name, change.name, [change]) for change in files if change.a and change.b]
    only_a, only_b = [c for c in files if not c.b], [c for c in files if not c.a]
    if len(only_a) == len(only_b) == 1:
        pairs.append((only_a[0].name, only_b[0].name, only_a + only_b))
    else:
        yield from only_a + only_b
    for first, second, whole in pairs:
        yield from _keys(a, first, b, second) or whole


def _keys(a: Side, first: str, b: Side, second: str) -> list[Change]:
    """The keys that differ or, in a format that cannot be parsed, the lines."""
    before, after = a.config(first), b.config(second)
    if before is None or after is None:
        return []
    label = first if first == second else f"{first} → {second}"
    old, new = keys_of(first, before), keys_of(second, after)
    if old is not None and new is not None:
        return [Change("key", f"{label}: {c.name}", c.a, c.b) for c in _changes("key", old, new)]
    lines = [Counter(text.decode(errors="replace").splitlines()) for text in (before, after)]
    return [
        *(Change("line", label, line, None) for line in lines[0] - lines[1] if line.strip()),
        *(Change("line", label, None, line) for line in lines[1] - lines[0] if line.strip()),
    ]


def _variables(a: Side, b: Side) -> Iterator[Change]:
    def shown(side: Side, name: str, digest: str) -> str:
        known = side.runs[-1].environment.variables.get(name, digest)
        return "unset" if digest == ABSENT else known

    for change in _changes("variable", a.of_kind("variable"), b.of_kind("variable")):
        # A variable that one side never read is no difference.
        if change.a and change.b:
            values = shown(a, change.name, change.a), shown(b, change.name, change.b)
            yield Change("variable", change.name, *values)


def _packages(a: Side, b: Side) -> Iterator[Change]:
    first, second = a.runs[0].environment, b.runs[0].environment
    versions = ({"python": own.python} if own.python else {} for own in (first, second))
    yield from _changes("package", *versions)
    if first.packages is not None and second.packages is not None:
        used = a.of_kind("package").keys() | b.of_kind("package").keys()
        found = list(_changes("package", first.packages, second.packages))
        yield from (change for change in found if change.name in used)
        yield from (Change("installed", c.name, c.a, c.b) for c in found if c.name not in used)


def _machines(a: Side, b: Side) -> Iterator[Change]:
    describers: dict[str, Callable[[Manifest], Iterable[tuple[str, object]]]] = {
        "hardware": lambda run: _hardware(run.environment).items(),
        "system": lambda run: _system(run.environment).items(),
        "threads": lambda run: run.environment.threads.items(),
        "model": lambda run: ((use.label, use.snapshot) for use in run.models),
    }
    for kind, describe in describers.items():
        yield from _changes(kind, *(_over_runs(map(describe, side.runs)) for side in (a, b)))


def _hardware(machine: Environment) -> dict[str, object]:
    return {
        "CPU": machine.cpu,
        "cores": machine.cores,
        "memory": f"{round(machine.memory_bytes / _GIB)} GiB",
        "GPU": " + ".join(machine.gpu_models),
    }


def _system(machine: Environment) -> dict[str, object]:
    drivers = {"GPU driver": machine.gpu_driver, "CUDA": machine.cuda} if machine.gpus else {}
    return {"OS": machine.os, **drivers}


def _over_runs(facts: Iterable[Iterable[tuple[str, object]]]) -> dict[str, str]:
    """The seeds of one experiment may have run on several machines."""
    values: dict[str, set[str]] = {}
    for name, value in (pair for own in facts for pair in own):
        if value:
            values.setdefault(name, set()).add(str(value))
    return {name: listed(sorted(own), most=len(own)) for name, own in values.items()}
