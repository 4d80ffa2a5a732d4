"""Finding damage: in the database, the audit log and every file."""

from collections import deque
from dataclasses import replace

import sqlalchemy as sa

from oncodesk.records.patient import Patient
from oncodesk.records.progress import Progress
from oncodesk.records.site import Damage
from oncodesk.store import rows, tables
from oncodesk.store.store import Store, locked
from oncodesk.store.vault import Damaged, Sealed

_MOST_CACHED_KIB = 2**20


def verify(store: Store, progress: Progress) -> list[Damage]:
    # The lock keeps the audit head in step with what is being read.
    with locked(store.folder), store.reading() as db:
        if damage := page_damage(db) or _record_damage(db):
            return damage
        found = list(store.audit.damage(db))
        files = all_files(db)
    for done, (patient_key, sealed) in enumerate(files):
        progress(done, len(files), "Checking files")
        try:
            deque(store.vault.chunks(sealed), maxlen=0)
        except Damaged as damaged:
            found.append((patient_key, Damage(f"{damaged} ({sealed.key})")))
    return [named(store, patient_key, damage) for patient_key, damage in found]


def all_files(db: sa.Connection) -> list[tuple[str, Sealed]]:
    """Each with its patient's key."""
    found = db.execute(sa.select(tables.files))
    return [(row.patient_key, Sealed(row.key, row.secret, row.chunks, row.size)) for row in found]


def named(store: Store, patient_key: str, damage: Damage) -> Damage:
    with store.reading() as db:
        found = rows.select(db, Patient, key=patient_key)
    return replace(damage, patient=f"{found[0].id} ({found[0].display_name})") if found else damage


def page_damage(db: sa.Connection) -> list[Damage]:
    """Every page is authenticated, so one pass finds any byte that the disk has changed."""
    return _check(db, "cipher_integrity_check")


def _record_damage(db: sa.Connection) -> list[Damage]:
    # Each row is looked up in each index. With the usual cache, a large store is decrypted again and again.
    usual = db.exec_driver_sql("PRAGMA cache_size").scalar()
    db.exec_driver_sql(f"PRAGMA cache_size = -{_MOST_CACHED_KIB}")
    try:
        return _check(db, "integrity_check") or _check(db, "foreign_key_check")
    finally:
        db.exec_driver_sql(f"PRAGMA cache_size = {usual}")


def _check(db: sa.Connection, pragma: str) -> list[Damage]:
    faults = [str(row[0]) for row in db.exec_driver_sql(f"PRAGMA {pragma}") if row[0] != "ok"]
    return [Damage(f"The database is damaged: {'; '.join(faults[:3])}. Restore a backup.")] if faults else []
