"""The risks that apply to this patient, by clinical question. The cards fill themselves from the record."""

from PySide6.QtWidgets import QFrame, QLayout, QWidget

from oncodesk.clinical.fields import all_fields
from oncodesk.packs.recipe import Recipe
from oncodesk.packs.result import Reason
from oncodesk.report.cards import ABOUT_THE_MODEL, HEAT_CAPTION, NOTICE
from oncodesk.workflows import assessing
from oncodesk.workflows.explaining import Explained, explained
from oncodesk.workflows.situations import OUTLINE
from oncodesk_ui.kit import theme
from oncodesk_ui.kit.tasks import tasks
from oncodesk_ui.kit.widgets import (
    Note,
    Part,
    Slot,
    button,
    column,
    empty,
    form,
    frame,
    grid,
    label,
    panel,
    row,
    scrolling,
    svg,
)
from oncodesk_ui.models.evidence import UNTRAINED, grade_badge
from oncodesk_ui.patient.referral import ReferralForm
from oncodesk_ui.patient.state import ChartTab, OpenChart
from oncodesk_ui.patient.what_if import WhatIf

_LINKS = {
    OUTLINE: "Go to Imaging",
    "treatment": "Go to treatments",
    "egfr_variant": "Go to variants",
}


class RiskTab(ChartTab):
    def __init__(self, open_chart: OpenChart) -> None:
        super().__init__(open_chart)
        self.answers: list[Explained] = []
        self._cards = Slot()
        notice = label(NOTICE, "muted")
        notice.setContentsMargins(14, 4, 14, 6)
        self.setLayout(column(self._cards, notice, gap=0, grow=self._cards))

    def refresh(self) -> None:
        session, chart, ink, conventional = (
            self.open.session,
            self.open.chart,
            theme.ink(),
            self.open.conventional_units,
        )

        def work() -> tuple[list[Explained], list[Recipe]]:
            images = assessing.Images(session, chart)
            answers = [
                explained(a, images, ink, conventional) for a in assessing.assess(session, chart, images)
            ]
            return answers, assessing.questions_needing_training(session, chart)

        # The old figures go at once: they may not hold for the new record.
        self.answers = []
        self._cards.fill(empty("Working out the risks…"))
        tasks().run(
            self,
            work,
            lambda found: self._show(*found),
            lambda text: self._cards.fill(column(Note(text, "error"), None, margin=12)),
            "assess",
        )

    def _show(self, answers: list[Explained], untrained: list[Recipe]) -> None:
        self.answers = answers
        parts: list[Part] = [self._card(answer) for answer in answers if answer.card.lead]
        refused = [answer for answer in answers if not answer.card.lead]
        for title, ruled_out in (("Waiting for the record", False), ("Not for this patient", True)):
            if group := [
                answer for answer in refused if answer.assessment.question.is_ruled_out == ruled_out
            ]:
                parts.append(panel(title, *(self._refusal(answer, ruled_out) for answer in group)))
        if untrained:
            parts.append(panel(UNTRAINED, *map(self._untrained, untrained)))
        chart = self.open.chart
        is_new = self.open.can_edit and not (chart.choice("diagnosis") or chart.treatments)
        referral = [ReferralForm(self.open)] if is_new else []
        self._cards.fill(scrolling(column(*referral, *parts, None, margin=12, gap=12)))
        if referral and self.isVisible():
            referral[0].setFocus()

    def _card(self, answer: Explained) -> QFrame:
        card, question, result = answer.card, answer.assessment.question, answer.assessment.result
        assert card.lead and answer.icons
        figure = label(card.lead.figure, "figure")
        figure.setAccessibleName(f"Risk from {result.pack}")
        words = column(
            label(card.lead.sentence, "lead", True),
            *(label(text, "muted", True) for text in card.beside),
            None,
            gap=3,
        )
        lead = row(
            column(figure, label(card.lead.source, "muted"), None, gap=0),
            column(svg(answer.icons, card.lead.sentence, 270), None),
            words,
            gap=24,
            grow=words,
        )
        links = [button("Evidence", lambda: self.open.model_requested.emit(result.pack), "link")]
        if any(spec.modifiable for spec in question.pack.manifest.inputs):
            links.append(
                button(
                    "Try other values…", lambda: WhatIf(self, question, self.open.conventional_units), "link"
                )
            )
        heading = row(
            label(card.title, "title"), column(None, grade_badge(card.grade), None), None, *links, gap=14
        )
        facts = [*card.facts[:2], card.facts[3], ("Computed on", result.device)]
        return frame(
            column(
                column(heading, label(f"{card.question}  {answer.subject}", "muted", True), gap=2),
                lead,
                *(Note(reason.message, "warning", self._link(reason)) for reason in result.reasons),
                *(Note(text) for text in card.notes),
                self._explanation(answer),
                form((name, label(text, "muted", True)) for name, text in facts),
                margin=16,
                gap=10,
            ),
            "panel",
        )

    def _explanation(self, answer: Explained) -> QLayout:
        card, parts = answer.card, []

        def titled(title: str, *content: Part) -> QLayout:
            return column(label(title, "strong"), *content, None, gap=6)

        tables = [grid(["Input", "Value", "Date"], card.inputs)] if card.inputs else []
        tables += [grid(["By", "Model (95% interval)", "Cohort"], card.by_month)] if card.by_month else []
        if tables:
            parts.append(titled("From the record", column(*tables, gap=16)))
        if answer.contributions:
            parts.append(
                titled("What moved the model's estimate", svg(answer.contributions, "Contributions", 380))
            )
        if answer.curve:
            parts.append(titled("Over time", svg(answer.curve, "Risk over time", 380)))
        if answer.heat:
            parts.append(
                titled(
                    "Where the model looked", svg(answer.heat, "Heat map", 240), label(HEAT_CAPTION, "muted")
                )
            )
        return column(row(*parts, None, gap=28), label(f"Plots: {ABOUT_THE_MODEL}", "muted", True))

    def _refusal(self, answer: Explained, ruled_out: bool) -> QLayout:
        title, reasons = label(answer.refused_title, "strong", True), answer.assessment.result.reasons
        title.setFixedWidth(340)
        if ruled_out:
            why = column(label(" ".join(reason.message for reason in reasons), "muted", True))
        else:
            why = column(
                *(
                    row(self._link(reason, reason.message) or label(reason.message, wrap=True), None)
                    for reason in reasons
                ),
                gap=2,
            )
        return row(column(title, None), why, grow=why)

    def _untrained(self, recipe: Recipe) -> QLayout:
        title, question = label(recipe.title, "strong", True), label(recipe.question, "muted", True)
        title.setFixedWidth(340)
        return row(
            title,
            question,
            button("Train it", lambda: self.open.model_requested.emit(recipe.name), "link"),
            grow=question,
        )

    def _link(self, reason: Reason, text: str = "") -> QWidget | None:
        name = reason.input
        if name is None or not (name in _LINKS or name in all_fields()):
            return None
        return button(
            text or _LINKS.get(name, "Go to the field"), lambda: self.open.field_requested.emit(name), "link"
        )
