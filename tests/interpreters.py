"""The interpreters that users' scripts run on. `.ci/run` makes one `.venv-X.Y` for each."""

import functools
import importlib.util
import shutil
import subprocess
import sys
from importlib.machinery import PathFinder
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[1]
OWN = "{}.{}".format(*sys.version_info)
# The hook's tests run on each of these. The older ones have numpy and joblib.
SCRIPT_VERSIONS = ["3.8", "3.12", "3.14", OWN]
# Scripts that need one of these get an older Python. See `older-python` in pyproject.toml.
OLDER_LIBRARIES = {
    "catboost",
    "fasttext",
    "h5py",
    "keras",
    "librosa",
    "onnxruntime",
    "tables",
    "tensorflow",
}
OLDER_LIBRARIES_VERSION = "3.14"


def other_python(version):
    """An interpreter of that version, which may have no libraries."""
    candidates = [
        *ROOT.glob(f".venv-{version}/bin/python"),
        *sorted(Path.home().glob(f".pyenv/versions/{version}.*/bin/python")),
        shutil.which(f"python{version}"),
    ]
    for found in filter(None, candidates):
        if _works(found):
            return str(found)
    pytest.skip(f"Python {version} is not installed")


@functools.cache
def _works(python):
    # pyenv's shims exist for versions that are not selected, and fail.
    return subprocess.run([python, "-V"], capture_output=True).returncode == 0


def python_with(version, libraries):
    """The interpreter of that version that has the libraries. The test skips without it."""
    if version == OWN:
        for name in libraries:
            if not importlib.util.find_spec(name):
                pytest.skip(f"{name} is not installed")
        return Path(sys.executable)
    environment = ROOT / f".venv-{version}"
    if not (environment / "bin/python").exists():
        pytest.skip(f"Python {version} in {environment.name} is not installed")
    for name in libraries:
        if not PathFinder.find_spec(name, [f"{environment}/lib/python{version}/site-packages"]):
            pytest.skip(f"{name} for Python {version} is not installed")
    return environment / "bin/python"
