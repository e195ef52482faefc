import html
import json
import os
import re
import shutil

import pytest

from seedrun.render import formats
from seedrun.render.text import plain
from tests.made_results import AWKWARD, BASE, GAIN, awkward_report, made, report_of

pytestmark = pytest.mark.needs("matplotlib", "jinja2")

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
FLAGS = [
    "--headless",
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]
# The report allows no script, so a page around it does the looking, at a phone's width.
INSPECTOR = """
<meta charset="utf-8"><pre id="seen"></pre>
<iframe width="400" srcdoc="{report}" onload="
  const page = this.contentDocument;
  seen.textContent = JSON.stringify({{
    text: page.body.innerText,
    images: [...page.images].map(image => [image.alt, image.naturalWidth]),
    foreign: page.querySelectorAll('script, a, link, iframe, img:not([src^=data])').length,
    overflow: page.documentElement.scrollWidth - page.documentElement.clientWidth,
  }})"></iframe>
"""


@pytest.mark.skipif(not CHROMIUM, reason="Chromium is not installed")
@pytest.mark.parametrize(
    ("tasks", "chart"), [((None,), "Each seed in both"), ("xy", "Performance profile with 95% CI")]
)
def test_the_page_in_chromium(folder, tasks, chart):
    report = formats.render(awkward_report(3, tasks), "html", formats.View())
    page = folder.write("page.html", INSPECTOR.format(report=html.escape(report)).encode())
    flags = [
        *FLAGS,
        f"--user-data-dir={folder.root}/profile",
        *["--no-sandbox"] * (not os.geteuid()),
    ]
    dom = folder.run(CHROMIUM, *flags, "--dump-dom", page.as_uri()).stdout
    seen = json.loads(html.unescape(re.search('<pre id="seen">(.*?)</pre>', dom, re.DOTALL)[1]))
    assert (seen["foreign"], seen["overflow"]) == (0, 0)
    assert chart in dict(seen["images"]) and all(width for _, width in seen["images"])
    for words in *AWKWARD[:3], "few-seeds", "on this data":
        assert plain(words) in seen["text"]


def test_names_stay_text_in_a_figure():
    from xml.etree import ElementTree

    from seedrun.render import figures

    drawn = ElementTree.fromstring(figures.report_file(awkward_report(), ".svg"))
    assert {AWKWARD[0], AWKWARD[-1]} <= set(drawn.itertext())


@pytest.mark.parametrize(("suffix", "start"), [(".pdf", b"%PDF"), (".PNG", b"\x89PNG")])
def test_a_figure_is_the_same_every_time(suffix, start):
    from seedrun.render import figures

    report = report_of(made("$a$", acc=BASE), made("b", acc=GAIN))
    first, second = (figures.report_file(report, suffix) for _ in range(2))
    assert first.startswith(start) and first == second
