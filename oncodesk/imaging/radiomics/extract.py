"""From an image and an outline to named features."""

import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np

from oncodesk.imaging.radiomics import directional, extents, intensity, morphology, spatial
from oncodesk.imaging.radiomics.cooccurrence import cooccurrence
from oncodesk.imaging.radiomics.diagnostics import diagnostics
from oncodesk.imaging.radiomics.region import Features, Region
from oncodesk.imaging.radiomics.settings import Dimensions, Settings
from oncodesk.imaging.radiomics.tone_difference import tone_difference
from oncodesk.imaging.volume import Mask, Volume

_THREADS = min(os.cpu_count() or 1, 4)
_FEW_VOXELS = 10_000
"""Up to here, threads would spend more on waiting for each other than they save."""

_WHOLE: dict[str, Callable[[Region], Features]] = {
    "diagnostics": diagnostics,
    "morph": morphology.morphology,
    "autocorrelation": spatial.autocorrelation,
    "loc": spatial.peaks,
    "stat": intensity.statistics,
    "ih": intensity.histogram,
    "ivh": intensity.volume_histogram,
    "outline": morphology.outline,
    "directional": directional.directional,
    "gradient": directional.gradient_cooccurrence,
}
_TEXTURES: dict[str, Callable[[Region, Dimensions], Features]] = {
    "cm": cooccurrence,
    "rlm": extents.run_lengths,
    "szm": extents.zone_sizes,
    "dzm": extents.zone_distances,
    "ngt": tone_difference,
    "ngl": extents.dependence,
}


def extract(image: Volume, mask: Mask, settings: Settings) -> Features:
    """A feature that this outline leaves undefined, such as the flatness of one voxel, is NaN."""
    region = Region.of(image, mask, settings)
    measure = partial(_family, region)
    with ThreadPoolExecutor(_THREADS) as pool:
        families = list((pool.map if len(region.values) > _FEW_VOXELS else map)(measure, settings.families))
    found = (item for family in families for item in family.items())
    return {name: float(value) if abs(value) != np.inf else np.nan for name, value in found}


def _family(region: Region, family: str) -> Features:
    with np.errstate(divide="ignore", invalid="ignore"):
        if family in _WHOLE:
            return _WHOLE[family](region)
        parts = (_TEXTURES[family](region, dimensions) for dimensions in region.settings.dimensions)
        return {name: value for part in parts for name, value in part.items()}
