"""Real discs, against figures that other software measured."""

import json
import zipfile
from collections import defaultdict

import numpy as np
import pytest

from oncodesk.dicom.disc import read_disc
from oncodesk.dicom.instance import read_instance
from oncodesk.dicom.pixels import real_frames
from oncodesk.workflows.inspecting import inspect


@pytest.mark.parametrize("name", ["ibsi-ct", "lung1-001", "lung-pat2", "philips-cd", "ge-tilt-uneven"])
def test_series_and_outlines_are_as_expected(data, name):
    found = {series["uid"]: series for series in inspect(data / "dicom" / f"{name}.zip")["series"]}
    for expected in json.loads((data / "dicom" / "expected.json").read_text())[name]:
        series = found[expected["uid"]]
        assert series["usable"]
        assert series["patient_id"] == expected["patient_id"]
        assert list(series["shape_zyx"]) == expected["shape_zyx"]
        assert series["spacing_zyx_mm"] == pytest.approx(expected["spacing_zyx_mm"], abs=0.01)
        assert series["hu_mean"] == pytest.approx(expected["hu_mean"], abs=0.01)
        rois = {roi["name"]: roi for roi in series["rois"]}
        for roi in expected.get("rois", []):
            assert rois[roi["name"]]["volume_ml"] == pytest.approx(roi["volume_ml"], rel=0.005)
            assert rois[roi["name"]]["centroid_lps_mm"] == pytest.approx(roi["centroid_lps_mm"], abs=0.2)


def test_a_tilted_uneven_scan_keeps_its_ends_where_the_scanner_put_them(data):
    (expected,) = json.loads((data / "dicom" / "expected.json").read_text())["ge-tilt-uneven"]
    (stack,) = read_disc(data / "dicom" / "ge-tilt-uneven.zip").people[0].stacks
    grid = stack.geometry.grid
    assert grid.to_index(expected["first_position_lps_mm"])[0] == pytest.approx(0, abs=0.01)
    assert grid.to_index(expected["last_position_lps_mm"])[0] == pytest.approx(grid.shape[0] - 1, abs=0.01)
    assert {problem.code for problem in stack.series.problems} == {"gantry-tilt", "uneven-spacing"}


def test_every_lossless_encoding_of_one_image_gives_the_same_pixels(data):
    encodings = defaultdict(list)
    with zipfile.ZipFile(data / "dicom" / "transfer-syntaxes.zip") as archive:
        for name in archive.namelist():
            instance = read_instance(name, archive.read(name))
            pixels = real_frames(instance) if instance.frames else None
            if pixels and not instance.lossy:
                encodings[instance.uid].append(pixels)
    most = max(encodings.values(), key=len)
    assert len(most) >= 5
    assert all(np.array_equal(most[0], other) for other in most)


def test_names_are_read_in_their_own_scripts(data):
    names = " ".join(person.identity.name for person in read_disc(data / "dicom" / "charsets.zip").people)
    for part in ("Buc^Jérôme", "Διονυσιος", "山田^太郎", "홍^길동", "王^小东", "قباني^لنزار"):
        assert part in names


def test_segmentations_are_found_on_their_images(data):
    series = inspect(data / "dicom" / "seg-small.zip")["series"]
    volumes = [roi["volume_ml"] for one in series for roi in one["rois"]]
    assert len(volumes) >= 3
    assert min(volumes) > 0
