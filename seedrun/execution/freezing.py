"""A call's snapshot: taking it, and a run's inputs as it has them."""

import contextlib
import os
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from urllib.parse import unquote

import msgspec

from seedrun.capture import snapshot
from seedrun.capture.code import CodeState
from seedrun.capture.packages import EDITABLE
from seedrun.capture.programs import is_python, path_candidates
from seedrun.child._seedrun.frozen_source import VARIABLE, FrozenSource
from seedrun.child._seedrun.places import is_library
from seedrun.child._seedrun.run import SERVED
from seedrun.execution.experiment import Experiment
from seedrun.execution.probes import Probes
from seedrun.model.checksum import abridged, digest
from seedrun.model.inputs import COMMAND, split_key
from seedrun.store import RunFiles


def freeze(
    folder: Path, experiments: Sequence[Experiment], probes: Probes, written: Iterable[str]
) -> None:
    """From now on, the runs of these experiments see the source as it is at this moment."""
    project = experiments[0].project
    named = [e.project.absolute(path) for e in experiments for path in path_candidates(e.template)]
    places = [str(project.root), *(os.path.dirname(p) for p in named if p.endswith(".py"))]
    places += (place for each in experiments for place in _import_places(each, probes))
    places = [place for place in dict.fromkeys(places) if os.path.isdir(place)]
    inside = f"{project.root}/"
    outside = (place for place in places[1:] if not place.startswith(inside))
    snapshot.take(folder, [places[0], *outside], named, set(map(project.path_of, written)))
    states: dict[int, bytes] = {}
    for experiment in experiments:
        experiment.environment[VARIABLE] = f"{int(experiment.is_python)}:{folder}"
        checkout = probes.checkout(experiment)
        if id(checkout) not in states:
            state = msgspec.structs.replace(checkout.before_run(), tree=None)
            states[id(checkout)] = msgspec.msgpack.encode(state)
        _state_file(experiment, folder).write_bytes(states[id(checkout)])


def _import_places(experiment: Experiment, probes: Probes) -> list[str]:
    """The user's own folders that Python imports from, as through an editable install."""
    paths = experiment.environment.get("PYTHONPATH", "").split(os.pathsep)
    if is_python(experiment.template[0]) and (interpreter := probes.interpreter(experiment)):
        sources = probes.packages.sources(interpreter.paths).values()
        paths += interpreter.paths
        paths += (each.removeprefix(EDITABLE) for each in sources if each.startswith(EDITABLE))
    places = (experiment.project.absolute(path) for path in paths if path)
    is_seedrun = Path(__file__).parents[2].samefile
    return [
        place
        for place in places
        if os.path.isdir(place) and "/lib/python" not in place
        if not (is_library(place + os.sep) or is_seedrun(place))
    ]


def _state_file(experiment: Experiment, folder: Path) -> Path:
    return folder / f"code-{abridged(digest(experiment.option_inputs[COMMAND].encode()))}"


class Frozen:
    """One experiment's view of the snapshot."""

    def __init__(self, experiment: Experiment) -> None:
        self._project = experiment.project
        self._source = FrozenSource(experiment.environment[VARIABLE])
        content = _state_file(experiment, Path(self._source.folder)).read_bytes()
        # The checkout as it was, with its patch.
        self.code = msgspec.msgpack.decode(content, type=CodeState)
        self._checksums: dict[str, str] = {}

    @classmethod
    def of(cls, experiment: Experiment) -> Frozen | None:
        return cls(experiment) if experiment.environment.get(VARIABLE) else None

    def read(self, path: str) -> bytes:
        return Path(self._source.locate(path)).read_bytes()

    def has(self, key: str) -> bool:
        kind, name = split_key(key)
        is_file = kind in ("code", "config", "data") and name.endswith(self._source.suffixes)
        return is_file and self._source.has(self._project.path_of(name))

    def checksums(self, keys: Iterable[str]) -> dict[str, str]:
        """Of those inputs that are frozen and were edited since."""
        found: dict[str, str] = {}
        for key in keys:
            if key.endswith(self._source.suffixes):
                path = self._project.path_of(split_key(key)[1])
                if self._source.has_changed(path) and self.has(key):
                    with contextlib.suppress(OSError):
                        if path not in self._checksums and self._source.locate(path) != path:
                            self._checksums[path] = digest(self.read(path))
                        found |= {key: self._checksums[path]} if path in self._checksums else {}
        return found

    def served_to(self, files: RunFiles, inputs: Mapping[str, str]) -> list[str]:
        """The keys of the config files that a run read from the snapshot."""
        record = Path(f"{files.receipts}{SERVED}")
        if not record.exists():
            return []
        lines = os.fsdecode(record.read_bytes()).splitlines()
        record.unlink()
        names = (self._project.name_of(unquote(line)) for line in lines)
        return [f"data:{name}" if f"data:{name}" in inputs else f"config:{name}" for name in names]
