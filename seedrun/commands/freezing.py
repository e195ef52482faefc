"""Putting a plan on record before its first run."""

import msgspec

from seedrun.analysis.history import newest_of
from seedrun.analysis.procedure.plan_changes import changes
from seedrun.commands.sweeping import Call
from seedrun.execution.experiment import Experiment
from seedrun.model.checksum import abridged
from seedrun.model.ledger import Arm, Frozen, Shown
from seedrun.plan.read import Plan
from seedrun.render.progress import say
from seedrun.seeds import name_seeds, parse_seeds
from seedrun.store.ledger import append_entry, next_stamp, read_ledger
from seedrun.words import listed


def freeze(plan: Plan, call: Call) -> None:
    store, experiment = call.store, call.experiments[0]
    ledger = read_ledger(store)
    path = experiment.project.name_of(str(plan.path))
    earlier = [entry for entry in ledger if isinstance(entry, Frozen) and entry.path == path]
    if earlier and earlier[-1].checksum == plan.checksum:
        return
    store.create()
    runs = store.load()
    arms = [_masked(arm, experiment) for arm in plan.terms.arms]
    stamp, time = next_stamp(ledger)
    terms = msgspec.structs.replace(plan.terms, arms=arms)
    newest = newest_of(runs)
    append_entry(
        store,
        Frozen(id=stamp, time=time, newest=newest, path=path, checksum=plan.checksum, terms=terms),
    )
    changed = changes(earlier[-1].terms, terms).values() if earlier else ()
    what = f", with {listed(changed)}" if changed else ""
    say(f"froze {path} as {abridged(plan.checksum)}{what}")

    # Said now, while stopping costs nothing; the audit decides whether it matters.
    lists = {s.seeds for e in ledger if isinstance(e, Shown) for s in e.sightings}
    seen = {seed for text in lists for seed in parse_seeds(text)}
    seen |= {run.seed for run in runs if run.purpose == "search"}
    if used := seen.intersection(parse_seeds(terms.seeds)):
        say(f"a search or a report has already used {name_seeds(used)}; fresh seeds prove more.")


def _masked(arm: Arm, like: Experiment) -> Arm:
    own = Experiment(like.project, arm.command, arm.options, like.sweep)
    options = own.secrets.mask_within(msgspec.to_builtins(arm.options))
    return msgspec.structs.replace(
        arm, command=own.masked(arm.command), options=msgspec.convert(options, type(arm.options))
    )
