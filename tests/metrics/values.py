from seedrun.metrics.files import Snapshot
from seedrun.metrics.names import ranked


def written(*paths):
    """As if a run had just written them."""
    files, _ = Snapshot(list(map(str, paths)), paths[0].parent, {}).written() if paths else ([], [])
    return files


def last(collected):
    return {name: curve.values[-1] for name, curve in collected.curves.items()}


def results(collected):
    return {name: collected.curves[name].values[-1] for name in ranked(collected.curves)}
