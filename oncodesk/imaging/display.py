"""How a volume is shown. The screen and the printed page both take their planes from here."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from oncodesk.imaging.grid import Floats, Grid
from oncodesk.imaging.volume import Mask, Volume
from oncodesk.records.imaging import Series

THUMBNAIL_PIXELS = 96
_OBLIQUE_FROM = 0.25
"""A direction earns a second letter once it leans about 15 degrees."""


class Window(NamedTuple):
    width: float
    level: float


PRESETS = {
    "Soft tissue": Window(400, 40),
    "Lung": Window(1500, -600),
    "Bone": Window(1800, 400),
    "Brain": Window(80, 40),
}


@dataclass(frozen=True)
class Plane:
    """A way to cut an upright volume, seen as a radiologist does: facing the patient, head up.

    Screen positions are (x, y) in voxels, right and down, with the first voxel's centre at (0.5, 0.5).
    """

    name: str
    axis: int
    down: int
    right: int

    @property
    def _head_is_up(self) -> bool:
        return self.down == 0

    def cut(self, voxels: NDArray[Any], index: int, slab: int = 1) -> NDArray[Any]:
        """One slice, or the brightest of `slab` slices around it."""
        first = max(index - (slab - 1) // 2, 0)
        slices = np.moveaxis(voxels, self.axis, 0)
        pixels = slices[index] if slab == 1 else slices[first : index + slab // 2 + 1].max(axis=0)
        return pixels[::-1] if self._head_is_up else pixels

    def cut_mask(self, mask: Mask | Volume, grid: Grid, index: int) -> tuple[NDArray[Any], Floats] | None:
        """A slice of an outline on a box of `grid`, and the screen position of its top left corner."""
        offset = np.rint(grid.to_index(mask.grid.affine[:3, 3])).astype(int)
        own_index = index - offset[self.axis]
        if not 0 <= own_index < mask.grid.shape[self.axis]:
            return None
        ends = self.to_screen(grid, np.array([offset - 0.5, offset + mask.grid.shape - 0.5]))
        return self.cut(mask.voxels, own_index), ends.min(axis=0)

    def to_screen(self, grid: Grid, index_zyx: Floats) -> Floats:
        x, y = index_zyx[..., self.right] + 0.5, index_zyx[..., self.down] + 0.5
        return np.stack([x, grid.shape[self.down] - y if self._head_is_up else y], axis=-1)

    def to_index(self, grid: Grid, x: float, y: float, slice_index: int) -> Floats:
        index = np.empty(3)
        index[[self.axis, self.right]] = slice_index, x - 0.5
        index[self.down] = (grid.shape[self.down] - y if self._head_is_up else y) - 0.5
        return index

    def pixel_mm(self, grid: Grid) -> tuple[float, float]:
        """Width and height."""
        return float(grid.spacing[self.right]), float(grid.spacing[self.down])

    def letters(self, grid: Grid) -> dict[str, str]:
        """The side of the patient towards each edge of the picture, from the grid's own directions."""
        directions = grid.affine[:3, :3] / grid.spacing
        right, down = directions[:, self.right], directions[:, self.down] * (-1 if self._head_is_up else 1)
        return {
            "left": _towards(-right),
            "right": _towards(right),
            "top": _towards(-down),
            "bottom": _towards(down),
        }


AXIAL, CORONAL, SAGITTAL = PLANES = (
    Plane("Axial", 0, 1, 2),
    Plane("Coronal", 1, 0, 2),
    Plane("Sagittal", 2, 0, 1),
)


def _towards(direction: Floats) -> str:
    axes = (axis for axis in np.argsort(-np.abs(direction)) if abs(direction[axis]) > _OBLIQUE_FROM)
    return "".join(("LPS" if direction[axis] > 0 else "RAI")[axis] for axis in axes)


def windowed(pixels: NDArray[Any], window: Window) -> NDArray[np.uint8]:
    grey = np.subtract(pixels, np.float32(window.level), dtype=np.float32)
    grey *= np.float32(255 / window.width)
    grey += 128
    return grey.clip(0, 255, out=grey).astype(np.uint8, order="C")


def default_window(volume: Volume, series: Series) -> Window:
    # Upright, a lone coronal or sagittal image is one row or column of each axial slice.
    axis = 0 if series.usable else int(np.argmin(volume.grid.shape))
    middle = PLANES[axis].cut(volume.voxels, volume.grid.shape[axis] // 2)
    if series.usable:
        # Air between the tissues of the central part is lung.
        centre = middle[tuple(slice(size // 3, -size // 3) for size in middle.shape)]
        return PRESETS["Lung" if np.mean(centre < -500) > 0.15 else "Soft tissue"]
    low, high = np.percentile(middle, [0.5, 99.5])
    return Window(max(float(high - low), 1), float(low + high) / 2)


def thumbnail(volume: Volume, series: Series) -> NDArray[np.uint8]:
    middle = windowed(volume.voxels[len(volume.voxels) // 2], default_window(volume, series))
    extent = np.array(middle.shape) * volume.grid.spacing[1:]
    height, width = np.maximum(np.rint(extent / extent.max() * THUMBNAIL_PIXELS), 1).astype(int)
    rows, columns = (
        np.linspace(0, have - 1, want).astype(int)
        for have, want in zip(middle.shape, (height, width), strict=True)
    )
    top, left = (THUMBNAIL_PIXELS - height) // 2, (THUMBNAIL_PIXELS - width) // 2
    picture = np.zeros((THUMBNAIL_PIXELS,) * 2, np.uint8)
    picture[top : top + height, left : left + width] = middle[np.ix_(rows, columns)]
    return picture


def heat_on_slice(heat: Volume, grid: Grid, plane: Plane, index: int) -> tuple[NDArray[Any], Floats] | None:
    """As `Plane.cut_mask`, for a heat map on a grid of its own."""
    box = list(grid.box_around(heat.grid.corners_lps()))
    if not box[plane.axis].start <= index < box[plane.axis].stop:
        return None
    box[plane.axis] = slice(index, index + 1)
    return plane.cut_mask(heat.on(grid.cropped(tuple(box)), outside=0), grid, index)


def heat_colours(heat: NDArray[Any]) -> NDArray[np.uint8]:
    """RGBA: clear where cold, through red to yellow."""
    stops = (0.15, 0.55, 1.0)
    channels = ((200, 240, 255), (20, 70, 225), (60, 20, 40), (0, 140, 190))
    return np.stack([np.interp(heat, stops, channel) for channel in channels], axis=-1).astype(np.uint8)


def outline_edges(pixels: NDArray[np.bool_]) -> Floats:
    """The borders between pixels inside and outside, as pairs of (x, y) from the top left corner."""
    padded = np.pad(pixels, 1)
    across = np.argwhere(padded[1:, 1:-1] != padded[:-1, 1:-1])[:, ::-1]
    upright = np.argwhere(padded[1:-1, 1:] != padded[1:-1, :-1])[:, ::-1]
    ends = np.concatenate([across + np.array([1, 0]), upright + np.array([0, 1])])
    return np.stack([np.concatenate([across, upright]), ends], axis=1).astype(float)


def scale_bar_mm(field_of_view_mm: float) -> float:
    """A round length of at most a quarter of the picture."""
    decade = 10 ** np.floor(np.log10(field_of_view_mm / 4))
    return float(max(step * decade for step in (1, 2, 5) if step * decade <= field_of_view_mm / 4 * 1.0001))
