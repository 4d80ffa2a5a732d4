"""An outline made ready for measuring: interpolated, re-segmented and discretised."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from oncodesk.imaging.grid import Floats, Grid
from oncodesk.imaging.radiomics.interpolation import interpolate_image, interpolate_mask, interpolation_grid
from oncodesk.imaging.radiomics.settings import BinCount, Binning, BinWidth, Settings
from oncodesk.imaging.volume import Mask, Volume
from oncodesk.records.problems import Refusal

Features = dict[str, float]
Integers = NDArray[np.integer]

PEAK_RADIUS_MM = (3000 / (4 * np.pi)) ** (1 / 3)
"""A sphere of one millilitre."""
MOST_LEVELS = 1024
_MOST_SHEAR = 1 / np.cos(np.radians(1))
"""The features take voxels for right-angled boxes."""


@dataclass(frozen=True)
class Region:
    """`shape`, `inside`, `intensities` and `levels` share one box: the outline's, and an empty border."""

    settings: Settings
    scan: Volume
    """The whole image, not interpolated."""
    outline: Mask
    """As it was drawn, on the scan's voxels."""
    whole_grid: Grid
    """The whole image's grid after interpolation."""
    shape: Mask
    """IBSI's morphological mask."""

    @classmethod
    def of(cls, image: Volume, mask: Mask, settings: Settings) -> "Region":
        image, mask = image.upright(), mask.tight()
        if image.grid.spacing.prod() / 1000 > image.grid.voxel_ml * _MOST_SHEAR:
            raise Refusal(
                "The image's axes are not at right angles, as after a gantry tilt. "
                "Use the DICOM series, or a tilt-corrected file."
            )
        grid = interpolation_grid(image.grid, settings)
        drawn = mask.within(image.grid, margin_mm=image.grid.spacing.max())
        if drawn.is_empty:
            raise Refusal("The outline is empty, or lies outside the image.")
        shape = interpolate_mask(drawn, grid.cropped(grid.box_around(drawn.grid.corners_lps()))).tight()
        if shape.is_empty:
            raise Refusal(f"The outline is too small to survive resampling to {settings.spacing_mm} mm.")
        padded = shape.grid.cropped(tuple(slice(-1, size + 1) for size in shape.grid.shape))
        region = cls(settings, image, drawn, grid, Mask(np.pad(shape.voxels, 1), padded))
        if not np.isfinite(region.intensities).all():
            raise Refusal("The image holds values that are not numbers in or beside the outline.")
        if not region.inside.any():
            raise Refusal(f"No voxel of the outline lies in the intensity range {settings.intensity_range}.")
        return region

    @property
    def spacing(self) -> Floats:
        return self.shape.grid.spacing

    def image_on(self, grid: Grid) -> Volume:
        return interpolate_image(self.scan, grid, self.settings.spline_order)

    @cached_property
    def intensities(self) -> Floats:
        tight = self.shape.grid.cropped(tuple(slice(1, size - 1) for size in self.shape.grid.shape))
        return np.pad(self.image_on(tight).voxels, 1, mode="edge")

    @cached_property
    def inside(self) -> NDArray[np.bool_]:
        """IBSI's intensity mask: what re-segmentation leaves of the shape."""
        inside, image = self.shape.voxels, self.intensities
        if self.settings.intensity_range:
            low, high = self.settings.intensity_range
            inside = inside & (image >= low) & (image <= high)
        if self.settings.outlier_sigmas and inside.any():
            values = image[inside]
            inside = inside & (np.abs(image - values.mean()) <= self.settings.outlier_sigmas * values.std())
        return inside

    @cached_property
    def values(self) -> Floats:
        return self.intensities[self.inside]

    @cached_property
    def grey(self) -> Integers:
        """The grey level of each of `values`, from one up."""
        grey = self.discretised(self.settings.binning)
        if self.settings.binning is None and not (np.array_equal(grey, self.values) and grey.min() >= 1):
            raise Refusal("This preset does not discretise, so it needs whole-number intensities from 1 up.")
        if grey.max() > MOST_LEVELS:
            raise Refusal(f"The outline holds {grey.max()} grey levels; the limit is {MOST_LEVELS}.")
        return grey

    @cached_property
    def level_count(self) -> int:
        binning = self.settings.binning
        return binning.count if isinstance(binning, BinCount) else int(self.grey.max())

    @cached_property
    def levels(self) -> NDArray[np.int16]:
        """Grey levels in place, and zero outside."""
        levels = np.zeros(self.inside.shape, np.int16)
        levels[self.inside] = self.grey
        return levels

    @cached_property
    def positions(self) -> Integers:
        """Where each of `values` lies in the flattened box."""
        return np.flatnonzero(self.inside)

    @property
    def lowest(self) -> float:
        return self.settings.intensity_range[0] if self.settings.intensity_range else self.values.min()

    def discretised(self, binning: Binning) -> Integers:
        match binning:
            case BinWidth(width):
                return ((self.values - self.lowest) / width).astype(np.intp) + 1
            case BinCount(count):
                scaled = count * (self.values - self.values.min()) / (np.ptp(self.values) or 1)
                return np.minimum(scaled.astype(np.intp) + 1, count)
        return np.rint(self.values).astype(np.intp)
