"""Recording what is imported, and patching each library as soon as it is."""

from __future__ import annotations

import _thread
import os
import sys
import time

from . import places, run
from .patching import Call, attempt, watch
from .streams import sha256

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Callable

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
    "polars": "libraries.polars_:patch",
    "lightning.fabric.utilities.seed": "libraries.lightning_:patch",
    "lightning_fabric.utilities.seed": "libraries.lightning_:patch",
    "ipykernel.kernelapp": "libraries.ipykernel_:patch",
    "torch.utils.tensorboard": "libraries.trackers:patch_tensorboard",
    "tensorboardX": "libraries.trackers:patch_tensorboard",
    "wandb": "libraries.trackers:patch_wandb",
    "mlflow.tracking.client": "libraries.trackers:patch_mlflow",
    "glob": "listings:patch_glob",
    "pathlib": "listings:patch_pathlib",
    "subprocess": "libraries.subprocess_:patch",
    "multiprocessing.process": "libraries.workers:patch_process",
    "multiprocessing.spawn": "libraries.workers:patch_spawn",
    "multiprocessing.pool": "libraries.workers:patch_pool",
    "concurrent.futures.process": "libraries.workers:patch_executor",
    "joblib.parallel": "libraries.workers:patch_joblib",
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
    "absl.flags": "parsers.absl_:patch",
    "hydra._internal.hydra": "parsers.hydra_:patch",
}
# Libraries that have no public place to patch. If a release has none of the private modules
# that seedrun knows, it cannot be watched.
_PRIVATE_MODULES = {
    "hydra": ["hydra._internal.hydra"],
    "openai": ["openai._base_client"],
    "anthropic": ["anthropic._base_client"],
    "typer": ["typer._click.core", "click.core"],
    "tyro": ["tyro._backends._tyro_backend", "tyro._backends._argparse", "tyro._argparse"],
    "tensorflow": ["tensorflow.python.framework.random_seed"],
}

# The classes of `importlib.machinery`. Importing that would add a millisecond to every start.
_machinery = sys.modules["_frozen_importlib_external"]
# What .pth files and the user's sitecustomize loaded is no input of the script.
_loaded_before = frozenset(sys.modules)
patched: set[str] = set()
_NO_LIBRARIES = {*getattr(sys, "stdlib_module_names", ()), "sitecustomize"}
_openers: set[str] = set()
_import_began = 0.0
# Each is called with a module's name and True before its code runs, and with False after.
observers: list[Callable[[str, bool], object]] = []


def install() -> None:
    watch(_machinery.SourceFileLoader, "get_code", before=_loading)
    watch(_machinery.ExtensionFileLoader, "create_module", before=_loading)
    for kind in ("Source", "Sourceless", "Extension"):
        _follow_imports(getattr(_machinery, f"{kind}FileLoader"))
    sys.meta_path.append(Api())
    for name in list(sys.modules):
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


def check_patches() -> None:
    """At exit, report each library that was loaded in a way that the hook did not see."""
    # A module that `LazyLoader` has yet to run is of another type.
    loaded = {name for name in PATCHES if type(sys.modules.get(name)) is type(sys)}
    for name in loaded - patched:
        run.blind(name.partition(".")[0], "it was imported out of seedrun's sight")
    for library, names in _PRIVATE_MODULES.items():
        if library in sys.modules and patched.isdisjoint(names):
            folder = os.path.dirname(os.path.dirname(sys.modules[library].__file__ or ""))
            paths = [f"{folder}/{name.replace('.', '/')}.py" for name in names]
            if places.is_installed(paths[0]) and not any(map(os.path.exists, paths)):
                run.blind(library, f"this version has no {names[0]}")


def _follow_imports(loader: Any) -> None:
    original = loader.exec_module

    def exec_module(self: Any, module: Any) -> None:
        name = getattr(self, "name", None) or module.__name__
        attempt(_import_begins, name, getattr(self, "path", ""))
        try:
            original(self, module)
            attempt(_patch, name)
        finally:
            attempt(_import_ends, name)

    exec_module.__code__ = exec_module.__code__.replace(co_filename=places.IMPORTLIB)
    loader.exec_module = exec_module


def _loading(call: Call) -> None:
    _record(call.args[0].name, call.args[0].path)


def _import_begins(name: str, path: str) -> None:
    global _import_began
    for observer in observers:
        observer(name, True)
    # While another thread imports, the script goes on drawing.
    is_outermost = run.active and not run.importing and _thread.get_ident() == run.thread
    if is_outermost and places.is_installed(path) and not path.startswith(places.SEEDRUN):
        run.tell_sources("check_draws")
        run.importing, _import_began = name, time.monotonic()


def _import_ends(name: str) -> None:
    for observer in observers:
        observer(name, False)
    if name == run.importing:
        try:
            if run.is_script and name in sys.modules:
                run.write("importing", name, f"{time.monotonic() - _import_began:.4f}")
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


def _patch(name: str) -> None:
    # Their table is loaded with the first library, which keeps it out of the start-up.
    # What .pth files load has names such as `_virtualenv`.
    if not _openers and name[0] != "_" and name.partition(".")[0] not in _NO_LIBRARIES:
        from .openers import OPENERS

        _openers.update(module for module, *_ in OPENERS)
    targets = [PATCHES[name]] if name in PATCHES else []
    targets += ["libraries.native_files:patch"] if name in _openers else []
    if not targets or name in patched or name not in sys.modules:
        return
    patched.add(name)
    # A module of the project's may have a library's name.
    if not _is_own_single_file(sys.modules[name]):
        for target in targets:
            file, _, function = target.partition(":")
            patch = getattr(__import__(file, globals(), None, [function], 1), function)
            attempt(patch, sys.modules[name])


def _is_own_single_file(module: Any) -> bool:
    members = vars(module)
    is_top = "." not in module.__name__ and "__path__" not in members
    return is_top and places.is_own(members.get("__file__") or "<built in>")


class Api:
    """The last finder: it gives `import seedrun` to an interpreter that lacks it."""

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> Any:
        if name != "seedrun":
            return None
        return _machinery.spec_from_file_location(name, places.SEEDRUN + "__init__.py")
