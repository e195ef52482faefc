"""The hosted and downloaded models that a run used."""

from typing import Literal

import msgspec

# The client that made the calls; `hub` for a download, `note` for `seedrun.note`.
type ModelVia = Literal["openai", "anthropic", "hub", "note"]


class ModelUse(msgspec.Struct, kw_only=True):
    """One snapshot of a model, as one run met it."""

    # What the script asked for, and what the reply named or the hub resolved that to.
    name: str
    snapshot: str | None = None
    first_call: str | None = None
    last_call: str | None = None
    calls: int = 0
    via: ModelVia = "note"
    # The server's host and port; on the hub, the branch or tag unless it is main.
    endpoint: str | None = None
    revision: str | None = None
    # The first few distinct values of each.
    fingerprints: list[str] = []
    temperatures: list[float] = []
    seeds: list[int] = []
    # Whether some call left the model free to sample: no seed, and no temperature of 0.
    samples: bool = False
    # For a sample of the requests, a digest to its replies' digests, with spaces between.
    replies: dict[str, str] = {}
    # Of every request and reply.
    replies_checksum: str | None = None

    @property
    def is_hosted(self) -> bool:
        return self.via != "hub"

    @property
    def samples_from_seed(self) -> bool:
        return bool(self.seeds) and self.temperatures != [0]

    @property
    def label(self) -> str:
        return f"{self.name}@{self.revision}" if self.revision else self.name
