"""Calls to hosted models through the `openai` and `anthropic` clients.

Both are generated from one template, in which every response passes `_process_response` and
every body or streamed event `_process_response_data`: sync or async, plain, helper or raw.
"""

from __future__ import annotations

import inspect
import time
import weakref
from functools import wraps
from hashlib import sha256

from .. import run
from ..patching import Call, attempt, hide_frame, watch
from .replies import Reply

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_GENERATING = (
    *("/completions", "/responses", "/messages", "/complete"),
    # Anthropic's models on Bedrock and Vertex.
    *("/invoke", "/invoke-with-response-stream", ":rawPredict", ":streamRawPredict"),
)
_SCORING = ("/embeddings", "/moderations")

# By the `id` of the response.
_pending: dict[int, Exchange] = {}


def patch(base_client: Any) -> None:
    watch(base_client.SyncAPIClient, "_process_response", before=_answered)
    watch(base_client.AsyncAPIClient, "_process_response", before=_answered)
    client = base_client.BaseClient
    process = client._process_response_data
    if list(inspect.signature(process).parameters) == ["self", "data", "cast_to", "response"]:
        client._process_response_data = _recording(process)
    else:
        watch(client, "_process_response_data", before=lambda call: _received(**call.kwargs))


class Exchange:
    """One request, and as much of its reply as has arrived."""

    def __init__(self, request: Any, body: dict[str, Any], is_streamed: bool) -> None:
        self.via = "anthropic" if "anthropic-version" in request.headers else "openai"
        self.endpoint = request.url.netloc.decode("ascii")
        self.name, self.snapshot, self.fingerprint = body.get("model"), "", ""
        self.temperature, self.seed = _number(body.get("temperature")), _number(body.get("seed"))
        self.generates = request.url.path.endswith(_GENERATING)
        self.request = sha256(request.content).digest()
        self.reply = Reply(choices=body.get("n") or 1)
        self.is_streamed = is_streamed
        self.is_counted = False

    def take(self, data: dict[str, Any]) -> bool:
        """Returns whether the reply is now complete."""
        whole = data.get("message") or data.get("response")
        whole = whole if isinstance(whole, dict) else data
        self.snapshot = whole.get("model") or self.snapshot
        self.fingerprint = whole.get("system_fingerprint") or self.fingerprint
        is_complete = self.reply.add(data) or not self.is_streamed
        # A stream is counted at its start, since the script may never read it to the end.
        if is_complete or (self.snapshot and not self.is_counted):
            self._write(self.reply.digest(self.request) if is_complete else "")
        return is_complete

    def _write(self, reply: str) -> None:
        kind = "replied" if self.is_counted else "called"
        self.is_counted = True
        model = self.via, self.endpoint, self.name or self.snapshot, self.snapshot
        settings = self.fingerprint, self.temperature, self.seed, int(self.generates)
        run.write_beside(
            run.CALLS, kind, *model, f"{time.time():.3f}", *settings, self.request.hex()[:16], reply
        )


def _number(value: object) -> object:
    return value if isinstance(value, (int, float)) else ""


def _answered(call: Call) -> None:
    response, options = call.kwargs["response"], call.kwargs["options"]
    request = response.request
    path = request.url.path
    if request.method != "POST" or not path.endswith(_GENERATING + _SCORING) or "/threads/" in path:
        return
    given = options.json_data if isinstance(options.json_data, dict) else {}
    exchange = Exchange(request, {**given, **(options.extra_json or {})}, call.kwargs["stream"])
    # A raw response need never be parsed, so a body that is already here is read now.
    if "x-stainless-raw-response" in request.headers and _is_whole_json(response):
        exchange.take(response.json())
    else:
        _pending[id(response)] = exchange
        weakref.finalize(response, _pending.pop, id(response), None)


def _is_whole_json(response: Any) -> bool:
    return hasattr(response, "_content") and "json" in response.headers.get("content-type", "")


def _recording(process: Any) -> Any:
    """As `watch`, at a fraction of its cost, since a stream has thousands of events."""

    @wraps(process)
    def wrapper(client: Any, *, data: Any, cast_to: Any, response: Any) -> Any:
        exchange = _pending.get(id(response))
        if exchange and not (exchange.is_counted and exchange.reply.add_quickly(data)):
            attempt(_received, response, data)
        try:
            return process(client, data=data, cast_to=cast_to, response=response)
        except BaseException as error:
            hide_frame(error)
            raise

    return wrapper


def _received(response: Any, data: Any, **_: object) -> None:
    exchange = _pending.get(id(response))
    if exchange and isinstance(data, dict) and exchange.take(data):
        del _pending[id(response)]
