"""One reader's way through a study's cases."""

from itertools import pairwise

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QButtonGroup, QSlider, QWidget

from oncodesk.imaging.display import PRESETS
from oncodesk.packs.result import percent
from oncodesk.records.learning import ReaderStudy
from oncodesk.report.key_image import Shot, picture
from oncodesk.workflows import reader_studies
from oncodesk.workflows.reader_studies import Scan, Turn
from oncodesk.workflows.session import Session
from oncodesk_ui.kit.sheet import Sheet
from oncodesk_ui.kit.tasks import tasks
from oncodesk_ui.kit.widgets import Chooser, Note, Slot, button, column, label, row, svg
from oncodesk_ui.models.evidence import facts, later

_PICTURE = 380
_CLEAR_OF_THE_LESION_MM = 5


def progress_text(turn: Turn) -> str:
    if turn.opens:
        return f"the blind round is finished. The round with the score opens on {turn.opens}."
    if turn.case_key is None:
        return "both rounds are finished."
    return f"{turn.done} of {turn.cases} cases judged {'with the score' if turn.assisted else 'blind'}."


class ReadingSheet(Sheet):
    def __init__(self, near: QWidget, session: Session, study: ReaderStudy, turn: Turn) -> None:
        super().__init__(near, "Reader study", 860)
        self._session, self._study, self._is_assisted = session, study, turn.assisted
        self._show(turn)

    def _show(self, turn: Turn) -> None:
        case_key = turn.case_key
        if case_key is None or turn.assisted != self._is_assisted:
            self.dismiss()
            return
        self.title.setText(
            f"Case {turn.done + 1} of {turn.cases}, {'with the score' if turn.assisted else 'blind'}"
        )
        score = ""
        if turn.risk is not None and turn.model_accuracy is not None:
            score = (
                f"The model gives {percent(turn.risk)}, and so says "
                f"{'yes' if turn.risk > self._study.threshold else 'no'} "
                f"(yes is above {percent(self._study.threshold)}). It is right in "
                f"{turn.model_accuracy:.0%} of these cases."
            )
        known = column(
            label(self._study.title, "strong", True), facts(list(turn.facts)), Note(score), None, gap=12
        )
        scan = later(lambda: reader_studies.scan_of(self._session, case_key), _Slices)
        # Choosing and going on are two steps, so that a double click cannot answer the next case too.
        choice = QButtonGroup(scan)
        for number, text in enumerate(("No", "Yes")):
            option = button(text, None, "choice")
            option.setCheckable(True)
            option.setFixedWidth(70)
            choice.addButton(option, number)

        def go_on() -> None:
            if choice.checkedId() >= 0:
                self._answer(case_key, bool(choice.checkedId()))

        question = label(self._study.question, "lead", True)
        answers = row(question, *choice.buttons()[::-1], grow=question)
        self.present(
            column(row(scan, known, gap=20, grow=known), answers, gap=14), "Next case", go_on, leave="Pause"
        )

    def _answer(self, case_key: str, yes: bool) -> None:
        session, study = self._session, self._study
        tasks().save(
            self, lambda: reader_studies.answer(session, study, case_key, yes), self._show, self.note.error
        )


class _Slices(QWidget):
    def __init__(self, scan: Scan) -> None:
        super().__init__()
        volume, self._corners = scan
        self._volume, self._picture = volume, Slot()
        self._picture.setFixedSize(_PICTURE, _PICTURE)
        self._slider = QSlider(Qt.Orientation.Horizontal)
        self._slider.setMaximum(len(volume.voxels) - 1)
        self._slider.setValue(len(volume.voxels) // 2)
        self._slider.setAccessibleName("Slice")
        self._slider.setPageStep(1)
        self._slider.valueChanged.connect(self._draw)
        self._window = Chooser("Window", {name: name for name in PRESETS}, self._draw).show_value("Lung")
        self.setLayout(column(self._picture, row(self._slider, self._window, grow=self._slider)))
        self._draw()

    def _draw(self, _: object = None) -> None:
        grid = self._volume.grid
        x, y, z = grid.to_lps(
            [self._slider.value(), (grid.shape[1] - 1) / 2, (grid.shape[2] - 1) / 2]
        ).tolist()
        field_mm = float(max(grid.spacing[1:] * grid.shape[1:]))
        # A frame says which lesion is meant. Its outline would hide the margin that the reader judges.
        right, front, _ = self._corners.min(axis=0) - _CLEAR_OF_THE_LESION_MM
        left, back, _ = self._corners.max(axis=0) + _CLEAR_OF_THE_LESION_MM
        frame = [(right, front, z), (left, front, z), (left, back, z), (right, back, z)]
        lines = list(pairwise([*frame, frame[0]]))
        shot = Shot(self._volume, (x, y, z), PRESETS[self._window.value], field_mm=field_mm, lines=lines)
        tasks().run(
            self,
            lambda: picture(shot),
            lambda drawn: self._picture.fill(svg(drawn, "CT", _PICTURE)),
            channel="slice",
        )
