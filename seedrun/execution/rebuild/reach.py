"""The ways out of the scratch folder: those that the code spells out, and those a run took."""

import contextlib
import os
import re
from collections.abc import Iterator, Sequence

import msgspec

from seedrun.capture.file_kinds import is_written_by_hand
from seedrun.errors import SeedrunError
from seedrun.execution.rebuild.origins import Origins, files_used
from seedrun.execution.rebuild.site import Site
from seedrun.model.manifest import Manifest
from seedrun.project import storable
from seedrun.words import listed

MOST_SOURCE_BYTES = 1 << 20


def source_text(site: Site, origins: Origins) -> str:
    """The code and settings that the runs used, which is all that can be known of unseen writes."""
    texts = []
    for name in sorted(origins.code | set(filter(is_written_by_hand, origins.used))):
        path = site.home.path_of(name)
        path = str(site.twin(path)) if site.twin(path).exists() else path
        if os.path.isfile(path):
            with contextlib.suppress(OSError), open(path, "rb") as file:
                texts.append(os.fsdecode(file.read(MOST_SOURCE_BYTES)))
    return "\n".join(texts)


def beside_project(site: Site, run: Manifest, text: str) -> set[str]:
    """The places outside the project that the text or the command reaches through `..`."""
    cwd = site.home.root / run.working_directory
    found = re.findall(r"(?:\.\./)+[\w.+-]+", " ".join([text, *run.command]))
    paths = {os.path.normpath(cwd / path) for path in found}
    return {path for path in paths if os.path.isabs(site.home.name_of(path))}


def refuse_unguarded(site: Site, runs: Sequence[Manifest], text: str | None) -> None:
    """Stop where a write could not be. `text` is None for a stranger's record, which may lie."""
    outside = {name for run in runs for name in run.outputs if os.path.isabs(name)}
    exposed = set(filter(os.path.exists, outside))
    if text is not None:
        words = " ".join([text, *(word for run in runs for word in run.command)])
        spelled = re.findall(r"(?<![\w.}/-])(?:/[\w.+-]+)+", words.replace("~/", _user_folder()))
        exposed = {path for path in exposed if path.startswith(tuple(spelled))}
        if re.search(rf"{re.escape(str(site.home.root))}(?![\w.-])", text):
            exposed.add(str(site.home.root))
        if site.is_clean:
            # A link in the commit may lead anywhere.
            twins = (site.twin(site.home.path_of(name)) for run in runs for name in run.outputs)
            exposed |= {os.path.realpath(t) for t in twins if t.exists() and not site.holds(t)}
    if exposed:
        raise SeedrunError(
            f"The run could write to {listed(sorted(exposed), most=3)}, outside verify's scratch"
            " folder; use a relative path, or add --overwrite to let it."
        )


def _user_folder() -> str:
    return os.path.expanduser("~/")


def escapes(site: Site, origins: Origins, repeats: Sequence[Manifest]) -> Iterator[str]:
    """Where the runs did not keep to what was made ready for them."""
    home, scratch = site.home, f"{site.scratch}/"

    def reached(names: set[str]) -> set[str]:
        return {home.name_of(n) for n in names if os.path.isabs(n) and not n.startswith(scratch)}

    read = reached({name for run in repeats for name in files_used(run)})
    if found := sorted(read & (origins.remade - origins.downloads)):
        yield f"{listed(found, most=3)}, which an earlier run made, and this one read in place"
    if site.is_clean:
        written = reached({name for run in repeats for name in run.outputs})
        own = sorted(n for n in (read | written) - origins.remade if not os.path.isabs(n))
        if own:
            yield f"{listed(own, most=3)}, which the script reached by its full path"


def as_at_home(site: Site, run: Manifest) -> Manifest:
    """The record of a repeat, with each path as a run in the user's project would give it."""
    twins = msgspec.json.encode(storable(str(site.twin("/"))))[1:-1]
    content = msgspec.json.encode(run).replace(twins, b"")
    run = msgspec.json.decode(content, type=Manifest)
    root = f"{storable(str(site.home.root))}/"
    run.inputs = {key.replace(f":{root}", ":", 1): value for key, value in run.inputs.items()}
    run.outputs = {name.removeprefix(root): mode for name, mode in run.outputs.items()}
    for data in run.data:
        data.path = data.path.removeprefix(root)
    return run
