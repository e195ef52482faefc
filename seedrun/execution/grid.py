"""A search: one experiment for each combination of values."""

import itertools
import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import replace

import msgspec

from seedrun.errors import SeedrunError
from seedrun.execution.experiment import Experiment, new_sweep
from seedrun.execution.naming import derive_name
from seedrun.seeds import MOST_SEEDS

MOST_CONFIGURATIONS = 1000

type Grid = Mapping[str, Sequence[str]]


def parse_grid(texts: Sequence[str]) -> dict[str, list[str]]:
    """From `lr=0.1,0.01`, one text a name."""
    grid: dict[str, list[str]] = {}
    for text in texts:
        name, equals, values = text.partition("=")
        if not equals:
            raise SeedrunError(f"--grid {text} has no values; write it like --grid lr=0.1,0.01.")
        if name in grid:
            raise SeedrunError(f"--grid names {name} twice; give all its values in one list.")
        grid[name] = [value.strip() for value in values.split(",")]
    return grid


def configurations(base: Experiment, grid: Grid, seeds: list[int]) -> list[Experiment]:
    _check(base, grid, len(seeds))
    points = (dict(zip(grid, values, strict=True)) for values in itertools.product(*grid.values()))
    return [_configuration(base, point, seeds) for point in points]


def _check(base: Experiment, grid: Grid, seeds: int) -> None:
    for name, values in grid.items():
        if name in ("seed", "dir") or not re.fullmatch(r"[A-Za-z_][\w.-]*", name):
            raise SeedrunError(f"{name!r} cannot be searched over; use a name such as lr.")
        if not values or not all(values) or len(set(values)) < len(values):
            raise SeedrunError(f"The grid's {name} has an empty or repeated value; give each once.")
        if not any(f"{{{name}}}" in word for word in base.template):
            raise SeedrunError(
                f"The command has no {{{name}}} to fill; add, say, --{name} {{{name}}}."
            )
    count = math.prod(map(len, grid.values()))
    if count > MOST_CONFIGURATIONS or count * seeds > MOST_SEEDS:
        raise SeedrunError(
            f"The grid has {count:,} configurations and {count * seeds:,} runs, and the limits are"
            f" {MOST_CONFIGURATIONS:,} and {MOST_SEEDS:,}; search fewer values at a time."
        )


def _configuration(base: Experiment, point: dict[str, str], seeds: list[int]) -> Experiment:
    placeholder = re.compile(rf"\{{({'|'.join(map(re.escape, point))})\}}")

    def filled(words: list[str]) -> list[str]:
        return [placeholder.sub(lambda match: point[match[1]], word) for word in words]

    options = msgspec.structs.replace(base.options, metrics_file=filled(base.options.metrics_file))
    experiment = replace(
        base,
        template=filled(base.template),
        options=options,
        sweep=new_sweep(seeds),
        purpose="search",
    )
    experiment.labels = experiment.secrets.mask_within(point)
    described = [base.name, *itertools.chain(*experiment.labels.items())]
    words = experiment.masked(experiment.template) if base.name_derived else described
    experiment.name, experiment.name_derived = derive_name(words), True
    return experiment
