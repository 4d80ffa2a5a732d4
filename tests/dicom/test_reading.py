from datetime import date

import imagecodecs
import numpy as np
import pytest
from pydicom import Dataset, encaps, uid
from scipy.spatial.transform import Rotation

from oncodesk.dicom.disc import read_files
from oncodesk.dicom.files import encoded
from oncodesk.dicom.media import MediaFile
from oncodesk.dicom.synthetic import ct_slices
from oncodesk.imaging.grid import Grid
from oncodesk.imaging.volume import AIR_HU, Volume
from tests.builders import ALPHA, small_scan
from tests.dicom.scans import as_multi_frame, ramp, ramp_slices

DAY = date(2026, 3, 21)
ORIENTATIONS = {
    "head first": (0, 0, 0),
    "feet first": (0, 180, 0),
    "prone": (0, 0, 180),
    "on the side": (0, 0, 90),
    "coronal": (90, 0, 0),
    "sagittal": (90, 0, 90),
    "oblique": (17, -28, 41),
}


def disc_of(files):
    files = [file if isinstance(file, bytes) else encoded(file) for file in files]
    return read_files(
        [MediaFile(f"IM{n}", len(data), lambda data=data: data) for n, data in enumerate(files)]
    )


def stacks(files):
    (person,) = disc_of(files).people
    return person.stacks


def codes(stack):
    return [problem.code for problem in stack.series.problems]


def ramp_error(volume):
    """How far the voxels are from the value that their place in the patient should have."""
    wanted = ramp(volume.grid.to_lps(np.moveaxis(np.indices(volume.grid.shape), 0, -1)))
    return np.abs(volume.voxels - wanted)


@pytest.mark.parametrize("angles", ORIENTATIONS.values(), ids=ORIENTATIONS)
def test_every_voxel_is_where_the_scanner_said(angles):
    affine = Grid.axial((6, 10, 14), (2.5, 0.7, 1.1), (-5, 8, -12)).affine
    affine[:3] = Rotation.from_euler("xyz", angles, degrees=True).as_matrix() @ affine[:3]
    files = ramp_slices(Grid((6, 10, 14), affine))
    for number, file in enumerate(files):
        file.InstanceNumber = (number * 5) % 6
    (stack,) = stacks(files[::-1])
    assert codes(stack) == []
    assert ramp_error(stack.volume()).max() < 0.51
    upright = stack.volume().upright()
    assert ramp_error(upright).max() < 0.51
    assert np.all(np.diag(upright.grid.affine[2::-1, :3]) > 0)


def test_tilt_and_uneven_spacing_are_corrected():
    affine = Grid.axial((16, 40, 20), (1, 1, 1)).affine
    affine[:3, 1] = [0, np.cos(0.3), np.sin(0.3)]
    files = ramp_slices(Grid((16, 40, 20), affine))
    for file in files:
        file.SliceThickness = 4
    (stack,) = stacks([files[i] for i in (0, 1, 2, 3, 4, 7, 11, 15)])
    assert codes(stack) == ["gantry-tilt", "uneven-spacing"]
    assert ramp_error(stack.volume())[:, 10:-10].max() < 1.1


def test_missing_slices_are_reported_and_do_not_shift_the_rest():
    files = ramp_slices(Grid.axial((10, 8, 8), (2, 1, 1)))
    (stack,) = stacks(files[:4] + files[6:])
    assert codes(stack) == ["missing-slices"]
    assert (stack.series.gaps[0].start_mm, stack.series.gaps[0].end_mm) == (6, 12)
    assert ramp_error(stack.volume()).max() < 1.1


def test_a_multi_frame_file_has_a_position_and_a_rescale_for_each_frame():
    (stack,) = stacks([as_multi_frame(ramp_slices(Grid.axial((5, 8, 8), (2, 1, 1)))[::-1])])
    assert stack.series.usable
    assert ramp_error(stack.volume()).max() < 0.51


def test_each_slice_has_its_own_rescale_and_padding_is_air():
    files = ct_slices(Volume(np.full((3, 4, 4), 10), Grid.axial((3, 4, 4), (1, 1, 1))), ALPHA, DAY)
    files[1].RescaleSlope, files[1].RescaleIntercept = 0.25, -100
    files[2].add_new("PixelPaddingValue", "SS", 10)
    assert stacks(files)[0].volume().voxels[:, 0, 0].tolist() == [10, -97.5, AIR_HU]


def test_monochrome1_is_inverted_but_hounsfield_units_never_are():
    files = ct_slices(small_scan(), ALPHA, DAY)
    for file in files:
        file.PhotometricInterpretation = "MONOCHROME1"
    assert np.array_equal(stacks(files)[0].volume().voxels, small_scan().voxels)
    files[0].Modality = "CR"
    assert np.array_equal(stacks(files[:1])[0].volume().voxels[0], -small_scan().voxels[0])


