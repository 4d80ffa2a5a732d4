import json
import multiprocessing
import shutil

import pytest
from click.testing import CliRunner

from oncodesk.cli import main
from oncodesk.dicom import pixels
from oncodesk.packs import onnx_runtime
from oncodesk.records.problems import Refusal
from oncodesk.records.progress import Cancelled
from oncodesk.workflows import locations
from oncodesk.workflows.selftest import installation, packs, running, syntaxes
from oncodesk.workflows.selftest.record import Verdict
from oncodesk.workflows.selftest.running import CHECKS, run_check, run_selftest

INSTALLERS_ONLY = {"Installed files", "Known answers on a GPU", "Training"}


def keep_checks(monkeypatch, *names):
    monkeypatch.setattr(running, "CHECKS", {name: CHECKS[name] for name in names})


def failure_of(name, scratch):
    check = run_check(name, scratch)
    assert check.verdict is Verdict.FAILED, check
    return check.detail


@pytest.fixture
def copied_packs(tmp_path, monkeypatch):
    monkeypatch.setattr(packs, "BUNDLED", shutil.copytree(packs.BUNDLED, tmp_path / "packs"))
    return packs.BUNDLED


def test_it_passes_files_a_record_and_leaves_nothing_behind(tmp_path, monkeypatch):
    (scratch := tmp_path / "scratch").mkdir()
    monkeypatch.setattr("tempfile.tempdir", str(scratch))
    result = CliRunner().invoke(main, ["selftest", "--json", "--out", str(tmp_path / "record.txt")])
    assert result.exit_code == 0, result.output
    document = json.loads(result.stdout)
    assert document["passed"] is True and [check["name"] for check in document["checks"]] == list(CHECKS)
    assert {c["name"] for c in document["checks"] if c["verdict"] != "passed"} <= INSTALLERS_ONLY
    assert "The self-test passed" in (tmp_path / "record.txt").read_text("utf-8")
    assert not list(scratch.iterdir()) and not locations.store_folder().exists()


def test_a_failed_check_exits_1_and_is_named(tmp_path, monkeypatch):
    keep_checks(monkeypatch, "Installed files", "Site settings")
    (tmp_path / "site.ini").write_text("[site]\npaper = A0")
    result = CliRunner().invoke(main, ["selftest"], env={"ONCODESK_SITE": str(tmp_path / "site.ini")})
    assert result.exit_code == 1
    assert "A4 or Letter" in result.stdout and "failed: Site settings." in result.stderr


def test_a_crash_fails_its_check_and_the_rest_still_run(monkeypatch):
    keep_checks(monkeypatch, "Program modules", "Site settings")  # the first takes seconds

    def kill_the_first_worker(step, steps, name):
        if step == 1:
            for worker in multiprocessing.active_children():
                worker.kill()

    first, second = run_selftest(kill_the_first_worker).checks
    assert first.verdict is Verdict.FAILED and "crashed" in first.detail
    assert second.verdict is Verdict.PASSED


def test_cancelling_stops_the_worker():
    def cancel(*_):
        raise Cancelled

    with pytest.raises(Cancelled):
        run_selftest(cancel)
    assert multiprocessing.active_children() == []


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda file: file.write_bytes(b"codeC"), "_internal/a codec.so has changed"),
        (lambda file: file.unlink(), "_internal/a codec.so is missing"),
        (lambda file: file.with_name("old.so").touch(), "_internal/old.so is not part of this release"),
        (lambda file: (file.parents[1] / "SHA256SUMS").write_text(""), "a codec.so is not part"),
        (lambda file: (file.parents[1] / "SHA256SUMS").unlink(), "SHA256SUMS is missing"),
    ],
)
def test_a_damaged_bundled_file_is_named(tmp_path, damage, message):
    (tmp_path / "_internal").mkdir()
    (file := tmp_path / "_internal" / "a codec.so").write_bytes(b"abc")
    digest = "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad"
    (tmp_path / "SHA256SUMS").write_text(f"{digest}  _internal/a codec.so\n")
    (tmp_path / "site.ini").touch()
    assert installation.verify_bundle(tmp_path).startswith("1 files")
    damage(file)
    with pytest.raises(Refusal, match=message):
        installation.verify_bundle(tmp_path)


def test_every_codec_has_a_sample():
    assert set(pixels.DECODER_DEPENDENCIES) <= set(syntaxes.TOLERANCES)


def test_a_codec_that_mirrors_its_picture_is_caught(tmp_path, monkeypatch):
    import imagecodecs

    decode = imagecodecs.jpegls_decode
    monkeypatch.setattr(imagecodecs, "jpegls_decode", lambda data: decode(data)[:, ::-1])
    assert "JPEG-LS Lossless" in failure_of("Transfer syntaxes", tmp_path)


def test_a_changed_network_or_a_lost_pack_is_caught(copied_packs, tmp_path):
    network = copied_packs / "egfr-3d" / "network-1.onnx"
    network.write_bytes(network.read_bytes()[:-1] + b"?")
    assert "network-1.onnx has changed" in failure_of("Pack hashes", tmp_path)
    shutil.rmtree(network.parent)
    assert "should be" in failure_of("Pack hashes", tmp_path)


def test_a_runtime_that_computes_wrongly_is_caught(tmp_path, monkeypatch):
    run = onnx_runtime.Network.__call__
    monkeypatch.setattr(onnx_runtime.Network, "__call__", lambda *given: [1.05 * x for x in run(*given)])
    assert "The answer of" in failure_of("Known answers on the CPU", tmp_path)


@pytest.mark.parametrize(
    ("device", "error", "verdict"),
    [
        ("GPU (CUDA)", 1e-3, Verdict.PASSED),
        ("GPU (CUDA)", 1e-2, Verdict.FAILED),
        ("CPU (the GPU gave a different answer)", 0, Verdict.FAILED),
        ("CPU (the GPU could not be started)", 0, Verdict.SKIPPED),
    ],
)
def test_a_gpu_passes_only_if_it_did_the_work_and_agrees(tmp_path, monkeypatch, device, error, verdict):
    known = json.loads(packs.KNOWN.read_bytes())
    monkeypatch.setattr(onnx_runtime, "gpu_provider", lambda: "CUDAExecutionProvider")
    monkeypatch.setattr(packs, "answer_of", lambda name: packs.Answer(known[name] + error, device))
    assert run_check("Known answers on a GPU", tmp_path).verdict is verdict
