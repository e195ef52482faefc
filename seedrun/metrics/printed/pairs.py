"""Labels and numbers on one line: `loss: 0.3`, `acc=91%`, `val loss 1.74`.

The rules see a line's shape, in which every digit is 0, so each kind of line is parsed once.
"""

import re
from collections.abc import Callable
from typing import NamedTuple

from seedrun.metrics import names
from seedrun.metrics.printed.labels import EXTENT, LONGEST_LEAD, Lead, has_measure, read_lead
from seedrun.metrics.records.cells import NUMBER, parse_number

type Read = Callable[[str], float | None]


class Pair(NamedTuple):
    # Where the label and the value lie in the line.
    label: slice
    value: slice
    read: Read
    # What else on the line tells this metric from another with its label: `train`, `svm`.
    context: str


class Line(NamedTuple):
    pairs: list[Pair]
    step: slice | None = None
    # What the whole line is about: `fold 2`, or the `svm` of `model=svm`.
    subjects: tuple[slice, ...] = ()
    is_bar: bool = False

    @property
    def labels(self) -> list[slice]:
        """All that goes into the names."""
        return [*self.subjects, *(pair.label for pair in self.pairs)]


_VALUE = re.compile(
    rf"""(?=[-+−.0nNiI])(?<![\w.@/^])
    (?: (?P<fraction>0++\ ?/\ ?0++)(?![./]0)
      | (?P<comma>[-+]?0++(?:,0++)++(?:\.0++)?)
      | {NUMBER}
      | (?P<none>None|null|N/A|n/a)\b )""",
    re.VERBOSE,
)
# A hash or UUID: a word of eight or more hexadecimal digits, with both figures and letters.
HASH = re.compile(r"[\da-f](?<![\w.].)(?=\d*+[a-f-])(?=[a-f]*+\d)[\da-f]{7}[\da-f-]*+(?![\w.])")
# What may join a label to its number. The colons of a clock time do not.
_SIGN = re.compile(r"[:：=>→](?!00:00)(?<!00:00:)")
_CONTINUES = re.compile(
    r"""\w | [.:,-]0 | /                        # a word, version, time, range or rate
    | (?<!\.0)(?<!\.00)%\|                      # a progress bar
    | \ ?[KMBGT]i?B?\b(?![:=-]) | \ ?[x×*]\ ?0  # a size
    | %?(?:,|\ /|\ -+>|\ →)?\ *+[-+]?0++\.0++%?(?![\w/])  # the first of several values""",
    re.VERBOSE,
)
# The 0.95 of `mAP@0.5:0.95: 0.41`.
_RANGE_END = re.compile(r"(?<=0:)0++\.0++(?:[)\]]? ?[:=]| ++0++\.0)")
_UNIT = re.compile(r"(?:s|ms|dB|f|pt)\b(?!/)")
_DURATION = re.compile(r"(?:[mun]?s|m|h)(?![^\W\d])")
# XGBoost's cross-validation prints a mean and its spread as `0.98+0.003`.
_SPREAD = re.compile(r"\+0++\.0++(?![\w.])")
# The first term of a formula: `7.63 x^1`, `2.0 x + 1.0`, `0.5 + 0.3 * x`.
_TERM = re.compile(
    r" ?\*? ?[a-rt-z](?:\^|\*\*|[²³]| [-+] ?0)| ?\* ?[a-z]| [-+] 0[0.]*+ ?\*? ?[a-z]\b"
)
_EXTENT = re.compile(rf"{EXTENT} ?[:=]")
_RUNNING_MEAN = re.compile(rf" *+\( *+({NUMBER}) *+\)")
_BATCH_COUNTER = re.compile(r"0/ *0+[ \])]")
_SHARE = re.compile(rf" *+= *+({NUMBER})")
_COUNTED = re.compile(r"(?: [^\W\d]++)++ *+(?:$|[,.])")
_BAR = re.compile(r"0%\||0(?:/\?|it)? \[00:|0[mun]?s/step|━━|ETA: |\[=*+>\.*+\]")
_BARE_STEP = re.compile(r"\[ *(0+)\]\t|(0+):\t")
_SUBJECT = re.compile(
    r"""\b(?: ((?:fold|class|task|client|cv)[ =:#]{1,2}0++)(?![.\w])
    | (?:model|method|dataset|task|split|phase|mode|env|classifier)[=:]\ ?([a-z][\w-]*+) )""",
    re.VERBOSE | re.IGNORECASE,
)
_CALL = re.compile(r"\b[A-Z]\w*+\((?:[^()]++|\([^()]*+\))*+\)")
_ADDRESS = re.compile(r"://|\.(?:ckpt|pth?|h0|hdf0|keras|pkl|safetensors|json|png|csv|npz)\b")
_NOISE = re.compile(
    r"""Warning\b | ^\[CV[]\ ] | \w(?:Error|Exception):\ \D | [\x00-\x08\x0e-\x1a]
    | ^Signif\.\ codes:
    | ^\s*+(?:File\ "|(?:raise|assert|return|def|if|for)\ .*[(:])
    | (?:Namespace|Config|Arguments|Args)\( | \ (?:--[a-z][\w-]*+[ =]\S++\ ++){2}
    | (?i:^\W*+(?:overriding|config\w*|args|arguments|options|settings|(?:hyper-?|h)param\w*)
      \ ?[:=])""",
    re.VERBOSE,
)


