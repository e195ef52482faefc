"""Watching calls, such that a fault in the watcher never reaches the script."""

from __future__ import annotations

import sys

from . import run

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Callable

    Watcher = Callable[["Call"], object]

# Of CPython's `PyTypeObject`: two bits of `tp_flags`, and the words from there to `tp_vectorcall`.
_IMMUTABLE_TYPE, _HEAP_TYPE, _FLAGS_TO_VECTORCALL = 1 << 8, 1 << 9, 29

# During a trial of `watch_private`, the watched functions that were called.
_calls_while_idle: list[Any] | None = None


class Call:
    """A call's arguments, which a `before` watcher may change, and later its result."""

    # Watched functions may be called at every step, so this has no `__init__` to run.
    __slots__ = ("args", "kwargs", "memo", "result")
    args: list[Any]
    kwargs: dict[str, Any]
    result: Any
    # For `before` to leave something for `after`.
    memo: Any

    def get(self, position: int, name: str, default: Any = None) -> Any:
        return self.args[position] if position < len(self.args) else self.kwargs.get(name, default)

    def set(self, position: int, name: str, value: object) -> None:
        if position < len(self.args):
            self.args[position] = value
        else:
            self.kwargs[name] = value


class Builtin:
    """Stands in for a C function: it equals the original and never binds as a method."""

    # As a slot, `__call__` can be each instance's own, and adds no frame.
    __slots__ = ("__call__", "__dict__", "__weakref__")

    def __init__(self, original: Any, wrapper: Any) -> None:
        self.__call__ = wrapper
        self.__dict__.update(__wrapped__=original, __doc__=original.__doc__)

    def __getattr__(self, name: str) -> Any:
        return getattr(self.__wrapped__, name)

    def __eq__(self, other: object) -> bool:
        return other is self or bool(self.__wrapped__ == other)

    def __hash__(self) -> int:
        return hash(self.__wrapped__)

    def __repr__(self) -> str:
        return repr(self.__wrapped__)

    def __reduce__(self) -> str:
        return str(self.__name__)


def attempt(function: Callable[..., object], *args: object) -> None:
    try:
        function(*args)
    except Exception as error:
        _note_fault(function, error)


def _note_fault(function: Callable[..., object], error: Exception) -> None:
    # A `partial` keeps its function in `func`.
    part = getattr(function, "func", function).__module__.rpartition(".")[2].rstrip("_")
    # Only the type: an error's text can quote a variable or an argument.
    run.blind(part, f"seedrun's hook raised {type(error).__name__}")


def hide_frame(error: BaseException) -> None:
    """Before a bare `raise`, so that the traceback looks as it does without seedrun."""
    error.__traceback__ = error.__traceback__ and error.__traceback__.tb_next


def watched(
    original: Any,
    before: Watcher | None = None,
    after: Watcher | None = None,
    not_found: Watcher | None = None,
) -> Any:
    """`after` runs where the call succeeded, and `not_found` where its file was not there."""

    def wrapper(*args: Any, **kwargs: Any) -> Any:
        call = Call()
        call.args, call.kwargs, call.memo = [*args], kwargs, None
        if not run.active:
            if _calls_while_idle is not None:
                _calls_while_idle.append(original)
        elif before:
            try:
                before(call)
            except Exception as error:
                _note_fault(before, error)
        try:
            call.result = original(*call.args, **call.kwargs)
        except BaseException as error:
            if not_found and run.active and isinstance(error, FileNotFoundError):
                attempt(not_found, call)
            hide_frame(error)
            raise
        if after and run.active:
            try:
                after(call)
            except Exception as error:
                _note_fault(after, error)
        return call.result

    return disguised(original, wrapper)


def disguised(original: Any, wrapper: Any) -> Any:
    """The wrapper, made to look like the function that it stands in for."""
    if isinstance(original, (type(len), Builtin)) and not hasattr(original, "__get__"):
        return Builtin(original, wrapper)
    # Pickle finds a function by its module and name.
    for name in ("__module__", "__name__", "__qualname__", "__doc__"):
        if hasattr(original, name):
            setattr(wrapper, name, getattr(original, name))
    wrapper.__dict__.update(getattr(original, "__dict__", {}), __wrapped__=original)
    return wrapper


def watch(
    owner: Any,
    name: str,
    before: Watcher | None = None,
    after: Watcher | None = None,
    not_found: Watcher | None = None,
) -> None:
    """Watch a module's function or a class's method.

    A script cannot call a public one that its version of the library lacks. A private one that
    is missing has moved, and the calls then pass unseen.
    """
    if owner is None or not hasattr(owner, name):
        if owner is not None and name[0] == "_":
            library = getattr(owner, "__module__", None) or owner.__name__
            run.blind(library.partition(".")[0], f"this version has no {name}")
        return
    original, declared = getattr(owner, name), vars(owner).get(name)
    if original is object.__init__:
        # The class does its work in `__new__`, and `object` would refuse the arguments.
        original = _ignore
    elif type(declared).__name__ == "instancemethod":
        # pybind11's methods look like plain C functions when taken from their class.
        original = declared
    wrapper = watched(original, before, after, not_found)
    if isinstance(wrapper, Builtin):
        # Where pickle will find it: the C module still holds the original.
        wrapper.__module__ = owner.__name__
    elif isinstance(declared, staticmethod):
        wrapper = staticmethod(wrapper)
    try:
        setattr(owner, name, wrapper)
    except TypeError:
        _set_on_c_type(owner, name, wrapper)


def watch_private(
    owner: Any,
    name: str,
    trial: Callable[[], object],
    before: Watcher | None = None,
    after: Watcher | None = None,
) -> None:
    """Watch a private function, and check that the public call `trial` still goes through it."""
    global _calls_while_idle
    watch(owner, name, before, after)
    was_active, run.active, _calls_while_idle = run.active, False, []
    try:
        trial()
    finally:
        run.active, calls, _calls_while_idle = was_active, _calls_while_idle, None
    if getattr(getattr(owner, name, None), "__wrapped__", None) not in calls:
        library = getattr(owner, "__module__", None) or owner.__name__
        run.blind(library.partition(".")[0], f"this version does not call {name}")


def _ignore(*args: object, **kwargs: object) -> None:
    pass


def _set_on_c_type(owner: type, name: str, value: object) -> None:
    """A subclass would not do, since C code checks and makes instances.

    One bit of a type's flags forbids the assignment, so that bit is flipped for a moment.
    """
    if sys.implementation.name == "cpython":
        import ctypes

        bit = _IMMUTABLE_TYPE if sys.version_info >= (3, 10) else _HEAP_TYPE
        fields = (ctypes.c_ulong * 64).from_address(id(owner))
        flags = fields[:32].index(owner.__flags__)
        if name == "__init__":
            # An optional short cut for making instances, which would skip the method.
            fields[flags + _FLAGS_TO_VECTORCALL] = 0
        fields[flags] ^= bit
        try:
            setattr(owner, name, value)
        finally:
            fields[flags] ^= bit
