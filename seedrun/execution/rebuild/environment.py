"""A new virtual environment with the recorded Python and packages: by uv, else by pip."""

import glob
import os
import re
import shutil
import subprocess
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path

import seedrun
from seedrun.analysis.revisions import inputs_of
from seedrun.capture.packages import EDITABLE, probe
from seedrun.capture.programs import is_python
from seedrun.errors import SeedrunError
from seedrun.execution.rebuild.site import Site
from seedrun.model.captured import Environment
from seedrun.model.inputs import split_key
from seedrun.model.manifest import Manifest
from seedrun.render.progress import say
from seedrun.words import counted, listed

# Anything else could smuggle an option into a requirements file.
_PIN = re.compile(r"[a-z0-9][a-z0-9-]*==\d[\w.!+-]*", re.ASCII)
_URL = re.compile(r"(\w+\+)?\w+://\S+")
_VERSION = re.compile(r"\d+\.\d+\.\d+")
_OWN_REMEDY = "or give --python an interpreter that has the packages"


class _Failure(Exception):
    """An installer's last words."""


def rebuild_environment(site: Site, runs: Sequence[Manifest], all_packages: bool) -> str | None:
    """The new environment's interpreter. None where the run was not in Python."""
    run = runs[0]
    recorded = run.environment
    if recorded.packages is None or not _VERSION.match(recorded.python or ""):
        site.gaps.append(f"the environment: {run.template[0]} is this machine's, as it is")
        return None
    venv = _Venv(site)
    venv.create(recorded)
    keys = map(split_key, inputs_of(runs))
    used = {name for kind, name in keys if kind == "package"}
    # Without the hook, nothing is known of what was imported.
    wanted = set(recorded.packages) if all_packages or "hook" in run.missing else used
    _install(venv, site, run, wanted & recorded.packages.keys() - {"seedrun"}, used)
    if "seedrun" in recorded.packages:
        venv.lend(Path(seedrun.__file__).parent)
    return venv.python


def _install(venv: _Venv, site: Site, run: Manifest, wanted: set[str], used: set[str]) -> None:
    recorded = run.environment
    sources = {k: v for k, v in recorded.package_sources.items() if k != "seedrun"}
    pins = {name: f"{name}=={version}" for name, version in (recorded.packages or {}).items()}
    # A namesake on an index is not the package that came from a folder or a URL.
    pins = {name: pin for name, pin in pins.items() if name not in sources and _PIN.fullmatch(pin)}
    if unknown := wanted - pins.keys() - sources.keys():
        site.gaps.append(f"{listed(sorted(unknown))}, whose version is unknown")
    if requirements := [pins[name] for name in sorted(wanted & pins.keys())]:
        say(f"installing {counted(len(requirements), 'package')} with {venv.installer}")
        try:
            venv.install_pinned(requirements, list(pins.values()))
        except _Failure as failure:
            raise SeedrunError(
                f"The recorded packages cannot be installed. {venv.installer} says: {failure} Point"
                f" it at an index that has them (UV_INDEX, PIP_EXTRA_INDEX_URL), {_OWN_REMEDY}."
            ) from None
    for name, source in sources.items():
        place = _place_of(source.removeprefix(EDITABLE), run, site)
        is_own = source.startswith(EDITABLE) and Path(place).is_relative_to(site.root)
        try:
            if is_own or (name in wanted and not source.startswith(EDITABLE)):
                venv.install_from(name, place, editable=is_own)
            elif source.startswith(EDITABLE) and _has_code_in(run, place):
                site.gaps.append(f"{name}, which is used from {place} as it is")
        except _Failure as failure:
            problem = f"{name}, which came from {source.removeprefix(EDITABLE)}: {failure}"
            if name in used and not is_own:
                raise SeedrunError(f"Cannot install {problem} Restore it, {_OWN_REMEDY}.") from None
            site.gaps.append(problem)


def _place_of(source: str, run: Manifest, site: Site) -> str:
    """A package that was built from the project is built from the rebuilt one."""
    if not run.root or not Path(source).is_relative_to(run.root):
        return source
    name = os.path.relpath(source, run.root)
    return str(site.root / name if (site.root / name).exists() else site.home.root / name)


def _has_code_in(run: Manifest, folder: str) -> bool:
    return any(key.startswith(f"code:{folder}/") for key in run.inputs)


