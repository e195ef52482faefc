"""Any other file is read like printed output."""

from pathlib import Path

from seedrun.metrics.files import Written
from seedrun.metrics.printed.scan import scan
from seedrun.metrics.series import Readings


def recognises(path: Path) -> bool:
    return True


def read(file: Written) -> Readings:
    return scan(file.path, file.name, file.start)
