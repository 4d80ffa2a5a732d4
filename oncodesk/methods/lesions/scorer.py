"""The checks that every CT pack makes before it looks at a lesion."""

import numpy as np

from oncodesk.imaging.measure import long_axis_mm
from oncodesk.imaging.volume import Mask, Volume
from oncodesk.methods.lesions.settings import Limits
from oncodesk.packs.case import Case
from oncodesk.packs.pack import Model
from oncodesk.packs.result import Reason
from oncodesk.packs.scorer import Scorer

_SURROUNDINGS_MM = 16


def lesion_of(case: Case) -> tuple[Volume, Mask]:
    """The upright image, and the outline on a tight box of it."""
    assert case.image is not None and case.mask is not None, "the common checks refuse such a case"
    image = case.image.upright()
    return image, case.mask.tight().within(image.grid).tight()


def surroundings(image: Volume, mask: Mask) -> Volume:
    """A cube around the lesion. No method reads beyond it, except ESBP when it reads the whole lungs."""
    corners = mask.grid.corners_lps()
    reach = np.ptp(corners, axis=0).max() / 2 + _SURROUNDINGS_MM
    return image.cropped(image.grid.box_around(corners.mean(axis=0), reach))


def unreadable(case: Case) -> list[Reason]:
    image, mask = lesion_of(case)
    if mask.is_empty:
        return [Reason(code="outline-off-image", message="The outline does not lie on this CT.")]
    around = surroundings(image, mask).voxels
    if not np.isfinite(around).all():
        return [Reason(code="not-ct", message="The image holds values that are not numbers.")]
    # Every chest CT has fat or air, which lie below zero.
    if around.min() > -30 and image.voxels.min() > -30:
        return [Reason(code="not-ct", message="The image is not a CT in Hounsfield units.")]
    return []


class LesionScorer(Scorer):
    def __init__(self, model: Model, limits: Limits) -> None:
        super().__init__(model)
        self._limits = limits

    def objections(self, case: Case) -> list[Reason]:
        if reasons := unreadable(case):
            return reasons
        length, (low, high) = round(long_axis_mm(lesion_of(case)[1])), self._limits.long_axis_mm
        if low <= length <= high:
            return []
        message = f"The outline's long axis is {length} mm; this model is for {low:g} to {high:g} mm."
        return [Reason(code="outside-size-range", message=message)]

    def cautions(self, case: Case) -> list[Reason]:
        image, mask = lesion_of(case)
        reasons = []
        thickness, thickest = round(image.grid.spacing[0], 2), self._limits.thickest_slice_mm
        if thickness > thickest:
            message = (
                f"The slices are {thickness:g} mm apart; this model knows slices of up to {thickest:g} mm."
            )
            reasons.append(Reason(code="thick-slices", message=message))
        box = image.grid.box_around(mask.grid.corners_lps())
        if any(
            part.start == 0 or part.stop == size for part, size in zip(box, image.grid.shape, strict=True)
        ):
            message = "The outline reaches the edge of the scan, so part of the lesion may be missing."
            reasons.append(Reason(code="outline-at-edge", message=message))
        return reasons

    def heat_map(self, case: Case) -> Volume | None:
        """Where in the CT the score comes from, from 0 to 1; None if it does not look at places."""
        return None
