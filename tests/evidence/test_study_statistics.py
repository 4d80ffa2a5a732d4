import numpy as np
import pytest
from sklearn.metrics import cohen_kappa_score

from oncodesk.evidence.discrimination import plain_auc, roc_curve
from oncodesk.evidence.outcome import Outcome
from oncodesk.evidence.readers import accuracy_sensitivity_specificity, fleiss_kappa, mcnemar_p
from oncodesk.evidence.sample_size import riley


def test_rileys_criteria_give_the_published_example():
    """The example of their pmsampsize package."""
    assert riley(24, 0.174, r_squared=0.288) == (623, 662, 221)


def test_mcnemars_exact_test():
    """One answer lost and nine gained: twice the chance of one head or none in ten tosses."""
    first = np.array([True] + [False] * 9 + [True] * 30)
    second = np.array([False] + [True] * 39)
    assert mcnemar_p(first, second) == pytest.approx(2 * 11 / 1024)
    assert mcnemar_p(first, first) == 1


def test_fleiss_kappa():
    # By hand: agreement 2/3 and chance 1/2.
    assert fleiss_kappa(np.array([[1, 1, 0, 0], [1, 1, 0, 0], [1, 0, 1, 0]], bool)) == pytest.approx(1 / 3)
    # For two readers who say yes equally often, it is Cohen's.
    first = np.arange(50) < 20
    second = np.roll(first, 6)
    assert fleiss_kappa(np.array([first, second])) == pytest.approx(cohen_kappa_score(first, second))
    assert fleiss_kappa(np.ones((3, 5), bool)) is fleiss_kappa(first[None]) is None


def test_accuracy_sensitivity_and_specificity():
    truth, answers = np.array([[1, 1, 1, 1, 0, 0], [1, 1, 1, 0, 1, 0]], bool)
    assert [rate.value for rate in accuracy_sensitivity_specificity(answers, truth)] == [4 / 6, 3 / 4, 1 / 2]


def test_the_binned_roc_curve_encloses_the_auc():
    random = np.random.default_rng(0)
    risk = random.random(600)
    outcome = Outcome.timed(random.exponential(1.2 - risk), random.random(600) < 0.8, 0.5)
    curve = roc_curve(outcome, risk)
    assert np.trapezoid(curve.sensitivity, curve.false_alarms) == pytest.approx(
        plain_auc(outcome, risk), abs=0.005
    )
