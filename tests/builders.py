"""Synthetic patients, scans and discs for tests."""

from contextlib import closing
from datetime import date, timedelta
from functools import cache

import numpy as np
import pypdfium2

from oncodesk.dicom.files import encoded
from oncodesk.dicom.synthetic import ct_slices
from oncodesk.imaging.grid import Grid
from oncodesk.imaging.phantom import chest
from oncodesk.imaging.volume import Mask, Volume
from oncodesk.records.imaging import Origin
from oncodesk.records.patient import Identity, Patient
from oncodesk.workflows import importing, outlining, patients, recording

ADMIN = ("admin", "correct horse")
CHEAP_ARGON2 = {"time_cost": 1, "memory_cost": 8, "parallelism": 1}
ALPHA = Identity(id="SYN-4711", name="SYNTHETIC^Älpha", birth_date=date(1961, 3, 2), sex="female")
BETA = Identity(id="SYN-0815", name="SYNTHETIC^Beta", birth_date=date(1955, 11, 20), sex="male")
EGFR_RECORD = "diagnosis=lung-adenocarcinoma stage=IV egfr_variant=L858R egfr_vaf=22% treatment=gefitinib"
GASTRIC_RECORD = "diagnosis=gastric-adenocarcinoma stage=IV treatment=nivolumab albumin=38 nlr=4"

cached_chest = cache(chest)


def days_ago(days):
    return date.today() - timedelta(days)


def small_scan(shape=(12, 32, 32), spacing=(2.5, 1.5, 1.5), seed=0):
    voxels = np.random.default_rng(seed).integers(-1000, 1000, shape, np.int16)
    return Volume(voxels, Grid.axial(shape, spacing, (-24, -24, -15)))


def ball(grid, centre, radii):
    points = grid.to_lps(np.moveaxis(np.indices(grid.shape), 0, -1))
    return Mask((((points - centre) / radii) ** 2).sum(axis=-1) <= 1, grid)


def write_files(folder, datasets):
    folder.mkdir(parents=True, exist_ok=True)
    for number, dataset in enumerate(datasets):
        (folder / f"IM{number:04}").write_bytes(encoded(dataset))
    return folder


def write_disc(folder, identity=ALPHA, volume=None, day=None):
    return write_files(folder, ct_slices(volume or small_scan(), identity, day or days_ago(3)))


def import_disc(session, source, patient_id=None, as_new=False):
    with closing(importing.preview(session, source)) as preview:
        return importing.store_disc(
            session, preview, importing.destinations(preview, patient_id, as_new, session)
        )


def add_patient(session, identity=ALPHA):
    return patients.save_patient(session, Patient(**vars(identity)))


def pairs(text):
    return [tuple(pair.split("=", 1)) for pair in text.split()]


def record(session, patient, text, day=None):
    recording.record(session, patient.key, pairs(text), day or date.today())
    return patients.chart(session, patient.key)


def draw_lesion(session, patient, mask=None, earlier=None):
    """On the series imported last."""
    chart = patients.chart(session, patient.key)
    series = chart.series[-1]
    volume = outlining.load_volume(session, patient.key, series)
    lesion = (
        outlining.followed(earlier, series) if earlier else outlining.new_lesion(chart, series, Origin.DRAWN)
    )
    return outlining.save_outline(
        session, patient.key, lesion, mask or ball(volume.grid, (0, 0, 0), 8), volume
    )


def pdf_pages(pdf):
    """The text of each page, with its spacing evened out."""
    with pypdfium2.PdfDocument(pdf) as document:
        return [" ".join(page.get_textpage().get_text_range().split()) for page in document]
