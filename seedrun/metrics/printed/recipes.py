"""Lines of a known shape, read many at a time. Their values lie at fixed places."""

from array import array
from collections.abc import Callable, Iterable, Sequence
from itertools import compress
from operator import itemgetter

from seedrun.metrics.series import NO_STEP, Series

_DIGITS = frozenset("0123456789")


class Recipe:
    """What a line fed, which every line with its shape and its marks will feed too."""

    __slots__ = ("is_bar", "marks", "places", "step")

    def __init__(
        self,
        places: Iterable[tuple[Series, slice]] = (),
        step: slice | None = None,
        marks: Callable[[str], object] | None = None,
        *,
        is_bar: bool = False,
    ) -> None:
        self.places, self.step, self.marks, self.is_bar = dict(places), step, marks, is_bar


NOTHING = Recipe()


def make_recipe(
    text: str,
    places: Sequence[tuple[Series, slice]],
    step: slice | None,
    labels: Iterable[slice],
    *,
    is_bar: bool = False,
) -> Recipe | None:
    """None unless `float` reads each value and no series is fed twice."""
    try:
        for place in filter(None, [step, *(place for _, place in places)]):
            float(text[place])
    except ValueError:
        return None
    # A shape hides the digits that tell `top1` from `top5`.
    marks = [label for label in labels if not _DIGITS.isdisjoint(text[label])]
    recipe = Recipe(places, step, itemgetter(*marks) if marks else None, is_bar=is_bar)
    return recipe if len(recipe.places) == len(places) else None


def follow(run: list[Recipe], texts: list[str], first: int, bar_lines: dict[Series, int]) -> None:
    """Read consecutive lines, each by its recipe. `first` is the number of the first."""
    feeders: dict[Series, dict[Recipe, slice]] = {}
    distinct = dict.fromkeys(run)
    for recipe in distinct:
        for series, place in recipe.places.items():
            feeders.setdefault(series, {})[recipe] = place
    groups: dict[tuple[Recipe, ...], list[Series]] = {}
    for series, places in feeders.items():
        groups.setdefault(tuple(places), []).append(series)
    for kinds, fed in groups.items():
        recipes, lines, last = run, texts, first + len(run) - 1
        if len(kinds) < len(distinct):
            chosen = list(map(feeders[fed[0]].__contains__, run))
            recipes, lines = list(compress(run, chosen)), list(compress(texts, chosen))
            last -= chosen[::-1].index(True)
        steps = _steps(kinds, recipes, lines)
        for series in fed:
            places, pairs = feeders[series], zip(lines, recipes, strict=True)
            series.extend(array("d", [float(line[places[r]]) for line, r in pairs]), steps, last)
            series.text = lines[-1].encode()
            if recipes[-1].is_bar:
                bar_lines[series] = last


def _steps(kinds: Sequence[Recipe], recipes: list[Recipe], lines: list[str]) -> array[float]:
    if not any(kind.step for kind in kinds):
        return array("d", [NO_STEP]) * len(lines)
    pairs = zip(lines, recipes, strict=True)
    return array("d", [float(line[each.step]) if each.step else NO_STEP for line, each in pairs])
