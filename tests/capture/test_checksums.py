import hashlib
import os
import threading
import time

import pytest

from seedrun.capture import hashing
from seedrun.capture.checksums import Checksums
from seedrun.capture.paths import Paths
from seedrun.capture.signatures import TooManyFiles, scan
from seedrun.project import Project


@pytest.fixture
def hashed(monkeypatch):
    """The files that were really read."""
    paths = []
    real = hashing._hash
    monkeypatch.setattr(hashing, "_hash", lambda p, s: paths.append(p) or real(p, s))
    return paths


def test_unchanged_data_is_read_once_and_a_disguised_edit_is_seen(tmp_path, hashed):
    path = tmp_path / "data.bin"

    def checksum():
        return Checksums(tmp_path / "cache").of_files(scan(str(path)), "scope")[str(path)]

    path.write_bytes(b"a" * 500_000)
    time.sleep(0.05)
    assert checksum() == checksum() == f"sha256:{hashlib.sha256(b'a' * 500_000).hexdigest()}"
    assert len(hashed) == 1

    before = path.stat()
    path.write_bytes(b"b" * 500_000)
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert checksum() == f"sha256:{hashlib.sha256(b'b' * 500_000).hexdigest()}"


def test_a_damaged_cache_is_only_slow(tmp_path):
    (tmp_path / "data").write_bytes(bytes(500_000))
    files = scan(str(tmp_path / "data"))
    first = Checksums(tmp_path / "cache").of_files(files, "scope")
    next((tmp_path / "cache").iterdir()).write_bytes(b"\xc1 not a cache")
    assert Checksums(tmp_path / "cache").of_files(files, "scope") == first


def test_a_file_edited_since_it_was_used_gets_no_false_checksum(tmp_path):
    (tmp_path / "data").write_text("used")
    files = scan(str(tmp_path / "data"))
    (tmp_path / "data").write_text("edited since")
    (value,) = Checksums(tmp_path / "cache").of_files(files, "scope").values()
    assert value.startswith("changed:")


def test_scanning_follows_links_but_not_loops_or_pipes(tmp_path):
    (tmp_path / "elsewhere").mkdir()
    (tmp_path / "elsewhere/a").touch()
    data = tmp_path / "data"
    data.mkdir()
    (data / "b").touch()
    (data / "linked").symlink_to(tmp_path / "elsewhere")
    (data / "loop").symlink_to(data)
    (data / "broken").symlink_to("nowhere")
    os.mkfifo(data / "pipe")
    assert set(scan(str(data))) == {f"{data}/b", f"{data}/linked/a"}
    with pytest.raises(TooManyFiles):
        scan(str(data), most=1)


@pytest.mark.parametrize("size", [0, 1, (1 << 20) - 1, 1 << 20, (1 << 20) + 1, 4 << 20])
def test_files_of_any_size_and_name(tmp_path, size):
    contents = {name: os.urandom(size) for name in ("a", "ä")}
    for name, content in contents.items():
        (tmp_path / name).write_bytes(content)
    assert Checksums(tmp_path / "cache").of_files(scan(str(tmp_path)), "scope") == {
        f"{tmp_path}/{name}": f"sha256:{hashlib.sha256(content).hexdigest()}"
        for name, content in contents.items()
    }


@pytest.mark.parametrize("origin", ["declared", "command"])
def test_a_cached_folder_shows_every_change_and_only_that_is_read(tmp_path, hashed, origin):
    def inputs(cache="cache"):
        time.sleep(0.03)
        paths = Paths(Project(tmp_path, tmp_path), Checksums(tmp_path / cache), "")
        return paths.examine(str(data), "data", origin).inputs

    (data := tmp_path / "data").mkdir()
    for number in range(30):
        (data / str(number)).write_text(str(number))
    assert inputs() == inputs() and len(hashed) == 30
    changes = [
        (lambda: (data / "0").write_text("1"), 1),
        (lambda: (data / "1").rename(data / "renamed"), 1),
        ((data / "2").unlink, 0),
        ((data / "new").touch, 1),
    ]
    for index, (change, reads) in enumerate(changes):
        before = inputs()
        change()
        hashed.clear()
        after = inputs()
        assert len(hashed) == reads
        assert after["data:data/"] != before["data:data/"]
        assert after == inputs(f"empty cache {index}")


def test_files_that_are_slow_to_read_are_read_side_by_side(tmp_path, monkeypatch):
    def slowly(path, signature):
        time.sleep(0.001)
        threads.add(threading.get_ident())
        return real(path, signature)

    for number in range(1000):
        (tmp_path / str(number)).write_text(str(number))
    files, threads, real = scan(str(tmp_path)), set(), hashing._hash
    expected = hashing.hash_files(files)
    monkeypatch.setattr(hashing, "_hash", slowly)
    assert list(hashing.hash_files(files).items()) == list(expected.items())
    assert len(threads) > 2
