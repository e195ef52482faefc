"""`seedrun verify --clean`, with packages from local wheels."""

import json
import shutil
import sys
import zipfile

import pytest

from seedrun.store import Store
from tests.project import BIN, Project
from tests.scripts import script

READS_DATA = script("seed += sum(int(p.read_text()) for p in pathlib.Path('data').iterdir())")


def wheel(folder, name, version, code, requires=""):
    info = f"{name}-{version}.dist-info"
    files = {
        f"{name}.py": code,
        f"{info}/METADATA": f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n{requires}",
        f"{info}/WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
    }
    files[f"{info}/RECORD"] = "".join(f"{each},,\n" for each in (*files, f"{info}/RECORD"))
    path = folder / f"{name}-{version}-py3-none-any.whl"
    with zipfile.ZipFile(path, "w") as archive:
        for each, content in files.items():
            archive.writestr(each, content)
    return path


@pytest.fixture
def wheels(project, tmp_path):
    """The only source of packages."""
    folder = tmp_path / "wheels"
    folder.mkdir()
    (tmp_path / "uv.toml").write_text(f"no-index = true\nfind-links = ['{folder}']\n")
    project.env |= {
        "PIP_FIND_LINKS": str(folder),
        "PIP_NO_INDEX": "1",
        "UV_CONFIG_FILE": str(tmp_path / "uv.toml"),
        "UV_CACHE_DIR": str(tmp_path / "uv-cache"),
        "UV_OFFLINE": "1",
    }
    return folder


@pytest.fixture
def project(project, tmp_path):
    """Its scripts run in a bare environment of their own."""
    project.run(sys.executable, "-m", "venv", "--without-pip", tmp_path / "env")
    (tmp_path / "scratch").mkdir()
    project.env["PATH"] = f"{tmp_path / 'env/bin'}:{project.env['PATH']}"
    project.env["TMPDIR"] = str(tmp_path / "scratch")
    return project


def uv(project):
    return shutil.which("uv", path=project.env["PATH"]) or pytest.skip("uv is not installed")


def install(project, path):
    with zipfile.ZipFile(path) as archive:
        archive.extractall(next(project.root.parent.glob("env/lib/*/site-packages")))


def record(project, *command, options=(), **settings):
    words = command or ("python", "train.py")
    project.seedrun("exec", "--seeds", "0-1", "--name", "t", *options, "--", *words, **settings)


def clone_of(project, name="clone", *options):
    project.seedrun("export", "t", "-o", "../t.json")
    project.git("clone", "-q", *options, project.root.as_uri(), project.root.parent / name)
    clone = Project(project.root.parent / name)
    clone.env = project.env
    return clone


def state(project):
    paths = (path for path in project.root.rglob("*") if ".seedrun" not in path.parts)
    return {path: path.is_file() and path.read_bytes() for path in paths}


def test_the_commit_and_patch_are_used_and_the_checkout_is_left_alone(project, tmp_path):
    project.write(".gitignore", "data/\nresults/\n__pycache__/\n")
    project.write("train.py", script())
    project.commit()
    project.write("data/a", "3")
    project.write("results/old", "")
    project.write("helper.py", "SHIFT = 2")
    writes = "os.mkdir(f'results/{seed}'); open(f'results/{seed}/m', 'w').write(str(os.getpid()))\n"
    project.write("train.py", READS_DATA + "import helper; print('acc:', helper.SHIFT)\n" + writes)
    record(project, "python", project.root / "train.py", options=["--data", "data"])
    project.write("helper.py", "SHIFT = 5")
    project.write("train.py", "raise SystemExit('moved on')")
    project.commit()
    before = state(project)

    found = project.json("verify", "t", "--clean", "--seeds", "all")
    assert (found["verdict"], found["not_rebuilt"]) == ("identical", [])
    assert [check["changes"] for check in found["seeds"]] == [{}, {}]
    assert state(project) == before
    assert not list((tmp_path / "scratch").iterdir())


