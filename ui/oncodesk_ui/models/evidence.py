"""A model's facts, tables and figures."""

from collections.abc import Callable
from typing import TypeVar

from PySide6.QtWidgets import QGridLayout, QLabel, QLayout, QWidget

from oncodesk.evidence.cohorts import Description
from oncodesk.evidence.summaries import Evidence, Grade, Table
from oncodesk.packs.manifest import Manifest
from oncodesk.report import evidence_text
from oncodesk.report.cards import GRADE_MEANINGS, facts_about
from oncodesk.report.flow_chart import flow_chart
from oncodesk.workflows.situations import Topic
from oncodesk_ui.kit import theme
from oncodesk_ui.kit.tasks import tasks
from oncodesk_ui.kit.widgets import Note, Part, Slot, column, form, grid, label, panel, row, svg

T = TypeVar("T")

UNTRAINED = "Needs a model trained on your patients"
_LONGEST_UNWRAPPED = 44


def later(work: Callable[[], T | None], show: Callable[[T], Part]) -> Slot:
    """A place that fills when `work` has run in the background, unless it finds nothing."""
    slot = Slot()
    tasks().run(
        slot,
        work,
        lambda found: slot.hide() if found is None else slot.fill(show(found)),
        lambda message: slot.fill(Note(message, "error")),
    )
    return slot


def grade_badge(grade: Grade) -> QLabel:
    badge = label(grade, "warning-badge" if grade is Grade.NOT_SHOWN else "good-badge")
    badge.setToolTip(GRADE_MEANINGS[grade])
    return badge


def facts(pairs: list[tuple[str, str]]) -> QLayout:
    return form((name, label(text, wrap=True)) for name, text in pairs if text)


def table_grid(table: Table) -> QLayout:
    layout = grid(
        table.header,
        [[label(text, wrap=len(text) > _LONGEST_UNWRAPPED) for text in cells] for cells in table.rows],
    )
    for x, texts in enumerate(zip(*table.rows, strict=False)):
        layout.setColumnStretch(x, 100 * (max(map(len, texts)) > _LONGEST_UNWRAPPED))
    return layout


def recipe_panel(topic: Topic) -> QWidget:
    pairs = [("It is for", topic.applies_to), ("Not for", topic.not_for), ("Inputs", _inputs(topic))]
    why = "No public cohort can answer this question. Train it on the records here, or on a spreadsheet."
    return panel(UNTRAINED, label(why, wrap=True), facts(pairs))


def facts_panel(manifest: Manifest, fingerprint: str) -> QWidget:
    pack = f"{manifest.name} {manifest.version}, fingerprint {fingerprint}; method {manifest.method}"
    pairs = [*facts_about(manifest), ("Inputs", _inputs(manifest)), ("Pack", pack)]
    return panel("Facts", facts(pairs), beside=[grade_badge(manifest.grade)])


def own_evidence(evidence: Evidence) -> list[QWidget]:
    if not evidence.headline.patients:
        return []
    figures = evidence_text.performance_table([evidence])
    return [
        panel(figures.title, table_grid(figures), *(label(text, "muted", True) for text in evidence.caveats)),
        figure_grid(evidence),
        *(panel(table.title, table_grid(table)) for table in evidence.tables),
    ]


def figure_grid(evidence: Evidence) -> Slot:
    ink = theme.ink()

    def draw() -> dict[str, str]:
        from oncodesk.report.evidence_figures import evidence_figures

        return evidence_figures(evidence, ink)

    def show(figures: dict[str, str]) -> QLayout:
        layout = QGridLayout()
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setSpacing(12)
        for index, (title, picture) in enumerate(figures.items()):
            layout.addWidget(panel(title, svg(picture, title, 380), None), index // 2, index % 2)
        return layout

    return later(draw, show)


def cohort_panel(cohort: Description) -> QWidget:
    return panel(
        "The cohort", cohort_view(cohort), *(label(text, "muted", True) for text in cohort.sample_size)
    )


def cohort_view(cohort: Description) -> QLayout:
    ink = theme.ink()
    chart = later(lambda: flow_chart(cohort, ink), lambda picture: svg(picture, "Flow chart", 430))
    chart.setFixedWidth(430)
    baseline = column(table_grid(cohort.baseline), None)
    numbers = label(evidence_text.numbers(cohort), wrap=True)
    return column(numbers, row(column(chart, None), baseline, gap=20, grow=baseline), gap=12)


def _inputs(topic: Topic) -> str:
    named = [spec.label + ("" if spec.required else " (optional)") for spec in topic.inputs]
    return ", ".join(["CT with an outline"] * topic.needs_outline + named)
