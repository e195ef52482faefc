"""Serving the sweep's snapshot at the usual paths, so that an edit changes nothing for a run."""

from __future__ import annotations

import builtins
import io
import os
import posix
import sys

from . import places, run
from .frozen_source import FrozenSource
from .patching import Call, disguised, hide_frame, watch

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import CodeType
    from typing import Any, Iterator

_machinery: Any = sys.modules["_frozen_importlib_external"]
source: FrozenSource
_written: set[str] = set()
# The folders of packages, as Python spells them. They stay there for the run, deleted or not.
_packages: set[str] = set()


def install(setting: str) -> None:
    """Call before the other patches, so that they see the paths that the script gave."""
    global source
    source = FrozenSource(setting)
    run.locate = locate  # type: ignore[assignment]
    watch(builtins, "open", before=_opening)
    watch(io, "open_code", before=lambda call: call.set(0, "path", locate(call.get(0, "path"))))
    watch(os, "open", before=_opening_descriptor)
    for name in ("rename", "replace", "remove", "unlink", "truncate"):
        watch(os, name, before=lambda call: _release(*call.args))
    _serve_stat()
    _serve_listings()
    _serve_modules()


def locate(file: Any) -> Any:
    path = _frozen_kind(file)
    found = path and source.locate(path)
    return file if found == path else found


def _frozen_kind(file: Any) -> str:
    """The absolute path, if it is of a kind that may be frozen."""
    name = file if type(file) is str else os.fspath(file) if isinstance(file, os.PathLike) else ""
    if not (isinstance(name, str) and name.endswith(source.suffixes)):
        return ""
    path = os.path.abspath(name)
    # A program that the script has started may have written it, out of the hook's sight.
    is_unknown = not name.endswith(".py") and ("handed", "other-programs") in run.known
    return "" if is_unknown or not source.is_below_a_root(path) else path


def _release(*files: Any) -> None:
    for path in filter(None, map(_frozen_kind, files)):
        _written.add(path)
        source.release(path)


def _opening(call: Call) -> None:
    file = call.get(0, "file")
    if not (path := _frozen_kind(file)) or call.get(7, "opener"):
        return
    if call.get(1, "mode", "r").strip("rbt"):
        _release(path)
        return
    if (copy := source.locate(path)) != path:
        # With an opener, the file object keeps the name that the script gave.
        call.kwargs = {**call.kwargs, "opener": lambda _, flags: posix.open(copy, flags)}
    if not path.endswith(".py") and source.has(path) and run.is_new("served", path):
        run.write_beside(run.SERVED, path)


def _opening_descriptor(call: Call) -> None:
    if call.get(1, "flags") & (os.O_WRONLY | os.O_RDWR):
        _release(call.get(0, "path"))


def _serve_stat() -> None:
    original, suffixes = os.stat, source.suffixes

    def stat(path: Any, **options: Any) -> Any:
        is_other = type(path) is str and not path.endswith(suffixes)
        try:
            return original(path if is_other or "dir_fd" in options else locate(path), **options)
        except BaseException as error:
            if is_other and path in _packages:
                return original(source.folder)
            error.__traceback__ = None
            raise

    os.stat = disguised(original, stat)


class _Entry:
    """As `os.DirEntry`, for a frozen file or folder that is gone."""

    def __init__(self, folder: str, name: str) -> None:
        self.name, self.path = name, os.path.join(folder, name)

    def __fspath__(self) -> str:
        return self.path

    def is_file(self, *, follow_symlinks: bool = True) -> bool:
        return self.name.endswith(source.suffixes)

    def is_dir(self, *, follow_symlinks: bool = True) -> bool:
        return not self.is_file()

    def is_symlink(self) -> bool:
        return False

    is_junction = is_symlink

    def stat(self, *, follow_symlinks: bool = True) -> os.stat_result:
        return os.stat(self.path)


class _Entries:
    """As what `os.scandir` returns."""

    def __init__(self, entries: list[Any]) -> None:
        self._entries = iter(entries)

    def __iter__(self) -> Iterator[Any]:
        return self

    def __next__(self) -> Any:
        return next(self._entries)

    def __enter__(self) -> _Entries:
        return self

    def __exit__(self, *_: object) -> None:
        pass

    close = __exit__


def _serve_listings() -> None:
    listdir, scandir = os.listdir, os.scandir

    def serve(original: Any, finish: Any) -> Any:
        def wrapper(path: Any = None) -> Any:
            try:
                entries = _as_frozen(path) if run.active else None
                return original(path) if entries is None else finish(entries)
            except BaseException as error:
                hide_frame(error)
                raise

        return disguised(original, wrapper)

    os.listdir = serve(listdir, lambda entries: [entry.name for entry in entries])
    os.scandir = serve(scandir, _Entries)


