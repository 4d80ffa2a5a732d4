"""ESBP's three arms, from a hospital's table of scans to a pack that finds a planted signal."""

import numpy as np
import pytest

from oncodesk.evidence.summaries import Grade
from oncodesk.imaging import nifti
from oncodesk.workflows.heat_maps import slice_scores
from oncodesk.workflows.outcomes import OutcomeColumns
from oncodesk.workflows.prediction import predict
from oncodesk.workflows.training import Plan, Study, train
from tests.lung_phantoms import lesion
from tests.planted import GROUND_GLASS_HU, SOLID_HU, write_rows
from tests.simulated import QUICK_SETTINGS

TIMED = OutcomeColumns(time="months", event="progressed")
ARMS = {"tki": 44, "checkpoint-inhibitor": 20, "chemotherapy": 20}


@pytest.fixture(scope="module")
def rows(tmp_path_factory):
    """Solid tumours progress early and everywhere. On chemotherapy all do, and none is scanned."""
    folder, rng, rows = tmp_path_factory.mktemp("scans"), np.random.default_rng(0), []
    for number, arm in enumerate(np.repeat(list(ARMS), list(ARMS.values()))):
        solid, files = number % 2 == 0, {"image": "", "mask": ""}
        if arm != "chemotherapy":
            hu = rng.normal(SOLID_HU if solid else GROUND_GLASS_HU, 50)
            case = lesion(rng.uniform(10, 13), hu, room_mm=6, seed=number)
            files = {part: folder / f"{number}-{part}.nii" for part in files}
            nifti.write(case.image, files["image"])
            nifti.write(case.mask, files["mask"])
        months = rng.lognormal(np.log(5 if solid or arm == "chemotherapy" else 16), 0.35)
        clinical = {"age": rng.integers(45, 85), "t_stage": rng.choice(["T1", "T4"]), "arm": arm}
        outcome = {"months": round(months, 1), "progressed": int(rng.random() < 0.9)}
        rows.append({"patient_id": f"p{number}", **files, **clinical, **outcome})
    return rows


def trained(folder, rows, method, recipe, outcome, **settings):
    write_rows(folder / "patients.csv", rows)
    pack = train(
        Plan(method, recipe, settings=settings), Study(folder / "patients.csv", outcome), folder / "pack"
    )
    assert pack.manifest.grade is Grade.CROSS_VALIDATED
    assert pack.manifest.evidence.headline.value > 0.75
    solid, ground_glass = (predict(pack, lesion(12, hu)).probability for hu in (SOLID_HU, GROUND_GLASS_HU))
    assert solid > 0.5 > ground_glass
    assert {path.name for path in folder.iterdir()} == {"patients.csv", "pack"}
    return pack


def test_survival_benefit_is_tested_on_checkpoint_inhibitors_and_compared_with_chemotherapy(
    tmp_path, rows, tiny_weights
):
    second_scan = rows[0] | {"image": rows[2]["image"], "mask": rows[2]["mask"]}
    settings = QUICK_SETTINGS["esbp"] | {"weights": tiny_weights}

    pack = trained(tmp_path, [*rows, second_scan], "esbp", "tki-survival-benefit", TIMED, **settings)

    evidence = pack.manifest.evidence
    assert evidence.headline.patients == ARMS["tki"]
    figures = {figure.cohort: figure for figure in evidence.others}
    assert figures["checkpoint-inhibitor patients"].value > 0.75
    assert "held-out folds, scans averaged by patient" in figures
    ratios = {name: float(ratio.split()[0]) for name, _, ratio, _ in evidence.tables[0].rows}
    assert len(ratios) == 6
    assert ratios["ESBP score, checkpoint-inhibitor patients"] < 0.5
    assert ratios["Higher score against chemotherapy, held-out folds"] < 0.5
    better, worse = (slice_scores(pack, lesion(12, hu)) for hu in (GROUND_GLASS_HU, SOLID_HU))
    assert all(first.score > second.score for first, second in zip(better, worse, strict=True))
    assert "with those who did better" in predict(pack, lesion(12, GROUND_GLASS_HU)).notes[-1]
