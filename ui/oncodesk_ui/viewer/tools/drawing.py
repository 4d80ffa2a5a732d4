"""Outlining by hand."""

from dataclasses import replace

import numpy as np
from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QMouseEvent, QPainter

from oncodesk.imaging import editing
from oncodesk.imaging.grid import Floats
from oncodesk.imaging.volume import Mask
from oncodesk.records.imaging import Origin
from oncodesk_ui.viewer.editor import Outlined
from oncodesk_ui.viewer.painting import MEASURE, TEXT, pen
from oncodesk_ui.viewer.tools.base import Tool, Toolbox
from oncodesk_ui.viewer.view import SliceView


class _Painting(Tool):
    """Adds a shape to the selected lesion, or to a new one. With Ctrl it takes the shape away."""

    erases = False
    _outlined: Outlined | None = None

    def begin(self, keys: Qt.KeyboardModifier) -> None:
        self._erasing = self.erases or bool(keys & Qt.KeyboardModifier.ControlModifier)
        selected = self.editor.selected
        self._outlined = (
            selected
            if isinstance(selected, Outlined)
            else None
            if self._erasing
            else self.editor.blank(Origin.DRAWN)
        )
        if self._outlined is None:
            self.box.said.emit("Select the lesion to erase from.", "info")

    def apply(self, stencil: Mask) -> None:
        if self._outlined:
            scene, (lesion, mask) = self.editor.scene, self._outlined
            if self.box.hu_range:
                stencil = editing.within_range(stencil, scene.volume, *self.box.hu_range)
            self._outlined = Outlined(
                lesion,
                editing.erase(mask, stencil) if self._erasing else editing.add(mask, stencil, scene.grid),
            )
            # Until it is measured again, the old axes would be drawn on the new shape.
            self.editor.preview(Outlined(replace(lesion, size=None), self._outlined.mask))

    def end(self) -> None:
        if self._outlined and (self._outlined.lesion.size or not self._outlined.mask.is_empty):
            self.editor.put(Outlined(self._outlined.lesion.redrawn(), self._outlined.mask.tight()))
        else:
            self.editor.abandon()
        self._outlined = None


class Brush(_Painting):
    name, icon, key = "Brush", "brush", "B"
    hint = "Paint on the selected lesion, or start a new one. [ and ] change the size."

    def press(self, view: SliceView, event: QMouseEvent) -> None:
        self.begin(event.modifiers())
        self._last = view.index_at(event.position())
        self.drag(view, event)

    def drag(self, view: SliceView, event: QMouseEvent) -> None:
        if self._outlined:
            start, self._last = self._last, view.index_at(event.position())
            self.apply(
                editing.stroke(view.scene.grid, view.plane.axis, start, self._last, self.box.brush_mm / 2)
            )

    def release(self, view: SliceView, event: QMouseEvent) -> None:
        self.end()

    def paint(self, view: SliceView, painter: QPainter) -> None:
        if view.pointer is not None:
            radius = self.box.brush_mm / 2 * view.pixels_per_mm
            painter.setPen(pen(MEASURE, 1, Qt.PenStyle.DashLine if self.erases else Qt.PenStyle.SolidLine))
            painter.drawEllipse(view.pointer, radius, radius)


class Eraser(Brush):
    name, icon, key = "Eraser", "eraser", "E"
    hint = "Erase from the selected lesion. [ and ] change the size."
    erases = True


class Polygon(_Painting):
    name, icon, key = "Polygon", "vector-polygon", "P"
    hint = "Click each corner; double-click or Enter closes it. Start with Ctrl to cut away."

    def __init__(self, box: Toolbox) -> None:
        super().__init__(box)
        self._corners: list[Floats] = []
        self._on: tuple[SliceView, int] | None = None

    def press(self, view: SliceView, event: QMouseEvent) -> None:
        if self._on != (here := (view, view.scene.slice_index(view.plane))):
            self._on, self._corners, self._keys = here, [], event.modifiers()
        self._corners.append(view.index_at(event.position()))

    def double_click(self, view: SliceView, event: QMouseEvent) -> None:
        self.finish()

    def finish(self) -> None:
        if self._on and len(self._corners) >= 3:
            # Only now: the lesion may have been undone or deleted since the first corner.
            self.begin(self._keys)
            self.apply(
                editing.polygon(self.editor.scene.grid, self._on[0].plane.axis, np.array(self._corners))
            )
            self.end()
            self._on = None

    def paint(self, view: SliceView, painter: QPainter) -> None:
        if self._on == (view, view.scene.slice_index(view.plane)):
            corners = [view.position_of(view.scene.grid.to_lps(corner)) for corner in self._corners]
            painter.setPen(pen(MEASURE))
            painter.drawPolyline([*corners, *([] if view.pointer is None else [view.pointer])])


class Box(_Painting):
    name, icon, key = "Box", "vector-rectangle", "X"
    hint = "Drag a box. With an HU range, it takes only that tissue. Ctrl cuts away."

    _shape: tuple[SliceView, QRectF] | None = None

    def drag(self, view: SliceView, event: QMouseEvent) -> None:
        self._shape = view, QRectF(self.pressed_at, event.position()).normalized()

    def release(self, view: SliceView, event: QMouseEvent) -> None:
        self._shape = None
        if self.has_dragged(event):
            self.begin(event.modifiers())
            self.apply(
                editing.rectangle(
                    view.scene.grid,
                    view.plane.axis,
                    view.index_at(self.pressed_at),
                    view.index_at(event.position()),
                )
            )
            self.end()

    def paint(self, view: SliceView, painter: QPainter) -> None:
        if self._shape and self._shape[0] is view:
            painter.setPen(pen(TEXT, 1, Qt.PenStyle.DashLine))
            painter.drawRect(self._shape[1])
