"""What people do when they are short of time."""

from datetime import date

from oncodesk.records.clinical import ConfirmedResponse, Response
from oncodesk.workflows import administration, recording
from oncodesk_ui.patient.plots import TimelinePlot
from tests.builders import ALPHA, GASTRIC_RECORD, add_patient, days_ago, pdf_pages, record


def test_the_report_follows_an_edit_after_signing_and_a_change_of_settings(user, tmp_path):
    session = user.window.session
    add_patient(session)
    user.open_patient(ALPHA.id)
    user.tab("Reports")
    user.click("Sign")
    assert user.find("Versions").currentItem().text().startswith("Version 1")
    user.tab("Overview")
    user.type("Pack-years", "12", then=None)
    assert "Pack-years: 12" in pdf_pages(user.save_report(tmp_path / "edited.pdf"))[0]

    user.tab("Admin")
    administration.change_settings(session, hospital="St Elsewhere")
    user.tab("Patients")
    assert "St Elsewhere" in pdf_pages(user.save_report(tmp_path / "renamed.pdf"))[0]


def test_leaving_a_refused_value_behind_is_not_silent(user):
    add_patient(user.window.session)
    user.open_patient(ALPHA.id)
    user.type("Pack-years", "9000")
    assert "Not saved" in user.reads and user.window.note.text == ""
    user.type("Pack-years", "9001", then="Ctrl+F")
    assert user.window.note.text.startswith("A change was not saved. Pack-years cannot be 9001")
    user.window.note.clear()


def test_correcting_and_reading_back_what_was_entered(user):
    session = user.window.session
    patient = add_patient(session)
    record(session, patient, f"{GASTRIC_RECORD} creatinine=97 bilirubin=17 tmb=9 variant=TP53:R273H:0.4%")
    record(
        session, patient, f"surgery_date={days_ago(900)} recurrence={days_ago(9)} progression={days_ago(7)}"
    )
    for response in (Response.STABLE, Response.PROGRESSION):
        confirmed = ConfirmedResponse(date=days_ago(3), response=response, confirmed_by="admin")
        recording.save_record(session, patient.key, confirmed)
    user.open_patient(ALPHA.id)
    labels = user.all(TimelinePlot)[0].labels
    assert [text.toPlainText() for text in labels if text.isVisible()] == ["Surgery", "Progression"]
    user.click(f"Remove the response of {days_ago(3)}")
    user.click("Remove")
    assert user.chart.responses == ()

    user.tab("Genomics")
    assert user.reads.count(str(date.today())) == 2
    user.click("Edit")
    user.type("Sample taken on", str(days_ago(30)))
    user.click("Save")
    assert [(v.date, v.allele_fraction) for v in user.chart.variants] == [(days_ago(30), 0.004)]

    user.tab("Labs")
    user.choose("Units", "Conventional units")
    assert user.find("Bilirubin, total").text() == "0.994"
    latest = user.find("Latest results")
    assert latest.header().length() <= latest.viewport().width()
