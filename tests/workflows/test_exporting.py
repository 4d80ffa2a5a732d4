import shutil
import subprocess
from dataclasses import replace
from datetime import date

import highdicom as hd
import numpy as np
import pydicom
import pytest
from pydicom.fileset import FileSet

from oncodesk.dicom.disc import read_disc
from oncodesk.dicom.documents import document_of
from oncodesk.dicom.synthetic import ct_slices
from oncodesk.imaging import nifti
from oncodesk.imaging.grid import Grid
from oncodesk.imaging.volume import Mask, Volume
from oncodesk.records.problems import Refusal
from oncodesk.records.progress import Cancelled
from oncodesk.workflows import outlining, patients, reporting
from oncodesk.workflows.exporting import export
from oncodesk.workflows.images import outlines_of
from tests.builders import ALPHA, add_patient, ball, draw_lesion, import_disc, small_scan, write_files
from tests.dicom.scans import as_multi_frame

DAY = date(2026, 3, 21)
GRID = small_scan().grid
HOLLOW = Mask(
    (ball(GRID, (6, -3, 0), 11).voxels & ~ball(GRID, (6, -3, 0), 5).voxels)
    | ball(GRID, (-18, 18, 5), 3).voxels,
    GRID,
)


def outlined(session, folder, files):
    (patient,) = import_disc(session, write_files(folder / "disc", files)).patients
    lesion = draw_lesion(session, patient, HOLLOW)
    return patient, outlining.save_details(session, patient.key, replace(lesion, name="Älpha's mass"))


def by_modality(source):
    found = {}
    for person in read_disc(source).people:
        for instance in person.instances:
            found.setdefault(instance.modality, []).append(instance)
    return found


def exported_outlines(source):
    person = read_disc(source).people[0]
    return outlines_of(person, next(stack for stack in person.stacks if stack.series.usable))


def prone(volume):
    affine = volume.grid.affine * [1, -1, -1, 1]
    affine[:3, 3] = volume.grid.to_lps([0, 31, 31])
    return Volume(volume.voxels[:, ::-1, ::-1], Grid(volume.grid.shape, affine))


@pytest.mark.parametrize("layout", ["slices", "prone", "multi-frame"])
def test_every_form_of_an_outline_comes_back_voxel_for_voxel(session, tmp_path, layout):
    files = ct_slices(prone(small_scan()) if layout == "prone" else small_scan(), ALPHA, DAY)
    patient, _ = outlined(
        session, tmp_path, [as_multi_frame(files[::-1])] if layout == "multi-frame" else files
    )
    export(session, patient.key, tmp_path / "out", anonymise=False)
    masks = [*exported_outlines(tmp_path / "out").values()]
    masks.append(nifti.read_mask(tmp_path / "out/NIFTI/SCAN1/LESION1.nii.gz"))
    assert [np.array_equal(mask.on(GRID).voxels, HOLLOW.voxels) for mask in masks] == [True] * 3
    assert np.array_equal(
        nifti.read_volume(tmp_path / "out/NIFTI/SCAN1/IMAGE.nii.gz").voxels, small_scan().voxels
    )


def test_a_disc_image_holds_the_originals_the_measurements_and_the_signed_report(session, tmp_path):
    patient, lesion = outlined(session, tmp_path, ct_slices(small_scan(), ALPHA, DAY))
    signed = reporting.sign(session, patient.key)
    export(session, patient.key, tmp_path / "out.iso", anonymise=False)
    found = by_modality(tmp_path / "out.iso")
    assert {i.read() for i in found["CT"]} == {file.read_bytes() for file in (tmp_path / "disc").iterdir()}
    assert {i.identity for instances in found.values() for i in instances} == {ALPHA}
    assert document_of(found["DOC"][0].dataset()).pdf == signed.pdf
    report = found["SR"][0].dataset()
    assert f"Volume: {lesion.size.volume_ml:.4f} milliliter" in document_of(report).text
    (group,) = hd.sr.ComprehensiveSR.from_dataset(report).content.get_volumetric_roi_measurement_groups()
    assert group.tracking_identifier == "Älpha's mass"
    size = lesion.size
    assert [m.value for m in group.get_measurements()][:3] == pytest.approx(
        [size.volume_ml, size.long_axis_mm, size.short_axis_mm], abs=1e-4
    )


def test_outside_validators_accept_what_is_written(session, tmp_path):
    if not (shutil.which("dciodvfy") and shutil.which("dsrdump")):
        pytest.skip("dicom3tools and dcmtk are not installed")
    patient, _ = outlined(session, tmp_path, ct_slices(small_scan(), ALPHA, DAY))
    reporting.sign(session, patient.key)
    export(session, patient.key, tmp_path / "out", anonymise=False)
    made = {i.modality: tmp_path / "out" / i.path for (i, *_) in by_modality(tmp_path / "out").values()}
    for file in (made["SEG"], made["RTSTRUCT"], made["SR"], made["DOC"], tmp_path / "out" / "DICOMDIR"):
        said = subprocess.run(["dciodvfy", file], capture_output=True, errors="replace").stderr
        assert [line for line in said.splitlines() if line.startswith("Error")] == [], file
    subprocess.run(["dsrdump", made["SR"]], capture_output=True, check=True)


