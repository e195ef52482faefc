import pytest

from seedrun.metrics.names import direction, is_held_out, ranked, role


@pytest.mark.parametrize(
    ("expected", "names"),
    [
        ("higher", "test_acc acc@1 f1-score eval/mean_reward ap50 token_accuracy test_score"),
        ("higher", "multiple_r-squared adj.r.squared r_squared"),
        ("lower", "mean_squared_error linear_squared_error"),
        ("lower", "val_loss validation_1-merror brier_score reward_model/loss loss/val fid"),
        (None, "value neg_rmse acc_stderr acc_drop lr epoch precision_loss anomaly_score"),
    ],
)
def test_direction(expected, names):
    assert {name: direction(name) for name in names.split()} == dict.fromkeys(
        names.split(), expected
    )


@pytest.mark.parametrize(
    ("expected", "names"),
    [
        ("result", "acc epoch_loss train_loss_step target_acc extra_sleep weighted_avg_recall"),
        ("counter", "epoch step seed n_params pid n_errors"),
        ("timing", "seconds it_per_s memory eta eval_runtime loss_time time/fps"),
        ("setting", "lr batch_size dropout grad_norm loss_scale weight_decay"),
    ],
)
def test_role(expected, names):
    assert {name: role(name) for name in names.split()} == dict.fromkeys(names.split(), expected)


def test_ranked():
    order = ["test_acc", "test_loss", "val_acc", "acc", "loss", "foo", "train_acc", "best_val_acc"]
    assert ranked(["lr", *reversed(order), "epoch"]) == order


def test_held_out():
    assert list(filter(is_held_out, ["acc/test", "latest_acc", "val_acc"])) == ["acc/test"]
