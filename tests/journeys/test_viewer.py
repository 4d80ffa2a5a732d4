"""Each tool of the viewer, with real mouse and key events."""

import weakref
from dataclasses import replace

import numpy as np
import pytest
from PySide6.QtCore import QPointF, Qt
from PySide6.QtTest import QTest

from oncodesk.imaging.grid import Grid
from oncodesk.imaging.volume import Volume
from oncodesk.records.imaging import Organ, Origin, Side
from oncodesk_ui.viewer.editor import Outlined
from oncodesk_ui.viewer.tab import ImagingTab
from tests.builders import ALPHA, ball, pdf_pages, write_disc

GRID = Grid.axial((41, 101, 121), (2, 1, 0.8), (-48, -50, -40))
CTRL, SHIFT = Qt.KeyboardModifier.ControlModifier, Qt.KeyboardModifier.ShiftModifier


@pytest.fixture
def reader(user, tmp_path):
    """Looking at a ball of 40 HU and 30 mm, in lung."""
    voxels = np.where(ball(GRID, (0, 0, 0), 15).voxels, 40, -800).astype(np.int16)
    user.import_disc(write_disc(tmp_path / "disc", ALPHA, Volume(voxels, GRID)))
    return user


def at(user, *points, plane="Axial"):
    return [user.view(plane).position_of(point) for point in points]


def volume_ml(user, number=0):
    return user.chart.lesions[number].size.volume_ml


def box(user, corner, opposite, plane="Axial", modifier=Qt.KeyboardModifier.NoModifier):
    user.press("X")
    user.drag(user.view(plane), *at(user, corner, opposite, plane=plane), modifier=modifier)


def test_reading(reader):
    view, scene = reader.view(), reader.scene
    centre = view.position_of((0, 0, 0))
    x_mm, z_mm = (at(reader, (0, 0, 0), p, plane="Coronal") for p in ((20, 0, 0), (0, 0, 20)))
    assert (x_mm[1] - x_mm[0]).manhattanLength() == pytest.approx((z_mm[1] - z_mm[0]).manhattanLength())

    reader.wheel(view, 3)
    reader.press("Down")
    assert scene.cursor_lps[2] == 4
    reader.press("3")
    assert scene.window == (1800, 400)
    reader.drag(view, centre, centre + QPointF(60, -40))
    assert scene.window.width > 1800 and scene.window.level < 400
    assert view.value_under_pointer() == 40

    scale = view.pixels_per_mm
    reader.drag(view, centre, centre + QPointF(0, -50), button=Qt.MouseButton.RightButton)
    assert view.pixels_per_mm > 1.3 * scale
    reader.wheel(view, -1, CTRL)
    before = view.position_of((0, 0, 0))
    reader.drag(view, centre, centre + QPointF(30, 20), button=Qt.MouseButton.MiddleButton)
    assert (view.position_of((0, 0, 0)) - before - QPointF(30, 20)).manhattanLength() < 2
    reader.press("F")
    assert view.pixels_per_mm == scale

    reader.hover(view, view.position_of((20, -30, 0)), SHIFT)
    assert scene.cursor_lps == pytest.approx((20, -30, 4), abs=0.5)
    reader.double_click_at(reader.view("Coronal"), QPointF(50, 80))
    assert (
        "Coronal view" in [w.accessibleName() for w in reader.all(type(view))]
        and len(reader.all(type(view))) == 1
    )
    reader.click("Three planes")
    assert len(reader.all(type(view))) == 3
    reader.press("?")
    assert "Maximise a view" in reader.reads
    reader.look("keys")


def test_closing_the_patient_frees_the_scan(reader):
    box(reader, (-10, -10, 0), (10, 10, 0))
    voxels = weakref.ref(reader.scene.volume)
    reader.press("Ctrl+F")
    assert voxels() is None


def test_cine_and_slab(reader):
    def brightness():
        return reader.view().grab().toImage().pixelColor(reader.view().position_of((4, 4, 0)).toPoint()).red()

    reader.scroll_to((0, 0, 20))
    thin = brightness()
    reader.choose("Slab", "MIP 20 mm")
    assert brightness() > thin + 100
    reader.press("Space")
    QTest.qWait(300)
    reader.press("Space")
    assert reader.scene.cursor_lps[2] < 20


