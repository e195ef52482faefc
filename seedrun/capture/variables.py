"""Environment variables: which are recorded, and which count as inputs."""

import contextlib
import os
import re
from collections.abc import Iterable, Mapping

from seedrun.capture.file_kinds import SHELL_SUFFIXES
from seedrun.capture.secrets import Secrets, is_secret
from seedrun.model.checksum import digest
from seedrun.model.inputs import ABSENT
from seedrun.project import storable

THREAD_VARIABLES = (
    "OMP_NUM_THREADS",
    "MKL_NUM_THREADS",
    "OPENBLAS_NUM_THREADS",
    "VECLIB_MAXIMUM_THREADS",
    "NUMEXPR_NUM_THREADS",
    "NUMBA_NUM_THREADS",
    "RAYON_NUM_THREADS",
    "POLARS_MAX_THREADS",
    "TF_NUM_INTRAOP_THREADS",
    "LOKY_MAX_CPU_COUNT",
)
# Known to change results. No other value is kept unasked, since a secret can have any name.
RECORDED = (
    *THREAD_VARIABLES,
    *("PYTHONHASHSEED", "PYTHONOPTIMIZE", "PL_GLOBAL_SEED", "KERAS_BACKEND", "JULIA_NUM_THREADS"),
    *("CUDA_VISIBLE_DEVICES", "CUDA_DEVICE_ORDER", "CUDA_LAUNCH_BLOCKING"),
    *("CUBLAS_WORKSPACE_CONFIG", "NVIDIA_TF32_OVERRIDE", "TORCH_ALLOW_TF32_CUBLAS_OVERRIDE"),
    *("TF_DETERMINISTIC_OPS", "TF_CUDNN_DETERMINISTIC", "TF_ENABLE_ONEDNN_OPTS"),
    *("XLA_FLAGS", "JAX_ENABLE_X64", "JAX_PLATFORMS", "JAX_DEFAULT_MATMUL_PRECISION"),
    *("MKL_CBWR", "OPENBLAS_CORETYPE", "ATEN_CPU_CAPABILITY"),
)
# These differ between the jobs of one sweep, or between the machines that run them.
_PER_JOB = re.compile(
    r"(SLURM|PBS|LSB|SGE|OMPI|PMIX?|TORCHELASTIC|SEEDRUN|GITHUB|RUNNER|CI|SSH|XDG|TMUX|PARALLEL)_.*"
    r"|(.*_)?(RANK|JOB_?ID|TASK_ID)|(CUDA|NVIDIA|ROCR|HIP)_VISIBLE_DEVICES|CUDA_DEVICE_ORDER"
    r"|MASTER_(ADDR|PORT)|SEED|PYTHONHASHSEED|PL_GLOBAL_SEED|PYTHONPATH|MAKE(FLAGS|LEVEL)|MFLAGS"
    r"|HOSTNAME|HOME|USER|LOGNAME|PATH|PWD|OLDPWD|TMPDIR|TERM|COLUMNS|LINES|SHLVL|DISPLAY|_"
    r"|OPENBLAS_CORETYPE|ATEN_CPU_CAPABILITY|JULIA_NUM_THREADS"
)
_EXPANSION = re.compile(rb"\$\{?([A-Za-z_]\w*)")
_SHELL_SHEBANG = re.compile(rb"#![^\n]*[/ ](ba|da|z)?sh\b")
_LARGEST_SCRIPT_BYTES = 1 << 20


def expanded_by_shell(command: Iterable[str], files: Iterable[str]) -> set[str]:
    """The `$NAME`s in a command and in the shell scripts among its files, which no hook sees."""
    texts = list(map(os.fsencode, command))
    for path in files:
        with contextlib.suppress(OSError), open(path, "rb") as file:
            head = file.readline(200)
            if path.endswith(SHELL_SUFFIXES) or _SHELL_SHEBANG.match(head):
                texts.append(head + file.read(_LARGEST_SCRIPT_BYTES))
    return {name.decode() for text in texts for name in _EXPANSION.findall(text)}


def recorded_values(
    environment: Mapping[str, str], asked: Iterable[str], secrets: Secrets
) -> dict[str, str]:
    values = {name: environment[name] for name in (*RECORDED, *asked) if name in environment}
    return dict(secrets.mask_within(values))


def thread_counts(environment: Mapping[str, str]) -> dict[str, int]:
    counts = {name: environment.get(name, "") for name in THREAD_VARIABLES}
    return {name: int(count) for name, count in counts.items() if count.isdecimal()}


def is_per_job(name: str) -> bool:
    return name in THREAD_VARIABLES or bool(_PER_JOB.fullmatch(name))


def variable_inputs(
    environment: Mapping[str, str], names: Iterable[str], secrets: Secrets
) -> dict[str, str]:
    """Digests, but none of a secret: a short one could be guessed from it."""
    inputs = {}
    for name in sorted(names):
        value = environment.get(name)
        if not is_secret(name, value or "unset"):
            masked = ABSENT if value is None else digest(os.fsencode(secrets.mask(value)))
            inputs[f"variable:{storable(name)}"] = masked
    return inputs
