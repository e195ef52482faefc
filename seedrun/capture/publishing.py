"""What of a run may go into a bundle: of files, only what git tracks or the user adds."""

import os
import re
from collections.abc import Callable, Iterable
from functools import cached_property
from pathlib import Path

from msgspec.structs import replace

from seedrun.capture.code import PATCH_NAME
from seedrun.capture.git import GitError, Repository, Tree
from seedrun.capture.patch import Part, diff_of, parts_of
from seedrun.capture.secrets import Secrets, is_secret_file
from seedrun.capture.signatures import fingerprint, signature_now
from seedrun.errors import SeedrunError
from seedrun.model.bundle import is_inside
from seedrun.model.checksum import digest
from seedrun.model.inputs import ABSENT, FILE_KINDS, OUTPUT, REWRITTEN, split_key
from seedrun.model.manifest import Manifest
from seedrun.project import Project
from seedrun.words import listed

LARGEST_ADDED_BYTES = 100 << 20

# The words that a quoted line keeps, beside numbers and the names of the run's metrics.
_PLAIN_WORDS = {
    *("train", "training", "val", "valid", "validation", "dev", "eval", "test", "set", "final"),
    *("epoch", "step", "batch", "iter", "iteration", "it", "best", "mean", "average", "on", "of"),
}
_WORD = re.compile(r"""[^\s:=,;|()\[\]{}"']+""")
_PLAIN_NUMBER = re.compile(r"[-+]?[\d./]*(e[-+]?\d{1,3})?%?")


class _Checkout:
    """What git tracks. Where git cannot tell, nothing counts as tracked."""

    def __init__(self, root: Path) -> None:
        self.root = root
        self._git = Repository(root)
        self._commits: dict[str, set[str] | None] = {}
        self._present: dict[str, str] = {}

    def files_of(self, commit: str | None) -> set[str] | None:
        if commit and commit not in self._commits:
            try:
                self._commits[commit] = set(self._git.committed_ids(commit))
            except GitError:
                self._commits[commit] = None
        return self._commits[commit] if commit else set()

    def tracks(self, part: Part) -> bool:
        """A patch does not say whether a new file was staged, so git must track that content."""
        if not (part.blob and part.name in self._staged):
            return False
        return any(id.startswith(part.blob) for id in (self._staged[part.name], self.id(part.name)))

    def id(self, name: str) -> str:
        if name not in self._present:
            self._present[name] = self._ask("hash-object", "--", name).strip()
        return self._present[name]

    @cached_property
    def _staged(self) -> dict[str, str]:
        entries = (entry.partition("\t") for entry in self._ask("ls-files", "-sz").split("\0"))
        return {name: about.split()[1] for about, _, name in entries if name}

    def _ask(self, *arguments: str) -> str:
        try:
            return self._git.ask(*arguments)
        except GitError:
            return ""


