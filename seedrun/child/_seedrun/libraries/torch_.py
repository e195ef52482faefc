"""torch: its generators and its deterministic mode."""

from __future__ import annotations

import os

from .. import places, run, sources, variables
from ..patching import Call, watch
from ..sites import Site

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


def patch(torch: Any) -> None:
    _patch_seeding(torch)
    compiler = getattr(torch, "compiler", None)
    variables.compiling = getattr(compiler, "is_dynamo_compiling", variables.compiling)


def patch_dynamo(rules: Any) -> None:
    """torch.compile should not compile the hook, but must trace through `os.environ`."""
    names = [name for name in os.listdir(places.HOOK) if name != "variables.py"]
    if hasattr(rules, "_recompile_re"):
        rules.SKIP_DIRS.extend(places.HOOK + name for name in names)
        rules._recompile_re()


def _patch_seeding(torch: Any) -> None:
    manual_seed = torch.manual_seed

    def seed(value: int) -> None:
        manual_seed(value)
        if "deterministic" in run.switches:
            torch.use_deterministic_algorithms(True)
            torch.backends.cudnn.deterministic = True
            torch.backends.cudnn.benchmark = False

    def state() -> object:
        states = [_bytes(torch.default_generator)]
        if torch.cuda.is_initialized():
            # A GPU generator's offset stays 0 until it is drawn from.
            used = [g for g in torch.cuda.default_generators if any(_bytes(g)[-8:])]
            states += map(_bytes, used)
        return states

    generator = sources.Global("torch", seed, state)

    def seeding(call: Call) -> None:
        call.set(0, "seed", generator.reseeding(int(call.get(0, "seed"))))

    def seeding_private(call: Call) -> None:
        if call.args[0] is torch.default_generator:
            if Site().direct:
                call.args[1] = generator.reseeding(call.args[1])
        elif Site().modules[:1] not in (["torch.cuda.random"], ["torch.mps"], ["torch.xpu.random"]):
            call.memo, call.args[1] = sources.seeding_private("torch.Generator", call.args[1])

    def seeded_private(call: Call) -> None:
        if call.args[0] is torch.default_generator:
            generator.reseeded()
        else:
            sources.await_draw(call.memo, lambda: _bytes(call.args[0]))

    def replace_entropy(call: Call) -> None:
        call.result = sources.fresh_seed()
        generator.follow_run(call.result)

    module = torch.random
    watch(module, "manual_seed", seeding, lambda call: generator.reseeded())
    watch(module, "seed", lambda call: generator.check(), replace_entropy)
    watch(module, "set_rng_state", lambda c: generator.check(), lambda c: generator.restored())
    for name in ("manual_seed", "seed", "set_rng_state"):
        setattr(torch, name, getattr(module, name))
    watch(torch.Generator, "manual_seed", seeding_private, seeded_private)


def _bytes(generator: Any) -> bytes:
    import ctypes

    state = generator.get_state()
    return ctypes.string_at(state.data_ptr(), state.numel())
