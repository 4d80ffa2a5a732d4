"""Choosing a disc, seeing whose it is, and confirming."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from pathlib import Path

import numpy as np
from PySide6.QtCore import QSizeF, Qt, Signal
from PySide6.QtGui import QGuiApplication, QImage, QKeySequence, QPixmap
from PySide6.QtWidgets import QFrame, QWidget

from oncodesk.clinical.readers import formats
from oncodesk.clinical.readers.delivery import Delivery
from oncodesk.records.imaging import OUTLINE_MODALITIES, Series
from oncodesk.records.patient import Patient
from oncodesk.records.progress import Progress
from oncodesk.workflows import importing
from oncodesk.workflows.importing import Arrival, Glimpse, Imported, Preview
from oncodesk.workflows.session import Session
from oncodesk_ui.filing_choice import UNDECIDED, FilingChoice
from oncodesk_ui.identity import described
from oncodesk_ui.kit.sheet import Sheet, choose_path
from oncodesk_ui.kit.widgets import Note, button, column, empty, form, grid, label, row, scrolling
from oncodesk_ui.results_preview import ResultsPreview

_MOST_LISTED = 12
_GLIMPSE = QSizeF(280, 280)


class ImportSheet(Sheet):
    imported = Signal(list, str)
    """The patients' keys, and the tab that shows what came."""
    _glimpsed = Signal(object)

    def __init__(
        self, near: QWidget, session: Session, discs: Sequence[Path], open_patient: Patient | None
    ) -> None:
        super().__init__(near, "Import", 820)
        self._session, self._discs, self._open_patient = session, discs, open_patient
        self._choices: dict[Arrival, FilingChoice] = {}
        self._glimpsed.connect(self._show_glimpse)
        self._show_sources()

    def _show_sources(self) -> None:
        self.setProperty("takes drops", True)
        discs = [
            button(f"Disc in {disc}", partial(self.read, disc), "primary", "disc") for disc in self._discs
        ]
        folder = button(
            "Folder or drive…",
            lambda: choose_path(self, "Import a folder", self.read, True),
            icon="folder-open-outline",
        )
        file = button(
            "File or archive…", lambda: choose_path(self, "Import a file", self.read), icon="file-outline"
        )
        paste = button("Paste rows", self._paste, icon="content-paste")
        paste.setShortcut(QKeySequence.StandardKey.Paste)
        hint = empty(
            "Images, laboratory results or variants. You can also drop them anywhere on the window.\n"
            "You will see whose it is before anything is stored."
        )
        self.present(column(row(None, *discs, folder, file, paste, None), hint, margin=12))

    def read(self, source: Path) -> None:
        def read(progress: Progress) -> Preview | Delivery:
            if formats.holds_results(source):
                return formats.read_file(source)
            return importing.preview(self._session, source, progress, self._glimpsed.emit)

        self._read(read)

    def _paste(self) -> None:
        text = QGuiApplication.clipboard().text()
        self._read(lambda _: formats.read_pasted(text))

    def _read(self, job: Callable[[Progress], Preview | Delivery]) -> None:
        def show(found: Preview | Delivery) -> None:
            self._show_results(found) if isinstance(found, Delivery) else self._show_preview(found)

        self.setProperty("takes drops", False)
        self.work(job, show, self._show_sources)

    def _show_results(self, delivery: Delivery) -> None:
        def stored(patient_keys: list[str], tab: str) -> None:
            self.dismiss()
            self.imported.emit(patient_keys, tab)

        self.title.setText("Check these results, and whose they are")
        self.widen(1330)
        preview = ResultsPreview(self._session, delivery, self._open_patient, self.note)
        preview.setFixedHeight(min(self.height() - 210, 760))
        preview.stored.connect(stored)
        preview.saving.connect(self._buttons.setDisabled)  # Cancel could no longer stop it
        self.present(preview, "Import", preview.store)

    def _show_glimpse(self, glimpse: Glimpse) -> None:
        pixels = np.ascontiguousarray(glimpse.pixels)
        rows, columns = pixels.shape
        _, row_mm, column_mm = glimpse.series.spacing_zyx_mm or (1, 1, 1)
        size = QSizeF(columns * column_mm, rows * row_mm).scaled(_GLIMPSE, Qt.AspectRatioMode.KeepAspectRatio)
        image = QImage(pixels.data, columns, rows, columns, QImage.Format.Format_Grayscale8)
        picture = label()
        picture.setAccessibleName("First image")
        picture.setPixmap(
            QPixmap.fromImage(image.scaled(size.toSize(), mode=Qt.TransformationMode.SmoothTransformation))
        )
        about = [label(described(glimpse.identity), "heading", True), label(glimpse.series.title, "muted")]
        text = column(*about, None)
        self.meanwhile.fill(row(picture, text, gap=16, grow=text))

    def _show_preview(self, preview: Preview, as_chosen: Mapping[Arrival, object] | None = None) -> None:
        count = len(preview.arrivals)
        self.title.setText("Check whose images these are" + f": there are {count} people" * (count > 1))
        self._choices = {}
        people = [self._person(arrival) for arrival in preview.arrivals]
        for arrival, value in (as_chosen or {}).items():
            self._choices[arrival].select(value)
        notes = [] if preview.has_usable_ct else [Note(importing.NO_CT, "warning")]
        if faults := _faults(preview.skipped):
            notes.append(Note(faults, "warning"))
        listing = scrolling(column(*notes, *people, None, gap=16))
        content = listing.widget()
        assert content
        listing.setFixedHeight(min(content.sizeHint().height() + 30, self.height() - 210))
        self.present(listing, "Import", lambda: self._store(preview))

    def _person(self, arrival: Arrival) -> QFrame:
        note = Note()
        choice = self._choices[arrival] = FilingChoice(
            self._session, arrival.filing, self._open_patient, note
        )
        series = sorted(
            (stack.series for stack in arrival.person.stacks), key=lambda s: s.preference, reverse=True
        )
        listed = grid(["Date", "Series", "Images", ""], map(_series_row, series[:_MOST_LISTED]))
        listed.setColumnStretch(3, 100)
        present = len(arrival.person.instances) - len(arrival.new_files)
        remarks = [f"And {len(series) - _MOST_LISTED} more series."] if len(series) > _MOST_LISTED else []
        remarks += (
            [f"{present} of these {len(arrival.person.instances)} files are already stored."]
            if present
            else []
        )
        box = QFrame()
        heading = label(described(arrival.person.identity), "heading", wrap=True)
        box.setLayout(
            column(
                heading,
                form([("File under", choice)]),
                note,
                listed,
                *(label(text, "muted") for text in remarks),
            )
        )
        return box

    def _store(self, preview: Preview) -> None:
        values = {arrival: choice.value for arrival, choice in self._choices.items()}
        if UNDECIDED in values.values():
            self.note.error("Choose whose record each person's images go into.")
            return
        chosen = {arrival: value for arrival, value in values.items() if isinstance(value, Patient)}
        self.work(
            lambda progress: importing.store_disc(self._session, preview, chosen, progress),
            lambda imported: self._done(preview, imported),
            lambda: self._show_preview(preview, values),
        )

    def _done(self, preview: Preview, imported: Imported) -> None:
        preview.close()
        self.closed.connect(
            lambda: self.imported.emit([patient.key for patient in imported.patients], "Imaging")
        )
        if faults := _faults(imported.skipped[len(preview.skipped) :]):
            self.title.setText(f"Imported {imported.files} files")
            self.present(Note(faults, "warning"), leave="Close")
        else:
            self.dismiss()


def _series_row(series: Series) -> list[str | QWidget]:
    size = f"{series.images}" + (
        f" × {series.spacing_zyx_mm[0]:.3g} mm" if series.usable and series.spacing_zyx_mm else ""
    )
    problems = " ".join(problem.message for problem in series.problems if problem.code != "not-ct")
    what = "Outlines" if series.modality in OUTLINE_MODALITIES else "Document"
    return [
        str(series.date or "No date"),
        series.title[:40],
        size if series.images else what,
        label(problems, "muted", True),
    ]


def _faults(skipped: Sequence[importing.Skipped]) -> str:
    faults = [f"{file.path}: {file.reason}." for file in skipped if file.is_fault]
    if not faults:
        return ""
    more = [f"And {len(faults) - _MOST_LISTED} more."] if len(faults) > _MOST_LISTED else []
    heading = f"{len(faults)} of the files cannot be read. Importing a good copy later will add them."
    return "\n".join([heading, *faults[:_MOST_LISTED], *more])
