"""What the text before a number says about it. Digits in this text are all 0."""

import re
from functools import lru_cache
from typing import NamedTuple

from seedrun.metrics import names
from seedrun.metrics.names import word_set

LONGEST_LEAD = 160
_MOST_WORDS = 10

_WRAPPER = r"(?:tensor|array|Array|(?:np|numpy|jnp)\.float0*|tf\.Tensor)\("
_LINK = re.compile(
    rf"""(?: (?P<sign>(?:["']|\*\*|(?<=[^\W\d])\.(?=\s*+[:=]))?
                  \s*+(?:[:：]=?|(?<![=<>!])=>?|->|→)\s*+)
           | \s++(?P<verb>is|was|of)\s++
           | \s++ )
        (?:{_WRAPPER}|["'$])?\[?\Z""",
    re.VERBOSE,
)
# `\w` lacks accents that stand alone, and the vowel signs of Indic scripts and Thai.
_LETTER = r"[\w\u0300-\u036f\u0900-\u0dff\u0e31-\u0e4e]"
_WORD = rf"{_LETTER}++(?:(?:[-/@^+.]| @(?=0)|(?<=0):(?=0)){_LETTER}++)*+"
_BRACKET = r" ?\([^()=,]{1,24}\)|\[[\w.:@-]{1,24}\]"
_LABEL = re.compile(rf"{_WORD}(?:(?:'s)? {_WORD}|{_BRACKET})*+")
_FILLER = re.compile(
    r"(?:(?:INFO|DEBUG|WARNING|[Tt]he|and|with|an?|m?s|[kM]|sec|it/s|s/it|[0:.,/-]+\S{0,8}) )*"
)
_HEADING = re.compile(r"(?:^|[|\]:] ?| - |\[)([^\W\d][\w ()-]{0,30}?) ?[:\]] *$")
_AT = "(?:at|after|on|for|in)"
_STEP = "(?:epoch|step|iter|iteration|episode|round)"
_WHEN = re.compile(rf"(?<=\w) {_AT} (?:{_STEP} 0++|0++ {_STEP}s?)$", re.IGNORECASE)
# What a value was averaged over is no part of its name: `Evaluation over 10 episodes`.
EXTENT = r"(?<=\w) (?:over|across|of|for|in|on)(?: the)?(?: last)? (0++) [^\W\d]+s"
_EXTENT = re.compile(rf"{EXTENT}$")
_NOT_A_LABEL = re.compile(r"\.(?:py|cc|cpp|c|h|go|rs|jl|r|js)$|^0+-00-00|^(?:info|debug|root)$")
_AFTER_TRAINING = re.compile(
    r"(?i)\b(?:after|finished|done|end of) training|\btraining (?:is )?(?:done|comp|fini|end|stop)"
)
_OPEN_END = re.compile(r"[^\W0][-(\[]$|\b(?:top|at|@) $")
_WRAPPED = re.compile(rf"(?i){_WRAPPER}\[?$")
# `Accuracy on the 10000 test images`, `Loss after epoch 3`
_QUALIFIED = re.compile(rf" (?:the|on|after|{_AT} {_STEP}) $")
_NO_CONTEXT = word_set(
    """info debug warning error critical root main final result results done summary metrics
    finished complete completed after end rank stdout stderr log wandb"""
)
# These make it a sentence about something else: `loss improved from 0.5`.
_PROSE = word_set("to from by at than in for with on and or after below above over not the")
_CHANGES = word_set("improved improve decreased increased dropped")


class Lead(NamedTuple):
    name: str = ""
    start: int = 0
    end: int = 0
    # The `:` or `=` that joins label and number, with its spaces. Empty for a space or a verb.
    sign: str = ""
    is_measure: bool = False
    context: str = ""
    step_rank: int | None = None
    # The number is itself part of a label, as in `top-1`.
    inside_label: bool = False
    has_extent: bool = False


