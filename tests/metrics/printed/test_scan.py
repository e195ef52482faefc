"""Large logs, which are filtered and read in bulk."""

import random

import pytest

from seedrun.metrics.printed import scan
from seedrun.metrics.series import MOST_NAMES, MOST_POINTS
from tests.metrics.values import last

LINES = 30_000


def test_a_long_curve_is_thinned_but_true(run):
    collected = run("".join(f"step {i} loss={1 / (i + 1)}\nok {i}\n" for i in range(LINES)))
    curve, source = collected.curves["loss"], collected.sources["loss"]
    assert 1000 < len(curve.values) <= MOST_POINTS
    assert curve.values == [1 / (step + 1) for step in curve.steps]
    assert (source.points, source.last_step) == (LINES, LINES - 1)
    assert source.where == f"stdout.log:{2 * LINES - 1}"


def test_bulk_reading_keeps_the_last_value_of_labels_that_differ_in_a_digit(run):
    text = "".join(f"task{1 + i // 20_011}_loss: {i}.5\n" for i in range(LINES))
    assert last(run(text)) == {"task1_loss": 20_010.5, "task2_loss": LINES - 0.5}


def test_bulk_reading_keeps_sections_apart(run):
    text = "".join(f"train:\n  loss: {i}.5\ntest:\n  loss: {i}.25\n" for i in range(6000))
    assert last(run(text)) == {"train_loss": 5999.5, "test_loss": 5999.25}


def test_one_metric_amid_a_flood(run):
    flood = ("x" * 99 + "\n") * 5000
    collected = run(flood + "acc: 0.9\n" + flood)
    assert last(collected) == {"acc": 0.9}
    assert collected.sources["acc"].where == "stdout.log:5001"


def test_random_bytes_hold_no_metric(run):
    noise = random.Random(0).randbytes(2_000_000)
    assert last(run(noise + b"\nacc: 0.9\n")) == {"acc": 0.9}


def test_the_end_of_an_endless_line_is_read(run):
    for length in (100_000, 300_000):
        assert last(run("." * length + " test acc: 0.9\n")) == {"test_acc": 0.9}


def test_endless_names_are_capped_and_leave_room_for_the_result(run):
    collected = run("".join(f"item{i}: 0.5\n" for i in range(3000)) + "test_acc: 0.9\n")
    assert len(collected.curves) == MOST_NAMES + 1
    assert last(collected)["test_acc"] == 0.9
    assert "left out" in collected.problems[0]


def test_bulk_reading_follows_one_long_table_into_the_next(run):
    rows = "".join(f"| {i} | {i}.5 |\n" for i in range(LINES // 2))
    collected = run(f"| step | loss |\n{rows}\n| step | acc |\n|---|---|\n{rows}| 99999 | 0.5 |\n")
    assert last(collected) == {"loss": LINES // 2 - 0.5, "acc": 0.5}
    assert collected.sources["loss"].points == LINES // 2


def test_lines_with_hashes_hide_nothing(run):
    hashes = [random.Random(i).randbytes(8).hex() for i in range(LINES)]
    lines = [f"batch={h}, loss={i}.5\n" for i, h in enumerate(hashes)]
    lines[20_000] = f"batch={hashes[0]}, test_loss=0.5\n"
    found = last(run("".join(lines)))
    assert (found["loss"], found["test_loss"]) == (LINES - 0.5, 0.5)


def test_bulk_reading_keeps_labels_apart_that_differ_in_a_hash(run):
    noise = (f"blob {random.Random(i).randbytes(8).hex()} ok\n" for i in range(LINES))
    runs = ["de4dbeef"] * 20_000 + ["de4dbabe"] * 3 + ["de4dbeef"] * 9_997
    text = "".join(
        f"{a}run {b} loss={i}.5\n" for i, (a, b) in enumerate(zip(noise, runs, strict=True))
    )
    assert last(run(text)) == {"run_de4dbeef_loss": LINES - 0.5, "run_de4dbabe_loss": 20_002.5}


FORMS = [
    "step {i} loss={x:.3f} top{k}={x}",
    "step {i} val loss {x:.2e}",
    "loss: {x:.2f}",
    "  loss: {x:.2f}",
    "Test",
    "Fold {k}: acc={x:.2f}",
    "acc: None",
    "acc: {k}/9",
    "saved {i}",
    "{{'loss': {x:.2f}, 'f{k}': '{x:.1f}', 'eval': {{'acc': {x:.1f}}}, 'epoch': {i}}}",
    "Fold {k}: {{'auc': {x:.2f}}}",
    "9/9 - 1s - 5ms/step - größe: {x:.2f} - loss: {x:.2f}",
    "| step | auc |\n| {i} | {x:.2f} |",
]


@pytest.mark.parametrize("seed", range(10))
def test_bulk_reading_gives_what_reading_each_line_gives(write, monkeypatch, seed):
    draw = random.Random(seed)
    forms = draw.choices(FORMS, [draw.random() ** 3 for _ in FORMS], k=2000)
    lines = (f.format(i=i, k=draw.randint(1, 3), x=draw.random()) for i, f in enumerate(forms))
    log = write("log", "\n".join(lines))

    def read():
        readings = scan.scan(log, "log")
        return (
            readings.withheld,
            readings.from_bars,
            {
                name: (s.values, s.steps.tobytes(), s.first_line, s.line, s.text, s.split)
                for name, s in readings.series.items()
            },
        )

    in_bulk = read()
    monkeypatch.setattr(scan, "_LONGEST_SHAPE", -1)
    assert in_bulk == read()


def test_the_best_step_of_a_long_log_survives(run):
    text = "".join(f"step {i} acc={0.9 if i == 12_347 else 0.5}\n" for i in range(LINES))
    curve = run(text).curves["acc"]
    assert curve.steps[curve.values.index(0.9)] == 12_347
