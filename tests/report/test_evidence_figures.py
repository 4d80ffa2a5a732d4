from xml.etree import ElementTree

from oncodesk.report.evidence_figures import evidence_figures
from oncodesk.workflows.catalogue import find_pack


def test_a_pack_is_drawn_from_its_manifest_alone():
    figures = evidence_figures(find_pack("egfr-tki-failure").manifest.evidence)
    assert {
        "Calibration",
        "Decision curve",
        "Kaplan-Meier: EGFR abundance",
        "Dependence: Sex",
    } <= figures.keys()
    assert all(ElementTree.fromstring(svg).tag.endswith("svg") for svg in figures.values())
    assert "EGFR allele fraction (%)" in figures["Dependence: EGFR allele fraction"]
