"""The standard library's `random`."""

from __future__ import annotations

from .. import drawn_names, sites, sources
from ..patching import Call, watch

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


def patch(random: Any) -> None:
    shared = random.seed.__self__
    generator = sources.Global("random", shared.seed, shared.getstate)

    def seeding(call: Call) -> None:
        value, site = call.get(1, "a"), sites.here()
        if call.args[0] is shared:
            value = generator.reseeding(value, site)
        elif value is not None:
            call.memo, value = sources.seeding_private("random.Random", value, site)
        elif site.direct:
            # Libraries make these for file names and retries, which must not repeat.
            call.memo, value = sources.unseeded("random.Random"), sources.fresh_seed()
        call.set(1, "a", value)

    def seeded(call: Call) -> None:
        if call.args[0] is shared:
            generator.reseeded()
        else:
            sources.await_draw(call.memo, lambda: random.Random.getstate(call.args[0]))

    watch(random.Random, "seed", seeding, seeded)
    random.seed = shared.seed
    watch(random, "setstate", lambda call: generator.check(), lambda call: generator.restored())
    drawn_names.watch_first_draws(random, shared, generator)
