"""What the hook inside a run's Python processes saw. Paths are absolute."""

from typing import Any

import msgspec

from seedrun.model.files import Made
from seedrun.model.manifest import WriteMode
from seedrun.model.model_use import ModelUse
from seedrun.model.seeding import Seeding

# st_size, st_mtime_ns, st_ctime_ns and st_ino: these change when a file does.
type Signature = tuple[int, int, int, int]


class Interpreter(msgspec.Struct, frozen=True):
    executable: str
    version: str
    # `sys.path`, where its packages are found.
    paths: tuple[str, ...]


class Observations(msgspec.Struct):
    # The interpreter of the script itself, not of a launcher. None where no hook ran.
    interpreter: Interpreter | None = None
    # The script and every module from outside the installed packages: `sha256:…` when loaded.
    modules: dict[str, str] = {}
    # Top-level names imported from installed packages.
    imported: set[str] = set()
    # Each import of those that the script's own process made, in order, without nested ones.
    import_seconds: dict[str, float] = {}
    # In a warm run: the variables that were given another value than the fork server's.
    variables_set: set[str] = set()
    # Data and config files, as they were when first read. None that the run had written before.
    reads: dict[str, Signature] = {}
    # Files that it looked for by name, and that were not there.
    missed: set[str] = set()
    writes: dict[str, WriteMode] = {}
    # How each of those came about.
    made: dict[str, Made] = {}
    # Small files that it read and then wrote: `sha256:…` as they were read.
    first_checksums: dict[str, str] = {}
    # Settings that it wrote back as it had read them, but for their layout.
    saved_back: set[str] = set()
    # Databases that it opened and never queried.
    unread: set[str] = set()
    # The size of a file before the run first appended to it.
    appended_at: dict[str, int] = {}
    # The files that a wrapper sent the script's output to.
    redirected: list[str] = []
    # How many different experiments a wrapper ran in turn.
    programs: int = 1
    # For a folder and a glob, `*` if there was none, all its entries. Folders end in a slash.
    listings: dict[tuple[str, str], set[str]] = {}
    # Names that the project's own code looked up in the environment, set or not.
    variables: set[str] = set()
    seeding: Seeding = msgspec.field(default_factory=Seeding)
    models: list[ModelUse] = []
    notes: dict[str, Any] = {}
    # Why the hook stopped the script at its parser, with the remedy. The sweep is then exit 2.
    refusal: str | None = None
    # How a script failed, which matters where its wrapper exits with 0 all the same.
    failure: str | None = None
    # Parts of the hook that failed, and why.
    faults: dict[str, str] = {}
