from dataclasses import replace

import pytest

from oncodesk.clinical.baseline import as_it_stood
from oncodesk.clinical.derived import ckd_epi_2021, results_of
from oncodesk.clinical.indications import check_given
from oncodesk.dicom.synthetic import ct_slices
from oncodesk.records.imaging import Role
from oncodesk.records.problems import Refusal
from oncodesk.workflows import assessing, outlining, patients
from oncodesk.workflows.catalogue import find_pack
from oncodesk.workflows.situations import situations
from oncodesk.workflows.timeline import timeline
from tests.builders import (
    ALPHA,
    EGFR_RECORD,
    GASTRIC_RECORD,
    add_patient,
    cached_chest,
    days_ago,
    draw_lesion,
    import_disc,
    pairs,
    record,
    write_files,
)  # fmt: skip

TKI, ICI, NODULE = "egfr-tki-failure", "ici-early-progression", "nodule-suspicion"


@pytest.fixture
def patient(session):
    return add_patient(session)


def question(chart, pack):
    return situations(find_pack(pack).manifest, chart)[0]


def result(session, patient, pack):
    chart = patients.chart(session, patient.key)
    return next(a.result for a in assessing.assess(session, chart) if a.result.pack == pack)


def codes(reasons):
    return {reason.code for reason in reasons}


@pytest.mark.parametrize(
    ("pack", "change", "code"),
    [
        (TKI, "stage=IVB", None),
        (TKI, "treatment=afatinib treatment_status=considered", None),
        (TKI, "treatment=osimertinib", "wrong-generation"),
        (TKI, "treatment=gefitinib+pemetrexed", "combination"),
        (TKI, "line=2", "later-line"),
        (TKI, "intent=adjuvant", "curative-intent"),
        (TKI, "specimen=plasma", "plasma"),
        (TKI, "egfr_variant=Ex20ins", "resistant-variant"),
        (TKI, "variant=EGFR:T790M", "resistant-variant"),
        (TKI, "egfr_variant=A289V", "not-sensitising"),
        (TKI, "stage=IB", "not-advanced"),
        (TKI, "diagnosis=lung-small-cell", "wrong-disease"),
        (TKI, "treatment=pembrolizumab", "wrong-treatment"),
        (ICI, "treatment=sintilimab+CAPOX line=2", None),
        (ICI, "diagnosis=lung-adenocarcinoma alk=positive", "driver"),
        (ICI, "diagnosis=lung-adenocarcinoma egfr_variant=Ex19del", "driver"),
        (ICI, "diagnosis=lung-adenocarcinoma variant=EML4-ALK:fusion", "driver"),
        (ICI, "diagnosis=lung-adenocarcinoma histology=small-cell", "contradiction"),
        (TKI, "histology=small-cell", "contradiction"),
        (TKI, "egfr_status=wild-type", "not-sensitising"),
        (ICI, "diagnosis=other-cancer", "wrong-disease"),
        (ICI, "treatment=FOLFOX", "wrong-treatment"),
    ],
)
def test_who_a_pack_is_for_with_and_without_a_record(session, patient, pack, change, code):
    values = dict(pairs(EGFR_RECORD if pack == TKI else GASTRIC_RECORD)) | dict(pairs(change))
    asked = question(record(session, patient, " ".join(map("=".join, values.items()))), pack)
    expected = {code} - {None}
    assert codes(asked.objections) == expected
    assert codes(check_given(find_pack(pack).manifest.indication, dict(pairs(change)))) == expected


def test_a_lung_tumour_type_is_judged_like_its_diagnosis():
    assert codes(check_given("checkpoint-inhibitor", {"tumour_type": "NSCLC", "alk": "positive"})) == {
        "driver"
    }


def test_first_line_is_read_from_the_history_too(session, patient):
    record(session, patient, EGFR_RECORD + " treatment_status=current", days_ago(400))
    chart = record(session, patient, "treatment=osimertinib line=2 treatment_status=current")
    assert question(chart, TKI).is_ruled_out
    record(
        session,
        patient,
        f"treatment=osimertinib line=1 treatment_start={days_ago(900)} treatment_end={days_ago(500)}",
    )
    assert codes(question(patients.chart(session, patient.key), TKI).objections) == {"later-line"}


def test_an_empty_record_is_asked_for_and_rules_nothing_out(session, patient):
    questions = assessing.questions(session, patients.chart(session, patient.key))
    assert not any(asked.is_ruled_out for asked in questions)
    assert all("diagnosis" in {reason.input for reason in asked.objections} for asked in questions)


def test_inputs_are_the_latest_from_before_the_treatment_began(session, patient):
    record(session, patient, "albumin=30 nlr=9", days_ago(100))
    record(session, patient, "albumin=36", days_ago(62))
    record(
        session,
        patient,
        "diagnosis=melanoma stage=IV treatment=nivolumab treatment_status=current",
        days_ago(60),
    )
    case = question(record(session, patient, "albumin=44 nlr=2 tmb=30"), ICI).case
    assert (case.values["albumin"], case.values["nlr"], case.dates["albumin"]) == (36, 9, days_ago(62))
    assert "tmb" not in case.values
    assert [(reason.code, reason.input) for reason in case.cautions] == [("old", "nlr")]


