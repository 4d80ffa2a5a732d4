"""Finding patients, and moving what is theirs."""

from dataclasses import replace
from datetime import datetime

import sqlalchemy as sa

from oncodesk.records.patient import Identity, Patient, searchable
from oncodesk.records.problems import Refusal
from oncodesk.store import rows, tables
from oncodesk.store.tables import aliases, patients

_PATIENT = sa.select(*rows.columns_of(Patient))
_MOST_SEARCH_WORDS = 12


def save(db: sa.Connection, patient: Patient) -> Patient:
    for other in rows.select(db, Patient, id=patient.id):
        if other.key != patient.key:
            state = " (deleted, but not purged)" if other.deleted else ""
            raise Refusal(f"The ID {patient.id} already belongs to {other.display_name}{state}.")
    known_as = (text for alias in aliases_of(db, patient.key) for text in (alias.id, alias.name))
    words = searchable(" ".join([patient.name, patient.id, str(patient.birth_date or ""), *known_as]))
    return rows.save(db, patient, None, search=words, changed_at=datetime.now())


def search(db: sa.Connection, text: str, deleted: bool, limit: int | None) -> list[Patient]:
    """Whoever has this very ID, then those whose names, IDs or birth date hold every word, newest first."""
    words = searchable(text).split()[:_MOST_SEARCH_WORDS]
    listed = _PATIENT.where(patients.c.deleted == deleted)
    exact = listed.where(patients.c.id.in_([text.strip(), text.strip().upper()]))
    matching = listed.where(*(sa.func.instr(patients.c.search, word) > 0 for word in words))
    found = _found(db, exact) + _found(db, matching.order_by(patients.c.changed_at.desc()).limit(limit))
    return list(dict.fromkeys(found))[:limit]


def with_id(db: sa.Connection, patient_id: str) -> list[Patient]:
    """Those who have this ID here, or had it on a disc."""
    aliased = sa.select(aliases.c.patient_key).filter_by(id=patient_id)
    return _found(db, _PATIENT.where((patients.c.id == patient_id) | patients.c.key.in_(aliased)))


def resembling(db: sa.Connection, identity: Identity) -> list[Patient]:
    """The same name with no detail against it, or the same birth date and part of the name."""
    words = set(searchable(identity.name).split())
    namesakes = [
        patient
        for patient in (search(db, identity.name, False, 50) if words else [])
        if set(searchable(patient.name).split()) == words
        and not identity.differences(replace(patient, name=""))
    ]
    twins = (
        _found(db, _PATIENT.filter_by(birth_date=identity.birth_date, deleted=False))
        if identity.birth_date
        else []
    )
    return list(dict.fromkeys([*namesakes, *(p for p in twins if words & set(searchable(p.name).split()))]))


def _found(db: sa.Connection, query: sa.Select) -> list[Patient]:
    return [Patient(**row) for row in db.execute(query).mappings()]


def aliases_of(db: sa.Connection, patient_key: str) -> list[Identity]:
    query = sa.select(aliases.c.id, aliases.c.name, aliases.c.birth_date, aliases.c.sex)
    return [Identity(**row) for row in db.execute(query.filter_by(patient_key=patient_key)).mappings()]


def add_alias(db: sa.Connection, patient: Patient, identity: Identity) -> bool:
    """Whether it was new; save the patient again for search to know it."""
    alias = Identity(id=identity.id, name=identity.name, birth_date=identity.birth_date, sex=identity.sex)
    is_new = alias.id != patient.id or alias.differences(patient)
    if not is_new or alias in aliases_of(db, patient.key):
        return False
    db.execute(aliases.insert().values(patient_key=patient.key, **vars(alias)))
    return True


def forget_alias(db: sa.Connection, patient_key: str, identity: Identity) -> None:
    db.execute(aliases.delete().filter_by(patient_key=patient_key, id=identity.id, name=identity.name))


def move_study(db: sa.Connection, study_uid: str, source_key: str, target_key: str) -> None:
    """The images, and all that was drawn on them."""
    series = sa.select(tables.series).filter_by(patient_key=source_key, study_uid=study_uid).subquery()
    originals = sa.select(tables.originals).filter_by(patient_key=source_key, study_uid=study_uid).subquery()
    for table, belongs in (
        (
            tables.files,
            tables.files.c.key.in_(sa.union(sa.select(series.c.file_key), sa.select(originals.c.file_key))),
        ),
        (tables.lesions, tables.lesions.c.series_key.in_(sa.select(series.c.key))),
        (tables.marks, tables.marks.c.series_key.in_(sa.select(series.c.key))),
        (tables.originals, tables.originals.c.study_uid == study_uid),
        (tables.series, tables.series.c.study_uid == study_uid),
    ):
        db.execute(
            table.update().filter_by(patient_key=source_key).where(belongs).values(patient_key=target_key)
        )


def merge(db: sa.Connection, source: Patient, target: Patient) -> None:
    reports = tables.reports
    signed = db.scalar(sa.select(sa.func.max(reports.c.version)).filter_by(patient_key=target.key)) or 0
    db.execute(reports.update().filter_by(patient_key=source.key).values(version=reports.c.version + signed))
    for table in _OWNED:
        db.execute(table.update().filter_by(patient_key=source.key).values(patient_key=target.key))
    db.execute(patients.delete().filter_by(key=source.key))
    add_alias(db, target, source)
    save(db, replace(target, birth_date=target.birth_date or source.birth_date, sex=target.sex or source.sex))


def purge(db: sa.Connection, patient_key: str) -> list[str]:
    """Returns the files to remove once this is committed. Their keys are gone, so they are noise."""
    file_keys = list(db.scalars(sa.select(tables.files.c.key).filter_by(patient_key=patient_key)))
    db.execute(patients.delete().filter_by(key=patient_key))
    return file_keys


_OWNED = [
    table for table in tables.metadata.sorted_tables if "patient_key" in table.c and table is not tables.audit
]
