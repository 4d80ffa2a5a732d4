import json

import pytest
from click.testing import CliRunner

from oncodesk.cli import main
from oncodesk.imaging import nifti
from oncodesk.imaging.grid import Grid
from oncodesk.imaging.measure import volume_ml
from oncodesk.imaging.volume import Mask, Volume
from tests.lung_phantoms import lesion, reoriented


def run(*arguments):
    return CliRunner().invoke(main, [*map(str, arguments), "--json"], catch_exceptions=False)


@pytest.fixture
def scan(tmp_path):
    nifti.write(lesion(20, room_mm=20).image, tmp_path / "ct.nii.gz")
    return tmp_path / "ct.nii.gz"


def test_segment_writes_a_mask_on_the_images_grid_that_radiomics_can_measure(scan, tmp_path):
    out = tmp_path / "mask.nii.gz"

    size = json.loads(run("segment", scan, "--at=-2,1.5,0", "--out", out).stdout)
    features = json.loads(run("radiomics", scan, "--mask", out).stdout)["features"]

    mask, image = nifti.read_mask(out), nifti.read_volume(scan)
    assert mask.grid.shape == image.grid.shape and mask.grid.affine == pytest.approx(image.grid.affine)
    assert size["volume_ml"] == pytest.approx(volume_ml(mask))
    assert size["long_axis_mm"] == pytest.approx(20, abs=3)
    assert features["morph_volume"] == pytest.approx(1000 * size["volume_ml"], rel=0.1)


@pytest.mark.parametrize(
    ("at", "out", "code", "cause"),
    [
        ("1,2", "mask.nii", 2, "three numbers"),
        ("nan,0,0", "mask.nii", 2, "three numbers"),
        ("900,0,0", "mask.nii", 1, "outside the image"),
        ("0,0,0", "mask.png", 1, ".nii"),
        ("0,0,0", "absent/mask.nii", 1, "cannot be written"),
        ("0,0,0", "ct.nii.gz", 2, "the image itself"),
    ],
)
def test_segment_names_what_is_wrong(scan, tmp_path, at, out, code, cause):
    result = run("segment", scan, f"--at={at}", "--out", tmp_path / out)
    assert (result.exit_code, result.stdout) == (code, "")
    assert cause in result.stderr


def test_a_mask_is_scored_only_as_one_lesion_on_its_scans_own_voxels(scan, tmp_path):
    def scored(mask):
        nifti.write(mask, tmp_path / "mask.nii")
        result = run("predict", "nodule-suspicion", "--image", scan, "--mask", tmp_path / "mask.nii")
        return json.loads(result.stdout)["results"][0]

    own, foreign = lesion(20, room_mm=20).mask, lesion(20, spacing=(2.5, 0.7, 0.7)).mask
    two_labels = own.voxels.astype("int16")
    two_labels[0] *= 2
    assert scored(own)["probability"] == scored(reoriented(own))["probability"] > 0
    for mask, cause in (
        (foreign, "not drawn on this scan"),
        (Volume(two_labels, own.grid), "several values"),
    ):
        result = scored(mask)
        assert result["probability"] is None and cause in result["reasons"][0]["message"]


def test_radiomics_of_a_discs_own_outline_meets_ibsi(data):
    result = run("radiomics", data / "dicom" / "ibsi-ct.zip", "--roi", "GTV-1", "--preset", "ibsi-c")
    features = json.loads(result.stdout)["features"]
    assert features["morph_sphericity"] == pytest.approx(0.723, abs=0.003)
    assert features["cm_joint_entr_3D_avg"] == pytest.approx(6.39, abs=0.06)


def test_radiomics_needs_exactly_one_outline(scan):
    assert run("radiomics", scan).exit_code == 2


def test_the_outline_pack_is_listed_with_its_evidence_and_gives_no_risk():
    packs = {pack["name"]: pack for pack in json.loads(run("models").stdout)["packs"]}
    assert packs["tumour-outline"]["evidence"]["metric"] == "median Dice"
    assert "oncodesk segment" in run("predict", "tumour-outline").stderr


def test_radiomics_warns_of_a_mask_that_is_not_one_lesion_of_the_scan(scan, tmp_path):
    drawn = nifti.read_volume(scan)
    affine = drawn.grid.affine.copy()
    affine[0, 3] += 0.4 * drawn.grid.spacing[2]
    for grid, warning in ((drawn.grid, False), (Grid(drawn.grid.shape, affine), True)):
        nifti.write(Mask(drawn.voxels > -300, grid), tmp_path / "mask.nii")
        result = run("radiomics", scan, "--mask", tmp_path / "mask.nii")
        assert (result.exit_code, "not drawn on this scan" in result.stderr) == (0, warning)
