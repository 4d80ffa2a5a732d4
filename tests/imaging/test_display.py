from types import SimpleNamespace

import numpy as np
import pytest

from oncodesk.imaging.display import default_window
from oncodesk.imaging.grid import Grid
from oncodesk.imaging.volume import Volume


@pytest.mark.parametrize("shape", [(1, 40, 40), (40, 1, 40), (40, 40, 1)])
def test_a_lone_image_is_windowed_on_all_its_pixels(shape):
    image = Volume(np.arange(1600).reshape(shape), Grid.axial(shape, (1, 1, 1)))
    assert default_window(image, SimpleNamespace(usable=False)) == pytest.approx((1583, 799.5), abs=1)
