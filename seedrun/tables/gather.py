"""From a table's columns to each experiment's values and curves."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from seedrun.metrics.names import normalise
from seedrun.model.numbers import Curve, to_number
from seedrun.model.results import Curves, Results
from seedrun.tables.columns import Integers, Labels, Numbers, read_labels, read_numbers, read_seeds
from seedrun.tables.table import Table

# Beside a `metric` column, these add nothing to the name.
_PLAIN = ("value", "score", "result")


def gather(table: Table, metrics: dict[str, Numbers]) -> list[Results]:
    return _Gatherer(table, metrics).gather()


class _Gatherer:
    """Works on arrays of row indexes, sorted by experiment, seed, metric and step."""

    def __init__(self, table: Table, metrics: dict[str, Numbers]) -> None:
        self._table = table
        self._metrics = metrics
        self._results, self._owners = _experiments(table)
        self._seeds = read_seeds(table)
        self._has_steps = table.has("step")
        zeros = np.zeros(len(table.lines))
        self._steps = read_numbers(table, "step").values if self._has_steps else zeros
        self._labels = _labels_if(table, "metric", "metric" in table.columns)
        # The rows of one curve share these.
        self._curve = (self._owners, self._seeds, self._labels.places)

    def gather(self) -> list[Results]:
        rows = np.lexsort((self._steps, *reversed(self._curve)))
        runs = rows[_is_last(rows, self._owners, self._seeds)]
        for results, seed in self._runs(runs):
            results.seeds.append(seed)
        if self._table.failures:
            rows = self._finished(rows)
        if not self._has_steps:
            self._refuse_repeats(rows)
        for key in self._metrics:
            self._take_last(key, rows[self._metrics[key].is_given[rows]])
        if self._has_steps:
            starts = np.searchsorted(self._owners[rows], range(1, len(self._results)))
            for results, own in zip(self._results, np.split(rows, starts), strict=True):
                results.load_curves = partial(self._curves, own)
        return self._results

    def _runs(self, rows: Integers) -> Iterator[tuple[Results, int]]:
        owners = map(self._results.__getitem__, self._owners[rows].tolist())
        return zip(owners, self._seeds[rows].tolist(), strict=True)

    def _names(self, key: str, rows: Integers) -> Iterator[str]:
        suffix = "" if key in _PLAIN else f"_{key}"
        names = [normalise(label) + suffix if label else key for label in self._labels.distinct]
        return map(names.__getitem__, self._labels.places[rows].tolist())

    def _finished(self, rows: Integers) -> Integers:
        table = self._table
        has_failed = np.isin(table.lines, list(table.failures))[rows]
        done = {(id(results), seed) for results, seed in self._runs(rows[~has_failed])}
        failed = np.sort(rows[has_failed])
        for row, (results, seed) in zip(failed, self._runs(failed), strict=True):
            status = table.failures[line := table.lines[row]]
            if (id(results), seed) in done:
                table.note(f"left out {table.unit} {line}: {status}, and its seed was run again")
            else:
                results.absent[seed] = status
        return rows[~has_failed]

    def _take_last(self, key: str, rows: Integers) -> None:
        if self._has_steps:
            if len(stepless := rows[~np.isfinite(self._steps[rows])]):
                cause = "the step is missing; fill it in on every row."
                raise self._table.error(int(stepless.min()), cause)
            # Two rows may share a step where each has other metrics, as loggers write them.
            self._refuse_repeats(rows)
        last = rows[_is_last(rows, *self._curve)]
        values, steps = self._metrics[key].values[last].tolist(), self._steps[last].tolist()
        found = zip(self._runs(last), self._names(key, last), values, steps, strict=True)
        for (results, seed), name, value, step in found:
            results.values.setdefault(name, {})[seed] = value
            if self._has_steps:
                results.last_steps.setdefault(name, {})[seed] = step

    def _refuse_repeats(self, rows: Integers) -> None:
        repeated = np.flatnonzero(~_is_last(rows, *self._curve, self._steps))
        if not len(repeated):
            return
        table = self._table
        first, second = rows[repeated[0]], rows[repeated[0] + 1]
        at = f" at step {table.columns['step'][second]}" if self._has_steps else ""
        raise table.error(
            second,
            f"{self._results[self._owners[second]].name} has seed {self._seeds[second]}{at} twice "
            f"(also in {table.unit} {table.lines[first]}); remove one, or tell them apart with "
            "--columns name=A+B, task=COLUMN or step=COLUMN.",
        )

    def _curves(self, own: Integers) -> Curves:
        curves: Curves = {}
        for key, (values, is_given) in self._metrics.items():
            rows = own[is_given[own]]
            ends = np.flatnonzero(_is_last(rows, *self._curve))
            names = self._names(key, rows[ends])
            for name, part in zip(names, np.split(rows, ends + 1), strict=False):
                curves.setdefault(name, {})[int(self._seeds[part[0]])] = Curve(
                    self._steps[part].tolist(), list(map(to_number, values[part].tolist()))
                )
        return curves


def _experiments(table: Table) -> tuple[list[Results], Integers]:
    """One for each name and task in the file's order, and each row's place among them."""
    names, tasks = read_labels(table, "name"), _labels_if(table, "task", table.has("task"))
    pairs = names.places * len(tasks.distinct) + tasks.places
    _, first_of_pair, pair_of_row = np.unique(pairs, return_index=True, return_inverse=True)
    firsts = np.sort(first_of_pair)
    results = [
        Results(names.distinct[name], tasks.distinct[task] or None, [], {})
        for name, task in zip(names.places[firsts], tasks.places[firsts], strict=True)
    ]
    return results, np.searchsorted(firsts, first_of_pair)[pair_of_row]


def _labels_if(table: Table, role: str, is_there: bool) -> Labels:
    if is_there:
        return read_labels(table, role)
    return Labels([""], np.zeros(len(table.lines), np.int64))


def _is_last(rows: Integers, *columns: NDArray[Any]) -> NDArray[np.bool_]:
    """Whether each row differs from the next in any of these columns."""
    is_last = np.ones(len(rows), dtype=bool)
    is_last[:-1] = np.any([np.diff(column[rows]) != 0 for column in columns], axis=0)
    return is_last
