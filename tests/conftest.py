import os
from pathlib import Path

import pytest
from hypothesis import settings

from seedrun.capture.hardware import available_cores
from tests.interpreters import (
    OLDER_LIBRARIES,
    OLDER_LIBRARIES_VERSION,
    OWN,
    SCRIPT_VERSIONS,
    python_with,
)
from tests.model_server import serving
from tests.project import Project

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")

SHARED = Path(__file__).resolve().parents[2] / "shared"


def needed(item):
    return [name for marker in item.iter_markers("needs") for name in marker.args]


def python_for(item):
    """The interpreter that has the libraries which the test's `needs` markers name."""
    libraries = needed(item)
    is_older = OLDER_LIBRARIES.intersection(libraries)
    return python_with(OLDER_LIBRARIES_VERSION if is_older else OWN, libraries)


@pytest.hookimpl(optionalhook=True)
def pytest_xdist_auto_num_workers():
    """Many tests wait for a signal, a timeout or Slurm, so the cores need spare workers."""
    return int(os.environ.get("PYTEST_XDIST_AUTO_NUM_WORKERS", available_cores() + 2))


def pytest_collection_modifyitems(items):
    """Slurm's tests mostly wait, so they start first and the others run meanwhile."""
    items.sort(key=lambda item: "running_cluster" not in item.fixturenames)


def pytest_runtest_setup(item):
    python_for(item)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    """CI installs everything, so there a skip for something absent would hide a lost test."""
    report = yield
    if os.environ.get("CI") and report.skipped and not hasattr(report, "wasxfail"):
        reason = report.longrepr[2].removeprefix("Skipped: ")
        if "not installed" in reason:
            report.outcome, report.longrepr = "failed", f"{reason}; .ci/run must install it."
    return report


@pytest.fixture(scope="session")
def shared():
    """Reference data made by others, which is kept outside the repository."""
    if not SHARED.is_dir():
        pytest.skip("the reference data in ../shared is absent")
    return SHARED


@pytest.fixture
def folder(tmp_path, request):
    """A project folder that is no git repository."""
    root = Path(os.path.realpath(tmp_path)) / "project"
    root.mkdir()
    folder = Project(root)
    folder.use_python(python_for(request.node))
    return folder


@pytest.fixture(params=SCRIPT_VERSIONS)
def script_python(request, folder):
    """Repeats a test with each version as the folder's `python`, and returns the version."""
    libraries = needed(request.node)
    folder.use_python(python_with(request.param, libraries))
    return request.param


@pytest.fixture
def project(folder):
    """A git repository with one commit."""
    folder.git("init", "-q", "-b", "main")
    folder.write("README.md", "A project.\n")
    folder.commit()
    return folder


@pytest.fixture
def server():
    """A stand-in for a hosted model, on loopback."""
    with serving() as server:
        yield server
