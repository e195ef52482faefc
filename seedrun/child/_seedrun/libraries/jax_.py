"""JAX has no global generator, so its keys can only be recorded or overridden."""

from __future__ import annotations

from .. import sites, sources, values
from ..patching import Call, watch

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


def patch(random: Any) -> None:
    watch(random, "key", before=_making_key)
    watch(random, "PRNGKey", before=_making_key)


def _making_key(call: Call) -> None:
    value = values.as_integer(call.get(0, "seed"))
    if value is None:
        # A traced or batched seed, whose value is out of sight.
        sources.unseeded("jax").drew()
        return
    site = sites.here()
    source, seed = sources.seeding_private("jax", value, site, "part" if site.direct else "")
    sources.await_draw(source, None)
    if seed != value:
        call.set(0, "seed", seed)
