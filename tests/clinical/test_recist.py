from dataclasses import replace
from datetime import date, timedelta

import pytest

from oncodesk.clinical import recist
from oncodesk.records.chart import Chart
from oncodesk.records.clinical import Intent, Response, Treatment, TreatmentStatus
from oncodesk.records.imaging import Category, Finding, Lesion, Organ, Origin, Series, Size
from oncodesk.records.patient import Patient

CR, PR, SD, NEITHER, PD, NE = Response


def chart(*scans, treatments=(), days=None):
    """Each scan is lesions by name: t is a target, n a target node, o a non-target, x new.

    A name that ends in L is in the liver. The scans are a month apart, or on `days` of the year.
    The value is a finding, or the diameter that RECIST reads.
    """
    series, lesions = [], []
    for month, scan in enumerate(scans, 1):
        blank = dict.fromkeys(("uid", "study_uid", "frame_of_reference", "modality", "description"), "")
        series.append(
            Series(
                **blank,
                date=date(2026, 1, 1) + timedelta(days[month - 1]) if days else date(2026, month, 1),
                files=1,
                shape_zyx=(9, 9, 9),
                spacing_zyx_mm=(2, 1, 1),
                usable=True,
            )
        )
        for name, value in scan.items():
            is_finding, is_node = isinstance(value, Finding), name[0] == "n"
            lesions.append(
                Lesion(
                    series_key=series[-1].key,
                    name=name,
                    track=name,
                    colour="",
                    origin=Origin.DRAWN,
                    accepted=True,
                    organ=Organ.NODE if is_node else Organ.LIVER if name[-1] == "L" else Organ.LUNG,
                    category={"o": Category.NON_TARGET, "x": Category.NEW}.get(name[0], Category.TARGET),
                    finding=value if is_finding else Finding.PRESENT,
                    size=None
                    if is_finding
                    else Size(value**3 / 1000, value * (2 if is_node else 1), value, (), (), ()),
                )
            )
    return Chart(Patient(id="", name=""), series=tuple(series), lesions=tuple(lesions), treatments=treatments)


@pytest.mark.parametrize(
    ("scans", "response"),
    [
        ([{"t": 50}, {"t": 35}], PR),
        ([{"t": 50}, {"t": 35.1}], SD),
        ([{"t": 50}, {"t": 60}], PD),
        ([{"t": 50}, {"t": 59.9}], SD),
        ([{"t": 15}, {"t": 19.9}], SD),  # 33% but under 5 mm
        ([{"t": 15}, {"t": 20}], PD),
        ([{"t": 100}, {"t": 40}, {"t": 48}], PD),  # against the nadir, though far below baseline
        ([{"t": 50}, {"t": Finding.GONE}], CR),
        ([{"t": 50}, {"t": Finding.TOO_SMALL}], PR),
        ([{"t": 50, "n": 20}, {"t": Finding.GONE, "n": 9.9}], CR),
        ([{"t": 50, "n": 20}, {"t": Finding.GONE, "n": 10}], PR),
        ([{"n": 20}, {"n": 4}, {"n": 9.5}], CR),  # a normal node cannot progress
        ([{"t": 50}, {"t": Finding.GONE}, {"t": 3}], PD),
        ([{"t": 50, "o": 8}, {"t": Finding.GONE, "o": 8}], PR),
        ([{"t": 50, "o": 8}, {"t": Finding.GONE}], PR),
        ([{"t": 50, "o": 8}, {"t": 20, "o": Finding.PROGRESSING}], PD),
        ([{"t": 50}, {"t": 20, "x": 6}], PD),
        ([{"t1": 30, "t2": 20}, {"t1": 10}], NE),
        ([{"t1": 30, "t2": 20}, {"t1": 61}], PD),
        ([{"o": 8}, {"o": 9}], NEITHER),
        ([{"o": 8}, {"o": Finding.GONE}], CR),
    ],
)
def test_the_response_at_the_last_scan(scans, response):
    assert recist.follow_up(chart(*scans))[-1].response is response


