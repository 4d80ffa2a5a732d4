"""The journey on the command line."""

import json
import subprocess
import sys
from dataclasses import replace

import pytest
from click.testing import CliRunner

from oncodesk.cli import main
from oncodesk.packs.result import percent
from tests.builders import (
    ADMIN,
    ALPHA,
    BETA,
    EGFR_RECORD,
    GASTRIC_RECORD,
    cached_chest,
    days_ago,
    pdf_pages,
    write_disc,
)


@pytest.fixture
def oncodesk(tmp_path, monkeypatch):
    for name, value in zip(("STORE", "USER", "PASSWORD"), (tmp_path / "store", *ADMIN), strict=True):
        monkeypatch.setenv(f"ONCODESK_{name}", str(value))

    def run(*arguments, exits=0):
        """The JSON answer or, for a failure, the message."""
        result = CliRunner().invoke(main, [*map(str, arguments), "--json"])
        assert result.exit_code == exits, result.output
        assert "unexpected" not in result.stderr
        return result.stderr if exits else json.loads(result.stdout)

    return run


def test_three_patients_from_disc_to_report(oncodesk, data, tmp_path):
    oncodesk("init")
    imported = oncodesk("import", data / "dicom" / "lung1-001.zip")
    assert (imported["patients"], imported["imported"]) == (["LUNG1-001"], 135)
    assert oncodesk("outline", "LUNG1-001", "--roi", "GTV-1")["volume_ml"] == pytest.approx(156.32, rel=0.02)
    assert "on the patient's left" in oncodesk(
        "outline", "LUNG1-001", "--roi", "GTV-1", "--side", "right", exits=1
    )
    oncodesk("outline", "LUNG1-001", "--roi", "Lung-Left", "--role", "other")
    oncodesk("report", "LUNG1-001", "--out", tmp_path / "report.pdf")
    assert "156.3 mL" in pdf_pages((tmp_path / "report.pdf").read_bytes())[0]
    oncodesk("record", "LUNG1-001", "age=66", *EGFR_RECORD.split())
    oncodesk("patient", "add", "SYN-2", "SYNTHETIC^Gamma")
    oncodesk("record", "SYN-2", "sex=female", "age=68", *GASTRIC_RECORD.split())
    oncodesk("import", write_disc(tmp_path / "disc", BETA, cached_chest((84, 30, 15), 16)[0]))
    assert oncodesk("outline", BETA.id, "--at=84,30,15")["side"] == "left"
    oncodesk("record", BETA.id, "diagnosis=lung-nodule")

    assert [patient["id"] for patient in oncodesk("list")["patients"]] == ["LUNG1-001", "SYN-2", BETA.id]
    for patient, pack in (
        ("LUNG1-001", "egfr-tki-failure"),
        ("SYN-2", "ici-early-progression"),
        (BETA.id, "nodule-suspicion"),
    ):
        scored, *others = oncodesk("assess", patient)["results"]
        assert (
            scored["pack"] == pack and scored["interval"][0] <= scored["probability"] <= scored["interval"][1]
        )
        assert all(other["status"] == "refused" and other["reasons"] for other in others)
        oncodesk("report", patient, "--out", tmp_path / "report.pdf")
        page = pdf_pages((tmp_path / "report.pdf").read_bytes())[0]
        assert all(
            text in page
            for text in (
                patient,
                scored["grade"],
                *map(percent, [scored["probability"], *scored["interval"]]),
            )
        )
    oncodesk("backup", "--out", tmp_path / "copy.backup")
    assert "not a PDF" in oncodesk("report", "SYN-2", "--out", tmp_path / "copy.backup", exits=1)
    assert oncodesk("restore", tmp_path / "copy.backup", "--store", tmp_path / "restored")["ok"]
    assert oncodesk("--store", tmp_path / "restored", "list") == oncodesk("list")


def test_the_text_names_the_patient_and_each_scan_and_lesion(oncodesk, store, tmp_path):
    def text(*arguments):
        return CliRunner().invoke(main, arguments).stdout

    oncodesk("import", write_disc(tmp_path / "disc", BETA, cached_chest((84, 30, 15), 16)[0], days_ago(3)))
    oncodesk("record", BETA.id, "diagnosis=lung-nodule")
    assert str(days_ago(3)) in text("outline", BETA.id, "--at=84,30,15")
    assessed = text("assess", BETA.id)
    assert assessed.startswith(f"{BETA.display_name} ({BETA.id})\n\nnodule-suspicion: ")
    assert f"For Lesion 1, left lung, on the CT of {days_ago(3)}" in assessed
    assert oncodesk("list")["patients"][0]["series"][0]["uid"] in text("list")
    assert BETA.id in text("audit", "--action", "outline")


def test_a_name_outside_the_code_page_does_not_stop_a_command(tmp_path, monkeypatch):
    monkeypatch.setenv("PYTHONIOENCODING", "cp1252")
    disc = write_disc(tmp_path / "disc", replace(BETA, name="山田"))
    command = [sys.executable, "-c", "from oncodesk.cli import main; main()", "inspect", disc]
    assert BETA.id.encode() in subprocess.check_output(command)


