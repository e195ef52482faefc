"""Which columns hold the name, seed, task and step."""

import re
from collections import Counter
from collections.abc import Mapping

from seedrun.errors import SeedrunError, unknown
from seedrun.metrics.names import normalise, split
from seedrun.metrics.records.cells import is_blank, is_list, is_number
from seedrun.tables.table import Table
from seedrun.words import listed

# Each role's own name, then the others that it commonly goes by.
_HEADERS = {
    "name": ("name", "experiment", "method", "algorithm", "algo", "model", "variant", "agent"),
    "seed": ("seed", "random_seed", "random_state", "seeds"),
    "task": ("task", "dataset", "env", "environment", "game", "benchmark"),
    "step": ("step", "global_step", "timestep", "timesteps", "iteration", "epoch", "steps"),
}
_SUMMARY = re.compile(r"(?i)\W*(?:grand )?(?:mean|average|avg|std|stdev|sd|median|total|sum)\W*")
_FORM = "write it like --columns name=algo,seed=run,task=env,step=t"
_SEED_IN_NAME = re.compile(r"(?i)(?:^|[-_ ,/.]+)(?:seed[-_ =:]?|s(?=\d))(\d{1,10})(?![\d.a-z])")


def parse_columns(text: str | None) -> dict[str, str]:
    """The value of `--columns`, as role to header."""
    columns: dict[str, str] = {}
    for part in text.split(",") if text else ():
        role, _, header = (piece.strip() for piece in part.partition("="))
        if not role or not header:
            raise SeedrunError(f"{part!r} in --columns is not ROLE=COLUMN; {_FORM}.")
        if role.lower() not in _HEADERS:
            raise unknown("role for --columns", role, _HEADERS)
        if role.lower() in columns:
            raise SeedrunError(f"--columns gives {role} twice; {_FORM}.")
        columns[role.lower()] = header
    return columns


def take_given(table: Table, given: Mapping[str, str]) -> None:
    """Rename the columns that the user named. `name=model+lr` joins two."""
    found = {role: _keys(table, header) for role, header in given.items()}
    joined = {
        role: list(map("-".join, zip(*(table.columns[key] for key in keys), strict=True)))
        for role, keys in found.items()
    }
    used = {key for keys in found.values() for key in keys}
    table.drop_columns([r for r in given if r in table.columns and r not in used], "see --columns")
    table.columns = {key: c for key, c in table.columns.items() if key not in used} | joined


def _keys(table: Table, header: str) -> list[str]:
    keys = []
    for part in [header] if normalise(header) in table.columns else header.split("+"):
        # MLflow's exports put `params.` before each setting.
        spellings = [prefix + normalise(part) for prefix in ("", "params.", "tags.")]
        if not (key := next((key for key in spellings if key in table.columns), None)):
            raise unknown(f"column in {table.file} named", part, table.sheet.header)
        keys.append(key)
    return keys


def take_usual(table: Table, *roles: str) -> None:
    """Rename columns such as `method` and `dataset` to their roles."""
    for role in roles:
        key = next((key for key in _HEADERS[role] if key in table.columns), role)
        if key != role and (role != "step" or _repeats_runs(table)):
            table.note(f"read column {table.title(key)} as the {role}")
            table.columns[role] = table.columns.pop(key)


def find_name(table: Table) -> None:
    """The name is the one column of text that tells apart the rows with the same seed."""
    if "name" in table.columns or "seed" not in table.columns:
        return
    roles: list[str] = [key for key in ("seed", "task", "metric") if key in table.columns]
    step = [key for key in _HEADERS["step"] if key in table.columns][:1]
    texts = [key for key in table.columns if key not in roles and _may_name(table, key)]
    for keys in (roles, roles + step):
        if not texts or _is_unique(table, keys):
            return
        if found := [key for key in texts if _is_unique(table, [*keys, key])]:
            break
    if len(found) == 1:
        table.note(f"read column {table.title(found[0])} as the name")
        table.columns["name"] = table.columns.pop(found[0])
    elif found or _is_unique(table, keys + texts):
        raise SeedrunError(
            f"{table.file} repeats seeds, and {listed(map(table.title, found or texts))} "
            f"{'each' if found else 'together'} tell the experiments apart; name them with "
            f"--columns name={found[0] if found else '+'.join(texts)}."
        )


def _may_name(table: Table, key: str) -> bool:
    """An experiment's name comes back with each seed, unlike a time stamp or a run's id."""
    labels = set(table.columns[key])
    recurs = len(labels) < len(table.lines) or len(set(table.columns["seed"])) == 1
    if len(labels) < 2 or not recurs or all(map(split, labels)):
        return False
    return not any(is_number(label) or is_list(label) for label in labels)


def _is_unique(table: Table, keys: list[str]) -> bool:
    return len(set(zip(*(table.columns[key] for key in keys), strict=True))) == len(table.lines)


def _repeats_runs(table: Table) -> bool:
    """With one row for each run, `epoch` is where it stopped, not an axis."""
    keys = [key for key in table.columns if key in (*_HEADERS, "metric")]
    return not _is_unique(table, keys)


def split_seed(name: str) -> tuple[str, str]:
    """`base-seed3` is `base` and `3`; a name without a seed stays whole."""
    match = _SEED_IN_NAME.search(name)
    if not match:
        return name, ""
    return (name[: match.start()] + name[match.end() :]).strip("-_ /"), match[1]


def need_seed(table: Table) -> None:
    if "seed" in table.columns:
        return
    parts = [split_seed(name) for name in table.columns.get("name", ())]
    if not parts or not all(name and seed for name, seed in parts):
        raise SeedrunError(
            f"{table.file} has no seed column, only {listed(filter(None, table.sheet.header), 8)}; "
            "add one, or name it with --columns seed=COLUMN."
        )
    table.note("read the seeds from the names")
    table.columns["name"], table.columns["seed"] = zip(*parts, strict=True)


def drop_summaries(table: Table) -> None:
    """Leave out the rows for a mean or total that people put under a table."""
    seeds = table.columns["seed"]
    labels = {*seeds, *table.columns.get("name", ())}
    summaries = set(filter(_SUMMARY.fullmatch, labels))
    if not summaries and not any(map(is_blank, labels)):
        return
    names = table.columns.get("name", seeds)
    # `mean` may be a method's name, but then it has several rows.
    rows = Counter(names)
    found = {
        index
        for index, (name, seed) in enumerate(zip(names, seeds, strict=True))
        if seed in summaries
        or (name in summaries and (is_blank(seed) or rows[name] == 1))
        or (is_blank(seed) and not any(is_number(c[index]) for c in table.columns.values()))
    }
    table.drop_rows(found, "a summary or remark, not a run")
