from oncodesk.clinical.fields import find_field
from oncodesk.workflows.columns import parse_column


def test_percentages_that_may_be_a_workbooks_fractions_are_not_guessed():
    pd_l1 = find_field("pd_l1")
    assert all("may be fractions" in str(cell) for cell in parse_column(pd_l1, "%", ["0.5", "0.9", "0"]))
    assert parse_column(pd_l1, "%", ["0.5", "90"]) == [0.5, 90]
    assert parse_column(pd_l1, "", ["0.5%", "1%"]) == [0.5, 1]


def test_one_row_is_enough_to_doubt_an_allele_fraction_under_a_per_cent_heading():
    fraction = find_field("egfr_vaf")
    assert "no value is above 1" in str(parse_column(fraction, "%", ["0.325"])[0])
    assert parse_column(fraction, "%", ["0.5%"]) == [0.005]
