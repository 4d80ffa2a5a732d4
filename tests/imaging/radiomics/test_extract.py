import math
from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial import distance

from oncodesk.imaging.grid import Grid
from oncodesk.imaging.radiomics.extract import extract
from oncodesk.imaging.radiomics.settings import PRESETS, BinWidth, Settings
from oncodesk.imaging.volume import Mask, Volume
from oncodesk.records.problems import Refusal
from tests.lung_phantoms import lesion, reoriented

AS_IT_IS = Settings(binning=BinWidth(25), dimensions=("2D", "3D"))


def features_of(voxels, inside=None, **changes):
    grid = Grid.axial(voxels.shape, (1, 1, 1))
    mask = Mask(np.ones(voxels.shape, bool) if inside is None else inside, grid)
    return extract(Volume(voxels, grid), mask, replace(AS_IT_IS, **changes))


@pytest.mark.parametrize("preset", ["lung", "egfr-paper", "ibsi-b"])
def test_the_order_in_which_voxels_are_stored_changes_nothing(preset):
    case = lesion()
    expected = extract(case.image, case.mask, PRESETS[preset])
    found = extract(reoriented(case.image), reoriented(case.mask), PRESETS[preset])
    assert found == pytest.approx(expected, nan_ok=True)


def test_autocorrelation_equals_the_sum_over_all_pairs():
    case = lesion(7, grain_hu=100)
    inside = case.mask.on(case.image.grid).voxels
    away = case.image.voxels[inside] - case.image.voxels[inside].mean()
    weights = distance.squareform(1 / distance.pdist(case.image.grid.to_lps(np.argwhere(inside))))
    scale = weights.sum() * (away @ away)

    found = extract(case.image, case.mask, AS_IT_IS)

    assert found["morph_moran_i"] == pytest.approx(len(away) * (away @ weights @ away) / scale)
    squares = (weights * (away[:, None] - away) ** 2).sum()
    assert found["morph_geary_c"] == pytest.approx((len(away) - 1) * squares / (2 * scale))


def test_the_papers_shape_features_on_a_box():
    found = features_of(np.zeros((10, 40, 20)), families=("outline",))
    assert found["outline_mean_breadth"] == pytest.approx((10 + 40 + 20) / 2, rel=0.03)
    assert found["outline_convexity"] == pytest.approx(1, abs=0.01)
    assert found["outline_orientation"] == pytest.approx(90)


def test_a_notch_lowers_convexity():
    inside = np.ones((4, 20, 20), bool)
    inside[:, :10, 5:15] = False
    found = features_of(np.zeros(inside.shape), inside, families=("outline",))
    assert found["outline_convexity"] == pytest.approx(0.75, abs=0.01)


def test_directions_and_distances_are_kept_apart():
    upright_stripes = np.indices((3, 16, 16))[2] % 2 * 25
    found = features_of(upright_stripes, families=("directional",))
    contrasts = [found[f"cm_contrast_{way}"] for way in ("0deg_d1", "90deg_d1", "0deg_d4", "45deg_d7")]
    assert contrasts == [1, 0, 0, 1]
    assert (found["rlm_lre_0deg"], found["rlm_lre_90deg"]) == (1, 16**2)


def test_diagonals_are_named_as_they_look_on_screen():
    _, row, column = np.indices((1, 12, 12))
    rising_to_the_right = (row + column) % 3 * 25
    found = features_of(rising_to_the_right, families=("directional",))
    assert found["cm_contrast_45deg_d1"] == 0 < found["cm_contrast_135deg_d1"]


def test_gradient_cooccurrence_measures_the_slope():
    slope_of_50 = np.indices((2, 10, 40))[2] * 50
    found = features_of(slope_of_50, families=("gradient",))
    assert found["ggcm_grad_mean"] == pytest.approx(3, abs=0.1)  # 50 HU/mm lies in the third step of 20


@pytest.mark.parametrize("shape", [(1, 1, 1), (1, 1, 2), (1, 5, 5), (4, 4, 4)])
def test_tiny_and_uniform_outlines_give_what_is_defined(shape):
    everything = {*AS_IT_IS.families, *PRESETS["egfr-paper"].families}
    found = features_of(np.full(shape, 40), families=tuple(sorted(everything)))
    assert (found["stat_mean"], found["stat_var"]) == (40, 0)
    assert found["morph_vol_approx"] == math.prod(shape)
    assert math.isnan(found["morph_moran_i"])


@pytest.mark.parametrize(
    ("voxels", "changes", "cause"),
    [
        (np.full((3, 3, 3), 900), {"intensity_range": (-1000, 400)}, "intensity range"),
        (np.full((3, 3, 3), np.nan), {}, "not numbers"),
        (np.full((3, 3, 3), -500), {"binning": None}, "whole-number"),
        (np.arange(27).reshape(3, 3, 3) * 5000, {}, "grey levels"),
    ],
)
def test_what_cannot_be_measured_is_refused(voxels, changes, cause):
    with pytest.raises(Refusal, match=cause):
        features_of(voxels, **changes)


def test_an_outline_from_elsewhere_is_refused():
    elsewhere = Mask(np.ones((2, 2, 2), bool), Grid.axial((2, 2, 2), (1, 1, 1), (500, 0, 0)))
    with pytest.raises(Refusal, match="outside the image"):
        extract(lesion().image, elsewhere, AS_IT_IS)


def test_sheared_voxels_are_refused():
    grid = Grid.axial((4, 4, 4), (1, 1, 1))
    grid.affine[1, 0] = np.tan(np.radians(20))
    with pytest.raises(Refusal, match="gantry tilt"):
        extract(Volume(np.ones(grid.shape), grid), Mask(np.ones(grid.shape, bool), grid), AS_IT_IS)
