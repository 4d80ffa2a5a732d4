"""One clinical question: its versions, the evidence for one of them, and what can be done next."""

from pathlib import Path

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QLayout, QWidget

from oncodesk.report.cards import NOTICE
from oncodesk.workflows.session import Session
from oncodesk.workflows.site_packs import library
from oncodesk.workflows.site_packs.library import Version
from oncodesk.workflows.site_packs.shelves import Shelf
from oncodesk_ui.kit.sheet import Sheet, choose_path
from oncodesk_ui.kit.widgets import Part, button, column, label, row, scrolling
from oncodesk_ui.models import evidence
from oncodesk_ui.models.local_test import LocalTestPanel, TestSheet
from oncodesk_ui.models.readers import StudySheet
from oncodesk_ui.models.sharing import export_pack
from oncodesk_ui.models.training import TrainingPanel, TrainSheet
from oncodesk_ui.models.versions import VersionsPanel


class QuestionView(QWidget):
    changed = Signal(object)
    """With the key of the version to show next, or None for the one in use."""
    study_created = Signal()

    def __init__(self, session: Session, shelf: Shelf, version_key: str | None) -> None:
        super().__init__()
        self._session, self._shelf = session, shelf
        candidates = [*(v for v in shelf.versions if v.key == version_key), shelf.in_use, *shelf.versions]
        version = next(filter(None, candidates), None)
        topic = version.pack.manifest if version else shelf.topic
        parts: list[Part] = [
            column(label(topic.title, "title", True), label(topic.question, "muted", True), gap=2),
            self._actions(version),
            *(TrainingPanel(session, training, self.changed.emit) for training in shelf.unfinished),
        ]
        if version is None:
            parts.append(evidence.recipe_panel(topic))
        else:
            if version.record or len(shelf.versions) > 1:
                parts.append(VersionsPanel(session, shelf, version, self.changed.emit))
            parts.append(evidence.facts_panel(version.as_used.manifest, version.pack.fingerprint))
            if version.tests:
                parts.append(LocalTestPanel(session, version, self.changed.emit))
            parts += evidence.own_evidence(version.pack.manifest.evidence)
            parts.append(evidence.later(lambda: library.cohort_of(session, version), evidence.cohort_panel))
        self.setLayout(column(scrolling(column(*parts, label(NOTICE, "muted"), None, margin=16, gap=12))))

    def _actions(self, version: Version | None) -> QLayout:
        session, recipe, editing, reading = self._session, self._shelf.recipe, [], []
        if version:
            editing.append(
                button(
                    "Test it here…",
                    lambda: TestSheet(self, session, version, self.changed.emit),
                    icon="clipboard-check-outline",
                )
            )
        if recipe:
            editing.append(
                button(
                    "Train on our patients…",
                    lambda: TrainSheet(self, session, recipe, self.changed.emit),
                    "" if version else "primary",
                    "school-outline",
                )
            )
        if version:
            editing += [
                button(
                    "Reader study…",
                    lambda: StudySheet(self, session, version, self.study_created.emit),
                    icon="account-eye-outline",
                ),
                button("Export…", lambda: export_pack(self, session, version), icon="package-up"),
            ]
            reading.append(button("Model report…", lambda: self._report(version), icon="file-pdf-box"))
        for each in editing:
            each.setEnabled(session.can_edit)
        return row(*editing, *reading, None)

    def _report(self, version: Version) -> None:
        def save(path: Path) -> None:
            def write(_: object) -> None:
                from oncodesk.workflows.site_packs.model_report import save_model_report

                save_model_report(self._session, version, path)

            sheet = Sheet(self, "Model report")
            sheet.work(write, lambda _: sheet.present(label(f"Saved as {path}", wrap=True), leave="Close"))

        choose_path(self, "Save the model report", save, save_as="model-report.pdf")
