"""Named seeds. Results depend on these values, so the derivation must never change."""

import sys

PREFIX = "SEEDRUN_SEED_"

# hashlib loads OpenSSL, which alone would double the hook's start-up time.
try:
    sha256 = __import__("_sha2" if sys.version_info[:2] >= (3, 12) else "_sha256").sha256
except ImportError:
    sha256 = __import__("hashlib").sha256


def derive(seed: int, stream: str) -> int:
    """The first 31 bits of the SHA-256 of `SEED:STREAM`."""
    digest = sha256(f"{seed}:{stream}".encode("utf-8", "surrogateescape")).digest()
    return int.from_bytes(digest[:4], "big") >> 1


def variable(stream: str) -> str:
    """The environment variable that holds a stream's seed."""
    return PREFIX + stream.upper().replace("-", "_")
