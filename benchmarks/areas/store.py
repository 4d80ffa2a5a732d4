"""Search, opening a record and backup, with 40 laboratory values for each patient."""

from collections.abc import Iterator
from itertools import cycle
from pathlib import Path

from benchmarks.bench import Bench
from benchmarks.clock import Clock
from benchmarks.product import at_the_window, oncodesk
from benchmarks.stores import store_of
from benchmarks.table import COMMAND, WINDOW, Row, compared

_TYPED = ("MULLERKO andre", "s000314", "1961-03-02", "nobody here")


def rows(bench: Bench) -> Iterator[Row]:
    for patients in (500, 5_000, 50_000):
        store, size = store_of(bench, patients), f"{patients:,} patients"
        yield from compared(size, WINDOW, bench.side(in_the_window, store))
        yield from compared(size, COMMAND, bench.side(back_up, store))


def in_the_window(clock: Clock, store: str) -> None:
    from PySide6.QtCore import QCoreApplication, QThread

    from oncodesk.workflows import patients
    from oncodesk_ui.kit.tasks import tasks

    def until_shown() -> None:
        QCoreApplication.processEvents()
        while not tasks().is_idle:
            QThread.usleep(200)
            QCoreApplication.processEvents()
        QCoreApplication.processEvents()

    user = at_the_window(store)
    box, texts = user.find("Search"), [text[:end] for text in _TYPED for end in range(1, len(text) + 1)]
    clock.frames("Search, key by key", lambda number: (box.setText(texts[number]), until_shown()), len(texts))
    keys = cycle(listed.patient.key for listed in patients.search(user.window.session))
    clock.frames(
        "Open a patient", lambda _: (user.window.workspace.open_patient(next(keys)), until_shown()), 20
    )


def back_up(clock: Clock, store: str) -> None:
    copy = Path(store).with_suffix(".backup")

    def work() -> object:
        copy.unlink(missing_ok=True)
        return oncodesk("backup", "--out", copy, store=store)

    clock.time("Back up and read back", work, repeats=1)
