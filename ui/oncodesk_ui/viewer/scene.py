"""One series as it is being looked at. Every view of it shares this."""

from functools import partial

import numpy as np
from numpy.typing import ArrayLike
from PySide6.QtCore import QObject, Signal

from oncodesk.imaging.display import Plane, Window, default_window
from oncodesk.imaging.grid import Floats
from oncodesk.imaging.volume import Mask, Volume
from oncodesk.records.imaging import Lesion, Mark, Series


def _let_go(attributes: dict[str, object], *_: object) -> None:
    del attributes["volume"]


class Scene(QObject):
    changed = Signal()
    """Something that is drawn has changed."""
    contents_changed = Signal()
    """The lists of lesions and marks, or which is selected."""

    def __init__(self, series: Series, volume: Volume) -> None:
        super().__init__()
        self.series = series
        self.volume = volume
        self.grid = volume.grid
        self.cursor = (np.array(self.grid.shape) // 2).astype(float)
        self.window = default_window(volume, series)
        self.slab_mm = 0.0
        self.heat: Volume | None = None
        self.shows_outlines = True
        self.lesions: dict[str, Lesion] = {}
        self.masks: dict[str, Mask] = {}
        self.marks: dict[str, Mark] = {}
        self.selected: str | None = None
        """The key of a lesion or of a mark."""
        # Widgets refer to each other in cycles. A gigabyte of voxels must not wait for the collector.
        self.destroyed.connect(partial(_let_go, vars(self)))

    @property
    def is_placed(self) -> bool:
        """Without a position in the patient there are no sides, no scale and nothing to measure."""
        return self.series.spacing_zyx_mm is not None

    @property
    def can_be_outlined(self) -> bool:
        """Axes are measured in axial slices, which a localiser or a lone coronal image does not have."""
        return self.is_placed and min(self.grid.shape[1:]) >= 3

    @property
    def unit(self) -> str:
        is_hounsfield = self.series.usable or {p.code for p in self.series.problems} & {
            "too-few-slices",
            "too-coarse",
        }
        return "HU" if is_hounsfield else ""

    @property
    def cursor_lps(self) -> Floats:
        return self.grid.to_lps(self.cursor)

    def slice_index(self, plane: Plane) -> int:
        return round(self.cursor[plane.axis])

    def move_to(self, index_zyx: ArrayLike) -> None:
        self.cursor = np.clip(np.asarray(index_zyx, float), 0, np.array(self.grid.shape) - 1)
        self.changed.emit()

    def scroll(self, plane: Plane, slices: int) -> None:
        cursor = self.cursor.copy()
        cursor[plane.axis] = self.slice_index(plane) + slices
        self.move_to(cursor)

    def set_window(self, window: Window) -> None:
        self.window = window
        self.changed.emit()

    def select(self, key: str | None) -> None:
        self.selected = key
        self.announce()

    def go_to(self, key: str) -> None:
        """To where a lesion is widest, or to a mark's own slice."""
        lesion, mark = self.lesions.get(key), self.marks.get(key)
        if points := mark.points if mark else lesion.size.long_axis_lps if lesion and lesion.size else ():
            self.move_to(self.grid.to_index(np.mean(points, axis=0)))
        if mark and mark.window:
            self.window = Window(*mark.window)
        self.select(key)

    def lesion_at(self, index_zyx: Floats) -> str | None:
        point = self.grid.to_lps(np.rint(index_zyx))
        for key, mask in self.masks.items():
            if (
                mask.grid.contains(point)
                and mask.voxels[tuple(np.rint(mask.grid.to_index(point)).astype(int))]
            ):
                return key
        return None

    def marks_on(self, plane: Plane) -> list[Mark]:
        index = self.slice_index(plane)
        in_plane = (mark for mark in self.marks.values() if mark.axis == plane.axis)
        return [mark for mark in in_plane if round(self.grid.to_index(mark.points[0])[plane.axis]) == index]

    def announce(self) -> None:
        self.contents_changed.emit()
        self.changed.emit()
