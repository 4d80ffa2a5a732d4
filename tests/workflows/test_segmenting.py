"""The bundled outline pack, on made-up lesions and on real discs that it was not trained on."""

import numpy as np
import pytest

from oncodesk.imaging.measure import centroid_lps, dice, size_of, volume_ml
from oncodesk.imaging.volume import Volume
from oncodesk.records.problems import Refusal
from oncodesk.workflows.images import read_disc_outline, read_image
from oncodesk.workflows.segmenting import segment
from tests.lung_phantoms import distances, lesion, reoriented

CENTRE = (0, 0, 0)


def covers(mask, point):
    return (
        mask.grid.contains(point)
        and mask.voxels[tuple(np.floor(mask.grid.to_index(point) + 0.5).astype(int))]
    )


@pytest.mark.parametrize(
    ("diameter", "spacing"), [(6, (0.6, 0.7, 0.7)), (20, (2, 1, 1)), (40, (5, 1, 1)), (120, (3, 2, 2))]
)
def test_one_click_off_centre_finds_a_lesion_of_any_size(diameter, spacing):
    case = lesion(diameter, spacing=spacing, room_mm=25)

    mask = segment(case.image, [(diameter / 4, 0, 0)])

    assert mask.grid.offset_in(case.image.grid) is not None
    assert dice(mask, case.mask) > 0.7
    assert size_of(mask).long_axis_mm == pytest.approx(diameter, rel=0.15, abs=2)


def test_a_tumour_on_the_chest_wall_stops_at_the_wall():
    case = lesion(24, room_mm=30)
    case.image.voxels[..., -34:] = 40
    assert dice(segment(case.image, [CENTRE]), case.mask) > 0.7


def test_a_dragged_diameter_serves_as_well():
    case = lesion(30, room_mm=25)
    assert dice(segment(case.image, [], diameter=((-15, 0, 0), (15, 0, 0))), case.mask) > 0.8


def test_the_outline_lies_in_the_same_place_however_the_image_is_stored():
    image = lesion(room_mm=25).image
    image = image.cropped(image.grid.box_around([(-12, -30, -20), (30, 14, 30)]))
    assert dice(segment(reoriented(image), [CENTRE]), segment(image, [CENTRE])) > 0.99


def test_further_clicks_add_and_cut_back():
    case, neighbour, lobe = lesion(20, room_mm=30), (24, 0, 0), (-7, 0, 0)
    voxels = np.where(distances(case.image.grid, neighbour) < 6, 30, case.image.voxels)
    image = Volume(voxels, case.image.grid)

    first = segment(image, [CENTRE])
    added, cut = segment(image, [CENTRE, neighbour]), segment(image, [CENTRE], [lobe])

    assert covers(first, lobe) and not covers(first, neighbour)
    assert covers(added, neighbour) and volume_ml(added) > volume_ml(first) + 0.3
    assert not covers(cut, lobe) and covers(cut, CENTRE) and volume_ml(cut) < volume_ml(first)


@pytest.mark.parametrize(
    ("include", "cause"), [([(30, 30, 30)], "No tumour was found"), ([(500, 0, 0)], "outside"), ([], "Click")]
)
def test_a_click_on_nothing_is_refused(include, cause):
    with pytest.raises(Refusal, match=cause):
        segment(lesion(10, room_mm=45).image, include)


def test_an_outline_of_clear_lung_is_refused_until_the_user_insists(monkeypatch):
    clear = lesion(4, hu=-850)
    monkeypatch.setattr("oncodesk.workflows.segmenting.outline", lambda *_: clear.mask)
    with pytest.raises(Refusal, match="No tumour"):
        segment(clear.image, [(0, 0, 0)])
    assert segment(clear.image, [(0, 0, 0), (1, 0, 0)]) is clear.mask


@pytest.mark.parametrize("disc", ["lung-pat2", "lung1-001", "ibsi-ct"])
def test_real_tumours_on_whole_scans(data, disc):
    """A floor against regressions: the pack reaches about 0.7 on these radiotherapy outlines."""
    path = data / "dicom" / f"{disc}.zip"
    drawn = read_disc_outline(path, "GTV-1")
    assert dice(segment(read_image(path), [centroid_lps(drawn)]), drawn) > 0.6
