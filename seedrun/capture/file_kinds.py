"""What a file is, going by its name."""

import re
from typing import Literal

type Kind = Literal["code", "config", "data"]

SHELL_SUFFIXES = (".sh", ".bash", ".zsh", ".sbatch", ".slurm")
# What a folder of installed packages holds.
ENVIRONMENT_MARKS = ("pyvenv.cfg", "conda-meta")
# Folders that never hold a project's own source.
INSTALLED_OR_CACHED = {"__pycache__", "node_modules", "site-packages", "dist-packages"}
_CODE = (
    *(".py", ".pyi", ".pyx", ".pxd", ".ipynb", *SHELL_SUFFIXES, ".r", ".jl", ".m", ".lua", ".pl"),
    *(".rb", ".js", ".mjs", ".ts", ".c", ".cc", ".cpp", ".cxx", ".h", ".hpp", ".cu", ".cuh", ".rs"),
    *(".go", ".java", ".scala", ".kt", ".f", ".f90", ".stan", ".sql", ".mk"),
)
_SETTINGS = (".yaml", ".yml", ".toml", ".ini", ".cfg", ".conf", ".gin", ".jsonnet", ".json5")
_DOCUMENTS = (".md", ".markdown", ".rst", ".adoc", ".tex", ".bib", ".pdf", ".docx", ".pptx")
_DOCUMENT_NAMES = ("readme", "license", "licence", "changelog", "authors", "notice", "citation")
_DATA_WORDS = re.compile(r"data|train|test|val|dev\b|label|item|split|corpus|sample|annotation")
_CONFIG_WORDS = re.compile(r"conf|cfg|param|setting|hyper|args|opt")
_NUMBER = re.compile(r"\d+")
# A larger JSON or YAML file is a data set.
LARGEST_CONFIG_BYTES = 256 * 1024


def is_code(name: str) -> bool:
    return name.lower().endswith(_CODE) or name.rpartition("/")[2] == "Makefile"


def kind_of(name: str, size: int) -> Kind:
    lower = name.lower()
    if is_code(name):
        return "code"
    if size > LARGEST_CONFIG_BYTES:
        return "data"
    if lower.endswith(".json"):
        return "data" if _DATA_WORDS.search(lower) and not _CONFIG_WORDS.search(lower) else "config"
    return "config" if lower.endswith(_SETTINGS) else "data"


def is_written_by_hand(name: str) -> bool:
    """Code and settings, which people edit and runs do not. JSON is as often a result."""
    return is_code(name) or name.lower().endswith(_SETTINGS)


def is_document(name: str) -> bool:
    """A file that is about the project, which no run depends on."""
    base = name.rpartition("/")[2].lower()
    return not is_code(name) and (
        base.endswith(_DOCUMENTS)
        or base.removesuffix(".txt") in _DOCUMENT_NAMES
        or base.startswith(".git")
        or name.startswith(("docs/", "doc/", ".github/"))
        # The plan has a ledger of its own.
        or base == "seedrun.toml"
    )


def without_numbers(name: str) -> str:
    """The same for the files of every seed, fold or epoch."""
    return _NUMBER.sub("0", name)