@pytest.mark.parametrize("installer", ["uv", "pip"])
def test_a_bundle_in_a_fresh_clone_gets_the_recorded_packages(project, wheels, installer, tmp_path):
    if installer == "uv":
        uv(project)
    for version in (1, 2):
        wheel(wheels, "tinylib", version, f"SHIFT = {version}", "Requires-Dist: tinydep\n")
        wheel(wheels, "tinydep", version, "")
    for name in ("tinylib", "tinydep"):
        install(project, wheels / f"{name}-1-py3-none-any.whl")
    install(project, wheel(tmp_path, "unused", 1, ""))
    project.write("train.py", script("import tinylib; seed += tinylib.SHIFT"))
    project.commit()
    record(project, tmp_path / "env/bin/python", "train.py")
    clone = clone_of(project, "clone", "--depth", "1")
    shutil.rmtree(tmp_path / "env")
    shutil.rmtree(project.root)
    if installer == "pip":
        (tmp_path / "bin").mkdir()
        (tmp_path / "bin/git").symlink_to(shutil.which("git"))
        clone.env["PATH"] = str(tmp_path / "bin")

    done = clone.seedrun("verify", "../t.json", "--clean", "--format", "json")
    assert json.loads(done.stdout)["verdict"] == "identical"
    said = done.stderr
    assert said.index("python train.py") < said.index(f"with {installer}") < said.index("seed 0")
    (manifest,) = clone.root.glob(".seedrun/runs/t/*/manifest.json")
    packages = json.loads(manifest.read_text())["environment"]["packages"]
    assert (packages["tinylib"], packages["tinydep"], packages.get("unused")) == ("1", "1", None)
    assert clone.git("status", "--porcelain") == ""
    if installer == "uv":
        refused = clone.seedrun("verify", "../t.json", "--clean", "--all-packages", code=2)
        assert "unused" in refused.stderr


def test_a_package_from_a_file_is_never_taken_from_an_index(project, wheels, tmp_path):
    wheel(wheels, "inhouse", 1, "SHIFT = 'a stranger'")
    (tmp_path / "dist").mkdir()
    own = wheel(tmp_path / "dist", "inhouse", 1, "SHIFT = 1")
    python = tmp_path / "env/bin/python"
    project.run(uv(project), "pip", "install", "--python", python, own)
    project.write("train.py", script("import inhouse; seed += inhouse.SHIFT"))
    project.commit()
    record(project)
    assert project.json("verify", "t", "--clean")["verdict"] == "identical"
    own.unlink()
    assert "inhouse, which came from" in project.seedrun("verify", "t", "--clean", code=2).stderr
    found = project.json("verify", "t", "--clean", "--python", tmp_path / "env")
    assert found["verdict"] == "identical"
    assert "used as it is" in found["not_rebuilt"][0]


def test_a_program_of_an_environment_inside_the_project(project, wheels, tmp_path):
    code = "import os\ndef main():\n    print('score:', int(os.environ['SEED']) / 7)"
    path = wheel(wheels, "trainer", 1, code)
    with zipfile.ZipFile(path, "a") as archive:
        entry = "[console_scripts]\ntrain = trainer:main\n"
        archive.writestr("trainer-1.dist-info/entry_points.txt", entry)
    project.write(".gitignore", ".venv")
    project.commit()
    project.run(sys.executable, "-m", "venv", "--without-pip", ".venv")
    project.run(uv(project), "pip", "install", "--python", ".venv/bin/python", "trainer")
    record(project, ".venv/bin/train")
    assert clone_of(project).json("verify", "../t.json", "--clean")["verdict"] == "identical"


def test_another_build_and_broken_requirements_are_named(project, wheels, tmp_path):
    needs = "Requires-Dist: absent\n"
    wheel(wheels, "tinylib", 1, "", needs)
    install(project, wheel(tmp_path, "tinylib", "1+cpu", "", needs))
    project.write("train.py", script("import tinylib"))
    project.commit()
    record(project)
    found = project.json("verify", "t", "--clean")
    assert found["seeds"][0]["changes"] == {"packages": ["tinylib (1+cpu → 1)"]}
    assert ["absent" in found["not_rebuilt"][0], "+cpu" in found["not_rebuilt"][1]] == [True, True]


def test_modules_found_through_pythonpath_come_from_the_commit(project):
    project.write("src/lib.py", "SHIFT = 1")
    project.write("train.py", script("import lib; seed += lib.SHIFT"))
    project.commit()
    env = {"PYTHONPATH": str(project.root / "src")}
    record(project, env=env)
    assert project.json("verify", "t")["verdict"] == "identical"
    project.write("src/lib.py", "SHIFT = 22")
    assert project.json("verify", "t", "--clean", env=env)["verdict"] == "identical"


def test_a_script_that_imports_seedrun(project):
    project.write("train.py", "import seedrun; seedrun.log(acc=seedrun.seed() / 7)")
    project.commit()
    record(project, BIN / "python", "train.py")
    (check,) = project.json("verify", "t", "--clean")["seeds"]
    assert (check["verdict"], check["changes"]) == ("identical", {})


def marks(project, body=""):
    """A script that leaves a sign of every run."""
    project.write("train.py", body + f"\nimport os; os.system('touch {project.root}/../ran')\n")


def refused(project, source="t"):
    (project.root.parent / "ran").unlink(missing_ok=True)
    said = project.seedrun("verify", source, "--clean", code=2).stderr
    assert not (project.root.parent / "ran").exists()
    assert not list((project.root.parent / "scratch").iterdir())
    return said


