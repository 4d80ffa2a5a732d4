"""Entering clinical, laboratory and genomic values."""

from collections.abc import Iterable
from dataclasses import replace
from datetime import date

import sqlalchemy as sa

from oncodesk.clinical.entries import Entries, parse_entries
from oncodesk.clinical.outcomes import contradiction
from oncodesk.records.chart import Chart
from oncodesk.records.clinical import (
    ConfirmedResponse,
    Observation,
    OutcomeEvent,
    Treatment,
    TreatmentStatus,
    Variant,
)
from oncodesk.records.patient import years_between
from oncodesk.records.problems import Conflict, Refusal
from oncodesk.store import patients, rows
from oncodesk.workflows.session import Session

Entry = Variant | Treatment | ConfirmedResponse | OutcomeEvent


def record(session: Session, patient_key: str, pairs: Iterable[tuple[str, str]], day: date) -> None:
    """Typed `name=value` pairs: all are saved, or none."""
    with session.editing(patient_key, "record values") as db:
        save_entries(db, patient_key, parse_entries(pairs, day, rows.chart(db, patient_key)))


def save_entries(db: sa.Connection, patient_key: str, entries: Entries) -> None:
    if entries.sex or entries.birth_date:
        patient = rows.patient(db, patient_key)
        born = entries.birth_date or patient.birth_date
        patients.save(db, replace(patient, sex=entries.sex or patient.sex, birth_date=born))
    for wrong in entries.wrong_variants:
        rows.delete(db, wrong, patient_key)
    chart = rows.chart(db, patient_key)
    for observation in entries.observations:
        _add(db, chart, observation)
    for variant in entries.variants:
        _add_variant(db, chart, variant)
    if entries.treatment:
        _add_treatment(db, chart, entries.treatment)
    for event in entries.events:
        _add_event(db, chart, event)
    if entries.treatment or entries.events:
        _check_course(db, patient_key)


def set_field(
    session: Session, patient_key: str, name: str, seen: Observation | None, new: Observation | None
) -> Observation | None:
    """Change a field that showed `seen`, and return what it now holds. No new value makes it unknown."""
    with session.editing(patient_key, "record values") as db:
        chart = rows.chart(db, patient_key)
        if chart.latest(name) != seen:
            raise Conflict("value")
        for overruled in chart.history(name):
            if new is None or overruled.date > new.date:
                rows.save(db, replace(overruled, withdrawn=True), patient_key)
        if new:
            _add(db, chart, new)
        return rows.chart(db, patient_key).latest(name)


def set_result(
    session: Session,
    patient_key: str,
    name: str,
    day: date,
    seen: Observation | None,
    new: Observation | None,
) -> Observation | None:
    """As `set_field`, for one day's result of a test. An earlier value is kept, marked as withdrawn."""

    def on_the_day(chart: Chart) -> Observation | None:
        return next((result for result in reversed(chart.history(name)) if result.date == day), None)

    with session.editing(patient_key, "correct value" if seen else "record values") as db:
        chart = rows.chart(db, patient_key)
        if on_the_day(chart) != seen:
            raise Conflict("result")
        if new:
            _add(db, chart, new)
        elif seen:
            rows.save(db, replace(seen, withdrawn=True), patient_key)
        return on_the_day(rows.chart(db, patient_key))


def save_record(session: Session, patient_key: str, record: Entry) -> None:
    with session.editing(patient_key, "record values", type(record).__name__.lower()) as db:
        if isinstance(record, Variant) and not record.revision:
            _add_variant(db, rows.chart(db, patient_key), record)
        elif isinstance(record, OutcomeEvent) and not record.revision:
            _add_event(db, rows.chart(db, patient_key), record)
        else:
            rows.save(db, record, patient_key)
        if not isinstance(record, Variant):
            _check_course(db, patient_key)


def remove_record(session: Session, patient_key: str, record: Entry) -> None:
    with session.editing(patient_key, "delete entry", type(record).__name__.lower()) as db:
        rows.delete(db, record, patient_key)
        if isinstance(record, ConfirmedResponse):  # or the reading that it corrected would stand again
            for earlier in rows.select(db, ConfirmedResponse, patient_key=patient_key, date=record.date):
                rows.delete(db, earlier, patient_key)


def _add(db: sa.Connection, chart: Chart, new: Observation) -> None:
    """A second value for the same day corrects the first."""
    if born := chart.patient.birth_date:
        if new.date < born:
            raise Refusal(f"{new.date} is before the patient was born, on {born}.")
        if new.name == "age" and int(float(new.value)) != (age := years_between(born, new.date)):
            raise Refusal(f"The age cannot be {new.value:g}: born on {born}, the patient is {age}.")
    if (new.name, new.value) == ("tp53", "no") and any(variant.gene == "TP53" for variant in chart.variants):
        raise Refusal("A TP53 variant is on record. If it is a mistake, remove it first.")
    for earlier in chart.history(new.name):
        if earlier.date == new.date:
            if (earlier.value, earlier.comparator) == (new.value, new.comparator):
                return
            rows.save(db, replace(earlier, withdrawn=True), chart.patient.key)
    rows.save(db, new, chart.patient.key)


def _add_variant(db: sa.Connection, chart: Chart, new: Variant) -> None:
    """The same variant in the same sample is one variant, however often it is entered."""
    for known in chart.variants:
        if (known.gene, known.change, known.specimen, known.date) == (
            new.gene,
            new.change,
            new.specimen,
            new.date,
        ):
            new = replace(known, allele_fraction=new.allele_fraction or known.allele_fraction)
    rows.save(db, new, chart.patient.key)


def _add_event(db: sa.Connection, chart: Chart, new: OutcomeEvent) -> None:
    for known in chart.events:
        if (known.kind, known.date) == (new.kind, new.date):
            new = replace(known, pattern=new.pattern or known.pattern)
    rows.save(db, new, chart.patient.key)


def _check_course(db: sa.Connection, patient_key: str) -> None:
    if message := contradiction(rows.chart(db, patient_key)):
        raise Refusal(message)


def _add_treatment(db: sa.Connection, chart: Chart, new: Treatment) -> None:
    """A line has one plan: a new one replaces it."""
    if new.status is TreatmentStatus.PLANNED:
        for other in chart.treatments:
            if other.key != new.key and (other.status, other.line, other.intent) == (
                new.status,
                new.line,
                new.intent,
            ):
                rows.delete(db, other, chart.patient.key)
    rows.save(db, new, chart.patient.key)
