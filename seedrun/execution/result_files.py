"""The small files of results and logs that a run wrote, which are read unasked and kept with it."""

import contextlib
import os
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from pathlib import Path

from seedrun.capture.secrets import Secrets
from seedrun.metrics.files import Written
from seedrun.model.manifest import Manifest, ResultFile
from seedrun.model.observations import Observations
from seedrun.project import Project, storable
from seedrun.store import RunFiles

SUFFIXES = (".json", ".jsonl", ".ndjson", ".csv", ".tsv", ".log", ".txt", ".out")
MOST_FILES = 50
LARGEST_FILE = 5_000_000
MOST_BYTES = 20_000_000
# Of a folder that is searched because no hook can tell what was written.
_MOST_ENTRIES = 2_000


def candidates_below(folder: Path, but: Path | None = None) -> list[Path]:
    """The files that may hold results, the nearest first."""
    entries = islice(_entries_below(str(folder), str(but)), _MOST_ENTRIES)
    paths = (Path(entry.path) for entry in entries if entry.name.lower().endswith(SUFFIXES))
    return list(islice(paths, 4 * MOST_FILES))


def _entries_below(top: str, but: str) -> Iterator[os.DirEntry[str]]:
    folders = [top]
    for folder in folders:
        with contextlib.suppress(OSError), os.scandir(folder) as entries:
            for entry in entries:
                if entry.name[0] != "." and entry.path != but:
                    if entry.is_dir(follow_symlinks=False):
                        folders.append(entry.path)
                    yield entry


def written_by(seen: Observations, files: RunFiles, project: Project) -> list[Written]:
    """Those that the hook saw written, and those in the run's own folder."""
    own = {str(path) for path in candidates_below(files.output)}
    paths = [path for path in seen.writes if path.lower().endswith(SUFFIXES)]
    found = []
    for path in dict.fromkeys([*seen.redirected, *paths, *sorted(own)]):
        if path in own:
            found.append(Written(Path(path), storable(f"{{dir}}{path[len(str(files.output)) :]}")))
        # A file that the run read and wrote back holds earlier runs' results too.
        elif not path.startswith(str(files.directory)) and path not in seen.reads:
            found.append(Written(Path(path), project.name_of(path), seen.appended_at.get(path, 0)))
    return found


def within_limits(files: Iterable[Written], redirected: Sequence[str] = ()) -> list[Written]:
    """The smallest first. A script's redirected output may be as long as a printed one."""
    sizes = {}
    for file in {file.path: file for file in reversed(list(files))}.values():
        with contextlib.suppress(OSError):
            if file.path.is_file() and (size := file.path.stat().st_size) > file.start:
                sizes[file] = size
    chosen: list[Written] = []
    total = 0
    for file in sorted(sizes, key=lambda file: (sizes[file], file.name)):
        total += sizes[file]
        is_small = sizes[file] <= LARGEST_FILE and total <= MOST_BYTES and len(chosen) < MOST_FILES
        if is_small or str(file.path) in redirected:
            chosen.append(file._replace(is_named=False))
    return sorted(chosen, key=lambda file: file.name)


def keep(written: Sequence[Written], files: RunFiles, secrets: Secrets) -> list[ResultFile]:
    """Copy them, with secrets masked, since the next run may overwrite them."""
    kept = []
    for number, file in enumerate(written):
        with contextlib.suppress(OSError):
            copy, start = file.path, file.start
            if not copy.is_relative_to(files.output):
                if copy.stat().st_size > LARGEST_FILE:
                    continue
                content = copy.read_bytes()
                earlier, own = (
                    _masked(part, secrets) for part in (content[:start], content[start:])
                )
                copy, start = files.kept / str(number) / file.path.name, len(earlier)
                copy.parent.mkdir(parents=True)
                copy.touch(mode=file.path.stat().st_mode & 0o666 | 0o600)
                copy.write_bytes(earlier + own)
            place = storable(str(copy.relative_to(files.directory)))
            kept.append(ResultFile(path=file.name, copy=place, start=start))
    return kept


def _masked(content: bytes, secrets: Secrets) -> bytes:
    masker = secrets.stream_masker()
    return masker.feed(content) + masker.rest()


def kept_files(run: Manifest) -> list[Written]:
    """Those that are still with the run. A bundle or a cleaned run has none."""
    kept = (Written(Path(run.directory, f.copy), f.path, f.start) for f in run.result_files or ())
    return [file for file in kept if file.path.is_file()]
