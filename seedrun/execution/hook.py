"""Getting seedrun's hook into a run's Python processes."""

import os
import re
from collections.abc import Mapping, Sequence
from pathlib import Path

import seedrun.child
from seedrun.capture.programs import starts_python
from seedrun.child._seedrun import run
from seedrun.child._seedrun.streams import derive
from seedrun.model.options import RunOptions

FOLDER = os.path.dirname(seedrun.child.__file__)
XLA_DETERMINISTIC = "--xla_gpu_deterministic_ops=true"
CUBLAS_DETERMINISTIC = (":4096:8", ":16:8")

_NUMERIC_OPTION = re.compile(r"(?<!\S)(?:-[\w.-]{1,100}[ =]?|[+\w.]{1,100}=)-?\d{1,20}(?![^\s;])")
# Signs that a wrapper uses the seed itself, or starts a program that the hook cannot enter.
_OTHER_PROGRAMS = re.compile(
    r"SEED|\b(?:Rscript|julia|matlab|octave|java|node|cargo|make|snakemake|docker|apptainer)\b"
    r"|^\s*(?:exec |bash |sh |source |\. )?[\w.]*/[\w./-]*(?<!\.py)(?<!python)(?<!python3)(?:\s|$)"
    r"|^\s*(?:bash|sh) ",
    re.MULTILINE,
)


def variables(
    base: Mapping[str, str],
    receipts: Path,
    options: RunOptions,
    *,
    seed_in_argv: bool,
    command: Sequence[str] = (),
) -> dict[str, str]:
    """What to add to the environment `base`. `command` is as typed, placeholders unfilled."""
    switches = {
        "override": options.override_seeds,
        "deterministic": options.deterministic,
        "seed-in-argv": seed_in_argv,
        "other-programs": _may_run_other_programs(command, base.get("PATH")),
    }
    typed = _NUMERIC_OPTION.findall(" ".join(command))
    paths = [path for path in [base.get("PYTHONPATH")] if path]
    return {
        "PYTHONPATH": os.pathsep.join([FOLDER, *paths]),
        run.RECEIPTS: str(receipts),
        run.SWITCHES: " ".join(name for name, on in switches.items() if on),
        run.TYPED: " ".join(str(derive(0, words)) for words in typed),
        run.PARENT: "",
        **(_deterministic(base) if options.deterministic else {}),
    }


def _deterministic(base: Mapping[str, str]) -> dict[str, str]:
    """The switches that libraries read as they load."""
    workspace = base.get("CUBLAS_WORKSPACE_CONFIG", "")
    flags = [flag for flag in base.get("XLA_FLAGS", "").split() if flag != XLA_DETERMINISTIC]
    return {
        "CUBLAS_WORKSPACE_CONFIG": (
            workspace if workspace in CUBLAS_DETERMINISTIC else CUBLAS_DETERMINISTIC[0]
        ),
        "TF_DETERMINISTIC_OPS": "1",
        "XLA_FLAGS": " ".join([*flags, XLA_DETERMINISTIC]),
        "VLLM_ENABLE_V1_MULTIPROCESSING": "0",
    }


def _may_run_other_programs(command: Sequence[str], search_path: str | None) -> bool:
    """Whether the seed could take effect outside Python, where the hook would not see it."""
    if not command or starts_python(command, os.getcwd(), search_path):
        return False
    texts = [os.path.basename(command[0]), *(word for word in command[1:] if " " in word)]
    for word in command[:3]:
        if os.path.isfile(word) and not word.endswith(".py"):
            with open(word, encoding="utf-8", errors="replace") as file:
                text = file.read(1 << 16)
            if "\0" not in text:
                texts.append(text)
    return any(_OTHER_PROGRAMS.search(text) for text in texts)