@pytest.mark.parametrize(("plane", "thickness"), [("Axial", 2), ("Coronal", 1), ("Sagittal", 0.8)])
def test_painting_in_each_plane(reader, plane, thickness):
    def point(a, b):
        return {"Axial": (a, b, 0), "Coronal": (a, 0, b), "Sagittal": (0, a, b)}[plane]

    def area_mm2():
        return volume_ml(reader) * 1000 / thickness

    view = reader.view(plane)
    reader.press("B")
    reader.press("]")
    reader.drag(view, *at(reader, point(-20, 20), point(0, 20), point(20, 20), plane=plane))
    stroke = area_mm2()
    assert stroke == pytest.approx(40 * 15 + np.pi * 7.5**2, rel=0.08)
    assert reader.chart.lesions[0].size.centroid_lps == pytest.approx(point(0, 20), abs=0.7)
    reader.press("E")
    reader.drag(view, *at(reader, point(0, 0), point(0, 38), plane=plane))
    assert stroke - area_mm2() == pytest.approx(15 * 15, rel=0.12)
    reader.press("Ctrl+Z")
    assert area_mm2() == stroke

    reader.press("P")
    for corner in at(reader, point(-30, -31), point(30, -31), point(-30, -1), plane=plane):
        reader.click_at(view, corner)
    reader.press("Return")
    assert area_mm2() - stroke == pytest.approx(60 * 30 / 2, rel=0.08)
    box(reader, point(-35, -35), point(35, 5), plane, CTRL)
    assert area_mm2() == stroke


def test_closing_a_polygon_does_not_bring_back_a_deleted_lesion(reader):
    box(reader, (20, -10, 0), (40, 10, 0))
    reader.press("P")
    for corner in at(reader, (-40, -10, 0), (-20, -10, 0), (-20, 10, 0)):
        reader.click_at(reader.view(), corner)
    reader.press("Delete")
    reader.press("Return")
    (lesion,) = reader.chart.lesions
    assert lesion.size.long_axis_mm < 35


def test_a_lone_coronal_image_takes_a_ruler_but_gets_no_invented_volume(user, tmp_path):
    coronal = Grid((1, 41, 121), GRID.affine[:, [1, 0, 2, 3]])
    user.import_disc(write_disc(tmp_path / "disc", ALPHA, Volume(np.zeros(coronal.shape, np.int16), coronal)))
    corners = (-15, -50, -20), (15, -50, 20)
    box(user, *corners, plane="Coronal")
    user.press("R")
    user.drag(user.view("Coronal"), *at(user, *corners, plane="Coronal"))
    assert (len(user.chart.lesions), len(user.chart.marks)) == (0, 1)


def test_shaping_and_unlimited_undo(reader):
    volumes = []

    def step(action):
        action()
        volumes.append(volume_ml(reader))
        return volumes[-1]

    reader.press("X")
    reader.choose("HU range", "Solid")
    assert step(lambda: box(reader, (-30, -30, 0), (30, 30, 0))) == pytest.approx(
        np.pi * 15**2 * 2 / 1000, rel=0.03
    )
    assert reader.chart.lesions[0].mean_hu == 40
    reader.choose("HU range", "Any HU")
    reader.scroll_to((0, 0, 10))
    step(lambda: box(reader, (-10, -10, 10), (10, 10, 10)))
    filled = step(lambda: reader.click("Fill between slices"))
    assert filled > 2.5 * volumes[1]
    assert step(lambda: box(reader, (30, 30, 10), (40, 40, 10))) > filled
    assert step(lambda: reader.click("Keep the largest part")) == filled
    assert step(lambda: reader.click("Grow by 1.0 mm")) > filled
    assert step(lambda: reader.click("Shrink by 1.0 mm")) == pytest.approx(filled, rel=0.03)
    assert step(lambda: reader.click("Smooth")) == pytest.approx(filled, rel=0.03)

    for expected in volumes[-2::-1]:
        reader.press("Ctrl+Z")
        assert volume_ml(reader) == expected
    reader.press("Ctrl+Z")
    assert reader.chart.lesions == ()
    for expected in volumes:
        reader.press("Ctrl+Y")
        assert volume_ml(reader) == expected


