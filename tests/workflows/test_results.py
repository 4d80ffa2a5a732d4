from dataclasses import replace
from datetime import date

import pytest

from oncodesk.clinical.readers.formats import read_pasted
from oncodesk.records.problems import Conflict, Refusal
from oncodesk.workflows import patients, results
from tests.builders import ALPHA, BETA, add_patient, record
from tests.clinical.readers.samples import message, obx, vcf

ALBUMIN = "1751-7^Albumin^LN"
CALLS = vcf("7 55259515 . T G . PASS . GT:AD 0/1:99,1 0/1:75,25", samples="A B")


def take(session, text, patient_id=None, sample=None, insist=False, **answers):
    preview = results.preview(session, read_pasted(text), answers)
    chosen = results.destinations(session, preview, patient_id, sample, False, insist)
    return [effect.text for effect in results.store_results(session, preview, chosen).effects.values()]


def chart(session, identity=ALPHA):
    return patients.chart(session, patients.find(session, identity.id).key)


def albumins(session, identity=ALPHA):
    return [(result.value, result.withdrawn) for result in chart(session, identity).observations]


def test_a_correction_keeps_the_earlier_value_and_an_old_file_cannot_undo_it(session):
    original = message(obx(ALBUMIN, "38", "g/L"))
    assert take(session, original) == ["New"]
    assert take(session, original) == ["Already recorded"]
    assert take(session, message(obx(ALBUMIN, "4.1", "g/dL", "C"))) == ["Replaces Albumin 38 g/L"]
    for stale in (original, message(obx(ALBUMIN, "30", "g/L", "P"))):
        with pytest.raises(Refusal, match="Nothing was imported"):
            take(session, stale)
    assert albumins(session) == [(38, True), (41, False)]
    assert take(session, message(obx(ALBUMIN, "", "", "D"))) == ["Cancelled: withdraws Albumin 41 g/L"]
    assert albumins(session) == [(38, True), (41, True)]


def test_an_old_correction_cannot_undo_a_newer_one(session):
    def corrected(value):
        return message(obx(ALBUMIN, value, "g/L", "C"))

    for sent in (message(obx(ALBUMIN, "38", "g/L")), corrected("41"), corrected("29")):
        take(session, sent)
    with pytest.raises(Refusal, match="since been corrected"):
        take(session, corrected("41"))
    assert take(session, corrected("38")) == ["Replaces Albumin 29 g/L, going back to an earlier value"]


def test_an_unknown_test_is_mapped_once_and_can_be_unmapped(session):
    def sent(day):
        return message(obx("A17^Albumine sérique^L", "38", "g/L", time=day))

    (question,) = results.preview(session, read_pasted(sent("20260321")), {}).reading.questions
    assert take(session, sent("20260321"), **{question.key: "albumin"}) == ["New"]
    assert take(session, sent("20260322")) == ["New"]
    take(session, sent("20260323") + message(obx(ALBUMIN, "38", "g/L")), **{question.key: "leave-out"})
    with pytest.raises(Refusal, match="does not know this test"):
        take(session, sent("20260324"))


def test_another_patients_results_are_never_attached_silently(session):
    add_patient(session, BETA)
    add_patient(session, replace(ALPHA, birth_date=date(1961, 3, 3)))
    alphas = message(obx(ALBUMIN, "38", "g/L"))
    for text, patient_id, cause in [
        (alphas, None, "another date of birth"),
        (alphas, BETA.id, "another name and date of birth and sex"),
        ("ID,Date,Albumin (g/L)\nSYN-9,2026-03-21,38", BETA.id, "another ID"),
        ("Date,Albumin (g/L)\n2026-03-21,38", None, "gives no patient ID"),
        ("Date,Albumin (g/L)\n2026-03-21,38", "SYN-9", "no patient SYN-9"),
    ]:
        with pytest.raises(Refusal, match=cause):
            take(session, text, patient_id)
    assert albumins(session) == albumins(session, BETA) == []
    assert take(session, alphas, BETA.id, insist=True) == ["New"]
    with pytest.raises(Refusal, match="another date of birth"):
        take(session, alphas)


def test_a_bare_id_does_not_match_what_another_hospital_called_someone(session):
    add_patient(session, replace(ALPHA, id="OURS-1"))
    take(session, message(obx(ALBUMIN, "38", "g/L")), "OURS-1")
    with pytest.raises(Refusal, match="no name to check"):
        take(session, f"ID,Date,Albumin (g/L)\n{ALPHA.id},2026-03-22,41")


def test_a_table_of_several_patients_gives_each_their_own(session):
    for identity in (ALPHA, BETA):
        add_patient(session, identity)
    table = f"MRN,Date,Albumin (g/L)\n{ALPHA.id},2026-03-21,38\n{BETA.id},2026-03-21,41"
    take(session, table, BETA.id)
    assert (albumins(session), albumins(session, BETA)) == ([], [(41, False)])
    assert take(session, table) == ["New", "Already recorded"]


def test_one_sample_of_several_has_to_be_chosen(session):
    add_patient(session)
    with pytest.raises(Refusal, match="none is SYN-4711: A, B"):
        take(session, CALLS, ALPHA.id)
    take(session, CALLS, ALPHA.id, "B", specimen="plasma", date="2026-03-21")
    (variant,) = chart(session).variants
    assert (results.shown(variant), variant.date) == ("EGFR L858R, 25%, plasma", date(2026, 3, 21))


def test_an_undated_file_imported_again_on_another_day_is_stored_once(session):
    add_patient(session)
    take(session, CALLS, ALPHA.id, "B", specimen="tissue", date="2026-03-21")
    assert take(session, CALLS, ALPHA.id, "B", specimen="tissue")[-1] == "Already recorded, on 2026-03-21"
    take(session, CALLS, ALPHA.id, "A", specimen="tissue")
    assert [variant.allele_fraction for variant in chart(session).variants] == [0.25, 0.01]


def test_nothing_is_saved_if_the_record_changed_after_the_preview(session):
    patient = add_patient(session)
    preview = results.preview(session, read_pasted(message(obx(ALBUMIN, "38", "g/L"))), {})
    chosen = dict.fromkeys(preview.filings, patient)
    seen = results.effects(session, preview, chosen)
    record(session, patient, "albumin=41", date(2026, 3, 21))
    with pytest.raises(Conflict):
        results.store_results(session, preview, chosen, seen)
    assert albumins(session) == [(41, False)]


@pytest.mark.parametrize(
    "sent",
    [
        lambda status, day: message(obx("E1^EGFR mutation^L", "L858R", "", status, day, "ST")),
        lambda status, day: f"Gene,Variant,Date,Status\nEGFR,L858R,{day},{status.replace('F', 'Final')}",
    ],
    ids=["hl7", "table"],
)
def test_a_cancelled_variant_is_removed_only_from_its_own_sample(session, sent):
    add_patient(session)
    assert take(session, sent("F", "20260321"), ALPHA.id, specimen="tissue") == ["New"]
    with pytest.raises(Refusal, match="another day or specimen"):
        take(session, sent("W", "20260322"), ALPHA.id, specimen="tissue")
    assert len(chart(session).variants) == 1
    effects = take(session, sent("W", "20260321"), ALPHA.id, specimen="tissue")
    assert (effects, list(chart(session).variants)) == (["Cancelled: removes EGFR L858R, tissue"], [])
