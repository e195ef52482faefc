"""Reading a run's record from its files."""

from pathlib import Path

import msgspec

from seedrun.errors import SeedrunError
from seedrun.model.manifest import FORMAT, Manifest
from seedrun.store.run_files import INPUTS, MANIFEST

_decode = msgspec.json.Decoder(Manifest).decode
# What the runs of a sweep mostly have in common, and nobody alters in place.
_USUALLY_EQUAL = (
    *("name", "root", "working_directory", "command", "template", "options", "sweep", "owner"),
    *("code", "data", "config", "inputs", "outputs", "start", "metric_sources", "missing"),
)


class Versioned(msgspec.Struct):
    format: int


def read_manifest(directory: str) -> Manifest:
    with open(f"{directory}/{MANIFEST}", "rb", buffering=0) as file:
        content = file.read()
    try:
        run = _decode(content)
    except msgspec.ValidationError:
        refuse_newer(f"The run {directory}", format_of(content))
        raise
    refuse_newer(f"The run {directory}", run.format)
    # Stores get moved and merged.
    run.directory = directory
    return run


def share_equal_parts(run: Manifest, previous: Manifest) -> None:
    """Thousands of equal package lists would otherwise fill the memory."""
    _share(run, previous, _USUALLY_EQUAL)
    _share(run.environment, previous.environment, run.environment.__struct_fields__)


def _share(record: msgspec.Struct, other: msgspec.Struct, fields: tuple[str, ...]) -> None:
    for name in fields:
        own, theirs = getattr(record, name), getattr(other, name)
        if own is not theirs and own == theirs:
            setattr(record, name, theirs)


def read_inputs(directory: str) -> dict[str, str]:
    try:
        return msgspec.json.decode(Path(directory, INPUTS).read_bytes(), type=dict[str, str])
    except FileNotFoundError:
        raise ValueError(f"its {INPUTS} is missing") from None


def format_of(content: bytes) -> int:
    return msgspec.json.decode(content, type=Versioned).format


def refuse_newer(what: str, found: int, known: int = FORMAT) -> None:
    if found > known:
        raise SeedrunError(
            f"{what} has format {found}, which is newer than this seedrun's {known}; upgrade"
            " seedrun."
        )
