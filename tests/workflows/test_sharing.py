import json
import re
import shutil
import zipfile
from pathlib import Path

import lightgbm
import numpy as np
import onnx
import pytest
from onnx import TensorProto, helper, numpy_helper

from oncodesk.evidence.summaries import Grade
from oncodesk.packs.case import Case
from oncodesk.packs.onnx_runtime import Network
from oncodesk.packs.pack import load_pack, sha256
from oncodesk.records.problems import Refusal
from oncodesk.workflows.catalogue import BUNDLED, find_pack
from oncodesk.workflows.prediction import predict
from oncodesk.workflows.site_packs import approval, library, local_tests, sharing
from oncodesk.workflows.site_packs.model_report import model_report
from tests.builders import pdf_pages
from tests.planted import as_guessed, blood_rows, write_rows

ICI = "ici-early-progression"
GUIDE = Path(__file__).parents[2] / "docs" / "wrapping-a-model.md"
PATIENT = Case({"albumin": 30, "nlr": 8, "sex": "male"})


@pytest.fixture
def exported(session, tmp_path):
    assert (
        sharing.export_pack(session, library.in_use(session)[ICI], tmp_path / "pack.zip")
        == find_pack(ICI).fingerprint
    )
    return tmp_path / "pack.zip"


def repacked(path, name, change):
    with zipfile.ZipFile(path) as archive:
        files = {each: archive.read(each) for each in archive.namelist()}
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for each, content in files.items():
            archive.writestr(each, change(content) if each == name else content)
    return path


def logistic_network(weights=(-2, 0.3, 0.1)):
    constants = [
        numpy_helper.from_array(np.float32(values), name)
        for name, values in (("w", np.c_[list(weights)]), ("b", [6]))
    ]
    nodes = [helper.make_node("Gemm", ["x", "w", "b"], ["z"]), helper.make_node("Sigmoid", ["z"], ["p"])]
    ends = [
        [helper.make_tensor_value_info(name, TensorProto.FLOAT, [1, n])]
        for name, n in (("x", len(weights)), ("p", 1))
    ]
    return helper.make_model(
        helper.make_graph(nodes, "", *ends, constants),
        ir_version=8,
        opset_imports=[helper.make_opsetid("", 17)],
    )


@pytest.fixture
def wrapped(tmp_path):
    """The guide's own example."""
    folder = tmp_path / "wrapped"
    folder.mkdir()
    (folder / "pack.json").write_text(
        re.search(r"```json\n(.*?)```", GUIDE.read_text("utf-8"), re.S)[1], "utf-8-sig"
    )
    onnx.save(logistic_network(), folder / "model.onnx")
    return folder


def edit(folder, change):
    manifest = json.loads((folder / "pack.json").read_text("utf-8-sig"))
    change(manifest)
    (folder / "pack.json").write_text(json.dumps(manifest))
    return folder


@pytest.mark.parametrize(
    ("name", "change", "message"),
    [
        ("trees.txt", lambda text: text.replace(b"leaf_value=", b"leaf_value=1", 1), "trees.txt has changed"),
        (
            "pack.json",
            lambda text: text.replace(b"within 7.1 months", b"within 9 months"),
            "pack.json has changed",
        ),
        ("pack.json", lambda text: text[:999], "invalid pack.json"),
        ("pack.json", lambda _: b'{"a":' + b"[" * 100_000, "invalid pack.json"),
        ("pack.json", lambda text: text + b" " * 2**24, "larger than 8 MiB"),
    ],
)
def test_an_altered_or_oversized_pack_is_refused(exported, name, change, message):
    with pytest.raises(Refusal, match=message):
        sharing.check_pack(repacked(exported, name, change))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda manifest: manifest["inputs"][0].update(unit="g/dL"), "unit or coding of albumin"),
        (lambda manifest: manifest.update(indication="everyone"), "its indication"),
        (lambda manifest: manifest["inputs"].pop(), "malformed"),
    ],
)
def test_a_pack_that_does_not_fit_is_refused(tmp_path, change, message):
    with pytest.raises(Refusal, match=message):
        sharing.check_pack(edit(shutil.copytree(BUNDLED / ICI, tmp_path / "pack"), change))


