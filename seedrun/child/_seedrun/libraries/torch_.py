"""torch: its generators and its deterministic mode."""

from __future__ import annotations

import os

from .. import places, run, sites, sources, variables
from ..patching import Call, watch, watch_private

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_GENERATORS_KEPT = 1000
# The source of each private generator, by its `id` and seed. It has no weak references.
_seeded_from: dict[tuple[int, int], sources.Source | None] = {}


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
        call.set(0, "seed", generator.reseeding(int(call.get(0, "seed")), sites.here()))

    def seeding_private(call: Call) -> None:
        site = sites.here()
        if call.args[0] is torch.default_generator:
            if site.direct:
                call.args[1] = generator.reseeding(call.args[1], site)
        elif site.modules[:1] not in (["torch.cuda.random"], ["torch.mps"], ["torch.xpu.random"]):
            call.memo, call.args[1] = sources.seeding_private("torch.Generator", call.args[1], site)
            if len(_seeded_from) < _GENERATORS_KEPT:
                _seeded_from[id(call.args[0]), call.args[1]] = call.memo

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
    # The name is public, but the way to replace a method of a C type is not.
    watch_private(
        torch.Generator,
        "manual_seed",
        lambda: torch.Generator().manual_seed(1),
        seeding_private,
        seeded_private,
    )
    watch(torch.Generator, "seed", after=_replace_private_entropy)
    _watch_uses(torch, generator)


def _replace_private_entropy(call: Call) -> None:
    # `torch.seed` calls this too, and then seeds again.
    if sites.here().direct:
        call.result = sources.fresh_seed()
        type(call.args[0]).manual_seed.__wrapped__(call.args[0], call.result)
        sources.unseeded("torch.Generator").drew()


def _watch_uses(torch: Any, generator: sources.Global) -> None:
    """A constant may be there to fix the data, but not if it gives weights or a batch order."""
    unseeded = torch.Generator().initial_seed()

    def making_parameter(call: Call) -> None:
        if generator.source and call.get(2, "param") is not None and not run.importing:
            generator.source.is_used_for("weights")

    def making_sampler(call: Call) -> None:
        own = getattr(call.args[0], "generator", None)
        if own is None:
            return
        source = _seeded_from.get((id(own), own.initial_seed()))
        if not source and own.initial_seed() == unseeded:
            # A generator that nobody seeds starts with the same constant in every process.
            source, seed = sources.seeding_private(
                "torch.Generator", unseeded, sites.here(), "part"
            )
            sources.await_draw(source, None)
            if seed != unseeded:
                type(own).manual_seed.__wrapped__(own, seed)
        if source:
            source.is_used_for("order")

    watch(torch.nn.Module, "register_parameter", after=making_parameter)
    for name in ("RandomSampler", "WeightedRandomSampler", "SubsetRandomSampler"):
        watch(getattr(torch.utils.data, name), "__init__", after=making_sampler)


def _bytes(generator: Any) -> bytes:
    import ctypes

    state = generator.get_state()
    return ctypes.string_at(state.data_ptr(), state.numel())
