"""Results, outlines and documents come in through the one Import button, and a patient is sent on."""

import threading

from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QAbstractButton, QApplication, QComboBox, QLabel

from oncodesk.dicom import disc
from oncodesk.imaging import nifti
from oncodesk.records.problems import Refusal
from oncodesk.workflows import administration, importing, patients, reporting
from tests.builders import ALPHA, BETA, add_patient, ball, small_scan, write_disc
from tests.clinical.readers.samples import message, obx, vcf


def test_results_are_questioned_then_filed(user, tmp_path):
    labs, calls = tmp_path / "labs.hl7", tmp_path / "calls.vcf"
    sent = [
        obx("ALB", "3.8", "g/dL"),
        obx("718-7^Hemoglobin^LN", "12.5", "g/mL"),
        obx("T7^Thrombo", "250", "G/L"),
    ]
    labs.write_text(message(*sent), "utf-8")
    user.drop(labs)
    assert "ALB 3.8 g/dL | Albumin 38 g/L | 2026-03-21 | SYN-4711 | New" in user.rows("Results")
    user.click("Import")
    assert "Answer this first. Haemoglobin cannot be 12.5 g/mL." in user.reads
    user.look("results-question")
    user.choose("Haemoglobin cannot be 12.5 g/mL. Which unit is meant?", "g/dL")
    user.choose("Which test is “Thrombo, T7”?", "Platelets")
    user.look("results-answered")
    user.click("Import")
    assert {o.name: o.value for o in user.chart.observations} == {
        "albumin": 38,
        "haemoglobin": 125,
        "platelets": 250,
    }

    calls.write_text(vcf("7 55259515 . T G . PASS . GT:AD 0/1:75,25", "1 5 . A C . PASS . GT:AD 0/1:9,1"))
    user.drop(calls)
    user.click("Import")
    assert "Choose whose record the results go into." in user.reads
    user.choose("File under", "SYNTHETIC, Älpha")
    user.choose("Is this tissue or plasma?", "Plasma")
    user.look("variants")
    user.click("Import")
    assert [(v.change, v.allele_fraction, v.specimen) for v in user.chart.variants] == [
        ("L858R", 0.25, "plasma")
    ]

    QApplication.clipboard().setText("Date\tAlbumin (g/L)\n03/04/2026\t41\n")
    user.click("Import…")
    user.look("import-sources")
    user.click("Paste rows")
    user.choose("File under", "SYNTHETIC, Älpha")
    user.choose("Is “03/04/2026” 3 April 2026 or 4 March 2026?", "Day first")
    user.click("Import")
    assert (user.chart.latest("albumin").value, str(user.chart.latest("albumin").date)) == (41, "2026-04-03")


def test_a_correction_is_shown_in_one_system_of_units_and_cannot_seem_cancelled(user, tmp_path):
    administration.change_settings(user.window.session, conventional_units=True)
    labs = tmp_path / "labs.hl7"
    labs.write_text(message(obx("ALB", "3.8", "g/dL")), "utf-8")
    user.import_disc(labs)
    labs.write_text(message(obx("ALB", "3.1", "g/dL", "C")), "utf-8")
    user.drop(labs)
    assert user.rows("Results")[0].endswith("Replaces Albumin 3.8 g/dL")
    sheet = user.find("Import")
    for key in (Qt.Key.Key_Return, Qt.Key.Key_Escape):
        QTest.keyClick(sheet, key)
    user.settle()
    assert user.chart.latest("albumin").value == 31


def test_choices_for_two_people_survive_a_failure_and_a_second_thought(user, tmp_path, monkeypatch):
    def refuse(*_):
        raise Refusal("The disk is full.")

    add_patient(user.window.session, BETA)
    write_disc(tmp_path / "disc" / "a")
    write_disc(tmp_path / "disc" / "b", BETA, small_scan(seed=1))
    user.drop(tmp_path / "disc")
    assert "there are 2 people" in user.reads
    user.choose("File under", "Do not import")
    user.choose("File under", "Another patient…")
    user.click("Cancel")
    with monkeypatch.context() as patch:
        patch.setattr(importing, "_seal", refuse)
        user.click("Import")
    assert "The disk is full." in user.reads
    assert user.find("File under", QComboBox).currentText() == "Do not import"
    user.click("Import")
    assert [listed.patient.id for listed in patients.search(user.window.session)] == [BETA.id]


def test_cancel_is_obeyed_while_the_records_are_being_written(user, tmp_path, monkeypatch):
    insert, writing, cancelled = importing._insert, threading.Event(), threading.Event()

    def slowly(*arguments):
        writing.set()
        assert cancelled.wait(30)
        return insert(*arguments)

    monkeypatch.setattr(importing, "_insert", slowly)
    user.drop(write_disc(tmp_path / "disc"))
    user.find("Import", QAbstractButton).click()
    assert writing.wait(30)
    QTest.keyClick(user.find("Import"), Qt.Key.Key_Escape)
    cancelled.set()
    user.settle()
    assert patients.search(user.window.session) == []


def test_one_misfiled_disc_does_not_misfile_the_next_results_silently(user, tmp_path):
    add_patient(user.window.session, BETA)
    user.open_patient(BETA.id)
    user.drop(write_disc(tmp_path / "disc"))
    user.choose("File under", "SYNTHETIC, Beta")
    user.click("Import")
    (tmp_path / "labs.hl7").write_text(message(obx("ALB", "3.8", "g/dL")), "utf-8")
    user.drop(tmp_path / "labs.hl7")
    assert "before, but has another name and date of birth and sex." in user.reads


def test_the_first_image_shows_while_a_slow_disc_is_read(user, tmp_path, monkeypatch):
    read, may_go_on = disc._read, threading.Event()

    def slowly(file, keep):
        assert file.path == "IM0000" or may_go_on.wait(30)
        return read(file, keep)

    monkeypatch.setattr(disc, "_read", slowly)
    user.window.workspace.start_import(write_disc(tmp_path / "disc", volume=small_scan()))
    for _ in range(500):
        QTest.qWait(20)
        if shown := user.all(QLabel, "First image"):
            break
    user.look("first-image")
    screen = user.reads
    may_go_on.set()
    user.settle()
    assert shown
    assert "SYNTHETIC, Älpha" in screen


def test_a_mask_is_taken_and_the_export_reads_back_with_its_documents(user, tmp_path):
    user.import_disc(write_disc(tmp_path / "disc"))
    nifti.write(ball(small_scan().grid, (6, 0, 0), 8), tmp_path / "mask.nii.gz")
    user.click("Use a NIfTI mask…")
    user.pick_path(tmp_path / "mask.nii.gz")
    (lesion,) = user.chart.lesions
    assert [round(mm) for mm in lesion.size.centroid_lps] == [6, 0, 0]
    user.look("mask")
    reporting.sign(user.window.workspace.session, user.chart.patient.key)

    user.menu("Patient", "Export…")
    user.choose("Write to", "disc image")
    user.look("export")
    user.click("Export")
    user.pick_path(tmp_path / "sent.iso")
    assert "Exported 18 files" in user.reads
    user.click("Close")

    user.import_disc(tmp_path / "sent.iso")
    assert user.chart.patient.id == ALPHA.id
    user.click_row("Series", next(n for n, text in enumerate(user.rows("Series")) if "SR," in text))
    assert f"Volume: {round(lesion.size.volume_ml, 4)} milliliter" in user.reads
    user.look("structured-report")
    user.click_row("Series", next(n for n, text in enumerate(user.rows("Series")) if "DOC," in text))
    assert not user.find("Page 1").pixmap().isNull()
    user.look("embedded-pdf")
