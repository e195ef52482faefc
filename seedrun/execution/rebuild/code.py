"""The recorded commit with its submodules and patch, and the Python files that the store keeps."""

from collections.abc import Mapping

from seedrun.capture.checkouts import MissingCommit, check_out
from seedrun.capture.git import GitError
from seedrun.errors import SeedrunError
from seedrun.execution.rebuild.site import Site
from seedrun.model.checksum import digest
from seedrun.model.inputs import split_key
from seedrun.model.manifest import Manifest
from seedrun.store import Store


def rebuild_code(site: Site, run: Manifest, inputs: Mapping[str, str], store: Store) -> None:
    if run.code.commit:
        _check_out(site, run, run.code.commit, store)
    else:
        site.make_folder(site.root)
    for key, checksum in inputs.items():
        kind, name = split_key(key)
        content = store.source(checksum) if kind == "code" else None
        twin = site.twin(site.home.path_of(name))
        if content is not None and digest(content) == checksum and site.holds(twin):
            site.make_folder(twin.parent)
            twin.write_bytes(content)
            # The command may start it directly.
            if content.startswith(b"#!"):
                twin.chmod(0o755)


def _check_out(site: Site, run: Manifest, commit: str, store: Store) -> None:
    code = run.code
    patch = store.attached(run, code.patch) if code.patch else None
    if code.patch and not patch:
        raise SeedrunError("The run's patch of uncommitted work has gone; leave out --clean.")
    origin = f" from {code.remote}" if code.remote else ""
    remedy = f"run this in a clone that has it (git fetch{origin}; --unshallow if it is shallow)"
    try:
        site.make_folder(site.root.parent)
        check_out(site.home.root, site.root, commit, patch)
        remedy = "run `git submodule update --init --recursive`, and fetch it there"
        for path, commit in sorted(code.submodules.items()):
            if not site.holds(site.root / path):
                raise GitError(f"the submodule {path} lies behind a link")
            check_out(site.home.root / path, site.root / path, commit)
    except MissingCommit as error:
        raise SeedrunError(f"The code cannot be rebuilt: {error}; {remedy}.") from None
    except GitError as error:
        raise SeedrunError(f"The code cannot be rebuilt: {error}.") from None
    if gap := run.missing.get("patch"):
        site.gaps.append(f"part of the uncommitted work, as the patch is not whole: {gap}")