def parse_line(shape: str) -> Line | None:
    """The pairs of a line, or None if it has none."""
    if not (_SIGN.search(shape) or has_measure(shape) or ("0.0" in shape and names.split(shape))):
        return None
    if titled := _titled(shape):
        return titled
    if _ADDRESS.search(shape):
        shape = re.sub(r"\S+", lambda m: "~" * len(m[0]) if _ADDRESS.search(m[0]) else m[0], shape)
    pairs, step = _pairs(shape)
    if not pairs or is_noise(shape):
        return None
    if "(" in shape:
        pairs = _outside_calls(shape, pairs)
    found = _SUBJECT.finditer(shape, 0, 200)
    subjects = tuple(slice(*match.span(match.lastindex or 0)) for match in found)
    return Line(pairs, step, subjects, bool(_BAR.search(shape))) if pairs else None


def is_noise(text: str) -> bool:
    """A warning, traceback, command line, legend, dump of settings or one fit of a search."""
    return bool(_NOISE.search(text, 0, 400))


def _titled(shape: str) -> Line | None:
    """`Average Precision (AP) @[ IoU=0.50 | area=all ] = 0.571`: the bracket is in the name."""
    if "] =" not in shape:
        return None
    match = re.fullmatch(rf" *+([^\W0][^=\[]{{1,60}}\[[^\]]{{1,80}}\]) = ++({NUMBER}) *", shape)
    if not match:
        return None
    return Line([Pair(slice(*match.span(1)), slice(*match.span(2)), _unless_minus_one, "")])


def _pairs(shape: str) -> tuple[list[Pair], slice | None]:
    pairs = []
    steps: dict[int, slice] = {}
    if bare := _BARE_STEP.match(shape):
        steps[0] = slice(*bare.span(bare.lastindex or 0))
    context, start, position = "", 0, 0
    extents = {match.start(1) for match in _EXTENT.finditer(shape)}
    while number := _VALUE.search(shape, position):
        position = number.end()
        start = max(start, number.start() - LONGEST_LEAD)
        lead = read_lead(shape[start : number.start()])
        if (
            lead.inside_label
            or number.start() in extents
            or _RANGE_END.match(shape, number.start())
        ):
            continue
        context = lead.context or context
        if lead.step_rank is not None and not _DURATION.match(shape, position):
            done = number[0].partition("/")[0].rstrip()
            steps.setdefault(lead.step_rank, slice(number.start(), number.start() + len(done)))
        elif lead.name and (value := _value(shape, number, lead)):
            label = slice(start + lead.start, start + lead.end)
            pairs.append(Pair(label, *value, context))
            position = max(position, value[0].stop)
        start = position
    return pairs, steps[min(steps)] if steps else None


def _outside_calls(shape: str, pairs: list[Pair]) -> list[Pair]:
    """`Dropout(p=0.5)` holds no metric, but `Result(accuracy=0.9)` does."""
    outside = _CALL.sub(lambda call: " " * len(call[0]), shape)
    return [p for p in pairs if outside[p.value].strip() or names.is_measure(shape[p.label])]


def _value(shape: str, number: re.Match[str], lead: Lead) -> tuple[slice, Read] | None:
    start, end = number.span()
    if number["fraction"]:
        if share := _SHARE.match(shape, end):
            return slice(*share.span(1)), parse_number
        is_share = lead.is_measure or lead.name.endswith(("correct", "solved", "passed"))
        return (slice(start, end), _fraction) if is_share else None
    may_go_on = lead.sign and (_UNIT.match(shape, end) or _SPREAD.match(shape, end))
    if _CONTINUES.match(shape, end) and not may_go_on:
        return None
    if not lead.is_measure and _TERM.match(shape, end):
        return None
    # A bar writes `714ms` in one run and `1s82ms` in the next.
    if _DURATION.match(shape, end) and "." not in number[0] and names.role(lead.name) != "timing":
        return None
    if HASH.match(shape, start):
        return None
    if shape[start - 1] == "[" and not shape.startswith(("]", ".]"), end):
        return None
    if not number[0].strip("-+0") and not _is_whole_value(shape, end, lead):
        return None
    # Beside a batch counter, `0.9 (0.8)` is the last batch and the mean; elsewhere, a spread.
    if (mean := _RUNNING_MEAN.match(shape, end)) and _BATCH_COUNTER.search(shape, 0, 120):
        return slice(*mean.span(1)), parse_number
    return slice(start, end), _with_comma if number["comma"] else parse_number


def _is_whole_value(shape: str, end: int, lead: Lead) -> bool:
    """Most whole numbers count or number something: `[main:42]`, `using: 2 cores`, `Train: 3`."""
    if not lead.sign:
        return lead.is_measure and bool(re.match(r"%|\s*$|[,;]|\s*\|", shape[end : end + 40]))
    if lead.is_measure or lead.has_extent or shape.startswith("%", end):
        return True
    is_place = lead.sign == ":" and shape.startswith(("]", " -", "'", ")", ":"), end)
    is_split = lead.name.isalpha() and bool(names.split(lead.name))
    return not (is_place or is_split or _COUNTED.match(shape, end))


def _fraction(text: str) -> float | None:
    part, whole = map(float, text.split("/"))
    return part / whole if whole else None


def _with_comma(text: str) -> float | None:
    """`16,384` is grouped and `0,93` a decimal."""
    value = parse_number(text)
    return parse_number(text, ",") if value is None else value


def _unless_minus_one(text: str) -> float | None:
    """COCO's evaluator prints -1 where it had nothing to measure."""
    value = parse_number(text)
    return None if value == -1 else value
