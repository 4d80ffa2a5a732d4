"""Finding damage: in the database, the audit log and every file."""

from collections import deque
from collections.abc import Iterator
from dataclasses import replace

import sqlalchemy as sa

from oncodesk.records.patient import Patient
from oncodesk.records.progress import Progress
from oncodesk.records.site import Damage
from oncodesk.store import rows, tables
from oncodesk.store.store import Store, locked
from oncodesk.store.vault import Damaged, Sealed


def verify(store: Store, progress: Progress) -> list[Damage]:
    # The lock keeps the audit head in step with what is being read.
    with locked(store.folder), store.reading() as db:
        if damage := list(database_damage(db)):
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


def database_damage(db: sa.Connection) -> Iterator[Damage]:
    for check in ("cipher_integrity_check", "integrity_check", "foreign_key_check"):
        faults = [str(row[0]) for row in db.exec_driver_sql(f"PRAGMA {check}") if row[0] != "ok"]
        if faults:
            yield Damage(f"The database is damaged: {'; '.join(faults[:3])}. Restore a backup.")
            return
