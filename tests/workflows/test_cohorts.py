import csv
import re

import numpy as np
import pytest

from oncodesk.imaging import nifti
from oncodesk.imaging.grid import Grid
from oncodesk.imaging.radiomics.extract import extract
from oncodesk.imaging.radiomics.settings import PRESETS
from oncodesk.imaging.volume import Volume
from oncodesk.records.patient import Identity
from oncodesk.records.problems import Refusal
from oncodesk.workflows import follow_up, patients
from oncodesk.workflows.catalogue import find_recipe
from oncodesk.workflows.cohorts.export import export_cohort
from oncodesk.workflows.cohorts.from_store import StoreFilter
from oncodesk.workflows.cohorts.matching import Columns, Match
from oncodesk.workflows.site_packs.planning import training_cohort
from tests.builders import (
    EGFR_RECORD,
    add_patient,
    ball,
    days_ago,
    draw_lesion,
    import_disc,
    record,
    write_disc,
)
from tests.lung_phantoms import lesion, reoriented
from tests.planted import as_guessed, blood_rows, enter_patient, write_rows

ICI = find_recipe("ici-early-progression")
EGFR = find_recipe("egfr-radiomics")


def test_the_store_gives_values_from_before_treatment_and_says_who_is_left_out(session):
    rows = blood_rows(16)
    entered = [enter_patient(session, row) for row in rows[:12]]
    record(session, entered[0], "albumin=12 nlr=40 variant=TP53:R273H")
    enter_patient(session, rows[12], drug="gefitinib")
    enter_patient(session, rows[13], "diagnosis=melanoma stage=I")
    enter_patient(session, rows[14], drug="pembrolizumab")
    patients.set_deleted(session, enter_patient(session, rows[15]), True)
    late = add_patient(session)
    record(
        session,
        late,
        f"diagnosis=melanoma stage=IV albumin=40 nlr=3 treatment=nivolumab treatment_start={days_ago(9)}",
    )

    gathered = training_cohort(session, ICI, StoreFilter(drug="nivolumab"))

    assert gathered.description.exclusions == {
        "Has not begun the treatment in question": 1,
        "The stage is not advanced": 1,
        "Not the chosen drug": 1,
        "Missing: Albumin": 1,
    }
    cohort = gathered.enrolment.cohort
    assert [case.values["albumin"] for case in cohort.cases] == [row["Albumin (g/L)"] for row in rows[:12]]
    assert cohort.outcome.months == pytest.approx([row["Time (months)"] for row in rows[:12]], abs=0.02)
    assert cohort.outcome.event.tolist() == [bool(row["Event"]) for row in rows[:12]]
    assert "Training needs 40 patients" in gathered.objection
    for nobody in (
        StoreFilter(diagnosis="sarcoma"),
        StoreFilter(gene="TP53"),
        StoreFilter(latest=days_ago(4001)),
    ):
        assert training_cohort(session, ICI, nobody).description.rows == 0


@pytest.mark.parametrize(
    ("question", "course", "happened"),
    [
        ("tki-progression-3d", f"{EGFR_RECORD} treatment_start={{start}} progression={{later}}", True),
        (
            "progression-pattern",
            (
                f"{EGFR_RECORD} treatment_start={{start}} progression={{later}} "
                "progression_pattern=oligoprogression"
            ),
            False,
        ),
        (
            "recurrence-3d",
            "diagnosis=lung-adenocarcinoma stage=IB surgery=done surgery_date={start} recurrence={later}",
            True,
        ),
        ("egfr-radiomics", f"{EGFR_RECORD} treatment_start={{start}}", True),
    ],
    ids=["progression", "pattern", "recurrence", "mutation"],
)
def test_a_stored_scan_from_before_treatment_enters_with_its_outcome(
    session, tmp_path, question, course, happened
):
    for name, scanned, diameter in (("A", 300, 12), ("A", 100, 20), ("B", 100, 20)):
        case, who = lesion(diameter), Identity(id=name, name=f"SYNTHETIC^{name}")
        disc = write_disc(tmp_path / f"{name}{scanned}", who, case.image, days_ago(scanned))
        (patient,) = import_disc(session, disc).patients
        draw_lesion(session, patient, case.mask)
        if diameter == 20:
            record(session, patient, course.format(start=days_ago(290), later=days_ago(100)), days_ago(290))

    gathered = training_cohort(session, find_recipe(question), StoreFilter())

    assert gathered.description.exclusions == {"Not on record before treatment: outline": 1}
    cohort = gathered.enrolment.cohort
    assert (cohort.patients, cohort.outcome.happened.tolist()) == (["a"], [happened])
    assert cohort.cases[0].mask.voxels.sum() == lesion(12).mask.voxels.sum()
    export_cohort(session, gathered.enrolment, tmp_path / "out.csv", radiomics=True)
    assert (tmp_path / "out.csv").read_text("utf-8").splitlines()[0].count(",") > 100


