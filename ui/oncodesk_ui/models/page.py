"""The list of clinical questions, beside the chosen one."""

from PySide6.QtCore import QSignalBlocker
from PySide6.QtWidgets import QWidget

from oncodesk.workflows.session import Session
from oncodesk.workflows.site_packs.shelves import Shelf, shelves
from oncodesk_ui.kit.tasks import tasks
from oncodesk_ui.kit.widgets import Note, Slot, button, column, frame, row
from oncodesk_ui.kit.wrapping_list import wrapping_list
from oncodesk_ui.models.evidence import UNTRAINED
from oncodesk_ui.models.question import QuestionView
from oncodesk_ui.models.readers import ReaderStudies
from oncodesk_ui.models.sharing import import_pack


class ModelsPage(QWidget):
    def __init__(self, session: Session, first: str = "") -> None:
        """`first` names a question, or the pack in use for it."""
        super().__init__()
        self._session = session
        self._shelves: list[Shelf] = []
        self._list, self._details = wrapping_list("Models"), Slot()
        self._list.currentRowChanged.connect(lambda index: self._show(self._shelves[index]))
        importer = button(
            "Import a pack…", lambda: import_pack(self, session, self.refresh), icon="package-down"
        )
        importer.setEnabled(session.can_edit)
        studies = button("Reader studies", self._show_reader_studies, icon="account-eye-outline")
        side = frame(column(self._list, row(importer, studies), margin=8), "side")
        side.setFixedWidth(330)
        self.setLayout(row(side, self._details, gap=0, grow=self._details))
        self.refresh(first)

    def refresh(self, question: str, version_key: str | None = None) -> None:
        def show(found: list[Shelf]) -> None:
            self._shelves = found
            index = next(
                (i for i, shelf in enumerate(found) if question in (shelf.name, shelf.topic.name)), 0
            )
            with QSignalBlocker(self._list):
                self._list.clear()
                self._list.addItems([f"{shelf.topic.title}\n{_standing(shelf)}" for shelf in found])
                self._list.setCurrentRow(index)
            self._show(found[index], version_key)

        def fail(message: str) -> None:
            self._details.fill(column(Note(message, "error"), None, margin=16))

        tasks().run(self, lambda: shelves(self._session), show, fail, "shelves")

    def _show(self, shelf: Shelf, version_key: str | None = None) -> None:
        view = QuestionView(self._session, shelf, version_key)
        view.changed.connect(lambda key: self.refresh(shelf.name, key))
        view.study_created.connect(self._show_reader_studies)
        self._details.fill(view)

    def _show_reader_studies(self) -> None:
        with QSignalBlocker(self._list):
            self._list.setCurrentRow(-1)
        self._details.fill(ReaderStudies(self._session))


def _standing(shelf: Shelf) -> str:
    if shelf.is_waiting:
        return f"{shelf.grade}; a new pack is waiting" if shelf.grade else "A pack is waiting for approval"
    return shelf.grade or (UNTRAINED if shelf.recipe else "No pack in use")
