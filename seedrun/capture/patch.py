"""Uncommitted work, as a patch that `git apply` takes on top of the commit."""

import os
import re
import tempfile
from collections import defaultdict
from pathlib import Path

import msgspec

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


class Patch(msgspec.Struct):
    content: bytes
    # What it leaves out and why, where it is not whole.
    gap: str | None


def make_patch(root: Path, tree: Tree, secrets: Secrets) -> Patch:
    """Staged, unstaged and untracked work together."""
    left_out = defaultdict(list)
    wanted, room = [], LARGEST_PATCH_BYTES
    sizes = {name: signature[0] if signature else 0 for name, signature in tree.changed.items()}
    for name in sorted(sizes, key=sizes.__getitem__):
        if is_secret_file(name):
            left_out[_SECRET].append(name)
        elif sizes[name] > room:
            left_out[_TOO_LARGE].append(name)
        else:
            wanted.append(name)
            room -= sizes[name]

    kept, room = [], LARGEST_PATCH_BYTES
    for part in re.split(rb"(?m)^(?=diff --git )", _diff(root, tree, wanted) if wanted else b""):
        text = part.partition(b"\nGIT binary patch\n")[0].decode(errors="replace")
        name = re.split(' "?b/', text.partition("\n")[0])[-1].removesuffix('"')
        if len(part) > room:
            left_out[_TOO_LARGE].append(name)
        elif secrets.occur_in(name, text):
            left_out[_SECRET].append(name)
        else:
            kept.append(part)
            room -= len(part)
    if tree.submodules:
        left_out["is a submodule"] = tree.submodules
    gaps = [f"{listed(names)}, which {why}" for why, names in left_out.items()]
    return Patch(b"".join(kept), storable(f"it leaves out {'; '.join(gaps)}") if gaps else None)


def _diff(root: Path, tree: Tree, names: list[str]) -> bytes:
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
