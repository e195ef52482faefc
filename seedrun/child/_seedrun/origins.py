"""How each file that the run writes came about: fetched, kept by a library, or made after draws."""

from __future__ import annotations

import os

from . import places, run
from .patching import Call, attempt, watch
from .streams import sha256

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

PATCHES = {
    "http.client": "origins:patch_http",
    "urllib.request": "origins:patch_urllib",
    "httpx": "origins:patch_httpx",
}
# These choose the names of their files, and keep track of what is in them.
_KEEPERS = (
    *("wandb.", "mlflow.", "comet_ml.", "clearml.", "neptune.", "aim.", "sacred.", "dvclive."),
    *("tensorboard.", "tensorboardX.", "torch.utils.tensorboard.", "codecarbon.", "hydra."),
    *("datasets.", "huggingface_hub.", "filelock.", "joblib.memory.", "sklearn.datasets."),
    *("torchvision.datasets.", "torchaudio.datasets.", "torchtext.", "torch_geometric.", "ogb."),
    *("tensorflow_datasets.", "numba.", "triton.", "torch._inductor.", "jax._src.", "matplotlib."),
)
_ARCHIVES = ("gzip", "bz2", "lzma", "zipfile", "tarfile", "shutil", "compression")
# The standard library's functions that write an archive's members.
_UNPACKERS = ("_extract_member", "_unpack_zipfile")
_SETTINGS = (".json", ".yaml", ".yml", ".toml", ".ini", ".cfg")
_MOST_HELD, _LARGEST_HELD = 100, 64 * 1024

# The numbers of draws and of fetches when the run first looked for each file.
_looks: dict[str, tuple[int, int]] = {}
# Each file's origin as last reported; see `model.files.Origin`.
_origins: dict[str, str] = {}
# Small files as they were read, in case the run writes over them.
_held: dict[str, bytes] = {}
# Databases whose writes are out of sight, so that they count as open until the end.
_left_open: set[str] = set()
_fetches = 0
# The number of draws at the last fetch, until a file has received it.
_fetched_at: int | None = None


def patch_http(client: Any) -> None:
    watch(client.HTTPConnection, "putrequest", after=lambda call: _asked(call.get(1, "method")))


def patch_urllib(request: Any) -> None:
    watch(request.FileHandler, "file_open", after=lambda call: _asked("GET"))
    watch(request.FTPHandler, "ftp_open", after=lambda call: _asked("GET"))


def patch_httpx(httpx: Any) -> None:
    watch(httpx.Client, "send", after=_sent)


def _sent(call: Call) -> None:
    _asked(call.get(1, "request").method)


def _asked(method: str) -> None:
    if method == "GET" and _by_library() != "library":
        _fetched()


def _fetched() -> None:
    global _fetches, _fetched_at
    _fetches, _fetched_at = _fetches + 1, _draws()


def _draws() -> int:
    count = run.tell_sources("count_draws")
    return run.counts.get("unseen draws", 0) + (count if isinstance(count, int) else 0)


def drew_unseen() -> None:
    """Code whose generators cannot be watched has trained something."""
    run.count("unseen draws")


def looked_for(path: str) -> None:
    if path not in _looks and path not in _origins:
        _looks[path] = _draws(), _fetches


def read(path: str, size: int, module: str) -> None:
    if _origins.get(path) == "download" and module.partition(".")[0] in _ARCHIVES:
        _fetched()
    # A data set's many files would each pay for a look at the generators.
    elif path not in _origins and len(_looks) < 1000:
        looked_for(path)
        if size <= _LARGEST_HELD and len(_held) < _MOST_HELD:
            _held[path] = run.read_bytes(path)


def writing(path: str, *, until_exit: bool = False) -> None:
    """Call whenever the file is opened for writing."""
    if path not in _origins:
        if path in _looks:
            run.write("looked", path)
        if path in _held:
            run.write("was", path, sha256(_held[path]).hexdigest())
    if until_exit:
        _left_open.add(path)
    if _origins.get(path) not in ("trained", "library"):
        _report(path, _by_library() or _by_draws(path))


def watch_closing(path: str, file: Any) -> None:
    """A raw file's `flush` does nothing, and `close` calls it. This holds no reference to it."""
    buffered = getattr(file, "buffer", file)
    raw = getattr(buffered, "raw", buffered)
    raw.flush = lambda: attempt(_closing, path) if run.active else None


def _closing(path: str) -> None:
    if _origins.get(path) not in ("trained", "library", "download"):
        _report(path, _by_draws(path))
    _note_if_saved_back(path)


def moved(source: str, target: str) -> None:
    if _origins.get(source) in ("download", "library"):
        _report(target, _origins[source])
    _note_if_saved_back(target)


def finish() -> None:
    for path in _left_open:
        _closing(path)


def _note_if_saved_back(path: str) -> None:
    """Settings that come back in another layout or order are still the user's."""
    if path in _held and path.endswith(_SETTINGS) and os.path.isfile(path):
        is_same = _words(_held[path]) == _words(run.read_bytes(path))
        run.write("saved_back", path, int(is_same))


def _words(content: bytes) -> list[bytes]:
    return sorted(content.translate(bytes.maketrans(b"{}[],:=\"'", b" " * 9)).split())


def _by_library() -> str:
    for frame in places.callers():
        if places.is_own_frame(frame):
            break
        module = places.module_of(frame)
        if frame.f_code.co_name in _UNPACKERS and module.partition(".")[0] in _ARCHIVES:
            return "download"
        if f"{module}.".startswith(_KEEPERS):
            return "library"
    return ""


def _by_draws(path: str) -> str:
    global _fetched_at
    draws = _draws()
    then, fetches = _looks.get(path, (0, 0))
    if _fetched_at == draws and _fetches > fetches and (path not in _looks or then == draws):
        _fetched_at = None
        return "download"
    if _origins.get(path) == "download" and run.counts.get(f"fetched {path}") == draws:
        return "download"
    return "trained" if draws > then else "after-draws" if draws else "plain"


def _report(path: str, origin: str) -> None:
    if origin == "download":
        run.counts[f"fetched {path}"] = _draws()
    if _origins.get(path) != origin:
        _origins[path] = origin
        run.write("origin", path, origin)
