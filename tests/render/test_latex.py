import re
import shutil

import pytest

from seedrun.render.formats import View, latex
from tests.made_results import AWKWARD, BASE, GAIN, NOISE, awkward_report, made, report_of

PAPER = r"""
\documentclass{article}
\usepackage{booktabs}
\begin{document}
\input{tables}
\end{document}
"""


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="pdflatex is not installed")
@pytest.mark.parametrize("tasks", [(None,), AWKWARD[2:]])
def test_awkward_names_compile_and_stay_text(folder, tasks):
    folder.write("paper.tex", PAPER)
    folder.write(
        "tables.tex", latex.render(awkward_report(tasks=tasks), View(per_seed=True)).encode()
    )
    folder.run("pdflatex", "-halt-on-error", "-no-shell-escape", "paper.tex", text=False)
    if shutil.which("pdftotext"):
        printed = folder.run("pdftotext", "paper.pdf", "-").stdout
        assert "& 50% #1 $x" in printed and r"\relax" in printed and "[link]" in printed


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="pdflatex is not installed")
def test_long_names_fit_the_page(folder):
    name = "finetune-per_device_train_batch_size-16-eb65c"
    report = report_of(made(f"{name}a", acc=BASE), made(f"{name}b", acc=NOISE))
    folder.write("paper.tex", PAPER)
    folder.write("tables.tex", latex.render(report, View(per_seed=True)))
    assert "Overfull" not in folder.run("pdflatex", "-halt-on-error", "paper.tex").stdout


@pytest.mark.parametrize(
    ("baseline", "candidate", "bold"), [(BASE, GAIN, ["b"]), (GAIN, BASE, ["a"]), (BASE, NOISE, [])]
)
def test_bold_only_where_the_verdict_supports_it(baseline, candidate, bold):
    sides = made("a", acc=baseline, loss=GAIN), made("b", acc=candidate, loss=BASE)
    assert (
        re.findall(r"^(\w) &.*textbf", latex.render(report_of(*sides), View()), re.MULTILINE)
        == bold
    )
