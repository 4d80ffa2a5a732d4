"""Putting a record right, and what the report then says."""

from dataclasses import replace

import pytest

from oncodesk.clinical import outcomes, recist
from oncodesk.clinical.inputs import input_value
from oncodesk.imaging.volume import Mask
from oncodesk.records.clinical import ConfirmedResponse, EventKind, Response
from oncodesk.records.imaging import Category, Finding, Organ, Origin, Side
from oncodesk.workflows import outlining, patients, recording
from oncodesk.workflows.report_content import content_for
from tests.builders import (
    ALPHA,
    BETA,
    EGFR_RECORD,
    add_patient,
    days_ago,
    draw_lesion,
    import_disc,
    record,
    write_disc,
)


@pytest.fixture
def scan(session, tmp_path):
    """Imports a scan of so many days ago, and outlines a lesion on it."""

    def outline(days, earlier=None, **details):
        (patient,) = import_disc(session, write_disc(tmp_path / str(days), day=days_ago(days))).patients
        lesion = replace(draw_lesion(session, patient, earlier=earlier), **details)
        return outlining.save_details(session, patient.key, lesion)

    return outline


def chart_of(session, identity=ALPHA):
    return patients.chart(session, patients.find(session, identity.id).key)


def confirm_progression(session, days):
    confirmed = ConfirmedResponse(date=days_ago(days), response=Response.PROGRESSION, confirmed_by="admin")
    recording.save_record(session, chart_of(session).patient.key, confirmed)


def test_a_confirmed_progression_leaves_with_a_misfiled_scan_and_reaches_nobody(session, scan):
    scan(3)
    wrong, right = chart_of(session), add_patient(session, BETA)
    for days in (3, 50):
        confirm_progression(session, days)
    patients.move_study(session, wrong.patient, wrong.series[0].study_uid, right)
    assert outcomes.days_of(chart_of(session, BETA), EventKind.PROGRESSION) == []
    assert outcomes.days_of(chart_of(session), EventKind.PROGRESSION) == [days_ago(50)]


def test_a_response_leaves_with_the_later_scan_of_its_assessment(session, scan):
    scan(6, organ=Organ.LUNG), scan(3, organ=Organ.LIVER)
    confirm_progression(session, 6)
    wrong = chart_of(session)
    patients.move_study(session, wrong.patient, wrong.series[1].study_uid, add_patient(session, BETA))
    assert chart_of(session).responses == ()


def test_a_response_stays_when_another_study_of_its_day_is_moved(session, scan, tmp_path):
    scan(3)
    confirm_progression(session, 3)
    import_disc(session, write_disc(tmp_path / "misfiled", day=days_ago(3)))
    wrong = chart_of(session)
    patients.move_study(session, wrong.patient, wrong.series[1].study_uid, add_patient(session, BETA))
    assert chart_of(session).responses == wrong.responses


def test_what_both_records_held_is_there_once_after_a_merge(session):
    kept, duplicate = add_patient(session), add_patient(session, replace(ALPHA, id="OTHER"))
    record(session, kept, f"{EGFR_RECORD} panel_genes=600 albumin=38 variant=TP53:R273H:9%")
    record(session, duplicate, f"{EGFR_RECORD} panel_genes=600 albumin=38 variant=TP53:R273H cea=4")
    patients.merge(session, duplicate, kept)
    chart = chart_of(session)
    assert input_value(chart, "variant_count", days_ago(0)).value == 2
    assert [len(chart.treatments), len(chart.history("albumin")), len(chart.history("cea"))] == [1, 1, 1]


def test_a_corrected_organ_or_side_holds_on_every_scan(session, scan):
    baseline = scan(90, organ=Organ.LUNG, side=Side.LEFT, category=Category.TARGET)
    scan(3, baseline)
    corrected = replace(baseline, organ=Organ.LIVER, side=Side.RIGHT)
    outlining.save_details(session, chart_of(session).patient.key, corrected)
    assert [lesion.site for lesion in chart_of(session).lesions] == ["Right liver"] * 2


def test_a_non_target_without_an_outline_can_be_followed(session, scan):
    scan(90), scan(3)
    chart = chart_of(session)
    effusion = outlining.new_lesion(chart, chart.series[0], Origin.DRAWN, "Effusion")
    volume = outlining.load_volume(session, chart.patient.key, chart.series[0])
    nothing = Mask.empty(volume.grid)
    outlining.save_outline(
        session, chart.patient.key, replace(effusion, category=Category.NON_TARGET), nothing, volume
    )
    offered = outlining.earlier_lesions(chart_of(session), chart.series[1])
    assert sorted(lesion.name for lesion in offered) == ["Effusion", "Lesion 1"]


def test_the_report_has_every_lesion_of_an_assessment_as_it_was_found(session, scan):
    scan(6, organ=Organ.LUNG, side=Side.LEFT, finding=Finding.PROGRESSING)
    scan(3, organ=Organ.LIVER, finding=Finding.GONE)
    chart = record(session, chart_of(session).patient, "diagnosis=gastric-adenocarcinoma")
    assert list(recist.assessments(chart)) == [days_ago(6)]
    lung, liver = content_for(session, chart, "")["lesions"]
    assert lung["site"] == "Left lung" and lung["size"].startswith("Unequivocal progression, ")
    assert f"CT of {days_ago(6)}" in lung["details"]
    assert (liver["size"], liver["in_plain_words"]) == ("Gone", "")
