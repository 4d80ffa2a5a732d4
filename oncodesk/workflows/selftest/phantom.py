"""A chest of ellipses, drawn in whole numbers so that it is the same on every computer."""

import math
from functools import cache
from pathlib import Path

import numpy as np

from oncodesk.imaging import measure, nifti
from oncodesk.imaging.grid import Grid
from oncodesk.imaging.site import side_of
from oncodesk.imaging.volume import Mask, Volume
from oncodesk.records.imaging import Point, Side
from oncodesk.workflows.selftest.expecting import expect, expect_near

CENTRE: Point = (-62, 8, 4)
"""Of the lesion, in the right lung."""
RADII_MM = (12, 9, 10)
VOLUME_ML = 4 / 3 * math.pi * math.prod(RADII_MM) / 1000
LESION_HU = 40


@cache
def phantom() -> tuple[Volume, Mask]:
    z, y, x = np.ogrid[-40:41:2, -90:91, -140:141]

    def inside(centre: Point, radii: tuple[int, int, int]) -> np.ndarray:
        whole = math.prod(radii)
        parts = (
            ((axis - c) * (whole // r)) ** 2 for axis, c, r in zip((x, y, z), centre, radii, strict=True)
        )
        return np.asarray(sum(parts) < whole**2)

    lesion = inside(CENTRE, RADII_MM)
    hu = np.where(inside((0, 0, 0), (130, 84, 500)), 30, -1000)
    hu[inside((-62, 0, 0), (48, 62, 150)) | inside((62, 0, 0), (48, 62, 150))] = -850
    hu[lesion] = LESION_HU
    grain = (7 * x * x + 11 * y * y + 13 * z * z + 17 * x * y + 19 * y * z + 23 * x) % 41 - 20
    grid = Grid.axial(hu.shape, (2, 1, 1), (-140, -90, -40))
    return Volume((hu + grain).astype(np.int16), grid), Mask(lesion, grid).tight()


def check_measuring(scratch: Path) -> str:
    """Against the ellipsoid's own geometry, after a trip through a file."""
    drawn, mask = phantom()
    nifti.write(drawn, scratch / "phantom.nii")
    image = nifti.read_volume(scratch / "phantom.nii")
    size, density, side = measure.size_of(mask), measure.mean_hu(image, mask), side_of(image, CENTRE)
    expect_near("The volume in mL", size.volume_ml, VOLUME_ML, 0.03 * VOLUME_ML)
    expect_near("The long axis in mm", size.long_axis_mm, 2 * RADII_MM[0], 1)
    expect_near("The short axis in mm", size.short_axis_mm, 2 * RADII_MM[1], 1)
    expect_near("The centre's error in mm", math.dist(size.centroid_lps, CENTRE), 0, 0.01)
    expect_near("The density in HU", density, LESION_HU, 1)
    expect(side is Side.RIGHT, f"A lesion in the right lung is given the side “{side}”.")
    return (
        f"A {2 * RADII_MM[0]} x {2 * RADII_MM[1]} mm, {VOLUME_ML:.2f} mL, {LESION_HU} HU lesion on the right "
        f"measures {size.long_axis_mm:.1f} x {size.short_axis_mm:.1f} mm, "
        f"{size.volume_ml:.2f} mL, {density:.0f} HU, {side}."
    )