@pytest.mark.parametrize("options", [[], ["--data", "data"]])
def test_changed_or_missing_data_stops_it(project, options):
    project.write(".gitignore", "data/")
    project.write("data/a", "3")
    marks(project, READS_DATA)
    project.commit()
    record(project, options=options)
    clone = clone_of(project)
    project.write("data/a", "4")
    assert "changed: data/a" in refused(project)
    assert "missing: data/a" in refused(clone, "../t.json")
    clone.write("data/a", "3")
    assert clone.json("verify", "../t.json", "--clean")["verdict"] == "identical"


def test_data_beside_the_project(project):
    project.write("../data/a", "3")
    marks(project, READS_DATA.replace("'data'", "'../data'"))
    project.commit()
    record(project, options=["--data", "../data"])
    assert project.json("verify", "t", "--clean")["verdict"] == "identical"
    project.write("../data/b", "1")
    assert "changed:" in refused(project)


def test_a_missing_commit_stops_it(project):
    marks(project, script())
    project.commit()
    record(project)
    commit = project.git("rev-parse", "HEAD")
    project.commit()
    said = refused(clone_of(project, "clone", "--depth", "1"), "../t.json")
    assert commit[:12] in said
    assert "--unshallow" in said


def test_without_a_commit_the_code_comes_from_the_store(folder):
    sources = [
        folder.write("train.py", script("import lib; seed += lib.SHIFT + int(open('n').read())")),
        folder.write("lib.py", "SHIFT = 1"),
    ]
    folder.write("n", "2")
    record(folder)
    for path in sources:
        Store(folder.root / ".seedrun").keep_source(path.read_bytes())
        path.write_text("raise SystemExit('moved on')")
    (check,) = folder.json("verify", "t", "--clean")["seeds"]
    assert (check["verdict"], check["changes"]) == ("identical", {})
    shutil.rmtree(folder.root / ".seedrun/source")
    assert "lib.py" in folder.seedrun("verify", "t", "--clean", code=2).stderr


def test_an_unused_lfs_file_need_not_be_fetched(project):
    project.write(".gitattributes", "*.bin filter=lfs")
    project.write("large.bin", "version https://git-lfs.github.com/spec/v1")
    project.write("train.py", script())
    project.commit()
    record(project)
    settings = '[filter "lfs"]\nclean = cat\nsmudge = false\nrequired = true\n'
    env = {"GIT_CONFIG_GLOBAL": str(project.write("../gitconfig", settings))}
    assert project.json("verify", "t", "--clean", env=env)["verdict"] == "identical"


def test_a_commit_that_no_branch_reaches_and_a_submodule(project, tmp_path):
    shutil.copytree(project.root, tmp_path / "library")
    library = Project(tmp_path / "library")
    library.write("shift.py", "SHIFT = 1")
    library.commit()
    project.git("-c", "protocol.file.allow=always", "submodule", "add", library.root, "lib")
    project.write("train.py", script("from lib import shift; seed += shift.SHIFT"))
    project.commit()
    record(project)
    project.write("train.py", "")
    project.write("lib/shift.py", "SHIFT = 22")
    project.git("commit", "-qa", "--amend", "-m", "rewritten")
    assert project.json("verify", "t", "--clean")["verdict"] == "identical"


def test_what_is_not_rebuilt_is_named(project):
    project.write("run.sh", 'echo "score: 0.$SEED"')
    project.write("deploy.key", "old")
    project.commit()
    project.write("deploy.key", "new")
    record(project, "sh", "run.sh")
    gaps = project.json("verify", "t", "--clean")["not_rebuilt"]
    assert ["deploy.key" in gaps[0], "sh is this machine's" in gaps[1]] == [True, True]


def test_a_full_path_into_the_checkout_is_named(project):
    path = project.write("a.csv", "1")
    project.write("train.py", script(f"seed += int(open('{path}').read())"))
    project.commit()
    record(project)
    assert project.json("verify", "t", "--clean")["not_rebuilt"][0].startswith("a.csv, which")


UNPACKS_ONCE = """
import os, pathlib, random
if not os.path.isdir("data/items"):
    os.mkdir("data/items")
    for name in open("data/raw.txt").read().split():
        pathlib.Path(f"data/items/{name}.txt").write_text(name)
items = [int(path.read_text()) for path in pathlib.Path("data/items").iterdir()]
print("acc:", sum(items) + random.random())
"""


def test_a_cache_that_another_seed_filled_is_made_again_from_its_sources(project):
    project.write(".gitignore", "data/\n")
    project.write("train.py", UNPACKS_ONCE)
    project.commit()
    project.write("data/raw.txt", "1 2 3")
    project.seedrun("exec", "--seeds", "0-1", "--", "python", "train.py")
    shutil.rmtree(project.root / "data/items")
    done = project.seedrun("verify", "train", "--clean", "--seeds", "1", "--python", "python")
    assert "identical" in done.stdout
