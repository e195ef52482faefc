"""The manifest's record of the checkout: commit, branch, remote and uncommitted work."""

import time

import msgspec

from seedrun.capture.checksums import digest_of_listing
from seedrun.capture.git import FRESH_SECONDS, GitError, Repository, Tree
from seedrun.capture.own_files import written_by_seedrun
from seedrun.capture.secrets import Secrets
from seedrun.capture.tracked import Tracked, TrackedFiles
from seedrun.model.captured import Code
from seedrun.project import Project, storable
lazy from seedrun.capture.patch import make_patch

PATCH_NAME = "code.patch"
MOST_NAMES = 100


class CodeState(msgspec.Struct):
    # None where git could not be asked.
    tree: Tree | None = None
    record: Code = msgspec.field(default_factory=Code)
    patch: bytes = b""
    missing: dict[str, str] = {}


class CodeCapture:
    """Asked once a sweep, and around each run of a program that the hook cannot watch."""

    def __init__(
        self, project: Project, store_name: str, secrets: Secrets, source: frozenset[str]
    ) -> None:
        self._repository = Repository(project.root)
        self._tracked = TrackedFiles(self._repository, store_name)
        self._secrets = secrets
        self._source = source
        self._last = CodeState()
        self._last_serves_until = 0.0

    def before_run(self) -> CodeState:
        is_fresh = time.monotonic() < self._last_serves_until
        self._last_serves_until = 0
        return self._last if is_fresh else self._now()

    def after_run(self) -> CodeState:
        """It also serves a run that starts sooner than git could answer again."""
        asked = time.monotonic()
        if (state := self._now()).tree:
            answered = time.monotonic()
            self._last_serves_until = answered + max(FRESH_SECONDS, answered - asked)
        return state

    def tracked(self, state: CodeState) -> Tracked | None:
        try:
            return self._tracked.of(state.tree) if state.tree else None
        except GitError as error:
            state.missing["tracked files"] = str(error)
            return None

    def _now(self) -> CodeState:
        try:
            tree = self._repository.tree(self._source)
            # In a patch, each bundle would end up inside the next one.
            for name in written_by_seedrun(self._repository.root, tree.changed) - self._source:
                del tree.changed[name]
            if tree != self._last.tree:
                self._last = self._describe(tree)
        except GitError as error:
            return CodeState(missing={"git": self._secrets.mask(str(error))})
        return self._last

    def _describe(self, tree: Tree) -> CodeState:
        changed = [*tree.changed, *tree.submodules]
        record = Code(
            commit=tree.commit,
            dirty=bool(changed),
            branch=tree.branch and storable(tree.branch),
            remote=self._repository.remote,
            changed=[storable(name) for name in changed[:MOST_NAMES]],
        )
        state = CodeState(tree, record)
        if not tree.commit:
            state.missing["commit"] = "the repository has no commit yet"
        try:
            record.submodules = self._repository.submodule_commits()
        except GitError as error:
            state.missing["submodules"] = str(error)
        if changed:
            self._add_patch(state, tree)
        return state

    def _add_patch(self, state: CodeState, tree: Tree) -> None:
        try:
            state.record.changes_checksum = digest_of_listing(self._repository.blob_ids(tree))
            patch = make_patch(self._repository.root, tree, self._secrets, self._source)
        except (GitError, OSError) as error:
            state.missing["patch"] = storable(str(error))
            return
        state.patch = patch.content
        state.record.patch = PATCH_NAME if patch.content else None
        if patch.gap:
            state.missing["patch"] = patch.gap
