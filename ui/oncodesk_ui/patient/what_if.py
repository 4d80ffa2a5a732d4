"""Trying other values on a model. Nothing here touches the record."""

from dataclasses import replace

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QSlider, QWidget

from oncodesk.packs.manifest import Input
from oncodesk.packs.result import Counterfactual, Result, UsedInput, percent
from oncodesk.report.cards import ABOUT_THE_MODEL, NOTICE, estimate_text, shown_value
from oncodesk.workflows.assessing import Question
from oncodesk.workflows.prediction import counterfactuals, predict_many
from oncodesk_ui.kit.sheet import Sheet
from oncodesk_ui.kit.tasks import tasks
from oncodesk_ui.kit.widgets import Slot, button, column, form, label, row

_STEPS = 200


class WhatIf(Sheet):
    def __init__(self, near: QWidget, question: Question, conventional_units: bool) -> None:
        super().__init__(near, "Try other values", 760)
        self._pack, self._case, self._conventional = question.pack, question.case, conventional_units
        self._specs = {spec.name: spec for spec in question.pack.manifest.inputs if spec.modifiable}
        self._tried: dict[str, float] = {}
        self._sliders = {name: self._slider(spec) for name, spec in self._specs.items()}
        self._values = {name: label() for name in self._specs}
        for value in self._values.values():
            value.setFixedWidth(130)
        self._estimate, self._nearest = label(look="title"), Slot()
        self._estimate.setAccessibleName("Estimate with these values")
        sliders = form(
            (spec.label, row(self._sliders[name], self._values[name], gap=14))
            for name, spec in self._specs.items()
        )
        heading = row(
            self._estimate, None, button("Back to the record's values", lambda: self._try({}), "link")
        )
        caveat = label(f"The record is not changed. {ABOUT_THE_MODEL} {NOTICE}", "muted", True)
        self.present(column(heading, sliders, self._nearest, caveat, gap=14), leave="Close")
        self._try({})
        tasks().run(
            self, lambda: counterfactuals(self._pack, self._case), self._show_nearest, self.note.error
        )

    def _slider(self, spec: Input) -> QSlider:
        assert spec.what_if_range
        low, high = spec.what_if_range
        slider = QSlider(Qt.Orientation.Horizontal)
        slider.setMaximum(_STEPS)
        slider.setAccessibleName(spec.label)
        # Rounded as it is shown, so that the estimate is for the very value on the screen.
        slider.valueChanged.connect(
            lambda step: self._try(
                self._tried | {spec.name: float(f"{low + (high - low) * step / _STEPS:.3g}")}, slider
            )
        )
        return slider

    def _try(self, tried: dict[str, float], moved: QSlider | None = None) -> None:
        self._tried = tried
        case = replace(self._case, values={**self._case.values, **tried})
        for name, spec in self._specs.items():
            assert spec.what_if_range
            (low, high), value, slider = spec.what_if_range, case.values.get(name), self._sliders[name]
            self._values[name].setText(self._shown(name, value))
            if slider is not moved:  # or rounding would take back each step of an arrow key
                slider.blockSignals(True)
                slider.setValue(0 if value is None else round((float(value) - low) / (high - low) * _STEPS))
                slider.blockSignals(False)
        tasks().run(
            self,
            lambda: predict_many(self._pack, [case], explained=False)[0],
            self._show_estimate,
            self.note.error,
            "score",
        )

    def _shown(self, name: str, value: float | str | None) -> str:
        spec = self._specs[name]
        return shown_value(
            UsedInput(name=name, label=spec.label, value=value, unit=spec.unit), self._conventional
        )

    def _show_estimate(self, result: Result) -> None:
        if result.probability is None or result.interval is None:
            self._estimate.setText("No estimate for these values")
        else:
            self._estimate.setText(f"The model gives {estimate_text(result.probability, result.interval)}")

    def _show_nearest(self, found: list[Counterfactual]) -> None:
        rate = percent(self._pack.manifest.base_rate)
        heading = (
            f"The nearest values that cross the cohort's {rate}"
            if found
            else f"No possible values cross the cohort's {rate}."
        )
        self._nearest.fill(column(label(heading, "strong"), *map(self._link, found), gap=3))

    def _link(self, other: Counterfactual) -> QWidget:
        changes = ", ".join(f"{c.label} {self._shown(c.input, c.after)}" for c in other.changes)
        return button(
            f"{percent(other.probability)}: {changes}",
            lambda: self._try({c.input: c.after for c in other.changes}),
            "link",
        )
