"""A cohort in figures that give no patient away."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from oncodesk.clinical.fields import Quantity, pretty_unit
from oncodesk.clinical.numbers import written
from oncodesk.evidence.cohorts import Description
from oncodesk.evidence.summaries import SMALLEST_GROUP, Table
from oncodesk.evidence.survival import median_follow_up
from oncodesk.methods.contract import Cohort
from oncodesk.packs.case import Case
from oncodesk.packs.inputs import field_of
from oncodesk.packs.manifest import Input
from oncodesk.packs.result import percent

_TOO_FEW = "Too few to show"
_NOTABLE_SHIFT = 0.5
"""In standard deviations: Cohen's "medium"."""


def describe_cohort(cohort: Cohort, inputs: Sequence[Input], exclusions: dict[str, int]) -> Description:
    outcome = cohort.outcome
    rows = []
    for name in dict.fromkeys(["age", "sex", *(spec.name for spec in inputs)]):
        values = _values(name, cohort.cases)
        rows.append([_label(name), _summary(name, values), _missing(values, cohort)])
    return Description(
        exclusions=exclusions,
        rows=len(cohort),
        patients=len(set(cohort.patients)),
        with_event=int(outcome.happened.sum()),
        without_event=int((outcome.known & ~outcome.happened).sum()),
        horizon_months=outcome.horizon if outcome.is_timed else None,
        follow_up_months=median_follow_up(outcome) if outcome.is_timed and len(cohort) else None,
        baseline=Table(title="Baseline", header=["", "Median [quartiles], or number", "Missing"], rows=rows),
    )


def input_shift(inputs: Sequence[Input], cohort: Cohort) -> Table:
    """The training side comes from the sixteen quantiles that a pack keeps, so it is approximate."""
    rows = []
    for spec in inputs:
        values = _values(spec.name, cohort.cases)
        there, here, remark = "", _TOO_FEW, ""
        if spec.typical and len(values) >= SMALLEST_GROUP:
            there, here, remark = (_choice_shift if spec.choices else _number_shift)(spec, values)
        elif len(values) >= SMALLEST_GROUP:
            there, here = "Not stated", _summary(spec.name, values)
        rows.append([_label(spec.name), there, here, _missing(values, cohort), remark])
    header = ["", "In training", "Here", "Missing here", "Difference"]
    return Table(title="How the inputs differ from the training cohort's", header=header, rows=rows)


def _number_shift(spec: Input, values: list[float | str]) -> tuple[str, str, str]:
    numbers, typical = np.array(values, float), np.array(spec.typical)
    # From the quartiles, as laboratory values have long tails.
    spread = np.ptp(np.quantile(typical, [0.25, 0.75])) / 1.349 or typical.std() or 1
    shift = (np.median(numbers) - np.median(typical)) / spread
    low, high = spec.training_range or (-np.inf, np.inf)
    remark = f"{'Higher' if shift > 0 else 'Lower'} here" if abs(shift) >= _NOTABLE_SHIFT else "Similar"
    if outside := float(np.mean((numbers < low) | (numbers > high))):
        remark += f"; {percent(outside)} outside its range"
    return _quartiles(spec.name, typical), _quartiles(spec.name, numbers), remark


def _choice_shift(spec: Input, values: list[float | str]) -> tuple[str, str, str]:
    """Shown for the choice whose share differs most."""
    there = np.bincount(np.array(spec.typical, int), minlength=len(spec.choices)) / len(spec.typical)
    here = np.array([values.count(choice) for choice in spec.choices]) / len(values)
    most = int(np.abs(here - there).argmax())
    label, count = field_of(spec.name).show(spec.choices[most]), here[most] * len(values)
    cohens_h = 2 * abs(np.arcsin(np.sqrt(here[most])) - np.arcsin(np.sqrt(there[most])))
    is_revealing = any(0 < side < SMALLEST_GROUP for side in (count, len(values) - count))
    return (
        f"{label}, about {there[most]:.0%}",
        _TOO_FEW if is_revealing else f"{label} {here[most]:.0%}",
        "Differs" if cohens_h >= _NOTABLE_SHIFT else "Similar",
    )


def _values(name: str, cases: Sequence[Case]) -> list[float | str]:
    return [case.values[name] for case in cases if name in case.values]


def _missing(values: list[float | str], cohort: Cohort) -> str:
    missing = len(cohort) - len(values)
    return f"{missing:,} ({missing / len(cohort):.0%})" if missing else "0"


def _label(name: str) -> str:
    field = field_of(name)
    unit = field.display_unit() if isinstance(field, Quantity) else ""
    return f"{field.label} ({pretty_unit(unit)})" if unit else field.label


def _summary(name: str, values: list[float | str]) -> str:
    if len(values) < SMALLEST_GROUP:
        return _TOO_FEW if values else ""
    if isinstance(field_of(name), Quantity):
        return _quartiles(name, np.array(values, float))
    counts, rare = Counter(values).most_common(), 0
    # Rare kinds are pooled until the pool itself is large enough, or the total would give them away.
    while counts and (counts[-1][1] < SMALLEST_GROUP or 0 < rare < SMALLEST_GROUP):
        rare += counts.pop()[1]
    parts = [f"{field_of(name).show(choice)} {count:,}" for choice, count in counts]
    return ", ".join(parts + [f"others {rare:,}"] * bool(rare)) if parts else _TOO_FEW


def _quartiles(name: str, numbers: np.ndarray) -> str:
    field = field_of(name)
    assert isinstance(field, Quantity)
    shown = np.quantile(numbers, [0.5, 0.25, 0.75]) / field.factor(field.display_unit())
    return "{} [{}, {}]".format(*(written(number, 3) for number in shown))
