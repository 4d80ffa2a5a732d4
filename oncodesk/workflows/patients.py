"""Finding, opening, correcting and deleting patients."""

import contextlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import date

import sqlalchemy as sa

from oncodesk.clinical import recist
from oncodesk.clinical.fields import all_fields
from oncodesk.records.chart import Chart
from oncodesk.records.clinical import ConfirmedResponse, Observation
from oncodesk.records.imaging import Series
from oncodesk.records.patient import Patient, Record
from oncodesk.records.problems import Refusal
from oncodesk.records.progress import Progress, no_progress
from oncodesk.records.site import UserRole
from oncodesk.store import images, learning, patients, rows, tables
from oncodesk.workflows.session import Session

LIST_LENGTH = 100
MAX_TEXT_LENGTH = 200
_CHARTS_AT_ONCE = 1000
PURGE_LIMITS = "A purge cannot reach backups, exports or printed reports."


@dataclass(frozen=True)
class Listed:
    patient: Patient
    diagnosis: str
    last_scan: date | None


def search(session: Session, text: str = "", deleted: bool = False) -> list[Listed]:
    session.require(UserRole.READ_ONLY, "search")  # the account may have been disabled since it signed in
    with session.store.reading() as db:
        found = patients.search(db, text, deleted, LIST_LENGTH)
        keys = [patient.key for patient in found]
        o, s = tables.observations.c, tables.series.c
        diagnoses = sa.select(o.patient_key, o.value).where(
            o.patient_key.in_(keys), o.name == "diagnosis", ~o.withdrawn
        )
        scans = (
            sa.select(s.patient_key, sa.func.max(s.date))
            .where(s.patient_key.in_(keys))
            .group_by(s.patient_key)
        )
        diagnosis = dict(db.execute(diagnoses.order_by(o.date, o.number)).all())
        last_scan = dict(db.execute(scans).all())
    show = all_fields()["diagnosis"].show
    return [Listed(p, show(diagnosis.get(p.key, "")), last_scan.get(p.key)) for p in found]


def everyone(session: Session) -> list[tuple[Patient, list[Series]]]:
    session.log("list patients")
    with session.store.reading() as db:
        series = rows.by_patient(db, Series)
        return [(patient, series.get(patient.key, [])) for patient in rows.select(db, Patient, deleted=False)]


def find(session: Session, patient_id: str, deleted: bool = False) -> Patient:
    with session.store.reading() as db:
        found = rows.select(db, Patient, id=patient_id, deleted=deleted)
    if not found:
        raise Refusal(f"There is no {'deleted ' if deleted else ''}patient with the ID {patient_id}.")
    return found[0]


def chart(session: Session, patient_key: str) -> Chart:
    session.require(UserRole.READ_ONLY, "read a record")
    with session.store.reading() as db:
        return rows.chart(db, patient_key)


def all_charts(session: Session, parts: Sequence[str], progress: Progress = no_progress) -> Iterator[Chart]:
    """In batches, so that memory stays flat and no save waits long."""
    with session.store.reading() as db:
        people = rows.select(db, Patient, deleted=False)
    for start in range(0, len(people), _CHARTS_AT_ONCE):
        progress(start, len(people), "Reading the records")
        with session.store.reading() as db:
            batch = rows.charts(db, people[start : start + _CHARTS_AT_ONCE], *parts)
        yield from batch


def open_chart(session: Session, patient_key: str) -> Chart:
    session.log("view", patient_key)
    return chart(session, patient_key)


def save_patient(session: Session, patient: Patient) -> Patient:
    """A new patient, or corrected details."""
    patient = replace(patient, id=patient.id.strip(), name=patient.name.strip(), synthetic=session.is_demo)
    if not patient.id:
        raise Refusal("A patient needs an ID.")
    if max(len(patient.id), len(patient.name)) > MAX_TEXT_LENGTH:
        raise Refusal(f"An ID or a name has at most {MAX_TEXT_LENGTH} characters.")
    with session.changing("change patient" if patient.revision else "add patient", patient.key) as db:
        return patients.save(db, patient)


