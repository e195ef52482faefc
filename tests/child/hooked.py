"""Running a script under the hook alone, without the rest of seedrun."""

import itertools
import os
import shlex

from seedrun.execution import hook
from seedrun.execution.receipts import read
from seedrun.model.options import RunOptions

_numbers = itertools.count()


def hooked(folder, command, seed=3, *, code=0, env=None, seed_in_argv=False, **options):
    """Returns what the command printed and what the hook saw."""
    argv = shlex.split(command)
    receipts = folder.root.parent / f"receipts-{next(_numbers)}"
    env = dict.fromkeys(["SEED", "SEEDRUN_SEED", "PYTHONHASHSEED"], str(seed)) | (env or {})
    env["SEEDRUN_ROOT"] = str(folder.root)
    env |= hook.variables(
        env, receipts, RunOptions(**options), seed_in_argv=seed_in_argv, command=argv
    )
    done = folder.run(*argv, env=env, code=code)
    return done.stdout.strip(), read(receipts)


def names(folder, paths):
    return sorted(os.path.relpath(path, folder.root) for path in paths)
