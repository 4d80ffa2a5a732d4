"""Records in and out of their tables."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import fields, replace
from datetime import datetime
from typing import Any, TypeVar

import sqlalchemy as sa

from oncodesk.records.chart import Chart
from oncodesk.records.clinical import ConfirmedResponse, Observation, OutcomeEvent, Treatment, Variant
from oncodesk.records.documents import DraftComment, SignedReport
from oncodesk.records.imaging import Lesion, Mark, Series
from oncodesk.records.patient import Patient, Record
from oncodesk.records.problems import Conflict, Refusal
from oncodesk.store.tables import TABLE_OF, patients

R = TypeVar("R", bound=Record)

_CHART_PARTS: dict[str, type[Record]] = {
    "observations": Observation,
    "variants": Variant,
    "treatments": Treatment,
    "series": Series,
    "lesions": Lesion,
    "marks": Mark,
    "responses": ConfirmedResponse,
    "reports": SignedReport,
    "comments": DraftComment,
    "events": OutcomeEvent,
}


def columns_of(kind: type[Record]) -> list[sa.Column[Any]]:
    return [TABLE_OF[kind].c[field.name] for field in fields(kind)]


def select(db: sa.Connection, kind: type[R], **equal: object) -> list[R]:
    """In the order they were entered."""
    query = sa.select(*columns_of(kind)).filter_by(**equal).order_by(TABLE_OF[kind].c.number)
    return [kind(**row) for row in db.execute(query).mappings()]


def by_patient(db: sa.Connection, kind: type[R], keys: Sequence[str] | None = None) -> dict[str, list[R]]:
    table, found, names = TABLE_OF[kind], defaultdict(list), [field.name for field in fields(kind)]
    query = sa.select(table.c.patient_key, *columns_of(kind)).order_by(table.c.number)
    query = query if keys is None else query.where(table.c.patient_key.in_(keys))
    for patient_key, *values in db.execute(query):
        found[patient_key].append(kind(**dict(zip(names, values, strict=True))))
    return found


def save(db: sa.Connection, record: R, patient_key: str | None, **extra: object) -> R:
    """Insert a new record, or update one that nobody else has changed since it was read."""
    table = TABLE_OF[type(record)]
    saved = replace(record, revision=record.revision + 1)
    values = {field.name: getattr(saved, field.name) for field in fields(saved)} | extra
    owner = _owner(patient_key)
    if record.revision == 0:
        db.execute(table.insert(), values | owner)
    else:
        _as_read(db, table.update().values(values), record, owner)
    return saved


def delete(db: sa.Connection, record: Record, patient_key: str | None) -> None:
    _as_read(db, TABLE_OF[type(record)].delete(), record, _owner(patient_key))


def _owner(patient_key: str | None) -> dict[str, str]:
    return {"patient_key": patient_key} if patient_key else {}


def _as_read(
    db: sa.Connection, statement: sa.Update | sa.Delete, record: Record, owner: dict[str, str]
) -> None:
    if not db.execute(statement.filter_by(key=record.key, revision=record.revision, **owner)).rowcount:
        raise Conflict(type(record).__name__.lower())


def patient(db: sa.Connection, key: str) -> Patient:
    found = select(db, Patient, key=key, deleted=False)
    if not found:
        raise Refusal("This patient has been deleted, or merged with another.")
    return found[0]


def touch(db: sa.Connection, patient_key: str) -> None:
    """Move a patient to the top of the list."""
    db.execute(
        patients.update().filter_by(key=patient(db, patient_key).key).values(changed_at=datetime.now())
    )


def chart(db: sa.Connection, patient_key: str) -> Chart:
    parts: dict[str, Any] = {
        name: tuple(select(db, kind, patient_key=patient_key)) for name, kind in _CHART_PARTS.items()
    }
    return Chart(patient(db, patient_key), **parts)


def charts(db: sa.Connection, people: Sequence[Patient], *parts: str) -> list[Chart]:
    """With only the named parts filled in, for a few thousand patients at a time."""
    keys = [each.key for each in people]
    found: dict[str, dict[str, Any]] = {name: by_patient(db, _CHART_PARTS[name], keys) for name in parts}
    return [
        Chart(each, **{name: tuple(records.get(each.key, ())) for name, records in found.items()})
        for each in people
    ]
