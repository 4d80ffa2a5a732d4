"""Readers judge a cohort blind, and again after a washout with the model's score beside each case."""

import io
import math
import random
from dataclasses import dataclass, field
from datetime import date, timedelta
from typing import NamedTuple

import numpy as np
import sqlalchemy as sa

from oncodesk.evidence.summaries import Table
from oncodesk.imaging.grid import Floats, Grid
from oncodesk.imaging.volume import Volume
from oncodesk.methods.lesions.scorer import lesion_of
from oncodesk.packs.case import Case
from oncodesk.packs.inputs import field_of
from oncodesk.packs.manifest import Manifest
from oncodesk.records.learning import ReaderCase, ReaderStudy, Reading
from oncodesk.records.problems import Refusal
from oncodesk.records.progress import Progress, no_progress
from oncodesk.records.site import UserRole
from oncodesk.report.reader_results import study_tables
from oncodesk.store import rows, tables
from oncodesk.workflows.cases import Entry
from oncodesk.workflows.cohorts.from_spreadsheet import Spreadsheet
from oncodesk.workflows.cohorts.from_store import endpoint_of
from oncodesk.workflows.cohorts.gathering import Gathered, Source
from oncodesk.workflows.prediction import risks_of
from oncodesk.workflows.session import Session
from oncodesk.workflows.site_packs.library import Version
from oncodesk.workflows.site_packs.local_tests import unseen_cohort

WASHOUT_DAYS = 28
MOST_CASES = 300

_PERSON = ("sex", "age", "smoking")
_DISEASE = ("diagnosis", "histology", "stage", "t_stage", "n_stage", "m_stage")
_FIELD_MM = 160
_MOST_SLICES = 25


@dataclass(frozen=True, eq=False)
class Pictured(Gathered):
    scans: dict[int, bytes] = field(default_factory=dict)
    """By the entry's row."""


class Scan(NamedTuple):
    volume: Volume
    corners: Floats
    """Of the box that holds the lesion in question."""


class Turn(NamedTuple):
    """Where one reader stands. Nothing in it gives the outcome away."""

    assisted: bool
    done: int
    cases: int
    case_key: str | None = None
    """None during the washout, and at the end."""
    facts: tuple[tuple[str, str], ...] = ()
    risk: float | None = None
    """Only in the second round."""
    model_accuracy: float | None = None
    opens: date | None = None
    """The end of the washout."""


def reader_cohort(
    session: Session, version: Version, source: Source, progress: Progress = no_progress
) -> Pictured:
    if session.is_demo and isinstance(source, Spreadsheet):
        raise Refusal(
            "A reader study keeps its cases, and the demo's password is public. Use your own store."
        )
    scans: dict[int, bytes] = {}

    def keep_scan(entry: Entry) -> None:
        if version.pack.manifest.needs_outline:
            scans[entry.row] = _packed_scan(entry.case)

    gathered = vars(unseen_cohort(session, version, source, progress, keep_scan))
    description = gathered["description"].model_copy(update={"sample_size": []})
    return Pictured(**gathered | {"description": description}, scans=scans)


def create(
    session: Session, version: Version, pictured: Pictured, cases: int, washout_days: int
) -> ReaderStudy:
    """A random sample of the patients whose outcome is known, each once."""
    enrolment, manifest = pictured.usable(), version.pack.manifest
    cohort = enrolment.cohort
    once = {cohort.patients[row]: row for row in np.flatnonzero(cohort.outcome.known)[::-1].tolist()}
    chosen = random.sample(sorted(once.values()), min(cases, MOST_CASES, len(once)))
    risks = risks_of(version.pack, [cohort.cases[row] for row in chosen]).probability
    study = ReaderStudy(
        title=manifest.title,
        question=f"Is this case among those that {manifest.outcome}?",
        model=f"{manifest.name} {manifest.version}",
        threshold=manifest.base_rate,
        washout_days=washout_days,
        made_by=session.user,
    )
    conventional = session.settings.conventional_units
    with session.changing("create reader study", detail=f"{manifest.name}, {len(chosen)} cases") as db:
        study = rows.save(db, study, None)
        for row, risk in zip(chosen, risks.tolist(), strict=True):
            entry, happened = enrolment.members[row], bool(cohort.outcome.happened[row])
            facts = _facts(manifest, entry.case, conventional)
            case = ReaderCase(study_key=study.key, facts=facts, happened=happened, risk=risk)
            rows.save(db, case, entry.key, scan=pictured.scans.get(entry.row))
    return study


