"""Frames of the viewer beside pyqtgraph's ImageView. A frame is one input event and its repaint."""

import time
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np

from benchmarks import scans
from benchmarks.bench import Bench
from benchmarks.clock import Clock, memory_mib
from benchmarks.peers import GENERAL
from benchmarks.product import SCREEN, at_the_window
from benchmarks.stores import store_with
from benchmarks.table import WINDOW, Row, compared

_SCROLL, _LEVEL = "Scroll", "Window and level"
_FRAMES, _OPENINGS = 100, 20
_LUNG_WINDOW = -1350, 150


def rows(bench: Bench) -> Iterator[Row]:
    for scan in (scans.OTHER_VENDOR, scans.USUAL, scans.LARGE):
        voxels = bench.scratch / "voxels.npy"
        ours = bench.side(oncodesk, store_with(bench, scan), voxels, scan is scans.USUAL, scan is scans.LARGE)
        yield from compared(
            scan.size, WINDOW, ours, {"ImageView": bench.side(image_view, voxels, peer=GENERAL)}
        )


def oncodesk(clock: Clock, store: str, voxels: str, is_usual: bool, is_large: bool) -> None:
    from oncodesk.workflows import patients

    user = at_the_window(store)
    workspace, key = user.window.workspace, patients.search(user.window.session)[0].patient.key

    def open_patient() -> float:
        workspace.close_patient()
        return _longest_stall(partial(workspace.open_patient, key, "Imaging"), user.settle)

    stall = clock.time("Open a patient's images", open_patient, repeats=2)
    clock.amend("Open a patient's images", note=f"longest stall {1000 * stall:.0f} ms")
    tab = workspace.patient.show_tab("Imaging")
    np.save(voxels, tab.views.scene.volume.voxels)
    tab.views.show_one()
    _time_frames(clock, user, tab, "")
    if is_usual:
        del tab  # or its series would stay in memory
        _time_reopening(clock, open_patient)
    elif is_large:
        tab.views.show_three()
        _time_frames(clock, user, tab, ", three planes")
        clock.frames("Scroll, sagittal", _painted(partial(_wheel, tab.views.planes[2])), _FRAMES)


def _time_reopening(clock: Clock, open_patient: Callable[[], object]) -> None:
    """The allocator takes several openings to reach its working size, so growth counts from halfway."""
    task, sizes = f"Open them {_OPENINGS} more times", []
    clock.frames(task, lambda _: (open_patient(), sizes.append(memory_mib("VmRSS"))), _OPENINGS)
    clock.amend(task, note=f"memory {sizes[-1] - sizes[_OPENINGS // 2]:+.0f} MiB over the second half")


def _time_frames(clock: Clock, user: Any, tab: Any, layout: str) -> None:
    from PySide6.QtCore import QEvent

    from oncodesk_ui.viewer.tools import Brush, Look

    user.settle()
    view = tab.views.planes[0]
    clock.frames(_SCROLL + layout, _painted(partial(_wheel, view)), _FRAMES)
    for task, tool in ((_LEVEL, Look), ("Brush", Brush)):
        tab.toolbox.choose(tool)
        _mouse(view, QEvent.Type.MouseButtonPress, 0)
        clock.frames(task + layout, _painted(partial(_mouse, view, QEvent.Type.MouseMove)), _FRAMES)
        _mouse(view, QEvent.Type.MouseButtonRelease, _FRAMES)
        user.settle()


def image_view(clock: Clock, voxels: str) -> None:
    import pyqtgraph
    from PySide6.QtTest import QTest

    pyqtgraph.mkQApp()
    pyqtgraph.setConfigOptions(imageAxisOrder="row-major")
    view, volume, (low, high) = pyqtgraph.ImageView(), np.load(voxels), _LUNG_WINDOW
    view.resize(*SCREEN)
    view.setImage(volume, levels=_LUNG_WINDOW, autoLevels=False)
    view.show()
    QTest.qWait(200)
    clock.frames(_SCROLL, _painted(lambda number: view.setCurrentIndex((number + 1) % len(volume))), _FRAMES)
    clock.frames(_LEVEL, _painted(lambda number: view.setLevels(low, high + 1 + number)), _FRAMES)


def _painted(step: Callable[[int], object]) -> Callable[[int], object]:
    from PySide6.QtWidgets import QApplication

    return lambda number: (step(number), QApplication.processEvents())


def _mouse(view: Any, kind: Any, number: int) -> None:
    from PySide6.QtCore import QCoreApplication, QPointF, Qt
    from PySide6.QtGui import QMouseEvent

    place = QPointF(view.rect().center()) + QPointF(np.cos(number / 20), np.sin(number / 20)) * (40 + number)
    left, plain = Qt.MouseButton.LeftButton, Qt.KeyboardModifier.NoModifier
    QCoreApplication.sendEvent(view, QMouseEvent(kind, place, place, left, left, plain))


def _wheel(view: Any, number: int) -> None:
    """Up and down, so that even a short series shows another slice in every frame."""
    from PySide6.QtCore import QCoreApplication, QPoint, QPointF, Qt
    from PySide6.QtGui import QWheelEvent

    reach = view.scene.grid.shape[view.plane.axis] // 2 - 1
    turn, none = QPoint(0, -120 if number // reach % 2 else 120), Qt.MouseButton.NoButton
    plain, phase = Qt.KeyboardModifier.NoModifier, Qt.ScrollPhase.NoScrollPhase
    QCoreApplication.sendEvent(
        view, QWheelEvent(QPointF(), QPointF(), QPoint(), turn, none, plain, phase, False)
    )


def _longest_stall(action: Callable[[], object], settle: Callable[[], None]) -> float:
    """The most processor time that the window's thread used without a break."""
    from PySide6.QtCore import QTimer

    ticks, timer = [time.thread_time()], QTimer(interval=1)
    timer.timeout.connect(lambda: ticks.append(time.thread_time()))
    timer.start()
    action()
    settle()
    timer.stop()
    return float(np.diff(ticks).max())
