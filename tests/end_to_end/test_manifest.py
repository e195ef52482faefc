"""Data, config, secrets and environment in the manifest."""

import hashlib
import os
import platform
import shutil
import subprocess
import sys
from importlib.metadata import version
from pathlib import Path

import psutil
import pytest

from tests.scripts import script

FAKE_NVML = Path(__file__).parents[1] / "capture" / "fake_nvml.c"


def record(project, *options, arguments=(), **settings):
    command = "--seeds", "0", *options, "--", "python", "train.py", *arguments
    return project.json("exec", *command, **settings)["runs"][-1]


def sha256(content):
    return f"sha256:{hashlib.sha256(content).hexdigest()}"


def test_data_and_config(project):
    project.write("train.py", script())
    project.write("data/a.csv", b"1,2\n")
    project.write("data/deep/b.csv", b"3\n")
    project.write("labels.csv", b"x\n")
    project.write("config.yaml", b"lr: 0.1\n")
    run = record(project, "--data", "data/", arguments=["--labels=labels.csv", "config.yaml"])
    listing = project.run("sha256sum", "a.csv", "deep/b.csv", cwd="data").stdout
    assert [(d["path"], d["checksum"], d["bytes"], d["files"]) for d in run["data"]] == [
        ("data", sha256(listing.encode()), 6, 2),
        ("labels.csv", sha256(b"x\n"), 2, 1),
    ]
    (config,) = run["config"]
    assert (config["path"], config["checksum"]) == ("config.yaml", sha256(b"lr: 0.1\n"))
    assert Path(run["directory"], config["copy"]).read_bytes() == b"lr: 0.1\n"


def test_large_data_that_nobody_declared_is_not_read(project):
    project.write("train.py", script("open('found.bin', 'rb').read(1)"))
    for name in ("named.bin", "found.bin"):
        os.truncate(project.write(name, ""), 1 << 40)
    run = record(project, arguments=["named.bin"], timeout=60)
    assert [(data["path"], data["checksum"][:5], data["bytes"]) for data in run["data"]] == [
        ("named.bin", "stat:", 1 << 40),
        ("found.bin", "stat:", 1 << 40),
    ]


def test_many_files_keep_the_manifest_small_and_still_decide(project):
    project.write("train.py", script("[open(f'data/{n}.txt').read() for n in range(600)]"))
    for number in range(600):
        project.write(f"data/{number}.txt", str(number))
    run = record(project)
    assert [(data["path"], data["files"]) for data in run["data"]] == [("data", 600)]
    assert Path(run["directory"], "manifest.json").stat().st_size < 30_000
    project.write("data/77.txt", "other")
    done = project.seedrun("exec", "--resume", "--seeds", "0", "--", "python", "train.py")
    assert "data/77.txt changed" in done.stderr


def test_a_pipe_named_in_the_command_is_left_for_the_script(folder):
    done = folder.run("bash", "-c", "seedrun exec --seeds 0 -- cat <(echo score: 0.5)")
    assert done.stdout.startswith("score: 0.5\n")


def test_the_environment(project):
    project.write("train.py", script())
    given = {"OMP_NUM_THREADS": "3", "MODE": "fast", "OTHER": "unasked"}
    environment = record(project, "--env", "MODE", env=given)["environment"]
    assert environment["python"] == platform.python_version()
    assert environment["packages"]["nvidia-ml-py"] == version("nvidia-ml-py")
    assert environment["memory_bytes"] == psutil.virtual_memory().total
    assert environment["threads"]["OMP_NUM_THREADS"] == 3
    assert environment["variables"]["MODE"] == "fast"
    assert "OTHER" not in environment["variables"]


def test_an_unknown_interpreter_is_not_an_empty_list(folder):
    (run,) = folder.json("exec", "--seeds", "0", "--", "true")["runs"]
    assert run["environment"]["packages"] is None
    assert "packages" in run["missing"]
    assert "unknown" in folder.seedrun("show", "true", "--freeze", code=2).stderr


