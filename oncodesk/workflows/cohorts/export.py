"""A cohort as a table for research: no name, ID or date, and the rows in random order."""

import csv
import io
import math
import secrets
from pathlib import Path

from oncodesk.clinical.fields import Quantity, all_fields
from oncodesk.packs.case import Case
from oncodesk.records.problems import Refusal
from oncodesk.records.progress import Progress, no_progress
from oncodesk.records.site import UserRole
from oncodesk.store.disk import write_durably
from oncodesk.workflows.cohorts.enrolment import Enrolment
from oncodesk.workflows.session import Session

OLDEST_AGE = 90
"""Anyone older is written as this: so few are that an age would single them out."""


def export_cohort(
    session: Session,
    enrolment: Enrolment,
    path: Path,
    radiomics: bool = False,
    progress: Progress = no_progress,
) -> None:
    """Only the app's own fields are written, so no cell holds anything that someone typed."""
    session.require(UserRole.CLINICIAN, "export a cohort")
    cohort = enrolment.cohort
    # Resampling is aligned to the scan's centre, so the part that the cohort keeps would give other features.
    measured = iter(enrolment.uncropped() if radiomics else ())
    patients = list(set(cohort.patients))
    secrets.SystemRandom().shuffle(patients)
    numbers, outcome, rows = {patient: n for n, patient in enumerate(patients, 1)}, cohort.outcome, []
    for index, (patient, case) in enumerate(zip(cohort.patients, cohort.cases, strict=True)):
        progress(index, len(cohort), "Writing the table")
        row: dict[str, object] = {"subject": numbers[patient], "event": int(outcome.event[index])}
        if outcome.is_timed:
            row |= {"months": round(outcome.months[index], 2), "competing": int(outcome.competing[index])}
        rows.append(row | _cells(case) | (_features(next(measured).case) if radiomics else {}))
    rows.sort(key=lambda row: int(str(row["subject"])))
    text = io.StringIO()
    writer = csv.DictWriter(text, list(dict.fromkeys(heading for row in rows for heading in row)))
    writer.writeheader()
    writer.writerows(rows)
    session.log("export cohort", detail=f"{len(patients)} patients, de-identified", needs=UserRole.CLINICIAN)
    write_durably(path, text.getvalue().encode("utf-8-sig"))


def research_values(case: Case) -> dict[str, float | str]:
    ages = {"age": min(math.floor(float(case.values["age"])), OLDEST_AGE)} if "age" in case.values else {}
    return {**case.values, **ages}


def _cells(case: Case) -> dict[str, object]:
    values = research_values(case)
    cells: dict[str, object] = {}
    for name, field in all_fields().items():
        if name in values and isinstance(field, Quantity):
            cells[f"{name} ({field.unit})" if field.unit else name] = f"{values[name]:.6g}"
        elif name in values:
            cells[name] = values[name]
    return cells


def _features(case: Case) -> dict[str, object]:
    from oncodesk.imaging.radiomics.extract import extract
    from oncodesk.imaging.radiomics.settings import PRESETS

    if case.image is None or case.mask is None:
        return {}
    try:
        features = extract(case.image, case.mask, PRESETS["lung"])
    except Refusal:  # one outline that is too small to measure leaves its own cells empty
        return {}
    return {name: "" if math.isnan(value) else f"{value:.6g}" for name, value in features.items()}