def test_a_lesion_that_no_acquired_slice_cuts_is_named(session, tmp_path):
    files = ct_slices(small_scan(), ALPHA, DAY)
    patient, _ = outlined(session, tmp_path, files[:1] + files[2:])
    draw_lesion(session, patient, ball(GRID, (-15, -15, -12.5), (4, 4, 1)))
    sent = export(session, patient.key, tmp_path / "out", anonymise=False)
    assert sent.remarks == ["Lesion 1 lies between the acquired slices: only NIfTI can hold it."]
    assert list(exported_outlines(tmp_path / "out")) == ["Älpha's mass", "Älpha's mass (2)"]


def test_the_dicomdir_leads_to_every_file(session, tmp_path):
    patient, _ = outlined(session, tmp_path, ct_slices(small_scan(), ALPHA, DAY))
    export(session, patient.key, tmp_path / "out", anonymise=False)
    listed = list(FileSet(pydicom.dcmread(tmp_path / "out" / "DICOMDIR")))
    assert len(listed) == 15
    assert all(entry.load().SOPInstanceUID == entry.SOPInstanceUID for entry in listed)
    assert {str(entry.PatientName) for entry in listed} == {ALPHA.name}


def test_an_anonymised_export_holds_nothing_that_identifies(session, tmp_path):
    files, (capture, *_) = (ct_slices(small_scan(), ALPHA, DAY, "Älpha's scan") for _ in range(2))
    capture.SOPClassUID = pydicom.uid.SecondaryCaptureImageStorage
    for file in files:
        file.InstitutionName = file.ReferringPhysicianName = file.AccessionNumber = "SECRET"
        file.RetrieveURL = file.EvaluatorName = file.PlacerOrderNumberProcedure = "SECRET"
        file.PatientBirthDateInAlternativeCalendar = file.SecondaryReviewDate = "19610302"
        file.private_block(0x0011, "MAKER", create=True).add_new(1, "LO", "SECRET")
        file.add_new(0x60004000, "LT", "SECRET")
        file.ReferencedImageSequence = [pydicom.Dataset()]
        file.ReferencedImageSequence[0].update({"ReferencedSOPInstanceUID": files[0].SOPInstanceUID})
        file.ReferencedImageSequence[0].ImageComments = "SECRET"
    import_disc(session, write_files(tmp_path / "capture", [capture]))
    patient, _ = outlined(session, tmp_path, files)
    reporting.sign(session, patient.key)
    sent = export(session, patient.key, tmp_path / "out", anonymise=True)
    assert sent.left_out == ["CT Älpha's scan", "Signed report, version 1"]
    written = b"".join(path.read_bytes() for path in (tmp_path / "out").rglob("*") if path.is_file())
    uids = [element.value for element in files[0] if element.VR == "UI" and element.value.is_private]
    for secret in ("SECRET", "SYNTHETIC", "lpha", ALPHA.id, "19610302", "20260321", *uids):
        assert secret.encode() not in written
    found = by_modality(tmp_path / "out")
    assert {i.identity.id for instances in found.values() for i in instances} == {sent.pseudonym}
    assert found["CT"][5].dataset().ReferencedImageSequence[0].ReferencedSOPInstanceUID == found["CT"][0].uid
    assert list(exported_outlines(tmp_path / "out")) == ["Lesion 1", "Lesion 1 (2)"]


def test_an_export_is_whole_or_absent_and_never_mixes_with_other_files(session, tmp_path):
    def cancel(done, total, doing):
        if done == 5:
            raise Cancelled

    patient, _ = outlined(session, tmp_path, ct_slices(small_scan(), ALPHA, DAY))
    for name in ("out", "out.iso"):
        with pytest.raises(Cancelled):
            export(session, patient.key, tmp_path / name, False, cancel)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["disc", "store"]
    with pytest.raises(Refusal, match="new or empty folder"):
        export(session, patient.key, tmp_path / "disc", False)
    with pytest.raises(Refusal, match="inside the store"):
        export(session, patient.key, tmp_path / "store" / "out", False)
    with pytest.raises(Refusal, match="no images or signed reports"):
        export(session, add_patient(session, replace(ALPHA, id="SYN-2")).key, tmp_path / "out", False)


@pytest.mark.parametrize("name", ["ge-tilt-uneven", "lung-pat2"])
def test_a_real_scan_keeps_its_outline_through_an_anonymised_export(data, session, tmp_path, name):
    (patient,) = import_disc(session, data / "dicom" / f"{name}.zip").patients
    chart = patients.chart(session, patient.key)
    volume = outlining.load_volume(session, patient.key, chart.best_series)
    centre = volume.grid.corners_lps().mean(axis=0)
    mask = ball(volume.grid.cropped(volume.grid.box_around(centre, 30)), centre, 24)
    lesion = outlining.new_lesion(chart, chart.best_series, "drawn")
    size = outlining.save_outline(session, patient.key, lesion, mask, volume).size
    export(session, patient.key, tmp_path / "out", anonymise=True)
    found = exported_outlines(tmp_path / "out")
    assert np.array_equal(found["Lesion 1"].on(mask.grid).voxels, mask.voxels)
    for back in (found["Lesion 1"], found["Lesion 1 (2)"]):
        assert back.voxels.sum() * back.grid.voxel_ml == pytest.approx(size.volume_ml, rel=0.05)
