"""What a plan's keys mean."""

import math
import os
import shlex
from dataclasses import dataclass
from itertools import count, pairwise
from pathlib import Path
from typing import Any

import msgspec

from seedrun.analysis.at import parse_at
from seedrun.analysis.checks.values import SEEDS_FOR_VERDICT
from seedrun.analysis.selection import directions_from
from seedrun.errors import SeedrunError, unknown
from seedrun.model.checksum import digest
from seedrun.model.ledger import Arm, Terms
from seedrun.model.options import RunOptions, SweepOptions
from seedrun.plan.keys import as_list, options_in, overlaid
from seedrun.plan.parse import parse
from seedrun.seeds import DEFAULT_SEEDS, format_seeds, parse_seeds

MOST_ARMS = 10_000
MOST_RUNS = 1_000_000
_SHELL_WORDS = {"&&", "||", "|", ";", "&", "<", ">", ">>", "2>", "2>&1"}


@dataclass
class Search:
    arm: Arm
    grid: dict[str, list[str]]
    seeds: list[int]
    metric: str | None


@dataclass
class Plan:
    path: Path
    terms: Terms
    sweep: SweepOptions
    search: Search | None

    @property
    def checksum(self) -> str:
        """Of what the plan means, so that comments, layout and order leave it as it is."""
        arms = sorted(self.terms.arms, key=lambda arm: (arm.name, arm.task or ""))
        terms = msgspec.structs.replace(self.terms, arms=arms)
        return digest(msgspec.json.encode(terms, order="sorted"))


def read_plan(path: Path) -> Plan:
    try:
        return _plan(path, parse(path))
    except SeedrunError as error:
        raise SeedrunError(f"{os.path.relpath(path)}: {error}") from None


def _plan(path: Path, keys: Any) -> Plan:
    shared = RunOptions(**options_in(keys, RunOptions, but="metric"))
    metric, is_pattern, _ = (keys.metric or "").partition("=")
    shared.metric = [keys.metric] if is_pattern else []
    if keys.margin is not None and not 0 <= keys.margin < math.inf:
        raise SeedrunError("margin takes a number of 0 or more, in the metric's units.")
    if keys.baseline is not None and keys.experiments and keys.baseline not in keys.experiments:
        raise SeedrunError(f"baseline: {unknown('experiment', keys.baseline, keys.experiments)}")
    _check_looks(keys)
    seeds = _plan_seeds(keys)
    terms = Terms(
        seeds=format_seeds(seeds),
        looks=keys.looks,
        metric=metric or None,
        directions=directions_from(as_list(keys.maximize), as_list(keys.minimize)),
        margin=keys.margin,
        at=None if keys.at is None else str(parse_at(keys.at)),
        baseline=keys.baseline or next(iter(keys.experiments), ""),
        held_out=None if keys.held_out is None else sorted(as_list(keys.held_out)),
        arms=_arms(keys, shared),
    )
    if len(terms.arms) * len(seeds) > MOST_RUNS:
        raise SeedrunError(f"A plan has at most {MOST_RUNS:,} runs; use fewer seeds, or split it.")
    search = keys.search and _search(keys.search, shared, set(seeds))
    return Plan(path, terms, SweepOptions(**options_in(keys, SweepOptions)), search)


def _seeds(key: str, given: object) -> list[int]:
    try:
        return parse_seeds(",".join(map(str, as_list(given))))
    except SeedrunError as error:
        raise SeedrunError(f"{key}: {error}") from None


def _plan_seeds(keys: Any) -> list[int]:
    if keys.seeds is None and keys.looks:
        return _seeds("looks", f"0-{keys.looks[-1] - 1}")
    seeds = _seeds("seeds", DEFAULT_SEEDS if keys.seeds is None else keys.seeds)
    if keys.looks and len(seeds) != keys.looks[-1]:
        first = min(seeds)
        raise SeedrunError(
            f"The last of the looks needs {keys.looks[-1]} seeds, and seeds has {len(seeds)};"
            f' write seeds = "{first}-{first + keys.looks[-1] - 1}".'
        )
    return seeds


