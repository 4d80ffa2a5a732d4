"""Setting up reader studies, and their results."""

from collections.abc import Callable

from PySide6.QtWidgets import QSpinBox, QWidget

from oncodesk.evidence.summaries import Table
from oncodesk.records.learning import ReaderStudy
from oncodesk.records.progress import Progress
from oncodesk.records.site import UserRole
from oncodesk.workflows import reader_studies
from oncodesk.workflows.cohorts.gathering import Gathered, Source
from oncodesk.workflows.reader_studies import MOST_CASES, WASHOUT_DAYS, Pictured, Turn
from oncodesk.workflows.session import Session
from oncodesk.workflows.site_packs.library import Version
from oncodesk_ui.kit.sheet import confirm
from oncodesk_ui.kit.widgets import Part, Slot, button, column, label, panel, row, scrolling
from oncodesk_ui.models.cohort_sheet import CohortSheet
from oncodesk_ui.models.evidence import later, table_grid
from oncodesk_ui.models.reading import ReadingSheet, progress_text

_USUAL_CASES = 100
_ABOUT = (
    "Each reader signs in with their own account and judges every case blind. After the washout they "
    "judge the cases again, with the model's score. To begin one, choose a model and then Reader study."
)


class StudySheet(CohortSheet):
    verb = "Create the study"

    def __init__(
        self, near: QWidget, session: Session, version: Version, created: Callable[[], object]
    ) -> None:
        self._version, self._created = version, created
        super().__init__(near, f"Reader study: {version.pack.manifest.title}", session, version.pack.manifest)

    def gather(self, source: Source, progress: Progress) -> Gathered:
        return reader_studies.reader_cohort(self.session, self._version, source, progress)

    def options(self, gathered: Gathered) -> Part:
        most = min(gathered.description.with_event + gathered.description.without_event, MOST_CASES)
        self._cases = _number("Cases", 10, most, min(most, _USUAL_CASES))
        self._washout = _number("Washout in days", 0, 365, WASHOUT_DAYS)
        return row(
            label("Cases, drawn at random"),
            self._cases,
            label("Washout in days"),
            self._washout,
            None,
            gap=12,
        )

    def proceed(self, gathered: Gathered) -> None:
        assert isinstance(gathered, Pictured)
        cases, days = self._cases.value(), self._washout.value()

        def done(_: ReaderStudy) -> None:
            self.dismiss()
            self._created()

        self.work(lambda _: reader_studies.create(self.session, self._version, gathered, cases, days), done)


class ReaderStudies(Slot):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self.refresh()

    def refresh(self, _: object = None) -> None:
        session = self._session

        def load() -> list[tuple[ReaderStudy, Turn, list[Table]]]:
            found = reader_studies.studies(session)
            return [(s, reader_studies.turn(session, s), reader_studies.results(session, s)) for s in found]

        studies = later(load, lambda found: column(*(self._panel(*each) for each in found), gap=12))
        heading = column(label("Reader studies", "title"), label(_ABOUT, "muted", True), gap=2)
        self.fill(scrolling(column(heading, studies, None, margin=16, gap=12)))

    def _panel(self, study: ReaderStudy, turn: Turn, results: list[Table]) -> QWidget:
        actions = []
        if self._session.role is UserRole.ADMINISTRATOR:
            actions.append(button("Delete…", lambda: self._delete(study), "link"))
        if turn.case_key and self._session.can_edit:
            actions.append(button("Read cases", lambda: self._read(study, turn), "primary"))
        about = (
            f"Set up {study.made_at:%Y-%m-%d} by {study.made_by}, for {study.model}. "
            f"Washout: {study.washout_days} days."
        )
        tables = [part for table in results for part in (label(table.title, "strong"), table_grid(table))]
        waiting = label(
            "Results show once a round is finished, but not to a reader who has cases left.", "muted"
        )
        return panel(
            study.title,
            label(about, "muted", True),
            label(f"You: {progress_text(turn)}"),
            *(tables or [waiting]),
            beside=actions,
        )

    def _read(self, study: ReaderStudy, turn: Turn) -> None:
        ReadingSheet(self, self._session, study, turn).closed.connect(self.refresh)

    def _delete(self, study: ReaderStudy) -> None:
        text = "Its cases and every reader's answers are deleted for good."
        confirm(
            self,
            "Delete this study?",
            text,
            "Delete",
            lambda: reader_studies.delete(self._session, study),
            self.refresh,
        )


def _number(name: str, least: int, most: int, value: int) -> QSpinBox:
    box = QSpinBox(minimum=least, maximum=most, value=value)
    box.setAccessibleName(name)
    box.setButtonSymbols(QSpinBox.ButtonSymbols.NoButtons)
    box.setFixedWidth(70)
    return box
