"""Printed values by label and context, until it is known which labels need their context."""

import re
from collections import Counter

from seedrun.metrics import names
from seedrun.metrics.printed.dumps import Dumps
from seedrun.metrics.printed.passes import Passes
from seedrun.metrics.series import MOST_NAMES, Readings, Series


class Ledger:
    def __init__(self, file: str) -> None:
        self._readings = Readings(file)
        self._by_label: dict[tuple[str, str, str], Series] = {}
        self._spoiled: dict[Series, tuple[str, int]] = {}
        # The last line on which a series was drawn in a progress bar.
        self.bar_lines: dict[Series, int] = {}
        # The line being read.
        self.text = b""
        self.dumps = Dumps()
        self.passes = Passes()
        self._doubts: dict[str, str] = {}

    def series(self, context: str, label: str, subject: str = "") -> Series:
        series = self._by_label.get((subject, context, label))
        if not series:
            name = names.normalise(label)
            contexts = dict.fromkeys([subject, "" if names.split(name) else context])
            key = f"{'_'.join(filter(None, contexts))} {name}"
            # Names that count up, such as `item_17_loss`, must not oust the real ones.
            is_plain = names.is_measure(name) and not re.search(r"\d\d", key)
            series = self._readings.get(key, wanted=is_plain)
            if not names.split(name):
                series.split = names.split(subject) or names.split(context) or ""
            if len(self._by_label) < 4 * MOST_NAMES:
                self._by_label[subject, context, label] = series
        series.text = self.text
        return series

    def spoil(self, series: Series, shown: str, line: int) -> None:
        """Note a value that is no number, so that an earlier one does not pass for the last."""
        self._spoiled[series] = shown, line

    def doubt(self, name: str, why: str, line: int) -> None:
        """Note a name that stands for several values, none of which can be chosen."""
        if len(self._doubts) < MOST_NAMES:
            self._doubts[name] = (
                f"{self._readings.file}:{line}: {name} {why}; choose with --metric NAME=REGEX."
            )

    def settle(self) -> Readings:
        """`Train: acc=…` and `Test: acc=…` become two names; a label used once stays as it is."""
        found = {key: series for key, series in self._readings.series.items() if series.count}
        settings = self.dumps.settings(found)
        found = {key: series for key, series in found.items() if key not in settings}
        uses = Counter(key.partition(" ")[2] for key in found)
        settled = Readings(self._readings.file)
        settled.problems = self._readings.problems
        for key, series in found.items():
            context, _, name = key.partition(" ")
            if context and uses[name] > 1:
                name = f"{context}_{name}"
            other = settled.series.get(name)
            if not other or other.line < series.line or (other.line == series.line and not context):
                settled.series[name] = series
        for name, series in settled.series.items():
            shown, line = self._spoiled.get(series, ("", 0))
            if line > series.line:
                settled.withhold(name, shown, line)
            if self.bar_lines.get(series) == series.line:
                settled.from_bars.add(name)
        settled.withheld |= self._doubts
        self.passes.tell_apart(settled)
        return settled
