"""A cohort's contributions, binned so that they can be plotted without keeping any patient's row."""

from collections.abc import Sequence

import numpy as np

from oncodesk.evidence.outcome import Floats
from oncodesk.evidence.summaries import SMALLEST_GROUP, Estimate, InputEffect
from oncodesk.packs.inputs import field_of
from oncodesk.packs.manifest import Input

_MOST_BANDS = 12


def summarise_effects(inputs: Sequence[Input], matrix: Floats, contributions: Floats) -> list[InputEffect]:
    """The most influential input first."""
    effects = map(_summarise, inputs, matrix.T, contributions.T)
    return sorted(effects, key=lambda effect: -effect.mean_absolute)


def _summarise(spec: Input, values: Floats, contributions: Floats) -> InputEffect:
    contributions, values = contributions[~np.isnan(values)], values[~np.isnan(values)]
    band = values
    if not spec.choices:
        count = int(np.clip(len(values) // (2 * SMALLEST_GROUP), 2, _MOST_BANDS))
        band = np.searchsorted(np.quantile(values, np.arange(1, count) / count), values).astype(float)
    members = [band == each for each in np.unique(band) if np.sum(band == each) >= SMALLEST_GROUP]
    centres = [float(values[rows].mean()) for rows in members]
    return InputEffect(
        input=spec.name,
        label=spec.label,
        unit=spec.unit,
        mean_absolute=np.abs(contributions).mean(),
        bands=[field_of(spec.name).show(spec.choices[round(code)]) for code in centres]
        if spec.choices
        else centres,
        effects=[
            Estimate(value=within.mean(), interval=tuple(np.percentile(within, [2.5, 97.5])))
            for within in (contributions[rows] for rows in members)
        ],
    )
