"""A synthetic patient's way through a temporary store."""

import secrets
from collections.abc import Iterator
from contextlib import closing, contextmanager
from datetime import date
from pathlib import Path

import numpy as np
import pypdfium2

from oncodesk.dicom.disc import in_memory
from oncodesk.dicom.files import encoded
from oncodesk.dicom.iso import write_iso
from oncodesk.dicom.media import MediaFile
from oncodesk.dicom.synthetic import ct_slices
from oncodesk.imaging import measure
from oncodesk.records.chart import Chart
from oncodesk.records.imaging import Organ, Role, Side
from oncodesk.records.patient import Identity
from oncodesk.workflows import exporting, images, importing, outlining, patients, recording, reporting, upkeep
from oncodesk.workflows.selftest.expecting import expect, expect_near
from oncodesk.workflows.selftest.phantom import CENTRE, VOLUME_ML, phantom
from oncodesk.workflows.session import Session, create_store, sign_in

PATIENT = Identity(id="SELFTEST-1", name="SYNTHETIC^Ångström", birth_date=date(1960, 1, 1), sex="female")
RECORD = {
    "diagnosis": "lung-adenocarcinoma",
    "stage": "IV",
    "egfr_variant": "L858R",
    "egfr_vaf": "22%",
    "treatment": "gefitinib",
}
_USER, _PASSWORD = "selftest", secrets.token_urlsafe()


def write_disc(path: Path) -> None:
    slices = map(encoded, ct_slices(phantom()[0], PATIENT, date.today(), "Self-test phantom"))
    with path.open("wb") as disc:
        write_iso((MediaFile(f"IM{n:04}", len(data), in_memory(data)) for n, data in enumerate(slices)), disc)


def check_report(scratch: Path) -> str:
    with _outlined_patient(scratch) as (session, chart):
        expect_near("The outline's volume in mL", _volume_ml(chart), VOLUME_ML, 0.2 * VOLUME_ML)
        recording.record(session, chart.patient.key, RECORD.items(), date.today())
        pdf = reporting.sign(session, chart.patient.key).pdf
    with pypdfium2.PdfDocument(pdf) as document:
        pages = [" ".join(page.get_textpage().get_text_range().split()) for page in document]
        ink = np.mean(document[0].render().to_numpy() < 128)
    for words in ("Ångström", PATIENT.id, "right lung", "L858R", "Of 100"):
        expect(words.lower() in " ".join(pages).lower(), f"The report lacks “{words}”.")
    expect(ink > 0.01, "The report's first page is blank.")
    return f"A disc image was imported, outlined, assessed and signed as a PDF of {len(pages)} pages."


def check_backup(scratch: Path) -> str:
    with _outlined_patient(scratch) as (session, chart):
        damage = upkeep.back_up(session, scratch / "backup")
    damage += upkeep.restore(scratch / "backup", scratch / "restored", _USER, _PASSWORD)
    expect(not damage, " ".join(map(str, damage)))
    with closing(sign_in(scratch / "restored", _USER, _PASSWORD)) as session:
        expect(patients.chart(session, chart.patient.key) == chart, "The restored record differs.")
        volume = outlining.load_volume(session, chart.patient.key, chart.series[0])
    expect(np.array_equal(volume.voxels, phantom()[0].voxels), "The restored scan differs.")
    kept = [scratch / "backup", *filter(Path.is_file, (scratch / "restored").rglob("*"))]
    expect(all(PATIENT.id.encode() not in path.read_bytes() for path in kept), "The store is not encrypted.")
    return "An encrypted store was backed up and restored, with the same record and voxels."


def check_export(scratch: Path) -> str:
    folder = scratch / "export"
    with _outlined_patient(scratch) as (session, chart):
        exporting.export(session, chart.patient.key, folder, anonymise=True)
    files = list(filter(Path.is_file, folder.rglob("*")))
    expect(all(PATIENT.id.encode() not in path.read_bytes() for path in files), "It names the patient.")
    outline = images.read_disc_outline(folder, chart.lesions[0].name)
    expect_near("The exported outline's volume in mL", measure.volume_ml(outline), _volume_ml(chart), 0.01)
    return f"{len(files)} anonymised files were written, and their outline reads back the same."


@contextmanager
def _outlined_patient(scratch: Path) -> Iterator[tuple[Session, Chart]]:
    write_disc(scratch / "disc.iso")
    create_store(scratch / "store", _USER, _PASSWORD)
    with closing(sign_in(scratch / "store", _USER, _PASSWORD)) as session:
        with closing(importing.preview(session, scratch / "disc.iso")) as preview:
            importing.store_disc(session, preview, importing.destinations(preview, None, False, session))
        key = patients.find(session, PATIENT.id).key
        chart = patients.chart(session, key)
        outlining.add_lesion(session, chart, None, CENTRE, Organ.LUNG, Role.PRIMARY, Side.UNSTATED)
        yield session, patients.chart(session, key)


def _volume_ml(chart: Chart) -> float:
    size = chart.lesions[0].size
    assert size
    return size.volume_ml
