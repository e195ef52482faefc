"""The arguments and options that several commands take."""

import functools
import inspect
from collections.abc import Callable
from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any, get_args, get_origin

import msgspec
import typer

from seedrun.errors import SeedrunError
from seedrun.store import Store
lazy from seedrun.analysis.revisions import distinct_names


class Format(StrEnum):
    table = "table"
    json = "json"


def complete_names(context: typer.Context, incomplete: str) -> list[str]:
    try:
        place = context.params.get("store")
        names = distinct_names(Store.locate(Path(place) if place else None).load())
    except SeedrunError, OSError:
        return []
    return [name for name in dict.fromkeys(names) if name.startswith(incomplete)]


# typer does not look inside `type` aliases, so these are plain assignments.
StoreOption = Annotated[
    Path | None,
    typer.Option(
        "--store",
        envvar="SEEDRUN_STORE",
        metavar="DIR",
        help="Where runs are kept; .seedrun/ at the git root by default.",
        show_default=False,
    ),
]
FormatOption = Annotated[Format, typer.Option("--format", help="For people, or for programs.")]
SourcesArgument = Annotated[
    list[str] | None,
    typer.Argument(
        metavar="SOURCE",
        help="Experiments (NAME or NAME@2), globs of names, files, or - for stdin. All by default.",
        autocompletion=complete_names,
        show_default=False,
    ),
]
ExperimentArgument = Annotated[
    str,
    typer.Argument(
        metavar="NAME",
        help="An experiment, one revision of it (NAME@2), or a bundle (FILE or FILE:NAME).",
        autocompletion=complete_names,
    ),
]
TaskOption = Annotated[
    str | None, typer.Option("--task", metavar="NAME", help="The task, where there are several.")
]
ColumnsOption = Annotated[
    str | None,
    typer.Option(
        "--columns",
        metavar="ROLE=COLUMN,…",
        help="Name a file's columns: name=algo,seed=run,task=env,step=t.",
    ),
]


def with_option_groups(command: Callable[..., None]) -> Callable[..., None]:
    """Turn each parameter that is a struct of `model.options` into one flag per field."""
    groups = {}
    parameters = []
    for parameter in inspect.signature(command).parameters.values():
        kind = parameter.annotation
        if isinstance(kind, type) and issubclass(kind, msgspec.Struct):
            groups[parameter.name] = kind
            parameters += [_flag(field) for field in msgspec.structs.fields(kind)]
        else:
            parameters.append(parameter.replace(kind=inspect.Parameter.KEYWORD_ONLY))

    @functools.wraps(command)
    def with_flags(**values: Any) -> None:
        for name, group in groups.items():
            given = {field: values.pop(field) for field in group.__struct_fields__}
            values[name] = group(**{field: v for field, v in given.items() if v is not None})
        command(**values)

    with_flags.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    with_flags.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return with_flags


def flags_of(options: msgspec.Struct) -> list[str]:
    """The flags that would give these options again."""
    words = []
    for field, value in msgspec.to_builtins(options).items():
        for each in value if isinstance(value, list) else [value]:
            words.append(_flag_name(field) if each is True else f"{_flag_name(field)}={each}")
    return words


def store_flags(store: Store) -> list[str]:
    """What a suggested command needs to find this store."""
    return [] if store.root == Store.usual_root() else ["--store", str(store.root)]


def _flag_name(field: str) -> str:
    return f"--{field.replace('_', '-')}"


def _flag(field: msgspec.structs.FieldInfo) -> inspect.Parameter:
    kind, meta = get_args(field.type)
    option = typer.Option(
        *filter(None, [_flag_name(field.name), meta.extra["short"]]),
        help=meta.description,
        metavar=meta.extra["metavar"],
        rich_help_panel=meta.extra["group"],
        show_default=False,
    )
    is_list = get_origin(kind) is list
    return inspect.Parameter(
        field.name,
        inspect.Parameter.KEYWORD_ONLY,
        default=None if is_list else field.default,
        annotation=Annotated[kind | None if is_list else kind, option],
    )
