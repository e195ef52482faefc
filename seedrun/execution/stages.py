"""`{dir:NAME}`: the folders of an earlier stage's runs."""

from seedrun.analysis.revisions import derive_revisions, latest
from seedrun.execution import inject
from seedrun.execution.experiment import Experiment
from seedrun.seeds import seeds_in
from seedrun.store import RunFiles, Store


def find_stages(experiment: Experiment, store: Store) -> None:
    """The revision that is read becomes an input, so that retraining starts a new one here too."""
    names = inject.stages_in(experiment.template)
    runs = [run for run in store.load() if run.purpose == "final"] if names else []
    for name in names:
        folders = experiment.stages[name] = {}
        for revision in latest(derive_revisions(runs)):
            if (revision.name, revision.task) == (name, experiment.task):
                folders |= {s: str(RunFiles.of(r).output) for s, r in revision.counted.items()}
                experiment.option_inputs[f"option:dir:{name}"] = revision.id
        # With --of, other calls may run the rest of the list later.
        for seed in () if experiment.sweep.declared else seeds_in(experiment.sweep.seeds):
            inject.stage_folder(experiment, name, seed)
