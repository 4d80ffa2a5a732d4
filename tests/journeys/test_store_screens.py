"""Signing in, locking, roles, administration, and keeping patients apart."""

from contextlib import closing
from time import time

from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QAbstractButton

from oncodesk.records.site import UserRole
from oncodesk.workflows import administration, patients
from oncodesk.workflows.session import sign_in
from oncodesk_ui import window
from oncodesk_ui.kit import theme
from tests.builders import (
    ADMIN,
    ALPHA,
    BETA,
    EGFR_RECORD,
    GASTRIC_RECORD,
    add_patient,
    pdf_pages,
    record,
    write_disc,
)

PASSWORD = "another password"


def test_a_newcomer_reaches_a_report_from_the_demo(launch, tmp_path):
    user = launch(tmp_path / "store")
    user.click("Open the demo")
    user.click_row("Patients", 0)
    user.menu("demo", "Light theme")
    assert not theme.is_dark() and "SYNTHETIC, EGFR lung cancer" in user.reads
    assert "Synthetic patient: not a real person." in pdf_pages(user.save_report(tmp_path / "report.pdf"))[0]
    user.menu("demo", "Dark theme")
    user.tab("Risk")
    user.click("Evidence")
    assert "On patients it had not seen" in user.reads and user.find("Calibration")
    assert not (tmp_path / "store").exists()


def test_the_idle_lock_hides_the_patient_and_loses_no_work(user):
    add_patient(user.window.session)
    user.open_patient("alpha")
    user.type("Pack-years", "12", then=None)
    user.press("Ctrl+L")
    user.type("Password", ADMIN[1], then="Return")
    assert user.chart.latest("pack_years").value == 12

    user.click("Add treatment")
    user.type("Drugs", "carboplatin", then=None)
    assert user.window.idle.interval() == 10 * 60_000
    user.window.idle.start(50)
    QTest.qWait(200)
    assert (
        "Locked by admin" in user.reads
        and "Älpha" not in user.reads
        and user.window.windowTitle() == "OncoDesk"
    )
    user.look("locked")
    user.type("Password", "a guess", then="Return")
    assert "password is wrong" in user.reads and "Älpha" not in user.reads
    user.type("Password", ADMIN[1], then="Return")
    user.click("Save")
    assert user.chart.treatments[0].name == "carboplatin"


def test_a_disc_that_is_read_behind_the_lock_cannot_be_confirmed_there(user, tmp_path):
    user.window.workspace.start_import(write_disc(tmp_path / "disc"))
    user.window.lock()
    user.settle()
    assert user.find("Password").hasFocus()
    user.key_in(ADMIN[1])
    assert patients.search(user.window.session) == []
    user.click("Import")
    assert user.chart.patient.id == ALPHA.id


def test_sleep_counts_as_idle_and_unlocking_shows_what_changed_meanwhile(user, monkeypatch):
    patient = add_patient(user.window.session)
    user.open_patient(ALPHA.id)
    monkeypatch.setattr(window, "time", lambda: time() + 3600)
    QTest.keyClick(user.window.windowHandle(), Qt.Key.Key_Space)
    user.settle()
    assert "Locked by admin" in user.reads
    record(user.window.session, patient, "pack_years=40")
    user.type("Password", ADMIN[1], then="Return")
    assert user.find("Pack-years").text() == "40"


def test_a_lost_role_or_account_takes_effect_in_an_open_window(user, store):
    add_patient(user.window.session)
    administration.add_account(user.window.session, "second", PASSWORD, UserRole.ADMINISTRATOR)
    user.tab("Admin")
    assert len(user.all(QAbstractButton, "Disable…")) == 1
    user.choose("Role of admin", "Read-only")
    assert "Accounts" not in user.reads and not user.all(QAbstractButton, "Import…")
    with closing(sign_in(store, "second", PASSWORD)) as other:
        administration.disable_account(other, ADMIN[0])
    user.type("Search", "alpha", then=None)
    assert "This account has been disabled." in user.reads


def test_values_that_are_tried_move_by_the_keyboard_and_are_never_kept(user, tmp_path):
    chart = record(user.window.session, add_patient(user.window.session), f"{GASTRIC_RECORD} haemoglobin=108")
    user.open_patient(ALPHA.id)
    user.tab("Risk")
    user.click("Try other values…")
    slider = user.find("Haemoglobin")
    for _ in range(slider.maximum()):
        QTest.keyClick(slider, Qt.Key.Key_Right)
    assert slider.value() == slider.maximum()
    user.click("Close")
    assert "Haemoglobin 108 g/L" in " ".join(pdf_pages(user.save_report(tmp_path / "report.pdf")))
    assert user.chart.observations == chart.observations


def test_nothing_of_one_patient_appears_under_the_next(user):
    session = user.window.session
    first, second = add_patient(session), add_patient(session, BETA)
    record(session, first, EGFR_RECORD)
    user.open_patient(ALPHA.id)
    user.type("Pack-years", "12", then=None)
    # The first patient's risks are still being worked out when the second opens.
    user.window.workspace.patient.show_tab("Risk")
    user.window.workspace.open_patient(second.key, "Risk")
    user.settle()
    assert "Beta" in user.reads and "Of 100" not in user.reads
    assert user.chart.observations == ()
    assert patients.chart(session, first.key).latest("pack_years").value == 12


