"""The whole journey, for three patients, from first start to reopening."""

import json
import re

import pytest
from PySide6.QtCore import QPointF

from oncodesk.packs.result import percent
from oncodesk.workflows import assessing
from tests.builders import ADMIN, BETA, cached_chest, pdf_pages, write_disc

NODULE_AT = (84, 30, 15)


def test_three_patients_from_disc_to_report(launch, data, tmp_path):
    user = launch(tmp_path / "store")
    create_store(user)
    egfr_lung_cancer(user, data, tmp_path)
    gastric_cancer(user, data, tmp_path)
    undiagnosed_nodule(user, tmp_path)
    before = {name: figures_on_screen(user, name) for name in ("lung1", "SYN-2", "beta")}
    charts = {name: chart_of(user, name) for name in before}
    user.window.close()

    user = launch(tmp_path / "store")
    user.sign_in(*ADMIN)
    assert len(user.rows("Patients")) == 3
    assert {name: figures_on_screen(user, name) for name in before} == before
    assert {name: chart_of(user, name) for name in before} == charts
    user.tab("Imaging")
    assert "Lesion 1, left lung" in user.rows("Lesions")[0]


def create_store(user):
    assert "Open the demo" in user.reads
    user.click("Create a store")
    user.type("User name", ADMIN[0])
    user.type("New password", ADMIN[1])
    user.type("Password again", ADMIN[1], then="Return")
    assert re.fullmatch(r"(\w{4}-){7}\w{4}", user.find("Recovery key").text())
    user.look("recovery-key")
    user.click("I have printed it or written it down")
    user.click("Continue")
    assert "No patients yet" in user.reads


def egfr_lung_cancer(user, data, tmp_path):
    user.click("Import…")
    user.look("import-sources")
    user.click("File or archive…")
    user.pick_path(data / "dicom" / "lung1-001.zip")
    assert "LUNG1-001 (ID LUNG1-001, male)" in user.reads
    assert user.window.workspace.list.table.values == []
    user.look("import-preview")
    user.click("Import")

    expected = json.loads((data / "dicom" / "expected.json").read_text())["lung1-001"][0]
    assert list(user.scene.grid.shape) == expected["shape_zyx"]
    assert user.scene.volume.voxels.mean() == pytest.approx(expected["hu_mean"], abs=1e-3)
    assert all(user.view(plane) for plane in ("Axial", "Coronal", "Sagittal"))
    user.press("1")
    assert user.scene.window == (400, 40)
    user.press("2")
    user.click("Use GTV-1")
    assert user.chart.lesions[0].size.volume_ml == pytest.approx(expected["rois"][0]["volume_ml"], rel=0.02)
    assert re.fullmatch(r"GTV-1, left lung\n9\d\.\d × \d\d\.\d mm, 156\.3 mL", user.rows("Lesions")[0])
    user.look("lung1-imaging")

    user.tab("Risk")
    user.look("risk-waiting")
    user.click("Record the diagnosis.")
    for field, option in {
        "Diagnosis": "Lung adenocarcinoma",
        "Histology": "Adenocarcinoma",
        "Stage": "IV",
        "T": "T4",
        "N": "N2",
        "M": "M1a",
        "ECOG status": "light work",
        "Smoking": "Never",
        "Family history of cancer": "No",
        "Surgery of the primary": "None",
    }.items():
        user.choose(field, option)
    user.type("Age", "-3")
    assert "Age cannot be -3 years" in user.reads
    user.type("Age", "66")
    user.add_treatment("gefitinib")
    user.tab("Genomics")
    user.type("Change", "p.Leu858Arg")
    user.type("Allele fraction", "22", then="Return")
    assert "Common sensitising" in user.reads
    user.choose("TP53 variant", "Yes")
    user.type("Variants reported", "4")
    user.choose("ALK rearrangement", "Negative")
    user.type("PD-L1 tumour proportion score", "5")

    result = check_risk(user, "egfr-tki-failure", tmp_path / "egfr.pdf")
    assert {used.name: used.value for used in result.inputs} == {
        "egfr_vaf": 0.22, "age": 66, "sex": "male", "tp53": "yes", "variant_count": 4,
    }  # fmt: skip
    user.tab("Risk")
    assert user.find("Risk over time") and user.find("Contributions")
    assert "not for lung cancer driven by an EGFR variant" in user.reads
    assert "It is for an undiagnosed lung nodule" in user.reads
    assert "156.3 mL" in pdf_pages((tmp_path / "egfr.pdf").read_bytes())[0]


