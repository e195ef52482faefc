"""Files that a run touches but that are neither its data nor its results."""

import os
import re

from . import places, run

_SYSTEM = re.compile(r"/(proc|sys|etc|run(?!/media)|dev(?!/shm/)|System|private/etc)/")
_SHARED = ("/usr/", "/lib/", "/lib64/", "/opt/homebrew/", "/Library/", "/var/cache/", "/nix/store/")
_BY_PRODUCTS = re.compile(
    r"/(\.git|__pycache__|[^/]*\.(egg|dist)-info|torchinductor_[^/]*|torchelastic_[^/]*"
    r"|joblib_memmapping_[^/]*|pymp-[^/]*|__autograph_generated[^/]*|\.triton)(/|$)"
    r"|\.(pyc|pyi|so|lock|nbi|nbc)$|^/dev/shm/(torch_|psm_|pym-|sem\.)"
)
# Places that hold nothing but credentials, which change without changing a result.
_CREDENTIALS = re.compile(
    r"/\.(ssh|aws|gnupg|kube|azure|docker)/"
    r"|/(\.env(\.[^/]*)?|[._]netrc|\.pgpass|\.pypirc|\.git-credentials)$"
)
_CACHE_VARIABLES = (
    *("XDG_CACHE_HOME", "XDG_CONFIG_HOME", "HF_HOME", "HF_HUB_CACHE", "HF_DATASETS_CACHE"),
    *("TORCH_HOME", "KERAS_HOME", "MPLCONFIGDIR", "TRITON_CACHE_DIR", "TORCHINDUCTOR_CACHE_DIR"),
)


def _library_folders() -> "tuple[str, ...]":
    """Where libraries keep their settings, caches and resources."""
    home = os.path.expanduser("~").rstrip("/")
    folders = [os.environ.get(name) for name in _CACHE_VARIABLES]
    for prefix in places.PREFIXES - {"/"}:
        folders += [f"{prefix}/{part}" for part in ("share", "lib", "etc", "ssl", "conda-meta")]
    named = [os.path.abspath(folder) + "/" for folder in folders if folder]
    return (f"{home}/.", f"{home}/Library/", *_SHARED, *named)


_LIBRARY_FOLDERS = _library_folders()


def is_noise(path: str, direct: bool) -> bool:
    """`direct` says that the project's own code opened it, rather than a library."""
    if _CREDENTIALS.search(path) or _BY_PRODUCTS.search(path) or path == run.receipts:
        return True
    if _SYSTEM.match(path):
        return run.root == "/" or places.relative(path) == path
    if direct:
        return False
    # The project itself may lie in such a folder, as /usr/src/app does.
    inside = places.relative(path) != path
    return any(
        path.startswith(folder) and not (inside and (run.root + "/").startswith(folder))
        for folder in _LIBRARY_FOLDERS
    )
