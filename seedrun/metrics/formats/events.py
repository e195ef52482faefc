"""Scalars in TensorBoard event files."""

import struct
from collections.abc import Iterator
from importlib import import_module
from pathlib import Path
from typing import Any

from seedrun.errors import SeedrunError
from seedrun.metrics import names
from seedrun.metrics.files import Written
from seedrun.metrics.series import Readings

# A record is its length, a checksum, the event and another checksum.
_FRAME = struct.Struct("<QI")
_CHECKSUM_BYTES = 4
# How a tensor's packed content is laid out, by its DataType: DT_FLOAT and DT_DOUBLE.
_PACKED = {1: struct.Struct("<f"), 2: struct.Struct("<d")}
# Anything larger is an image or a graph.
_LARGEST_EVENT = 1_000_000


def recognises(path: Path) -> bool:
    return "tfevents" in path.name


def read(file: Written) -> Readings:
    try:
        # The import happens here, where its failure can be explained.
        parse = import_module("tensorboard.compat.proto.event_pb2").Event.FromString
        undecodable = import_module("google.protobuf.message").DecodeError
    except ImportError:
        raise SeedrunError(
            f"Reading {file.name} needs the tensorboard package; "
            "install seedrun with its extra, as seedrun[tensorboard]."
        ) from None
    readings = Readings(file.name)
    # Keras and `add_scalars` write the same tags into a folder for each split.
    folder = names.words(file.path.parent.name)[-1:]
    prefix = f"{folder[0]}/" if folder and names.split(folder[0]) else ""
    for number, record in _records(file, readings.problems):
        try:
            event = parse(record)
        except undecodable:
            raise SeedrunError(f"{file.name} is damaged at record {number}.") from None
        for value in event.summary.value:
            name = names.normalise(value.tag)
            if (scalar := _scalar(value)) is not None and names.step_rank(name) is None:
                readings.add(name if names.split(name) else prefix + name, scalar, event.step, 0)
    return readings


def _records(file: Written, problems: list[str]) -> Iterator[tuple[int, bytes]]:
    """tensorboard's own loader ends silently at a damaged record, and checks bytes in Python."""
    size = file.path.stat().st_size
    with file.path.open("rb") as stream:
        stream.seek(file.start)
        number = 0
        while frame := stream.read(_FRAME.size):
            number += 1
            length = _FRAME.unpack(frame)[0] if len(frame) == _FRAME.size else size
            end = stream.tell() + length + _CHECKSUM_BYTES
            if end > size:
                problems.append(
                    f"{file.name} is cut short at record {number}, so its last values may be "
                    "missing; have the script close its SummaryWriter before it exits."
                )
                return
            if length <= _LARGEST_EVENT:
                yield number, stream.read(length)
            stream.seek(end)


def _scalar(value: Any) -> float | None:
    if value.HasField("simple_value"):
        return float(value.simple_value)
    tensor = value.tensor
    if tensor.tensor_shape.dim or value.metadata.plugin_data.plugin_name not in ("", "scalars"):
        return None
    packed = _PACKED.get(tensor.dtype)
    if packed and len(tensor.tensor_content) == packed.size:
        return float(packed.unpack(tensor.tensor_content)[0])
    return next(iter([*tensor.float_val, *tensor.double_val]), None)
