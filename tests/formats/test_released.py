"""Each numbered folder here was written by a release. It is never edited, and must always open."""

import json
import shutil
import tomllib
from pathlib import Path

import jsonschema
import pytest

from tests.generated import DOCS
from tests.project import levels

RELEASES = sorted(path for path in Path(__file__).parent.iterdir() if path.name.isdigit())


@pytest.fixture(params=RELEASES, ids=lambda path: f"format {path.name}")
def released(request, folder):
    shutil.copytree(request.param, folder.root, dirs_exist_ok=True)
    (folder.root / "store").rename(folder.root / ".seedrun")
    return folder


def stored_manifests(project):
    return [json.loads(path.read_text()) for path in project.root.rglob("manifest.json")]


def holds(new, old):
    """Whether everything in `old` is still in `new`."""
    if isinstance(old, dict):
        return all(key in new and holds(new[key], value) for key, value in old.items())
    if isinstance(old, list):
        return len(new) == len(old) and all(map(holds, new, old, strict=True))
    return new == old


def conforms(document, schema):
    jsonschema.validate(document, json.loads((DOCS / f"schemas/{schema}.json").read_text()))


def test_the_store_opens_whole(released):
    names = "base", "bonus", "train-bonus-0.02"
    shown = {run["id"]: run for name in names for run in released.runs(name)}
    for manifest in stored_manifests(released):
        del manifest["directory"]
        if manifest["purpose"] == "final":
            assert holds(shown[manifest["id"]], manifest)
    assert [run["purpose"] for run in shown.values()] == ["final"] * 6 + ["search"]
    assert "identical" in released.seedrun("show", "base").stdout


@pytest.mark.parametrize("sources", [[], ["bundle.json"]], ids=["store", "bundle"])
def test_the_report_has_the_values_the_curves_and_the_plan(released, sources):
    report = released.json("report", "--curves", *sources)
    for summary in report["summaries"]:
        assert summary["values"] == {
            str(run["seed"]): run["metrics"][summary["metric"]]
            for run in stored_manifests(released)
            if (run["name"], run["purpose"]) == (summary["experiment"], "final")
        }
    assert [curve["experiment"] for curve in report["curves"]] == ["base", "bonus"]
    assert report["margin"] == 0.005
    assert levels(report) == {"dirty-code": "note", "few-seeds": "warning"}
    conforms(report, "report")


def test_the_plan_still_gives_its_runs(released):
    released.write("train.py", "")
    released.write("data.csv", "")
    runs = released.json("run", "--dry-run")["runs"]
    assert [(run["name"], run["seed"]) for run in runs] == [
        (name, seed) for seed in range(3) for name in ("base", "bonus")
    ]
    assert runs[1]["command"] == ["python", "train.py", "--bonus", "0.02"]


def test_the_published_schemas_describe_these_files(released):
    conforms(tomllib.loads((released.root / "seedrun.toml").read_text()), "plan")
    conforms(json.loads((released.root / "bundle.json").read_text()), "bundle")
    conforms(stored_manifests(released)[0], "manifest")
    with pytest.raises(jsonschema.ValidationError):
        conforms({"sedes": "0-4"}, "plan")
