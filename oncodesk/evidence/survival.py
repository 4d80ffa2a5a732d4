"""Kaplan-Meier curves, the log-rank test and the search for a cut-point."""

from collections.abc import Mapping
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy import stats

from oncodesk.evidence.outcome import Flags, Floats, Outcome
from oncodesk.evidence.summaries import Strata, SurvivalCurve

FEWEST_AT_RISK = 5
"""A curve ends where fewer remain: beyond that it is noise, and each step would be one known patient."""


def _censored(outcome: Outcome) -> stats.CensoredData:
    return stats.CensoredData.right_censored(outcome.months, ~outcome.event)


def _at_risk(outcome: Outcome, times: Floats) -> np.ndarray:
    return len(outcome) - np.searchsorted(np.sort(outcome.months), times)


def kaplan_meier(name: str, outcome: Outcome) -> SurvivalCurve:
    """At each whole month, with Greenwood's interval. A competing event counts as censoring."""
    curve = stats.ecdf(_censored(outcome)).sf
    months = np.arange(np.sort(outcome.months)[-FEWEST_AT_RISK:][0] // 1 + 1)
    event_free = curve.evaluate(months)
    times, events = np.unique(outcome.months[outcome.event], return_counts=True)
    at_risk = _at_risk(outcome, times)
    greenwood = (times <= months[:, None]) @ (events / (at_risk * np.maximum(at_risk - events, 1)))
    margin = stats.norm.ppf(0.975) * event_free * np.sqrt(greenwood)
    past_half = curve.quantiles[curve.probabilities <= 0.5 + 1e-12]
    return SurvivalCurve(
        name=name,
        patients=len(outcome),
        months=months.tolist(),
        event_free=event_free.tolist(),
        low=np.clip(event_free - margin, 0, 1).tolist(),
        high=np.clip(event_free + margin, 0, 1).tolist(),
        median_months=round(past_half[0], 1) if len(past_half) else None,
    )


def median_follow_up(outcome: Outcome) -> float | None:
    """By the reverse Kaplan-Meier method."""
    return kaplan_meier("", replace(outcome, event=~(outcome.event | outcome.competing))).median_months


def log_rank_p(outcome: Outcome, side: Flags) -> float:
    return float(stats.logrank(_censored(outcome[side]), _censored(outcome[~side])).pvalue)


def strata(name: str, outcome: Outcome, sides: Mapping[str, Flags]) -> list[Strata]:
    """The curves of two groups and their log-rank test; nothing where a group is too small to draw."""
    first, second = sides.values()
    if min(first.sum(), second.sum()) < FEWEST_AT_RISK:
        return []
    curves = [kaplan_meier(label, outcome[side]) for label, side in sides.items()]
    either = first | second
    return [Strata(name=name, curves=curves, log_rank_p=log_rank_p(outcome[either], first[either]))]


class CutPoint(NamedTuple):
    value: float
    """The upper group starts here."""
    naive_p: float
    corrected_p: float


def best_cut_point(outcome: Outcome, marker: Floats, margin: float = 0.1, shuffles: int = 2000) -> CutPoint:
    """The maximally selected log-rank statistic (Hothorn and Lausen, 2003).

    The corrected p-value repeats the whole search on shuffled outcomes. Each side keeps `margin` of the
    patients.
    """
    order = np.argsort(marker)
    below = cut_positions(marker[order], margin)
    scores = _log_rank_scores(outcome)[order]
    shuffled = np.random.default_rng(0).permuted(np.tile(scores, (shuffles, 1)), axis=1)
    spread = np.sqrt(scores.var(ddof=1) * below * (len(scores) - below) / len(scores))
    z = np.abs(np.vstack([scores, shuffled]).cumsum(axis=1)[:, below - 1]) / spread
    value = marker[order][below[z[0].argmax()]]
    return CutPoint(float(value), log_rank_p(outcome, marker < value), float(np.mean(z.max(1) >= z[0].max())))


def cut_positions(ascending: Floats, margin: float) -> np.ndarray:
    """For each allowed cut between two different values, how many values lie below it."""
    below = np.flatnonzero(np.diff(ascending)) + 1
    return below[np.minimum(below, len(ascending) - below) >= margin * len(ascending)]


def _log_rank_scores(outcome: Outcome) -> Floats:
    """Observed minus expected events for each patient. They sum to zero."""
    times, time_of_row = np.unique(outcome.months, return_inverse=True)
    at_risk = _at_risk(outcome, times)
    return outcome.event - np.cumsum(np.bincount(time_of_row, outcome.event) / at_risk)[time_of_row]
