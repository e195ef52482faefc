"""A command's answer as JSON."""

from typing import Any

import msgspec

from seedrun.model.numbers import to_number

# Keys may be added under one number. Renaming or removing one takes the next.
FORMAT = 1


class Document(msgspec.Struct, kw_only=True):
    format: int = FORMAT


def to_json(value: object) -> str:
    """Indented strict JSON, in which a non-finite number is a string."""
    encoded = msgspec.json.encode(_strict(msgspec.to_builtins(value, str_keys=True)))
    return msgspec.json.format(encoded).decode()


def _strict(value: Any) -> Any:
    if isinstance(value, float):
        return to_number(value)
    if isinstance(value, dict):
        return {key: _strict(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_strict(item) for item in value]
    return value