def studies(session: Session) -> list[ReaderStudy]:
    with session.store.reading() as db:
        return rows.select(db, ReaderStudy)[::-1]


def delete(session: Session, study: ReaderStudy) -> None:
    with session.changing("delete reader study", detail=study.model, needs=UserRole.ADMINISTRATOR) as db:
        rows.delete(db, study, None)


def turn(session: Session, study: ReaderStudy) -> Turn:
    with session.store.reading() as db:
        return _turn(db, study, session.user)


def answer(session: Session, study: ReaderStudy, case_key: str, yes: bool) -> Turn:
    """An answer is final: a second one for the same case changes nothing."""
    with session.changing("read case", detail=study.model) as db:
        now = _turn(db, study, session.user)
        if now.case_key != case_key:
            return now
        reading = Reading(
            study_key=study.key, case_key=case_key, assisted=now.assisted, answer=yes, made_by=session.user
        )
        rows.save(db, reading, None)
        return _turn(db, study, session.user)


def scan_of(session: Session, case_key: str) -> Scan | None:
    with session.store.reading() as db:
        packed = db.scalar(sa.select(tables.reader_cases.c.scan).filter_by(key=case_key))
    if packed is None:
        return None
    arrays = np.load(io.BytesIO(packed))
    voxels = arrays["voxels"]
    return Scan(Volume(voxels, Grid(voxels.shape, arrays["affine"])), arrays["corners"])


def results(session: Session, study: ReaderStudy) -> list[Table]:
    """Of finished rounds. Whoever has cases still to read sees none, as they would hint at the outcomes."""
    with session.store.reading() as db:
        mine = _turn(db, study, session.user)
        cases = rows.select(db, ReaderCase, study_key=study.key)
        readings = rows.select(db, Reading, study_key=study.key)
    runs_it = session.user == study.made_by or session.role is UserRole.ADMINISTRATOR
    is_reader = mine.assisted or mine.done or (session.can_edit and not runs_it)
    is_blinded = is_reader and (mine.case_key or mine.opens)
    return [] if is_blinded or not cases else study_tables(study, cases, readings)


def _turn(db: sa.Connection, study: ReaderStudy, reader: str) -> Turn:
    cases = rows.select(db, ReaderCase, study_key=study.key)
    readings = rows.select(db, Reading, study_key=study.key, made_by=reader)
    blind = [reading for reading in readings if not reading.assisted]
    assisted = len(blind) == len(cases)
    answered = {reading.case_key for reading in readings if reading.assisted == assisted}
    standing = Turn(assisted, len(answered), len(cases))
    if len(answered) == len(cases):
        return standing
    if assisted and (opens := blind[-1].made_at.date() + timedelta(study.washout_days)) > date.today():
        return standing._replace(opens=opens)
    # Each reader meets the cases in an order of their own, and in another the second time.
    random.Random(f"{study.key} {reader} {assisted}").shuffle(cases)
    case = next(case for case in cases if case.key not in answered)
    standing = standing._replace(case_key=case.key, facts=case.facts)
    if not assisted:
        return standing
    accuracy = float(np.mean([(each.risk > study.threshold) == each.happened for each in cases]))
    return standing._replace(risk=case.risk, model_accuracy=accuracy)


def _facts(manifest: Manifest, case: Case, conventional: bool) -> tuple[tuple[str, str], ...]:
    # Where the outcome is none of the record's, as for a nodule, the diagnosis may be the answer.
    disease = _DISEASE if endpoint_of(manifest) else ()
    names = dict.fromkeys([*_PERSON, *disease, *(spec.name for spec in manifest.inputs)])
    known = ((field_of(name), case.values[name]) for name in names if name in case.values)
    return tuple(
        (entry.label, entry.show(math.floor(float(value)) if entry.name == "age" else value, conventional))
        for entry, value in known
    )


def _packed_scan(case: Case) -> bytes:
    """The slices through the lesion, around it, with no header."""
    image, mask = lesion_of(case)
    corners = mask.grid.corners_lps()
    _, rows_around, columns_around = image.grid.box_around(corners.mean(axis=0), _FIELD_MM / 2)
    near = image.cropped((image.grid.box_around(corners, 5)[0], rows_around, columns_around))
    step, file = math.ceil(len(near.voxels) / _MOST_SLICES), io.BytesIO()
    affine = near.grid.affine * [step, 1, 1, 1]
    np.savez_compressed(file, voxels=near.voxels[::step], affine=affine, corners=corners)
    return file.getvalue()
