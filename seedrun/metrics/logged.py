"""Metrics from the calls of trackers that the hook recorded."""

import json
import os
from pathlib import Path

from seedrun.metrics import names
from seedrun.metrics.nested import entries
from seedrun.metrics.series import Readings


def read_logged(path: Path) -> Readings:
    readings = Readings("")
    # The tracker and folder that first logged each name. A second tracker only repeats it.
    owners: dict[str, tuple[str, str]] = {}
    with path.open("rb") as file:
        for line in file:
            try:
                function, folder, step, values = json.loads(line.replace(b"%25", b"%"))
            except ValueError:
                # A kill or a full disk has cut the line short.
                continue
            prefix = _split_prefix(folder)
            for tag, value, own_step in entries(values):
                name = tag if names.split(tag) else prefix + tag
                owner = owners.setdefault(name, (function, folder))
                if owner[0] != function or type(value) is not float:
                    continue
                series = readings.get(name)
                series.file = function
                series.add(value, step if type(step) is float else own_step, 0)
                if owner[1] != folder:
                    readings.withheld[name] = (
                        f"{name} was logged to more than one folder ({os.path.basename(owner[1])}"
                        f" and {os.path.basename(folder)}), so no value of it is the run's."
                    )
    return readings


def _split_prefix(folder: str) -> str:
    """A script may log the same tags into a folder for each split."""
    last = names.words(os.path.basename(folder.rstrip("/")))[-1:]
    return f"{last[0]}/" if last and names.split(last[0]) else ""