def test_bad_input_names_its_cause_and_changes_nothing(oncodesk, store, tmp_path):
    oncodesk("import", write_disc(tmp_path / "disc"))
    before, files = oncodesk("list"), set((store / "files").iterdir())
    (tmp_path / "letters").mkdir()
    (tmp_path / "letters" / "readme.txt").write_text("No images here.")
    (tmp_path / "cut.dcm").write_bytes(
        next(write_disc(tmp_path / "other", BETA).iterdir()).read_bytes()[:-500]
    )
    assert "no CT" in oncodesk("import", tmp_path / "letters", exits=1)
    assert "cut short" in oncodesk("import", tmp_path / "cut.dcm", exits=1)
    assert "does not exist" in oncodesk("import", tmp_path / "absent", exits=1)
    assert "cannot be -3 years" in oncodesk("record", ALPHA.id, "age=-3", exits=1)
    assert "no patient with the ID" in oncodesk("assess", "nobody", exits=1)
    assert "outside the image" in oncodesk("outline", ALPHA.id, "--at=900,0,0", exits=1)
    assert "cannot be written" in oncodesk(
        "report", ALPHA.id, "--out", tmp_path / "absent" / "report.pdf", exits=1
    )
    assert "not been replaced" in oncodesk("audit", "--out", store / "keys.json", exits=1)
    assert "NAME=VALUE" in oncodesk("record", ALPHA.id, "age", exits=2)
    assert oncodesk("list") == before and set((store / "files").iterdir()) == files
    assert oncodesk("verify")["ok"]
    next(iter(files)).unlink()
    assert ALPHA.id in oncodesk("verify", exits=1)


def test_accounts_and_deletion(oncodesk, store, monkeypatch):
    oncodesk("patient", "add", ALPHA.id, ALPHA.name)
    assert "no deleted patient" in oncodesk("patient", "purge", ALPHA.id, exits=1)
    oncodesk("patient", "delete", ALPHA.id)
    assert oncodesk("list")["patients"] == []
    oncodesk("patient", "delete", ALPHA.id, "--undo")
    monkeypatch.setenv("ONCODESK_NEW_PASSWORD", ADMIN[1])
    oncodesk("user", "add", "reader", "--role", "read-only")
    assert oncodesk("audit", "--action", "account")["entries"][0]["detail"] == "reader, read-only"
    monkeypatch.setenv("ONCODESK_USER", "reader")
    assert len(oncodesk("list")["patients"]) == 1
    for forbidden in (["record", ALPHA.id, "stage=IV"], ["assess", ALPHA.id], ["audit"]):
        assert "read-only role" in oncodesk(*forbidden, exits=1)


def test_putting_identities_settings_and_lost_passwords_right(
    oncodesk, store, empty_store, tmp_path, monkeypatch
):
    oncodesk("import", write_disc(tmp_path / "disc"))
    oncodesk("patient", "add", "typo", BETA.name)
    oncodesk("patient", "rename", "typo", "--id", BETA.id)
    oncodesk(
        "patient", "move-study", ALPHA.id, oncodesk("list")["patients"][0]["series"][0]["study"], BETA.id
    )
    assert {p["id"]: len(p["series"]) for p in oncodesk("list")["patients"]} == {ALPHA.id: 0, BETA.id: 1}
    assert oncodesk("settings", "--paper", "letter")["paper"] == "Letter"
    monkeypatch.setenv("ONCODESK_RECOVERY_KEY", empty_store[1])
    monkeypatch.setenv("ONCODESK_NEW_PASSWORD", ADMIN[1])
    oncodesk("recover", "deputy")
    oncodesk("user", "disable", ADMIN[0])
    assert "password is wrong" in oncodesk("list", exits=1)
    monkeypatch.setenv("ONCODESK_USER", "deputy")
    assert [user["disabled"] for user in oncodesk("user", "list")["users"]] == [True, False]


def test_the_demo_is_separate_synthetic_and_takes_no_real_disc(oncodesk, store, tmp_path):
    demo = oncodesk("demo")["store"]
    assert oncodesk("list")["patients"] == []
    listed = oncodesk("list", "--store", demo)["patients"]
    assert len(listed) == 3 and all(patient["synthetic"] for patient in listed)
    answered = {oncodesk("assess", p["id"], "--store", demo)["results"][0]["status"] for p in listed}
    assert "refused" not in answered
    assert "takes no real data" in oncodesk("import", write_disc(tmp_path / "disc"), "--store", demo, exits=1)


@pytest.mark.parametrize(
    ("module", "unwanted"),
    [
        ("oncodesk_ui.app", "numpy sqlalchemy pydantic matplotlib pyqtgraph"),
        ("oncodesk.cli.charts", "scipy matplotlib pydicom alembic lightgbm onnxruntime PySide6"),
        ("oncodesk.workflows.reporting", "torch optuna shap sklearn pandas lifelines"),
    ],
)
def test_nothing_heavy_is_imported_before_it_is_needed(module, unwanted):
    loaded = subprocess.check_output(
        [sys.executable, "-c", f"import sys, {module}; print(*sys.modules)"], text=True
    )
    assert set(loaded.split()) & set(unwanted.split()) == set()
