"""Uncommitted work, as a patch that `git apply` takes on top of the commit."""

import codecs
import os
import re
import tempfile
from collections import defaultdict
from collections.abc import Collection
from pathlib import Path

import msgspec

from seedrun.capture.file_kinds import is_code
from seedrun.capture.git import PLAIN_DIFF, Repository, Tree
from seedrun.capture.secrets import Secrets, is_secret_file
from seedrun.project import storable
from seedrun.words import listed

LARGEST_PATCH_BYTES = 10 << 20

_PATCH_OPTIONS = (
    *(*PLAIN_DIFF, "--binary", "--no-renames", "--unified=3"),
    *("--submodule=short", "--ignore-submodules=all"),
)
_WHOLE_INDEX = "-c", "core.splitIndex=false", "-c", "core.sparseCheckout=false"
_STAGE = "update-index", "--add", "--remove", "--replace", "-z", "--stdin"
_TOO_LARGE = f"would take it past {LARGEST_PATCH_BYTES >> 20} MiB"
_SECRET = "may hold a secret"
_UNTRACKED = "git does not track and the command does not name"


class Patch(msgspec.Struct):
    content: bytes
    # What it leaves out and why, where it is not whole.
    gap: str | None


class Part(msgspec.Struct):
    """The change to one file."""

    name: str
    content: bytes
    # Without binary data.
    text: str
    is_new: bool
    # The start of git's id of the file after the change.
    blob: str


def parts_of(patch: bytes) -> list[Part]:
    parts = []
    for content in filter(None, re.split(rb"(?m)^(?=diff --git )", patch)):
        # Without renames, the first line has the same name twice.
        names = content.partition(b"\n")[0].removeprefix(b"diff --git ")
        name = names[len(names) // 2 + 1 :]
        if name.startswith(b'"'):
            name = codecs.decode(name[1:-1], "unicode_escape", "replace").encode(
                "latin-1", "replace"
            )
        text = content.partition(b"\nGIT binary patch\n")[0].decode(errors="replace")
        is_new = bool(re.search(r"(?m)^new file mode ", text))
        blob = re.search(r"(?m)^index \w+\.\.(\w+)", text)
        shown = storable(os.fsdecode(name.removeprefix(b"b/")))
        parts.append(Part(shown, content, text, is_new, blob[1] if blob else ""))
    return parts


def make_patch(root: Path, tree: Tree, secrets: Secrets, named: Collection[str] = ()) -> Patch:
    """Tracked files' changes, untracked Python files, and untracked files that are `named`."""
    left_out = defaultdict(list)
    wanted, room = [], LARGEST_PATCH_BYTES
    sizes = {name: signature[0] if signature else 0 for name, signature in tree.changed.items()}
    for name in sorted(sizes, key=sizes.__getitem__):
        if is_secret_file(name):
            left_out[_SECRET].append(name)
        elif name in tree.untracked and not _is_wanted(name, named):
            left_out[_UNTRACKED].append(name)
        elif sizes[name] > room:
            left_out[_TOO_LARGE].append(name)
        else:
            wanted.append(name)
            room -= sizes[name]

    kept, room = [], LARGEST_PATCH_BYTES
    for part in parts_of(diff_of(root, tree, wanted) if wanted else b""):
        if len(part.content) > room:
            left_out[_TOO_LARGE].append(part.name)
        elif secrets.occur_in(part.name, part.text):
            left_out[_SECRET].append(part.name)
        else:
            kept.append(part.content)
            room -= len(part.content)
    if tree.submodules:
        left_out["is a submodule"] = tree.submodules
    gaps = [f"{listed(names)}, which {why}" for why, names in left_out.items()]
    return Patch(b"".join(kept), storable(f"it leaves out {'; '.join(gaps)}") if gaps else None)


def _is_wanted(name: str, named: Collection[str]) -> bool:
    # An untracked file that is no code is in the tree only because the command names it.
    if name.endswith(".py") or not is_code(name):
        return True
    return any(name == each or name.startswith(f"{each}/") for each in named)


def diff_of(root: Path, tree: Tree, names: list[str]) -> bytes:
    """Stage the files in a scratch index and object folder, leaving the repository as it is."""
    objects = root / Repository(root).ask("rev-parse", "--git-path", "objects").removesuffix("\n")
    with tempfile.TemporaryDirectory() as scratch:
        # As a file, since the variable for this would split a path at a colon.
        Path(scratch, "info").mkdir()
        Path(scratch, "info", "alternates").write_bytes(os.fsencode(objects))
        variables = {"GIT_INDEX_FILE": f"{scratch}/index", "GIT_OBJECT_DIRECTORY": scratch}
        git = Repository(root, variables)
        git.ask(*_WHOLE_INDEX, "read-tree", tree.commit or "--empty")
        git.ask(*_WHOLE_INDEX, *_STAGE, given=os.fsencode("\0".join(names)))
        return os.fsencode(git.ask("diff", "--cached", *_PATCH_OPTIONS))
