"""TensorFlow's global seed and its deterministic mode."""

from __future__ import annotations

import sys

from .. import run, sites, sources
from ..patching import Call, watch

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_generator: sources.Global | None = None
_random_operations = 0


def patch_seeding(random_seed: Any) -> None:
    """Runs early in TensorFlow's import, before its public modules copy these functions."""

    def seeding(call: Call) -> None:
        if _generator:
            call.set(0, "seed", _generator.reseeding(call.get(0, "seed"), sites.here()))

    def seeding_operation(call: Call) -> None:
        global _random_operations
        own_seed = call.get(0, "op_seed")
        if own_seed is None or not _generator or _generator.seeded_by_script:
            _random_operations += 1
            return
        # TensorFlow mixes in the global seed, which the script alone would not have set.
        source, seed = sources.seeding_private("tensorflow.random", own_seed, sites.here(), "part")
        sources.await_draw(source, None)
        call.result = random_seed.DEFAULT_GRAPH_SEED, call.result[1] if seed is own_seed else seed

    watch(random_seed, "set_seed", before=seeding)
    watch(random_seed, "get_seed", after=seeding_operation)


def patch(tensorflow: Any) -> None:
    global _generator

    def seed(value: int) -> None:
        sys.modules["tensorflow.python.framework.random_seed"].set_seed(value)
        if "deterministic" in run.switches:
            tensorflow.config.experimental.enable_op_determinism()

    _generator = sources.Global("tensorflow", seed, lambda: _random_operations)