def test_the_sum_takes_a_node_by_its_short_axis():
    _, lowest, last = recist.follow_up(chart({"t": 60, "n": 20}, {"t": 30, "n": 10}, {"t": 32, "n": 12}))
    assert (lowest.sum_mm, last.sum_mm, last.from_baseline, last.from_nadir) == pytest.approx(
        (40, 44, -0.45, 0.1)
    )


def test_a_new_line_of_treatment_starts_a_new_baseline():
    second_line = Treatment(
        drugs=("docetaxel",), line=2, status=TreatmentStatus.CURRENT, start=date(2026, 2, 10)
    )
    timepoints = recist.follow_up(chart({"t": 30}, {"t": 60}, {"t": 40}, treatments=(second_line,)))
    assert [(t.sum_mm, t.response) for t in timepoints] == [(60, None), (40, PR)]


def begun(drug, day, **details):
    start = date(2026, 1, 1) + timedelta(day)
    return Treatment(drugs=(drug,), status=TreatmentStatus.CURRENT, start=start, **details)


def course(*scans, **details):
    return [(t.sum_mm, t.response) for t in recist.follow_up(chart(*scans, **details))]


def test_parts_of_the_body_scanned_on_different_days_are_one_assessment():
    scans = {"t": 30}, {"tL": 20}, {"tL": 10}, {"t": 60}
    assert course(*scans, days=(0, 3, 60, 62), treatments=(begun("gefitinib", 5),)) == [(50, None), (70, PD)]


def test_scans_that_are_not_joined():
    treated = (begun("gefitinib", 5),)
    assert course({"t1": 30}, {"t2": 32}, days=(0, 3), treatments=treated) == [(32, None)]
    for between in (treated, (begun("radiotherapy", 5),)):
        assert course({"t": 30}, {"tL": 20}, days=(0, 9), treatments=between) == [(30, None), (None, NE)]
    assert course({"t": 30}, {"t": 30}, {"xL": 9}, days=(0, 60, 63))[1:] == [(30, SD), (None, PD)]


def test_a_lesion_that_was_new_before_this_line_rules_out_a_complete_response():
    scans = {"t": 30}, {"t": 30, "x": 9}, {"t": Finding.GONE, "x": 40}
    assert course(*scans, treatments=(begun("docetaxel", 40, line=2),)) == [(30, None), (0, PR)]


def test_the_first_palliative_line_has_its_own_baseline_and_radiotherapy_has_none():
    scans, first = ({"t": 30}, {"t": 60}, {"t": 40}), begun("cisplatin", 1, intent=Intent.NEOADJUVANT)
    assert course(*scans, treatments=(first, begun("gefitinib", 40))) == [(60, None), (40, PR)]
    assert course(*scans, treatments=(first, begun("radiotherapy", 40, line=2)))[0] == (30, None)


def test_an_empty_copy_on_a_second_series_does_not_hide_the_measurement():
    followed = chart({"t": 30}, {"t": 60}, {"t": Finding.PRESENT}, days=(0, 60, 60))
    for lesions in (followed.lesions, followed.lesions[::-1]):
        assert recist.follow_up(replace(followed, lesions=lesions))[-1].response is PD


def test_the_limits_on_targets():
    assert recist.target_faults(chart({"t1": 10, "t2": 30, "n": 15})) == []
    faults = " ".join(
        recist.target_faults(chart({"t1": 9, "t2": 30, "t3": 30, "n1": 14, "n2": 20, "n3": 20}))
    )
    for expected in (
        "5 target lesions in all",
        "one organ (lung)",
        "t1 is not measurable",
        "short axis of 15 mm",
    ):
        assert expected in faults


def test_doubling_time():
    followed = chart({"t": 10}, {"t": 20})
    assert recist.doubling_days(followed, followed.lesions[1]) == pytest.approx(31 / 3)
    assert recist.doubling_days(followed, followed.lesions[0]) is None
