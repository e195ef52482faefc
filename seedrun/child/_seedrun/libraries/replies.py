"""A digest of what a model said, whatever its ids, times and token counts."""

from __future__ import annotations

from array import array
from collections import defaultdict
from hashlib import sha256

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

# The keys that lead to what was said, and those that hold it as text or as a structure.
_PARTS = {
    *("choices", "message", "delta", "output", "content", "content_block", "tool_calls"),
    *("function", "function_call", "summary", "audio", "data", "results"),
}
_TEXTS = {
    *("content", "text", "completion", "refusal", "reasoning", "reasoning_content", "thinking"),
    *("transcript", "name", "arguments", "partial_json", "embedding"),
}
_STRUCTURES = {"input", "category_scores"}
# What some servers repeat beside each piece of text.
_LABELS = {"role", "type"}
_LAST_EVENTS = ("message_stop", "response.completed", "response.incomplete", "response.failed")


class Reply:
    """Hashes each field's text apart, so it does not matter how a stream cuts or interleaves it."""

    def __init__(self, choices: int) -> None:
        self._unfinished = choices
        # The pieces of each field, by the indices that lead to it and its key.
        self._fields: defaultdict[tuple[Any, ...], list[Any]] = defaultdict(list)

    def add(self, data: dict[str, Any]) -> bool:
        """Take a body or an event. Returns whether it is the last event of a stream."""
        kind = str(data.get("type"))
        # The Responses API repeats the whole output in its last event.
        if not kind.startswith("response."):
            self._walk(data, ())
        elif kind in _LAST_EVENTS:
            self._walk(data["response"], ())
        self._unfinished -= sum(bool(c.get("finish_reason")) for c in data.get("choices") or ())
        return kind in _LAST_EVENTS or self._unfinished <= 0

    def add_quickly(self, event: Any) -> bool:
        """Take an event if it only adds a piece of text, as nearly all do. Else leave it."""
        try:
            if "choices" in event:
                (event,) = event["choices"]
                if event.get("finish_reason"):
                    return False
            delta = event["delta"]
            if type(delta) is str:
                # Of the Responses API, whose last event has it all.
                return True
            field = None
            for key in delta:
                if delta[key] and key not in _LABELS:
                    if field:
                        return False
                    field = key
            if field not in _TEXTS or type(delta[field]) is not str:
                return False
            self._fields[event["index"], field].append(delta[field])
        except (LookupError, TypeError, ValueError, AttributeError):
            return False
        return True

    def digest(self, request: bytes) -> str:
        """Salted with the request, or a short reply such as "B" could be guessed from it."""
        fields = {".".join(map(str, field)): pieces for field, pieces in self._fields.items()}
        parts = [name.encode() + sha256(_joined(fields[name])).digest() for name in sorted(fields)]
        return sha256(request + b"".join(parts)).hexdigest()[:8] if parts else ""

    def _walk(self, node: Any, place: tuple[Any, ...]) -> None:
        if isinstance(node, list):
            for item in node:
                self._walk(item, place)
        elif isinstance(node, dict):
            if "index" in node:
                place = (*place, node["index"])
            for key, value in node.items():
                if key in _TEXTS and isinstance(value, str):
                    self._keep((*place, key), value)
                elif key == "embedding":
                    self._keep((*place, key), array("d", value).tobytes())
                elif key in _STRUCTURES:
                    self._keep((*place, key), ascii(value))
                elif key in _PARTS:
                    self._walk(value, place)

    def _keep(self, field: tuple[Any, ...], piece: str | bytes) -> None:
        if piece:
            self._fields[field].append(piece)


def _joined(pieces: list[Any]) -> bytes:
    if isinstance(pieces[0], bytes):
        return b"".join(pieces)
    return "".join(pieces).encode("utf-8", "surrogatepass")
