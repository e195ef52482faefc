"""absl flags."""

from __future__ import annotations

from ..patching import Call, watch
from .options import Option, choose, given_in

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


def patch(flags: Any) -> None:
    watch(flags.FlagValues, "__call__", before=_parsing)


def _parsing(call: Call) -> None:
    values, argv = call.args[0], list(call.get(1, "argv"))
    option = choose(_option(values[name], argv) for name in values if not values[name].boolean)
    if option:
        last = values.is_gnu_getopt() and "--" not in argv
        argv.insert(len(argv) if last else 1, option.joined())
        call.set(1, "argv", argv)


def _option(flag: Any, argv: list[str]) -> Option:
    names = filter(None, [flag.name, flag.short_name])
    spellings = [dashes + name for name in names for dashes in ("--", "-")]
    return Option([f"--{flag.name}"], flag.name, flag.default, given_in(argv[1:], spellings))