def gastric_cancer(user, data, tmp_path):
    user.press("Ctrl+F")
    user.click("New patient")
    user.type("Family name", "SYNTHETIC")
    user.type("Given name", "Gamma")
    user.type("Patient ID", "SYN-2")
    user.type("Date of birth", "21.03.1958")
    user.choose("Sex", "Female")
    user.click("Save")
    user.choose("Diagnosis", "Gastric adenocarcinoma")
    user.choose("Stage", "IV")
    user.add_treatment("nivolumab + FOLFOX")
    user.tab("Genomics")
    user.choose("HER2", "Negative")
    user.choose("MSI", "Stable")
    user.type("Mutational burden", "6")
    user.tab("Labs")
    user.type("Albumin", "3,4")
    assert "Did you mean 3.4 g/dL?" in user.reads
    user.look("labs-refused")
    typed = {
        "Albumin": "3,4 g/dL",
        "Haemoglobin": "108",
        "Platelets": "342",
        "Neutrophils": "6",
        "Lymphocytes": "1,2",
    }
    for test, text in (typed | {"Weight": "64", "Height": "160"}).items():
        user.type(test, text)
    assert user.find("Albumin").text() == "34"
    assert "▼ Low" in user.reads

    result = check_risk(user, "ici-early-progression", tmp_path / "gastric.pdf")
    inputs = {used.name: used.value for used in result.inputs}
    assert (inputs["albumin"], inputs["nlr"], inputs["bmi"]) == pytest.approx((34, 5, 25))
    user.tab("Risk")
    assert user.find("Contributions")
    assert "It is for non-small cell lung cancer" in user.reads

    chart = user.chart
    user.click("Try other values…")
    before, slider = user.find("Estimate with these values").text(), user.find("Albumin")
    assert percent(result.probability) in before
    slider.setFocus()
    user.press("End")
    assert user.find("Estimate with these values").text() != before
    user.look("what-if")
    user.click("Close")
    assert chart_of(user, "SYN-2") == chart


def undiagnosed_nodule(user, tmp_path):
    volume, _ = cached_chest(NODULE_AT, 16)
    user.import_disc(write_disc(tmp_path / "disc", BETA, volume))
    user.press("A")
    user.click_at(user.view(), user.scroll_to(NODULE_AT))
    automatic = user.chart.lesions[0]
    assert automatic.size.long_axis_mm == pytest.approx(16, abs=4)
    assert "Automatic, not yet accepted" in user.reads
    user.look("one-click")
    user.press("B")
    edge = user.view().position_of((NODULE_AT[0] + 6, *NODULE_AT[1:]))
    user.drag(user.view(), edge, edge + QPointF(4, 0))
    assert user.chart.lesions[0].size.volume_ml > automatic.size.volume_ml
    user.click("Accept")
    user.tab("Overview")
    user.choose("Diagnosis", "Lung nodule")

    check_risk(user, "nodule-suspicion", tmp_path / "nodule.pdf")
    user.tab("Risk")
    assert user.find("Heat map")
    assert "the diagnosis is “Lung nodule, undiagnosed”" in user.reads
    user.tab("Imaging")
    user.press("M")
    assert user.scene.heat.grid.contains(NODULE_AT)
    user.look("heat-map")

    user.press("Ctrl+P")
    user.print_to(tmp_path / "printed.pdf")
    assert "Sent to the printer." in user.reads
    assert len(pdf_pages((tmp_path / "printed.pdf").read_bytes())) == len(
        pdf_pages((tmp_path / "nodule.pdf").read_bytes())
    )


def check_risk(user, pack, pdf_path):
    """Exactly this pack gives a figure, and the stored result, the screen and the PDF agree on it."""
    user.tab("Risk")
    user.look(f"risk-{pack}")
    screen, figure = user.reads, user.find(f"Risk from {pack}").text()
    assessments = assessing.assess(user.window.session, user.chart)
    (result,) = (a.result for a in assessments if a.result.probability is not None)
    assert result.pack == pack
    assert all(a.result.reasons[0].message in screen for a in assessments if a.result is not result)
    page = pdf_pages(user.save_report(pdf_path))[0]
    interval = "95% interval {} to {}".format(*map(percent, result.interval))
    for shown in (
        figure,
        percent(result.probability),
        interval,
        result.grade,
        user.chart.patient.id,
        "not a certified medical device",
    ):
        assert shown in screen
        assert shown in page
    return result


def chart_of(user, search):
    user.open_patient(search)
    return user.chart


def figures_on_screen(user, search):
    user.open_patient(search)
    user.tab("Risk")
    return user.reads
