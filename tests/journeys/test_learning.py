"""From a spreadsheet to an approved pack and a patient's report that uses it, in the window alone."""

import threading
import time

import pytest
from PySide6.QtWidgets import QProgressBar

from oncodesk.evidence.summaries import Grade
from oncodesk.records.patient import Identity
from oncodesk.workflows.site_packs import library, runs
from tests.builders import (
    ALPHA,
    EGFR_RECORD,
    GASTRIC_RECORD,
    add_patient,
    draw_lesion,
    import_disc,
    pdf_pages,
    record,
    write_disc,
)
from tests.journeys.modeller import bring, open_question
from tests.lung_phantoms import lesion
from tests.planted import SOLID_HU, blood_rows, scan_rows, write_rows
from tests.simulated import QUICK_SETTINGS
from tests.tiny_efficientnet import write_tiny_weights

ICI = "ici-early-progression"
LONGEST_TRAINING_S = 240


def wait_until(user, condition):
    deadline = time.monotonic() + LONGEST_TRAINING_S
    while not condition():
        assert time.monotonic() < deadline, user.reads
        time.sleep(0.4)
        user.settle()


def start_quickly(user):
    user.choose("Effort", "Quick")
    user.click("Start training")


def finish_and_approve(user):
    wait_until(user, lambda: not user.all(QProgressBar))
    assert "Waiting for approval" in user.reads, user.reads
    user.look("trained")
    user.click("Approve…")
    user.look("approve")
    user.click("Approve")


def report_of(user, tmp_path, name, patient_id=ALPHA.id):
    """The answer on the patient's card, and their report, which must name the pack that gave it."""
    user.tab("Patients")
    user.open_patient(patient_id)
    user.tab("Risk")
    user.look("card")
    answers = user.window.workspace.patient.show_tab("Risk").answers
    answer = next(answer for answer in answers if answer.assessment.result.pack == name)
    text = " ".join(pdf_pages(user.save_report(tmp_path / "report.pdf")))
    version = library.in_use(user.window.workspace.session)[name]
    assert version.pack.fingerprint in text
    assert answer.card.lead.sentence in text
    return answer.assessment.result, text


def match_the_loris_workbook(user, action, data, sheet):
    bring(user, action, data / "cohorts/ici-labs/AllData.xlsx")
    user.choose("Sheet", sheet)
    user.click("Next")
    user.choose("Sex 0", "Female")
    user.choose("Sex 1", "Male")
    user.click("Next")
    assert "Choose the unit of “HGB”" in user.reads
    user.choose("Unit of Haemoglobin", "g/dL")
    user.choose("Stage", "Not in the table")  # there it is a yes or no
    user.choose("Patient ID", "Not in the table")  # each sheet counts from one


def test_real_patients_become_an_approved_pack_and_a_report(user, session, data, tmp_path):
    record(session, add_patient(session), GASTRIC_RECORD)
    open_question(user, ICI)
    match_the_loris_workbook(user, "Train on our patients…", data, "Chowell_train")
    user.look("matching")
    user.click("Next")
    user.look("review")
    assert "Riley's criteria" in user.reads
    assert "Of 964 considered" in user.reads
    start_quickly(user)
    assert library.in_use(session)[ICI].record is None
    finish_and_approve(user)

    manifest = library.in_use(session)[ICI].pack.manifest
    assert manifest.grade is Grade.CROSS_VALIDATED
    albumin = next(spec for spec in manifest.inputs if spec.name == "albumin")
    assert 30 < albumin.typical[8] < 45

    match_the_loris_workbook(user, "Test it here…", data, "Chowell_test")
    user.click("Next")
    user.click("Run the test")
    assert "It beat this hospital's average" in user.reads
    user.look("tested")
    user.click("Model report…")
    user.pick_path(tmp_path / "model.pdf")
    user.click("Close")
    model_report = " ".join(pdf_pages((tmp_path / "model.pdf").read_bytes()))
    for part in (
        "TRIPOD+AI",
        "10 Sample size",
        "Flow of patients",
        "ROC curve",
        "Women, held-out",
        "Test at this hospital",
    ):
        assert part in model_report

    result, text = report_of(user, tmp_path, ICI)
    assert result.grade is Grade.CROSS_VALIDATED
    assert "Tested here on" in text

    open_question(user, ICI)
    user.click("Go back…")
    user.click("Withdraw")
    assert library.in_use(session)[ICI].record is None


