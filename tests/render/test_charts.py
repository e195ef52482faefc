import re

import matplotlib.style
import pytest
from matplotlib.figure import Figure

from seedrun.render import figures
from seedrun.render.charts import charts_of
from tests.made_results import BASE, GAIN, made, report_of


def test_long_names_do_not_overlap_under_the_slopes():
    name = "finetune-learning_rate-3e-4-30d35"
    report = report_of(made(f"{name}a", acc=BASE), made(f"{name}b", acc=GAIN))
    *_, slopes = charts_of(report)
    with matplotlib.style.context(figures.STYLE):
        figure = Figure((figures.WIDTH, figures.LEAST_HEIGHT))
        slopes.draw(axes := figure.add_subplot())
        figure.draw_without_rendering()
    left, right = (label.get_window_extent() for label in axes.get_xticklabels())
    assert not left.overlaps(right)


def test_a_letter_that_the_usual_font_lacks_comes_from_another(capfd):
    # matplotlib's STIX fonts have it, so this needs none of the system's.
    report = report_of(made("a\N{ASTERISM}\N{BOTTOM PARENTHESIS}", acc=BASE))
    fonts = set(re.findall(rb"/FontName /(?:\w+\+)?([\w-]+)", figures.report_file(report, ".pdf")))
    assert b"DejaVuSans" in fonts and len(fonts) > 1
    assert not capfd.readouterr().err


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(("suffix", "is_named"), [(".png", True), (".svg", False)])
def test_a_letter_that_no_font_has_is_named(capfd, suffix, is_named):
    unassigned = "\U000c1234"
    figures.report_file(report_of(made(f"a{unassigned}", acc=BASE)), suffix)
    assert (f"has {unassigned}." in capfd.readouterr().err) == is_named
