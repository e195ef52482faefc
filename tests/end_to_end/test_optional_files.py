"""A file that the script reads only if it is there."""

import pytest

from tests.pooling import pooled, run
from tests.project import levels

PRELUDE = """
import contextlib, os, pathlib, pickle, random
seed = int(os.environ["SEED"])
print("acc:", random.random())
"""
IF_THERE = "os.path.exists('extra.json') and open('extra.json')"


@pytest.mark.parametrize(
    ("code", "size"),
    [
        (IF_THERE, 1),
        (IF_THERE, 300_000),
        ("(path := pathlib.Path('extra.json')).is_file() and path.read_text()", 1),
        ("with contextlib.suppress(OSError): pathlib.Path('extra.json').read_text()", 1),
    ],
)
def test_runs_with_and_without_it_are_not_pooled(folder, code, size):
    folder.write("train.py", PRELUDE + code)
    run(folder, "0", "--of", "0-1")
    folder.write("extra.json", "1" * size)
    assert "extra.json changed" in run(folder, "0-1", "--resume", code=3).stderr
    run(folder, "1")
    assert pooled(folder) == [1]
    assert "extra.json  used only by the second" in folder.seedrun("diff", "a").stdout


def test_one_that_was_deleted_is_noticed_too(folder):
    folder.write("train.py", PRELUDE + IF_THERE)
    extra = folder.write("extra.json", "1")
    run(folder, "0")
    extra.unlink()
    run(folder, "1")
    assert pooled(folder) == [1]


@pytest.mark.parametrize(
    "code",
    [
        IF_THERE,
        "os.path.exists('cache.npy') or open('cache.npy', 'w').close(); open('cache.npy')",
        "os.path.exists('cache.npy') or os.system('touch cache.npy'); open('cache.npy')",
        "[open(n) for s in range(4) if os.path.exists(n := f'{s}.txt')]; open(f'{seed}.txt', 'w')",
        "os.path.exists('record.txt'); seed == 1 and open('record.txt', 'w')",
        "os.path.isdir('out') or os.mkdir('out')",
        "assert pickle.loads(pickle.dumps(os.stat)) == os.stat in os.supports_dir_fd",
    ],
)
def test_looking_for_a_file_splits_nothing_by_itself(folder, code):
    draw = 'print("acc:", random.random())\n'
    folder.write("train.py", f"{PRELUDE.replace(draw, '')}{code}\n{draw}")
    run(folder, "0-2", "--of", "0-3")
    folder.write("notes.txt", "new")
    run(folder, "0-3", "--resume")
    assert pooled(folder) == [0, 1, 2, 3]
    assert "files-differ" not in levels(folder.json("report"))


def test_a_seed_that_failed_for_want_of_its_file_can_be_resumed(folder):
    folder.write("train.py", PRELUDE + "open(f'fold{seed}.csv')")
    folder.write("fold0.csv", "1")
    run(folder, "0-1", code=1)
    folder.write("fold1.csv", "1")
    run(folder, "0-1", "--resume")
    assert pooled(folder) == [0, 1, 1]


def test_one_that_a_library_checks_for_is_named(folder):
    folder.write("site-packages/loader.py", f"import os\n{IF_THERE}")
    folder.env["PYTHONPATH"] = str(folder.root / "site-packages")
    folder.write("train.py", PRELUDE + "import loader")
    run(folder, "0-1")
    folder.write("extra.json", "1")
    run(folder, "2")
    assert levels(folder.json("show", "a"))["files-differ"] == "warning"
