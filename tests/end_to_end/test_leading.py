"""Does a report lead with the number that the script's author would put in the paper?"""

import json
import textwrap

import pytest

from tests.project import levels

HEAD = "import json, os, random, sys\nr = random.random\n"


def sweep(folder, body, *arguments, name="a", seeds="0-2", script="train.py", **options):
    folder.write(script, HEAD + textwrap.dedent(body))
    words = "--name", name, "--seeds", seeds, "--", "python", script, *arguments
    return folder.seedrun("exec", *words, **options)


def leader(folder, *arguments):
    return folder.json("report", *arguments)["metrics"][0]


def values(report):
    lead = report["metrics"][0]["name"]
    summary = next(each for each in report["summaries"] if each["metric"] == lead)
    return list(summary["values"].values())


EPOCHS = "for e in range(4): print(f'Epoch: {e}, %s')\n"
CASES = {
    "accuracy": EPOCHS % "loss: {r():.3f} acc_val: {r():.3f}"
    + "print(f'Test set results: loss= {r():.3f} accuracy= {r():.3f}')",
    "evaluation": EPOCHS % "Reward: {-r():.3f}"
    + "print(f'Evaluation over 10 episodes: {-1000 * r():.0f}')",
    "final_test": EPOCHS % "Loss: {r():.2f}, Train: {r():.1%}, Valid: {r():.1%} Test: {r():.1%}"
    + "print(f'Final Test: {100 * r():.1f}')",
    "cv_accuracy": "for k in range(5): print(f'Fold {k}: acc={r():.3f}')\n"
    "print(f'CV accuracy: {r():.3f}')",
    "test_rse": EPOCHS % "train_loss {r():.3f} | valid rse {r():.3f}"
    + "print(f'test rse {r():.4f} | test corr {r():.4f}')",
    "test_accuracy": EPOCHS % "val acc: {r():.3f}" + "print(f'Test accuracy.:{r():.1f}')",
    "top1": "for e in range(3):\n print(f'Epoch: [{e}][0/9] top1 {r():.3f}')\n"
    " print(f'Test: [0/9] top1 {r():.3f}')\n print(f' * top1 {r():.3f}')",
    "hits_@10": EPOCHS % "loss: {r()}" + "print('Hits @10:', r())",
    "score": "print(f'steps: 4k score: {r():.3f}')",
    "test_micro_f1": "print(f'test_precision: {r()} test_micro_f1: {r()}')",
    "metrics/map50-95(b)": "open('results.csv', 'w').write("
    "f'epoch,val/box_loss,metrics/mAP50-95(B)\\n1,{r()},{r()}\\n2,{r()},{r()}\\n')",
    "val_acc": "print('test_acc: 0.9')\n" + EPOCHS % "val_acc: {r()}" + "print('train_loss:', r())",
    "test_acc": EPOCHS % "test_acc: {r()}" + "print('best_test_acc:', r())",
}


@pytest.mark.parametrize("expected", CASES)
def test_exec_and_report_agree_on_the_leader(folder, expected):
    done = sweep(folder, CASES[expected])
    assert leader(folder)["name"] == expected
    assert done.stdout.split("seeds finished\n")[1].split()[0] == expected


def test_the_line_is_quoted_and_a_close_second_is_named(folder):
    done = sweep(folder, "print(f'source_acc: {r():.2f} target_acc: {r():.2f}')")
    lead = leader(folder)
    assert (lead["source"], lead["runner_up"]) == (
        "“source_acc: 0.84 target_acc: 0.76”",
        "target_acc",
    )
    for text in (done.stdout, folder.seedrun("report").stdout):
        assert "“source_acc: 0.84" in text
        assert "runner-up: target_acc" in " ".join(text.split())


def test_what_may_be_the_real_result_is_never_passed_over_in_silence(folder):
    closing = "print(f'On the test set we got {r():.3f} in all')"
    done = sweep(folder, EPOCHS % "loss: {r():.3f} concordance: {r():.3f}" + closing)
    assert (leader(folder)["name"], leader(folder)["runner_up"]) == ("loss", "concordance")
    for said in (done.stderr, folder.seedrun("report").stderr):
        assert "the closing line 'On the test set we got" in said


def test_a_constant_makes_no_two_experiments_equivalent_unless_it_is_named(folder):
    for name in "ab":
        sweep(folder, "print('acc: 0.5')", name, name=name)
    assert folder.json("report")["comparisons"][0]["verdict"] == "inconclusive"
    folder.seedrun("report", "--require", "not-worse", "--margin", "0.1", code=1)
    assert folder.json("report", "--metric", "acc")["comparisons"][0]["verdict"] == "equivalent"


