"""Images and outlines straight from files, with no store."""

from pathlib import Path
from typing import TYPE_CHECKING

from oncodesk.imaging.grid import Grid
from oncodesk.imaging.volume import Mask, Volume
from oncodesk.records.imaging import OUTLINE_MODALITIES
from oncodesk.records.problems import Refusal

if TYPE_CHECKING:
    from oncodesk.dicom.disc import Person
    from oncodesk.dicom.stacks import Stack

ROUNDED_WITHIN_VOXELS = 0.1


class UnfitMask(Refusal):
    """The file can be read, but is not one lesion of this scan."""


def read_image(path: Path, series_uid: str | None = None) -> Volume:
    """A NIfTI file, or the one CT series of a disc."""
    if path.name.lower().endswith((".nii", ".nii.gz")):
        from oncodesk.imaging import nifti

        return nifti.read_volume(path)
    return _find_ct(path, series_uid)[1].volume()


def read_outline(path: Path) -> Mask:
    from oncodesk.imaging import nifti

    return nifti.read_mask(path)


def read_outline_on(grid: Grid, path: Path) -> Mask:
    """A NIfTI mask names no patient. That it has this upright grid's very voxels is all that ties it here."""
    from oncodesk.imaging import nifti

    labels = nifti.read_volume(path).upright()
    inside = labels.voxels != 0
    if not inside.any():
        raise UnfitMask(f"{path.name} is an empty mask.")
    if labels.voxels[inside].min() != labels.voxels[inside].max():
        raise UnfitMask(f"{path.name} holds several values. A mask has one lesion, and 0 around it.")
    mask = Mask(inside, labels.grid).tight()
    on_scan = mask.within(grid)
    if labels.grid.offset_in(grid, ROUNDED_WITHIN_VOXELS) is None or on_scan.voxels.sum() != inside.sum():
        raise UnfitMask(f"{path.name} was not drawn on this scan: its voxels lie elsewhere.")
    return on_scan


def read_disc_outline(path: Path, roi_name: str, series_uid: str | None = None) -> Mask:
    return outline_named(roi_name, outlines_of(*_find_ct(path, series_uid)))


def read_outlined_disc(path: Path, roi_name: str, series_uid: str | None = None) -> tuple[Volume, Mask]:
    """The image too, from the same pass over the disc."""
    person, stack = _find_ct(path, series_uid)
    outline = outline_named(roi_name, outlines_of(person, stack))
    return stack.volume(), outline


def outline_named(name: str, outlines: dict[str, Mask]) -> Mask:
    matches = (
        [name] if name in outlines else [known for known in outlines if known.casefold() == name.casefold()]
    )
    if len(matches) != 1:
        raise Refusal(
            f"There is no outline called “{name}”. This series has: {', '.join(outlines) or 'none'}."
        )
    return outlines[matches[0]]


def outlines_of(person: "Person", stack: "Stack") -> dict[str, Mask]:
    from oncodesk.dicom.outlines import outlines_on

    if stack.geometry is None:
        return {}
    files = (instance.dataset() for instance in person.instances if instance.modality in OUTLINE_MODALITIES)
    return outlines_on(stack.series, stack.geometry.grid, files)


def _find_ct(path: Path, series_uid: str | None) -> tuple["Person", "Stack"]:
    from oncodesk.dicom.disc import read_disc, require_images

    disc = read_disc(path)
    require_images(disc, path)
    found = [(p, stack) for p in disc.people for stack in p.stacks if series_uid in (None, stack.uid)]
    if not found:
        raise Refusal(f"{path.name} has no series {series_uid}.")
    usable = [(person, stack) for person, stack in found if stack.series.usable]
    if not usable:
        why = dict.fromkeys(stack.series.problems[0].message for _, stack in found)
        raise Refusal(f"{path.name} has no CT that a model can use. {' '.join(why)}")
    if len(usable) > 1:
        uids = ", ".join(stack.uid for _, stack in usable)
        raise Refusal(f"{path.name} has {len(usable)} CT series. Choose one with --series: {uids}.")
    return usable[0]
