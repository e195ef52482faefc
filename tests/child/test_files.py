import pytest

from tests.child.hooked import hooked, names


def test_data_is_kept_and_noise_left_out(folder):
    outside = folder.root.parent
    for name in ["config.yaml", "tokens.txt", "odd\t%09\n.csv", "../elsewhere/data.csv"]:
        folder.write(name, "1")
    for name in [".env", "../home/.netrc", "../home/.cache/lib/index", "secrets.yaml"]:
        folder.write(name, "1")
    folder.write("settings.py", "RATE = 1")
    folder.write("unused.py", "")
    folder.write(
        "train.py",
        """
        import glob, linecache, mimetypes, os, pathlib, shutil, tempfile, json
        for name in glob.glob("*[!y]") + [".env", "../elsewhere/data.csv", "../home/.netrc"]:
            open(name).close()
        pathlib.Path("../home/.cache/lib/index").read_text()
        mimetypes.init(), open(os.devnull).close(), open(json.__file__).close()
        linecache.getline("unused.py", 1)
        exec(open("settings.py").read())
        with tempfile.TemporaryDirectory() as scratch:
            shutil.copy("tokens.txt", scratch + "/copy")
            open(scratch + "/copy").close()
        with tempfile.NamedTemporaryFile(dir=".", delete=False) as file:
            os.replace(file.name, "renamed.bin")
        os.mkdir("staging"), open("staging/weights", "w").close(), os.rename("staging", "final")
        open("renamed.bin").close(), open("train.log", "a").close()
        """,
    )
    _, seen = hooked(folder, "python train.py", env={"HOME": str(outside / "home")})
    assert names(folder, seen.reads) == [
        "../elsewhere/data.csv",
        "config.yaml",
        "odd\t%09\n.csv",
        "secrets.yaml",
        "tokens.txt",
    ]
    assert names(folder, seen.modules) == ["settings.py", "train.py"]
    assert names(folder, seen.writes) == ["final/weights", "renamed.bin", "train.log"]
    assert seen.writes[str(folder.root / "train.log")] == "append"
    found = (folder.root / "config.yaml").stat()
    signature = (found.st_size, found.st_mtime_ns, found.st_ctime_ns, found.st_ino)
    assert seen.reads[str(folder.root / "config.yaml")] == signature


def test_a_file_opened_for_update_is_an_output_only_if_it_changes(folder):
    folder.write("tokens.bin", "12"), folder.write("state.bin", "12")
    folder.write(
        "train.py", "import numpy\nnumpy.memmap('tokens.bin')\nopen('state.bin', 'r+').write('345')"
    )
    _, seen = hooked(folder, "python train.py")
    assert names(folder, seen.reads) == ["state.bin", "tokens.bin"]
    assert names(folder, seen.writes) == seen.seeding.updated == ["state.bin"]


def test_only_the_projects_own_lookups_count(folder):
    folder.write(
        "train.py",
        """
        import os, shutil
        from os import environ, getenv
        environ.get("A"), getenv("B"), "C" in environ, os.path.expandvars("$D")
        dict(environ), environ.copy(), {**environ}, [pair for pair in environ.items()]
        shutil.get_terminal_size(), shutil.which("ls")
        """,
    )
    _, seen = hooked(folder, "python train.py", env={"A": "hunter2-value"})
    assert seen.variables == set("ABCD")
    assert not any(b"hunter2" in path.read_bytes() for path in folder.root.parent.glob("rec*"))


@pytest.mark.needs("torch", "pandas", "pyarrow", "safetensors")
def test_libraries_that_open_files_natively(folder):
    imports = """
        import numpy as np, pandas as pd, pyarrow as pa, torch
        import pyarrow.csv, pyarrow.dataset, pyarrow.feather, pyarrow.parquet as pq
        from safetensors.torch import load_file, save_file
    """
    folder.write(
        "write.py",
        imports
        + """
        frame, array = pd.DataFrame({"a": [1]}), np.ones(2)
        table = pa.table(frame)
        np.save("a.npy", array), np.savetxt("b.txt", array), array.tofile("c.bin")
        np.save("d.npy", array), frame.to_csv("e.csv"), frame.to_parquet("f.parquet")
        pq.write_table(table, "g.parquet"), pq.write_table(table, "parts/h.parquet")
        pa.csv.write_csv(table, "i.csv"), pa.feather.write_feather(table, "j.feather")
        torch.save(torch.ones(1), "k.pt"), save_file({"a": torch.ones(1)}, "l.safetensors")
        pq.write_table(table, "n.parquet")
        """,
    )
    folder.write(
        "read.py",
        imports
        + """
        np.load("a.npy"), np.loadtxt("b.txt"), np.fromfile("c.bin"), np.load("d.npy", "r")
        pd.read_csv("e.csv"), pd.read_parquet("f.parquet"), pq.read_table("g.parquet")
        pd.read_parquet("parts"), pa.csv.read_csv("i.csv"), pa.feather.read_table("j.feather")
        torch.load("k.pt"), load_file("l.safetensors")
        pa.dataset.dataset("n.parquet").to_table()
        """,
    )
    (folder.root / "parts").mkdir()
    _, writing = hooked(folder, "python write.py")
    _, reading = hooked(folder, "python read.py")
    made = [path for path in folder.root.rglob("*.*") if path.suffix != ".py"]
    assert len(made) == 13
    assert names(folder, writing.writes) == names(folder, made) == names(folder, reading.reads)
    assert not (writing.reads or reading.writes or writing.faults or reading.faults)
    assert {"numpy", "pandas", "torch"} <= reading.imported


@pytest.mark.needs("h5py")
def test_h5py(folder):
    _, writing = hooked(folder, """python -c 'import h5py; h5py.File("a.h5", "w").close()'""")
    _, reading = hooked(folder, """python -c 'import h5py; h5py.File("a.h5").close()'""")
    assert names(folder, writing.writes) == ["a.h5"] == names(folder, reading.reads)
    assert not (writing.reads or reading.writes or writing.faults or reading.faults)
