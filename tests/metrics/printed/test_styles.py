import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from tests.metrics.values import last, results

STYLES = [
    ("Test acc: 0.93", {"test_acc": 0.93}),
    ("f1:0.5\tndcg@10:0.25", {"f1": 0.5, "ndcg@10": 0.25}),
    ("answer=42\nresult: 1e-05", {"answer": 42, "result": 1e-5}),
    ("acc: 93.5%|loss: −0.5", {"acc": 93.5, "loss": -0.5}),
    ("The test accuracy is 0.93.", {"test_accuracy": 0.93}),
    ("seed 3 test_acc 0.92 time 1.2s", {"test_acc": 0.92}),
    ("F1 0.7\nR2 -0.3\nR^2: 0.8", {"f1": 0.7, "r2": -0.3, "r^2": 0.8}),
    (
        "Top 1 accuracy: 76.1, Top-5 accuracy: 92.9",
        {"top_1_accuracy": 76.1, "top-5_accuracy": 92.9},
    ),
    ("Accuracy: 91/100 (91%)", {"accuracy": 0.91}),
    ("Accuracy: 0.95 (+/- 0.02)\nf1: 0.5 (0.01)", {"accuracy": 0.95, "f1": 0.5}),
    ("Epoch: [0][ 10/500] Loss 6.9 (7.0)", {"loss": 7.0}),
    ("Genauigkeit: 0,913\nreward: 12,345.5", {"genauigkeit": 0.913, "reward": 12345.5}),
    ("准确率：0.77，损失：0.3\nसटीकता: 0.5", {"准确率": 0.77, "损失": 0.3, "सटीकता": 0.5}),
    ("\x1b[32macc\x1b[0m: \x1b[1m0.9\x1b[0m\r\n", {"acc": 0.9}),
    (b"caf\xe9 done, acc: 0.9", {"acc": 0.9}),
    ("I0104 10:00:00.123456 1400 train.py:148] f1=0.7", {"f1": 0.7}),
    ("2024-01-01 10:00:00.123 | INFO | __main__:main:42 - auc: 0.6", {"auc": 0.6}),
    ("INFO:root:auc 0.66", {"auc": 0.66}),
    (
        "loss: tensor(0.31, grad_fn=<A>) acc: tensor(0.9, device='cuda:0')",
        {"loss": 0.31, "acc": 0.9},
    ),
    ("{'f1': np.float64(0.8), 'mcc': tensor(1.), 'ok': True}", {"f1": 0.8, "mcc": 1}),
    ("{'a_loss': 0.5,\n 'test': {'acc': nan}}", {"a_loss": 0.5, "test/acc": "nan"}),
    ("{'f1': {1: 0.5, 2: 0.25}}", {"f1/1": 0.5, "f1/2": 0.25}),
    ("18:25:24.123 test acc 0.9\n18:25:24.123 layer1:12.5", {"test_acc": 0.9, "layer1": 12.5}),
    ('loss: 0.5 metrics: {"acc": 0.9}', {"loss": 0.5, "acc": 0.9}),
    ("step=1000, episodic_return=[21.]", {"episodic_return": 21}),
    ("epoch 1 loss 0.5\nepoch 2 loss nan", {"loss": "nan"}),
    ("loss: 1.5\nloss: -inf", {"loss": "-inf"}),
    ("| end | test loss  5.47 | test ppl   237.21", {"test_loss": 5.47, "test_ppl": 237.21}),
    ("Now we begin training\nloss  0.3  acc  0.9", {"loss": 0.3, "acc": 0.9}),
    ('Signif. codes:  0 ‘***’ 0.001 ‘**’ 0.01 ‘*’ 0.05\n[1] "RMSE: 2.1"', {"rmse": 2.1}),
    # One label for several things.
    (
        "train Loss: 0.4 Acc: 0.8\nval Loss: 0.2 Acc: 0.9",
        {"train_loss": 0.4, "train_acc": 0.8, "val_loss": 0.2, "val_acc": 0.9},
    ),
    ("Test: acc=0.8 | Train: acc=0.9", {"test_acc": 0.8, "train_acc": 0.9}),
    ("test:\n  acc: 0.9\ntrain:\n  acc: 0.99", {"test_acc": 0.9, "train_acc": 0.99}),
    ("Forest: acc=0.91\nSVM: acc=0.88", {"forest_acc": 0.91, "svm_acc": 0.88}),
    ("model=rf acc=0.91\nmodel=svm acc=0.88", {"rf_acc": 0.91, "svm_acc": 0.88}),
    ("Fold 1: acc=0.91\nFold 2: acc=0.88", {"fold_1_acc": 0.91, "fold_2_acc": 0.88}),
    ("epoch 1 acc=0.5\nFinal: acc=0.9", {"acc": 0.9}),
    ("epoch 1 acc=0.5\nTraining complete\nacc=0.9", {"acc": 0.9}),
    ("epoch 1 acc=0.5\nAfter training: acc=0.9", {"acc": 0.9}),
    ("mAP@0.5: 0.61 mAP@0.5:0.95: 0.41", {"map@0.5": 0.61, "map@0.5:0.95": 0.41}),
    ("Loss after epoch 3: 0.5\nLoss after 4 epochs: 0.25", {"loss": 0.25}),
    (
        '{"split": "test", "acc": 0.9}\n{"split": "train", "metric": "acc", "value": 1}',
        {"test/acc": 0.9, "train/acc": 1},
    ),
    # Tables.
    ("epoch  loss  acc\n0  0.5  0.8\nBest loss yet\n1  0.3  0.9", {"loss": 0.3, "acc": 0.9}),
    (
        "Test\n  f1   auc\n 0.5   0.6\nTrain\n  f1\n 0.9",
        {"test_f1": 0.5, "auc": 0.6, "train_f1": 0.9},
    ),
    ("epoch  loss  acc  time\n0  0.5  0.8  00:12\n1  0.3  0.9  00:12", {"loss": 0.3, "acc": 0.9}),
    ("|  AP  | AP50 |\n|:----:|:----:|\n| 40.2 | 61.0 |", {"ap": 40.2, "ap50": 61}),
    ("epoch,loss\n1,0.5\n2,0.4", {"loss": 0.4}),
    ("accuracy    0.91\nf1          0.88\ndtype: float64", {"accuracy": 0.91, "f1": 0.88}),
    ("  model   f1\n0    rf  0.9\n1   svm  0.8", {"rf_f1": 0.9, "svm_f1": 0.8}),
    ("  Class   mAP50: 100%|██| 4/4 [00:01<00:00]\n    all   0.622", {"all_map50": 0.622}),
]
NOT_METRICS = [
    "[CV 1/5] END ....C=1;, score=0.967 total time=   0.0s",
    "commit: 1234e567, request=12345678-abcd-4000-8000-0123456789ab",
    "Namespace(lr=0.1, foo=0.3)",
    "  (1): Dropout(p=0.5, inplace=False)",
    "Python: 3.11.7, date: 2024-01-01, at: 10:00:01, ip: 10.0.0.1, shape: (100, 3)",
    "Downloading http://example.com:8080/x?a=3&b=0.5",
    "Saved out/epoch=3-val_acc=0.91.ckpt",
    "Epoch 4: val_loss did not improve from 0.4",
    "Validation loss decreased (0.5 --> 0.4).",
    "0.98 accuracy with a standard deviation of 0.02",
    "Precision/Recall: 0.9/0.8\ntrain/test acc: 0.99 / 0.91\nloss, acc: 0.3, 0.9",
    "CV scores: [0.9 0.8 0.7]\nerrors: [1, 2]",
    "Best params: {'C': 10, 'foo': 0.1}",
    "config:\n  foo: 0.5\n  name: x\n  bar: 2.5",
    "x.py:3: UserWarning: score=0.5 is low",
    "Loading: 100%|██████████| 3/3 [00:00<00:00, 311.95it/s]",
    "cache: 1.5 GB, model: 3.6 K, using: 2 CPU cores",
    "[[30  0]\n [ 1 28]]\n0.5 0.25",
]


