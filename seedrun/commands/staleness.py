"""`stale`: results whose code has changed since they were made."""

import contextlib
from collections.abc import Iterator
from functools import cache
from pathlib import Path

from seedrun.analysis.revisions import present_inputs_of
from seedrun.capture.syntax import SyntaxDigests
from seedrun.model.checksum import digest
from seedrun.model.inputs import ABSENT, changes, split_key
from seedrun.model.results import Finding, Revision
from seedrun.project import Project
from seedrun.store import Store
from seedrun.store.bundle import BundleStore
from seedrun.store.cache import Cache
from seedrun.words import listed


class Staleness:
    def __init__(self, store: Store) -> None:
        self._project = Project.here()
        # A bundle is a record of other code on purpose.
        self._is_bundle = isinstance(store, BundleStore)
        self._syntax = SyntaxDigests(Cache(store.cache))
        self._checksum = cache(self._checksum_now)

    def check(self, revision: Revision) -> Iterator[Finding]:
        # The code of another project, or of a clone elsewhere, is not the code that is here.
        is_here = not self._is_bundle and revision.runs[-1].root == str(self._project.root)
        if not (revision.counted and is_here):
            return
        then = present_inputs_of(revision)
        code = (key for key in then if key.startswith("code:") and then[key].startswith("sha256:"))
        now = {key: self._checksum(split_key(key)[1]) for key in code if "\\x" not in key}
        now = {key: value for key, value in now.items() if value != then[key] and key[-1] != "/"}
        if changed := changes(then, now | self._syntax.inputs(now, self._read)):
            message = (
                f"{listed(changed, most=3)} changed after these runs. To keep them if the results"
                " are the same, run the command again with --resume --recheck."
            )
            yield revision.finding("stale", "note", message)

    def _read(self, name: str) -> bytes:
        return Path(self._project.path_of(name)).read_bytes()

    def _checksum_now(self, name: str) -> str:
        with contextlib.suppress(OSError):
            return digest(self._read(name))
        return ABSENT
