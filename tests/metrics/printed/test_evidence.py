"""What a value's line and heading say about it."""

import pytest

from seedrun.metrics.printed.scan import scan


@pytest.mark.parametrize(
    ("text", "line", "split"),
    [
        ("Test set results: loss= 0.7 acc= 0.81", "Test set results: loss= 0.7 acc= 0.81", "test"),
        ("Validation\n  acc: 0.81", "  acc: 0.81", "val"),
        ("split=test acc=0.81", "split=test acc=0.81", "test"),
        ("\r1/2 acc=0.5\r2/2 acc=0.81", "2/2 acc=0.81", ""),
        ("| Test metric | value |\n| acc | 0.81 |\n| f1 | 0.5 |", "| acc | 0.81 |", "test"),
        ("Test\n acc   f1\n0.81  0.5", "0.81  0.5", "test"),
        ("test: {'acc': 0.81}", "test: {'acc': 0.81}", "test"),
        ('{\n "acc": 0.81,\n "f1": 0.5\n}', ' "acc": 0.81,', ""),
    ],
)
def test_line_and_split(write, text, line, split):
    series = scan(write("log", text), "log").series["acc"]
    assert (series.value, series.text.decode(), series.split) == (0.81, line, split)


def test_first_and_last_line(write):
    text = "hello\n" + "".join(f"step {i} loss=0.5\n" for i in range(5000))
    series = scan(write("log", text), "log").series["loss"]
    assert (series.first_line, series.line, series.text) == (2, 5001, b"step 4999 loss=0.5")