def test_a_mask_meets_only_its_own_scan_and_patient(session, tmp_path):
    case, other = lesion(12), lesion(12, spacing=(2.5, 0.8, 0.8))
    two_labels = Volume(case.mask.on(case.image.grid).voxels + np.uint8(1), case.image.grid)
    masks = {"good": reoriented(case.mask), "foreign": other.mask, "labels": two_labels, "shared": case.mask}
    for name, mask in masks.items():
        nifti.write(case.image, tmp_path / f"{name}.nii")
        nifti.write(mask, tmp_path / f"{name}_mask.nii")
    files = ["good", "good", "foreign", "labels", "shared", "shared", ""]
    rows = [
        {"ID": patient, "Label": 1, "Image": name and f"{name}.nii", "Mask": name and f"{name}_mask.nii"}
        for patient, name in zip("AABCDEF", files, strict=True)
    ]

    gathered = training_cohort(session, EGFR, as_guessed(write_rows(tmp_path / "ours.csv", rows), EGFR))

    assert gathered.enrolment.cohort.patients == ["a"]
    assert [(out.patient, out.heading) for out in gathered.enrolment.left_out] == [
        ("A", "A further row of the same scan and mask"),
        ("B", "The mask is not one lesion on that scan"),
        ("C", "The mask is not one lesion on that scan"),
        ("D", "The scan or mask is another patient's too"),
        ("E", "The scan or mask is another patient's too"),
        ("F", "No usable scan, or in a comparison arm"),
    ]


def test_exported_radiomics_are_the_whole_scans_and_one_scan_is_one_subject(session, tmp_path):
    grid = Grid.axial((30, 90, 90), (2.5, 0.7, 0.7))
    image = Volume(np.random.default_rng(0).integers(-900, 300, grid.shape, np.int16), grid)
    nifti.write(image, tmp_path / "ct.nii")
    masks = [ball(grid, (x, 21, 23), 5) for x in (20, 43)]
    for label, mask in enumerate(masks):
        nifti.write(mask, tmp_path / f"{label}.nii")
    rows = [{"Label": label, "Image": "ct.nii", "Mask": f"{label}.nii"} for label in (0, 1)]
    gathered = training_cohort(session, EGFR, as_guessed(write_rows(tmp_path / "ours.csv", rows), EGFR))

    export_cohort(session, gathered.enrolment, tmp_path / "out.csv", radiomics=True)

    exported = csv.DictReader((tmp_path / "out.csv").read_text("utf-8-sig").splitlines())
    for row, mask in zip(exported, masks, strict=True):
        assert row["subject"] == "1"
        expected = extract(image, mask, PRESETS["lung"])["stat_var"]
        assert float(row["stat_var"]) == pytest.approx(expected, rel=1e-4)


def test_units_codes_and_days_are_matched(session, tmp_path):
    rows = blood_rows(50)
    theirs = [
        {
            "ALB": row["Albumin (g/L)"] / 10,
            "ratio": row["NLR"],
            "Sex": "12"[row["Sex"] == "M"],
            "OS_days": 999,
        }
        | {"PFS_days": row["Time (months)"] * 365.25 / 12, "PFS_status": ("alive", "PD")[row["Event"]]}
        for row in rows
    ]
    source = as_guessed(write_rows(tmp_path / "theirs.csv", theirs), ICI)
    matches = {match.name: match for match in source.matches}
    assert [(matches[name].heading, matches[name].unit) for name in ("time", "albumin")] == [
        ("PFS_days", "days"),
        ("ALB", "g/dL"),
    ]

    def gather(**changed):
        return training_cohort(
            session, ICI, source.model_copy(update={"matches": list((matches | changed).values())})
        )

    with pytest.raises(Refusal, match="Choose the column for “Neutrophil"):
        gather()
    with pytest.raises(Refusal, match="chosen twice"):
        gather(nlr=Match(name="nlr", heading="PFS_days", unit=""))
    matches["nlr"] = Match(name="nlr", heading="ratio", unit="")
    with pytest.raises(Refusal, match="Say what “PD” means"):
        gather()
    matches["event"] = matches["event"].model_copy(update={"codes": {"alive": "no", "PD": "yes"}})
    with pytest.raises(Refusal, match="Say what “1” means in “Sex”"):
        gather()
    cohort = gather(
        sex=matches["sex"].model_copy(update={"codes": {"1": "female", "2": "male"}})
    ).enrolment.cohort
    assert [case.values["albumin"] for case in cohort.cases] == pytest.approx(
        [row["Albumin (g/L)"] for row in rows]
    )
    assert [case.values["sex"][0].upper() for case in cohort.cases] == [row["Sex"] for row in rows]
    assert cohort.outcome.months == pytest.approx([row["Time (months)"] for row in rows])