def test_a_network_cannot_read_a_file_beside_it(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    onnx.save(
        logistic_network(), "model.onnx", save_as_external_data=True, location="secret", size_threshold=0
    )
    with pytest.raises(Refusal, match="outside itself"):
        Network(Path("model.onnx").read_bytes())


def test_a_wrapped_network_gets_its_own_units_and_earns_its_grade_here(session, wrapped, tmp_path):
    record = sharing.import_pack(session, sharing.check_pack(wrapped / "pack.json"))
    version = library.versions(session)[-1]
    result = predict(version.pack, PATIENT)
    assert result.probability == pytest.approx(1 / (1 + np.exp(-(6 - 2 * 3.0 + 0.3 * 8 + 0.1))))
    assert (result.grade, result.interval) == (Grade.NOT_SHOWN, (0, 1))
    assert record.question not in library.in_use(session)

    source = as_guessed(write_rows(tmp_path / "ours.csv", blood_rows()), version.pack.manifest)
    test = local_tests.run_test(session, version, local_tests.unseen_cohort(session, version, source))
    approval.approve(session, local_tests.recalibrate(session, version, test))

    recalibrated = library.in_use(session)[record.question]
    result = predict(recalibrated.as_used, PATIENT)
    assert result.grade is Grade.CROSS_VALIDATED
    assert 0.5 < result.interval[0] < result.probability < result.interval[1] < 1
    sharing.export_pack(session, recalibrated, tmp_path / "shared.zip")
    assert predict(load_pack(tmp_path / "shared.zip"), PATIENT) == result
    with pytest.raises(Refusal, match="already has"):
        sharing.import_pack(session, sharing.Checked(load_pack(tmp_path / "shared.zip")))


@pytest.mark.parametrize(("output", "newline"), [("log-odds", "\n"), ("probability", "\r\n")])
def test_a_wrapped_lightgbm_model_scores_as_lightgbm_does(wrapped, output, newline):
    rows = np.random.default_rng(0).uniform([2, 1, 0], [5, 10, 1], (200, 3))
    patients = lightgbm.Dataset(rows, rows[:, 0] < 3.5, feature_name=["ALB", "NLR", "male"])
    booster = lightgbm.train({"objective": "binary", "verbose": -1}, patients, 10)
    (wrapped / "model.txt").write_text(booster.model_to_string(), "utf-8", newline=newline)
    pack = load_pack(
        edit(wrapped, lambda manifest: manifest["model"].update(file="model.txt", output=output))
    )
    assert predict(pack, PATIENT).probability == pytest.approx(booster.predict([[3.0, 8, 1]])[0])
    assert pack.manifest.files == {"model.txt": sha256((wrapped / "model.txt").read_bytes())}
    with pytest.raises(Refusal, match="own order: ALB, NLR, male"):
        predict(load_pack(edit(wrapped, lambda manifest: manifest["model"]["columns"].reverse())), PATIENT)


@pytest.mark.parametrize(
    ("output", "numbers", "message"),
    [
        ("log-odds", np.float32([-1, 1]), "not one log-odds"),
        ("probability", np.float32([0.1, 0.4]), "not one probability"),
        ("probability", np.int64([1]), "is a class"),
    ],
)
def test_an_output_that_may_not_be_the_risk_is_refused(wrapped, output, numbers, message):
    network = logistic_network()
    network.graph.node.append(helper.make_node("Constant", [], ["y"], value=numpy_helper.from_array(numbers)))
    network.graph.output.append(helper.make_empty_tensor_value_info("y"))
    onnx.save(network, wrapped / "model.onnx")
    with pytest.raises(Refusal, match=message):
        predict(load_pack(edit(wrapped, lambda manifest: manifest["model"].update(output=output))), PATIENT)


def test_a_pack_cannot_take_the_place_of_another_question_by_its_name(wrapped):
    with pytest.raises(Refusal, match="another question"):
        sharing.check_pack(edit(wrapped, lambda manifest: manifest.update(name="egfr-tki-failure")))


def test_the_report_of_an_untested_model_claims_no_test(session, wrapped):
    sharing.import_pack(session, sharing.Checked(load_pack(wrapped)))
    text = " ".join(pdf_pages(model_report(session, library.versions(session)[-1])))
    assert "It has not been tested" in text
    assert not re.search("had not seen|is averaged|Performance", text)


def test_a_damaged_lzma_archive_is_refused(tmp_path):
    with zipfile.ZipFile(tmp_path / "pack.zip", "w", zipfile.ZIP_LZMA) as archive:
        archive.write(BUNDLED / ICI / "pack.json", "pack.json")
    whole = (tmp_path / "pack.zip").read_bytes()
    (tmp_path / "pack.zip").write_bytes(whole[:100] + bytes(100) + whole[200:])
    with pytest.raises(Refusal, match="cannot be read as a pack"):
        load_pack(tmp_path / "pack.zip")


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda model: model["columns"][0].pop("unit"), "needs a `unit` for albumin"),
        (lambda model: model["columns"][2].pop("codes"), "needs `codes` for sex"),
        (lambda model: model["columns"][0].update(name="ALB"), "Write albumin"),
        (lambda model: model["columns"].pop(), "does not take its 2 columns"),
        (lambda model: model.update(file="../model.onnx"), "outside itself"),
    ],
)
def test_a_faulty_wrapper_is_told_what_to_change(wrapped, change, message):
    with pytest.raises(Refusal, match=message):
        predict(load_pack(edit(wrapped, lambda manifest: change(manifest["model"]))), PATIENT)


def test_small_groups_are_left_out_of_shared_evidence():
    evidence = find_pack("egfr-tki-failure").manifest.evidence
    few = {"patients": 9}
    strata = evidence.strata[0].model_copy(
        update={"curves": [c.model_copy(update=few) for c in evidence.strata[0].curves]}
    )
    revealing = {
        "others": [*evidence.others, evidence.headline.model_copy(update=few)],
        "strata": [*evidence.strata, strata],
    }
    assert evidence.model_copy(update=revealing).anonymous() == evidence
