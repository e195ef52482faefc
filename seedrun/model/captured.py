"""The code, data, config and environment that a manifest records."""

from collections import Counter
from typing import Literal

import msgspec


class Code(msgspec.Struct, kw_only=True):
    commit: str | None = None
    dirty: bool = False
    # Of the code inputs alone, so a README edit or a commit leaves it as it is.
    checksum: str | None = None
    branch: str | None = None
    remote: str | None = None
    # The file in the run's directory that turns the commit into the working tree.
    patch: str | None = None
    changes_checksum: str | None = None
    changed: list[str] = []
    submodules: dict[str, str] = {}
    # The id of a run that this one repeated under newer code, to the same results.
    carries: str | None = None


class Data(msgspec.Struct, kw_only=True):
    path: str
    # `sha256:…` of the content, or `stat:…` of sizes and times where found data is too large.
    checksum: str
    bytes: int
    files: int
    origin: Literal["declared", "command", "read"] = "declared"


class ConfigFile(msgspec.Struct, kw_only=True):
    path: str
    checksum: str
    # The copy in the run's directory, with secrets masked.
    copy: str | None = None


class Gpu(msgspec.Struct, kw_only=True):
    index: int
    uuid: str | None = None
    name: str | None = None
    memory_bytes: int | None = None


class Environment(msgspec.Struct, kw_only=True):
    python: str | None = None
    interpreter: str | None = None
    # None where the interpreter is unknown, which is not the same as having no packages.
    packages: dict[str, str] | None = None
    package_paths: list[str] = []
    # The folder or URL of each package that came from no index.
    package_sources: dict[str, str] = {}
    # Those the run could see; `machine_gpus` has them all.
    gpus: list[Gpu] = []
    machine_gpus: list[Gpu] = []
    gpu_driver: str | None = None
    cuda: str | None = None
    variables: dict[str, str] = {}
    host: str = ""
    os: str = ""
    cpu: str = ""
    cores: int = 0
    memory_bytes: int = 0
    threads: dict[str, int] = {}

    @property
    def gpu_models(self) -> list[str]:
        """Such as `2 × NVIDIA H100`."""
        counts = Counter(gpu.name or "unknown GPU" for gpu in self.gpus)
        return [f"{n} × {name}" if n > 1 else name for name, n in sorted(counts.items())]
