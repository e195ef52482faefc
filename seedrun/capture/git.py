"""The state of the checkout, asked of the git program.

GitPython takes as long to import as ten short runs take to record, so only `checkouts` loads it.
"""

import os
import re
import subprocess
from collections.abc import Callable, Mapping
from functools import cached_property
from pathlib import Path

import msgspec

from seedrun.capture.file_kinds import ENVIRONMENT_MARKS, is_code
from seedrun.capture.signatures import signature_now
from seedrun.model.inputs import ABSENT
from seedrun.model.observations import Signature

# An untracked folder with more files than this is listed once a sweep, not once a run.
_SLOW_LISTING = 2000
_STATUS = (
    *("status", "--porcelain=v2", "--branch", "-z", "--no-renames", "--no-ahead-behind"),
    *("--untracked-files=normal", "--ignore-submodules=untracked"),
)
# Whatever the user has configured, the result must be a patch.
PLAIN_DIFF = ("--no-color", "--no-ext-diff", "--no-textconv", "--src-prefix=a/", "--dst-prefix=b/")
# For so long, a status is taken to hold for a run that is about to start.
FRESH_SECONDS = 0.02


class GitError(Exception):
    """Why git could not be asked, in words for the manifest."""


class Tree(msgspec.Struct):
    commit: str | None = None
    branch: str | None = None
    # Tracked files that differ from the commit, and untracked source. None for a deleted one.
    changed: dict[str, Signature | None] = {}
    untracked: set[str] = set()
    # Those that have moved or have edits.
    submodules: list[str] = []