def _check_looks(keys: Any) -> None:
    if not keys.looks:
        return
    if keys.looks[0] < SEEDS_FOR_VERDICT or any(a >= b for a, b in pairwise(keys.looks)):
        raise SeedrunError(
            f"looks are rising counts of seeds from {SEEDS_FOR_VERDICT} up, as in [5, 10, 15, 20]."
        )
    if not keys.metric:
        raise SeedrunError('looks need a metric to decide on; add one, as in metric = "test_acc".')
    if len(keys.experiments) == 1:
        raise SeedrunError("looks need a comparison to decide on; add a second experiment.")
    own = (keys.task if table.task is None else table.task for table in keys.experiments.values())
    if len({frozenset(as_list(tasks)) for tasks in own}) > 1:
        raise SeedrunError("looks compare task by task; give every experiment the same tasks.")


def _arms(keys: Any, shared: RunOptions) -> list[Arm]:
    arms: list[Arm] = []
    for name, table in keys.experiments.items():
        arm = _arm(name, f"experiments.{name}", table, shared)
        tasks = dict.fromkeys(as_list(keys.task if table.task is None else table.task))
        if len(arms) + len(tasks) > MOST_ARMS:
            raise SeedrunError(
                f"Experiments times tasks are at most {MOST_ARMS:,}; split the plan."
            )
        is_filled = any("{task}" in word for word in (*arm.command, arm.directory))
        if is_filled and not tasks:
            raise SeedrunError(f'experiments.{name} has a {{task}}; add task = ["a", "b"].')
        if len(tasks) > 1 and not is_filled:
            raise SeedrunError(
                f"experiments.{name} would run one command for all its tasks; put {{task}} in it."
            )
        arms += [on_task(arm, task) for task in tasks] or [arm]
    return arms


def _arm(name: str, place: str, table: Any, shared: RunOptions) -> Arm:
    own = options_in(table, RunOptions, but="metric" if place == "search" else "")
    command = _words(f"{place}.command", table.command)
    return Arm(name=name, command=command, directory=table.directory, options=overlaid(shared, own))


def on_task(arm: Arm, task: str) -> Arm:
    def filled(words: list[str]) -> list[str]:
        return [word.replace("{task}", task) for word in words]

    keys = "data", "code", "own", "shared", "metrics_file"
    paths = {name: filled(getattr(arm.options, name)) for name in keys}
    return Arm(
        name=arm.name,
        task=task,
        command=filled(arm.command),
        directory=filled([arm.directory])[0],
        options=msgspec.structs.replace(arm.options, **paths),
    )


def _words(key: str, command: str | list[object]) -> list[str]:
    if isinstance(command, list):
        words = list(map(str, command))
    elif "\N{NO-BREAK SPACE}" in command:
        raise SeedrunError(f"{key}: It has a no-break space, as pasted text may; type a plain one.")
    else:
        try:
            words = shlex.split(command.replace("\\\n", ""))
        except ValueError as error:
            raise SeedrunError(f"{key}: {error}; check its quotes.") from None
        if operators := _SHELL_WORDS.intersection(shlex.split(command, posix=False)):
            raise SeedrunError(
                f"{key}: No shell runs the command, so {min(operators)} would be an argument;"
                " write sh -c '…' around it."
            )
    if not words or any("\0" in word for word in words):
        raise SeedrunError(f'{key}: Write a command, such as "python train.py".')
    return words


def _search(table: Any, shared: RunOptions, final_seeds: set[int]) -> Search:
    if table.seeds is None:
        seeds = [next(seed for seed in count() if seed not in final_seeds)]
    else:
        seeds = _seeds("search.seeds", table.seeds)
    grid = {
        name: [value.strip() for value in values.split(",")]
        if isinstance(values, str)
        else [str(v).lower() if isinstance(v, bool) else str(v) for v in as_list(values)]
        for name, values in table.grid.items()
    }
    return Search(_arm("search", "search", table, shared), grid, seeds, table.metric)
