"""Recording what is imported, and patching each library as soon as it is."""

from __future__ import annotations

import os
import sys
import time

from . import places, run
from .patching import Call, attempt, watch
from .streams import sha256

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

# A module of the script's, and the `FILE:FUNCTION` of this package that is then called with it.
PATCHES = {
    "sentencepiece": "libraries.native_files:patch_sentencepiece",
    "sqlite3.dbapi2": "libraries.databases:patch_sqlite",
    "duckdb": "libraries.databases:patch_duckdb",
    "lmdb": "libraries.databases:patch_lmdb",
    "random": "libraries.random_:patch",
    "numpy.random": "libraries.numpy_:patch",
    "torch": "libraries.torch_:patch",
    "torch._dynamo.trace_rules": "libraries.torch_:patch_dynamo",
    "tensorflow.python.framework.random_seed": "libraries.tensorflow_:patch_seeding",
    "tensorflow": "libraries.tensorflow_:patch",
    "jax.random": "libraries.jax_:patch",
    "lightning.fabric.utilities.seed": "libraries.lightning_:patch",
    "lightning_fabric.utilities.seed": "libraries.lightning_:patch",
    "glob": "listings:patch_glob",
    "pathlib": "listings:patch_pathlib",
    "subprocess": "libraries.subprocess_:patch",
    "multiprocessing.process": "libraries.workers:patch_process",
    "multiprocessing.pool": "libraries.workers:patch_pool",
    "concurrent.futures.process": "libraries.workers:patch_executor",
    "joblib._parallel_backends": "libraries.workers:patch_joblib",
    "openai._base_client": "libraries.hosted:patch",
    "anthropic._base_client": "libraries.hosted:patch",
    "huggingface_hub.file_download": "libraries.hub:patch",
    "huggingface_hub._snapshot_download": "libraries.hub:patch",
    "transformers.utils.hub": "libraries.hub:patch",
    "argparse": "parsers.argparse_:patch",
    "jsonargparse": "parsers.argparse_:patch_jsonargparse",
    "tyro._argparse": "parsers.argparse_:patch",
    "tyro._backends._argparse": "parsers.argparse_:patch",
    "tyro._backends._tyro_backend": "parsers.tyro_:patch",
    "optparse": "parsers.optparse_:patch",
    "click.core": "parsers.click_:patch",
    "typer._click.core": "parsers.click_:patch",
    "absl.flags._flagvalues": "parsers.absl_:patch",
    "hydra._internal.hydra": "parsers.hydra_:patch",
}

_bootstrap = sys.modules["_frozen_importlib"]
_machinery = sys.modules["_frozen_importlib_external"]
# What .pth files and the user's sitecustomize loaded is no input of the script.
_loaded_before = frozenset(sys.modules)
_patched: set[str] = set()
_import_began = 0.0
_NO_LIBRARIES = {*getattr(sys, "stdlib_module_names", ()), "sitecustomize"}
_knows_openers = False


def install() -> None:
    watch(_machinery.SourceFileLoader, "get_code", before=_loading)
    watch(_machinery.ExtensionFileLoader, "create_module", before=_loading)
    # Wrapping the import itself would put a frame between a library's warnings and its importer.
    watch(_bootstrap._ModuleLockManager, "__exit__", before=_import_ended)
    sys.meta_path.insert(0, Patcher())
    sys.meta_path.append(Api())
    for name in list(sys.modules):
        if _has_patch(name):
            attempt(_patch, name)


def record_loaded() -> None:
    for name, module in list(sys.modules.items()):
        if name not in _loaded_before and issubclass(type(module), type(sys)):
            path = object.__getattribute__(module, "__dict__").get("__file__")
            if isinstance(path, str) and os.path.isabs(path):
                _record(name, path)


def record_code(filename: str) -> None:
    path = os.path.abspath(filename)
    if path not in run.code and places.is_own(filename) and os.path.isfile(path):
        run.code.add(path)
        run.write("module", path, sha256(run.read_bytes(path)).hexdigest())


def _loading(call: Call) -> None:
    global _import_began
    name, path = call.args[0].name, call.args[0].path
    _record(name, path)
    # A module run by `python -m` holds no lock: it is the script, not an import.
    locked = name in _bootstrap._module_locks and not path.startswith(places.SEEDRUN)
    if locked and not run.importing and places.is_installed(path):
        run.tell_sources("check_draws")
        run.importing, _import_began = name, time.monotonic()


def _import_ended(call: Call) -> None:
    if call.args[0]._name == run.importing:
        if run.is_script and run.importing in sys.modules:
            run.write("importing", run.importing, f"{time.monotonic() - _import_began:.4f}")
        try:
            run.tell_sources("discount_import")
        finally:
            run.importing = ""


def _record(name: str, path: str) -> None:
    if path.startswith(places.SEEDRUN):
        return
    if places.is_installed(path):
        run.write_once("imported", name.partition(".")[0])
    elif not path.startswith(places.STANDARD):
        record_code(path)


def _has_patch(name: str) -> bool:
    global _knows_openers
    # Their table is loaded with the first library, which keeps it out of the start-up.
    # What .pth files load has names such as `_virtualenv`.
    if not _knows_openers and name[0] != "_" and name.partition(".")[0] not in _NO_LIBRARIES:
        from .openers import OPENERS

        for module, *_ in OPENERS:
            PATCHES.setdefault(module, "libraries.native_files:patch")
        _knows_openers = True
    return name in PATCHES and name not in _patched


def _patch(name: str) -> None:
    if name in _patched:
        return
    _patched.add(name)
    file, _, function = PATCHES[name].partition(":")
    patch = getattr(__import__(file, globals(), None, [function], 1), function)
    attempt(patch, sys.modules[name])


class Patcher:
    """Finds the modules in PATCHES through the other finders, and patches them once loaded."""

    def __init__(self) -> None:
        # Other libraries' finders delegate in the same way, and would come back here.
        self.finding: set[str] = set()

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> Any:
        if not _has_patch(name) or name in self.finding:
            return None
        self.finding.add(name)
        try:
            finders = [finder for finder in sys.meta_path if hasattr(finder, "find_spec")]
            specs = (finder.find_spec(name, path, target) for finder in finders)
            spec: Any = next(filter(None, specs), None)
        finally:
            self.finding.discard(name)
        if spec and hasattr(spec.loader, "exec_module"):
            spec.loader = PatchingLoader(spec)
        return spec


class PatchingLoader:
    def __init__(self, spec: Any) -> None:
        self.spec, self.loader = spec, spec.loader

    def __getattr__(self, name: str) -> Any:
        return getattr(self.loader, name)

    def exec_module(self, module: Any) -> None:
        self.spec.loader = module.__loader__ = self.loader
        self.loader.exec_module(module)
        attempt(_patch, self.spec.name)


class Api:
    """The last finder: it gives `import seedrun` to an interpreter that lacks it."""

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> Any:
        if name != "seedrun":
            return None
        return _machinery.spec_from_file_location(name, places.SEEDRUN + "__init__.py")