def _as_frozen(path: Any) -> list[Any] | None:
    """A folder's entries as they were. None if they still are."""
    given = "." if path is None else path if isinstance(path, int) else os.fspath(path)
    if not isinstance(given, str):
        return None
    folder = os.path.abspath(given)
    if not (source.is_below_a_root(folder) and source.has_changed(folder)):
        return None
    if not (frozen := source.names_in(folder)):
        return None
    real = list(posix.scandir(given)) if os.access(folder, os.F_OK) else []
    gone = sorted(frozen.difference(entry.name for entry in real))
    gone = [n for n in gone if not n.endswith(source.suffixes) or source.has(f"{folder}/{n}")]
    # Under a wrapper, or after another program, a new file may be the run's own work.
    is_all_seen = len(source.suffixes) > 1 and ("handed", "other-programs") not in run.known
    new = [
        entry
        for entry in real
        if is_all_seen and entry.name.endswith(".py") and entry.name not in frozen
        if f"{folder}/{entry.name}" not in _written and source.has_changed(entry.path)
    ]
    if not (gone or new):
        return None
    return [*(entry for entry in real if entry not in new), *(_Entry(given, n) for n in gone)]


def _serve_modules() -> None:
    loader = _machinery.SourceFileLoader
    get_code, get_data = loader.get_code, loader.get_data

    def serve_code(self: Any, name: str) -> Any:
        # Past `__pycache__`, which would hold the other version, or keep this one for a plain run.
        if locate(self.path) is not self.path:
            return self.source_to_code(run.read_bytes(self.path), self.path)
        return get_code(self, name)

    serve_code.__code__ = serve_code.__code__.replace(co_filename=places.IMPORTLIB)
    loader.get_code = serve_code
    loader.get_data = lambda self, path: get_data(self, locate(path))
    sys.path_hooks.insert(0, _finder_for)
    for entry in list(filter(_is_frozen_folder, sys.path_importer_cache)):
        del sys.path_importer_cache[entry]


def _is_frozen_folder(entry: str) -> bool:
    folder = os.path.abspath(entry)
    return source.is_below_a_root(folder) and not places.is_library(folder + os.sep)


def _finder_for(entry: str) -> Any:
    if entry.endswith(".py") and os.path.abspath(entry) == os.path.abspath(sys.argv[0]):
        # Python asks this before it opens the script, in case that is a zip file.
        if locate(entry) is not entry and "__file__" not in vars(sys.modules["__main__"]):
            return _Main(entry)
    elif _is_frozen_folder(entry) and (
        os.path.isdir(entry or ".") or source.names_in(os.path.abspath(entry))
    ):
        _packages.add(entry)
        return _Finder(
            entry,
            (_machinery.ExtensionFileLoader, _machinery.EXTENSION_SUFFIXES),
            (_machinery.SourceFileLoader, _machinery.SOURCE_SUFFIXES),
            (_machinery.SourcelessFileLoader, _machinery.BYTECODE_SUFFIXES),
        )
    raise ImportError


class _Finder(_machinery.FileFinder):  # type: ignore[misc]
    """Also finds the modules that were deleted or renamed since the snapshot."""

    def find_spec(self, name: str, target: Any = None) -> Any:
        spec, folder = super().find_spec(name, target), os.path.abspath(self.path)
        is_whole = spec is None or (spec.loader and not source.has_changed(spec.origin))
        is_native = spec and spec.loader and not spec.origin.endswith(".py")
        if is_native or (is_whole and (spec or not source.has_changed(folder))):
            return spec
        stem = os.path.join(folder, name.rpartition(".")[2])
        for path in (f"{stem}/__init__.py", f"{stem}.py"):
            if source.has(path):
                return _machinery.spec_from_file_location(name, path)
        if spec is None and source.names_in(stem):
            spec = type(_machinery.__spec__)(name, None)
            spec.submodule_search_locations = [stem]
        return spec


class _Main:
    """Has Python run the script as it was, through the path that it takes for a zip file."""

    def __init__(self, path: str) -> None:
        self.path = path

    def find_spec(self, name: str, target: Any = None) -> Any:
        spec = type(_machinery.__spec__)(name, self, origin=self.path)
        return spec if name == "__main__" else None

    def get_code(self, name: str) -> CodeType:
        call = f"__import__('sys').modules[{__name__!r}].run_script(globals())"
        return compile(call, places.HOOK + "script", "exec")


def run_script(names: dict[str, Any]) -> None:
    """Undo what sets a zip file apart from a script, and run it."""
    path = names["__file__"]
    sys.path_importer_cache.pop(sys.path.pop(0), None)
    if not getattr(sys.flags, "safe_path", False):
        sys.path.insert(0, os.path.dirname(os.path.realpath(path)))
    loader = _machinery.SourceFileLoader("__main__", path)
    names.update(__spec__=None, __package__=None, __loader__=loader)
    exec(compile(run.read_bytes(path), path, "exec", dont_inherit=True), names)
