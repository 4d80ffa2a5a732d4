"""The Imaging tab: thumbnails, views and lesions, and the commands that join them."""

from collections.abc import Callable
from datetime import date

from PySide6.QtWidgets import QSizePolicy

from oncodesk.imaging.display import Window
from oncodesk.imaging.grid import Floats
from oncodesk.imaging.volume import Mask, Volume
from oncodesk.records.imaging import OUTLINE_MODALITIES, Lesion, Mark, MarkKind, Organ, Series
from oncodesk.report.cards import HEAT_CAPTION, NOTICE
from oncodesk.workflows import comparing, outlining
from oncodesk.workflows.explaining import lesion_heat
from oncodesk_ui.kit.tasks import tasks
from oncodesk_ui.kit.widgets import Note, Slot, button, column, empty, frame, label, row, set_look, shortcut
from oncodesk_ui.patient.refiling import move_study
from oncodesk_ui.patient.state import ChartTab, OpenChart
from oncodesk_ui.viewer.document import pages_view, read_pages
from oncodesk_ui.viewer.editor import Editor, Outlined
from oncodesk_ui.viewer.lesion_panel import LesionPanel
from oncodesk_ui.viewer.scene import Scene
from oncodesk_ui.viewer.series_strip import SeriesStrip
from oncodesk_ui.viewer.toolbar import Toolbar
from oncodesk_ui.viewer.tools import Brush, Look, Segment, Toolbox
from oncodesk_ui.viewer.views import Views


