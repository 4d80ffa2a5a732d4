from datetime import date

import pytest
from hypothesis import given
from hypothesis import strategies as st

from oncodesk.clinical.dates import parse_date
from oncodesk.clinical.fields import all_fields, find_field, lab_tests
from oncodesk.clinical.numbers import written
from oncodesk.clinical.tables import spelling_key
from oncodesk.records.problems import Refusal


@pytest.mark.parametrize(
    ("name", "text", "value"),
    [
        ("albumin", "38", 38),
        ("albumin", "3,8 g/dl", 38),
        ("albumin", " 38g/L ", 38),
        ("haemoglobin", "12.5 G/DL", 125),
        ("platelets", "250 x10^9/L", 250),
        ("platelets", "250 ×10⁹/L", 250),
        ("platelets", "250 10*3/uL", 250),
        ("platelets", "250,000 /mm3", 250),
        ("neutrophils", "4.200 /µL", 4.2),
        ("lymphocytes", "1,200 cells/uL", 1.2),
        ("creatinine", "1 mg/dL", 88.42),
        ("weight", "154 lb", 69.853),
        ("egfr_vaf", "22%", 0.22),
        ("egfr_vaf", "0,22", 0.22),
        ("stage", "iv", "IV"),
        ("sex", "F", "female"),
        ("diagnosis", "Lung adenocarcinoma", "lung-adenocarcinoma"),
    ],
)
def test_values_as_people_type_them(name, text, value):
    assert all_fields()[name].parse(text) == (
        value if isinstance(value, str) else pytest.approx(value, rel=1e-4)
    )


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("age", "-3", "cannot be -3 years"),
        ("albumin", "3.8", "Did you mean 3.8 g/dL"),
        ("egfr_vaf", "22", "Did you mean 22%"),
        ("haemoglobin", "12.5 g/mL", "cannot be in “g/mL”"),
        ("ca125", "1,250", "may mean 1.25 or 1250"),
        ("albumin", "nan", "not a number"),
        ("albumin", "1e999", "cannot be"),
        ("variant_count", "2.5", "whole number"),
        ("ecog", "-1", "cannot be “-1”"),
    ],
)
def test_what_cannot_be_right_is_stopped_with_its_cause(name, text, cause):
    with pytest.raises(Refusal, match=cause):
        all_fields()[name].parse(text)


@given(st.sampled_from(list(lab_tests().values())), st.floats(0.05, 0.95), st.booleans())
def test_what_is_shown_reads_back_as_the_same_value(test, share, conventional):
    value = test.possible[0] + share * (test.possible[1] - test.possible[0])
    assert test.parse(test.show(value, conventional)) == pytest.approx(value, rel=0.006)


@given(st.sampled_from(list(all_fields().values())), st.text(max_size=12))
def test_any_text_is_read_or_refused(entry, text):
    try:
        assert entry.show(entry.parse(text))
    except Refusal as refusal:
        assert entry.label in str(refusal)


def test_no_spelling_or_code_means_two_things():
    for entry in all_fields().values():
        assert all(find_field(text) is entry for text in (entry.name, entry.label, *entry.aliases))
    codes = [code for test in lab_tests().values() for code in test.loinc]
    assert len(codes) == len(set(codes))
    assert find_field("eGFR") is None and spelling_key("CA 19-9") == "ca199"


def test_flags_follow_sex_and_respect_a_limit_of_the_assay():
    haemoglobin, crp = lab_tests()["haemoglobin"], lab_tests()["crp"]
    assert [haemoglobin.flag(125, "", sex) for sex in ("female", "male", None)] == [None, "low", None]
    assert [crp.flag(*reversed(crp.parse_bounded(text)), None) for text in ("<10", "10", ">5")] == [
        None,
        "high",
        "high",
    ]


@pytest.mark.parametrize(
    "text", ["2026-03-21", "21.03.2026", "3/21/2026", "21 March 2026", "Mar 21, 2026", "20260321"]
)
def test_dates_that_can_be_read_one_way(text):
    assert parse_date(text) == date(2026, 3, 21)


def test_a_date_that_can_be_read_two_ways_is_asked_about():
    with pytest.raises(Refusal, match="2 January 2026 or 1 February 2026"):
        parse_date("01/02/2026")


def test_numbers_are_never_written_with_an_exponent():
    assert [written(n) for n in (0.00001, 0, 38.0, 3.14159, 250000)] == [
        "0.00001",
        "0",
        "38",
        "3.14",
        "250000",
    ]
