"""The packages of the script's interpreter, which need not be seedrun's and need not have pip."""

import contextlib
import os
import re
import subprocess
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from itertools import takewhile
lazy from importlib.metadata import Distribution
lazy from urllib.parse import unquote

import msgspec

from seedrun.model.observations import Interpreter

PROBE_SECONDS = 20
# In front of the source of an editable package.
EDITABLE = "-e "
_PROBE = "import sys; print('\\0'.join([''] + [sys.executable, sys.version.split()[0]] + sys.path))"


def normalise(name: str) -> str:
    """PEP 503."""
    return re.sub(r"[-_.]+", "-", name).lower()


def isolating_flags(command: Sequence[str]) -> list[str]:
    """Those of the interpreter's own options that may change where it finds packages."""
    return list(takewhile(re.compile(r"-[IESsuBO]+").fullmatch, command[1:]))


def probe(python: Sequence[str], cwd: str, environment: Mapping[str, str]) -> Interpreter | None:
    """Ask an interpreter where its packages are."""
    with contextlib.suppress(OSError, ValueError, subprocess.SubprocessError):
        # With a timeout, `subprocess` would poll and sleep; the alarm costs nothing.
        program = f"import _signal; _signal.alarm({PROBE_SECONDS}); {_PROBE}"
        answer = subprocess.run(
            [*python, "-c", program],
            cwd=cwd,
            env=environment,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            check=True,
        )
        _, executable, version, *paths = os.fsdecode(answer.stdout).rstrip("\n").split("\0")
        return Interpreter(executable, version, tuple(paths))
    return None


class _Site:
    """One folder of installed packages. Listing it takes a sixth of `importlib.metadata`'s time."""

    def __init__(self, folder: str) -> None:
        self.versions: dict[str, str] = {}
        self._metadata: dict[str, str] = {}
        for entry in sorted(os.listdir(folder)):
            stem, suffix = os.path.splitext(entry)
            name, _, version = stem.rpartition("-")
            if suffix == ".egg-info" or (suffix == ".dist-info" and not version[:1].isdigit()):
                name, version = _read_name_and_version(f"{folder}/{entry}")
            elif suffix != ".dist-info":
                continue
            if name:
                self.versions[normalise(name)] = version
                self._metadata[normalise(name)] = f"{folder}/{entry}"

    def providers(self, module: str) -> Iterable[str]:
        if (name := normalise(module)) in self.versions:
            return [name]
        return self._top_level.get(module, ())

    @cached_property
    def sources(self) -> dict[str, str]:
        found = {name: _source_of(folder) for name, folder in self._metadata.items()}
        return {name: source for name, source in found.items() if source}

    @cached_property
    def _top_level(self) -> dict[str, list[str]]:
        providers = defaultdict(list)
        for name, folder in self._metadata.items():
            for module in _modules_of(folder):
                providers[module].append(name)
        return providers


class Packages:
    """Lists a folder again only once something has been installed there."""

    def __init__(self) -> None:
        self._sites: dict[str, tuple[int, _Site]] = {}
        self._last: tuple[list[_Site], dict[str, str]] = [], {}

    def installed(self, paths: Iterable[str]) -> dict[str, str]:
        sites = self._sites_on(paths)
        if sites != self._last[0]:
            versions = {k: v for site in reversed(sites) for k, v in site.versions.items()}
            self._last = sites, dict(sorted(versions.items()))
        return self._last[1]

    def sources(self, paths: Iterable[str]) -> dict[str, str]:
        """The folder or URL of each package that came from no index."""
        sites = self._sites_on(paths)
        return {name: source for site in reversed(sites) for name, source in site.sources.items()}

    def providing(self, modules: Iterable[str], paths: Iterable[str]) -> set[str]:
        """The distributions that these top-level modules come from."""
        sites = self._sites_on(paths)
        return {name for module in modules for site in sites for name in site.providers(module)}

    def _sites_on(self, paths: Iterable[str]) -> list[_Site]:
        sites = []
        for path in paths:
            with contextlib.suppress(OSError):
                changed = os.stat(path).st_mtime_ns
                if path not in self._sites or self._sites[path][0] != changed:
                    self._sites[path] = changed, _Site(path)
                sites.append(self._sites[path][1])
        return [site for site in sites if site.versions]


def _read_name_and_version(path: str) -> tuple[str, str]:
    fields = Distribution.at(path).metadata.json
    return str(fields.get("name", "")), str(fields.get("version", "unknown"))


def _source_of(metadata_folder: str) -> str | None:
    """From PEP 610's record. Under conda, that only names the folder of some build machine."""
    with contextlib.suppress(OSError, ValueError, LookupError, TypeError, AttributeError):
        with open(f"{metadata_folder}/direct_url.json", "rb") as file:
            origin = msgspec.json.decode(file.read())
        with open(f"{metadata_folder}/INSTALLER", "rb") as file:
            if file.read().strip() == b"conda":
                return None
        url = re.sub(r"(?<=://)(?!git@)[^/]*@|[?#].*", "", origin["url"])
        if vcs := origin.get("vcs_info"):
            url = f"{vcs['vcs']}+{url}@{vcs['commit_id']}"
        if url.startswith("file://"):
            folder = unquote(url.removeprefix("file://"))
            path = os.path.join(folder, origin.get("subdirectory", "")).rstrip("/")
            return EDITABLE + path if origin.get("dir_info", {}).get("editable") else path
        return f"{url}#subdirectory={origin['subdirectory']}" if "subdirectory" in origin else url
    return None


def _modules_of(metadata_folder: str) -> set[str]:
    for name in ("top_level.txt", "RECORD"):
        with contextlib.suppress(OSError), open(f"{metadata_folder}/{name}", "rb") as file:
            return {word.decode() for word in set(re.findall(rb"\n(\w+)", b"\n" + file.read()))}
    return set()