def test_unrelated_programs_get_two_summaries_and_no_verdict(folder):
    sweep(folder, "print('test_loss:', 5 + r(), 'test_ppl:', r())", name="lm", script="lm.py")
    sweep(folder, "print('test_loss:', r(), 'test_acc:', r())", name="digits", script="digits.py")
    report = folder.json("report")
    assert (report["comparisons"], levels(report)["unrelated"]) == ([], "note")
    assert [m["name"] for m in report["metrics"] if m["role"] == "primary"] == [
        "test_loss",
        "test_acc",
    ]
    assert folder.json("report", "lm", "digits")["comparisons"]


def test_two_scripts_for_one_task_are_compared(folder):
    for name in "ab":
        sweep(folder, f"print('test_acc:', r())  # {name}", name=name, script=f"{name}.py")
    assert folder.json("report")["comparisons"]


@pytest.mark.parametrize(
    "program",
    [
        *("cleanrl-episodes", "examples-mnist", "examples-regression", "examples-word-lm"),
        *("lightning-hydra", "pygcn", "pytorch-cifar", "td3"),
    ],
)
def test_what_public_programs_printed(folder, shared, program):
    logs = shared / "program-logs" / program
    replay = f"cat {logs}/stderr$SEED.txt >&2; cat {logs}/stdout$SEED.txt"
    folder.seedrun("exec", "-q", "--seeds", "0-2", "--", "sh", "-c", replay)
    report, expected = folder.json("report"), json.loads((logs / "expected.json").read_text())
    assert values(report) == pytest.approx(expected["values"], rel=2e-3)
    shown = {metric["name"] for metric in report["metrics"] if metric["role"] != "context"}
    assert shown.isdisjoint(expected["not_results"])
    assert "truncated" not in levels(report)


OVERFIT = """
    for step in range(STEPS):
        height = 1 - abs(step - PEAK) / STEPS
        print(f"step {step} val_acc: {height:.9f} test_acc: {step + int(os.environ['SEED']) / 10}")
    print("test_f1:", r())
"""


@pytest.mark.parametrize(("steps", "peak"), [(20, 7), (30_000, 12_347)])
def test_the_point_on_the_curve(folder, steps, peak):
    sweep(folder, OVERFIT.replace("STEPS", str(steps)).replace("PEAK", str(peak)))

    def at(point, metric="test_acc"):
        return values(folder.json("report", "--at", point, "--metric", metric))

    assert at("last") == [steps - 1, steps - 0.9, steps - 0.8]
    assert at("last:5") == pytest.approx([steps - 3, steps - 2.9, steps - 2.8])
    assert at("best:val_acc") == [peak, peak + 0.1, peak + 0.2]
    assert at("best:val_acc", "test_f1") == at("last", "test_f1")
    assert levels(folder.json("report"))["peaked-early"] == "note"
    assert "peaked-early" not in levels(folder.json("report", "--at", "best:val_acc"))


def test_points_that_would_flatter_or_do_not_exist_are_refused(folder):
    body = """
        for step in range(9):
            print(f"step {step} val_acc: {r() - (step % 4 == 0)}")
            if step % 4 == 0: print(f"step {step} test_acc: {r()}")
    """
    sweep(folder, body)

    def refusal(*words, code=3):
        done = folder.seedrun("report", "--at", *words, code=code)
        return " ".join((done.stdout + done.stderr).split())

    assert "by the test set" in refusal("best:test_acc")
    assert "test_acc has no value at the step" in refusal("best:val_acc")
    assert "last:5 or best:val_acc" in refusal("peak", code=2)
    assert "did you mean 'val_acc'" in refusal("best:val_ac", code=2)
    sweep(folder, EPOCHS % "val_acc: {r()}")
    assert "flatters" in refusal("best:val_acc")


def test_a_plan_and_a_search_take_the_point(folder):
    folder.write(
        "train.py",
        HEAD + textwrap.dedent(OVERFIT).replace("STEPS", "9").replace("PEAK", "int(sys.argv[1])"),
    )
    folder.write(
        "seedrun.toml",
        """
        seeds = "0-2"
        metric = "test_acc"
        at = "best:val_acc"
        experiments.a.command = "python train.py 3"
        """,
    )
    folder.seedrun("run")
    assert values(folder.json("report")) == [3, 3.1, 3.2]
    assert "off-plan" in levels(folder.json("report", "--at", "last"))
    words = (
        "--grid",
        "p=2",
        "--seeds",
        "7",
        "--at",
        "best:val_acc",
        "--",
        "python",
        "train.py",
        "{p}",
    )
    assert folder.json("exec", *words)["standings"][0]["mean"] == 1
