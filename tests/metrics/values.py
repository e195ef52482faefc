from seedrun.metrics.files import snapshot
from seedrun.metrics.names import ranked


def written(*paths):
    """As if a run had just written them."""
    if not paths:
        return []
    return snapshot(list(map(str, paths)), paths[0].parent)._replace(before={}).written()[0]


def last(collected):
    return {name: curve.values[-1] for name, curve in collected.curves.items()}


def results(collected):
    return {name: collected.curves[name].values[-1] for name in ranked(collected.curves)}
