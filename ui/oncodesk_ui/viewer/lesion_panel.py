"""The lesions and measurements of the scan on view, and outlines that could join them."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QLayout, QListWidgetItem, QMenu, QWidget

from oncodesk.imaging import editing, marks, measure
from oncodesk.imaging.display import PLANES
from oncodesk.imaging.site import side_of
from oncodesk.imaging.volume import Mask
from oncodesk.records.imaging import Category, Finding, Lesion, Organ, Origin, Role, Side
from oncodesk.report import summary
from oncodesk.workflows import outlining
from oncodesk.workflows.images import read_outline_on
from oncodesk_ui.kit import theme
from oncodesk_ui.kit.sheet import choose_path
from oncodesk_ui.kit.tasks import tasks
from oncodesk_ui.kit.widgets import (
    Action,
    Chooser,
    Note,
    Slot,
    button,
    column,
    form,
    label,
    line_edit,
    list_box,
    named,
    row,
    scrolling,
    tool_button,
)
from oncodesk_ui.patient.state import OpenChart
from oncodesk_ui.viewer.editor import Editor, Outlined

_DETAILS: dict[str, tuple[str, Any]] = {
    "organ": ("Organ", Organ),
    "side": ("Side", Side),
    "role": ("Role", Role),
    "category": ("RECIST", Category),
    "finding": ("On this scan", Finding),
}
_MOST_LISTED_ROWS = 4
_LARGE_MM = 50


class LesionPanel(QWidget):
    outline_requested = Signal()
    find_requested = Signal(object)
    """With a lesion of an earlier scan."""

    def __init__(self, open_chart: OpenChart, editor: Editor, active_axis: Callable[[], int]) -> None:
        super().__init__()
        self._open, self._editor, self._scene, self._active_axis = (
            open_chart,
            editor,
            editor.scene,
            active_axis,
        )
        self._keys: list[str] = []
        self._on_disc: dict[str, tuple[Mask, float]] = {}
        self._list = list_box("Lesions")
        self._list.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self._list.itemClicked.connect(self._go_to)
        self._list.itemActivated.connect(self._go_to)
        self._empty = label(
            "None yet. Click a lung lesion with the wand (A), or draw one with the brush (B).", "muted", True
        )
        if not self._scene.can_be_outlined:
            self._empty.setText("This image can be measured with the ruler (R), but not outlined.")
        self._offers = Slot()
        self._offered: object = None
        new = button("New", self._new, "quiet", "plus")
        new.setAccessibleName("New lesion")
        new.setEnabled(open_chart.can_edit and self._scene.can_be_outlined)
        from_file = button(
            "Use a NIfTI mask…", lambda: choose_path(self, "Use a mask", self._read_mask), "link"
        )
        from_file.setEnabled(open_chart.can_edit and self._scene.can_be_outlined)
        self._details = self._details_form()
        self.setLayout(
            column(
                scrolling(
                    column(
                        row(label("Lesions", "heading"), None, new),
                        self._list,
                        self._empty,
                        self._details,
                        self._offers,
                        row(from_file, None),
                        None,
                        margin=10,
                    )
                )
            )
        )
        self._scene.contents_changed.connect(self.refresh)
        session, chart, series = open_chart.session, open_chart.chart, self._scene.series

        def read_disc() -> dict[str, tuple[Mask, float]]:
            return {
                name: (mask, measure.volume_ml(mask))
                for name, mask in outlining.disc_outlines(session, chart, series).items()
            }

        tasks().run(self, read_disc, self._found_on_disc, editor.failed.emit)
        self.refresh()

    def _details_form(self) -> QWidget:
        self._name, self._facts = line_edit("Lesion name"), label(look="muted", wrap=True)
        self._name.editingFinished.connect(self._rename)
        self._choosers = {
            field: Chooser(caption, named(options), partial(self._set_detail, field))
            for field, (caption, options) in _DETAILS.items()
        }
        accept = button("Accept", lambda: self._change(accepted=True), "primary")
        accept.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self._unaccepted, self._other_side = Note(extra=accept), Note()
        self._colour, colours = tool_button("circle", "Colour", lambda: None), QMenu(self)
        for name, colour in outlining.COLOURS.items():
            colours.addAction(
                theme.icon("circle", colour), name, lambda colour=colour: self._change(colour=colour)
            )
        self._colour.setMenu(colours)
        self._colour.setPopupMode(self._colour.ToolButtonPopupMode.InstantPopup)
        grid, step = self._scene.grid, editing.step_mm(self._scene.grid)
        reshape = self._editor.reshape
        shaping = row(
            tool_button(
                "arrow-expand-vertical",
                "Fill between slices",
                lambda: reshape(partial(editing.fill_between, axis=self._active_axis())),
            ),
            tool_button(
                "circle-multiple-outline", "Keep the largest part", lambda: reshape(editing.keep_largest)
            ),
            tool_button(
                "arrow-expand-all",
                f"Grow by {step:.1f} mm",
                lambda: reshape(lambda mask: editing.grow(mask, grid, step)),
            ),
            tool_button(
                "arrow-collapse-all",
                f"Shrink by {step:.1f} mm",
                lambda: reshape(lambda mask: editing.grow(mask, grid, -step)),
            ),
            tool_button("blur", "Smooth", lambda: reshape(lambda mask: editing.smooth(mask, grid))),
            None,
            tool_button(
                "trash-can-outline",
                "Delete the lesion",
                self._editor.remove_selected,
            ),
            gap=2,
        )
        fields = form(
            [
                ("Name", row(self._name, self._colour, gap=2)),
                *((c.accessibleName(), c) for c in self._choosers.values()),
            ]
        )
        fields.setVerticalSpacing(4)
        details = QWidget(enabled=self._open.can_edit)
        details.setLayout(column(self._unaccepted, self._other_side, self._facts, shaping, fields, gap=6))
        return details

    def refresh(self) -> None:
        scene = self._scene
        self._keys = [*scene.lesions, *scene.marks]
        self._list.clear()
        for lesion in scene.lesions.values():
            self._list.addItem(
                QListWidgetItem(
                    theme.icon("circle", lesion.colour),
                    f"{lesion.name}, {lesion.site.lower()}\n{summary.size_text(lesion)}",
                )
            )
        for mark in scene.marks.values():
            plane, reading = PLANES[mark.axis], marks.reading(mark, scene.volume, scene.unit)
            where = f"{plane.name} {round(scene.grid.to_index(mark.points[0])[mark.axis]) + 1}"
            self._list.addItem(
                QListWidgetItem(theme.icon("star-outline" if mark.window else "ruler"), f"{reading}\n{where}")
            )
        self._list.setFixedHeight(
            self._list.sizeHintForRow(0) * min(len(self._keys), _MOST_LISTED_ROWS) + 2 if self._keys else 0
        )
        self._list.setCurrentRow(self._keys.index(scene.selected) if scene.selected in self._keys else -1)
        self._empty.setVisible(not self._keys)
        self._show_details(scene.lesions.get(scene.selected or ""))
        self._show_offers()

    def _show_details(self, lesion: Lesion | None) -> None:
        self._details.setVisible(lesion is not None)
        if lesion is None:
            return
        if not self._name.isModified():
            self._name.setText(lesion.name)
            self._named = lesion.key
        for field, chooser in self._choosers.items():
            chooser.show_value(getattr(lesion, field))
        self._colour.setIcon(theme.icon("circle", lesion.colour))
        seen_on = side_of(self._scene.volume, lesion.size.centroid_lps) if lesion.size else Side.UNSTATED
        is_opposite = lesion.side.contradicts(seen_on)
        self._other_side.error(f"The scan shows it on the patient's {seen_on}." if is_opposite else "")
        is_large = lesion.size and lesion.size.long_axis_mm > _LARGE_MM
        advice = "On a large tumour it often takes in too much. " if is_large else ""
        self._unaccepted.say("" if lesion.accepted else f"Automatic. {advice}Check every slice.", "warning")
        density = (
            f"Mean {lesion.mean_hu:.0f} {self._scene.unit}".strip() if lesion.mean_hu is not None else ""
        )
        self._facts.setText(
            ". ".join(
                filter(None, [density, lesion.provenance, summary.change_text(self._open.chart, lesion)])
            )
            + "."
        )

    def _found_on_disc(self, outlines: dict[str, tuple[Mask, float]]) -> None:
        self._on_disc = outlines
        self._show_offers()

    def _show_offers(self) -> None:
        here = self._scene.lesions.values()
        unused = [name for name in self._on_disc if name not in (lesion.name for lesion in here)]
        before = outlining.earlier_lesions(self._open.chart, self._scene.series)
        earlier = [lesion for lesion in before if lesion.track not in (own.track for own in here)]
        chosen = self._scene.lesions.get(self._scene.selected or "")
        can_link = bool(chosen and chosen.track not in (lesion.track for lesion in before))
        if (unused, earlier, can_link) == self._offered or not self._open.can_edit:
            return
        self._offered = unused, earlier, can_link
        parts: list[QWidget | QLayout] = [label("On the earlier scan", "heading")] if earlier else []
        for lesion in earlier:
            link = {"Link": partial(self._link, lesion)} if can_link else {}
            parts.append(
                _offer(lesion.name, lesion.site, link | {"Find": partial(self.find_requested.emit, lesion)})
            )
        parts += (
            [label("Link says that it is the selected lesion.", "muted", True)]
            if earlier and can_link
            else []
        )
        parts += [label("Outlines on the disc", "heading")] if unused else []
        for name in unused:
            mask, volume_ml = self._on_disc[name]
            parts.append(
                _offer(name, summary.volume_text(volume_ml), {"Use": partial(self._take, mask, name)})
            )
        self._offers.fill(column(*parts, gap=4))

    def _link(self, earlier: Lesion) -> None:
        self._change(**outlining.identity_of(earlier))

    def _read_mask(self, path: Path) -> None:
        grid = self._scene.grid
        tasks().run(self, lambda: read_outline_on(grid, path), self._take, self._editor.failed.emit)

    def _take(self, outline: Mask, name: str = "") -> None:
        """Into a lesion that is waiting for its outline, or as a new one."""
        lesion = (self._editor.waiting or self._editor.blank(Origin.DISC, name)).lesion
        self._editor.put(Outlined(replace(lesion, origin=Origin.DISC), outline.within(self._scene.grid)))
        tasks().after_saves(self, lambda: self._scene.go_to(lesion.key))

    def _new(self) -> None:
        self._editor.put(self._editor.blank(Origin.DRAWN))
        self.outline_requested.emit()

    def _go_to(self, item: QListWidgetItem) -> None:
        self._scene.go_to(self._keys[self._list.row(item)])

    def _rename(self) -> None:
        if self._name.isModified():
            self._name.setModified(False)
            self._change(self._named, name=self._name.text().strip())

    def _set_detail(self, field: str, value: Any) -> None:
        self._change(**{field: value})

    def _change(self, key: str | None = None, **details: Any) -> None:
        if isinstance(outlined := self._editor.state_of(key or self._scene.selected or ""), Outlined):
            self._editor.put(Outlined(replace(outlined.lesion, **details), outlined.mask))


def _offer(name: str, detail: str, actions: Mapping[str, Action]) -> QLayout:
    links = [button(verb, action, "link") for verb, action in actions.items()]
    for link in links:
        link.setAccessibleName(f"{link.text()} {name}")
    return row(label(name[:16]), None, label(detail, "muted"), *links, gap=4)
