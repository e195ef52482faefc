"""Git's tracked files as inputs, for programs whose use of files cannot be observed."""

import msgspec

from seedrun.capture.file_kinds import is_document, is_written_by_hand
from seedrun.capture.git import Repository, Tree
from seedrun.capture.own_files import written_by_seedrun
from seedrun.model.inputs import ABSENT
from seedrun.project import storable
from seedrun.store.runs import MARKER


class Tracked(msgspec.Struct):
    """Git's blob ids by input key, as the files are in the working tree."""

    everything: dict[str, str] = {}
    # Source and settings, which are known to be inputs before a run has finished.
    certain: dict[str, str] = {}


class TrackedFiles:
    """Goes through all the files once a commit, and after that only through the changed ones."""

    def __init__(self, repository: Repository, store_name: str) -> None:
        self._repository = repository
        self._store = f"{store_name}/"
        self._has_store = False
        self._commit: str | None = None
        self._committed = self._last = Tracked()
        self._changed: dict[str, str] | None = None

    def of(self, tree: Tree) -> Tracked:
        if tree.commit != self._commit:
            blobs = self._repository.committed_ids(tree.commit) if tree.commit else {}
            self._has_store = self._store + MARKER in blobs
            self._commit, self._committed, self._changed = tree.commit, self._inputs(blobs), None
        blobs = self._repository.blob_ids(tree)
        changed = {name: blobs[name] for name in blobs if name not in tree.untracked}
        changed |= {name: self._state_of(name) for name in tree.submodules}
        if changed != self._changed:
            self._has_store |= self._store + MARKER in changed
            base, own = self._committed, self._inputs(changed)
            self._last = Tracked(base.everything | own.everything, base.certain | own.certain)
            self._changed = changed
        return self._last

    def _inputs(self, blobs: dict[str, str]) -> Tracked:
        names = [name for name in blobs if not is_document(name)]
        # A store that is committed changes with every run and every `clean`.
        if self._has_store:
            names = [name for name in names if not name.startswith(self._store)]
        tracked, own = Tracked(), written_by_seedrun(self._repository.root, names)
        for name in names:
            if name not in own:
                tracked.everything[key := f"tracked:{storable(name)}"] = blobs[name]
                if is_written_by_hand(name):
                    tracked.certain[key] = blobs[name]
        return tracked

    def _state_of(self, submodule: str) -> str:
        inner = Repository(self._repository.root / submodule)
        tree = inner.tree()
        edits = [blob for name, blob in inner.blob_ids(tree).items() if not is_document(name)]
        return "+".join([tree.commit or ABSENT, *edits])
