"""Local tests, recalibration and approval, on the bundled checkpoint pack."""

from contextlib import closing

import pytest

from oncodesk.evidence.summaries import Grade
from oncodesk.records.patient import Identity
from oncodesk.records.problems import Refusal
from oncodesk.records.site import UserRole
from oncodesk.report.cards import card_for
from oncodesk.store import learning
from oncodesk.workflows import administration, assessing, patients, upkeep
from oncodesk.workflows.session import sign_in
from oncodesk.workflows.site_packs import approval, library, local_tests
from tests.builders import ADMIN, ALPHA, GASTRIC_RECORD, add_patient, days_ago, record
from tests.planted import as_guessed, blood_rows, write_rows

ICI = "ici-early-progression"


@pytest.fixture
def patient(session):
    return record(session, add_patient(session), GASTRIC_RECORD).patient


@pytest.fixture
def gather(session, tmp_path):
    def gather(rows):
        version = library.in_use(session)[ICI]
        source = as_guessed(write_rows(tmp_path / "ours.csv", rows), version.pack.manifest)
        return version, local_tests.unseen_cohort(session, version, source)

    return gather


def card(session, patient):
    answers = assessing.assess(session, patients.chart(session, patient.key))
    answer = next(answer for answer in answers if answer.result.pack == ICI)
    return card_for(answer.question.pack.manifest, answer.result), answer.result


def recalibrated_to(session, gather, rows):
    version, gathered = gather(rows)
    made = local_tests.recalibrate(session, version, local_tests.run_test(session, version, gathered))
    approval.approve(session, made)
    return library.in_use(session)[ICI]


def test_a_pack_that_fails_here_loses_its_grade_until_a_test_as_large_passes(session, patient, gather):
    assert card(session, patient)[0].grade is Grade.EXTERNAL
    version, gathered = gather(blood_rows(150, shuffled=True))
    failed = local_tests.run_test(session, version, gathered)

    shown, _ = card(session, patient)
    assert (shown.grade, shown.lead.source) == (Grade.NOT_SHOWN, "Local average")
    assert shown.lead.probability == pytest.approx(gathered.enrolment.cohort.outcome.rate)
    assert "in 150 local patients" in shown.notes[0]
    assert set(local_tests.findings_of(session, failed).evidence) == {
        "Everyone",
        "Women",
        "Men",
        "Under 65",
        "65 and over",
    }

    assert local_tests.run_test(session, *gather(blood_rows(100, median_months=4.5))).passed
    assert card(session, patient)[0].grade is Grade.NOT_SHOWN
    local_tests.withdraw_test(session, failed)
    shown, _ = card(session, patient)
    assert shown.grade is Grade.EXTERNAL
    assert "It beat this hospital's average" in shown.notes[0]


def test_recalibration_moves_the_risks_to_the_local_rate_once_approved(session, patient, gather):
    _, before = card(session, patient)
    version, gathered = gather(blood_rows(200, median_months=11))
    test = local_tests.run_test(session, version, gathered)
    findings = local_tests.findings_of(session, test)
    assert not test.passed
    assert findings.recalibrated.evidence.calibration.predicted == pytest.approx(
        gathered.enrolment.cohort.outcome.rate, abs=0.03
    )
    made = local_tests.recalibrate(session, version, test)
    assert card(session, patient)[1].probability == before.probability

    approval.approve(session, made)

    _, after = card(session, patient)
    assert after.grade is Grade.EXTERNAL
    assert set(version.pack.manifest.evidence.caveats) < set(findings.recalibrated.evidence.caveats)
    assert after.interval[0] < after.probability < min(after.interval[1], before.probability - 0.2)
    assert after.model_average + sum(part.effect for part in after.contributions) == pytest.approx(
        after.probability
    )
    _, again = gather(blood_rows(200, median_months=11))
    assert again.description.exclusions == {"In this model's training set": 200}


def test_rows_with_no_id_are_known_again_by_their_values(session, gather):
    recalibrated_to(session, gather, blood_rows(110)[:60])
    rows = [{name: value for name, value in row.items() if name != "MRN"} for row in blood_rows(110)]
    assert gather(rows[50:])[1].description.exclusions == {"In this model's training set": 10}


def test_each_withdrawal_goes_back_one_pack_and_only_an_administrator_decides(session, store, gather):
    first, second = (recalibrated_to(session, gather, blood_rows(60, seed)) for seed in (1, 2))
    administration.add_account(session, "clinician", "another horse", UserRole.CLINICIAN)
    with (
        closing(sign_in(store, "clinician", "another horse")) as clinician,
        pytest.raises(Refusal, match="administrator"),
    ):
        approval.withdraw(clinician, second.record)
    with pytest.raises(Refusal, match="is kept"):
        approval.discard(session, second.record)
    approval.withdraw(session, second.record)
    assert library.in_use(session)[ICI].key == first.key
    approval.withdraw(session, first.record)
    assert library.in_use(session)[ICI].record is None


def test_a_pack_fitted_to_one_tumour_type_refuses_the_others(session, patient, gather):
    recalibrated_to(session, gather, [row | {"Tumour type": "melanoma"} for row in blood_rows(60)])
    assert "these tumours alone: melanoma" in card(session, patient)[1].reasons[0].message


def test_a_training_patient_is_marked_through_a_merge_and_a_backup_and_forgotten_by_a_purge(
    session, patient, gather, tmp_path
):
    rows = blood_rows(60)
    version = recalibrated_to(session, gather, rows)

    def is_marked(session):
        return "in-training-set" in {reason.code for reason in card(session, patient)[1].reasons}

    assert not is_marked(session)
    patients.merge(session, add_patient(session, Identity(id=rows[7]["MRN"], name=ALPHA.name)), patient)
    assert is_marked(session)
    upkeep.back_up(session, tmp_path / "copy.backup")
    assert upkeep.restore(tmp_path / "copy.backup", tmp_path / "elsewhere", *ADMIN) == []
    with closing(sign_in(tmp_path / "elsewhere", *ADMIN)) as restored:
        assert is_marked(restored)
    patients.set_deleted(session, patients.find(session, patient.id), True)
    patients.purge(session, patient)
    with session.store.reading() as db:
        assert len(learning.members(db, version.key)) == 2 * 60 - 1


def test_the_card_says_when_the_outcome_is_already_known(session, patient):
    record(
        session,
        patient,
        f"albumin=38 nlr=4 treatment=nivolumab treatment_start={days_ago(90)} progression={days_ago(9)}",
        days_ago(90),
    )
    assert "outcome-known" in {reason.code for reason in card(session, patient)[1].reasons}
