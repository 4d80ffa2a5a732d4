"""Thumbnails of a patient's series, newest first."""

import html
from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray
from PySide6.QtCore import QSize, Qt, Signal
from PySide6.QtGui import QIcon, QImage, QPixmap
from PySide6.QtWidgets import QListView, QListWidget, QListWidgetItem

from oncodesk.imaging.display import THUMBNAIL_PIXELS
from oncodesk.records.imaging import Series
from oncodesk_ui.kit import theme


class SeriesStrip(QListWidget):
    chosen = Signal(object)

    def __init__(self) -> None:
        super().__init__()
        self.setAccessibleName("Series")
        self.setViewMode(QListView.ViewMode.IconMode)
        self.setMovement(QListView.Movement.Static)
        self.setIconSize(QSize(THUMBNAIL_PIXELS, THUMBNAIL_PIXELS))
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setFixedWidth(THUMBNAIL_PIXELS + 40)
        self.series: list[Series] = []
        self.currentRowChanged.connect(
            lambda index: self.chosen.emit(self.series[index]) if index >= 0 else None
        )

    def fill(
        self, series: list[Series], thumbnails: Mapping[str, NDArray[np.uint8]], current: Series | None
    ) -> None:
        self.series = series
        self.blockSignals(True)
        self.clear()
        for one in series:
            count = f"{one.images} image{'s' * (one.images != 1)}" if one.images else "Document"
            item = QListWidgetItem(
                _icon(thumbnails.get(one.key)), f"{one.date or 'No date'}\n{one.modality}, {count}"
            )
            item.setSizeHint(QSize(THUMBNAIL_PIXELS + 28, THUMBNAIL_PIXELS + 52))
            item.setToolTip(f"<pre>{html.escape(one.title)}</pre>")
            self.addItem(item)
        self.setCurrentRow(series.index(current) if current in series else -1)
        self.blockSignals(False)


def _icon(pixels: NDArray[np.uint8] | None) -> QIcon:
    if pixels is None:
        return theme.icon("file-document-outline", "muted")
    picture = QPixmap.fromImage(
        QImage(pixels.data, len(pixels), len(pixels), len(pixels), QImage.Format.Format_Grayscale8).copy()
    )
    icon = QIcon(picture)
    icon.addPixmap(picture, QIcon.Mode.Selected)  # or Qt would tint it
    return icon
