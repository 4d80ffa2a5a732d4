"""From a case's values to a model's numbers, the same way in training and in scoring."""

import statistics
from collections.abc import Sequence
from functools import cache

import numpy as np

from oncodesk.clinical.fields import Choice, Quantity, all_fields, lab_tests
from oncodesk.evidence.outcome import Floats
from oncodesk.evidence.summaries import SMALLEST_GROUP
from oncodesk.packs.case import Case
from oncodesk.packs.manifest import Input

DRAWS = 16
"""How many typical values stand in for an unknown input."""

_QUANTILE_LEVELS = (np.arange(DRAWS) + 0.5) / DRAWS
_LARGEST_NUMBER = 1e12
_UNCHANGING_TESTS = {"height"}


@cache
def field_of(name: str) -> Choice | Quantity:
    """The app's field of this name, or a plain number for a column that only a hospital's own pack knows."""
    return all_fields().get(name) or Quantity(
        name=name, label=name, group="", unit="", possible=(-_LARGEST_NUMBER, _LARGEST_NUMBER)
    )


def blank_input(name: str, required: bool = False) -> Input:
    """An input before any patient has been seen."""
    field = field_of(name)
    if isinstance(field, Choice):
        return Input(name=name, label=field.label, required=required, choices=list(field.choices))
    return Input(name=name, label=field.label, required=required, unit=field.unit)


def describe(inputs: Sequence[Input], cases: Sequence[Case]) -> list[Input]:
    """Each input with its distribution among these training patients.

    One that only a few have is left out: its quantiles would be their own values.
    """
    described = []
    for spec in inputs:
        values = [case.values[spec.name] for case in cases if spec.name in case.values]
        if len(values) >= SMALLEST_GROUP:
            learnt = _of_choices(spec, values) if spec.choices else _of_numbers(spec, np.array(values))
            described.append(spec.model_copy(update=learnt))
    return described


def _of_choices(spec: Input, values: list[float | str]) -> dict[str, object]:
    seen = [choice for choice in spec.choices if choice in values]
    codes = [seen.index(str(value)) for value in values]
    typical = np.quantile(codes, _QUANTILE_LEVELS, method="inverted_cdf")
    return {"choices": seen, "typical": typical.astype(float).tolist()}


def _of_numbers(spec: Input, values: Floats) -> dict[str, object]:
    can_change = spec.name in lab_tests() and spec.name not in _UNCHANGING_TESTS
    return {
        "training_range": (float(values.min()), float(values.max())),
        "typical": np.quantile(values, _QUANTILE_LEVELS).tolist(),
        "what_if_range": tuple(np.quantile(values, [0.01, 0.99]).tolist()) if can_change else None,
    }


def encode(inputs: Sequence[Input], cases: Sequence[Case]) -> Floats:
    """A row for each case, a column for each input. NaN is unknown, or a choice that training never saw."""
    matrix = np.empty((len(cases), len(inputs)))
    for column, spec in enumerate(inputs):
        values = [case.values.get(spec.name, np.nan) for case in cases]
        if spec.choices:
            codes: dict[object, float] = {choice: code for code, choice in enumerate(spec.choices)}
            values = [codes.get(value, np.nan) for value in values]
        matrix[:, column] = values
    return matrix


def background(inputs: Sequence[Input]) -> Floats:
    """`DRAWS` made-up patients who cover each input's training distribution: a Latin hypercube."""
    typical = np.array([spec.typical for spec in inputs]).reshape(-1, DRAWS)
    return np.take_along_axis(typical, _shuffles(len(inputs)), axis=1).T


@cache
def _shuffles(count: int) -> np.ndarray:
    # The legacy generator's stream is frozen, so a pack scores the same under every NumPy version.
    generator = np.random.RandomState(0)
    return np.array([generator.permutation(DRAWS) for _ in range(count)], int).reshape(-1, DRAWS)


class Completed:
    """Rows with nothing unknown: a whole row once, any other `DRAWS` times with typical values filled in."""

    def __init__(self, inputs: Sequence[Input], matrix: Floats) -> None:
        self._copies = np.where(np.isnan(matrix).any(axis=1), DRAWS, 1)
        self._starts = self._copies.cumsum() - self._copies
        self.source = np.repeat(np.arange(len(matrix)), self._copies)
        """The row of `matrix` that each of `rows` came from."""
        repeated = matrix[self.source]
        draw = np.arange(len(repeated)) - self._starts[self.source]
        self.rows: Floats = np.where(np.isnan(repeated), background(inputs)[draw], repeated)

    def mean(self, values: Floats) -> Floats:
        """From a value, or a row of them, for each of `rows`, back to one for each original row."""
        return (np.add.reduceat(values, self._starts).T / self._copies).T

    def variance(self, values: Floats) -> Floats:
        return self.mean((values - self.mean(values)[self.source]) ** 2)


def design(inputs: Sequence[Input], rows: Floats) -> list[Floats]:
    """Each input's columns for a linear model: indicators for choices, standard scores for numbers."""
    blocks = []
    for spec, values in zip(inputs, rows.T[:, :, None], strict=True):
        if spec.choices:
            blocks.append((values == np.arange(len(spec.choices))).astype(float))
            continue
        typical, median = np.array(spec.typical), statistics.median(spec.typical)
        # Laboratory values have long tails, in which a straight line would run away.
        values = values.clip(*spec.training_range or (None, None))
        if typical[0] >= 0 and typical[-1] - median > 2 * (median - typical[0]):
            offset = median / 10 or 1
            values, typical = np.log(values.clip(0) + offset), np.log(typical + offset)
        blocks.append((values - typical.mean()) / (typical.std() or 1))
    return blocks
