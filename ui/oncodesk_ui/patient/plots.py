"""Plots against the calendar, which the user can zoom and hover over."""

import html
from collections.abc import Sequence
from datetime import date, datetime, time

import pyqtgraph
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QWheelEvent

from oncodesk.workflows.timeline import Event
from oncodesk_ui.kit import theme

_DAY_S = 86_400
_LANE_PIXELS = 44
_LEAST_MARGIN_DAYS = 35
"""So that the axis names a month even around one result."""


def _seconds(day: date) -> float:
    return (datetime.combine(day, time()) - datetime(1970, 1, 1)).total_seconds()


class _CalendarPlot(pyqtgraph.PlotWidget):
    def __init__(self, name: str) -> None:
        super().__init__(
            background=None, axisItems={"bottom": pyqtgraph.DateAxisItem(utcOffset=0)}, enableMenu=False
        )
        self.setAccessibleName(name)
        self.setStyleSheet("background: transparent; border: none")
        self.setAntialiasing(True)
        self.setMouseEnabled(y=False)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        for side in ("left", "bottom"):
            self.getAxis(side).setPen(theme.colour("border"))
            self.getAxis(side).setTextPen(theme.colour("muted"))

    def _span(self, days: Sequence[date]) -> None:
        first, last = _seconds(min(days)), _seconds(max(days))
        margin = max((last - first) * 0.09, _LEAST_MARGIN_DAYS * _DAY_S)
        self.setXRange(first - margin, last + margin, padding=0)

    def _dots(
        self, days: Sequence[date], heights: Sequence[float], tips: Sequence[str], hollow: Sequence[bool] = ()
    ) -> None:
        fills = [
            theme.colour("panel" if is_hollow else "accent") for is_hollow in hollow or [False] * len(days)
        ]
        self.addItem(
            pyqtgraph.ScatterPlotItem(
                x=list(map(_seconds, days)),
                y=heights,
                data=[
                    f"<pre>{html.escape(f'{day}{chr(10)}{tip}')}</pre>"
                    for day, tip in zip(days, tips, strict=True)
                ],
                size=9,
                pen=pyqtgraph.mkPen(theme.colour("accent"), width=1.5),
                brush=fills,
                hoverable=True,
                tip=lambda x, y, data: data,
            )
        )

    def _line(self, days: Sequence[date], heights: Sequence[float], width: float = 1.5) -> None:
        self.plot(
            list(map(_seconds, days)),
            heights,
            pen=pyqtgraph.mkPen(theme.colour("accent"), width=width * self.devicePixelRatioF()),
            antialias=True,
        )

    def wheelEvent(self, event: QWheelEvent) -> None:
        # The plain wheel scrolls the page that the plot is on.
        super().wheelEvent(
            event
        ) if event.modifiers() & Qt.KeyboardModifier.ControlModifier else event.ignore()


class TimelinePlot(_CalendarPlot):
    def __init__(self, lanes: dict[str, list[Event]]) -> None:
        super().__init__("Timeline")
        self.lanes = lanes
        self.labels: list[pyqtgraph.TextItem] = []
        self.getAxis("left").setWidth(104)
        self.getAxis("left").setStyle(tickLength=0)
        self.showGrid(x=True, alpha=0.5)
        ticks, top = [], 0.0
        for name, events in lanes.items():
            height = (
                1.6 if events[0].value is not None else max(1, 0.6 * len(events)) if events[0].until else 1
            )
            self._lane(events, bottom=top - height + 0.25, height=height - 0.75)
            ticks.append((top - height / 2 - 0.2, name))
            top -= height
        self.getAxis("left").setTicks([ticks])
        self.setYRange(top, 0.05, padding=0)
        self.setFixedHeight(round(_LANE_PIXELS * -top) + 28)
        self._span([day for events in lanes.values() for e in events for day in (e.day, e.until or e.day)])
        self.getViewBox().sigTransformChanged.connect(self._thin_labels)

    def _thin_labels(self) -> None:
        """Of two that would overlap, the later shows. The other stays in its dot's tip."""
        taken: list[QRectF] = []
        for text in sorted(self.labels, key=lambda text: -text.x()):
            box = text.textItem.boundingRect()
            corner = QPointF(box.width() * text.anchor.x(), box.height() * text.anchor.y())
            box.moveTopLeft(self.getViewBox().mapViewToScene(text.pos()) - corner)
            box.adjust(2, 6, -2, -6)  # the text's own margins
            text.setVisible(not any(map(box.intersects, taken)))
            taken += [box] if text.isVisible() else []

    def _lane(self, events: list[Event], bottom: float, height: float) -> None:
        days, values = (
            [event.day for event in events],
            [event.value for event in events if event.value is not None],
        )
        if values:
            heights = [bottom + height * value / (max(values) or 1) for value in values]
            self._line(days, heights)
        else:
            heights = [
                bottom + (0.6 * (len(events) - 1 - row) if event.until else 0)
                for row, event in enumerate(events)
            ]
        for event, y in zip(events, heights, strict=True):
            if event.until:
                self._line([event.day, event.until], [y, y], 6)
            if event.label:
                text = pyqtgraph.TextItem(
                    event.label, theme.colour("text"), anchor=(0 if event.until else 0.5, 1.05)
                )
                text.setPos(_seconds(event.day), y)
                self.addItem(text)
                self.labels.append(text)
        self._dots(days, heights, [event.detail for event in events], [event.superseded for event in events])


class TrendPlot(_CalendarPlot):
    def __init__(
        self, days: Sequence[date], values: Sequence[float], tips: Sequence[str], reference: Sequence[float]
    ) -> None:
        """`reference` is the normal range, or empty."""
        super().__init__("Trend")
        self.getAxis("left").setWidth(48)
        self.getAxis("left").setStyle(hideOverlappingLabels=True)
        if reference:
            shade = theme.colour("good")
            shade.setAlpha(36)
            self.addItem(
                pyqtgraph.LinearRegionItem(
                    reference, "horizontal", shade, pyqtgraph.mkPen(None), movable=False
                )
            )
        self._line(days, values)
        self._dots(days, values, tips)
        low, high = min([*values, *reference]), max([*values, *reference])
        margin = (high - low) * 0.15 or abs(high) * 0.1 or 1
        self.setYRange(max(low - margin, -margin / 3), high + margin, padding=0)
        self._span(days)