def test_a_variant_found_after_the_start_is_not_a_baseline(session, patient):
    record(session, patient, EGFR_RECORD + " treatment_status=current", days_ago(300))
    chart = record(session, patient, "egfr_variant=T790M egfr_vaf=9%")
    assert question(chart, TKI).case.values["egfr_vaf"] == 0.22


def test_not_tested_is_never_wild_type(session, patient):
    def known(text):
        values = question(record(session, patient, text), TKI).case.values
        return values.get("tp53"), values.get("variant_count")

    assert known(EGFR_RECORD + " variant=KRAS:G12C") == (None, None)
    assert known("panel_genes=1021") == ("no", 2)
    assert known("variant=TP53:R273H") == ("yes", 3)
    assert known("panel_genes=50 variant_count=3") == ("yes", None)


def test_a_large_panel_at_relapse_says_nothing_about_the_first_sample(session, patient):
    record(session, patient, EGFR_RECORD + " treatment_status=current", days_ago(300))
    chart = record(session, patient, "panel_genes=1021 egfr_variant=T790M variant=TP53:R273H")
    for seen in (chart, as_it_stood(chart, days_ago(300), chart.treatments[0])):
        assert not {"tp53", "variant_count"} & question(seen, TKI).case.values.keys()


@pytest.mark.parametrize(
    ("change", "code"), [("neutrophils=25 lymphocytes=<0.1", "superseded"), ("stage=IIIA", "stage-three")]
)
def test_a_figure_that_may_not_hold_says_so(session, patient, change, code):
    assert not question(record(session, patient, GASTRIC_RECORD, days_ago(9)), ICI).case.cautions
    assert codes(question(record(session, patient, change), ICI).case.cautions) == {code}


def test_calculated_values_come_from_one_day(session, patient):
    record(session, patient, "neutrophils=6", days_ago(2))
    assert results_of(record(session, patient, "lymphocytes=1.5", days_ago(1)), "nlr") == []
    chart = record(
        session, patient, "neutrophils=6 lymphocytes=2 albumin=40 total_protein=72 creatinine=1mg/dL"
    )
    assert [results_of(chart, name)[0].value for name in ("nlr", "albumin_globulin_ratio")] == [3, 1.25]
    assert results_of(chart, "gfr")[0].value == ckd_epi_2021(88.42, chart.age_on(days_ago(0)), "female")
    assert [round(ckd_epi_2021(88.42, 60, sex)) for sex in ("female", "male")] == [64, 86]


def test_recording_is_all_or_nothing_and_a_correction_keeps_the_earlier_value(session, patient):
    before = record(session, patient, "albumin=38")
    for wrong in ("stage=IV age=-3", "stage=IV age=30", "stage=IV egfr_vaf=20%"):
        with pytest.raises(Refusal):
            record(session, patient, wrong)
    assert patients.chart(session, patient.key) == before
    chart = record(session, patient, "albumin=28")
    assert [(o.value, o.withdrawn) for o in chart.observations] == [(38, True), (28, False)]


def test_a_stored_assessment_never_changes_and_goes_out_of_date(session, patient):
    record(session, patient, GASTRIC_RECORD)
    first = result(session, patient, ICI)
    stored = assessing.history(session, chart := patients.chart(session, patient.key))
    assert result(session, patient, ICI) == first and assessing.history(session, chart) == stored
    assert not timeline(session, chart)["Assessments"][0].superseded
    chart = record(session, patient, "albumin=25")
    assert timeline(session, chart)["Assessments"][0].superseded
    assert result(session, patient, ICI).probability > first.probability
    assert assessing.history(session, chart)[: len(stored)] == stored


def nodule_scan(session, folder, without=()):
    volume, mask = cached_chest((84, 30, 15), 16)
    slices = [
        dataset for index, dataset in enumerate(ct_slices(volume, ALPHA, days_ago(2))) if index not in without
    ]
    (patient,) = import_disc(session, write_files(folder, slices)).patients
    return patient, draw_lesion(session, patient, mask)


@pytest.mark.parametrize(("without", "is_refused"), [((10, 11), False), ((41, 42), True)])
def test_slices_missing_through_the_lesion_refuse_it(session, tmp_path, without, is_refused):
    patient, _ = nodule_scan(session, tmp_path / "disc", without)
    record(session, patient, "diagnosis=lung-nodule")
    answer = result(session, patient, NODULE)
    assert (answer.probability is None, "missing-slices" in codes(answer.reasons)) == (is_refused, is_refused)


def test_a_nodule_is_scored_only_while_undiagnosed(session, tmp_path):
    patient, lesion = nodule_scan(session, tmp_path / "disc")
    assert question(record(session, patient, "diagnosis=lung-nodule"), NODULE).lesion == lesion
    assert codes(question(record(session, patient, "histology=squamous"), NODULE).objections) == {"diagnosed"}
    assert question(record(session, patient, "diagnosis=gastric-cancer"), NODULE).is_ruled_out
    outlining.save_details(session, patient.key, replace(lesion, role=Role.NODULE))
    assert not question(patients.chart(session, patient.key), NODULE).objections
