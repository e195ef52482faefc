"""Numbers and labels as people and programs write them."""

import re
import unicodedata

# Julia prints a Float32 as `0.93f0`, `8.4f-5` or `NaN32`.
_JULIA = r"\d+\.\d+f-?\d{1,2}\b|(?:NaN|Inf)\d\d\b"
NUMBER = rf"[-+−]?(?:{_JULIA}|(?:\d+(?:\.\d+)?|\.\d+)(?:[eE][-+]?\d+)?|(?i:nan|inf(?:inity)?)\b)"
_IS_JULIA = re.compile(rf"-?(?:{_JULIA})").fullmatch
# How spreadsheets, R and pandas write a cell that has no value.
_BLANKS = frozenset(["", "-", "--", "–", "—", "na", "n/a", "#n/a", "<na>", "none", "null"])
# By decimal mark.
_GROUPED = {
    ".": re.compile(r"[-+]?[1-9]\d{0,2}(?:[, ']\d{3})+(?!\d)"),
    ",": re.compile(r"[-+]?[1-9]\d{0,2}(?:[. ']\d{3})+(?!\d)"),
}
_LIST = re.compile(
    r"\s*+(?:\[[^\d]*+\d.*\]|\([^,]*+,[^\d]*+\d.*\)|(?:tensor|array)\(\[.*\))\s*", re.S
)
# What `csv.writer` makes of a tensor of one number.
_WRAPPED = re.compile(r"(?:tensor|array|np\.\w+)\(\[?([-+\w.]+)\]?(?:, \w+=[^()]*)?\)").fullmatch
_TIDY = str.maketrans("−–’", "--'")


def is_blank(cell: str) -> bool:
    return cell.strip().lower() in _BLANKS


def is_list(cell: str) -> bool:
    """Of numbers, as Python, NumPy or JSON writes one."""
    return bool(_LIST.fullmatch(cell))


def essence(label: str) -> str:
    """The same for spellings that differ only in letter case, width or a closing full stop."""
    visible = "".join(filter(str.isprintable, label))
    return unicodedata.normalize("NFKC", visible).casefold().rstrip(".")


def parse_number(cell: str, decimal: str = ".") -> float | None:
    """The number in a cell, or None. `93.5%` is 93.5, and thousands may be grouped."""
    if (number := _plain_number(cell, decimal)) is not None:
        return number
    text = cell if cell.isascii() else unicodedata.normalize("NFKC", cell).translate(_TIDY)
    text = text.strip().removeprefix("'").removesuffix("%").rstrip()
    if wrapped := _WRAPPED(text):
        return _plain_number(wrapped[1], ".")
    if _IS_JULIA(text):
        return float(text.replace("f", "e") if "." in text else text[:-2])
    if grouped := _GROUPED[decimal].match(text):
        text = re.sub(r"[,. ']", "", grouped[0]) + text[grouped.end() :]
    return None if text == cell else _plain_number(text, decimal)


def _plain_number(text: str, decimal: str) -> float | None:
    if "_" in text or (decimal == "," and "." in text):
        return None
    try:
        return float(text.replace(decimal, "."))
    except ValueError:
        return None


def is_number(cell: str) -> bool:
    """With either decimal mark."""
    return parse_number(cell) is not None or parse_number(cell, ",") is not None


def decimal_mark(cell: str) -> str | None:
    """The decimal mark that a cell can only be read with. `1,234` could have either."""
    marks = [mark for mark in ".," if parse_number(cell, mark) is not None]
    return marks[0] if len(marks) == 1 else None