def test_strokes_faster_than_the_store_are_all_kept(reader):
    reader.press("B")
    view = reader.view()
    for position in at(reader, *((x, 30, 0) for x in range(-36, 37, 12))):
        QTest.mouseClick(view, Qt.MouseButton.LeftButton, pos=position.toPoint())
    reader.settle()
    assert volume_ml(reader) == pytest.approx(7 * np.pi * 25 * 2 / 1000, rel=0.06)


def test_several_named_lesions_survive_reopening(reader):
    box(reader, (-30, -30, 0), (-20, -20, 0))
    reader.type("Lesion name", "Upper <b>one</b>")
    reader.click("New lesion")
    box(reader, (20, 20, 0), (40, 40, 0))
    reader.choose("Organ", "Lymph node")
    reader.click_row("Lesions", 0)
    reader.press("Delete")
    assert len(reader.chart.lesions) == 1
    reader.press("Ctrl+Z")
    rows = sorted(reader.rows("Lesions"))
    reader.open_patient(ALPHA.id)
    reader.tab("Imaging")
    assert sorted(reader.rows("Lesions")) == rows
    assert [row.split("\n")[0] for row in rows] == ["Lesion 1, lymph node", "Upper <b>one</b>, lung"]
    assert len({lesion.colour for lesion in reader.chart.lesions}) == 2


def test_clicks_make_refine_and_accept_an_outline(reader):
    reader.press("A")
    reader.drag(reader.view(), *at(reader, (-15, 0, 0), (15, 0, 0)))
    whole = volume_ml(reader)
    assert whole == pytest.approx(4 / 3 * np.pi * 1.5**3, rel=0.35)
    reader.click_at(reader.view(), *at(reader, (11, 0, 0)), CTRL)
    assert volume_ml(reader) < whole and not reader.chart.lesions[0].accepted
    reader.press("Return")
    assert reader.chart.lesions[0].accepted


def test_measurements_are_editable_kept_and_printed(reader, tmp_path):
    def reading(row):
        return [
            float(word) for word in reader.rows("Lesions")[row].split("\n")[0].split() if word[0].isdigit()
        ]

    view = reader.view()
    reader.press("R")
    reader.drag(view, *at(reader, (-30, -40, 0), (0, 0, 0)))
    assert reading(0) == pytest.approx([50], abs=0.4)
    reader.drag(view, *at(reader, (0, 0, 0), (10, -40, 0)))
    assert reading(0) == pytest.approx([40], abs=0.4)
    reader.press("D")
    reader.drag(view, *at(reader, (-15, 0, 0), (15, 0, 0)))
    reader.drag(view, *at(reader, (0, 7.5, 0), (0, 15, 0)))
    assert reading(1) == pytest.approx([30, 22.5], abs=0.4)
    reader.press("K")
    reader.press("O")
    reader.drag(reader.view("Coronal"), *at(reader, (-8, 0, -8), (8, 0, 8), plane="Coronal"))
    assert reader.rows("Lesions")[3].startswith("40 ± 0 HU")
    reader.look("measuring")

    rows = reader.rows("Lesions")
    reader.open_patient(ALPHA.id)
    reader.tab("Imaging")
    assert reader.rows("Lesions") == rows
    last_page = pdf_pages(reader.save_report(tmp_path / "report.pdf"))[-1]
    assert "Key images" in last_page and rows[0].split("\n")[0] in last_page


def test_a_change_made_before_the_outline_is_measured_keeps_its_site(reader, monkeypatch):
    monkeypatch.setattr("oncodesk.workflows.outlining.side_of", lambda *_: Side.LEFT)
    monkeypatch.setattr("oncodesk.workflows.outlining.borders_on_lung", lambda *_: False)
    editor = reader.all(ImagingTab)[0].editor
    lesion, mask = editor.blank(Origin.AUTOMATIC).lesion, ball(GRID, (0, 0, 0), 15)
    editor.put(Outlined(lesion, mask))
    editor.put(Outlined(replace(lesion, accepted=True), mask))
    reader.settle()
    assert [(x.side, x.organ, x.accepted) for x in reader.chart.lesions] == [(Side.LEFT, Organ.OTHER, True)]
