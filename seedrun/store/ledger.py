"""The ledger on disk: one file for each entry, so that stores merge by copying."""

import os
from collections.abc import Sequence
from datetime import UTC, datetime, timedelta

import msgspec

from seedrun.model.ledger import Entry
from seedrun.model.results import Finding
from seedrun.store.disk import entries, write_atomically
from seedrun.store.runs import Store

_FOLDER = "ledger"
_decoder: msgspec.json.Decoder[Entry] = msgspec.json.Decoder(Entry)


def read_ledger(store: Store) -> list[Entry]:
    """Every entry, oldest first. One that cannot be read is added to `store.damaged`."""
    ledger = []
    for name in entries(store.root / _FOLDER):
        path = store.root / _FOLDER / name
        try:
            ledger.append(_decoder.decode(path.read_bytes()))
        except (OSError, ValueError) as error:
            message = f"{path} cannot be read ({error}), so the audit is blind to it. Restore it."
            finding = Finding("damaged-ledger", "warning", "", message)
            if finding not in store.damaged:
                store.damaged.append(finding)
    return ledger


def append_entry(store: Store, entry: Entry) -> None:
    """An entry that is already there is left as it is."""
    path = store.root / _FOLDER / f"{entry.id}.json"
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        write_atomically(path, msgspec.json.format(msgspec.json.encode(entry)) + b"\n")


def next_stamp(ledger: Sequence[Entry]) -> tuple[str, datetime]:
    """The id and time of a new entry: now, or just after the last where the clock is behind."""
    time = max([datetime.now(UTC), *(e.time + timedelta(microseconds=1) for e in ledger[-1:])])
    return f"{time:%Y%m%dT%H%M%S.%f}-{os.urandom(4).hex()}", time