class Publisher:
    """It trusts no store, since earlier versions kept more than may be published."""

    def __init__(self, project: Project, added: Iterable[str] = ()) -> None:
        # Each file that was left out, and whether `verify` needs it.
        self.left_out: dict[str, bool] = {}
        self.added: set[str] = set()
        self._project = project
        self._asked = {project.name_of(project.absolute(path)): path for path in added}
        for name, path in self._asked.items():
            if not is_inside(name):
                raise SeedrunError(f"--with {path} lies outside the project; publish it apart.")
        self._secrets = Secrets.gather({}, [], [project.root / ".env"])
        self._checkouts: dict[Path, _Checkout] = {}
        self._patches: dict[bytes, list[tuple[Part, bool]]] = {}
        self._from_disk: dict[tuple[Path, str | None, str], tuple[str, list[Part]]] = {}

    def publish(
        self, run: Manifest, read: Callable[[Manifest, str], bytes | None]
    ) -> tuple[Manifest, dict[str, bytes]]:
        """The manifest for a bundle, and the files that go with it."""
        checkout, used = self._checkout(run), _files_used(run)
        committed = checkout.files_of(run.code.commit)
        stored = read(run, run.code.patch) if run.code.patch else None
        parts = self._parts(stored or b"", checkout)
        kept = [part for part, is_public in parts if is_public or self._is_asked(part.name)]
        held = {part.name for part in kept}
        absent = {part.name for part, _ in parts} - held
        if "patch" in run.missing:
            absent |= set(run.code.changed) - held - run.code.submodules.keys()
        if committed is not None:
            within = tuple(f"{path}/" for path in run.code.submodules)
            absent |= {
                name for name in used.keys() - committed - held if not name.startswith(within)
            }
        unused = self._asked.keys() - (committed or set()) - held
        for name in sorted(filter(self._is_asked, absent | unused)):
            if more := self._read(checkout, run, name, used.get(name)):
                kept += more
                held.add(name)
        absent -= held
        self.added.update(filter(self._is_asked, held))

        files, configs = {}, []
        for config in run.config:
            is_public = config.path in held or config.path in (committed or ())
            if config.copy and not (is_public or self._is_asked(config.path)):
                absent.add(config.path)
                config = replace(config, copy=None)
            elif config.copy and (content := read(run, config.copy)) is not None:
                text = self._secrets.mask_file(content.decode(errors="replace"))
                files[config.copy] = text.encode()
            configs.append(config)
        for name in absent:
            self.left_out[name] = self.left_out.get(name, False) or name in used

        code, missing = run.code, run.missing
        # A patch that has gone must still be missed by `verify`.
        if stored is not None or not code.patch:
            code = replace(code, patch=PATCH_NAME if kept else None)
            files |= {PATCH_NAME: b"".join(part.content for part in kept)} if kept else {}
        if cut := sorted({part.name for part, _ in parts if part.name in used} - held):
            gaps = missing.get("patch"), f"the bundle leaves out {listed(cut)}"
            missing = missing | {"patch": "; ".join(filter(None, gaps))}
        return self._without_output(replace(run, code=code, config=configs, missing=missing)), files

    def require_added(self) -> None:
        """Stop if a path that the user asked for put nothing into the bundle."""
        for name, path in self._asked.items():
            if not any(_is_within(each, name) for each in self.added):
                if not os.path.exists(self._project.path_of(name)):
                    raise SeedrunError(f"--with {path}: there is no such file, here or on record.")
                raise SeedrunError(
                    f"--with {path} adds nothing: it has changed since the runs, or git has it"
                    " already, or this is no git checkout. Restore it, or leave it out."
                )

    def _is_asked(self, name: str) -> bool:
        return is_inside(name) and any(_is_within(name, asked) for asked in self._asked)

    def _checkout(self, run: Manifest) -> _Checkout:
        is_here = run.root and os.path.exists(f"{run.root}/.git")
        root = Path(run.root) if is_here else self._project.root
        if root not in self._checkouts:
            self._checkouts[root] = _Checkout(root)
        return self._checkouts[root]

    def _parts(self, patch: bytes, checkout: _Checkout) -> list[tuple[Part, bool]]:
        """Each with whether it may be published unasked."""
        if patch not in self._patches:
            parts = parts_of(patch)
            # A file that became a link is deleted in one part and new in the next.
            known = {part.name for part in parts if not part.is_new or checkout.tracks(part)}
            known -= {
                part.name
                for part in parts
                if is_secret_file(part.name) or self._secrets.occur_in(part.name, part.text)
            }
            self._patches[patch] = [(part, part.name in known) for part in parts]
        return self._patches[patch]

    def _read(self, checkout: _Checkout, run: Manifest, name: str, used: str | None) -> list[Part]:
        """A file as it is now, unless the run is known to have used another version."""
        path, key = checkout.root / name, (checkout.root, run.code.commit, name)
        if not (signature := signature_now(str(path))) or not path.is_file():
            return []
        if signature[0] > LARGEST_ADDED_BYTES:
            raise SeedrunError(
                f"{name} is past the limit of {LARGEST_ADDED_BYTES >> 20} MiB for --with; publish"
                " it apart."
            )
        if key not in self._from_disk:
            try:
                patch = diff_of(checkout.root, Tree(run.code.commit), [name])
            except GitError:
                patch = b""
            self._from_disk[key] = digest(path.read_bytes()), parts_of(patch)
        checksum, parts = self._from_disk[key]
        return (
            parts
            if used in (None, checksum, fingerprint(signature)) or used == checkout.id(name)
            else []
        )

    def _without_output(self, run: Manifest) -> Manifest:
        """Logs and result files stay at home, so what the manifest quotes of them is cut down."""
        mask = self._secrets.mask
        known = _PLAIN_WORDS.union(*(re.findall(r"[^\W_]+", name.lower()) for name in run.metrics))

        def plain(match: re.Match[str]) -> str:
            words = re.findall(r"[^\W_]+", match[0].lower())
            return match[0] if _PLAIN_NUMBER.fullmatch(match[0]) or known >= set(words) else "…"

        return replace(
            run,
            metric_sources={
                name: replace(source, text=_WORD.sub(plain, mask(source.text)))
                for name, source in run.metric_sources.items()
            },
            metric_problems=[*map(mask, run.metric_problems)],
            metric_notes=[*map(mask, run.metric_notes)],
            failure=run.failure and mask(run.failure),
            result_files=run.result_files and [],
        )


def _files_used(run: Manifest) -> dict[str, str]:
    """Each file that the run needed, with its checksum."""
    inputs = ((*split_key(key), value) for key, value in run.inputs.items())
    return {
        name: value
        for kind, name, value in inputs
        if kind in FILE_KINDS and value not in (ABSENT, OUTPUT, REWRITTEN) and name[-1:] != "/"
    }


def _is_within(name: str, asked: str) -> bool:
    return name == asked or name.startswith(f"{asked}/")
