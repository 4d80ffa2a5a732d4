import numpy as np
import pytest

from oncodesk.imaging.grid import Grid
from oncodesk.imaging.volume import Volume
from oncodesk.methods.segmenter.organs import against_organ


@pytest.mark.parametrize("seed", range(4))
def test_an_organ_touches_the_tumour_and_leaves_its_solid_part_as_it_was(seed):
    grid = Grid.axial((32,) * 3, (2, 2, 2), (-31, -31, -31))
    radius = np.linalg.norm(grid.to_lps(np.moveaxis(np.indices(grid.shape), 0, -1)), axis=-1)
    solid, generous = radius < 14, (radius < 18).astype(np.float32)
    scan = Volume(np.where(solid, 40, -850).astype(np.float32), grid)

    image, truth = against_organ(scan, generous, np.zeros((1, 3)), np.random.default_rng(seed))

    organ = (image.voxels > -150) & ~solid
    assert organ[radius < 18].any() and truth[organ].max() < 0.5
    assert image.voxels[solid] == pytest.approx(40, abs=2) and truth[solid].min() > 0.99
