"""`seed-pinned`: does the seed reach the run's randomness, or does a constant or the clock?"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence

from seedrun.analysis.checks.repeats import differing_results
from seedrun.analysis.pins import IsConstant, constancy, held_fixed, key_of, left_pinned, live
from seedrun.model.manifest import Manifest
from seedrun.model.results import Finding, Revision
from seedrun.model.seeding import Source
from seedrun.words import listed

CODE = "seed-pinned"
_REMEDY = "Rerun with --override-seeds, or seed from seedrun.seed() or $SEED there."
_OUTSIDE = "something other than the seed, such as the clock"
_USES = {"weights": "initial weights", "order": "order of batches"}
_ARGUMENT_REMEDY = "Pass seed=seedrun.seed() to {}, or rerun with --override-seeds."


def check(revision: Revision) -> Iterator[Finding]:
    runs = list(revision.counted.values())
    watched = [run for run in runs if run.seeding.sources is not None]
    is_constant = constancy(watched)
    yield from _unrepeatable(revision, watched, is_constant)
    if len(watched) < 2 and not (watched and _is_certain(watched[0], is_constant)):
        yield from _suspected(revision, runs)
        return
    pins: dict[tuple[str, ...], Source] = {}
    reached: dict[tuple[str, ...], Source] = {}
    for run in watched:
        sources = run.seeding.sources or []
        pins |= {key_of(pin): pin for pin in left_pinned(sources, is_constant)}
        # With one run, what libraries seed for themselves cannot be told from a constant.
        if watched[1:]:
            reached |= {key_of(source): source for source in live(sources, is_constant)}
    drawn = [pin for pin in pins.values() if pin.drawn_after is not None]
    alike = not any(differing_results(runs[0], run) for run in runs)
    is_sampled = _hosted_model_varies(runs, alike)
    if not drawn:
        if not (reached or is_sampled or any(use.samples_from_seed for use in runs[0].models)):
            yield from _no_randomness(revision, watched[0], alike)
    elif reached:
        message = f"{_reach(drawn, list(reached.values()))} {_remedy(drawn)}"
        yield revision.finding(CODE, "warning", message)
    elif is_sampled:
        message = f"Only the hosted model varies between runs: {_describe(drawn)}."
        yield revision.finding(CODE, "warning", f"{message} {_remedy(drawn)}")
    elif all(_reaches_nothing(run, is_constant, alike) for run in watched):
        noise = "" if alike else " The results differ only by noise."
        message = f"The seed reaches nothing: {_describe(drawn)}, so all seeds make the same run."
        yield revision.finding(CODE, "error", f"{message}{noise} {_remedy(drawn)}")
    else:
        message = (
            f"The seed reaches no generator that seedrun can see: {_describe(drawn)}. If it takes"
            f" no effect elsewhere, the spread is only noise. {_remedy(drawn)}"
        )
        yield revision.finding(CODE, "warning", message)


def fixed_parts(runs: Iterable[Manifest]) -> str:
    """The constants that are no fault if they only fix the data or its split, in words."""
    watched = [run for run in runs if run.seeding.sources is not None][:2]
    if not watched[1:]:
        return ""
    return _describe(held_fixed(watched[0].seeding.sources or [], constancy(watched)))


def _is_certain(run: Manifest, is_constant: IsConstant) -> bool:
    """Whether a single run shows that the seed reaches nothing."""
    sources = run.seeding.sources or []
    drawn = [s for s in sources if s.drawn_after is not None and s.kind not in ("data", "internal")]
    # Overriding leaves a constant alone in the one run whose seed it equals.
    may_vary = run.seeding.handed or run.models or run.options.override_seeds
    return bool(drawn) and all(map(is_constant, drawn)) and not may_vary


def _unrepeatable(
    revision: Revision, runs: list[Manifest], is_constant: IsConstant
) -> Iterator[Finding]:
    """Name each generator that the script seeds from the clock or the system's entropy."""
    drawn = [s for run in runs for s in live(run.seeding.sources or [], is_constant) if s.values]
    # A source that differs between runs, although no run could have worked it out from its seed.
    is_unread = len(runs) > 1 and not any(run.seeding.handed for run in runs)
    uses = Counter(map(key_of, drawn))
    outside = {key for key, count in uses.items() if is_unread and count > 1}
    outside -= {key_of(s) for s in drawn if not s.origin or s.values[1:]}
    places: dict[tuple[str, str], dict[str, None]] = defaultdict(dict)
    for source in drawn:
        if source.kind != "internal" and (source.origin == "clock" or key_of(source) in outside):
            origin = "the clock" if source.origin == "clock" else _OUTSIDE
            places[source.where, origin][source.generator] = None
    if places:
        seedings = (f"{at} seeds {listed(names)} from {by}" for (at, by), names in places.items())
        message = (
            f"The seed does not control all of the run: {listed(seedings, most=3)}. The same seed"
            " will give another result. Seed from seedrun.seed() or $SEED there."
        )
        yield revision.finding(CODE, "warning", message)


