"""How well risks match outcomes.

Each measure takes `counts`, how often each row appears in each resample, and gives a value for every
resample at once. That makes a bootstrap one array operation instead of a thousand library calls.
"""

import numpy as np
from scipy import stats

from oncodesk.evidence.outcome import Floats, Outcome
from oncodesk.evidence.summaries import SMALLEST_GROUP, RocCurve

_PAIR_BLOCK = 512
_MOST_ROC_BANDS = 40


def auc(outcome: Outcome, risk: Floats, counts: Floats) -> Floats:
    """Under censoring, the cumulative/dynamic AUC at the horizon (Uno et al., 2007)."""
    order = np.argsort(risk)
    ties = np.unique(risk[order], return_index=True)[1]
    weights, happened = (counts * outcome.weights)[:, order], outcome.happened[order]
    cases = np.add.reduceat(weights * happened, ties, axis=1)
    controls = np.add.reduceat(weights * ~happened, ties, axis=1)
    outranked = controls.cumsum(axis=1) - controls / 2
    return _ratio((cases * outranked).sum(axis=1), cases.sum(axis=1) * controls.sum(axis=1))


def c_index(outcome: Outcome, risk: Floats, counts: Floats) -> Floats:
    """Harrell's: of the pairs where it is known who had the event first, the share ranked that way."""
    concordant, comparable = np.zeros((2, len(counts)))
    events = np.flatnonzero(outcome.event)
    for first in np.array_split(events, len(events) // _PAIR_BLOCK + 1):
        months = outcome.months[first, None]
        outlasted = (outcome.months > months) | ((outcome.months == months) & ~outcome.event)
        outlasted |= outcome.competing
        ranked = (np.sign(risk[first, None] - risk) + 1) / 2
        concordant += (counts[:, first] @ (outlasted * ranked) * counts).sum(axis=1)
        comparable += (counts[:, first] @ outlasted * counts).sum(axis=1)
    return _ratio(concordant, comparable)


def brier(outcome: Outcome, risk: Floats, counts: Floats) -> Floats:
    """Under censoring, weighted as by Graf et al. (1999)."""
    return _ratio(counts @ (outcome.weights * (outcome.happened - risk) ** 2), counts @ outcome.weights)


def plain_auc(outcome: Outcome, risk: Floats) -> float:
    return float(auc(outcome, risk, np.ones((1, len(outcome))))[0])


def roc_curve(outcome: Outcome, risk: Floats) -> RocCurve:
    bands = int(np.clip(outcome.known.sum() // SMALLEST_GROUP, 2, _MOST_ROC_BANDS))
    thresholds = np.unique(np.quantile(risk[outcome.known], np.arange(bands) / bands))[::-1]
    called = risk >= np.r_[np.inf, thresholds][:, None]
    hits, false_alarms = (called @ (outcome.weights * side) for side in (outcome.happened, ~outcome.happened))
    return RocCurve(
        false_alarms=(false_alarms / false_alarms[-1]).tolist(), sensitivity=(hits / hits[-1]).tolist()
    )


def delong_p(outcome: Outcome, first: Floats, second: Floats) -> float:
    """Two-sided test that two AUCs on the same patients are equal, among those whose outcome is known."""
    risks, happened = np.stack([first, second])[:, outcome.known], outcome.happened[outcome.known]
    ranks = stats.rankdata(risks, axis=1)
    differences = []
    for side in (happened, ~happened):
        placements = (ranks[:, side] - stats.rankdata(risks[:, side], axis=1)) / (~side).sum()
        differences.append(placements[0] - placements[1])
    variance = sum(side.var(ddof=1) / len(side) for side in differences)
    if variance == 0:
        return float(differences[0].mean() == 0)
    return float(2 * stats.norm.sf(abs(differences[0].mean()) / np.sqrt(variance)))


def _ratio(part: Floats, whole: Floats) -> Floats:
    """NaN for a resample that holds nothing to compare."""
    return np.divide(part, whole, out=np.full(len(part), np.nan), where=whole > 0)