@pytest.mark.parametrize(("text", "expected"), STYLES)
def test_style(run, text, expected):
    assert results(run(text)) == expected


@pytest.mark.parametrize("text", NOT_METRICS)
def test_look_alike_is_not_read(run, text):
    assert results(run(text)) == {}


def test_steps_and_source(run):
    collected = run("hello\nstep 10 loss=0.5\nstep 20 loss=0.25\nbye\n")
    assert collected.curves["loss"].steps == [10, 20]
    assert collected.sources["loss"].where == "stdout.log:3"


def test_steps_that_restart_give_way_to_a_count(run):
    text = "".join(f"epoch {e} step {s} loss=0.5\n" for e in (1, 2) for s in (10, 20))
    assert run(text).curves["loss"].steps == [0, 1, 2, 3]


def test_a_last_value_that_is_no_number_does_not_let_an_earlier_one_pass(run):
    collected = run("acc: 0.9\nacc: None\n")
    assert last(collected) == {}
    assert collected.problems == ["stdout.log:2: acc is None, which is not a number."]


def test_a_printed_line_beats_a_bar_on_either_stream(run):
    bar = "\r100%|██| 3/3 [00:00<00:00, 9.1it/s, acc=0.9]\n"
    assert last(run(bar, "acc: 0.912\n")) == last(run("acc: 0.912\n", bar)) == {"acc": 0.912}


def test_streams_that_disagree_say_so(run):
    collected = run("acc: 0.9\n", "acc: 0.5\n")
    assert last(collected) == {"acc": 0.9}
    assert "0.5 in stderr.log:1" in collected.problems[0]


FIXTURES = settings(suppress_health_check=[HealthCheck.function_scoped_fixture])


@FIXTURES
@given(st.floats(allow_nan=False, allow_infinity=False), st.sampled_from([": ", "=", " = ", " "]))
def test_any_float_is_read_back(run, value, sign):
    assert last(run(f"epoch 3, val_loss{sign}{value!r}, lr=0.1\n"))["val_loss"] == value


TOKENS = [*"{}[]()|:=,'\"\r\n\t %/.-", "  ", "1", "0.5", "acc", "epoch", "nan", "é", "│", "\x1b["]


@settings(FIXTURES, max_examples=300)
@given(st.lists(st.sampled_from(TOKENS), max_size=40).map("".join))
def test_no_text_raises_or_hides_a_later_result(run, text):
    assert last(run(text + "\n\nfinal_auc: 0.75\n"))["final_auc"] == 0.75
