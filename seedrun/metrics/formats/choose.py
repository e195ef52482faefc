"""Which reader a metrics file needs, and one set of metrics from several files."""

from collections.abc import Sequence
from importlib import import_module

from seedrun.errors import SeedrunError
from seedrun.metrics import names
from seedrun.metrics.files import Written
from seedrun.metrics.series import MOST_NAMES, Readings, Series

# Modules of this package, each with `recognises(path)` and `read(file)`. The first that fits reads.
FORMATS = ("events", "json_file", "csv_file", "text")


def read_files(files: Sequence[Written]) -> Readings:
    merged = Readings("")
    for file in files:
        try:
            readings = _read(file)
        except SeedrunError, OSError:
            # Nobody said that it holds metrics, so it need not be readable.
            if file.is_named:
                raise
            continue
        if not readings.series and not readings.withheld:
            merged.problems.append(f"{file.name} holds no metric from this run.")
        merged.problems += readings.problems
        merged.notes += readings.notes
        merged.withheld |= readings.withheld
        for name, series in readings.series.items():
            if name in merged.series:
                _choose(name, series, merged)
            elif len(merged.series) < 2 * MOST_NAMES:
                merged.series[name] = series
    return merged


def _read(file: Written) -> Readings:
    modules = (import_module(f"{__package__}.{name}") for name in FORMATS)
    readings: Readings = next(each for each in modules if each.recognises(file.path)).read(file)
    return readings


def _choose(name: str, new: Series, merged: Readings) -> None:
    """Of two files, the one that reaches the later step counts. Otherwise they must agree."""
    old = merged.series[name]
    if repr(new.value) == repr(old.value):
        merged.series[name] = max(old, new, key=lambda series: series.count)
    elif new.step > old.step:
        merged.series[name] = new
    elif not new.step < old.step and names.role(name) == "result":
        merged.withheld[name] = (
            f"{name} is {old.value:g} in {old.where} but {new.value:g} in {new.where}; "
            "give a --metrics-file that matches only one of them."
        )
