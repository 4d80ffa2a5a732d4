"""Radiomics beside pictologics and PyRadiomics.

Every engine gets the same arrays, already resampled, and bins them by 25 HU from the same edge. It computes
the families that all share: shape, statistics, co-occurrence, run length, size zone, tone difference and
dependence, in 3D. One feature of each family is compared.
"""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks import scans
from benchmarks.bench import Bench
from benchmarks.clock import Clock
from benchmarks.peers import GENERAL, PICTOLOGICS
from benchmarks.product import oncodesk
from benchmarks.table import CALL, COMMAND, Row, compared

_BIN_HU = 25


def rows(bench: Bench) -> Iterator[Row]:
    for size, file in _lesions(bench):
        peers = {
            "pictologics": bench.side(extract, "pictologics", file, peer=PICTOLOGICS),
            "PyRadiomics": bench.side(extract, "PyRadiomics", file, peer=GENERAL),
        }
        yield from compared(size, CALL, bench.side(extract, "OncoDesk", file), peers, within=1e-4)
    yield from compared(
        f"156 mL, {scans.USUAL.size}", COMMAND, bench.side(command, scans.disc(bench, scans.USUAL))
    )


def _lesions(bench: Bench) -> Iterator[tuple[str, Path]]:
    from oncodesk.imaging import nifti
    from oncodesk.imaging.grid import Grid
    from oncodesk.imaging.measure import volume_ml
    from oncodesk.imaging.resample import axial_grid_over
    from oncodesk.imaging.volume import Mask, Volume

    def crop(case: str) -> tuple[Volume, Mask]:
        crops = np.load(bench.data / "images/nsclc-radiogenomics/part-00.npz")
        grid = Grid.axial(crops[f"{case}_ct"].shape, (1, 1, 1))
        return Volume(crops[f"{case}_ct"], grid), Mask(crops[f"{case}_mask"] > 0, grid)

    phantom = (
        nifti.read_volume(bench.data / "ibsi/ct-image.nii.gz"),
        nifti.read_mask(bench.data / "ibsi/ct-mask.nii.gz"),
    )
    lesions = [(crop("case-011"), ""), (crop("case-009"), ""), (phantom, ""), (crop("case-057"), " †")]
    for number, ((image, mask), mark) in enumerate(lesions):
        tight, file = mask.tight(), bench.scratch / f"lesion-{number}.npz"
        grid = axial_grid_over(tight.within(image.grid, margin_mm=6).grid.corners_lps(), np.ones(3))
        voxels, inside = image.on(grid).voxels.round().astype(float), tight.on(grid).voxels
        # PyRadiomics starts its bins at a multiple of their width, and the others at the lowest value.
        np.savez(file, image=voxels - voxels[inside].min() % _BIN_HU, mask=inside)
        yield f"{volume_ml(mask):.0f} mL at 1 mm{mark}", file


def extract(clock: Clock, engine: str, file: str) -> None:
    (work, names), arrays = _ENGINES[engine], dict(np.load(file))
    clock.time("Radiomics", lambda: work(**arrays), lambda found: [found[name] for name in names.split()])


def command(clock: Clock, disc: str) -> None:
    clock.time(
        "Radiomics, every family", lambda: oncodesk("radiomics", disc, "--roi", scans.OUTLINE), repeats=1
    )


def _oncodesk(image: Any, mask: Any) -> Any:
    from oncodesk.imaging.grid import Grid
    from oncodesk.imaging.radiomics.extract import extract
    from oncodesk.imaging.radiomics.settings import BinWidth, Settings
    from oncodesk.imaging.volume import Mask, Volume

    grid, families = (
        Grid.axial(image.shape, (1, 1, 1)),
        ("morph", "stat", "ih", "cm", "rlm", "szm", "ngt", "ngl"),
    )
    return extract(
        Volume(image, grid), Mask(mask, grid), Settings(binning=BinWidth(_BIN_HU), families=families)
    )


def _pictologics(image: Any, mask: Any) -> Any:
    os.environ["PICTOLOGICS_DISABLE_WARMUP"] = "1"  # or it would load the kernels of every other family too
    from pictologics import Image, RadiomicsPipeline

    families = ["morphology", "intensity", "histogram", "glcm", "glrlm", "glszm", "ngtdm", "ngldm"]
    bins = {"method": "FBS", "bin_width": _BIN_HU, "min_val": float(image[mask].min())}
    steps = [
        {"step": "discretise", "params": bins},
        {"step": "extract_features", "params": {"families": families}},
    ]
    pipeline = RadiomicsPipeline(load_standard=False).add_config("shared", steps)
    scan, outline = (Image(each.T, (1, 1, 1), (0, 0, 0)) for each in (image, mask.astype(np.uint8)))
    found = pipeline.run(scan, outline, config_names=["shared"])["shared"]
    return {name.rpartition("_")[2]: value for name, value in found.items()}


def _pyradiomics(image: Any, mask: Any) -> Any:
    import SimpleITK
    from radiomics.featureextractor import RadiomicsFeatureExtractor

    scan, outline = (SimpleITK.GetImageFromArray(each) for each in (image, mask.astype(np.uint8)))
    extractor = RadiomicsFeatureExtractor(
        binWidth=_BIN_HU, additionalInfo=False, weightingNorm="no_weighting"
    )
    return {name.removeprefix("original_"): value for name, value in extractor.execute(scan, outline).items()}


_ENGINES = {
    "OncoDesk": (
        _oncodesk,
        "morph_vol_approx stat_var ih_entropy cm_contrast_3D_comb rlm_sre_3D_comb szm_sze_3D ngt_busyness_3D "
        "ngl_lde_3D",
    ),
    "pictologics": (_pictologics, "YEKZ ECT3 TLU2 ACUI 22OV P001 NQ30 SODN"),
    "PyRadiomics": (
        _pyradiomics,
        "shape_VoxelVolume firstorder_Variance firstorder_Entropy glcm_Contrast glrlm_ShortRunEmphasis "
        "glszm_SmallAreaEmphasis ngtdm_Busyness gldm_SmallDependenceEmphasis",
    ),
}
