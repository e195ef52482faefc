"""Bundles and reports that seedrun wrote. They are known by their start, so in any clone."""

import os
import re
from collections import Counter
from collections.abc import Iterable
from pathlib import Path

from seedrun.capture.file_kinds import is_written_by_hand

# A repository may track a whole data set, which is not worth opening.
MOST_OPENED = 1000
_START_BYTES = 2048
# Markdown, LaTeX and PDF are documents anyway.
_STARTS = (
    rb'\{\s*"bundle":\s*"seedrun"',
    rb'\{\s*"format":\s*\d+,\s*"scope":\s*"Verdicts hold over seeds',
    rb"kind,experiment,baseline,metric,task,seed,",
    rb"seedrun report\r?\n",
    rb"<!doctype html>.*seedrun report</title>",
    rb"<\?xml.*<dc:title>seedrun</dc:title>",
    rb"\x89PNG.*Software\0seedrun",
)


def written_by_seedrun(root: Path, names: Iterable[str]) -> set[str]:
    candidates = [name for name in names if not is_written_by_hand(name)]
    # Those near the top and in small folders come first, since reports lie there.
    crowds = Counter(name.partition("/")[0] for name in candidates)
    candidates.sort(key=lambda name: (crowds[name.partition("/")[0]], name.count("/")))
    return {name for name in candidates[:MOST_OPENED] if _is_own(f"{root}/{name}")}


def _is_own(path: str) -> bool:
    if not (os.path.isfile(path) and os.access(path, os.R_OK)):
        return False
    with open(path, "rb", buffering=0) as file:
        return bool(re.match(b"|".join(_STARTS), file.read(_START_BYTES), re.DOTALL))
