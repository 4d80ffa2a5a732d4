"""A separate store of synthetic patients. Their scans are drawn and their values made up."""

import contextlib
from dataclasses import replace
from datetime import date, timedelta
from pathlib import Path

from oncodesk.dicom.disc import in_memory, read_files
from oncodesk.dicom.files import encoded
from oncodesk.dicom.media import MediaFile
from oncodesk.dicom.synthetic import ct_slices
from oncodesk.imaging.phantom import chest
from oncodesk.records.imaging import Category, Lesion, Origin, Point
from oncodesk.records.patient import Patient
from oncodesk.store import opening
from oncodesk.store.vault import Spool
from oncodesk.workflows import importing, outlining, patients, recording
from oncodesk.workflows.locations import DEMO_PASSWORD, DEMO_USER, has_store
from oncodesk.workflows.session import Session, is_demo, sign_in


def ensure_demo(folder: Path) -> Path:
    """The store appears only once all its patients are in it."""
    if has_store(folder) and is_demo(folder):
        return folder
    with opening.building(folder) as draft:
        opening.initialise(draft, DEMO_USER, DEMO_PASSWORD, is_demo=True)
        with contextlib.closing(sign_in(draft, DEMO_USER, DEMO_PASSWORD)) as session:
            for build in (_nodule, _gastric_cancer, _egfr_lung_cancer):
                build(session)
    return folder


def _egfr_lung_cancer(session: Session) -> None:
    patient = _patient(session, "DEMO-1", "EGFR lung cancer", 64, "female")
    baseline = _scan(session, patient, 80, (-78, 18, 22), 38)
    _record(
        session, patient, 76, "diagnosis=lung-adenocarcinoma histology=adenocarcinoma stage=IV t_stage=T2a"
    )
    _record(session, patient, 76, "n_stage=N2 m_stage=M1b ecog=1 smoking=never alk=negative pd_l1=5")
    _record(session, patient, 76, "egfr_variant=L858R egfr_vaf=31% variant=TP53:R273H:18% variant_count=5")
    _record(session, patient, 72, "haemoglobin=128 platelets=284 albumin=41 creatinine=66 cea=42 alt=22")
    _record(session, patient, 70, "treatment=gefitinib treatment_status=current")
    _record(session, patient, 40, "haemoglobin=124 platelets=251 albumin=40 creatinine=69 cea=19 alt=58")
    _record(session, patient, 4, "haemoglobin=126 platelets=240 albumin=42 creatinine=67 cea=7.5 alt=41")
    baseline = outlining.save_details(session, patient.key, replace(baseline, category=Category.TARGET))
    _scan(session, patient, 3, (-77, 17, 21), 23, baseline)


def _gastric_cancer(session: Session) -> None:
    patient = _patient(session, "DEMO-2", "Gastric cancer", 68, "male")
    _record(session, patient, 9, "diagnosis=gastric-adenocarcinoma histology=adenocarcinoma stage=IV ecog=1")
    _record(session, patient, 9, "her2=negative msi=stable pd_l1_cps=10 tmb=6 smoking=former")
    _record(session, patient, 2, "haemoglobin=108 platelets=342 albumin=34 neutrophils=6.1 lymphocytes=1.1")
    _record(session, patient, 2, "weight=66 height=174 treatment=nivolumab+oxaliplatin+capecitabine")


def _nodule(session: Session) -> None:
    patient = _patient(session, "DEMO-3", "Lung nodule", 59, "male")
    _scan(session, patient, 5, (84, 30, 15), 16)
    _record(
        session, patient, 5, "diagnosis=lung-nodule smoking=current pack_years=35 family_history=yes ecog=0"
    )


def _patient(session: Session, patient_id: str, condition: str, age: int, sex: str) -> Patient:
    born = date(date.today().year - age - 1, 7, 1)
    return patients.save_patient(
        session, Patient(id=patient_id, name=f"SYNTHETIC^{condition}", birth_date=born, sex=sex)
    )


def _record(session: Session, patient: Patient, days_ago: int, values: str) -> None:
    pairs = [(name, text) for name, _, text in (pair.partition("=") for pair in values.split())]
    recording.record(session, patient.key, pairs, date.today() - timedelta(days_ago))


def _scan(
    session: Session,
    patient: Patient,
    days_ago: int,
    at: Point,
    diameter_mm: float,
    earlier: Lesion | None = None,
) -> Lesion:
    volume, mask = chest(at, diameter_mm, seed=days_ago)
    files = map(encoded, ct_slices(volume, patient, date.today() - timedelta(days_ago), "Synthetic chest"))
    disc = read_files([MediaFile("", len(data), in_memory(data)) for data in files])
    with contextlib.closing(importing.preview_of(session, disc, Spool(session.store.folder))) as preview:
        importing.store_disc(session, preview, {preview.arrivals[0]: patient})
    chart = patients.chart(session, patient.key)
    series = chart.series[-1]
    lesion = (
        outlining.followed(earlier, series) if earlier else outlining.new_lesion(chart, series, Origin.DRAWN)
    )
    return outlining.save_outline(session, patient.key, lesion, mask, volume)