@lru_cache(maxsize=4096)
def read_lead(text: str) -> Lead:
    if _runs_on(text):
        return Lead(inside_label=True)
    link = _LINK.search(text, max(0, len(text.rstrip()) - 60))
    head = text[: link.start()].rstrip() if link else text
    labels = list(_LABEL.finditer(head)) if link else []
    if not link or not labels or labels[-1].end() != len(head):
        return Lead(context=split_in(head))
    head = _WHEN.sub("", head)
    extent = _EXTENT.search(head)
    if extent and not _runs_on(head[: extent.start(1)]):
        head = head[: extent.start()]
    start = _label_start(head, labels[-1].start())
    name = names.normalise(head[start:])
    is_measure = has_measure(name)
    rank = names.step_rank(name)
    if rank is None and not (link["sign"] and is_measure):
        rank = names.step_rank(head.split()[-1].lower())
    if rank is not None:
        return Lead(context=split_in(head), step_rank=rank)
    if not (is_measure or link["sign"] or is_on_held_out(name)) or not _is_label(name, link):
        name = ""
    context = split_in(head) or _heading(head[:start])
    sign = link["sign"] or ""
    return Lead(name, start, len(head), sign, is_measure, context, has_extent=bool(extent))


def context_in(text: str) -> str:
    """What sets the values after this text apart from others with the same labels."""
    text = text[-LONGEST_LEAD:]
    return split_in(text) or _heading(text)


def _runs_on(text: str) -> bool:
    tail = text[-24:].lower()
    if _OPEN_END.search(tail):
        return not _WRAPPED.search(tail)
    return bool(_QUALIFIED.search(tail)) and has_measure(text)


def is_on_held_out(name: str) -> bool:
    """In `test rse 0.41` the place says that it is a result, although the word is unknown."""
    first, *rest = name.split("_")
    return len(rest) == 1 and names.split(first) in ("test", "val") and names.role(name) == "result"


def has_measure(shape: str) -> bool:
    """A shape has `f0` and `r^0` for `f1` and `r^2`."""
    shape = shape.lower()
    if "r0" in shape or "r^" in shape:
        shape = re.sub(r"\br\^?0", "r2", shape)
    return names.is_measure(shape.replace("0", "1"))


def _label_start(head: str, start: int) -> int:
    """Past a log level, an article, or the value of an earlier pair: `model=mlp acc=0.9`."""
    if head[:start].endswith("=") and " " in head[start:]:
        start = head.index(" ", start) + 1
    filler = _FILLER.match(head, start)
    return filler.end() if filler else start


def _is_label(name: str, link: re.Match[str]) -> bool:
    parts = name.split("_")
    if not re.search(r"[^\W\d_]", name) or len(parts) > _MOST_WORDS or _NOT_A_LABEL.search(name):
        return False
    if not _CHANGES.isdisjoint(parts):
        return False
    if link["sign"]:
        return True
    # Without a sign, prose and file names would pass, so the label must be a known one.
    if has_measure(parts[-1]):
        return True
    is_phrase = link["verb"] in ("is", "was") or (not link["verb"] and _PROSE.isdisjoint(parts))
    return is_phrase and len(parts) <= 6


def split_in(text: str) -> str:
    """The data that the values after this text were measured on, if it says."""
    if not names.split(text):
        return ""
    # What follows `Training finished` is seldom measured on the training data.
    text = _AFTER_TRAINING.sub("", text)
    # A logger's or file's name, such as `train.py`, says nothing about the data.
    plain = [token for token in text.split() if "." not in token.rstrip(".")]
    return next(filter(None, map(names.split, reversed(plain))), "")


def _heading(text: str) -> str:
    heading = _HEADING.search(text) if text.rstrip().endswith((":", "]")) else None
    if not heading or "0" in heading[1] or not _NO_CONTEXT.isdisjoint(names.words(heading[1])):
        return ""
    is_step = any(names.step_rank(word) is not None for word in names.words(heading[1]))
    return "" if is_step and re.search(r"\d", heading[1]) else names.normalise(heading[1])