def test_no_secret_reaches_the_store_or_a_message(project):
    secrets = {
        "argument": "correct horse",
        "joined": "battery-staple",
        "url": "tr0ub4dor&3",
        "variable": "0123456789abcdef0123",
        "shaped": "hf_" + "aB3" * 12,
        "dotenv": "from-the-dotenv-file",
        "config": "in-the-config-file",
        "source": "sk-" + "Zy9" * 12,
    }
    body = """
        print(sys.argv, dict(os.environ), open('.env').read(), os.environ['MY_API_KEY'])
        open('config.yaml').read()
        pathlib.Path('seen').write_text(sys.argv[2])
        sys.exit(f'bad token {sys.argv[2]}')
    """
    project.write("train.py", script(body))
    project.write(".env", f"DB_PASSWORD={secrets['dotenv']}\n")
    project.write("config.yaml", f"lr: 1\napi_key: {secrets['config']}\n")
    project.write("client.py", f"KEY = '{secrets['source']}'\n")
    arguments = [
        *("--token", secrets["argument"], f"db.password={secrets['joined']}", "config.yaml"),
        *(f"https://me:{secrets['url']}@example.invalid", "--max-tokens", "77", "--eos-token", "E"),
    ]
    env = {"MY_API_KEY": secrets["variable"], "HARMLESS": secrets["shaped"]}
    options = "-q", "--seeds", "0", "--env", "MY_API_KEY,HARMLESS", "--", "python", "train.py"
    done = project.seedrun("exec", *options, *arguments, env=env, code=1)

    assert (project.root / "seen").read_text() == secrets["argument"]
    stored = [path for path in (project.root / ".seedrun").rglob("*") if path.is_file()]
    everything = b"".join(bytes(path) + path.read_bytes() for path in stored)
    everything += (done.stdout + done.stderr).encode()
    assert [kind for kind, secret in secrets.items() if secret.encode() in everything] == []
    (experiment,) = project.json("list")["experiments"]
    assert experiment["command"][-4:] == ["--max-tokens", "77", "--eos-token", "E"]


@pytest.fixture
def with_gpus(folder):
    """Two GPUs behind a stand-in for NVIDIA's library, which the real bindings load."""
    if sys.platform != "linux":
        pytest.skip("the stand-in is a Linux library")
    if not shutil.which("cc"):
        pytest.skip("a C compiler is not installed")
    library = folder.root / "libnvidia-ml.so.1"
    subprocess.run(["cc", "-shared", "-fPIC", "-o", library, FAKE_NVML], check=True)
    folder.env["LD_LIBRARY_PATH"] = str(folder.root)
    folder.write("train.py", script("print('on', os.environ.get('CUDA_VISIBLE_DEVICES'))"))
    return folder


def test_gpus_the_run_could_see_are_kept_apart(with_gpus):
    environment = record(with_gpus, env={"CUDA_VISIBLE_DEVICES": "1"})["environment"]
    # The second denies its memory, as a GPU does under MIG.
    assert environment["gpus"] == [
        {"index": 1, "uuid": "GPU-1", "name": "Test GPU", "memory_bytes": None}
    ]
    assert environment["machine_gpus"][0]["memory_bytes"] == 80 << 30
    assert (environment["gpu_driver"], environment["cuda"]) == ("550.54", "12.4")
    assert environment["variables"]["CUDA_VISIBLE_DEVICES"] == "1"


def test_each_run_gets_a_gpu_of_its_own(with_gpus):
    runs = with_gpus.json("exec", "--gpus", "all", "--", "python", "train.py")["runs"]
    assert {run["environment"]["gpus"][0]["uuid"] for run in runs} == {"GPU-0", "GPU-1"}
    assert {len(run["environment"]["gpus"]) for run in runs} == {1}
    assert "no GPU 2" in with_gpus.seedrun("exec", "--gpus", "2", "--", "true", code=2).stderr


def test_a_gpu_query_that_hangs_is_given_up(with_gpus):
    run = record(with_gpus, env={"FAKE_NVML_HANGS": "1"}, timeout=60)
    assert run["status"] == "finished"
    assert "no answer" in run["missing"]["gpus"]
