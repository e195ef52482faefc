"""Checksums as manifests, plans and bundles write them."""

import hashlib


def digest(content: bytes) -> str:
    return f"sha256:{hashlib.sha256(content).hexdigest()}"


def abridged(checksum: str, digits: int = 8) -> str:
    return checksum.rpartition(":")[2][:digits]
