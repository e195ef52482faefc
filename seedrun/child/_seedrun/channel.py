"""Messages between seedrun, its guards and their fork servers: marshalled, behind a length."""

from __future__ import annotations

import _socket
import marshal
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

# The two ends may be different versions of Python.
_MARSHAL_VERSION = 4


def is_per_run(variable: str) -> bool:
    """Whether the runs of one fork server may differ in it."""
    is_shared = variable in ("SEEDRUN_HOOK_SWITCHES", "SEEDRUN_HOOK_SOURCE", "SEEDRUN_ROOT")
    return variable == "SEED" or (variable.startswith("SEEDRUN_") and not is_shared)


def send(channel: _socket.socket, message: Any, descriptors: tuple[int, ...] = ()) -> None:
    body = marshal.dumps(message, _MARSHAL_VERSION)
    packed = b"".join(number.to_bytes(4, sys.byteorder) for number in descriptors)
    rights = [(_socket.SOL_SOCKET, _socket.SCM_RIGHTS, packed)] if packed else []
    channel.sendmsg([len(body).to_bytes(4, "big")], rights)
    channel.sendall(body)


def receive(channel: _socket.socket) -> tuple[Any, list[int]]:
    """The next message and its descriptors, or None once the other side is gone."""
    try:
        head, rights, _, _ = channel.recvmsg(4, _socket.CMSG_SPACE(12))
        length, body = int.from_bytes(head, "big"), b""
        while len(body) < length:
            if not (piece := channel.recv(length - len(body))):
                return None, []
            body += piece
    except OSError:
        return None, []
    descriptors = list(memoryview(rights[0][2]).cast("i")) if rights else []
    return (marshal.loads(body) if body else None), descriptors
