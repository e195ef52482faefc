"""What a command line starts, and which paths it names."""

import os
import re
import shutil
from collections.abc import Iterator, Sequence

_PYTHON = re.compile(r"(python|pypy)[\d.]*t?")
# Programs that only start the rest of their command line.
_LAUNCHERS = {
    *("env", "nice", "ionice", "time", "timeout", "stdbuf", "taskset", "numactl", "nohup"),
    *("xvfb-run", "srun", "mpirun", "mpiexec"),
    *("uv", "poetry", "pdm", "hatch", "pipenv", "pixi", "conda", "mamba", "micromamba"),
}
_SHELLS = {"sh", "bash", "zsh", "dash"}


def is_python(program: str) -> bool:
    return bool(_PYTHON.fullmatch(os.path.basename(program)))


def starts_python(command: Sequence[str], cwd: str, search_path: str | None) -> bool:
    """Whether nothing but Python does the work, so that the hook sees all the code used."""
    for word in command:
        if is_python(word) or word.endswith(".py"):
            return True
        if os.path.basename(word) in _LAUNCHERS:
            continue
        # A launcher's own words, such as `run` or `-n 4`, name no program.
        if program := find_program(word, cwd, search_path):
            return is_python_script(program)
    return False


def find_program(word: str, cwd: str, search_path: str | None) -> str | None:
    return shutil.which(os.path.join(cwd, word) if os.sep in word else word, path=search_path)


def is_python_script(path: str) -> bool:
    try:
        with open(path, "rb") as file:
            head = file.read(512)
    except OSError:
        return False
    # Installers start a console script through sh where the interpreter's path is long.
    return bool(re.match(rb"#!(/bin/sh\n'''exec' )?[^\n]*(python|pypy|uv run)", head))


def words_of(command: Sequence[str]) -> list[str]:
    """The command's words, with those inside `sh -c '…'`."""
    for index, word in enumerate(command):
        if is_shell_code(command, index):
            launcher = command[: index - 2]
            return [*launcher, *re.findall(r"""[^\s"';|&<>()]+""", word), *command[index + 1 :]]
    return list(command)


def is_shell_code(command: Sequence[str], index: int) -> bool:
    """Whether this word is what `sh -c` or `bash -lc` runs."""
    follows_flag = index > 1 and re.fullmatch(r"-[a-z]*c", command[index - 1])
    return bool(follows_flag) and not _SHELLS.isdisjoint(map(os.path.basename, command[:index]))


def path_candidates(command: Sequence[str]) -> Iterator[str]:
    """Whatever in the command could be a path: `x`, `--data=x`, `data=x,y` and `@x`."""
    for index, word in enumerate(words_of(command)):
        # A program found through PATH is no file of this folder, and an interpreter is no input.
        if is_python(word) or (index == 0 and os.sep not in word):
            continue
        value = word.partition("=")[2]
        for text in dict.fromkeys([word, value, *(value or word).split(","), word.lstrip("@")]):
            if 0 < len(text) < 1024 and not text.startswith("-") and "\n" not in text:
                yield text
