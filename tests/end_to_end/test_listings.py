"""A file that is added to a folder which the script lists, or removed from it."""

import pytest

from tests.pooling import pooled, run
from tests.project import levels

PRELUDE = """
import glob, os, pathlib, random, subprocess
seed = os.environ["SEED"]
def read(paths):
    print("acc:", sum(len(open(path).read()) for path in paths) + random.random())
def save(path):
    os.makedirs(os.path.dirname(path) or ".", exist_ok=True)
    open(path, "w").close()
def within(folder, start="", end=""):
    names = sorted(os.listdir(folder))
    return [f"{folder}/{n}" for n in names if n.startswith(start) and n.endswith(end)]
def tree(top):
    return sorted(f"{d}/{n}" for d, _, names in os.walk(top) for n in names if n.endswith(".csv"))
"""
ALL = "read(glob.glob('data/*.csv'))"
SAMPLE = "read(random.sample(within('many', end='.csv'), 3))"
CLASSES = "read(path for name in within('pets') for path in within(name))"


@pytest.fixture
def script(folder):
    many = [f"many/{number}.csv" for number in range(20)]
    for name in ["data/a.csv", "data/b.csv", "part-a.csv", "pets/cat/a.csv", "texts/a.md", *many]:
        folder.write(name, name)
    (folder.root / "empty").mkdir()
    (folder.root / "many/loop").symlink_to("loop")
    return folder


def change(script, names):
    for name in names.split():
        if name.startswith("-"):
            (script.root / name[1:]).unlink()
        else:
            script.write(name, "new")


@pytest.mark.parametrize(
    ("code", "changed", "named"),
    [
        (ALL, "data/c.csv", "data/*.csv"),
        (ALL, "-data/b.csv", "data/b.csv"),
        ("read(within('data'))", "data/c.csv", "data/"),
        ("read(os.scandir('data'))", "data/c.csv", "data/"),
        ("read(pathlib.Path('data').iterdir())", "data/c.csv", "data/"),
        ("read(pathlib.Path('pets').rglob('*.csv'))", "pets/dog/a.csv", "pets/*/"),
        ("read(glob.glob('pets/*/*.csv'))", "pets/cat/b.csv", "pets/cat/*.csv"),
        ("read(glob.glob('*.csv')); save('log.txt')", "more.csv", "./*.csv"),
        ("read(glob.glob('empty/*.csv'))", "empty/a.csv", "empty/*.csv"),
        ("read(tree('pets'))", "pets/dog/a.csv", "pets/"),
        ("read(within('texts'))", "texts/b.md", "texts/"),
        (ALL + "; save('data/cache.npy')", "data/c.csv", "data/*.csv"),
        (CLASSES, "pets/dog/a.csv", "pets/"),
        (SAMPLE, "many/20.csv", "many/"),
        (SAMPLE, "-many/19.csv", "many/"),
        ("print('acc:', len(os.listdir('data')) + random.random())", "data/c.csv", "data/"),
    ],
)
def test_other_data_is_not_pooled(script, code, changed, named):
    script.write("train.py", PRELUDE + code)
    run(script, "0", "--of", "0-1")
    change(script, changed)
    assert named in run(script, "0-1", "--resume", code=3).stderr
    run(script, "1")
    assert pooled(script) == [1]


@pytest.mark.parametrize(
    ("code", "changed"),
    [
        ("read(within('data'))", "data/c.tsv"),
        ("read(within('.', 'part')); save(f'scores-{seed}.csv')", "part-b.csv"),
        ("read(p for p in tree('pets'))", "pets/cat/more/a.csv"),
    ],
)
def test_the_run_shows_what_could_not_be_foreseen(script, code, changed):
    script.write("train.py", PRELUDE + code)
    run(script, "0")
    change(script, changed)
    run(script, "1")
    assert pooled(script) == [1]


