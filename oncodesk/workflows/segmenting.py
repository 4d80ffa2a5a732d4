"""Outlining a lung tumour from clicks."""

from collections.abc import Sequence
from functools import cache
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from oncodesk.imaging.measure import mean_hu
from oncodesk.imaging.volume import Mask, Volume
from oncodesk.methods.segmenter.outline import outline
from oncodesk.methods.segmenter.pack import read_network
from oncodesk.methods.segmenter.view import Clicks
from oncodesk.packs.onnx_runtime import Network
from oncodesk.records.problems import Refusal
from oncodesk.workflows.catalogue import BUNDLED, OUTLINE_PACK

_FURTHEST_APART_MM = 200
_CLEAR_LUNG_HU = -800
"""The faintest of LIDC-IDRI's 994 nodules has a mean of -796."""


@cache
def outline_network() -> Network:
    """Call it ahead of time to make the first click as quick as the rest. Its `device` says what ran."""
    return Network(read_network(BUNDLED / OUTLINE_PACK))


def segment(
    image: Volume,
    include: Sequence[ArrayLike],
    exclude: Sequence[ArrayLike] = (),
    diameter: tuple[ArrayLike, ArrayLike] | None = None,
) -> Mask:
    """The tumour under the `include` points or the diameter, on a tight box of the image's own grid.

    To correct an outline, call again with all the clicks so far. Points are patient (LPS) millimetres.
    """
    dragged = Clicks() if diameter is None else Clicks.along_diameter(np.array(diameter))
    clicks = dragged.adding(np.array(include), np.array(exclude))
    _check(image, clicks)
    mask = outline(outline_network(), image, clicks)
    is_lone_click = len(clicks.include) + len(clicks.exclude) == 1
    if mask.is_empty or (is_lone_click and mean_hu(image, mask) < _CLEAR_LUNG_HU):
        raise Refusal(
            f"No tumour was found at {_shown(clicks.include[0])}. Click inside it, or drag across it."
        )
    return mask


def save_outline(mask: Mask, image: Volume, path: Path) -> None:
    """As NIfTI, on the whole of the image's grid."""
    from oncodesk.imaging import nifti

    try:
        nifti.write(mask.on(image.grid), path)
    except OSError as error:
        raise Refusal(f"The mask cannot be written to {path}: {error.strerror}.") from None


def _check(image: Volume, clicks: Clicks) -> None:
    if len(clicks.include) == 0:
        raise Refusal("Click inside the tumour first.")
    for point in clicks.include:
        if not image.grid.contains(point):
            raise Refusal(f"The point {_shown(point)} lies outside the image.")
    if np.ptp(clicks.include, axis=0).max() > _FURTHEST_APART_MM:
        raise Refusal(
            f"The clicks are over {_FURTHEST_APART_MM} mm apart. Outline each tumour as its own lesion."
        )


def _shown(point: np.ndarray) -> str:
    return ", ".join(f"{mm:.1f}" for mm in point)
