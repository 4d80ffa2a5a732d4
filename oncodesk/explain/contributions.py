"""How far each input moved a patient's probability from the model's average."""

import math
from collections.abc import Callable, Sequence

import numpy as np

from oncodesk.evidence.logistic import expit
from oncodesk.evidence.outcome import Flags, Floats
from oncodesk.packs.manifest import Input
from oncodesk.packs.result import Contribution


def exact_shapley(model: Callable[[Floats], Floats], row: Floats, background: Floats) -> tuple[float, Floats]:
    """The model's average and each input's Shapley value, over every coalition: for a few inputs only.

    An input outside a coalition takes the background's values, as does an unknown one, which so gets zero.
    """
    count = len(row)
    coalitions = np.arange(2**count)
    present = (coalitions[:, None] >> np.arange(count) & 1).astype(bool)
    mixed = np.where((present & ~np.isnan(row))[:, None], row, background)
    worth = model(mixed.reshape(-1, count)).reshape(len(coalitions), -1).mean(axis=1)
    weight_by_size = np.array([1 / (count * math.comb(count - 1, size)) for size in range(count)])
    values = np.empty(count)
    for column in range(count):
        without = coalitions[~present[:, column]]
        gains = worth[without | 1 << column] - worth[without]
        values[column] = weight_by_size[present[without].sum(axis=1)] @ gains
    return float(worth[0]), values


def product_shapley(known: Flags, unknown: Floats, axis: int) -> Floats:
    """Each factor's Shapley value in a product along `axis`, as it goes from `unknown` to `known`.

    That is the integral of a polynomial (Owen, 1972), which a few Gauss points give exactly.
    """
    gain = known - unknown
    others = np.zeros_like(gain)
    for point, weight in zip(*np.polynomial.legendre.leggauss(gain.shape[axis] // 2 + 1), strict=True):
        factors = unknown + (point + 1) / 2 * gain
        others += weight / 2 * factors.prod(axis, keepdims=True) / factors
    return gain * others


def as_probability(log_odds: Floats, average_log_odds: float) -> Floats:
    """Share each row's move in probability among its inputs, in proportion to their moves in log odds."""
    move = log_odds.sum(axis=1, keepdims=True)
    start = expit(average_log_odds)
    tangent = np.full_like(move, start * (1 - start))
    return log_odds * np.divide(
        expit(average_log_odds + move) - start, move, out=tangent, where=abs(move) > 1e-9
    )


def ranked(inputs: Sequence[Input], effects: Floats, log_odds: Floats | None = None) -> list[Contribution]:
    """The largest first."""
    return [
        Contribution(
            input=inputs[column].name,
            label=inputs[column].label,
            effect=effects[column],
            log_odds=None if log_odds is None else log_odds[column],
        )
        for column in np.argsort(-np.abs(effects), kind="stable")
    ]
