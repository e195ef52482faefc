"""Numbers from trackers' calls and from files that nobody named."""

import random
from pathlib import Path

import pytest

from tests.end_to_end.test_leading import HEAD, leader, sweep, values
from tests.project import levels

FIRST = [random.Random(seed).random() for seed in range(3)]

TRACKERS = {
    "tensorboardX": """
        from tensorboardX import SummaryWriter
        writer = SummaryWriter(os.environ["SEEDRUN_DIR"])
        writer.add_scalar("Test/Acc", 0.1, 1), writer.add_scalars("Test", {"Acc": r()}, 2)
    """,
    "torch": """
        import torch
        from torch.utils.tensorboard import SummaryWriter
        writer = SummaryWriter(os.environ["SEEDRUN_DIR"] + "/test")
        writer.add_scalar("acc", 0.1, global_step=1)
        writer.add_scalar("acc", torch.tensor(r(), dtype=torch.float64, requires_grad=True), 2)
    """,
    "wandb": """
        import wandb
        value = r()
        run = wandb.init(mode="disabled", dir=os.environ["SEEDRUN_DIR"])
        run.log({"test": {"acc": 0.1}, "note": "text"}, step=1)
        wandb.log({"test/acc": value, "epoch": 2})
    """,
    "mlflow": """
        value = r()
        os.environ.update(MLFLOW_DISABLE_TELEMETRY="true", MLFLOW_ALLOW_FILE_STORE="true")
        import mlflow
        mlflow.set_tracking_uri("file:" + os.environ["SEEDRUN_DIR"] + "/mlruns")
        mlflow.log_metric("test/acc", 0.1, step=1), mlflow.log_metrics({"test/acc": value}, step=2)
    """,
}


@pytest.mark.parametrize(
    "library", [pytest.param(name, marks=pytest.mark.needs(name)) for name in TRACKERS]
)
def test_a_tracker_s_calls_are_read(folder, library):
    sweep(folder, TRACKERS[library], seeds="0")
    (run,) = folder.runs("a")
    source = run["metric_sources"]["test/acc"]
    assert run["metrics"] == {"test/acc": FIRST[0]}
    assert (source["kind"], source["points"], source["last_step"]) == ("logged", 2, 2)
    assert not [what for what in run["missing"] if what.startswith("hook")]


def test_a_file_replaces_a_printed_value_only_where_they_agree(folder):
    body = """
        acc = r()
        print(f"acc: {acc:.2f} f1: 0.90")
        json.dump({"acc": acc, "f1": 0.93, "test_auc": r(), "lr": 0.1}, open("out.json", "w"))
    """
    sweep(folder, body)
    run = folder.runs("a")[0]
    assert (run["metrics"]["acc"], run["metrics"]["f1"]) == (FIRST[0], 0.9)
    assert "lr" not in run["metrics"]
    assert (leader(folder)["name"], leader(folder)["runner_up"]) == ("acc", "test_auc")


@pytest.mark.parametrize(
    "line",
    [
        "python train.py > logs/a.log",
        "python train.py >> logs/a.log 2>&1",
        "python train.py | cat > logs/b.txt",
    ],
)
def test_output_that_a_wrapper_sends_to_a_file(folder, line):
    folder.write("train.py", f"{HEAD}print('mse:', r())")
    folder.write(".gitignore", "logs")
    folder.seedrun("exec", "--seeds", "0-2", "--", "sh", "-c", f"mkdir -p logs; {line}; echo done")
    assert values(folder.json("report")) == FIRST


def test_two_configurations_in_one_command_give_no_silent_value(folder):
    folder.write("train.py", f"{HEAD}print('mse:', r() + int(sys.argv[1]))")
    line = "python train.py 1; python train.py 2"
    done = folder.json("exec", "--seeds", "0-1", "--", "sh", "-c", line)
    assert [run["metrics"] for run in done["runs"]] == [{}, {}]
    assert "ran 2 programs" in str(done["findings"])


ANSWERS = """
    with open("answers.jsonl", "w") as file:
        for n in range(10):
            row = {"doc_id": n, "exact_match": int(n > int(os.environ["SEED"]))}
            print(json.dumps(row), file=file)
    print("the key is", os.environ["API_KEY"], file=open("notes.txt", "w"))
"""


def test_a_first_run_without_a_result_says_so_and_report_reads_the_kept_file(folder):
    done = sweep(folder, ANSWERS, env={"API_KEY": "made-up-0123456789"})
    early = " ".join(done.stderr.partition("a seed 1")[0].split())
    assert "seed 0 gave no result" in early
    assert "it wrote answers.jsonl" in early
    assert "seedrun report a --metrics-file answers.jsonl" in early
    (folder.root / "answers.jsonl").unlink()
    assert values(folder.json("report", "--metrics-file", "answers.jsonl")) == [0.9, 0.8, 0.7]
    assert "it has answers.jsonl" in folder.seedrun("report", "--metrics-file", "b", code=2).stderr
    kept = list(Path(folder.runs("a")[0]["directory"], "files").rglob("notes.txt"))
    assert [path.read_text().startswith("the key is") for path in kept] == [True]
    assert "made-up" not in kept[0].read_text()
    folder.seedrun("export", "a", "-o", "bundle.json")
    assert "doc_id" not in (folder.root / "bundle.json").read_text()


def test_a_malformed_or_huge_file_never_fails_the_run(folder):
    body = """
        open("broken.json", "w").write('{"acc": ')
        open("huge.csv", "w").write("step,loss\\n" + "1,0.5\\n" * 1_000_000)
        open("bytes.log", "wb").write(os.urandom(9999))
        json.dump({"elbo": r()}, open("good.json", "w"))
    """
    sweep(folder, body)
    report = folder.json("report")
    assert (values(report), levels(report)) == (FIRST, {"few-seeds": "warning"})