@pytest.mark.parametrize(
    ("name", "median_months", "chart"),
    [
        ("egfr-tki-failure", 12, EGFR_RECORD.replace("22%", "10%")),
        (
            "sintilimab-early-progression",
            7.1,
            GASTRIC_RECORD.replace("nivolumab", "sintilimab+oxaliplatin") + " lymphocytes=0.7",
        ),
    ],
    ids=["safe-mil", "ipfs-sc"],
)
def test_a_papers_question_from_planted_blood_values(user, session, tmp_path, name, median_months, chart):
    record(session, add_patient(session), chart)
    open_question(user, name)
    bring(
        user,
        "Train on our patients…",
        write_rows(tmp_path / "ours.csv", blood_rows(median_months=median_months)),
    )
    user.click("Next")
    start_quickly(user)
    finish_and_approve(user)
    result, _ = report_of(user, tmp_path, name)
    assert result.grade is Grade.CROSS_VALIDATED
    assert result.probability > 0.7


@pytest.fixture
def no_download(monkeypatch, tmp_path):
    """ESBP starts from a tiny random network in place of ImageNet's."""
    from oncodesk.methods.esbp.method import Esbp

    settings = QUICK_SETTINGS["esbp"] | {"weights": write_tiny_weights(tmp_path)}
    monkeypatch.setattr(Esbp, "quick_settings", settings)


RIVALS = {
    "egfr-radiomics": {"Support vector machine", "Tumour size"},
    "tki-progression-3d": {"The CT alone", "Clinical inputs"},
    "progression-pattern": {"Decision tree", "Nearest neighbours", "T stage and metastasis"},
    "tki-survival-benefit": {"Tumour size"},
}


@pytest.mark.parametrize("name", RIVALS)
def test_a_papers_question_from_planted_scans(user, session, tmp_path, no_download, name):
    solid = lesion(12, SOLID_HU)
    (patient,) = import_disc(session, write_disc(tmp_path / "disc", volume=solid.image)).patients
    draw_lesion(session, patient, solid.mask)
    record(session, patient, "diagnosis=lung-adenocarcinoma" if name == "egfr-radiomics" else EGFR_RECORD)
    (tmp_path / "scans").mkdir()
    open_question(user, name)
    bring(user, "Train on our patients…", write_rows(tmp_path / "ours.csv", scan_rows(tmp_path / "scans")))
    user.click("Choose the folder of scans…")
    user.pick_path(tmp_path / "scans")
    user.look("matching-scans")
    user.click("Next")
    assert "too few patients for a dependable model" in user.reads
    start_quickly(user)
    finish_and_approve(user)
    result, _ = report_of(user, tmp_path, name)
    assert result.grade is Grade.CROSS_VALIDATED
    assert result.probability > 0.5
    assert RIVALS[name] <= {
        figure.model for figure in library.in_use(session)[name].pack.manifest.evidence.others
    }


@pytest.fixture
def may_finish(monkeypatch):
    """Until it is set, training seems to stay in its third fold, however quick the machine."""
    may_finish, hear = threading.Event(), runs.Run._hear

    def slowly(run, message):
        hear(run, message)
        while run.state.done == 3 and not may_finish.wait(0.05):
            hear(run, None)

    monkeypatch.setattr(runs.Run, "_hear", slowly)
    return may_finish


def test_shuffled_outcomes_are_not_shown_to_beat_the_average_even_after_cancel_and_resume(
    user, session, tmp_path, may_finish
):
    rows = blood_rows(shuffled=True)
    record(
        session,
        add_patient(session, Identity(id=rows[0]["MRN"].lower(), name="SYNTHETIC^Seen")),
        GASTRIC_RECORD,
    )
    open_question(user, ICI)
    bring(user, "Train on our patients…", write_rows(tmp_path / "ours.csv", rows))
    user.click("Next")
    start_quickly(user)
    wait_until(user, lambda: "Fold 3 of 5" in user.reads)
    user.tab("Patients")
    assert user.rows("Patients")
    open_question(user, ICI)
    user.look("training")
    user.click("Cancel")
    wait_until(user, lambda: "Stopped." in user.reads)
    assert list((session.store.folder / runs.FOLDER_NAME).rglob("*.checkpoint"))
    user.click("Resume")
    wait_until(user, lambda: "Fold 3 of 5" in user.reads)
    user.tab("Patients")
    may_finish.set()
    wait_until(user, lambda: "Training has finished" in user.reads)
    open_question(user, ICI)
    finish_and_approve(user)
    assert not list((session.store.folder / runs.FOLDER_NAME).iterdir())

    result, text = report_of(user, tmp_path, ICI, rows[0]["MRN"])
    assert result.grade is Grade.NOT_SHOWN
    assert "Not shown to beat the average" in text
    assert "was in the model's training set" in text
