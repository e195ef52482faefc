import csv
import io
import json
import math

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt
from rich.cells import cell_len

from seedrun.commands import output as command_output
from seedrun.errors import SeedrunError
from seedrun.render import formats
from seedrun.render.text import plain
from tests.made_results import AWKWARD, BASE, GAIN, NOISE, awkward_report, made, report_of
from tests.simulated_looks import design_of

TEXT_FORMATS = [form for form in formats.FORMATS if form != "html"]


@pytest.fixture(autouse=True)
def narrow_pipe(monkeypatch):
    monkeypatch.setenv("COLUMNS", "80")
    monkeypatch.delenv("FORCE_COLOR", raising=False)


def text(report, form="table", per_seed=False):
    return formats.render(report, form, formats.View(per_seed))


def test_the_terminal_report_has_the_summary_the_difference_and_each_seed():
    lines = text(report_of(made("a", acc=BASE), made("b", acc=GAIN))).splitlines()
    assert lines[0] == "acc (higher is better)"
    assert lines[2].startswith(" a     5   0.912 ± 0.004   [0.907, 0.917]   0.908   ")
    assert lines[2].count("●") + 2 * lines[2].count("◉") == 5
    assert "   +0.009 ± 0.003   [+0.005, +0.013]   p = 0.003   better, on 5 of 5 seeds" in lines
    assert "   seed 0 +0.011   1 +0.005   2 +0.009   3 +0.013   4 +0.007" in lines


@pytest.mark.parametrize("per_seed", [False, True])
@pytest.mark.parametrize(
    ("experiments", "tasks", "copies"), [(2, 1, 1), (2, 1, 100), (12, 1, 1), (2, 3, 1), (7, 9, 1)]
)
def test_everything_fits_80_columns(experiments, tasks, copies, per_seed):
    results = [
        made(
            f"학습-resnet50-lr-0.001-batch-256-mixup-{i}",
            f"a-task-with-a-long-name-{task}" if tasks > 1 else None,
            reward=[(v + i / 100) * 1e4 for v in (BASE, GAIN)[i % 2] * copies],
            loss=NOISE * copies,
        )
        for i in range(experiments)
        for task in range(tasks)
    ]
    output = text(report_of(*results), per_seed=per_seed)
    assert max(map(cell_len, output.splitlines())) <= 80
    assert all(own.name in output for own in results)


@pytest.mark.parametrize("form", TEXT_FORMATS)
def test_every_format_shows_findings_missing_seeds_and_the_scope(form):
    sides = made("a", acc=BASE), made("b", acc=GAIN[:4], absent={4: "failed"})
    output = " ".join(text(report_of(*sides, allow_missing=True), form).split())
    assert "missing-seeds" in output and "4 of 5" in output and "on this data" in output


def test_a_finding_is_shown_once_for_all_metrics_and_experiments():
    diverged = [*BASE, math.nan]
    results = [made(name, acc=[*BASE, 0.9], loss=diverged, ppl=diverged) for name in "ab"]
    output = " ".join(text(report_of(*results)).split())
    assert output.count("non-finite") == 1
    assert "a and b: ppl is nan for seed 5." in output and "The same holds for loss." in output


@settings(max_examples=150)
@given(
    st.dictionaries(
        st.tuples(st.sampled_from("abc"), st.sampled_from([None, None, "x", "y"])),
        st.dictionaries(
            st.sampled_from(["acc", "loss", "quux"]),
            st.lists(st.floats() | st.sampled_from([0, 1, 0.5, math.nan]), min_size=1, max_size=5),
        ),
        min_size=1,
        max_size=5,
    ),
    st.booleans(),
    st.sampled_from([{}, {"margin": 0.1}, {"require": "better", "metrics": ["acc"]}]),
)
@pytest.mark.filterwarnings("error")
def test_any_numbers_give_a_report_in_every_format(table, lenient, options):
    results = [made(name, task, **metrics) for (name, task), metrics in table.items()]
    try:
        report = report_of(*results, allow_missing=lenient, **options)
    except SeedrunError:
        return
    assert all(summary.n > 1 for summary in report.summaries)
    assert report.summaries or report.findings
    outputs = {form: text(report, form) for form in TEXT_FORMATS}
    assert '"nan"' not in json.dumps(json.loads(outputs["json"])["comparisons"])


@pytest.mark.parametrize("form", TEXT_FORMATS)
def test_no_control_character_gets_through(form):
    assert "\x1b" not in text(awkward_report(), form)


@pytest.mark.parametrize("per_seed", [False, True])
@pytest.mark.parametrize("tasks", [(None,), AWKWARD[:2]])
def test_names_stay_text_in_markdown(tasks, per_seed):
    parser = MarkdownIt().enable(["table", "strikethrough"])
    blocks = parser.parse(text(awkward_report(tasks=tasks), "markdown", per_seed))
    assert not any("list" in block.type or "html" in block.type for block in blocks)
    inline = [token for block in blocks for token in block.children or ()]
    assert {t.type for t in inline} <= {"text", "strong_open", "strong_close", "hardbreak"}
    assert {t.content.replace("\u2060", "") for t in inline} >= set(map(plain, AWKWARD))


def test_csv_keeps_every_digit_and_no_formula():
    report = awkward_report()
    rows = list(csv.DictReader(io.StringIO(text(report, "csv"))))
    means = [float(row["value"]) for row in rows if row["kind"] == "summary"]
    assert means == [summary.mean for summary in report.summaries]
    assert sum(row["kind"] == "seed" for row in rows) == 29
    assert "'=1+1" in {row["experiment"] for row in rows}


def test_the_methods_sentence_states_seeds_test_and_what_the_sign_means():
    sides = made("a", acc=BASE), made("b", acc=GAIN), made("c", acc=NOISE)
    sentence = text(report_of(*sides), "methods")
    for words in "5 seeds (0-4)", "sample standard deviation", "paired t-test", "Holm":
        assert words in sentence


def test_without_the_plot_extra_the_error_names_it(monkeypatch):
    monkeypatch.setattr(command_output, "find_spec", lambda name: None)
    with pytest.raises(SeedrunError, match="plot extra"):
        command_output.require_plot_extra()


@pytest.mark.parametrize("form", ["table", "markdown", "latex"])
@pytest.mark.parametrize("candidates", [1, 4])
def test_the_interval_of_a_look_is_headed_by_its_own_level(form, candidates):
    terms = design_of((5, 10), candidates).terms
    results = [
        made(name, acc=BASE if name == terms.baseline else GAIN, loss=NOISE) for name in terms.names
    ]
    for own in results:
        own.plan = terms
    report = report_of(*results)
    level = f"{100 * (1 - report.comparisons[0].look.level):.4g}% CI"
    lines = text(report, form).replace("\\%", "%").splitlines()
    assert any(level in line for line in lines)
    assert not any("difference" in line and "95% CI" in line for line in lines)
