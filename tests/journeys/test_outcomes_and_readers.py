"""Follow-up, a test on the store's own patients, sharing a pack, and a reader study."""

import re
import shutil
from contextlib import closing
from datetime import date, datetime, timedelta

import pytest
from PySide6.QtSvgWidgets import QSvgWidget

from oncodesk.clinical.indications import judge
from oncodesk.records.learning import ReaderCase
from oncodesk.records.site import UserRole
from oncodesk.store import rows, tables
from oncodesk.workflows import administration, reader_studies
from oncodesk.workflows.session import sign_in
from oncodesk.workflows.site_packs import library
from tests.builders import ADMIN, EGFR_RECORD, add_patient, days_ago, record
from tests.journeys.modeller import bring, open_question
from tests.planted import blood_rows, enter_patient, scan_rows, write_rows

ICI = "ici-early-progression"


def test_an_overdue_patient_is_found_and_their_outcome_recorded(user, session):
    record(session, add_patient(session), f"{EGFR_RECORD} treatment_start={days_ago(304)}", days_ago(304))
    user.click("Follow-up overdue")
    assert user.rows("Overdue")[0].endswith("| 214")
    user.look("worklist")
    user.click_row("Overdue", 0)
    assert "Follow-up is overdue" in user.reads
    user.click("Add treatment")
    user.type("Drugs", "radiotherapy")
    user.choose("Status", "Current")
    user.type("Start", str(days_ago(200)))
    user.click("Save")
    assert [treatment.line for treatment in user.chart.treatments] == [1, 1]
    assert not judge("egfr-tki-first-line", user.chart).objections
    user.click("Record outcome")
    user.choose("Event", "Progression")
    user.choose("Pattern", "Oligoprogression")
    user.click("Save")
    assert "Give the date." in user.reads
    user.type("Date", str(days_ago(30)))
    user.look("outcome-sheet")
    user.click("Save")
    user.click("Edit")
    user.choose("Status", "Ended")
    user.type("End", str(days_ago(121)))
    user.choose("Why it stopped", "Toxicity")
    user.click("Save")
    user.look("outcomes")
    assert "9.0 months\n6.0 months" in user.reads
    assert "overdue" not in user.reads


def test_a_pack_is_tested_on_the_records_recalibrated_and_shared(
    user, session, launch, empty_store, tmp_path
):
    for row in blood_rows(60, median_months=9):
        enter_patient(session, row)
    add_patient(session)
    open_question(user, ICI)
    user.click("Test it here…")
    user.choose("Drug", "nivolumab")
    user.type("Treated until", "31/31/2020")
    user.click("Use the records")
    assert "31/31/2020" in user.reads
    user.look("filters")
    user.type("Treated until", "")
    user.click("Use the records")
    user.click("Who was left out")
    assert user.rows("Left out") == ["SYN-4711 | Has not begun the treatment in question"]
    user.click("Close")
    user.click("Export a de-identified table…")
    user.click("Export")
    user.pick_path(tmp_path / "cohort.csv")
    user.click("Close")
    assert len((tmp_path / "cohort.csv").read_text("utf-8").splitlines()) == 61
    user.look("review-test")
    user.click("Run the test")
    assert "in 60 local patients given nivolumab" in user.reads
    user.find("Group")
    user.look("local-test")
    user.click("Recalibrate…")
    user.look("recalibrate")
    user.click("Recalibrate")
    user.click("Export…")
    user.pick_path(tmp_path / "pack.zip")
    fingerprint = library.versions(session)[-1].pack.fingerprint
    assert fingerprint in user.reads
    user.click("Close")

    elsewhere = launch(shutil.copytree(empty_store[0], tmp_path / "elsewhere"))
    elsewhere.sign_in(*ADMIN)
    elsewhere.tab("Models")
    elsewhere.click("Import a pack…")
    elsewhere.pick_path(tmp_path / "pack.zip")
    elsewhere.look("import-pack")
    elsewhere.click("Import")
    assert library.in_use(elsewhere.window.workspace.session)[ICI].record is None
    elsewhere.click("Approve…")
    elsewhere.click("Approve")
    assert library.in_use(elsewhere.window.workspace.session)[ICI].pack.fingerprint == fingerprint


def test_a_reader_study_is_blind_until_the_washout_has_passed(user, session, store, tmp_path):
    open_question(user, "nodule-suspicion")
    nodules = [row | {"Histology": ("benign", "squamous")[row["Label"]]} for row in scan_rows(tmp_path)]
    bring(user, "Reader study…", write_rows(tmp_path / "ours.csv", nodules))
    user.click("Next")
    user.type("Cases", "10")
    user.click("Create the study")
    (study,) = reader_studies.studies(session)
    with session.store.reading() as db:
        truth = {case.key: case.happened for case in rows.select(db, ReaderCase)}

    def read_round(right):
        user.click("Read cases")
        assert user.find("CT", QSvgWidget)
        user.look(f"reading-{right}")
        seen = user.reads
        while key := reader_studies.turn(session, study).case_key:
            user.click("Yes" if truth[key] == right else "No")
            user.click("Next case")
        return seen

    blind = read_round(right=False)
    assert "The model gives" not in blind
    assert "Histology" not in blind
    scan = reader_studies.scan_of(session, next(iter(truth)))
    assert scan.corners.mean(axis=0) == pytest.approx([0, 0, 0])
    assert not re.search(r"\bct\d", blind)
    assert f"opens on {date.today() + timedelta(28)}" in user.reads
    assert "Accuracy" not in user.reads

    administration.add_account(session, "second", "another horse", UserRole.CLINICIAN)
    with closing(sign_in(store, "second", "another horse")) as second:
        assert reader_studies.results(second, study) == []
        while key := reader_studies.turn(second, study).case_key:
            reader_studies.answer(second, study, key, not truth[key])
    with session.store.engine.begin() as db:
        db.execute(tables.readings.update().values(made_at=datetime.now() - timedelta(28)))
    user.click("Reader studies")
    assert "The model gives" in read_round(right=True)
    user.look("reader-results")

    figures, agreement = reader_studies.results(session, study)
    assert [(row[0], row[2][:4], row[-1]) for row in figures.rows[1:]] == [
        ("admin", "0% (", ""),
        ("admin", "100%", "0.002"),
        ("second", "0% (", ""),
    ]
    assert agreement.rows[0] == ["Blind", "2", "1.00"]
    assert "0.002" in user.reads
