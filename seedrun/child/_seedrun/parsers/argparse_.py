"""argparse, and what builds on it: HfArgumentParser, jsonargparse, LightningCLI, older tyro."""

from __future__ import annotations

import atexit
import re
import sys

from .. import places, run
from ..patching import Call, attempt, watch
from .options import Option, choose, given_in

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


def patch(argparse: Any) -> None:
    watch(argparse.ArgumentParser, "parse_known_args", before=_parsing)
    watch(argparse.ArgumentParser, "parse_known_intermixed_args", before=_parsing)


def patch_jsonargparse(jsonargparse: Any) -> None:
    watch(jsonargparse.ArgumentParser, "parse_args", before=_parsing)


def _parsing(call: Call) -> None:
    if _is_nested():
        return
    given = call.get(1, "args")
    args = list(sys.argv[1:] if given is None else given)
    call.set(1, "args", args)
    found = _options(call.args[0], args, 0)
    option = choose(found)
    if option:
        position, action = found[option]
        args[position:position] = [option.joined()] if option.flag[2:] else option.arguments()
        if type(call.args[0]).__module__ == "argparse":
            atexit.register(attempt, _report_if_unused, action.dest)


def _is_nested() -> bool:
    """Whether a parser is calling itself or a subparser, which the outer call has dealt with."""
    stack = [frame.f_code.co_name for frame in places.callers() if _is_parser(frame)]
    return "__call__" in stack or "parse_known_intermixed_args" in stack


def _is_parser(frame: Any) -> bool:
    return "argparse" in places.module_of(frame) and not places.is_own_frame(frame)


def _options(parser: Any, args: list[str], start: int) -> dict[Option, tuple[int, Any]]:
    """The options of a parser and its chosen subcommands, each with where in `args` it goes."""
    end, deeper = len(args), {}
    for action in parser._actions:
        if action.nargs == "A..." and isinstance(action.choices, dict):
            end = next((i for i in range(start, end) if args[i] in action.choices), end)
            if end < len(args):
                deeper = _options(action.choices[args[end]], args, end + 1)
    own = args[start:end]
    # Last, so that it wins over a config file, unless something would swallow it there.
    swallows = "--" in own or any(action.nargs == "..." for action in parser._actions)
    found = {}
    excluded = _excluded(parser, own)
    for action in filter(_takes_seed, parser._actions):
        if action in excluded:
            continue
        flags = action.option_strings
        given = given_in(own, [*flags, *_abbreviations(parser, flags, own)])
        found[Option(flags, action.dest, action.default, given)] = (
            start if swallows else end,
            action,
        )
    return {**found, **deeper}


def _excluded(parser: Any, args: list[str]) -> list[Any]:
    """The actions that may not be combined with one in `args`."""
    return [
        action
        for group in parser._mutually_exclusive_groups
        for action in group._group_actions
        if any(o is not action and given_in(args, o.option_strings) for o in group._group_actions)
    ]


def _takes_seed(action: Any) -> bool:
    kind = getattr(action.type, "__name__", type(action.type).__name__)
    return (
        bool(action.option_strings)
        and action.nargs in (None, 1, "?", "+", "*")
        and not any(word in kind.lower() for word in ("path", "file", "bool"))
        and (action.choices is None or any(str(c).isdigit() for c in action.choices))
    )


def _abbreviations(parser: Any, flags: list[str], args: list[str]) -> list[str]:
    words = [word.partition("=")[0] for word in args if word.startswith("--") and word != "--"]
    return [
        word
        for word in words
        if word not in parser._option_string_actions and any(f.startswith(word) for f in flags)
    ]


def _report_if_unused(name: str) -> None:
    """Say so if the project's code plainly never reads the option that it declares."""
    use = re.compile(
        rf"""\.{re.escape(name)}\b(?!\s*\()|["']{re.escape(name)}["']|\bvars\b|__dict__|getattr"""
    )
    texts = (run.read_bytes(path).decode(errors="replace") for path in list(run.code))
    if run.code and not any(map(use.search, texts)):
        run.write("unused")
