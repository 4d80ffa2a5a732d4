from datetime import date

import numpy as np
import pytest

from oncodesk.dicom.anonymising import Anonymiser
from oncodesk.dicom.disc import read_disc
from oncodesk.dicom.elements import item
from oncodesk.dicom.files import encoded, parse
from oncodesk.dicom.outlined_scan import OutlinedScan
from oncodesk.dicom.outlines import outlines_on
from oncodesk.dicom.synthetic import ct_slices
from oncodesk.imaging.grid import Grid
from oncodesk.imaging.measure import size_of, volume_ml
from oncodesk.imaging.volume import Mask
from oncodesk.records.imaging import Lesion, Origin
from tests.builders import ALPHA, ball, small_scan, write_files

FILES = ct_slices(small_scan((24, 32, 32), (1.5, 1.5, 1.5)), ALPHA, date(2026, 3, 21))
for _file in FILES:
    _file.SliceThickness = 4.5


def stack_of(folder, files):
    return read_disc(write_files(folder, files)).people[0].stacks[0]


def written(stack, mask):
    """The segmentation and the structure set."""
    lesion = Lesion(
        series_key="", name="Mass", colour="#ff0000", origin=Origin.DRAWN, accepted=True, size=size_of(mask)
    )
    datasets = OutlinedScan(stack, [(lesion, mask)], lambda dataset: dataset).datasets()
    return [parse(encoded(dataset)) for dataset in datasets[:2]]


def read(stack, dataset, grid=None):
    return outlines_on(stack.series, grid or stack.grid, [dataset]).get("Mass")


def test_a_segmentation_of_an_unevenly_spaced_scan_comes_back_voxel_for_voxel(tmp_path):
    stack = stack_of(tmp_path, [*FILES[:12], *FILES[12::3]])
    two_parts = ball(stack.grid, (0, 0, 2), 4).voxels | ball(stack.grid, (0, 0, 13), 4).voxels
    segmentation, _ = written(stack, Mask(two_parts, stack.grid))
    assert np.array_equal(read(stack, segmentation).on(stack.grid).voxels, two_parts)


def test_a_segmentation_with_thicker_frames_than_the_scan_has_no_stripes(tmp_path):
    coarse, fine = stack_of(tmp_path / "coarse", FILES[::3]), stack_of(tmp_path / "fine", FILES)
    mask = ball(coarse.grid, (0, 0, 0), 10)
    segmentation, _ = written(coarse, mask)
    assert volume_ml(read(fine, segmentation)) == pytest.approx(volume_ml(mask))


def test_frames_of_overlapping_slices_do_not_grow(tmp_path):
    stack = stack_of(tmp_path, FILES)
    mask = ball(stack.grid, (0, 0, 0), 10)
    mask.voxels[np.arange(24) % 4 != 0] = False
    assert np.array_equal(read(stack, written(stack, mask)[0]).on(stack.grid).voxels, mask.voxels)


def test_a_structure_in_another_frame_of_reference_is_not_laid_on_the_scan(tmp_path):
    stack = stack_of(tmp_path, FILES)
    _, structures = written(stack, ball(stack.grid, (0, 0, 0), 10))
    assert read(stack, structures)
    structures.ReferencedFrameOfReferenceSequence.append(item(FrameOfReferenceUID="1.2.3"))
    structures.StructureSetROISequence[0].ReferencedFrameOfReferenceUID = "1.2.3"
    assert read(stack, structures) is None


def test_axial_contours_are_not_filled_on_a_coronal_reformat(tmp_path):
    stack = stack_of(tmp_path, FILES)
    _, structures = written(stack, ball(stack.grid, (0, 0, 0), 10))
    coronal = Grid((32, 24, 32), stack.grid.affine[:, [1, 0, 2, 3]])
    assert read(stack, structures, coronal) is None


def test_only_a_repeated_name_is_numbered_and_no_outline_is_lost(tmp_path):
    stack = stack_of(tmp_path, FILES)
    structures = [written(stack, ball(stack.grid, (0, 0, 0), 10))[1] for _ in range(3)]
    for dataset, name in zip(structures, ["GTV (2)", "GTV", "GTV"], strict=True):
        dataset.StructureSetROISequence[0].ROIName = name
    assert list(outlines_on(stack.series, stack.grid, structures)) == ["GTV (2)", "GTV", "GTV (3)"]


def test_anonymising_an_outline_file_removes_the_name_that_was_typed(tmp_path):
    stack = stack_of(tmp_path, FILES)
    for dataset in written(stack, ball(stack.grid, (0, 0, 0), 10)):
        assert b"Mass" in encoded(dataset)
        assert b"Mass" not in encoded(Anonymiser().clean(dataset))