class Repository:
    def __init__(self, root: Path, variables: Mapping[str, str] | None = None) -> None:
        self.root = root
        self._environment = variables and {**os.environ, **variables}
        self._large_folders: dict[str, list[str]] = {}
        self._blob_ids: dict[tuple[str, Signature], str] = {}

    def ask(self, *arguments: str, given: bytes = b"") -> str:
        return _answer(self._start(*arguments), given)

    def _start(self, *arguments: str) -> subprocess.Popen[bytes]:
        # Without optional locks, concurrent calls and the user's own git never wait for us.
        command = ["git", "--no-optional-locks", "--literal-pathspecs", *arguments]
        pipe = subprocess.PIPE
        try:
            return subprocess.Popen(
                command, cwd=self.root, env=self._environment, stdin=pipe, stdout=pipe, stderr=pipe
            )
        except OSError:
            raise GitError("the git program is not installed") from None

    def tree(self, also_source: frozenset[str] = frozenset()) -> Tree:
        """`also_source` are files that count as source, if untracked, whatever their names."""
        if not os.path.exists(self.root / ".git"):
            raise GitError("this folder is not in a git repository")
        tree = Tree()
        names, untracked = list[str](), list[str]()
        for entry in self.ask(*_STATUS).split("\0"):
            if entry.startswith("# branch.oid ") and not entry.endswith("(initial)"):
                tree.commit = entry.split(" ", 2)[2]
            elif entry.startswith("# branch.head ") and not entry.endswith("(detached)"):
                tree.branch = entry.split(" ", 2)[2]
            elif entry.startswith(("1 ", "u ")):
                fields = entry.split(" ", 8 if entry[0] == "1" else 10)
                (tree.submodules if fields[2].startswith("S") else names).append(fields[-1])
            elif entry.startswith("? "):
                untracked.append(entry[2:])
        tree.untracked = self._source_among(untracked, lambda n: is_code(n) or n in also_source)
        for name in sorted({*names, *tree.untracked}):
            tree.changed[name] = signature_now(f"{self.root}/{name}")
        return tree

    def source_files(self, suffixes: tuple[str, ...]) -> tuple[str, list[str], set[str], list[str]]:
        """The commit, its files with these suffixes, all changed files, and what is not tracked.

        That includes what is ignored. Folders and submodules end in a slash.
        """
        questions = (
            ("rev-parse", "--verify", "HEAD"),
            ("ls-files", "-z", "--stage"),
            ("diff", "-z", "--name-only", "--no-renames", "--ignore-submodules", "HEAD", "--"),
            ("ls-files", "-z", "--others", "--directory"),
        )
        processes = [self._start(*words) for words in questions]
        answers = [os.fsdecode(process.communicate()[0]) for process in processes]
        if any(process.returncode for process in processes):
            raise GitError("the repository has no commit, or cannot be read")
        staged, changed, others = (answer.split("\0")[:-1] for answer in answers[1:])
        # A link is no regular file, whose mode starts with 100.
        regular = (entry for entry in staged if entry.endswith(suffixes) and entry[:3] == "100")
        others += (entry.partition("\t")[2] + "/" for entry in staged if entry[:3] == "160")
        tracked = [entry.partition("\t")[2] for entry in regular]
        return answers[0].strip(), tracked, set(changed), others

    def _source_among(self, untracked: list[str], is_source: Callable[[str], bool]) -> set[str]:
        """With that in untracked folders, but for installed environments."""
        names = [name for name in untracked if not name.endswith("/")]
        folders = []
        for folder in set(untracked).difference(names):
            if folder in self._large_folders:
                names += self._large_folders[folder]
            elif not self._is_environment(folder):
                folders.append(folder)
        if folders:
            listing = self.ask("ls-files", "-z", "--others", "--exclude-standard", "--", *folders)
            inside = [name for name in listing.split("\0") if "/site-packages/" not in name]
            names += inside
            for folder in folders if len(inside) > _SLOW_LISTING else ():
                own = [name for name in inside if name.startswith(folder)]
                if len(own) > _SLOW_LISTING:
                    self._large_folders[folder] = list(filter(is_source, own))
        return set(filter(is_source, names))

    def _is_environment(self, folder: str) -> bool:
        return folder.endswith("node_modules/") or any(
            os.path.exists(self.root / folder / marker) for marker in ENVIRONMENT_MARKS
        )

    @cached_property
    def remote(self) -> str | None:
        """The URL of `origin`, else of the first remote, without credentials."""
        try:
            lines = self.ask("config", "--get-regexp", r"^remote\..*\.url$").splitlines()
        except GitError:
            return None
        urls = dict(line.partition(" ")[::2] for line in lines)
        url = urls.get("remote.origin.url") or next(iter(urls.values()))
        return re.sub(r"(?<=://)[^/]*@|[?#].*", "", url)

    def submodule_commits(self) -> dict[str, str]:
        if not os.path.exists(self.root / ".gitmodules"):
            return {}
        status = self.ask("submodule", "status", "--recursive")
        found = re.findall(r"^[ +U]([0-9a-f]+) (.*?)(?: \([^()]*\))?$", status, re.MULTILINE)
        return {path: commit for commit, path in found}

    def blob_ids(self, tree: Tree) -> dict[str, str]:
        """Git's id of each changed file, which committing the file leaves as it is."""
        present = [(name, sign) for name, sign in tree.changed.items() if sign and "\n" not in name]
        if unknown := [key for key in present if key not in self._blob_ids]:
            paths = os.fsencode("".join(f"./{name}\n" for name, _ in unknown))
            ids = self.ask("hash-object", "--stdin-paths", given=paths).split()
            self._blob_ids.update(zip(unknown, ids, strict=True))
        return dict.fromkeys(tree.changed, ABSENT) | {k[0]: self._blob_ids[k] for k in present}

    def committed_ids(self, commit: str) -> dict[str, str]:
        listing = self.ask("ls-tree", "-r", "-z", commit)
        entries = (entry.partition("\t") for entry in listing.split("\0") if entry)
        return {name: about.rpartition(" ")[2] for about, _, name in entries}


def _answer(process: subprocess.Popen[bytes], given: bytes = b"") -> str:
    output, errors = process.communicate(given)
    if process.returncode:
        raise GitError(" ".join(errors.decode(errors="replace").split()))
    return os.fsdecode(output)
