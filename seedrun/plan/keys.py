"""The keys of a plan. Those that mirror a flag come from `model.options`."""

from collections.abc import Mapping
from typing import Annotated, Any, get_args, get_origin

import msgspec
from msgspec import UNSET, Meta, Struct, UnsetType

from seedrun.model.options import RunOptions, SweepOptions

MOST_LOOKS = 5

# As `type` aliases, these would make nested unions in the plan's schema.
Word = str | int | float
Names = str | list[str]
Seeds = str | int | list[int | str]
Command = Annotated[
    str | list[Word], Meta(description="As typed in a shell, or as a list of its words.")
]


class _Script(Struct, kw_only=True, forbid_unknown_fields=True):
    command: Command
    directory: Annotated[str, Meta(description="Where it runs, from the plan's folder.")] = "."


class _Experiment(_Script, kw_only=True):
    task: Annotated[
        Names | None, Meta(description="One task or several. Each fills {task} in the command.")
    ] = None


class _Search(_Script, kw_only=True):
    grid: Annotated[
        dict[str, list[Word | bool] | Word],
        Meta(min_length=1, description="The values that fill each {NAME} in the command."),
    ]
    seeds: Annotated[
        Seeds | None, Meta(description="By default, the lowest seed that the plan does not use.")
    ] = None
    metric: Annotated[str | None, Meta(description="The validation metric to rank by.")] = None


def _with_options(name: str, base: type[Struct], *groups: type[Struct]) -> Any:
    """`base`, with a key for each option that it has none for. TOML may leave out quotes."""
    keys = []
    for field in (field for group in groups for field in msgspec.structs.fields(group)):
        kind, meta = get_args(field.type)
        if get_origin(kind) is list:
            kind = Names
        elif kind == str | None:
            kind = Word | list[int]
        if field.name not in base.__struct_fields__:
            described: Any = Annotated[kind | UnsetType, Meta(description=meta.description)]
            keys.append((field.name, described, UNSET))
    return msgspec.defstruct(name, keys, bases=(base,), kw_only=True)


ExperimentKeys = _with_options("Experiment", _Experiment, RunOptions)
SearchKeys = _with_options("Search", _Search, RunOptions)


class _Plan(Struct, kw_only=True, forbid_unknown_fields=True):
    seeds: Annotated[Seeds | None, Meta(description='Such as "0-9" or [0, 1, 7].')] = None
    looks: Annotated[
        list[int],
        Meta(max_length=MOST_LOOKS, description="The seed counts at which to stop if it is clear."),
    ] = []
    metric: Annotated[
        str | None, Meta(description="The primary metric, as NAME or NAME=REGEX.")
    ] = None
    maximize: Annotated[Names, Meta(description="Metrics for which higher is better.")] = []
    minimize: Annotated[Names, Meta(description="Metrics for which lower is better.")] = []
    margin: Annotated[
        float | None, Meta(description="The largest difference that does not matter.")
    ] = None
    at: Annotated[
        str | None, Meta(description="The point on each curve: last, last:5 or best:val_acc.")
    ] = None
    baseline: Annotated[str | None, Meta(description="The first experiment by default.")] = None
    held_out: Annotated[
        Names | None, Meta(description="Metrics that a search hides; test… by default. Takes *.")
    ] = None
    task: Annotated[Names | None, Meta(description="The tasks of every experiment.")] = None
    experiments: dict[str, ExperimentKeys] = {}  # type: ignore[valid-type]
    search: SearchKeys | None = None  # type: ignore[valid-type]


# The whole file. `msgspec.json.schema` makes its JSON Schema.
PlanKeys = _with_options("Plan", _Plan, RunOptions, SweepOptions)


def as_list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [] if value is None else [value]


def options_in[Options: (RunOptions, SweepOptions)](
    table: Struct, group: type[Options], *, but: str = ""
) -> dict[str, Any]:
    """The options of `group` that a table sets, as their flags would give them."""
    given = {}
    for field in msgspec.structs.fields(group):
        value, kind = getattr(table, field.name), get_args(field.type)[0]
        if value is UNSET or field.name == but:
            continue
        if get_origin(kind) is list:
            value = as_list(value)
        elif kind == str | None:
            value = ",".join(map(str, as_list(value)))
        given[field.name] = value
    return given


def overlaid[Options: (RunOptions, SweepOptions)](
    options: Options, given: Mapping[str, Any]
) -> Options:
    """Lists add up, and any other value takes the place of the earlier one."""
    merged = {
        name: list(dict.fromkeys(getattr(options, name) + v)) if isinstance(v, list) else v
        for name, v in given.items()
    }
    return msgspec.structs.replace(options, **merged)
