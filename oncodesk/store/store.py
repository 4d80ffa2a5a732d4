"""An unlocked store."""

import contextlib
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from weakref import WeakValueDictionary

import sqlalchemy as sa
from filelock import FileLock, Timeout

from oncodesk.records.problems import Refusal
from oncodesk.store import database, tables
from oncodesk.store.audit import AuditLog
from oncodesk.store.disk import PARTIAL_SUFFIX, explaining_failure
from oncodesk.store.keyring import subkey
from oncodesk.store.vault import Vault

LOCK_FILE_NAME = "lock"
ABANDONED_AFTER_S = 24 * 3600


@contextlib.contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Held by whoever changes the store, across threads and programs. The system frees it after a crash."""
    lock = FileLock(folder / LOCK_FILE_NAME, timeout=database.BUSY_SECONDS, mode=0o600)
    with explaining_failure(folder):
        try:
            lock.acquire(poll_interval=0.005)
        except Timeout:
            raise Refusal(database.BUSY) from None
    try:
        yield
    finally:
        lock.release()


class Store:
    def __init__(self, folder: Path, key: bytes) -> None:
        self.folder = folder
        self.key = key
        self.vault = Vault(folder)
        self.audit = AuditLog(folder, subkey(key, "audit"))
        self.open_volumes: WeakValueDictionary[str, Any] = WeakValueDictionary()
        """Voxels by their file's key, while someone holds them: a report shares the viewer's."""
        self.engine = database.connect(folder, subkey(key, "database"))

    def reading(self) -> contextlib.AbstractContextManager[sa.Connection]:
        return self.engine.begin()

    @contextlib.contextmanager
    def writing(
        self, user: str, action: str, patient_key: str = "", detail: str = ""
    ) -> Iterator[sa.Connection]:
        """One transaction with its audit entry. When it ends, both are on the disk, or neither is.

        `detail` outlives a purge, so it must hold nothing about the patient.
        """
        with locked(self.folder):
            with self.engine.begin() as db:
                self.audit.note_break(db, user)
                yield db
                self.audit.append(db, user, action, patient_key, detail)
                head = self.audit.last(db)
            # The change is committed: a head that cannot be written only lags until the next one.
            with contextlib.suppress(Refusal):
                self.audit.write_head(*head)

    @contextlib.contextmanager
    def drafting(self) -> Iterator[Vault]:
        """A vault to write to before the transaction. What the database never names is removed."""
        vault = Vault(self.folder)
        try:
            yield vault
        finally:
            with self.reading() as db:
                kept = set(
                    db.scalars(sa.select(tables.files.c.key).where(tables.files.c.key.in_(vault.written)))
                )
            for key in set(vault.written) - kept:
                vault.path(key).unlink()

    def sweep(self) -> None:
        """Remove what a crash left behind. Without a row in the database such a file has no key."""
        with self.reading() as db:
            known = set(db.scalars(sa.select(tables.files.c.key)))
        strays = (path for path in self.vault.folder.iterdir() if path.name not in known)
        for path in (*strays, *self.folder.glob(f".*{PARTIAL_SUFFIX}")):
            with contextlib.suppress(OSError):
                # A young one may belong to an import that another program has not committed yet.
                if time.time() - path.stat().st_mtime > ABANDONED_AFTER_S:
                    path.unlink()

    def close(self) -> None:
        self.engine.dispose()
