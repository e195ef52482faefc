"""Output of real libraries, with the values that a researcher would report."""

import json

import pytest

from seedrun.metrics.collect import collect
from seedrun.metrics.names import ranked
from tests.metrics.values import last, written

# The headline, and the files that hold the metrics in full.
SAMPLES = {
    "hydra-log": ("test/acc", "**/train.log"),
    "keras-csvlogger": ("val_accuracy", "training.log"),
    "keras-verbose1": ("val_accuracy", None),
    "korean-print": ("검증_정확도", None),
    "lightning-tqdm": ("test_acc", "**/metrics.csv"),
    "lm-eval": ("arc_easy/acc", "results/*/*.json"),
    "nanogpt": ("val_loss", None),
    "pycocotools": ("average_precision_(ap)_@[_iou=0.50:0.95_|_area=_all_|_maxdets=100_]", None),
    "pytorch-mnist": ("accuracy", None),
    "r-print": ("test_accuracy", None),
    "sb3-ppo": ("eval/mean_reward", "logs/progress.csv"),
    "sklearn-report": ("accuracy", None),
    "timm-train": (None, "**/summary.csv"),
    "tqdm-postfix": ("acc", None),
    "transformers-trainer": ("eval_accuracy", "out/*.json"),
    "xgboost-eval": (None, None),
}
ONLY_IN_FILES = {"timm-train": ("eval_top1", "eval_top5", "eval_loss")}


def read(shared, sample, pattern):
    folder = shared / "log-samples" / sample
    files = sorted(folder.glob(pattern)) if pattern else []
    collected = collect([folder / "stdout.txt", folder / "stderr.txt"], None, written(*files), [])
    assert collected.problems == []
    return collected, json.loads((folder / "expected.json").read_text())


def check_exact(collected, expected):
    assert {name: last(collected)[name] for name in expected["final"]} == expected["final"]
    assert {name: collected.sources[name].points for name in expected["steps"]} == expected["steps"]
    assert set(expected["final"]) <= set(ranked(collected.curves))


@pytest.mark.parametrize("sample", SAMPLES)
def test_sample_with_its_files(shared, sample):
    headline, pattern = SAMPLES[sample]
    collected, expected = read(shared, sample, pattern)
    check_exact(collected, expected)
    assert headline in (None, ranked(collected.curves)[0])


@pytest.mark.parametrize("sample", [name for name in SAMPLES if name != "keras-csvlogger"])
def test_sample_from_the_screen_alone(shared, sample):
    collected, expected = read(shared, sample, None)
    for name in expected["final"].keys() - ONLY_IN_FILES.get(sample, ()):
        assert last(collected)[name] == pytest.approx(expected["final"][name], rel=3e-3)


@pytest.mark.needs("tensorboard")
def test_event_folder(shared):
    check_exact(*read(shared, "tensorboard-scalars", "runs"))


def test_json_sorted_by_score_gives_the_last_epoch(shared):
    assert last(read(shared, "timm-train", None)[0])["validation/top1"] == 32.61
