"""Databases in files. A run that only adds rows to one has not read it."""

from __future__ import annotations

import os
import re
from functools import partial

from .. import files, places, run
from ..patching import Call, attempt, watch
from .native_files import note

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

# Read, and appended to if it turns out to have changed. Runs may share it, as they do a log.
_UPDATE = "ra"
_DUCKDB_QUERIES = ("sql", "query", "from_query", "execute", "executemany")
_DUCKDB_READERS = ("read_csv", "from_csv_auto", "read_json", "read_parquet", "from_parquet")
_DUCKDB_WRITERS = ("to_csv", "write_csv", "to_parquet", "write_parquet")
# Where DuckDB's SQL has paths, by their use: one in quotes, a list of them, or a parameter.
_SQL_PATHS = {
    "tree": r"(?:\b(?:from|join)\s|\b(?:read_\w+|\w+_scan|st_read)\s*\()",
    "w": r"\bcopy\b[^;]*\bto\s",
    _UPDATE: r"\battach\s[\w\s]*",
}
_SQL_VALUE = r"""\s*('[^']*'|"[^"]*"|\[[^\]]*\]|[?$])"""


def patch_sqlite(sqlite: Any) -> None:
    writes = (sqlite.SQLITE_INSERT, sqlite.SQLITE_UPDATE, sqlite.SQLITE_DELETE)

    def connected(call: Call) -> None:
        paths = _sqlite_files(call.get(0, "database"))

        # SQLite asks this as it compiles each statement.
        def authorize(action: int, subject: str, _: str, database: str, *rest: object) -> Any:
            if run.active and action in writes and database == "main":
                attempt(note, paths, "a")
            elif run.active and action == sqlite.SQLITE_READ and subject[:7] != "sqlite_":
                for path in paths:
                    run.write_once("queried", path)
            elif run.active and action == sqlite.SQLITE_ATTACH and subject:
                attempt(note, _sqlite_files(subject), _UPDATE)
            return sqlite.SQLITE_OK

        note(paths, "r")
        for path in paths:
            run.write_once("connected", path)
        call.result.set_authorizer(authorize)

    watch(sqlite, "connect", after=connected)


def _sqlite_files(database: Any) -> list[str]:
    """The database, and the log in which a writer that is still connected keeps its changes."""
    path = os.fsdecode(database)
    if path.startswith("file:"):
        from urllib.parse import unquote, urlsplit

        path = unquote(urlsplit(path).path)
    if not os.path.isfile(path):
        return []
    path, log = os.path.abspath(path), os.path.abspath(f"{path}-wal")
    return [path, log] if os.path.isfile(log) and os.path.getsize(log) else [path]


def patch_lmdb(lmdb: Any) -> None:
    def opened(call: Call) -> None:
        path, flags = call.args[0].path(), call.args[0].flags()
        database = f"{path}/data.mdb" if flags["subdir"] else path
        files.note(database, "r" if flags["readonly"] else _UPDATE)

    watch(lmdb.Environment, "__init__", after=opened)


def patch_duckdb(duckdb: Any) -> None:
    def connected(call: Call) -> None:
        if os.path.isfile(path := call.get(0, "database", "")):
            note(path, "r" if call.get(1, "read_only") else _UPDATE)

    watch(duckdb, "connect", after=connected)
    for position, owner in enumerate((duckdb, duckdb.DuckDBPyConnection)):
        for name in _DUCKDB_QUERIES:
            if original := vars(owner).get(name):
                setattr(owner, name, _in_callers_scope(original))
                watch(owner, name, after=partial(_queried, position))
        for name in _DUCKDB_READERS:
            watch(owner, name, after=partial(_read, position))
    for name in _DUCKDB_WRITERS:
        watch(duckdb.DuckDBPyRelation, name, after=lambda c: note(c.get(1, "file_name"), "w"))


def _read(position: int, call: Call) -> None:
    note(call.get(position, "path_or_buffer") or call.kwargs.get("file_glob"), "tree")


def _queried(position: int, call: Call) -> None:
    query = str(call.get(position, "query"))
    parameters = call.get(position + 1, "parameters") or call.kwargs.get("params")
    for use, words in _SQL_PATHS.items():
        for value in re.findall(words + _SQL_VALUE, query, re.IGNORECASE):
            # Without a dot or a slash, it is the name of a table.
            paths = re.findall(r"""['"]([^'"]*[./][^'"]*)['"]""", value)
            note(parameters if value in "?$" and use == "tree" else paths, use)


def _in_callers_scope(function: Any) -> Any:
    """DuckDB finds the `df` of `SELECT * FROM df` among the variables of whoever calls it."""

    def call(*args: Any, **kwargs: Any) -> Any:
        caller = next(places.callers())
        scope = {**caller.f_locals, "_seedrun_query": partial(function, *args, **kwargs)}
        return eval("_seedrun_query()", caller.f_globals, scope)

    call.__doc__ = function.__doc__
    return call
