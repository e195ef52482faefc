"""Getting seedrun's hook into a run's Python processes."""

import os
import re
from collections.abc import Mapping, Sequence
from itertools import takewhile
from pathlib import Path

import seedrun.child
from seedrun.child._seedrun import run
from seedrun.child._seedrun.streams import derive
from seedrun.execution.wrappers import may_run_other_programs
from seedrun.model.options import RunOptions

FOLDER = os.path.dirname(seedrun.child.__file__)
NAMES = run.NAMES
XLA_DETERMINISTIC = "--xla_gpu_deterministic_ops=true"
CUBLAS_DETERMINISTIC = (":4096:8", ":16:8")

_NUMERIC_OPTION = re.compile(r"(?<!\S)(?:-[\w.-]{1,100}[ =]?|[+\w.]{1,100}=)-?\d{1,20}(?![^\s;])")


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
        "other-programs": may_run_other_programs(command, base.get("PATH")),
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


def with_hook_kept(argv: list[str]) -> list[str]:
    """The command, where `env PYTHONPATH=src …` would otherwise drop the hook."""
    if os.path.basename(argv[0]) != "env":
        return argv
    settings = len(list(takewhile(lambda word: "=" in word, argv[1:]))) + 1
    kept = [
        re.sub("^PYTHONPATH=", lambda m: f"{m[0]}{FOLDER}{os.pathsep}", w) for w in argv[:settings]
    ]
    return [*kept, *argv[settings:]]
