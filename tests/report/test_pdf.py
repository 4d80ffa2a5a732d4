from dataclasses import replace

import pypdfium2
import pytest
from PIL import Image

from oncodesk.packs.result import Baseline
from oncodesk.records.imaging import Role
from oncodesk.records.problems import Refusal
from oncodesk.report.cards import card_for
from oncodesk.workflows import administration, assessing, outlining, patients, reporting
from tests.builders import (
    ALPHA,
    EGFR_RECORD,
    GASTRIC_RECORD,
    add_patient,
    ball,
    cached_chest,
    days_ago,
    draw_lesion,
    import_disc,
    pdf_pages,
    record,
    write_disc,
)


def test_every_page_is_identified_numbered_and_archival(session, tmp_path):
    Image.new("RGB", (90, 30), "navy").save(tmp_path / "logo.png")
    logo = administration.read_logo(tmp_path / "logo.png")
    administration.change_settings(
        session, hospital="Synthetic General", paper="Letter", logo_png_base64=logo
    )
    pdf = reporting.draft(session, record(session, add_patient(session), EGFR_RECORD)).pdf
    pages = pdf_pages(pdf)
    assert len(pages) == 2 and b"pdfaid:part" in pdf
    for number, page in enumerate(pages, 1):
        for text in (
            "Älpha",
            ALPHA.id,
            "1961-03-02",
            f"Page {number} of 2",
            "Synthetic General",
            "DRAFT",
            "not a certified",
        ):
            assert text in page
    assert "Monthsfromthestartoftreatment" in pages[1].replace(" ", "")
    with pypdfium2.PdfDocument(pdf) as document:
        assert document[0].get_size() == (612, 792)
        assert any(isinstance(part, pypdfium2.PdfImage) for part in document[0].get_objects())


def test_a_report_that_would_fit_on_one_page_still_numbers_both(session):
    pages = pdf_pages(reporting.draft(session, record(session, add_patient(session), GASTRIC_RECORD)).pdf)
    assert "Page 1 of 2" in pages[0] and "Page 2 of 2" in pages[1]


def test_variants_of_several_samples_are_dated(session):
    patient = add_patient(session)
    record(session, patient, EGFR_RECORD, days_ago(300))
    page = pdf_pages(reporting.draft(session, record(session, patient, "egfr_variant=T790M")).pdf)[0]
    assert f"L858R (22%, tissue, {days_ago(300)})" in page


@pytest.mark.parametrize("name", ["Люксембург", "Διονύσιος", "王小东", "#panic(1) *a* $x$ <b>", "قباني"])
def test_any_script_prints_and_markup_stays_text(session, name):
    chart = patients.chart(session, add_patient(session, replace(ALPHA, name=name)).key)
    (page,) = pdf_pages(reporting.draft(session, chart, f'#read("/x") _{name}_ 😀 ไทย').pdf)
    assert (name in page or name[::-1] in page) and '#read("/x")' in page


def test_signing_freezes_a_version_and_a_change_makes_the_next(session):
    patient = add_patient(session)
    seen = reporting.draft(session, record(session, patient, GASTRIC_RECORD))
    first = reporting.sign(session, patient.key, as_seen=seen)
    assert "DRAFT" not in pdf_pages(first.pdf)[0] and "Version 1, signed by admin" in pdf_pages(first.pdf)[0]
    assert reporting.sign(session, patient.key) == first
    record(session, patient, "albumin=25")
    with pytest.raises(Refusal, match="has changed since this draft"):
        reporting.sign(session, patient.key, as_seen=seen)
    assert reporting.sign(session, patient.key).signed.version == 2
    assert reporting.reprint(session, patient.key, first.signed).pdf == first.pdf


def test_the_patients_page_is_one_page_without_statistics(session):
    chart = record(session, add_patient(session), GASTRIC_RECORD)
    (page,) = pdf_pages(reporting.draft(session, chart, for_patient=True).pdf)
    assert "Of 100 similar patients" in page and "AUC" not in page
    chart = record(session, chart.patient, "stage=IIIA")
    assert "may not apply to you" in pdf_pages(reporting.draft(session, chart, for_patient=True).pdf)[0]


def test_each_of_several_nodules_is_named_beside_its_figure_or_refusal(session, tmp_path):
    volume, mask = cached_chest((84, 30, 15), 16)
    (patient,) = import_disc(session, write_disc(tmp_path / "disc", ALPHA, volume)).patients
    for outline in (ball(volume.grid, (-80, 10, 10), 4), mask, ball(volume.grid, (-75, 10, 10), 25)):
        lesion = draw_lesion(session, patient, outline)
        outlining.save_details(session, patient.key, replace(lesion, role=Role.NODULE))
    chart = record(session, patient, "diagnosis=lung-nodule")
    (page,) = pdf_pages(reporting.draft(session, chart, for_patient=True).pdf)
    assert "mm area in your right lung. Of 100" in page and "mm area in your left lung. Of 100" in page
    assert "lung nodule (Lesion 3, right lung)" in pdf_pages(reporting.draft(session, chart).pdf)[0]


def test_page_one_holds_the_most_risks_that_can_apply_at_once(session, tmp_path):
    volume, mask = cached_chest((84, 30, 15), 16)
    (patient,) = import_disc(session, write_disc(tmp_path / "disc", ALPHA, volume, days_ago(90))).patients
    draw_lesion(session, patient, mask)
    chart = record(session, patient, "diagnosis=lung-adenocarcinoma stage=IA smoking=never ecog=0")
    page = pdf_pages(reporting.draft(session, chart, "For the board.").pdf)[0]
    assert page.count("Of 100") == 4 and page.count("more than 30 days old") == 1
    assert "For the board." in page and "replaces no test" in page
    assert len(pdf_pages(reporting.draft(session, chart, for_patient=True).pdf)) == 1


def test_the_figure_that_leads_is_the_one_that_has_earned_it(session):
    first = assessing.assess(session, record(session, add_patient(session), GASTRIC_RECORD))[0]
    manifest = first.question.pack.manifest
    result = first.result.model_copy(update={"probability": 0.9, "base_rate": 0.5, "baseline": None})

    def lead(**changes):
        return card_for(manifest, result.model_copy(update=changes)).lead.figure

    assert lead() == "90%"
    assert lead(grade=type(result.grade).NOT_SHOWN) == "50%"
    assert lead(baseline=Baseline(name="Size", probability=0.7, leads=False)) == "90%"
    assert lead(baseline=Baseline(name="Size", probability=0.7, leads=True)) == "70%"


def test_a_logo_must_be_a_picture(tmp_path):
    (tmp_path / "logo.png").write_bytes(b"not a picture")
    with pytest.raises(Refusal, match="cannot be read"):
        administration.read_logo(tmp_path / "logo.png")
