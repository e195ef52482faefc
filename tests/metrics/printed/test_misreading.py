"""Output that looks like something that it is not."""

import pytest

from tests.metrics.values import last, results

SUMMARY = """┃   ┃ Name     ┃ Type       ┃ Params ┃ Mode  ┃
│ 0 │ net      │ Linear     │  1.2 K │ train │
│ 1 │ test_acc │ Accuracy   │      0 │ train │
"""
YAML = "name: run\noptim:\n  kind: adam\n  rho: 0.9\n  max_error: 0.5\nout: /tmp/x\nfanout: 3\n"
TREE = "├── data\n│   └── path: a/b\n│       fanout: 3\n│       rho: 0.5\n└── tau: 0.1\n"
CURVE = "epoch 1 loss=0.5\nepoch 2 loss=0.25\n"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (SUMMARY, {}),
        ("  | Name     | Type     | Params\n-----\n0 | test_acc | Accuracy | 0\n", {}),
        (
            "Epoch: 50, Loss: 0.61, Train: 81.0%, Valid: 74% Test: 72.5%\nFinal Test: 72.9",
            {"loss": 0.61, "train": 81, "valid": 74, "test": 72.5, "final_test": 72.9},
        ),
        (
            "Run 01:\nHighest Valid: 74.00\n  Final Train: 81.00\n   Final Test: 72.90\n"
            "All runs:\nHighest Valid: 74.00 ± nan\n  Final Train: 81.00 ± nan\n"
            "   Final Test: 72.90 ± nan\n",
            {"highest_valid": 74, "final_train": 81, "final_test": 72.9},
        ),
        ("Evaluation over 10 episodes: -1572", {"evaluation": -1572}),
        ("Mean reward over the last 100 episodes: 20.5", {"mean_reward": 20.5}),
        (
            "Fold 0: acc=0.5\nFold 1: acc=0.7\nCV accuracy: 0.6",
            {"fold_0_acc": 0.5, "fold_1_acc": 0.7, "cv_accuracy": 0.6},
        ),
        (
            "| category | AP | category | AP |\n|:-|:-|:-|:-|\n| cat | 61.5 | dog | 22.25 |\n"
            "| cow | 3.5 | | |",
            {"cat_ap": 61.5, "dog_ap": 22.25, "cow_ap": 3.5},
        ),
        ("loss = 8.4316f-5, acc = 0.93f0", {"loss": 8.4316e-5, "acc": 0.93}),
        ("loss = 0.5f0\nloss = NaN32", {"loss": "nan"}),
        ("[9]\ttrain-auc:0.99+0.001\ttest-auc:0.98+0.003", {"train-auc": 0.99, "test-auc": 0.98}),
        ("y = +7.63 x^1 -1.48 x^2\nz = 2.0 x + 1.0\nw = 0.5 + 0.3 * x", {}),
        ("Step: 1s452ms | Tot: 0ms | Loss: 2.3", {"loss": 2.3}),
        ("2/2 0:00:01 9.00it/s val/loss: 2.1", {"val/loss": 2.1}),
        ("Epoch 1: {'loss': 0.5}\nEpoch 2: {'loss': 0.25}", {"loss": 0.25}),
        (YAML + CURVE, {"loss": 0.25}),
        (TREE + CURVE, {"loss": 0.25}),
        ("".join(f"  k{c}: 0.5\n  t{c}: word\n" for c in "abcdef"), {}),
        ("Namespace(\n  kind='a',\n  rho=0.9,\n  out=None,\n  tau=0.5)\n" + CURVE, {"loss": 0.25}),
        ("Results:\n  acc: 0.9\n  gini: 0.5\n  f1: 0.8", {"acc": 0.9, "gini": 0.5, "f1": 0.8}),
        ("  model: a\n  data: b\n  acc: 0.9\n  gini: 0.5\n", {"acc": 0.9, "gini": 0.5}),
        (CURVE + YAML, {"loss": 0.25, "rho": 0.9, "max_error": 0.5, "fanout": 3}),
    ],
)
def test_read_as(run, text, expected):
    assert results(run(text)) == expected


def test_two_columns_of_one_name_give_no_value(run):
    collected = run("| model | acc | acc |\n| a | 0.5 | 0.7 |")
    assert last(collected) == {}
    assert "a_acc heads several columns" in collected.problems[0]


def test_the_time_in_a_bar_does_not_change_its_points(run):
    for times in (["980ms", "714ms", "714ms"], ["1s4ms", "2s82ms", "1m2s"]):
        bar = "\r".join(f" [=>..]  Step: {t} | Tot: {t} | Acc: 1{t[0]}.5% (1/8)" for t in times)
        curves = run(f"{bar}\n" * 3).curves
        assert {name: curve.steps for name, curve in curves.items()} == {"acc": [0, 1, 2]}


@pytest.mark.parametrize(
    "form",
    [
        CURVE + "mse: {1}\n",
        "step 1 loss=0.5\nstep 2 loss=0.25\nmse: {1}\n",
        "epoch 1 mse=0.9\nepoch 2 mse=0.8\nmse: {1}\n",
        "=== config {0} ===\nmae: {1}\nmse: {1}\n",
    ],
)
def test_two_passes_are_both_given(run, form):
    collected = run(form.format("small", 0.5) + form.format("large", 0.25))
    found = last(collected)
    assert (found["pass_1_mse"], found["pass_2_mse"]) == (0.5, 0.25)
    assert all(name.startswith("pass_") for name in found)
    assert "mse closes 2 passes (0.5, 0.25)" in collected.problems[-1]


@pytest.mark.parametrize(
    "form",
    [
        "mse: {1}\n",
        "Epoch {0}\nmse: {1}\n",
        "Saving checkpoint {0}\nmse: {1}\n",
        "Epoch {0}/2\nstep 1 loss=0.5\nstep 2 loss=0.25\nmse: {1}\n",
        "epoch {0} step 1 loss=0.5\nepoch {0} step 2 loss=0.25\nmse: {1}\n",
    ],
)
def test_a_line_for_each_epoch_stays_a_curve(run, form):
    collected = run(form.format(1, 0.5) + form.format(2, 0.25))
    assert (collected.curves["mse"].values, collected.problems) == ([0.5, 0.25], [])
