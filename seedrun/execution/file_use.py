"""Puts on record which files a run made, and whose files it read."""

import contextlib
import re
from collections.abc import Mapping, Sequence

from msgspec.structs import replace

from seedrun.capture.outside import Outside
from seedrun.capture.signatures import fingerprint
from seedrun.execution.experiment import Experiment
from seedrun.model.files import FileUse, Made, Writer
from seedrun.model.inputs import OUTPUT, READ_KINDS, SYNTAX, changes, is_among, split_key
from seedrun.model.manifest import Manifest
from seedrun.model.observations import Observations
from seedrun.store import Store
from seedrun.store.writers import (
    Left,
    Stamp,
    read_left,
    read_shared,
    record_left,
    remember_shared,
    stamp_of,
)

# A run that writes more files is judged by this many of them.
MOST_MADE = 200
# The hook cannot tell when these draw.
_OUT_OF_SIGHT = {"cupy", "llama_cpp", "mlx", "vllm"}


class FileUses:
    def __init__(self, experiment: Experiment, store: Store, history: Sequence[Manifest]) -> None:
        self._experiment, self._project, self._store = experiment, experiment.project, store
        self._earlier = {name for run in history for name in (run.files or FileUse()).made}
        # Inputs that runs rewrite while others read them, each as the first to end had found it.
        self._in_flux: dict[str, str] = {}
        self._only_read = {name for run in history for name in _only_read(run)}

    def shared(self) -> list[str]:
        """The paths that the store knows to be shared, with those that this call adds."""
        paths = map(self._project.absolute, self._experiment.options.shared)
        remember_shared(self._store.root, map(self._project.name_of, paths))
        return read_shared(self._store.root)

    def watch_from_outside(self, *, is_alone: bool) -> Outside | None:
        if self._experiment.is_python:
            return None
        # A read could be any run's, where several go on at once.
        suspects = map(self._project.path_of, self._earlier if is_alone else ())
        return Outside(str(self._project.root), str(self._store.root), suspects)

    def record(
        self,
        run: Manifest,
        seen: Observations,
        outside: Outside | None,
        tracked: Mapping[str, str],
        *,
        is_alone: bool,
    ) -> None:
        """`tracked` are git's files as inputs, as they were before the run."""
        reads = {path: (each[0], each[1]) for path, each in seen.reads.items()}
        made = seen.made
        if outside and not seen.interpreter:
            reads = {path: outside.before[path] for path in outside.read if path in outside.before}
            made = {path: Made(origin="unseen") for path in outside.written}
        elif outside:
            # What the shell around the script wrote.
            others = set(outside.written) - seen.writes.keys()
            replaced = (p for p in others if run.outputs.get(self._project.name_of(p)) == "replace")
            made = made | {path: Made(origin="unseen") for path in replaced}
        if run.seeding.handed and _OUT_OF_SIGHT.intersection(run.seeding.unwatched):
            plain = {path: each for path, each in made.items() if each.origin == "plain"}
            made = made | {p: replace(each, origin="after-draws") for p, each in plain.items()}
        stamps = dict(zip(self._project.names_of(reads), reads.values(), strict=True))
        use = run.files = FileUse(made=self._worth_keeping(made, is_alone))
        found = self._left_as(stamps)
        unread = set(self._project.names_of(seen.unread))
        for name, left in found.items():
            if name not in unread and left.writer.origin not in ("download", "library"):
                changed = changes(left.code, run.inputs)
                use.taken[name] = replace(left.writer, changed_code=changed)
                is_same = (left.writer.name, left.task, left.writer.seed)
                if is_same == (run.name, run.task, run.seed) and not left.is_finished:
                    use.continued.append(name)
        use.reworked = [n for n in use.made if n in stamps and n not in found and n not in unread]
        values = {} if run.slurm else self._first_values(run, seen, found)
        if not is_alone:
            values = {key: self._in_flux.setdefault(key, value) for key, value in values.items()}
        # A tracked file that the run only read was edited by a person when it last changed.
        values |= {
            key: tracked[key]
            for name in (stamps if outside else ())
            if name not in use.made and run.inputs.get(key := f"tracked:{name}") == OUTPUT
            if key in tracked
        }
        if values:
            run.inputs = run.inputs | values
        self._earlier.update(use.made)
        with contextlib.suppress(OSError):
            self._leave(run, use, {split_key(key)[1]: value for key, value in values.items()}, seen)

    def as_first_read(
        self, now: dict[str, str], recorded: Mapping[str, str], tracked: Mapping[str, str]
    ) -> dict[str, str]:
        """Present inputs, in which what runs have done to a file is no change to it."""
        changed = [key for key in recorded if now.get(key, recorded[key]) != recorded[key]]
        keys = {split_key(key)[1]: key for key in changed if split_key(key)[0] in READ_KINDS}
        stamps = {name: stamp for name in keys if (stamp := stamp_of(self._project.path_of(name)))}
        first = {keys[n]: left.first_value for n, left in self._left_as(stamps).items()}
        edited = {key: tracked[key] for key in changed if now[key] == OUTPUT and key in tracked}
        # Those that a run rewrites are outputs, whatever they held when the first run began.
        edited = {k: v for k, v in edited.items() if split_key(k)[1] in self._only_read}
        return now | {key: value for key, value in first.items() if value} | edited | self._in_flux

    def _left_as(self, stamps: Mapping[str, Stamp]) -> dict[str, Left]:
        records = read_left(self._store.root, stamps)
        return {name: left for name, left in records.items() if left.stamp == stamps[name]}

    def _worth_keeping(self, made: Mapping[str, Made], is_alone: bool) -> dict[str, Made]:
        store = f"{self._store.root}/"
        kept = {}
        for path in sorted(made, key=lambda path: not made[path].looked):
            name, origin = self._project.name_of(path), made[path].origin
            # From outside, a numbered file is as likely the work of a run that goes on meanwhile.
            is_anyones = origin == "unseen" and not is_alone and re.search(r"\d", name)
            if not (origin in ("download", "library") or path.startswith(store) or is_anyones):
                kept[name] = made[path]
                if len(kept) == MOST_MADE:
                    break
        return kept

    def _first_values(
        self, run: Manifest, seen: Observations, found: Mapping[str, Left]
    ) -> dict[str, str]:
        """Files that it read and then wrote, each by its content before any run had changed it."""
        values = {}
        for path in seen.reads.keys() & seen.writes.keys():
            name, signature = self._project.name_of(path), seen.reads[path]
            is_aside = path in seen.made and seen.made[path].origin in ("download", "library")
            if is_aside or path in seen.unread or not signature[0] or is_among(name, run.shared):
                continue
            value = seen.first_checksums.get(path) or fingerprint(signature)
            if first := found[name].first_value if name in found else value:
                values[f"data:{name}"] = first
        return values

    def _leave(
        self, run: Manifest, use: FileUse, values: Mapping[str, str], seen: Observations
    ) -> None:
        saved_back = {self._project.name_of(p): Made(origin="library") for p in seen.saved_back}
        if not (use.made or saved_back):
            return
        code = {k: v for k, v in run.inputs.items() if k.startswith(("code:", f"{SYNTAX}:"))}
        for name, made in (use.made | saved_back).items():
            if stamp := stamp_of(self._project.path_of(name)):
                writer = Writer(
                    origin=made.origin, looked=made.looked, run=run.id, name=run.name, seed=run.seed
                )
                left = Left(
                    writer=writer,
                    stamp=stamp,
                    task=run.task,
                    is_finished=run.status == "finished",
                    code=code,
                    first_value=values.get(name),
                )
                record_left(self._store.root, name, left)


def _only_read(run: Manifest) -> set[str]:
    use = run.files or FileUse()
    return use.taken.keys() - use.made.keys()
