"""A new EGFR-positive referral with a disc, blood results and a sequencing file."""

from tests.builders import ADMIN
from tests.clinical.readers.samples import message, obx, vcf


def test_from_a_disc_in_the_drive_to_the_printer_in_eight_clicks(launch, store, data, tmp_path, monkeypatch):
    labs, calls = tmp_path / "labs.hl7", tmp_path / "calls.vcf"
    labs.write_text(
        message(
            obx("ALB", "3.8", "g/dL"),
            obx("HGB", "10.1", "g/dL"),
            obx("PLT", "420", "10*9/L"),
            pid="PID|1||LUNG1-001||LUNG1-001|||M",
        ),
        "utf-8",
    )
    calls.write_text(vcf("7 55259515 . T G . PASS . GT:AD 0/1:75,25"))
    monkeypatch.setattr("oncodesk_ui.discs.mounted_discs", lambda: [data / "dicom" / "lung1-001.zip"])
    user = launch(store)
    user.sign_in(*ADMIN)
    user.clicks = 0

    user.click("Import it")
    user.click("Import")
    user.click("Use GTV-1")
    user.drop(labs)
    user.click("Import")
    user.look("latest-results")
    assert user.rows("Latest results")[0] == "Haemoglobin | 101 g/L | ▼ Low | 2026-03-21"
    user.drop(calls)
    user.key_in("LUNG1", "Tissue")
    user.tab("Risk")
    user.look("referral")
    user.key_in("Lung aden", "IV", "gefi")
    assert user.find("Risk from egfr-tki-failure")
    assert (user.chart.choice("diagnosis"), user.chart.choice("stage")) == ("lung-adenocarcinoma", "IV")
    user.click("Print report")
    user.print_to(tmp_path / "printed.pdf")

    assert "Sent to the printer." in user.reads
    assert user.clicks <= 8
