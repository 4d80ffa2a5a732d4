"""The files and the members of site packs and local tests."""

import hmac
from collections.abc import Iterable, Mapping

import sqlalchemy as sa

from oncodesk.records.patient import Patient, plain_id
from oncodesk.store import patients
from oncodesk.store.keyring import subkey
from oncodesk.store.store import Store
from oncodesk.store.tables import attachments, cohort_members


def attach(db: sa.Connection, owner: str, files: Mapping[str, bytes]) -> None:
    for name, content in files.items():
        db.execute(attachments.insert().values(owner=owner, name=name, content=content))


def attachment(db: sa.Connection, owner: str, name: str) -> bytes | None:
    return db.scalar(sa.select(attachments.c.content).filter_by(owner=owner, name=name))


def drop(db: sa.Connection, owner: str) -> None:
    for table in (attachments, cohort_members):
        db.execute(table.delete().filter_by(owner=owner))


def mark_of(store: Store, identifier: str) -> str:
    """Recognises an ID again without keeping it: a spreadsheet's patients have no record to purge."""
    return hmac.digest(subkey(store.key, "cohort members"), plain_id(identifier).encode(), "sha256")[
        :16
    ].hex()


def marks_of(store: Store, db: sa.Connection, patient: Patient) -> list[str]:
    """The key outlives a corrected ID, and an alias outlives a merge."""
    aliases = (alias.id for alias in patients.aliases_of(db, patient.key))
    return [mark_of(store, identifier) for identifier in (patient.key, patient.id, *aliases)]


def enrol(db: sa.Connection, owner: str, marks: Iterable[str]) -> None:
    if members := [{"owner": owner, "mark": mark} for mark in set(marks)]:
        db.execute(cohort_members.insert(), members)


def members(db: sa.Connection, *owners: str) -> set[str]:
    return set(db.scalars(sa.select(cohort_members.c.mark).where(cohort_members.c.owner.in_(owners))))


def owners_with(db: sa.Connection, marks: Iterable[str]) -> set[str]:
    return set(db.scalars(sa.select(cohort_members.c.owner).where(cohort_members.c.mark.in_(marks))))


def forget(db: sa.Connection, marks: Iterable[str]) -> None:
    db.execute(cohort_members.delete().where(cohort_members.c.mark.in_(marks)))