def test_phases_and_a_localiser_in_one_series_are_split_and_duplicates_dropped():
    arterial, venous = (ct_slices(small_scan(seed=seed), ALPHA, DAY) for seed in (1, 2))
    (localiser, *_) = ct_slices(small_scan(), ALPHA, DAY)
    localiser.ImageType = ["ORIGINAL", "PRIMARY", "LOCALIZER"]
    for phase, files in enumerate([arterial, venous, [localiser]]):
        for file in files:
            file.AcquisitionNumber = phase
            file.SeriesInstanceUID = arterial[0].SeriesInstanceUID
            file.FrameOfReferenceUID = arterial[0].FrameOfReferenceUID
    disc = disc_of([*arterial[:6], *venous, *arterial[6:], localiser, venous[3]])
    first, second, third = disc.people[0].stacks
    assert np.array_equal(first.volume().voxels, small_scan(seed=1).voxels)
    assert np.array_equal(second.volume().voxels, small_scan(seed=2).voxels)
    assert codes(third) == ["localiser"]
    assert [(skipped.reason, skipped.is_fault) for skipped in disc.skipped] == [("a duplicate of IM9", False)]


CODECS = {
    uid.JPEGLosslessSV1: lambda pixels: imagecodecs.jpeg8_encode(pixels, lossless=True, bitspersample=16),
    uid.JPEGLSLossless: imagecodecs.jpegls_encode,
    uid.JPEG2000Lossless: lambda pixels: imagecodecs.jpeg2k_encode(
        pixels, codecformat="j2k", reversible=True
    ),
    uid.HTJ2KLossless: lambda pixels: imagecodecs.htj2k_encode(pixels, reversible=True),
}


@pytest.mark.parametrize("syntax", [*CODECS, uid.RLELossless, uid.DeflatedExplicitVRLittleEndian])
def test_compressed_negative_values_come_back_exactly(syntax):
    scan = small_scan((3, 32, 32))
    files = ct_slices(scan, ALPHA, DAY)
    for file, pixels in zip(files, scan.voxels, strict=True):
        if syntax == uid.RLELossless:
            file.compress(syntax)
        elif syntax in CODECS:
            is_jpeg = syntax in (uid.JPEGLosslessSV1, uid.JPEGLSLossless)
            file.PixelData = encaps.encapsulate([CODECS[syntax](pixels.view("u2") if is_jpeg else pixels)])
        file.file_meta.TransferSyntaxUID = syntax
    (stack,) = stacks(files)
    assert codes(stack) == []
    assert np.array_equal(stack.volume().voxels, scan.voxels)


def test_lossy_images_are_marked():
    files = ct_slices(small_scan(), ALPHA, DAY)
    files[4].LossyImageCompression = "01"
    assert codes(stacks(files)[0]) == ["lossy"]


def test_a_file_needs_no_preamble():
    files = [encoded(file)[132:] for file in ct_slices(small_scan(), ALPHA, DAY)]
    assert np.array_equal(stacks(files)[0].volume().voxels, small_scan().voxels)


def test_absurd_sizes_are_refused_before_anything_is_allocated(monkeypatch):
    huge, deflated = ct_slices(small_scan((2, 8, 8)), ALPHA, DAY)
    huge.Rows = huge.Columns = 65_000
    deflated.file_meta.TransferSyntaxUID = uid.DeflatedExplicitVRLittleEndian
    deflated.PixelData = bytes(3 * 2**20)
    monkeypatch.setattr("oncodesk.dicom.files.MAX_INFLATED_BYTES", 2**20)
    assert [skipped.reason for skipped in disc_of([huge, deflated]).skipped] == [
        "damaged: it claims 1 images of 65000 × 65000 pixels",
        "deflated from more than the limit of 1 MiB",
    ]


def test_a_dataset_without_identifiers_is_reported():
    file = ct_slices(small_scan(), ALPHA, DAY)[0]
    bare = Dataset(file)
    del bare.SeriesInstanceUID
    assert disc_of([file]).skipped[0].reason == "damaged or incomplete: it names no series"


def test_a_blank_file_is_a_fault_but_a_viewer_program_is_not():
    assert [skipped.is_fault for skipped in disc_of([b"", bytes(4096), b"MZ program"]).skipped] == [
        True,
        True,
        False,
    ]


def test_an_iodine_map_is_not_stacked_with_slices_in_hounsfield_units():
    files = ct_slices(small_scan(), ALPHA, DAY)
    for file in files[8:]:
        file.RescaleType = "MGML"
    assert [(len(stack.slices), codes(stack)) for stack in stacks(files)] == [
        (8, []),
        (4, ["not-hounsfield"]),
    ]
