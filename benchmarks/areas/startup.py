"""From launch to a painted window, and the lightest command."""

import sys
from collections.abc import Iterator

from benchmarks.bench import Bench
from benchmarks.clock import Clock, run
from benchmarks.peers import GENERAL
from benchmarks.product import oncodesk
from benchmarks.table import COMMAND, WINDOW, Row, compared

_OURS = """
import os
from oncodesk_ui import app, window
window.Window.paintEvent = lambda *_: os._exit(0)
app.main()
"""
_IMAGE_VIEW = """
import os, pyqtgraph
class View(pyqtgraph.ImageView):
    def paintEvent(self, event):
        os._exit(0)
app, view = pyqtgraph.mkQApp(), View()
view.showMaximized()
app.exec()
"""


def rows(bench: Bench) -> Iterator[Row]:
    store = bench.scratch / "no store"
    peers = {"empty ImageView": bench.side(launch, _IMAGE_VIEW, store, peer=GENERAL)}
    yield from compared("", WINDOW, bench.side(launch, _OURS, store), peers)
    yield from compared("", COMMAND, bench.side(version))


def launch(clock: Clock, program: str, store: str) -> None:
    clock.time("Start", lambda: run(sys.executable, "-c", program, environment={"ONCODESK_STORE": store}))


def version(clock: Clock) -> None:
    clock.time("Start", lambda: oncodesk("--version"), repeats=3)
