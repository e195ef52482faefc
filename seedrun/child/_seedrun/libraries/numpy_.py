"""numpy's global generator, `RandomState`, and `default_rng`, which gymnasium uses too."""

from __future__ import annotations

import threading

from .. import run, sites, sources, values
from ..patching import Call, watch, watch_private
from ..streams import derive

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

# `RandomState(7)` first asks for entropy and then discards it. So each thread's latest entropy
# counts as used only once it was not taken back.
_latest: dict[int, int] = {}
_pending: set[int] = set()


def patch(random: Any) -> None:
    shared = random.rand.__self__
    # It is public only from numpy 1.24 on.
    shared_bits = getattr(random, "get_bit_generator", lambda: shared._bit_generator)
    generator = sources.Global("numpy", shared.seed, lambda: _state(shared_bits()))

    def seeding(call: Call) -> None:
        bits, given = call.args[0], call.get(1, "seed")
        value = given
        if bits is shared_bits():
            call.memo, value = generator, generator.reseeding(given, sites.here())
        elif given is not None:
            _take_back_entropy(bits)
            call.memo, value = sources.seeding_private("numpy.RandomState", given, sites.here())
        if value is not given:
            call.set(1, "seed", value)

    def seeded(call: Call) -> None:
        if call.memo is generator:
            generator.reseeded()
        else:
            _await_draw(call.memo, call.args[0])

    # numpy's classes have no public place to watch. Its compiled code looks these three up by
    # name, so every way of seeding passes here.
    module = random.bit_generator
    for owner, name, trial, before, after in (
        (random.MT19937, "_legacy_seeding", lambda: random.RandomState().seed(1), seeding, seeded),
        (module, "_coerce_to_uint32_array", lambda: random.PCG64(1), _seeding_sequence, None),
        (module, "randbits", random.PCG64, None, _replace_entropy),
    ):
        watch_private(owner, name, trial, before, after)
    watch(random, "default_rng", _making_generator, _made_generator)
    watch(random, "set_state", lambda call: generator.check(), lambda call: generator.restored())


def _making_generator(call: Call) -> None:
    sources.will_follow = True


def _made_generator(call: Call) -> None:
    sources.will_follow = False
    if not run.importing:
        bits = call.result.bit_generator
        sources.follow(lambda: _state(bits))


def _await_draw(source: sources.Source | None, bits: Any) -> None:
    sources.await_draw(source, lambda: _state(bits))


def _state(bits: Any) -> object:
    state = bits.state["state"]
    return (state["pos"], state["key"].tobytes()) if "pos" in state else repr(state)


def _replace_entropy(call: Call) -> None:
    site, thread = sites.here(), threading.get_ident()
    # Neither an import nor an unpickled copy may shift the script's own sequence.
    aside = site.importing or site.modules[:1] == ["numpy.random._pickle"]
    name = "entropy-aside" if aside else _sequence_name()
    number = run.count(name)
    entropy = 0
    for word in range(4):
        entropy |= derive(run.own_seed, f"{name}-{number}-{word}") << 32 * word
    call.result = _latest[thread] = entropy
    if thread in _pending:
        _pending.remove(thread)
        sources.unseeded("numpy.default_rng").drew()
    if not aside:
        source = sources.unseeded("numpy.default_rng")
        if not (source.drawn_after or sources.awaited(source)):
            sources.await_draw(source, _is_entropy_used)
        _pending.add(thread)


def _sequence_name() -> str:
    thread = threading.current_thread()
    return "entropy" if thread is threading.main_thread() else f"entropy-{thread.name}"


def _is_entropy_used() -> bool:
    return bool(_pending) if sources.finishing else threading.get_ident() in _pending


def _take_back_entropy(bits: Any) -> None:
    thread = threading.get_ident()
    if thread in _pending and bits._seed_seq and bits._seed_seq.entropy == _latest[thread]:
        run.count(_sequence_name(), -1)
        _pending.remove(thread)


def _seeding_sequence(call: Call) -> None:
    value = values.as_integer(call.args[0])
    if value is not None and value != _latest.get(threading.get_ident()):
        source, call.args[0] = sources.seeding_private("numpy.default_rng", value, sites.here())
        sources.await_draw(source, None)
