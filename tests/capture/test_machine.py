import sys
from importlib.metadata import distributions

import pytest

from seedrun.capture.gpus import Gpus
from seedrun.capture.hardware import available_cores
from seedrun.capture.packages import Packages, normalise
from seedrun.model.captured import Gpu


def test_packages_agree_with_importlib():
    expected = {normalise(each.name): each.version for each in reversed(list(distributions()))}
    assert Packages().installed(sys.path) == expected
    assert Packages().providing(["git", "pynvml"], sys.path) == {"gitpython", "nvidia-ml-py"}


def test_packages_that_conda_and_distributions_install(tmp_path):
    (tmp_path / "Old_Style.egg-info").mkdir()
    (tmp_path / "Old_Style.egg-info/PKG-INFO").write_text("Name: Old.Style\nVersion: 1.2\n")
    (tmp_path / "single-0.3-py3.8.egg-info").write_text("Name: single\nVersion: 0.3\n")
    (tmp_path / "torch-2.1.0+cu121.dist-info").mkdir()
    (tmp_path / "torch-2.1.0+cu121.dist-info/direct_url.json").write_text('{"url": "file:///b"}')
    assert Packages().installed([str(tmp_path)]) == {
        "old-style": "1.2",
        "single": "0.3",
        "torch": "2.1.0+cu121",
    }


@pytest.mark.skipif(sys.platform != "linux", reason="needs control groups")
def test_a_cpu_quota_limits_the_cores(tmp_path):
    (tmp_path / "cpu").mkdir()
    (tmp_path / "cpu.max").write_text("150000 100000\n")
    (tmp_path / "cpu/cpu.cfs_quota_us").write_text("150000\n")
    (tmp_path / "cpu/cpu.cfs_period_us").write_text("100000\n")
    assert available_cores(tmp_path) == 1


@pytest.mark.parametrize(
    ("variable", "indices"),
    [(None, [0, 1, 2]), ("", []), ("2,0", [2, 0]), ("0,-1,1", [0]), ("GPU-b", [1]), ("GPU-", [])],
)
def test_visible_gpus_follow_cudas_rules(variable, indices):
    gpus = Gpus([Gpu(index=index, uuid=f"GPU-{letter}12") for index, letter in enumerate("abc")])
    assert [gpu.index for gpu in gpus.visible(variable)] == indices