@pytest.mark.parametrize(
    ("code", "changed"),
    [
        (ALL, "data/notes.txt data/README.md data/.a.csv.swp data/old/c.csv"),
        ("read(glob.glob('data/[ab]*.csv'))", "data/test.csv"),
        ("read(glob.glob('data/**/*.csv', recursive=True))", "data/plots/a.png"),
        ("read(within('data', end='.csv'))", "data/stats.json data/a.csv~ data/.DS_Store"),
        ("read(within('data', 'a'))", "data/test.csv"),
        (SAMPLE, "many/README.md many/stats.json many/.0.csv"),
        ("print(len(os.listdir('data'))); read([])", "data/README.md data/.DS_Store data/get.py"),
        ("read(within('.', 'part')); save(f'seed-{seed}.csv')", "other.csv notes.txt"),
        ("list(os.walk('.')); read(['data/a.csv'])", "pets/cat/b.png other/a.csv"),
        ("read(glob.glob('results/*')); save(f'results/a-{seed}.json')", "results/other.json"),
        ("read([]); save(f'empty/{len(os.listdir(\"empty\"))}/log')", "empty/other/log"),
        ("read([]); os.listdir('empty'); subprocess.run(['touch', f'empty/{seed}'])", ""),
        ("read(within('data', 'proc') or within('data')); save('data/processed.npy')", ""),
        ("import importlib.metadata as m; [*m.distributions()]; read(['part-a.csv'])", "b.csv"),
    ],
)
def test_the_same_data_is_pooled(script, code, changed):
    script.write("train.py", PRELUDE + code)
    run(script, "0-1", "--of", "0-2", "--shared", "results", "--shared", "data/processed.npy")
    change(script, changed)
    run(script, "0-2", "--resume")
    assert pooled(script) == [0, 1, 2]


def test_parallel_seeds_that_gather_each_others_results(script):
    script.write("train.py", PRELUDE + "read(glob.glob('seed-*.txt')); save(f'seed-{seed}.txt')")
    run(script, "0-5", "-j", "3", "--shared", "seed-{seed}.txt")
    assert pooled(script) and "mixed-runs" not in levels(script.json("report"))


@pytest.mark.parametrize("flags", [[], ["--warm"]])
def test_a_file_added_during_a_sweep_stops_it(script, flags):
    adds = "; seed == '1' and subprocess.run(['touch', 'data/c.csv'])"
    script.write("train.py", "import msgspec" + PRELUDE + ALL + adds)
    assert "the listing of data/*.csv changed" in run(script, "0-3", *flags, code=3).stderr
    assert [run["start"]["warm"] for run in script.runs("a")] == [bool(flags)] * 2


def test_diff_and_report_tell_that_experiments_listed_other_data(script):
    script.write("train.py", PRELUDE + "print('acc:', len(os.listdir('data')) + random.random())")
    run(script, "0-1")
    change(script, "data/c.csv")
    script.seedrun("exec", "--name", "b", "--seeds", "0-1", "--", "python", "train.py")
    assert script.json("diff", "a", "b")["differs"] == ["data"]
    assert levels(script.json("report"))["confounded"] == "warning"


def test_verify_names_the_folder_and_a_rebuild_does_without_the_new_file(project, script):
    script.write("train.py", PRELUDE + ALL + "; " + SAMPLE + "; os.listdir('empty')")
    script.write(".gitignore", "*.csv")
    project.commit()
    run(script, "0")
    change(script, "data/c.csv many/README.md")
    assert "the listing of data/*.csv" in script.seedrun("verify", "a", code=1).stdout
    assert script.json("verify", "a", "--clean", "--python", "python")["verdict"] == "identical"


def test_a_glob_for_each_item_is_one_listing(script):
    script.write("train.py", PRELUDE + "read(glob.glob(f'many/{n}.*')[0] for n in range(20))")
    run(script, "0")
    (first,) = script.runs("a")
    assert [key for key in first["inputs"] if key.startswith("listing:")] == ["listing:many/*"]
    script.write("many/notes.txt", "")
    run(script, "0-1", "--resume")
    assert pooled(script) == [0, 1]


SNAPSHOT = """
import shutil
shutil.copytree(".", f"runs/{seed}", ignore=shutil.ignore_patterns("runs", ".*", "many"))
read([f"runs/{seed}/data/a.csv"])
"""


def test_a_copy_of_the_project_counts_only_where_it_is_read(script):
    script.write("train.py", PRELUDE + SNAPSHOT)
    run(script, "0")
    for name in "table.csv", "data/b.csv", "texts/a.md":
        script.write(name, "new")
    run(script, "1")
    assert pooled(script) == [0, 1]
    script.write("data/a.csv", "new")
    run(script, "2")
    assert pooled(script) == [2]


def test_other_experiments_copies_of_the_script_are_no_uncommitted_work(script):
    script.write("train.py", PRELUDE + SNAPSHOT)
    script.git("init")
    script.commit()
    script.seedrun("exec", "--name", "b", "--seeds", "7", "--", "python", "train.py")
    run(script, "0-1")
    assert "dirty-code" not in levels(script.json("show", "a"))
