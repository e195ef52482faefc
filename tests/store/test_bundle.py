"""The bundle reader, on files that were saved another way, edited or damaged."""

import codecs
import copy
import json
import os
import shutil
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from seedrun.analysis.differences import differences, sides_of
from seedrun.analysis.overview import overview_of
from seedrun.commands.catalogue import Catalogue
from seedrun.errors import SeedrunError
from seedrun.render.runs import attempt_lines, setup_lines, summary_lines
from seedrun.store import bundle
from seedrun.store.bundle import read_bundle
from seedrun.store.places import HOME, PROJECT, make_portable
from tests.project import Project
from tests.scripts import script


@pytest.fixture(scope="module")
def file(tmp_path_factory):
    return tmp_path_factory.mktemp("bundles") / "b.json"


@pytest.fixture(scope="module")
def document(tmp_path_factory):
    project = Project(Path(os.path.realpath(tmp_path_factory.mktemp("project"))))
    project.git("init", "-q")
    project.commit()
    project.write("conf.yaml", "lr: 1\n")
    project.write("a.csv", "1\n")
    project.write("train.py", script("print('step 0 loss: 2\\nstep 1 loss:', seed + 0.5)"))
    project.git("add", "conf.yaml", "train.py")
    project.seedrun("exec", "--seeds", "0-1", "--", "python", "train.py", "conf.yaml", "a.csv")
    project.seedrun("report")
    found = json.loads(project.seedrun("export").stdout)
    for entry in found["runs"]:
        entry["manifest"]["environment"]["packages"] = {"numpy": "2.0"}
    return found


def use(file, content):
    """Read a bundle as commands do, and give its scores."""
    file.write_bytes(content)
    store = read_bundle(file)
    try:
        catalogue = Catalogue(store)
        for revision in catalogue.revisions:
            overview = overview_of(revision)
            summary_lines(overview), attempt_lines(revision)
            setup_lines(revision.runs[0], in_full=True)
            catalogue.results(revision).load_curves()
            differences(*sides_of(revision, catalogue.revisions[0], store.attached))
        return [run.metrics.get("score") for run in catalogue.runs]
    finally:
        shutil.rmtree(store.root)


def test_other_ways_to_save_it_read_the_same(document, file):
    backwards = dict(reversed(document.items()))
    for content in (
        json.dumps(document, sort_keys=True, indent=4).replace("\n", "\r\n").encode(),
        json.dumps(backwards, separators=(",", ":")).encode(),
        codecs.BOM_UTF8 + json.dumps(document).encode(),
    ):
        assert use(file, content) == [1, 1.125]


@pytest.mark.parametrize(
    ("field", "value", "cause"),
    [
        ("id", "../../planted", "its id"),
        ("working_directory", "/etc", "outside the project"),
        ("working_directory", "a/../..", "outside the project"),
        ("code", {"patch": "/etc/passwd"}, "not a file that a run keeps"),
        ("code", {"commit": "--upload-pack=x"}, "no commit"),
        ("code", {"submodules": {".git/x": "a" * 40}}, "outside the project"),
        ("config", [{"path": "a", "checksum": "", "copy": "config/../../x"}], "not a file"),
        ("inputs", {"weather:today": "fine"}, "no input"),
        ("seed", -1, "not a seed"),
        ("format", 2, "upgrade seedrun"),
        ("metrics", {"score": "high"}, r"runs\[0\].manifest.metrics"),
    ],
)
def test_the_cause_is_named(document, file, field, value, cause):
    edited = copy.deepcopy(document)
    edited["runs"][0]["manifest"][field] = value
    with pytest.raises(SeedrunError, match=cause):
        use(file, json.dumps(edited).encode())


def test_an_edited_patch_does_not_match_its_checksum(document, file):
    with pytest.raises(SeedrunError, match="checksum"):
        use(file, json.dumps(document).replace("+import os", "+import io").encode())


def test_a_file_past_the_limit_is_not_read(file):
    with file.open("wb") as stream:
        stream.truncate(2 * bundle.LARGEST_BYTES)
    with pytest.raises(SeedrunError, match="limit"):
        read_bundle(file)


def places_in(value):
    keys = value if isinstance(value, dict) else range(len(value))
    for key in keys:
        yield value, key
        if isinstance(value[key], dict | list):
            yield from places_in(value[key])


ODD_TEXT = st.sampled_from(["", ".", "..", "../x", "/", "\0", "a\nb", "nan", "é" * 300, "0-99"])
VALUES = st.one_of(
    *(ODD_TEXT, st.text(), st.integers(), st.floats(), st.none(), st.booleans()),
    *(st.lists(ODD_TEXT, max_size=2), st.dictionaries(ODD_TEXT, ODD_TEXT, max_size=2)),
)


@settings(max_examples=150)
@given(st.data())
def test_any_edit_is_read_or_refused(document, file, data):
    edited = copy.deepcopy(document)
    places = list(places_in(edited))
    holder, key = places[data.draw(st.randoms(use_true_random=True)).randrange(len(places))]
    old = holder.pop(key)
    action = data.draw(st.sampled_from(["replace", "replace", "rename", "drop"]))
    if isinstance(holder, list):
        holder.insert(key, old if action == "drop" else data.draw(VALUES))
    elif action == "rename":
        holder[data.draw(ODD_TEXT)] = old
    elif action == "replace":
        holder[key] = data.draw(ODD_TEXT if isinstance(old, str) else VALUES)
    try:
        use(file, json.dumps(edited).encode())
    except SeedrunError as error:
        assert error.exit_code == 2


@given(st.floats(0, 1, exclude_max=True))
def test_a_bundle_that_is_cut_short_is_refused(document, file, share):
    content = json.dumps(document).encode()
    with pytest.raises(SeedrunError):
        use(file, content[: int(share * len(content))])


def test_only_whole_paths_are_replaced(monkeypatch):
    monkeypatch.setenv("HOME", "/home/me")
    text = b'["/app", "--a=/app/x", "src/app/x", "/apple", "/home/me/d", "/home/mel"]'
    expected = b'["%s", "--a=%s/x", "src/app/x", "/apple", "%s/d", "/home/mel"]'
    assert make_portable(text, "/app") == expected % (PROJECT, PROJECT, HOME)
    assert make_portable(b'"/Users/far/data"', "/Users/far/project") == b'"%s/data"' % HOME
