"""Judging yes/no answers: against the truth, against a second round, and against each other."""

import numpy as np
from scipy import stats

from oncodesk.evidence.outcome import Flags
from oncodesk.evidence.summaries import Estimate


def proportion(hits: Flags) -> Estimate | None:
    """With Wilson's interval."""
    if not len(hits):
        return None
    low, high = stats.binomtest(int(hits.sum()), len(hits)).proportion_ci(method="wilson")
    return Estimate(value=hits.mean(), interval=(low, high))


def accuracy_sensitivity_specificity(answers: Flags, truth: Flags) -> list[Estimate | None]:
    right = answers == truth
    return [proportion(right), proportion(right[truth]), proportion(right[~truth])]


def mcnemar_p(first_right: Flags, second_right: Flags) -> float:
    """The exact two-sided test, which holds however few answers changed."""
    gained, changed = int((second_right & ~first_right).sum()), int((first_right != second_right).sum())
    return float(stats.binomtest(gained, changed).pvalue) if changed else 1.0


def fleiss_kappa(answers: Flags) -> float | None:
    """A row for each reader. None for one reader, or where every answer is the same."""
    readers, yes = len(answers), answers.sum(axis=0)
    if readers < 2 or answers.all() or not answers.any():
        return None
    agreement = np.mean(yes * (yes - 1) + (readers - yes) * (readers - yes - 1)) / (readers * (readers - 1))
    chance = answers.mean() ** 2 + (1 - answers.mean()) ** 2
    return float((agreement - chance) / (1 - chance))
