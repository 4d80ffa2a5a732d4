"""NIfTI files, whose axes are x, y, z and whose millimetres are right, anterior, superior."""

import gzip
from pathlib import Path
from typing import Any

import nibabel
import numpy as np
from numpy.typing import NDArray

from oncodesk.imaging.grid import Grid
from oncodesk.imaging.volume import Mask, Volume
from oncodesk.records.problems import Refusal

MAX_VOXELS = 2**31
_MILLIMETRES = {"meter": 1000, "micron": 0.001}
_SWAP_LPS_RAS = np.diag([-1.0, -1.0, 1.0, 1.0])
_SWAP_ZYX_XYZ = np.eye(4)[[2, 1, 0, 3]]


def is_nifti(path: Path) -> bool:
    return path.name.lower().endswith((".nii", ".nii.gz"))


def read_volume(path: Path) -> Volume:
    return Volume(*_read(path))


def read_mask(path: Path) -> Mask:
    voxels, grid = _read(path)
    return Mask(voxels > 0, grid)


def write(image: Volume | Mask, path: Path) -> None:
    if not is_nifti(path):
        raise Refusal(f"{path.name} must end in .nii or .nii.gz.")
    _file(image).to_filename(path)


def compressed(image: Volume | Mask) -> bytes:
    """The content of a .nii.gz file."""
    return gzip.compress(_file(image).to_bytes(), compresslevel=1, mtime=0)


def _file(image: Volume | Mask) -> nibabel.Nifti1Image:
    voxels = image.voxels.astype(np.uint8) if isinstance(image, Mask) else image.voxels
    file = nibabel.Nifti1Image(voxels.T, _SWAP_LPS_RAS @ image.grid.affine @ _SWAP_ZYX_XYZ)
    file.header.set_xyzt_units("mm")
    return file


def _read(path: Path) -> tuple[NDArray[Any], Grid]:
    try:
        file = nibabel.Nifti1Image.from_filename(path)
        if len(file.shape) < 3 or max(file.shape[3:], default=1) > 1:
            raise Refusal(f"{path.name} is not one three-dimensional image: its shape is {file.shape}.")
        if np.prod(file.shape, dtype=float) > MAX_VOXELS:
            raise Refusal(f"{path.name} claims {file.shape} voxels, more than the limit of {MAX_VOXELS:,}.")
        voxels = np.asanyarray(file.dataobj).reshape(file.shape[:3], order="F").T
        scale = _MILLIMETRES.get(file.header.get_xyzt_units()[0], 1)
    except Refusal:
        raise
    except Exception as error:  # nibabel, gzip and zlib each have their own errors for a damaged file
        raise Refusal(f"{path.name} cannot be read as NIfTI: {error}") from error
    return voxels, Grid(
        voxels.shape, np.diag([scale, scale, scale, 1]) @ _SWAP_LPS_RAS @ file.affine @ _SWAP_ZYX_XYZ
    )