def set_deleted(session: Session, patient: Patient, deleted: bool) -> None:
    """A deleted patient is hidden, and can be brought back until an administrator purges them."""
    with session.changing("delete patient" if deleted else "undelete patient", patient.key) as db:
        patients.save(db, replace(patient, deleted=deleted))


def purge(session: Session, patient: Patient) -> None:
    with session.changing("purge patient", patient.key, needs=UserRole.ADMINISTRATOR) as db:
        if not rows.select(db, Patient, key=patient.key, deleted=True):
            raise Refusal(f"{patient.display_name} must be deleted before they can be purged.")
        learning.forget(db, learning.marks_of(session.store, db, patient))
        file_keys = patients.purge(db, patient.key)
    folder = session.store.folder
    # The copy that a migration left in the store would still hold the patient.
    for path in (*map(session.store.vault.path, file_keys), *folder.glob("before-migration-*.backup")):
        with contextlib.suppress(FileNotFoundError):
            path.unlink()


def move_study(session: Session, source: Patient, study_uid: str, target: Patient) -> None:
    """For a disc that was filed under the wrong patient. Outlines and measurements go with the images."""
    from oncodesk.dicom.instance import read_instance

    if source.key == target.key:
        raise Refusal("The study already belongs to this patient.")
    original = next(images.read_originals(session.store, source.key, study_uid=study_uid), None)
    if original is None:
        raise Refusal(f"{source.display_name} has no study {study_uid}.")
    instance = read_instance("", original)
    with session.editing(source.key, "move study away", detail=f"to {target.key}") as db:
        # A response was read against this patient's baseline, so it holds for neither of the two.
        for response in _confirmed_on(rows.chart(db, source.key), study_uid):
            rows.delete(db, response, source.key)
        patients.move_study(db, study_uid, source.key, target.key)
        # What the disc taught us about who this is moves too, or the next disc would be misfiled again.
        patients.forget_alias(db, source.key, instance.identity)
        patients.add_alias(db, target, instance.identity)
        for stated in rows.select(db, Observation, patient_key=source.key, name="age", date=instance.date):
            if stated.value == instance.age_years:
                rows.save(db, replace(stated, withdrawn=True), source.key)
        for key in (source.key, target.key):
            patients.save(db, rows.patient(db, key))
        session.store.audit.append(db, session.user, "move study here", target.key, f"from {source.key}")


def _confirmed_on(chart: Chart, study_uid: str) -> list[ConfirmedResponse]:
    """A response has only a date: that of an assessment, which may span several studies and days."""
    moved = {series.key: series.date for series in chart.series if series.study_uid == study_uid}
    days = set(moved.values()) - {series.date for series in chart.series if series.key not in moved}
    for day, lesions in recist.assessments(chart).items():
        if any(lesion.series_key in moved for lesion in lesions.values()):
            days.add(day)
    return [response for response in chart.responses if response.date in days]


def merge(session: Session, duplicate: Patient, kept: Patient) -> None:
    """Everything of `duplicate`'s becomes `kept`'s, and its ID still finds them."""
    if duplicate.key == kept.key:
        raise Refusal("A patient cannot be merged with themselves.")
    with session.editing(kept.key, "merge patients", detail=f"absorbed {duplicate.key}") as db:
        duplicate, kept = rows.patient(db, duplicate.key), rows.patient(db, kept.key)
        # Names change and are spelt in many ways. These do not, and a merge cannot be undone.
        if differing := [detail for detail in duplicate.differences(kept) if detail != "name"]:
            raise Refusal(
                f"These two differ in {' and '.join(differing)}, so they have not been merged. "
                "If they are one person, correct that first."
            )
        for record in _held_by_both(rows.chart(db, duplicate.key), rows.chart(db, kept.key)):
            rows.delete(db, record, duplicate.key)
        patients.merge(db, duplicate, kept)


def _held_by_both(duplicate: Chart, kept: Chart) -> list[Record]:
    """What was entered or imported twice. A doubled list of variants would double a model's count of them."""

    def entries(chart: Chart) -> list[Record]:
        return [*chart.observations, *chart.variants, *chart.treatments, *chart.events]

    known = {replace(entry, key="", revision=0) for entry in entries(kept)}
    return [entry for entry in entries(duplicate) if replace(entry, key="", revision=0) in known]