@pytest.mark.parametrize(
    ("heading", "codes", "expected"),
    [
        ("Event", "01", {"0": "no", "1": "yes"}),
        ("Event", ("0.0", "1.0"), {"0.0": "no", "1.0": "yes"}),
        ("Status", "12", {"1": None, "2": None}),
        ("Censored", "10", {"0": None, "1": None}),
    ],
)
def test_a_one_is_not_taken_for_the_event_where_it_may_mean_the_opposite(tmp_path, heading, codes, expected):
    rows = [{"Albumin": 38, heading: codes[row["Event"]]} for row in blood_rows(50)]
    columns = Columns(write_rows(tmp_path / "ours.csv", rows), None, ICI)
    assert columns.codes(columns.roles()[1], heading) == expected


def test_a_patients_later_rows_are_left_out(session, tmp_path):
    gathered = training_cohort(
        session, ICI, as_guessed(write_rows(tmp_path / "ours.csv", blood_rows(45) * 3), ICI)
    )
    assert gathered.description.exclusions == {"A further row of the same patient": 90}


def test_the_exported_table_names_nobody_and_reads_back(session, tmp_path):
    rows = blood_rows(50)
    rows[0]["Age"] = 97
    gathered = training_cohort(session, ICI, as_guessed(write_rows(tmp_path / "ours.csv", rows), ICI))
    cohort = gathered.enrolment.cohort

    export_cohort(session, gathered.enrolment, tmp_path / "out.csv")

    text = (tmp_path / "out.csv").read_text("utf-8-sig")
    assert not re.search(r"(?i)p0-|\d{4}-\d\d", text)
    exported = list(csv.DictReader(text.splitlines()))
    assert max(int(row["age (years)"]) for row in exported) == 90
    assert [float(row["months"]) for row in exported] != cohort.outcome.months.tolist()
    again = training_cohort(session, ICI, as_guessed(tmp_path / "out.csv", ICI)).enrolment.cohort
    assert np.array_equal(np.sort(again.outcome.months), np.sort(cohort.outcome.months))


def test_a_rare_kind_cannot_be_worked_out_from_the_baseline_table(session, tmp_path):
    kinds = ["melanoma"] * 30 + ["renal"] * 17 + ["sarcoma"] * 3
    rows = [row | {"Tumour type": kind} for row, kind in zip(blood_rows(50), kinds, strict=True)]
    gathered = training_cohort(session, ICI, as_guessed(write_rows(tmp_path / "ours.csv", rows), ICI))
    assert ["Tumour type", "Melanoma 30, others 20", "0"] in gathered.description.baseline.rows
    assert gathered.tumour_types == ["melanoma", "renal"]


def test_the_worklist_names_the_treatment_begun_last(session):
    patient = add_patient(session)
    record(session, patient, f"treatment=cisplatin intent=adjuvant treatment_end={days_ago(900)}")
    record(session, patient, f"treatment=gefitinib treatment_start={days_ago(200)}")
    assert [each.treatment for each in follow_up.overdue(session)] == ["gefitinib"]


def test_a_course_that_cannot_have_happened_is_refused(session):
    patient = add_patient(session)
    record(session, patient, f"treatment=gefitinib treatment_start={days_ago(200)}")
    assert [(x.patient.id, x.days) for x in follow_up.overdue(session)] == [(patient.id, 110)]
    record(session, patient, f"treatment=gefitinib treatment_end={days_ago(50)} death={days_ago(20)}")
    chart = record(session, patient, f"treatment=gefitinib treatment_end={days_ago(50)} stop_reason=toxicity")
    assert [(t.start, t.stop_reason) for t in chart.treatments] == [(days_ago(200), "toxicity")]
    for text, message in {
        f"progression={days_ago(5)}": "after the patient's death",
        f"death={days_ago(30)}": "both",
        "surgery_date=1950-01-01": "before the patient was born",
        "progression_pattern=systemic": "give progression=DATE",
        "treatment=erlotinib stop_reason=toxicity": "needs the day",
    }.items():
        with pytest.raises(Refusal, match=message):
            record(session, patient, text)
    assert patients.chart(session, patient.key).events == chart.events
    assert follow_up.overdue(session) == []


def test_a_later_visit_does_not_stand_in_for_an_unreadable_first_row(session, tmp_path):
    rows = blood_rows(45)
    rows = [rows[0] | {"Age": "old"}, *rows[1:], rows[0]]
    gathered = training_cohort(session, ICI, as_guessed(write_rows(tmp_path / "ours.csv", rows), ICI))
    assert gathered.description.rows == 44