class ImagingTab(ChartTab):
    def __init__(self, open_chart: OpenChart) -> None:
        super().__init__(open_chart)
        self.views: Views | None = None
        self.editor: Editor | None = None
        self._series: Series | None = None
        self.toolbox = Toolbox(self)
        self._bar, self._strip, self._centre, self._panel = (
            Toolbar(self.toolbox),
            SeriesStrip(),
            Slot(),
            Slot(),
        )
        self._faults, self.status, self._title = Note(), label(look="muted"), label(look="muted")
        self.status.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self._move = button(
            "Wrong patient?",
            lambda: move_study(self, open_chart, self._series) if self._series else None,
            "link",
        )
        self._move.setEnabled(open_chart.can_edit)
        side = frame(column(self._panel), "side")
        side.setFixedWidth(290)
        footer = row(self.status, self._title, self._move, margin=4, gap=12, grow=self.status)
        middle = column(self._faults, self._centre, footer, gap=0, grow=self._centre)
        body = row(frame(column(self._strip, margin=4), "side"), middle, side, gap=0, grow=middle)
        self.setLayout(column(self._bar, body, gap=0, grow=body))
        self._strip.chosen.connect(self.show_series)
        self._bar.commanded.connect(self._command)
        self._bar.window_chosen.connect(self._set_window)
        self._bar.slab_chosen.connect(self._set_slab)
        self.toolbox.said.connect(self._say)
        self.toolbox.changed.connect(self._tool_changed)
        shortcut(self, "Delete", self._delete_selected)

    def refresh(self) -> None:
        chart = self.open.chart
        viewable = (series for series in chart.series if series.modality not in OUTLINE_MODALITIES)
        series = sorted(viewable, key=lambda s: (s.date or date.min, s.preference), reverse=True)
        if series != self._strip.series or not series:
            kept = next((s for s in series if self._series and s.key == self._series.key), chart.best_series)
            kept = kept or next(iter(series), None)
            self._strip.fill(series, outlining.thumbnails(self.open.session, self.open.key), kept)
            if kept != self._series or not kept:
                self.show_series(kept)

    def show_series(self, series: Series | None) -> None:
        self._series, self.views, self.editor, self.toolbox.editor = series, None, None, None
        tasks().cancel(self, "open")
        self.toolbox.choose(Look)
        self._panel.fill(None)
        self._bar.setEnabled(False)
        self._move.setVisible(series is not None)
        self._title.setText(series.title[:50] if series else "")
        shown = [problem.message for problem in series.problems if problem.code != "not-ct"] if series else []
        self._faults.say(" ".join(shown), "warning")
        self._centre.fill(
            empty(
                "Opening…"
                if series
                else "No images yet. Choose Import, or drop a disc's folder or archive here."
            )
        )
        session, key, scale = self.open.session, self.open.key, self.devicePixelRatioF()
        if series and not series.images:
            self.status.clear()
            tasks().run(
                self,
                lambda: read_pages(session, key, series, scale),
                lambda pages: self._centre.fill(pages_view(pages, scale)),
                self._cannot_open,
                "open",
            )
        elif series:
            tasks().run(
                self,
                lambda: outlining.load_volume(session, key, series),
                lambda volume: self._opened(series, volume),
                self._cannot_open,
                "open",
            )

    def _cannot_open(self, message: str) -> None:
        self._centre.fill(empty("This series cannot be shown. The others are not affected."))
        self._faults.error(message)

    def _opened(self, series: Series, volume: Volume) -> None:
        # The editor starts from the chart, so any save from the series before must have landed in it.
        if self.open.is_saving:
            tasks().after_saves(
                self, lambda: self._opened(series, volume) if self._series is series else None
            )
            return
        scene = Scene(series, volume)
        self.views = Views(scene, self.toolbox)
        scene.setParent(self.views)
        self.editor = Editor(self.open, scene)
        self.editor.failed.connect(lambda message: self._say(message, "error"))
        can_draw = self.open.can_edit and scene.is_placed
        self.toolbox.editor = self.editor if can_draw else None
        self._centre.fill(self.views)
        is_volume = scene.is_placed and min(volume.grid.shape) >= 3
        self.views.show_three() if is_volume else self.views.show_one()
        if scene.is_placed:
            panel = LesionPanel(
                self.open, self.editor, lambda: self.views.active.plane.axis if self.views else 0
            )
            panel.outline_requested.connect(lambda: self.toolbox.choose(Segment if series.usable else Brush))
            panel.find_requested.connect(self._find)
            self._panel.fill(panel)
        self._bar.setEnabled(True)
        self._bar.allow(can_draw, scene.can_be_outlined, series.usable)
        self._bar.slab.show_value(0)
        commands = self._bar.commands
        for name in ("Cine", "Hide outlines", "Heat map"):
            commands[name].setChecked(False)
        commands["Three planes"].setEnabled(is_volume)
        commands["Compare with the earlier scan"].setEnabled(
            comparing.prior_series(self.open.chart, series) is not None
        )
        scene.changed.connect(self._scene_changed)
        scene.contents_changed.connect(self._drop_heat)
        scene.go_to(next(iter(scene.lesions))) if scene.lesions else scene.announce()
        self.views.active.setFocus()

    def _scene_changed(self) -> None:
        if self.editor:
            self._bar.show_window(self.editor.scene.window)
            self._bar.commands["Undo"].setEnabled(self.editor.can_undo)
            self._bar.commands["Redo"].setEnabled(self.editor.can_redo)

    def _tool_changed(self) -> None:
        self._say("", "info")
        if self.views:
            self.views.scene.changed.emit()

    def _say(self, message: str, kind: str) -> None:
        """Under the views and in a fixed place.

        A message that pushed them would move the image under the mouse.
        """
        self.status.setText(message or self.toolbox.tool.hint)
        set_look(self.status, "error" if kind == "error" else "warning" if message else "muted")

    def _set_window(self, window: Window) -> None:
        if self.views:
            self.views.scene.set_window(window)

    def _set_slab(self, thickness_mm: float) -> None:
        if self.views:
            self.views.scene.slab_mm = thickness_mm
            self.views.scene.changed.emit()

    def _command(self, name: str) -> None:
        views, editor, is_on = self.views, self.editor, self._bar.commands[name].isChecked()
        assert views and editor
        scene = views.scene
        match name:
            case "Undo":
                editor.undo()
            case "Redo":
                editor.redo()
            case "One view":
                views.show_one()
            case "Three planes":
                views.show_three()
            case "Compare with the earlier scan" if prior := comparing.prior_series(
                self.open.chart, scene.series
            ):
                self._compare(prior)
            case "Fit to the view":
                for view in views.shown:
                    view.fit()
            case "Cine":
                views.cine.start() if is_on else views.cine.stop()
            case "Hide outlines":
                scene.shows_outlines = not is_on
                scene.changed.emit()
            case "Heat map":
                self._show_heat(views) if is_on else self._drop_heat()
            case "Key image for the report":
                self._toggle_key_image(views, editor)

    def _toggle_key_image(self, views: Views, editor: Editor) -> None:
        scene, plane = views.scene, views.active.plane
        if marked := next((mark for mark in scene.marks_on(plane) if mark.kind is MarkKind.KEY_IMAGE), None):
            editor.remove(marked.key)
        else:
            x, y, z = scene.grid.to_lps(scene.cursor.round()).tolist()
            window = (scene.window.width, scene.window.level)
            editor.put(
                Mark(
                    series_key=scene.series.key,
                    kind=MarkKind.KEY_IMAGE,
                    axis=plane.axis,
                    points=((x, y, z),),
                    window=window,
                )
            )

    def _delete_selected(self) -> None:
        if self.toolbox.editor and self.toolbox.editor.selected:
            self.toolbox.editor.remove_selected()
            self._say("Deleted. Ctrl+Z brings it back.", "info")

    def _show_heat(self, views: Views) -> None:
        session, chart, scene = self.open.session, self.open.chart, views.scene

        def show(heat: Volume) -> None:
            scene.heat = heat
            scene.changed.emit()
            self._say(f"{HEAT_CAPTION} {NOTICE}", "info")

        def fail(message: str) -> None:
            self._drop_heat()
            self._say(message, "info")

        self._say("Making the heat map…", "info")
        selected = scene.selected
        tasks().run(views, lambda: lesion_heat(session, chart, selected), show, fail, "heat")

    def _drop_heat(self) -> None:
        """It was made for the outline as it was."""
        self._bar.commands["Heat map"].setChecked(False)
        if self.views:
            tasks().cancel(self.views, "heat")
            if self.views.scene.heat:
                self.views.scene.heat = None
                self._tool_changed()

    def _compare(self, prior: Series, then: Callable[[Floats], object] | None = None) -> None:
        session, chart, views = self.open.session, self.open.chart, self.views
        assert views
        present = views.scene.volume

        def show(comparison: comparing.Comparison) -> None:
            scene = Scene(prior, comparison.volume)
            for lesion, mask in comparison.outlines:
                scene.lesions[lesion.key], scene.masks[lesion.key] = lesion, mask
            views.show_beside(scene, comparison.to_prior)
            self._say("", "info")
            if then:
                then(comparison.to_prior)

        self._say("Lining up the two scans…", "info")
        tasks().run(
            views,
            lambda: comparing.compare(session, chart, present, prior),
            show,
            lambda text: self._say(text, "error"),
            "compare",
        )

    def _find(self, earlier: Lesion) -> None:
        """Link a lesion to this scan, and go to where it should be."""
        views, editor = self.views, self.editor
        assert views and editor

        def arrive(to_prior: Floats) -> None:
            scene = views.scene
            editor.put(Outlined(outlining.followed(earlier, scene.series), Mask.empty(scene.grid)))
            if earlier.size:
                scene.move_to(scene.grid.to_index(comparing.expected_position(earlier.size, to_prior)))
            for view in views.shown:
                view.shows_crosshair = True
            self.toolbox.choose(Segment if earlier.organ is Organ.LUNG else Brush)
            self._say(
                f"{earlier.name} should be near the crosshair. Outline it, or set “On this scan” to Gone.",
                "info",
            )

        self._compare(self.open.chart.series_of(earlier), arrive)
