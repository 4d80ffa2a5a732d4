"""Spreadsheets and records of made-up patients in whom one thing decides the outcome."""

import csv
from datetime import timedelta

import numpy as np

from oncodesk.imaging import nifti
from oncodesk.records.patient import Identity
from oncodesk.workflows.cohorts.from_spreadsheet import Spreadsheet
from oncodesk.workflows.cohorts.matching import Columns
from tests.builders import add_patient, days_ago, record
from tests.lung_phantoms import lesion

SOLID_HU, GROUND_GLASS_HU = 20, -450


def write_rows(path, rows):
    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.DictWriter(file, list(rows[0]))
        writer.writeheader()
        writer.writerows(rows)
    return path


def blood_rows(patients=120, seed=0, median_months=7.1, shuffled=False):
    """Low albumin, a high NLR, few lymphocytes and a low allele fraction all mean early progression."""
    random = np.random.default_rng(seed)
    danger = random.uniform(-1, 1, patients)
    failure = median_months * np.exp(
        random.normal(0, 0.3, patients) - (random.permutation(danger) if shuffled else danger)
    )
    lost = random.uniform(6, 120, patients)
    return [
        {
            "MRN": f"P{seed}-{number}",
            "Sex": random.choice(["F", "M"]),
            "Age": random.integers(40, 90),
            "Albumin (g/L)": round(37 - 9 * level, 1),
            "NLR": round(4.5 * np.exp(level + random.normal(0, 0.2)), 2),
            "Lymphocytes (10^9/L)": round(1.5 - level, 2),
            "Creatinine (umol/L)": random.integers(50, 110),
            "VAF (%)": round(45 - 40 * level, 1),
            "Time (months)": round(min(failure[number], lost[number]), 1),
            "Event": int(failure[number] <= lost[number]),
        }
        for number, level in enumerate(danger)
    ]


def scan_rows(folder, patients=44):
    """Solid tumours progress early and everywhere, and are the mutant ones. Files are named for the ID."""
    random, rows = np.random.default_rng(0), []
    for number in range(patients):
        solid, name = number % 2 == 0, f"ct{number}"
        hu = random.normal(SOLID_HU if solid else GROUND_GLASS_HU, 50)
        case = lesion(random.uniform(10, 13), hu, room_mm=6, seed=number)
        nifti.write(case.image, folder / f"{name}.nii")
        nifti.write(case.mask, folder / f"{name}_mask.nii")
        months = round(random.lognormal(np.log(4.5 if solid else 18), 0.25), 1)
        rows.append(
            {"ID": name, "Age": random.integers(45, 85), "Months": months, "Event": 1, "Label": int(solid)}
        )
    return rows


def as_guessed(path, topic, **options):
    columns = Columns(path, None, topic)
    return Spreadsheet(path=path, matches=list(filter(None, map(columns.guess, columns.roles()))), **options)


def enter_patient(session, row, disease="diagnosis=melanoma stage=IV", drug="nivolumab"):
    """One of `blood_rows`, as a clinician would have recorded it."""
    started = days_ago(4000)
    born = started - timedelta(int(row["Age"]) * 366)
    sex = {"F": "female", "M": "male"}[row["Sex"]]
    patient = add_patient(session, Identity(id=row["MRN"], name="SYNTHETIC^Cohort", birth_date=born, sex=sex))
    ended = started + timedelta(round(row["Time (months)"] * 30.4375))
    values = f"albumin={row['Albumin (g/L)']} nlr={row['NLR']} treatment={drug} treatment_start={started}"
    outcome = f"{'progression' if row['Event'] else 'last_contact'}={ended}"
    record(session, patient, f"{disease} {values} {outcome}", started)
    return patient
