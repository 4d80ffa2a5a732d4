"""Importing laboratory values and variants: show what each becomes and whose it is, then save all or none."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from datetime import date
from enum import StrEnum
from typing import NamedTuple

import sqlalchemy as sa

from oncodesk.clinical.entries import Entries
from oncodesk.clinical.fields import all_fields
from oncodesk.clinical.interpreting import (
    LEAVE_OUT,
    MAPPING,
    Answers,
    Interpretation,
    Line,
    Whose,
    cancels,
    interpret,
)
from oncodesk.clinical.readers.delivery import Delivery, Status
from oncodesk.records.chart import Chart
from oncodesk.records.clinical import Observation, Variant
from oncodesk.records.patient import Patient
from oncodesk.records.problems import Conflict, Refusal
from oncodesk.store import patients, rows, tables
from oncodesk.workflows.filing import Filing, file_under, filing_for, require_importer
from oncodesk.workflows.recording import save_entries
from oncodesk.workflows.session import Session

MOST_PEOPLE = 200
MOST_RESULTS = 20_000
_CANCELLED = "Cancelled by the laboratory."

Chosen = Mapping[Whose, Patient]


class Action(StrEnum):
    ADD = "New"
    REPLACE = "Replaces"
    WITHDRAW = "Withdraws"
    PRESENT = "Already recorded"
    NONE = "Left out"


class Effect(NamedTuple):
    action: Action
    text: str
    overruled: Observation | Variant | None = None

    @property
    def changes_record(self) -> bool:
        return self.action not in (Action.PRESENT, Action.NONE)


@dataclass(frozen=True)
class Preview:
    reading: Interpretation
    filings: dict[Whose, Filing]
    conventional: bool
    """The units in which effects quote the record."""


def preview(session: Session, delivery: Delivery, answers: Answers, conventional: bool = False) -> Preview:
    require_importer(session)
    with session.store.reading() as db:
        remembered = {row.sent: row.test for row in db.execute(sa.select(tables.test_mappings))}
        reading = interpret(delivery, {**remembered, **answers})
        people = dict.fromkeys(line.whose for line in reading.lines)
        if len(people) > MOST_PEOPLE or sum(line.record is not None for line in reading.lines) > MOST_RESULTS:
            raise Refusal(
                f"One import takes up to {MOST_RESULTS:,} results of {MOST_PEOPLE} patients or samples. "
                "Divide the file."
            )
        filings: dict[Whose, Filing] = {}
        for whose in people:
            same = next((f for other, f in filings.items() if other.identity == whose.identity), None)
            filings[whose] = same or _filing(db, whose, [f.new_patient.id for f in filings.values()])
    return Preview(reading, filings, conventional)


def _filing(db: sa.Connection, whose: Whose, taken_ids: list[str]) -> Filing:
    filing = filing_for(db, whose.identity, taken_ids)
    if not whose.identity.id:
        return replace(filing, conflict="The file gives no patient ID, so you have to say whose this is.")
    if filing.match and filing.match.id != whose.identity.id and not whose.identity.name:
        conflict = (
            f"Another hospital once used the ID {whose.identity.id}, and the file gives no name to check."
        )
        return replace(filing, match=None, candidates=(filing.match,), conflict=conflict)
    return filing


def destinations(
    session: Session, preview: Preview, patient_id: str | None, sample: str | None, as_new: bool, insist: bool
) -> dict[Whose, Patient]:
    """Where there is no one to ask: the named patient, or else each proposal."""
    filings = {whose: filing for whose, filing in preview.filings.items() if sample in (None, whose.sample)}
    if not filings:
        raise Refusal(f"There is no sample {sample}. The file has: {_listed(preview.filings)}.")
    if patient_id is None:
        for whose, filing in filings.items():
            if filing.conflict and not (as_new and whose.is_named):
                raise Refusal(f"{filing.conflict} Nothing was imported. Say whose it is with --patient ID.")
        return {whose: filing.proposed or filing.new_patient for whose, filing in filings.items()}
    meant = [w for w in filings if len(filings) == 1 or patient_id in (w.identity.id, w.sample)]
    if not meant:
        raise Refusal(
            f"The file holds several patients or samples, and none is {patient_id}: {_listed(filings)}. "
            "Choose a sample with --sample NAME."
        )
    with session.store.reading() as db:
        known = rows.select(db, Patient, id=patient_id)
    if not known and not meant[0].is_named:
        raise Refusal(f"There is no patient {patient_id}.")
    patient = known[0] if known else replace(filings[meant[0]].new_patient, id=patient_id)
    for whose in meant if not insist and (known or len(meant) > 1) else []:
        if doubt := filings[whose].doubt(patient):
            raise Refusal(f"{doubt} Nothing was imported. If they are one person, add --same-person.")
    return dict.fromkeys(meant, patient)


def _listed(people: Iterable[Whose]) -> str:
    names = [whose.sample or whose.identity.id or whose.identity.display_name for whose in people]
    return ", ".join(names[:8]) + (f" and {len(names) - 8} more" if len(names) > 8 else "")


def effects(session: Session, preview: Preview, chosen: Chosen) -> dict[Line, Effect]:
    """What importing would do to each chosen record."""
    with session.store.reading() as db:
        return _effects(db, preview, chosen)


def _effects(db: sa.Connection, preview: Preview, chosen: Chosen) -> dict[Line, Effect]:
    charts = {p.key: rows.chart(db, p.key) if p.revision else Chart(p) for p in set(chosen.values())}
    found, slots = {}, set[object]()
    for line in preview.reading.lines:
        if line.record is None or line.whose not in chosen:
            found[line] = Effect(Action.NONE, line.reason or "No record is chosen for it.")
            continue
        chart = charts[chosen[line.whose].key]
        if isinstance(line.record, Variant):
            slot: object = (chart.patient.key, _same_variant(line.record))
            found[line] = _variant_effect(chart, line.record, line.status, bool(line.sent.taken))
        else:
            slot = (chart.patient.key, line.record.name, line.record.date)
            found[line] = _value_effect(chart, line.record, line.status, preview.conventional)
        if slot in slots:
            found[line] = Effect(Action.NONE, "Another sample of that day goes into the same record.")
        slots.add(slot)
    return found


def _same_variant(variant: Variant) -> tuple[object, ...]:
    return variant.gene, variant.change, variant.specimen, variant.date


def _variant_effect(chart: Chart, new: Variant, status: Status, is_dated: bool) -> Effect:
    known = next((v for v in chart.variants if _same_variant(v) == _same_variant(new)), None)
    if status is Status.CANCELLED:
        if known:
            return Effect(Action.WITHDRAW, f"Cancelled: removes {shown(known)}", known)
        if any((v.gene, v.change) == (new.gene, new.change) for v in chart.variants):
            return Effect(Action.NONE, "Cancelled, but the record has it from another day or specimen.")
        return Effect(Action.NONE, _CANCELLED)
    if known is None:
        # An undated file is given today's date, whichever day it is imported on.
        for earlier in chart.variants if not is_dated and new.date == date.today() else ():
            if shown(earlier) == shown(new):
                return Effect(Action.PRESENT, f"{Action.PRESENT}, on {earlier.date}")
        return Effect(Action.ADD, Action.ADD)
    if new.allele_fraction in (None, known.allele_fraction):
        return Effect(Action.PRESENT, Action.PRESENT)
    return Effect(Action.REPLACE, "Replaces the allele fraction")


def _value_effect(chart: Chart, new: Observation, status: Status, conventional: bool) -> Effect:
    if (born := chart.patient.birth_date) and new.date < born:
        return Effect(Action.NONE, f"It is dated before the patient was born, on {born}.")
    that_day = [o for o in chart.observations if (o.name, o.date) == (new.name, new.date)]
    standing = next((o for o in that_day if not o.withdrawn), None)
    recorded = shown(standing, conventional) if standing else ""
    same = [o for o in that_day if (o.value, o.comparator) == (new.value, new.comparator)]
    if status is Status.CANCELLED:
        if standing and cancels(new, standing):
            return Effect(Action.WITHDRAW, f"Cancelled: withdraws {recorded}", standing)
        return Effect(Action.NONE, _CANCELLED)
    if standing in same:
        return Effect(Action.PRESENT, Action.PRESENT)
    # An old file, imported again, must not undo a correction. A new one may go back to the first value.
    if same and (status is not Status.CORRECTED or same != that_day[:1]):
        return Effect(Action.NONE, "This value was recorded once, and has since been corrected or withdrawn.")
    if standing and status is Status.PRELIMINARY:
        return Effect(Action.NONE, f"It is preliminary, and {recorded} is recorded for that day.")
    if standing:
        return Effect(
            Action.REPLACE, f"Replaces {recorded}" + ", going back to an earlier value" * bool(same)
        )
    return Effect(Action.ADD, "New, preliminary" if status is Status.PRELIMINARY else Action.ADD)


def shown(record: Observation | Variant, conventional: bool = False) -> str:
    if isinstance(record, Variant):
        share = [all_fields()["egfr_vaf"].show(record.allele_fraction)] if record.allele_fraction else []
        return ", ".join([f"{record.gene} {record.change}", *share, record.specimen])
    test = all_fields()[record.name]
    value = "" if record.value == "" else record.comparator + test.show(record.value, conventional)
    return f"{test.label} {value}".strip()


@dataclass(frozen=True)
class Imported:
    patients: list[Patient]
    effects: dict[Line, Effect]


def store_results(
    session: Session, preview: Preview, chosen: Chosen, as_seen: Mapping[Line, Effect] | None = None
) -> Imported:
    """People who are not in `chosen` are left out."""
    require_importer(session)
    with session.changing("import") as db:
        found = _effects(db, preview, chosen)
        if as_seen is not None and found != as_seen:
            raise Conflict("record")
        by_person: dict[Whose, list[Line]] = defaultdict(list)
        for line, effect in found.items():
            if effect.action is not Action.NONE:
                by_person[line.whose].append(line)
        if not by_person:
            reasons = [question.text for question in preview.reading.unanswered] or [
                effect.text for line, effect in found.items() if line.whose in chosen
            ]
            raise Refusal(f"Nothing was imported. {next(iter(reasons), 'No record was chosen.')}")
        saved: dict[str, Patient] = {}
        for whose, lines in by_person.items():
            patient = saved[chosen[whose].key] = _file(db, whose, saved.get(chosen[whose].key, chosen[whose]))
            if changes := [line for line in lines if found[line].changes_record]:
                _save(db, patient.key, changes, found)
                session.store.audit.append(db, session.user, "import results", patient.key)
        _remember(db, preview.reading.answers)
    return Imported(list(saved.values()), found)


def _file(db: sa.Connection, whose: Whose, patient: Patient) -> Patient:
    """An ID is remembered only with a name to check it by, and never for someone who seemed to differ."""
    identity = whose.identity
    if identity.id and identity.name and not identity.differences(patient):
        return file_under(db, patient, identity)
    patient = patient if patient.revision else patients.save(db, patient)
    rows.touch(db, patient.key)
    return patient


def _save(db: sa.Connection, patient_key: str, lines: list[Line], found: Mapping[Line, Effect]) -> None:
    entries = Entries()
    for line in lines:
        if isinstance(overruled := found[line].overruled, Variant):
            entries.wrong_variants.append(overruled)
        elif overruled:
            rows.save(db, replace(overruled, withdrawn=True), patient_key)
        elif isinstance(line.record, Variant):
            entries.variants.append(line.record)
        elif line.record:
            entries.observations.append(line.record)
    save_entries(db, patient_key, entries)


def _remember(db: sa.Connection, answers: Answers) -> None:
    for sent, test in answers.items():
        if sent.startswith(MAPPING):
            db.execute(tables.test_mappings.delete().filter_by(sent=sent))
            if test != LEAVE_OUT and test in all_fields():
                db.execute(tables.test_mappings.insert().values(sent=sent, test=test))