def _hosted_model_varies(runs: list[Manifest], alike: bool) -> bool:
    """Its sampling is real randomness, also where two runs happen to score the same."""
    uses = [[use for use in run.models if use.is_hosted] for run in runs]
    replies = {frozenset(use.replies_checksum for use in own) for own in uses}
    may_sample = any(use.samples for own in uses for use in own)
    return any(uses) and (may_sample or len(replies) > 1 or not alike)


def _reaches_nothing(run: Manifest, is_constant: IsConstant, alike: bool) -> bool:
    """Given that no generator in sight follows the seed, whether nothing out of sight does."""
    seeding = run.seeding
    if not seeding.handed:
        return True
    if seeding.unwatched:
        return False
    if alike:
        return bool(run.metrics)
    # The script did seed with it, and then a constant took its place before any draw.
    settings = [source for source in seeding.sources or [] if source.kind == "global"]
    replaced = {s.generator for s in settings if is_constant(s) and s.drawn_after is not None}
    return any(s.generator in replaced and not is_constant(s) for s in settings)


def _suspected(revision: Revision, runs: list[Manifest]) -> Iterator[Finding]:
    """With no two runs to compare, pass on what looks constant in one."""
    if pins := next((run.seeding.pinned for run in runs if run.seeding.pinned), None):
        places = dict.fromkeys(f"{pin.value} at {pin.where}" for pin in pins)
        message = f"The script seeds with a constant ({listed(places)}). {_REMEDY}"
        yield revision.finding(CODE, "warning", message)


def _no_randomness(revision: Revision, run: Manifest, alike: bool) -> Iterator[Finding]:
    if run.seeding.unwatched and not run.seeding.handed:
        message = (
            f"The script draws no random numbers that seedrun can seed, and"
            f" {listed(run.seeding.unwatched)} takes a seed only as an argument. If it samples,"
            " pass it seedrun.seed() or $SEED."
        )
        yield revision.finding("no-randomness", "note", message)
    elif alike and run.metrics and not run.seeding.unwatched:
        message = "The script has no randomness for a seed to change, so one run says it all."
        yield revision.finding("no-randomness", "note", message)


def _describe(pins: Iterable[Source]) -> str:
    """`train.py:12 seeds numpy and torch with 42`, for each such line."""
    generators = defaultdict(list)
    for pin in pins:
        place = pin.where + (f" (called from {pin.callers.split()[-1]})" if pin.callers else "")
        by = f"{pin.library} at {place}" if pin.library and pin.library not in place else place
        generators[by, _values(pin)].append(pin.generator)
    return listed(
        (f"{by} seeds {listed(names)} with {value}" for (by, value), names in generators.items()),
        most=3,
    )


def _values(pin: Source) -> str:
    return f"{pin.values[0]} and other constants" if pin.values[1:] else str(pin.values[0])


def _reach(pins: Sequence[Source], reached: Sequence[Source]) -> str:
    last_pin = max(pin.order for pin in pins)
    names = listed(dict.fromkeys(source.generator for source in reached))
    start = f"The seed reaches only part of the run: {_describe(pins)}."
    if uses := listed(dict.fromkeys(_USES[pin.use] for pin in pins if pin.use)):
        return f"{start} Every run therefore has the same {uses}."
    if all(map(_is_sampler, pins)):
        return f"{start} That is DistributedSampler's seed, so every run has the same data order."
    if all((source.drawn_after or 0) < last_pin and source.order for source in reached):
        return (
            f"{start} What {names} drew before that follows the seed, such as the initial weights"
            " of a model built earlier; what is drawn after it, such as data order and dropout, is"
            " the same in every run."
        )
    return f"{start} Those draws are the same in every run; other draws of {names} follow the seed."


def _is_sampler(pin: Source) -> bool:
    return pin.generator == "torch.Generator" and pin.kind == "part" and not pin.use


def _remedy(pins: Sequence[Source]) -> str:
    if all(map(_is_sampler, pins)):
        return _ARGUMENT_REMEDY.format("DistributedSampler")
    if all(pin.library == "transformers" for pin in pins):
        return _ARGUMENT_REMEDY.format("set_seed and TrainingArguments")
    return _REMEDY
