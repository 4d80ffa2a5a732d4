"""Who was considered for a cohort, who was left out and why, and who remained."""

import textwrap

from oncodesk.evidence.cohorts import Description
from oncodesk.report.drawing import PAPER, Ink, drawing

_WIDTH_IN = 4.6
_LINE_IN = 0.165
_GAP_LINES = 1.6
_MOST_REASONS = 10
_LINE_LETTERS = 58


def flow_chart(cohort: Description, ink: Ink = PAPER) -> str:
    reasons = list(cohort.exclusions.items())
    if len(reasons) > _MOST_REASONS:
        reasons[_MOST_REASONS - 1 :] = [("Other reasons", sum(n for _, n in reasons[_MOST_REASONS - 1 :]))]
    left_out = [f"{sum(cohort.exclusions.values()):,} left out"]
    for reason, count in reasons:
        left_out += textwrap.wrap(f"{count:,}  {reason}", _LINE_LETTERS, subsequent_indent="     ")
    scans = f", of {cohort.patients:,} patients" if cohort.patients != cohort.rows else ""
    boxes = [
        (0.02, [f"{cohort.considered:,} considered"]),
        (0.2, left_out),
        (0.02, [f"{cohort.rows:,} in the cohort{scans}", *cohort.outcomes]),
    ]
    height = sum(len(lines) + _GAP_LINES for _, lines in boxes)
    with drawing(_WIDTH_IN, height * _LINE_IN, ink) as sheet:
        axes = sheet.figure.add_axes((0, 0, 1, 1), xlim=(0, 1), ylim=(height, 0))
        axes.set_axis_off()
        top, edges = 0.3, []
        for left, lines in boxes:
            right, bottom = 0.99 if left > 0.1 else 0.72, top + len(lines) + 0.7
            colour = ink.muted if left > 0.1 else ink.accent
            axes.fill(
                [left, right, right, left], [top, top, bottom, bottom], fill=False, color=colour, lw=0.8
            )
            for number, line in enumerate(lines):
                axes.text(
                    left + 0.02, top + 0.9 + number, line, va="center", weight=None if number else "bold"
                )
            edges.append((top, bottom))
            top += len(lines) + _GAP_LINES
        arrow = {"arrowstyle": "-|>", "color": ink.muted, "lw": 0.8, "shrinkA": 0, "shrinkB": 0}
        axes.annotate("", (0.1, edges[2][0]), (0.1, edges[0][1]), arrowprops=arrow)
        axes.annotate("", (0.2, edges[1][0] + 0.85), (0.1, edges[1][0] + 0.85), arrowprops=arrow)
    return sheet.svg
