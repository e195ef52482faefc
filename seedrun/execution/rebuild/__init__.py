"""The scratch folder of `verify`: today's or the recorded code, and what the run first found."""

import os
from collections.abc import Sequence

from seedrun.analysis.revisions import first_conflict
from seedrun.capture.checksums import Checksums
from seedrun.capture.programs import starts_python
from seedrun.child._seedrun import scratch
from seedrun.errors import SeedrunError
from seedrun.execution.rebuild import reach
from seedrun.execution.rebuild.mirror import Mirror
from seedrun.execution.rebuild.origins import Origins
from seedrun.execution.rebuild.site import Site
from seedrun.execution.replay import Stage, moved
from seedrun.model.manifest import Manifest
from seedrun.project import Project
from seedrun.store import Store
from seedrun.words import listed
lazy from seedrun.execution.rebuild.code import rebuild_code
lazy from seedrun.execution.rebuild.environment import rebuild_environment
lazy from seedrun.execution.rebuild.files import rebuild_files

# These would lead the new interpreter back to the user's own packages.
_OF_ANOTHER_ENVIRONMENT = ("PYTHONPATH", "PYTHONHOME", "VIRTUAL_ENV", "CONDA_PREFIX")


def prepare(
    site: Site,
    runs: Sequence[Manifest],
    origins: Origins,
    store: Store,
    *,
    python: str | None,
    all_packages: bool,
    overwrite: bool,
) -> Stage:
    """The place to run in. With `python`, no environment is built."""
    run, home, environment = runs[0], site.home, dict(os.environ)
    folder = home.root / run.working_directory
    is_watched = "hook" not in run.missing and starts_python(
        run.template, str(folder), environment.get("PATH")
    )
    if site.is_clean:
        _restore(site, runs, origins, store)
    elif not folder.is_dir():
        raise SeedrunError(f"The run was made in {folder}, which is gone; add --clean.")
    text = reach.source_text(site, origins)
    if not (is_watched or overwrite):
        reach.refuse_unguarded(site, runs, text)
    if not site.is_clean:
        beside = reach.beside_project(site, run, text)
        if not is_watched:
            beside |= {home.path_of(name) for name in origins.used if os.path.isabs(name)}
        Mirror(site, origins, store.root).build(
            beside, is_guarded=is_watched, may_link=is_watched or overwrite
        )
        # An interpreter's search path may lead into the project.
        for name in {"PYTHONPATH", "R_LIBS", "JULIA_PROJECT"} & environment.keys():
            environment[name] = moved(environment[name], str(home.root), site.root)
    else:
        environment = {k: v for k, v in environment.items() if k not in _OF_ANOTHER_ENVIRONMENT}
        if python:
            site.gaps.append(f"the environment: {python} was used as it is")
        else:
            python = rebuild_environment(site, runs, all_packages)
    if updated := sorted(origins.updated & {name for r in runs for name in r.seeding.updated}):
        site.gaps.append(f"{listed(updated, most=3)} as the run found it, since the run changed it")
    if borrowed := sorted(origins.borrowed - origins.downloads):
        site.gaps.append(f"{listed(borrowed, most=3)}, which another command made; it is an input")
    cwd = site.root / run.working_directory
    for path in (cwd, site.scratch / "made", site.scratch / "tmp"):
        site.make_folder(path)
    if "variable:TMPDIR" not in run.inputs:
        environment["TMPDIR"] = str(site.scratch / "tmp")
    environment |= {
        "PWD": str(cwd),
        scratch.FOLDER: str(site.scratch),
        scratch.HOME: str(home.root),
        scratch.OVERWRITE: "1" if overwrite else "",
    }
    return Stage(Project(site.root, cwd), python, environment)


def _restore(site: Site, runs: Sequence[Manifest], origins: Origins, store: Store) -> None:
    if conflict := first_conflict(runs):
        raise SeedrunError(
            f"Seed {conflict[1].seed} had other inputs than seed {runs[0].seed}, so one rebuild"
            " cannot serve both; verify them one at a time."
        )
    rebuild_code(site, runs[0], origins.inputs, store)
    rebuild_files(site, origins, runs, Checksums(site.scratch / "checksums"))
