"""Recorded code, brought back from the user's repository without writing to it."""

import contextlib
import shutil
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path

lazy import git

from seedrun.capture.git import PLAIN_DIFF, GitError
from seedrun.model.captured import Code


class MissingCommit(GitError):
    pass


@contextlib.contextmanager
def _reporting() -> Iterator[None]:
    # GitPython cannot even be imported without it.
    if not shutil.which("git"):
        raise GitError("the git program is not installed")
    try:
        yield
    except git.CommandError as error:
        said = error.stderr.strip().removeprefix("stderr: ").strip("'")
        raise GitError(" ".join(said.split())) from None


def _clone(source: Path, destination: Path, commits: Sequence[str]) -> git.Git:
    """It borrows the source's objects, so it is quick and has commits that no branch reaches."""
    if not (source / ".git").exists():
        raise MissingCommit(f"{source} is not a git checkout")
    for commit in commits:
        try:
            git.Git(source).cat_file("-e", f"{commit}^{{commit}}")
        except git.CommandError:
            raise MissingCommit(f"the commit {commit[:12]} is not in {source}") from None
    git.Git(source).clone("--shared", "--no-checkout", "--quiet", "--", source, destination)
    clone = git.Git(destination)
    # A shallow repository lends nothing.
    if (destination / ".git" / "shallow").exists():
        clone.fetch("--quiet", "--update-shallow", "origin", *commits)
    return clone


def _apply(clone: git.Git, patch: bytes, *options: str) -> None:
    """Git itself refuses a path that leaves the checkout, goes through a link or enters .git."""
    with tempfile.TemporaryFile() as file:
        file.write(patch)
        file.seek(0)
        clone.apply("--whitespace=nowarn", *options, istream=file)


def check_out(source: Path, destination: Path, commit: str, patch: bytes | None = None) -> None:
    with _reporting():
        clone = _clone(source, destination, [commit])
        # An LFS file that was never fetched stays a pointer. Those that the run read are checked.
        clone.update_environment(GIT_LFS_SKIP_DOWNLOAD_ERRORS="1")
        clone(c="filter.lfs.required=false").checkout("--quiet", "--detach", commit)
        if patch:
            _apply(clone, patch)


def code_diff(
    source: Path, sides: Sequence[tuple[Code, bytes | None]], files: Sequence[tuple[str, str]]
) -> str:
    """The unified diff between two commits with their patches, for these pairs of files."""
    commits = [code.commit for code, _ in sides if code.commit]
    with _reporting(), tempfile.TemporaryDirectory(prefix="seedrun-diff-") as scratch:
        clone = _clone(source, Path(scratch), commits)
        clone.update_environment(GIT_LITERAL_PATHSPECS="1")
        trees = []
        for code, patch in sides:
            clone.read_tree(code.commit or "--empty")
            if patch:
                _apply(clone, patch, "--cached")
            trees.append(clone.write_tree())
        held = [set(clone.ls_tree("-r", "-z", "--name-only", t).split("\0")) for t in trees]
        same = [a for a, b in files if a == b]
        calls = [[*trees, "--", *same]] if same else []
        calls += [
            [f"{trees[0]}:{a}", f"{trees[1]}:{b}"]
            for a, b in files
            if a != b and a in held[0] and b in held[1]
        ]
        parts: list[bytes] = [
            clone(c="core.quotePath=false").diff(*PLAIN_DIFF, *words, stdout_as_string=False)
            for words in calls
        ]
    return b"\n".join(filter(None, parts)).decode(errors="replace")
