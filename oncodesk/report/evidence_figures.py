"""A pack's evidence as pictures, drawn from the binned summaries in its manifest."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.ticker import MaxNLocator, PercentFormatter

from oncodesk.clinical.fields import Quantity, pretty_unit
from oncodesk.evidence.summaries import (
    CalibrationSummary,
    DecisionCurve,
    Estimate,
    Evidence,
    InputEffect,
    RocCurve,
    Strata,
    written_p,
)
from oncodesk.packs.inputs import field_of
from oncodesk.report.drawing import PAPER, Ink, drawing

_SIZE_INCHES = (4.6, 3.1)
_MOST_INPUTS = 12
_CONTRIBUTION = "Contribution, percentage points"


def evidence_figures(evidence: Evidence, ink: Ink = PAPER) -> dict[str, str]:
    """SVG by title, in the order to show them. Each takes a fraction of a second to draw."""
    figures = {}
    for title, draw, summary in _plots(evidence):
        with drawing(*_SIZE_INCHES, ink) as sheet:
            sheet.figure.set_layout_engine("constrained")
            draw(sheet.figure.add_subplot(), summary, ink)
        figures[title] = sheet.svg
    return figures


def _plots(evidence: Evidence) -> Iterator[tuple[str, Callable[[Axes, Any, Ink], None], object]]:
    if evidence.roc:
        yield "ROC curve", _roc_curve, evidence.roc
    if evidence.calibration:
        yield "Calibration", _calibration, evidence.calibration
    if evidence.decision_curve:
        yield "Decision curve", _decision_curve, evidence.decision_curve
    for strata in evidence.strata:
        yield f"Kaplan-Meier: {strata.name}", _kaplan_meier, strata
    if effects := [effect for effect in evidence.effects if effect.bands][:_MOST_INPUTS]:
        yield "Influence of each input", _influence, effects
        yield "Contributions by value", _summary, effects
    for effect in effects:
        is_number = isinstance(field_of(effect.input), Quantity)
        yield f"Dependence: {effect.label}", _dependence if is_number else _by_choice, effect


def _bounds(estimates: list[Estimate]) -> np.ndarray:
    """Values, lows and highs, in percent."""
    return 100 * np.array([(estimate.value, *estimate.interval) for estimate in estimates]).T


def _roc_curve(axes: Axes, curve: RocCurve, ink: Ink) -> None:
    axes.set(xlabel="False alarms (1 − specificity)", ylabel="Sensitivity", xlim=(0, 1), ylim=(0, 1.02))
    axes.plot([0, 1], [0, 1], "--", color=ink.muted, linewidth=1, label="Chance")
    axes.plot(curve.false_alarms, curve.sensitivity, color=ink.accent, linewidth=2, label="The model")
    axes.xaxis.set_major_formatter(PercentFormatter(1))
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    axes.legend(loc="lower right")


def _calibration(axes: Axes, summary: CalibrationSummary, ink: Ink) -> None:
    axes.set(xlabel="Estimated risk", ylabel="Observed risk")
    predicted = [100 * group.predicted for group in summary.bins]
    observed, low, high = _bounds([group.observed for group in summary.bins])
    axes.plot([0, 100], [0, 100], "--", color=ink.muted, linewidth=1, label="Perfect agreement")
    axes.vlines(predicted, low, high, color=ink.accent, linewidth=1)
    axes.plot(predicted, observed, "o", color=ink.accent, markersize=4, label=f"Slope {summary.slope}")
    axes.set(xlim=(0, 100), ylim=(0, 102))
    axes.xaxis.set_major_formatter(PercentFormatter())
    axes.yaxis.set_major_formatter(PercentFormatter())
    axes.legend(loc="upper left")


def _decision_curve(axes: Axes, curve: DecisionCurve, ink: Ink) -> None:
    axes.set(xlabel="Risk at which one would act", ylabel="Net benefit")
    # Qt does not clip an SVG's lines to the axes, so they stop at the floor here.
    floor = -0.05
    benefits = np.array([curve.model, curve.everyone])
    already_below = np.pad(benefits[:, :-1], ((0, 0), (1, 0))) < floor
    model, everyone = np.where(already_below & (benefits < floor), np.nan, benefits.clip(floor))
    axes.plot(curve.thresholds, model, color=ink.accent, linewidth=2, label="Act on the model")
    axes.plot(curve.thresholds, everyone, "--", color=ink.raises, label="Act on everyone")
    axes.axhline(0, color=ink.muted, linestyle=":", label="Act on nobody")
    axes.set(xlim=(0, 1), ylim=(floor, benefits.max(initial=0) + 0.05))
    axes.xaxis.set_major_formatter(PercentFormatter(1))
    axes.legend(loc="upper right")


def _kaplan_meier(axes: Axes, strata: Strata, ink: Ink) -> None:
    axes.set(xlabel="Months", ylabel="Free of the event")
    for curve, colour, line in zip(strata.curves, (ink.raises, ink.accent), ("--", "-"), strict=False):
        label = f"{curve.name} ({curve.patients})"
        axes.step(curve.months, curve.event_free, line, where="post", color=colour, label=label)
        axes.fill_between(curve.months, curve.low, curve.high, step="post", color=colour, alpha=0.15, lw=0)
    axes.set(xlim=(0, None), ylim=(0, 1.02))
    axes.xaxis.set_major_locator(MaxNLocator(steps=[1, 3, 6], integer=True))
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    # Above the plot, as either curve may pass through any corner.
    title = f"Log-rank p {written_p(strata.log_rank_p)}"
    axes.legend(loc="lower left", bbox_to_anchor=(0, 1), borderaxespad=0, title=title, alignment="left")


def _influence(axes: Axes, effects: list[InputEffect], ink: Ink) -> None:
    axes.set(xlabel="Mean size of contribution, percentage points")
    sizes = [100 * effect.mean_absolute for effect in effects]
    axes.barh([effect.label for effect in effects], sizes, 0.6, color=ink.accent)
    axes.invert_yaxis()


def _summary(axes: Axes, effects: list[InputEffect], ink: Ink) -> None:
    """SHAP's summary plot with a mark for each band of patients, since a pack holds no patient."""
    axes.set(xlabel=_CONTRIBUTION)
    colours = LinearSegmentedColormap.from_list("", [ink.lowers, ink.raises])
    axes.axvline(0, color=ink.muted, linewidth=1)
    for row, effect in enumerate(effects):
        rank = np.linspace(0, 1, len(effect.bands))
        means = _bounds(effect.effects)[0]
        if isinstance(effect.bands[0], str):
            axes.scatter(means, np.full(len(means), row), 16, ink.muted, marker="s")
        else:
            axes.scatter(means, row + 0.2 - 0.4 * rank, 8 + 24 * rank, colours(rank))
    axes.set_yticks(range(len(effects)), [effect.label for effect in effects])
    axes.invert_yaxis()
    scale = axes.figure.colorbar(ScalarMappable(cmap=colours), ax=axes, aspect=35)
    scale.set_ticks([0, 1], labels=["Low\nvalue", "High\nvalue"])


def _dependence(axes: Axes, effect: InputEffect, ink: Ink) -> None:
    field = field_of(effect.input)
    assert isinstance(field, Quantity)
    unit = field.display_unit()
    values, (mean, low, high) = np.array(effect.bands) / field.factor(unit), _bounds(effect.effects)
    axes.set(xlabel=f"{effect.label} ({pretty_unit(unit)})" if unit else effect.label, ylabel=_CONTRIBUTION)
    axes.axhline(0, color=ink.muted, linewidth=1)
    axes.fill_between(values, low, high, color=ink.accent, alpha=0.15, lw=0, label="95% of patients")
    axes.plot(values, mean, "o-", color=ink.accent, markersize=4, label="Mean")
    axes.legend()


def _by_choice(axes: Axes, effect: InputEffect, ink: Ink) -> None:
    mean, low, high = _bounds(effect.effects)
    axes.axvline(0, color=ink.muted, linewidth=1)
    axes.hlines(effect.bands, low, high, color=ink.accent, alpha=0.4, linewidth=3)
    axes.plot(mean, effect.bands, "o", color=ink.accent, markersize=4)
    axes.set(xlabel=_CONTRIBUTION, ylim=(len(effect.bands) - 0.5, -0.5))
