import pytest

from seedrun.metrics.collect import collect
from seedrun.metrics.patterns import parse_pattern
from tests.metrics.values import written


@pytest.fixture
def write(tmp_path):
    def write(name, content):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return write


@pytest.fixture
def run(write):
    """What is collected from a run that printed and wrote these."""

    def run(stdout="", stderr="", own=None, files=None, patterns=(), **options):
        logs = [write("stdout.log", stdout), write("stderr.log", stderr)]
        own_file = None if own is None else write("own.json", own)
        paths = written(*(write(name, content) for name, content in (files or {}).items()))
        return collect(logs, own_file, paths, list(map(parse_pattern, patterns)), **options)

    return run
