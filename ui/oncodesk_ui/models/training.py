"""Starting to train a model, and watching it."""

from collections.abc import Callable

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QProgressBar, QWidget

from oncodesk.packs.recipe import Recipe
from oncodesk.records.learning import UnfinishedTraining
from oncodesk.records.progress import Progress
from oncodesk.workflows.cohorts.gathering import Gathered, Source
from oncodesk.workflows.session import Session
from oncodesk.workflows.site_packs import planning, runs
from oncodesk.workflows.training import CANNOT_TRAIN, can_train
from oncodesk_ui.kit.sheet import confirm
from oncodesk_ui.kit.tasks import tasks
from oncodesk_ui.kit.widgets import Chooser, Note, Part, Slot, button, column, label, panel, row
from oncodesk_ui.models.cohort_sheet import CohortSheet
from oncodesk_ui.models.versions import Changed

_WATCH_MS = 250


class TrainSheet(CohortSheet):
    verb = "Start training"

    def __init__(self, near: QWidget, session: Session, recipe: Recipe, changed: Changed) -> None:
        self._recipe, self._changed = recipe, changed
        super().__init__(near, f"Train: {recipe.title}", session, recipe)
        if not can_train():
            self.present(Note(CANNOT_TRAIN, "warning"), leave="Close")

    def gather(self, source: Source, progress: Progress) -> Gathered:
        return planning.training_cohort(self.session, self._recipe, source, progress)

    def options(self, gathered: Gathered) -> Part:
        efforts = {
            quick: f"{name}: {planning.expected_time(self._recipe, gathered, quick)}"
            for quick, name in ((False, "Thorough"), (True, "Quick, for a first look"))
        }
        self._effort = Chooser("Effort", efforts)
        self._effort.setFixedWidth(400)
        return row(
            label("Effort"), self._effort, label("You can go on working meanwhile.", "muted"), None, gap=12
        )

    def proceed(self, gathered: Gathered) -> None:
        quick = self._effort.value
        self.save(
            lambda: runs.start(self.session, self._recipe, gathered, quick), lambda _: self._changed(None)
        )


class TrainingPanel(QWidget):
    def __init__(self, session: Session, training: UnfinishedTraining, changed: Changed) -> None:
        super().__init__()
        self._session, self._training, self._changed = session, training, changed
        self._body, self._note = Slot(), Note()
        self._timer = QTimer(self, interval=_WATCH_MS)
        self._timer.timeout.connect(self._watch)
        title = f"Training, begun {training.made_at:%Y-%m-%d %H:%M} by {training.made_by}"
        self.setLayout(column(panel(title, self._body, self._note)))
        run = runs.latest(session)
        self._follow(run) if run and run.record == training else self._show_stopped()

    def _follow(self, run: runs.Run) -> None:
        self._run, self._bar, self._doing = run, QProgressBar(textVisible=False), label("", "muted")
        cancel = button("Cancel", lambda: tasks().run(self, run.stop))
        self._note.clear()
        self._body.fill(column(self._doing, row(self._bar, cancel, gap=14, grow=self._bar)))
        self._timer.start()

    def _watch(self) -> None:
        state = self._run.state
        self._doing.setText(". ".join(filter(None, [state.stage, state.detail])))
        self._bar.setMaximum(state.steps)
        self._bar.setValue(state.done)
        if state.is_running:
            return
        self._timer.stop()
        self._note.error(state.failure)
        self._changed(state.made.key) if state.made else self._show_stopped()

    def _show_stopped(self) -> None:
        session, training = self._session, self._training
        buttons = [
            button(
                "Resume",
                lambda: tasks().save(
                    self, lambda: runs.resume(session, training), self._follow, self._note.error
                ),
            ),
            button("Discard…", self._discard, "link"),
        ]
        for each in buttons:
            each.setEnabled(session.can_edit)
        self._body.fill(row(label("Stopped. What it had finished is kept.", "muted"), None, *buttons, gap=14))

    def _discard(self) -> None:
        confirm(
            self,
            "Discard this training?",
            "What it has learnt so far is deleted.",
            "Discard",
            lambda: runs.discard(self._session, self._training),
            lambda _: self._changed(None),
        )


class TrainingWatch(QTimer):
    """Says when training ends, wherever in the app the user is by then."""

    def __init__(self, parent: QWidget, session: Session, ended: Callable[[str], object]) -> None:
        super().__init__(parent)
        self._session, self._ended = session, ended
        self._running: runs.Run | None = None
        self.timeout.connect(self._look)
        self.start(_WATCH_MS)

    def _look(self) -> None:
        run = self._running or runs.latest(self._session)
        if run and self._running and not run.state.is_running:
            ending = "has finished, and the pack waits for approval" if run.state.made else "has stopped"
            self._ended(f"Training {ending}. See Models.")
        self._running = run if run and run.state.is_running else None