def test_a_change_from_the_command_line_is_reported_not_overwritten(user, store):
    patient = add_patient(user.window.session)
    user.open_patient(ALPHA.id)
    with closing(sign_in(store, *ADMIN)) as other:
        record(other, patient, "pack_years=40")
    user.type("Pack-years", "12")
    assert "Someone else changed this value" in user.reads
    assert user.find("Pack-years").text() == "40"


def test_laboratory_history_units_and_corrections(user):
    add_patient(user.window.session)
    user.open_patient(ALPHA.id)
    user.tab("Labs")
    user.type("Taken on", "01/02/2026")
    assert "may mean 2 January 2026 or 1 February 2026" in user.reads
    user.type("Taken on", "2026-02-01")
    user.type("C-reactive protein", "<0,5")
    user.type("Haemoglobin", "112")
    user.type("Haemoglobin", "121", then="Return")
    user.choose("Units", "Conventional units")
    assert user.rows("History") == ["2026-02-01 | 12.1 |  | ", "2026-02-01 | 11.2 | ▼ Low | Withdrawn"]
    user.type("Taken on", "2026-03-01")
    assert user.find("Haemoglobin").text() == ""
    user.type("Haemoglobin", "13")
    assert [result.value for result in user.chart.history("haemoglobin")] == [121, 130]
    assert (user.chart.latest("crp").comparator, user.chart.latest("crp").value) == ("<", 0.5)


def test_commenting_and_signing(user, tmp_path):
    record(user.window.session, add_patient(user.window.session), GASTRIC_RECORD)
    user.open_patient(ALPHA.id)
    user.tab("Reports")
    user.type("Comment", "Discuss at the board.")
    user.click("Sign")
    assert user.rows("Versions")[2].startswith("Version 1")
    page = pdf_pages(user.save_report(tmp_path / "report.pdf"))[0]
    assert "Discuss at the board." in page and "signed by admin" in page


def test_a_study_filed_under_the_wrong_patient_is_moved(user, tmp_path):
    right = add_patient(user.window.session, BETA)
    user.import_disc(write_disc(tmp_path / "disc"))
    user.click("Wrong patient?")
    user.click_row("Matches", 0)
    user.click("Choose")
    user.click("Move")
    assert "No images yet" in user.reads
    assert len(patients.chart(user.window.session, right.key).series) == 1

    user.menu("Patient", "Merge into another patient…")
    user.click_row("Matches", 0)
    user.click("Choose")
    user.click("Merge")
    assert "differ in date of birth and sex, so they have not been merged" in user.reads
    record(user.window.session, user.chart.patient, f"sex=male birth_date={BETA.birth_date}")
    user.click("Merge")
    assert user.chart.patient.key == right.key and len(patients.search(user.window.session)) == 1


def test_a_misfiled_study_goes_to_a_patient_who_is_not_yet_here(user, tmp_path):
    user.import_disc(write_disc(tmp_path / "disc"))
    user.click("Wrong patient?")
    user.click("New patient")
    user.type("Patient ID", BETA.id)
    user.click("Save")
    user.click("Move")
    session = user.window.session
    assert len(patients.chart(session, patients.find(session, BETA.id).key).series) == 1


def test_administration(user, launch, tmp_path):
    for identity in (ALPHA, BETA):
        add_patient(user.window.session, identity)
    user.open_patient("beta")
    user.menu("Patient", "Delete…")
    user.click("Delete")
    assert len(user.rows("Patients")) == 1

    user.tab("Admin")
    user.choose("Role of admin", "Clinician")
    assert "last administrator" in user.reads
    user.click("Add account")
    user.type("User name", "reader")
    user.choose("Role", "Read-only")
    user.type("New password", PASSWORD)
    user.type("Password again", PASSWORD, then="Return")
    user.tab("Settings")
    user.choose("Lock when idle for", "2 minutes")
    assert user.window.idle.interval() == 120_000
    user.look("settings")
    user.tab("Upkeep")
    user.look("upkeep")
    user.click("Purge…")
    assert "cannot reach backups" in user.reads
    user.click("Purge")
    user.click("Back up…")
    user.pick_path(tmp_path / "copy.backup")
    user.click("Close")
    user.click("Check now")
    assert "Nothing is damaged" in user.reads
    user.click("Close")
    user.tab("Audit log")
    user.look("audit")
    user.type("Action", "purge")
    assert len(user.rows("Audit log")) == 1 and BETA.id not in user.rows("Audit log")[0]
    user.menu("admin", "Sign out")
    user.window.close()

    user = launch(tmp_path / "another machine")
    user.click("Restore a backup")
    user.pick_path(tmp_path / "copy.backup")
    user.type("User name", ADMIN[0])
    user.type("Password or recovery key", ADMIN[1], then="Return")
    user.sign_in("reader", PASSWORD)
    user.open_patient(ALPHA.id)
    usable = {button.text() for button in user.all(QAbstractButton)}
    assert "Print report" in usable and not usable & {"Import…", "Add treatment", "Patient"}
