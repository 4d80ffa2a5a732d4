"""One patient's figures, as SVG."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from oncodesk.evidence.outcome import Floats
from oncodesk.packs.result import Curve, Result, percent
from oncodesk.report.cards import shown_value
from oncodesk.report.drawing import Ink
from oncodesk.report.sketch import Sketch

WIDTH = 252
MOST_CONTRIBUTIONS = 10
CURVE_END_MONTHS = 24

_PERSON = "M5 .9a1.9 1.9 0 1 0 .01 0zM1.6 11.1v-2.5a3.4 3.2 0 0 1 6.8 0v2.5z"
_ROW, _ZERO, _LONGEST_BAR = 19.5, 185, 45
_LEAST_REACH_POINTS = 10
"""So that effects of a point or two do not look large."""
_LEFT, _RIGHT, _TOP, _BOTTOM = 32, 245, 6, 110


@lru_cache(maxsize=64)
def hundred_icons(probability: float, ink: Ink) -> str:
    """Solid figures for those with the outcome, hollow ones for the rest."""
    sketch, affected = Sketch(200, 65), round(probability * 100)
    for n in range(100):
        fill, stroke = (ink.accent, ink.accent) if n < affected else ("none", ink.muted)
        place = f"translate({n % 20 * 10} {n // 20 * 13})"
        sketch.add("path", transform=place, d=_PERSON, stroke_width=0.7, fill=fill, stroke=stroke)
    return sketch.svg


def contributions(result: Result, ink: Ink, conventional_units: bool = False) -> str | None:
    parts = sorted(result.contributions, key=lambda part: -abs(part.effect))[:MOST_CONTRIBUTIONS]
    if len(parts) < 2:  # one bar would only repeat the estimate
        return None
    values = {used.name: shown_value(used, conventional_units) for used in result.inputs}
    largest, bottom = abs(100 * parts[0].effect), _ROW * len(parts)
    digits, scale = 0 if largest >= 2 else 1, _LONGEST_BAR / max(_LEAST_REACH_POINTS, largest)
    sketch = Sketch(WIDTH, bottom + 18)
    for row, part in enumerate(parts):
        y, points, value = _ROW * (row + 0.5), 100 * part.effect, values.get(part.input)
        sketch.text(1, y - 4 * bool(value), part.label, ink.text, 7.5)
        if value:
            sketch.text(1, y + 4.5, value, ink.muted, 6.5)
        end = _ZERO + scale * points
        sketch.box(min(_ZERO, end), y - 5, abs(end - _ZERO), 10, ink.raises if points > 0 else ink.lowers)
        label = f"{points:+.{digits}f}".replace("-", "−") if round(points, digits) else "0"
        if round(points, digits) < 0:
            sketch.text(end - 3, y, label, ink.text, 7.5, "end")
        else:
            sketch.text(max(end, _ZERO) + 3, y, label, ink.text, 7.5)
    sketch.lines([[(_ZERO, 0), (_ZERO, bottom + 14)]], ink.muted, 0.6)
    if result.model_average is not None:
        start = f"From the model's average, {percent(result.model_average)}"
        sketch.text(1, bottom + 10, start, ink.muted, 7)
    sketch.text(_ZERO - 4, bottom + 10, "lowers", ink.muted, 7, "end")
    sketch.text(_ZERO + 4, bottom + 10, "raises, in points", ink.muted, 7)
    return sketch.svg


def risk_curve(curve: Curve, ink: Ink) -> str:
    months = [month for month in curve.months if month <= CURVE_END_MONTHS]
    sketch, across = Sketch(WIDTH, _BOTTOM + 30), (_RIGHT - _LEFT) / (max(months) or 1)

    def line(shares: Sequence[float]) -> Floats:
        return np.column_stack([_LEFT + across * np.array(months), _height(np.array(shares[: len(months)]))])

    for level in range(0, 101, 25):
        y = float(_height(level / 100))
        sketch.lines([[(_LEFT, y), (_RIGHT, y)]], ink.faint if level else ink.muted, 0.5)
        sketch.text(_LEFT - 5, y, f"{level}%", ink.muted, 8, "end")
    for month in range(0, int(max(months)) + 1, 3):
        x = _LEFT + across * month
        sketch.lines([[(x, _BOTTOM), (x, _BOTTOM + 3)]], ink.muted, 0.6)
        sketch.text(x, _BOTTOM + 10, str(month), ink.muted, 8, "middle")
    sketch.text(
        (_LEFT + _RIGHT) / 2, _BOTTOM + 23, "Months from the start of treatment", ink.muted, 8, "middle"
    )
    sketch.area(np.vstack([line(curve.low), line(curve.high)[::-1]]), ink.accent, 0.18)
    for y, name, shares, colour, width, dashes in (
        (_TOP + 8, "Model, with 95% interval", curve.probability, ink.accent, 1.8, "none"),
        (_TOP + 18, "Cohort", curve.cohort, ink.text, 1.1, "4 2"),
    ):
        for points in (line(shares), np.array([(_LEFT + 3, y), (_LEFT + 19, y)])):
            sketch.lines([points], colour, width, stroke_dasharray=dashes)
        sketch.text(_LEFT + 23, y, name, ink.text, 7)
    return sketch.svg


def _height(share: Floats | float) -> Floats | float:
    return _BOTTOM - (_BOTTOM - _TOP) * share
