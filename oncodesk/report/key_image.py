"""A CT slice for the page, cut by the same code as the viewer's."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from oncodesk.imaging.display import (
    AXIAL,
    Plane,
    Window,
    heat_colours,
    heat_on_slice,
    outline_edges,
    scale_bar_mm,
    windowed,
)
from oncodesk.imaging.grid import Floats
from oncodesk.imaging.volume import Mask, Volume
from oncodesk.records.imaging import Lesion, Point
from oncodesk.report.sketch import Sketch

SIDE = 166
_BODY_HU = -400
_LETTER_PLACES = {"left": (0.045, 0.5), "right": (0.955, 0.5), "top": (0.5, 0.05), "bottom": (0.5, 0.95)}


@dataclass(frozen=True)
class Shot:
    """What to picture. `volume` is upright."""

    volume: Volume
    centre: Point
    window: Window
    plane: Plane = AXIAL
    field_mm: float | None = None
    """Around `centre`; None shows the whole body."""
    outlines: Sequence[tuple[Lesion, Mask]] = ()
    lines: Sequence[tuple[Point, Point]] = ()
    heat: Volume | None = None


def close_up_mm(lesion: Lesion) -> float:
    return max(60.0, 1.7 * (lesion.size.long_axis_mm if lesion.size else 0))


def picture(shot: Shot) -> str:
    grid, plane = shot.volume.grid, shot.plane
    centre = grid.to_index(shot.centre)
    index = int(np.clip(round(centre[plane.axis]), 0, grid.shape[plane.axis] - 1))
    pixels, pixel_mm = plane.cut(shot.volume.voxels, index), np.array(plane.pixel_mm(grid))
    middle, field_mm = _framing(pixels, pixel_mm, plane.to_screen(grid, centre) * pixel_mm, shot.field_mm)
    first = np.clip((middle - field_mm / 2) // pixel_mm, 0, np.array(pixels.shape[::-1]) - 1).astype(int)
    stop = np.clip((middle + field_mm / 2) // pixel_mm + 1, first + 1, pixels.shape[::-1]).astype(int)
    seen = (slice(first[1], stop[1]), slice(first[0], stop[0]))
    colours = np.repeat(windowed(pixels, shot.window)[..., None], 3, axis=2)
    if shot.heat and (heat := heat_on_slice(shot.heat, grid, plane, index)):
        (left, top), (height, width) = np.rint(heat[1]).astype(int), heat[0].shape
        place = colours[top : top + height, left : left + width]
        place[:] = _with_heat(place, heat[0])

    def on_page(screen: Floats) -> Floats:
        return ((screen * pixel_mm - middle) / field_mm + 0.5) * SIDE

    sketch = Sketch(SIDE, SIDE)
    sketch.box(0, 0, SIDE, SIDE, "black")
    sketch.pixels(colours[seen], on_page(first), on_page(stop))
    for lesion, mask in shot.outlines:
        if cut := plane.cut_mask(mask, grid, index):
            _edged(sketch, on_page(outline_edges(cut[0]) + cut[1]), lesion.colour, 0.9, "square")
    for ends in shot.lines:
        _edged(sketch, [on_page(plane.to_screen(grid, grid.to_index(ends)))], "white", 0.7)
    _annotate(sketch, plane.letters(grid), field_mm)
    return sketch.svg


def _framing(
    pixels: np.ndarray, pixel_mm: Floats, centre_mm: Floats, field_mm: float | None
) -> tuple[Floats, float]:
    if field_mm:
        return centre_mm, field_mm
    body = pixels > _BODY_HU
    # Thin things such as the couch are left out of the frame.
    spans = [np.flatnonzero(body.mean(axis=axis) > 0.1) for axis in (0, 1)]
    if not all(map(len, spans)):
        spans = [np.arange(size) for size in pixels.shape[::-1]]
    low, high = (np.array([span[end] for span in spans]) * pixel_mm for end in (0, -1))
    low, high = np.minimum(low, centre_mm), np.maximum(high + pixel_mm, centre_mm)
    return (low + high) / 2, float((high - low).max() * 1.12)


def _with_heat(colours: np.ndarray, heat: np.ndarray) -> np.ndarray:
    tint = heat_colours(heat)
    opacity = tint[..., 3:] / 255
    return (colours * (1 - opacity) + tint[..., :3] * opacity).astype(np.uint8)


def _edged(sketch: Sketch, lines: ArrayLike, colour: str, width: float, ends: str = "butt") -> None:
    """A dark line under the colour keeps it visible on any tissue, and in greyscale."""
    sketch.lines(lines, "black", width + 1, stroke_linecap=ends)
    sketch.lines(lines, colour, width, stroke_linecap=ends)


def _annotate(sketch: Sketch, letters: dict[str, str], field_mm: float) -> None:
    for edge, (x, y) in _LETTER_PLACES.items():
        _label(sketch, x * SIDE, y * SIDE, letters[edge], 7.5, font_weight="bold")
    length_mm = scale_bar_mm(field_mm)
    left, right, y = (0.96 - length_mm / field_mm) * SIDE, 0.96 * SIDE, 0.965 * SIDE
    _edged(sketch, [[(left, y), (right, y)]], "white", 1.5)
    _label(sketch, right - 13, y - 7, f"{length_mm:g} mm", 6.5)


def _label(sketch: Sketch, x: float, y: float, words: str, size: float, **style: object) -> None:
    width, height = 0.65 * size * len(words) + 3, size + 2.5
    sketch.box(x - width / 2, y - height / 2, width, height, "black")
    sketch.text(x, y, words, "white", size, "middle", **style)
