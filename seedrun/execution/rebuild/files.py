"""The files that a run used and that git does not have, checked and then put in place."""

import os
import shutil
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from seedrun.analysis.revisions import written_by
from seedrun.capture.checksums import Checksums
from seedrun.capture.git import Repository
from seedrun.capture.listings import Listing, Listings
from seedrun.capture.signatures import fingerprint, scan, signature_now
from seedrun.errors import SeedrunError
from seedrun.execution.rebuild.origins import Origins
from seedrun.execution.rebuild.site import Site
from seedrun.model.bundle import is_inside
from seedrun.model.inputs import (
    ABSENT,
    FILE_KINDS,
    OUTPUT,
    REWRITTEN,
    is_listing,
    split_key,
)
from seedrun.model.manifest import Manifest
from seedrun.words import listed

# Smaller data is copied, so that the script cannot reach the user's file through a link.
MOST_COPIED_BYTES = 256 << 20


def rebuild_files(
    site: Site, origins: Origins, runs: Sequence[Manifest], checksums: Checksums
) -> None:
    # What one seed wrote and the next read, such as a cache, is made again, from what it took then.
    runs = [*runs, *origins.makers]
    inputs = origins.inputs
    remade = origins.remade | origins.updated
    # Such as .venv/bin/torchrun, which comes with the new environment.
    remade |= _environments_programs(runs[0])
    files = _Files(site, checksums)
    files.restore(
        {
            name: (kind, value)
            for kind, name, value in ((*split_key(key), inputs[key]) for key in inputs)
            if kind in FILE_KINDS
            and value not in (OUTPUT, REWRITTEN, ABSENT)
            and name not in remade
            and not name.endswith("/")
            and (kind != "tracked" or _is_unpatched(name, runs[0]))
        }
    )
    for name in origins.remade & origins.used:
        # It may have been committed between the attempt that made it and the one that resumed.
        if (twin := site.twin(site.home.path_of(name))).is_file() and site.holds(twin.parent):
            twin.unlink()
    for source in map(site.home.path_of, origins.updated):
        if os.path.isfile(source) and not os.path.lexists(site.twin(source)):
            files.place(source, as_link=False)
    files.check_folders(runs, inputs)
    files.refuse_if_changed()
    files.fill_listings(inputs, remade, {f for run in runs for f in run.seeding.made_folders})
    site.make_folder(site.root / runs[0].working_directory)
    _make_output_folders(site, runs)
    # Keys are never recorded, and a script that calls a hosted model cannot do without.
    for name in {".env", f"{runs[0].working_directory}/.env"}:
        source = site.home.path_of(name)
        if os.path.isfile(source) and not os.path.lexists(site.twin(source)):
            files.place(source, as_link=True)


def _environments_programs(run: Manifest) -> set[str]:
    folder = os.path.dirname(run.environment.interpreter or "").removeprefix(f"{run.root}/")
    names = (split_key(key)[1] for key in run.inputs if key.startswith("code:"))
    return {name for name in names if folder and os.path.dirname(name) == folder}


def _is_unpatched(name: str, run: Manifest) -> bool:
    """A tracked file comes with the commit and the patch, unless the patch left it out."""
    if not run.code.commit:
        return True
    return "patch" in run.missing and name in run.code.changed and name not in run.code.submodules


