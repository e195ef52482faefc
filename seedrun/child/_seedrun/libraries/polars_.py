"""polars, whose generator can be seeded but not read. Its draws are counted instead."""

from __future__ import annotations

from .. import sites, sources
from ..patching import Call, watch

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_draws = 0


def patch(polars: Any) -> None:
    generator = sources.Global("polars", polars.set_random_seed, lambda: _draws)

    def seeding(call: Call) -> None:
        call.set(0, "seed", generator.reseeding(call.get(0, "seed"), sites.here()))

    watch(polars, "set_random_seed", seeding, lambda call: generator.reseeded())
    for owner in (polars.DataFrame, polars.Series, polars.Expr):
        # `sample` takes its seed only by keyword.
        watch(owner, "sample", before=lambda call: _drawing(call, len(call.args)))
        watch(owner, "shuffle", before=lambda call: _drawing(call, 1))


def _drawing(call: Call, position: int) -> None:
    global _draws
    site = sites.here()
    if site.modules[:1] and site.modules[0].startswith("polars."):
        # One of these methods is calling another.
        return
    given = call.get(position, "seed")
    if given is None:
        _draws += 1
        return
    source, seed = sources.seeding_private("polars.sample", given, site)
    sources.await_draw(source, None)
    call.set(position, "seed", seed)
