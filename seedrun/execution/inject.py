"""How a seed gets into a process from outside: its arguments and its variables."""

import re
from collections.abc import Sequence

from seedrun.capture.programs import words_of
from seedrun.child._seedrun.streams import derive, variable
from seedrun.errors import SeedrunError
from seedrun.execution import hook
from seedrun.execution.experiment import Experiment, Job
from seedrun.store import RunFiles

STREAM_NAME = r"[A-Za-z][A-Za-z0-9_-]*"
# `${seed}` belongs to a shell or to Hydra.
PLACEHOLDER = re.compile(rf"(?<!\$)\{{(seed|dir)(?::((?<=dir:)[^{{}}]+|{STREAM_NAME}))?\}}")
_SEED_OPTION = re.compile(r"(--?|\+{0,2})((random|manual|rng)[-_]?)?seed([-_]everything)?", re.I)


def fill(text: str, job: Job, files: RunFiles | None) -> str:
    """Placeholders filled. `{dir}` stays until the run has a directory."""

    def value(match: re.Match[str]) -> str:
        if match[1] == "seed":
            return str(_stream_seed(job, match[2]) if match[2] else job.given_seed)
        if files and match[2] in job.experiment.stages:
            return stage_folder(job.experiment, match[2], job.given_seed)
        return str(files.output) if files and not match[2] else match[0]

    return PLACEHOLDER.sub(value, text)


def command_of(job: Job, files: RunFiles | None) -> list[str]:
    return [fill(word, job, files) for word in _template(job.experiment)]


def streams_of(job: Job) -> dict[str, int]:
    names = [*job.experiment.options.streams, *streams_in(job.experiment.template)]
    return {name: _stream_seed(job, name) for name in names}


def streams_in(words: Sequence[str]) -> list[str]:
    return _names_in(words, "seed")


def stages_in(words: Sequence[str]) -> list[str]:
    return _names_in(words, "dir")


def _names_in(words: Sequence[str], wanted: str) -> list[str]:
    found = (pair for word in words for pair in PLACEHOLDER.findall(word))
    return [name for kind, name in found if name and kind == wanted]


def stage_folder(experiment: Experiment, name: str, seed: int) -> str:
    if seed not in experiment.stages[name]:
        task = f" on the task {experiment.task}" if experiment.task else ""
        raise SeedrunError(
            f"{{dir:{name}}} needs a finished run of seed {seed}{task} in the latest revision of"
            f" {name}; run that first, or choose its seeds with --seeds."
        )
    return experiment.stages[name][seed]


def variables_of(job: Job, files: RunFiles) -> dict[str, str]:
    """What a run's environment has that seedrun's own has not."""
    experiment = job.experiment
    variables = dict.fromkeys(("SEED", "SEEDRUN_SEED", "PYTHONHASHSEED"), str(job.given_seed))
    variables["SEEDRUN_DIR"] = str(files.output)
    variables["SEEDRUN_METRICS"] = str(files.metrics)
    variables["SEEDRUN_ROOT"] = str(experiment.project.root)
    for name, seed in streams_of(job).items():
        variables[variable(name)] = str(seed)
    variables |= hook.variables(
        experiment.environment | job.variables,
        files.receipts,
        experiment.options,
        seed_in_argv=is_seed_in_argv(experiment),
        command=experiment.template,
    )
    return variables | job.variables


def is_seed_in_argv(experiment: Experiment) -> bool:
    return bool(experiment.options.seed_arg) or has_seed_placeholder(experiment.template)


def has_seed_placeholder(words: Sequence[str]) -> bool:
    return any(match[1] == "seed" for word in words for match in PLACEHOLDER.finditer(word))


def refuse_fixed_seed(experiment: Experiment) -> None:
    """Every run of `train.py --seed 42` would be the same run."""
    given = experiment.options.seed_arg
    if not given and has_seed_placeholder(experiment.template):
        return
    words = words_of(experiment.template)
    for word, following in zip(words, [*words[1:], ""], strict=True):
        name, equals, value = word.partition("=")
        value = value if equals else following if name.startswith("-") else ""
        is_seed = name == given.partition("=")[0] if given else _SEED_OPTION.fullmatch(name)
        if is_seed and re.fullmatch(r"-?\d+", value):
            typed = f"{name}{equals or ' '}"
            raise SeedrunError(
                f"The command fixes the seed itself ({typed}{value}), so every run would be the"
                f" same; remove that, or write {typed}{{seed}}."
            )


def _template(experiment: Experiment) -> list[str]:
    option = experiment.options.seed_arg
    if not option:
        return experiment.template
    if has_seed_placeholder([option]):
        added = option.split()
    elif option.startswith("-") and not option.endswith("="):
        added = [option, "{seed}"]
    else:
        added = [f"{option.removesuffix('=')}={{seed}}"]
    return [*experiment.template, *added]


def _stream_seed(job: Job, name: str) -> int:
    return job.streams[name] if name in job.streams else derive(job.given_seed, name)