class _Files:
    def __init__(self, site: Site, checksums: Checksums) -> None:
        self._site = site
        self._checksums = checksums
        self._missing: list[str] = []
        self._changed: list[str] = []
        self._by_size: list[str] = []

    def restore(self, wanted: Mapping[str, tuple[str, str]]) -> None:
        """`wanted` has each file's kind and recorded value."""
        site = self._site
        sources = {name: site.home.path_of(name) for name in wanted}
        twins = {name: str(site.twin(path)) for name, path in sources.items()}
        in_checkout = self._values(twins, wanted)
        rest = {n: path for n, path in sources.items() if not _agree(in_checkout[n], wanted[n][1])}
        found = self._values(rest, wanted)
        for name, value in found.items():
            if not _agree(value, wanted[name][1]):
                is_gone = value == in_checkout[name] == ABSENT
                (self._missing if is_gone else self._changed).append(name)
            elif value != wanted[name][1]:
                self._by_size.append(name)
        if not (self._missing or self._changed):
            is_large = sum(map(os.path.getsize, rest.values())) > MOST_COPIED_BYTES
            for name, source in rest.items():
                self.place(source, as_link=is_large and wanted[name][0] in ("data", "bulk"))

    def _values(
        self, paths: Mapping[str, str], wanted: Mapping[str, tuple[str, str]]
    ) -> dict[str, str]:
        """Each file's present value, by the method of the recorded one."""
        signatures = {name: sign for name in paths if (sign := signature_now(paths[name]))}
        hashed = {paths[n]: s for n, s in signatures.items() if wanted[n][1].startswith("sha256:")}
        checksums = self._checksums.of_files(hashed, "rebuild")
        values = dict.fromkeys(paths, ABSENT)
        for name, signature in signatures.items():
            if wanted[name][0] == "tracked":
                words = "hash-object", "--path", name, "--", paths[name]
                values[name] = Repository(self._site.root).ask(*words).strip()
            else:
                values[name] = checksums.get(paths[name]) or fingerprint(signature)
        return values

    def place(self, source: str, *, as_link: bool) -> None:
        twin = self._site.twin(source)
        self._site.make_folder(twin.parent)
        if not self._site.holds(twin.parent) or twin.is_dir():
            self._changed.append(self._site.home.name_of(source))
            return
        twin.unlink(missing_ok=True)
        if as_link:
            twin.symlink_to(source)
        else:
            shutil.copy2(source, twin)

    def check_folders(self, runs: Iterable[Manifest], inputs: Mapping[str, str]) -> None:
        """What the checksums of single files cannot show: one more file, or too many to list."""
        site = self._site
        for data in {data.path: data for run in runs for data in run.data}.values():
            whole = inputs.get(f"data:{data.path}/")
            source = site.home.path_of(data.path)
            if not whole or self._missing or self._changed:
                continue
            site.make_folder(site.twin(source))
            if whole == OUTPUT:
                continue
            if whole.startswith("stat:"):
                self._by_size.append(f"{data.path}/")
                for path in (path for path in scan(source) if not site.twin(path).exists()):
                    self.place(path, as_link=True)
            files = scan(str(site.twin(source)) if is_inside(data.path) else source)
            if (len(files), sum(sign[0] for sign in files.values())) != (data.files, data.bytes):
                (self._changed if files else self._missing).append(f"{data.path}/")

    def fill_listings(self, inputs: Mapping[str, str], remade: set[str], made: set[str]) -> None:
        """What the runs saw in a folder and did not read still decides which files they draw."""
        site = self._site
        listings = Listings.recorded(site.home, inputs, remade)
        names = set()
        for key in filter(is_listing, inputs):
            names |= {f"{Listing.of_key(key).folder}/", *listings.needed(key, inputs[key])}
        sources = (site.home.path_of(name) for name in names if name.rstrip("/") not in made)
        absent = [path for path in sources if not os.path.lexists(site.twin(path))]
        for path in filter(os.path.isdir, absent):
            site.make_folder(site.twin(path))
        files = list(filter(os.path.isfile, absent))
        is_large = sum(map(os.path.getsize, files)) > MOST_COPIED_BYTES
        for path in files:
            self.place(path, as_link=is_large)

    def refuse_if_changed(self) -> None:
        faults = ("missing", self._missing), ("changed", self._changed)
        if said := "; ".join(f"{state}: {listed(names)}" for state, names in faults if names):
            raise SeedrunError(
                f"Files that the run used are neither in its commit nor here as they were ({said})."
                " Put the recorded versions in place; `seedrun show NAME --format json` has their"
                " checksums."
            )
        if self._by_size:
            self._site.gaps.append(
                f"a full check of {listed(self._by_size, most=3)}: only sizes could be compared,"
                " as --data did not name it"
            )


def _agree(now: str, recorded: str) -> bool:
    """A copy of a file that was too large to hash has its size, but not its time."""
    if recorded.startswith("stat:"):
        return now.partition("-")[0] == recorded.partition("-")[0]
    return now == recorded


def _make_output_folders(site: Site, runs: Iterable[Manifest]) -> None:
    """Git keeps no empty or ignored folder, and scripts count on `results/` being there."""
    made = {name for run in runs for name in (*run.seeding.made_folders, *run.outputs)}
    outputs = filter(is_inside, written_by(runs))
    for folder in map(Path, {os.path.dirname(name) for name in outputs}):
        path = site.root
        for part in folder.parts:
            path /= part
            if str(path.relative_to(site.root)) in made or not site.holds(path) or path.is_file():
                break
            site.make_folder(path)