class _Venv:
    def __init__(self, site: Site) -> None:
        self._site = site
        self._folder = site.scratch / "venv"
        self._uv = shutil.which("uv")
        self._has_pip = False
        self.installer = "uv" if self._uv else "pip"
        self.python = str(self._folder / "bin" / "python")

    def create(self, recorded: Environment) -> None:
        version = recorded.python or ""
        series = ".".join(version.split(".")[:2])
        base, found = _nearest_python(recorded, series)
        try:
            if base:
                self._run(base, "-m", "venv", "--without-pip", str(self._folder))
            elif self._uv:
                say(f"asking uv for Python {version}, which it may download")
                self._run(self._uv, "venv", "--no-project", "--python", version, str(self._folder))
            else:
                raise _Failure(f"there is no python{series} on PATH.")
        except _Failure as failure:
            raise SeedrunError(
                f"Python {version} cannot be had: {failure} Install it, {_OWN_REMEDY}."
            ) from None
        if base and found != version:
            self._site.gaps.append(f"Python {version}: the nearest here is {found}")

    def install_pinned(self, pins: list[str], constraints: list[str]) -> None:
        """With what they depend on, such as CUDA's libraries, at the recorded versions too."""
        try:
            self._install_listed(pins, constraints)
        except _Failure as failure:
            # PyTorch's own index has builds such as 2.5.1+cu121; other indexes have only 2.5.1.
            if builds := [pin for pin in pins if "+" in pin]:
                say(f"trying the plain release in place of {listed(builds)}")
                self.install_pinned(_plain_releases(pins), _plain_releases(constraints))
                self._site.gaps.append(f"{listed(builds)}: another build of that release was used")
                return
            # Environments that grew over time often break their packages' stated requirements.
            self._install_listed(pins, [], "--no-deps")
            self._site.gaps.append(f"what the packages depend on, beyond those imported: {failure}")

    def _install_listed(self, pins: list[str], constraints: list[str], *options: str) -> None:
        for flag, lines in (("-r", pins), ("-c", constraints)):
            file = self._site.scratch / f"pins{flag}.txt"
            file.write_text("\n".join(lines) + "\n")
            options += flag, str(file)
        self._install(*options)

    def install_from(self, name: str, place: str, *, editable: bool) -> None:
        if _URL.fullmatch(place):
            self._install("--no-deps", "--", f"{name} @ {place}")
        elif not (os.path.isabs(place) and os.path.exists(place)):
            raise _Failure("it is not there.")
        elif editable:
            self._install("--no-deps", "-e", place)
        else:
            # Building leaves files in the folder.
            if os.path.isdir(place) and not self._site.holds(Path(place)):
                place = shutil.copytree(place, str(self._site.scratch / "sources" / name))
            self._install("--no-deps", place)

    def lend(self, package: Path) -> None:
        """seedrun's functions for scripts need none of what seedrun itself depends on."""
        for folder in self._folder.glob("lib/*/site-packages"):
            if not (folder / package.name).exists():
                (folder / package.name).symlink_to(package)

    def _install(self, *arguments: str) -> None:
        if self._uv:
            self._run(self._uv, "pip", "install", "--python", self.python, *arguments)
            return
        if not self._has_pip:
            self._run(self.python, "-m", "ensurepip")
            self._has_pip = True
        self._run(self.python, "-m", "pip", "install", "--no-input", "--no-compile", *arguments)

    def _run(self, *command: str) -> None:
        # In the checkout, uv finds the indexes that the project names; -I keeps Python from
        # taking the project's modules for its own.
        words = [command[0], "-I", *command[1:]] if command[1] == "-m" else command
        done = subprocess.run(
            words, cwd=self._site.root, stdin=subprocess.DEVNULL, capture_output=True
        )
        if done.returncode:
            raise _Failure(_last_words((done.stderr or done.stdout).decode(errors="replace")))


def _plain_releases(pins: list[str]) -> list[str]:
    return [pin.partition("+")[0] for pin in pins]


def _last_words(output: str) -> str:
    """The error, without pip's list of every version that there is."""
    start = re.search(r"(?mi)^\s*(×|error:)", output)
    text = re.sub(r"\(from versions: .*\)|[×╰─▶│├]", "", output[start.start() if start else 0 :])
    text = re.sub(r"(?<=://)[^/\s]*@", "", " ".join(text.split()))
    return (text if len(text) < 600 else f"{text[:300]} … {text[-300:]}").rstrip(".") + "."


def _nearest_python(recorded: Environment, series: str) -> tuple[str | None, str | None]:
    """An interpreter of the recorded version, else of its series, with the version it has."""
    nearest: tuple[str | None, str | None] = None, None
    for path in dict.fromkeys(filter(None, _interpreters(recorded, series))):
        found = probe([path, "-I"], "/", os.environ)
        if found and found.version == recorded.python:
            return path, found.version
        if found and found.version.startswith(f"{series}.") and not nearest[0]:
            nearest = path, found.version
    return nearest


def _interpreters(recorded: Environment, series: str) -> Iterator[str | None]:
    yield sys.executable
    if is_python(recorded.interpreter or ""):
        yield recorded.interpreter
    yield from map(shutil.which, (f"python{series}", "python3", "python"))
    pyenv = os.environ.get("PYENV_ROOT") or os.path.expanduser("~/.pyenv")
    yield from glob.glob(f"{glob.escape(pyenv)}/versions/{series}.*/bin/python")
