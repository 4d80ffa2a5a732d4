import numpy as np
import pytest
import torch

from oncodesk.evidence import cox
from oncodesk.evidence.outcome import Outcome
from oncodesk.methods.building import build_pack
from oncodesk.methods.safe_mil.bags import Bags, effectiveness, expected_months, sample_bags
from oncodesk.methods.safe_mil.findings import _hazard_ratios
from oncodesk.methods.safe_mil.fitting import fit_survival_map
from oncodesk.methods.safe_mil.settings import Settings
from oncodesk.methods.safe_mil.threshold import search_threshold
from oncodesk.methods.safe_mil.training import loss_function, pooling
from oncodesk.packs.case import Case
from oncodesk.packs.inputs import blank_input, describe, encode
from oncodesk.workflows.catalogue import find_recipe
from oncodesk.workflows.prediction import predict
from tests.simulated import QUICK_SETTINGS, simulated_cohort


def test_effectiveness_is_time_scaled_from_zero_to_one():
    assert effectiveness(np.array([8.0, 12, 24])).tolist() == [0, 0.25, 1]


def test_a_censored_patient_gets_the_mean_time_of_those_who_lasted_longer():
    outcome = Outcome.timed([2, 3, 6, 10], [1, 0, 1, 1], 5)
    assert expected_months(outcome) == pytest.approx([2, 8, 6, 10])


def test_a_bag_comes_from_one_stratum_and_has_its_members_mean_label():
    corners = np.repeat([[0.0, 0], [0, 1], [1, 0], [1, 1]], 10, axis=0)
    labels = np.linspace(0, 1, 40)
    bags = sample_bags(corners, labels, 600, seed=0)
    assert set(bags.sizes) == set(range(1, 11))
    assert np.bincount(bags.members[:, 0] // 10).tolist() == [150] * 4
    assert not np.ptp(bags.members // 10, axis=1).any()
    means = [labels[members[:size]].mean() for members, size in zip(bags.members, bags.sizes, strict=True)]
    assert bags.labels == pytest.approx(means)


@pytest.mark.parametrize(("kind", "expected"), [("max", [0.9, 0.5]), ("mean", [0.5, 0.3])])
def test_padding_does_not_change_a_bags_output(kind, expected):
    bags = Bags.of(np.zeros((3, 1)), [np.array([0, 1, 2]), np.array([0, 1])], np.zeros(2))
    assert pooling(bags, Settings(pooling=kind))(torch.tensor([0.1, 0.5, 0.9])).tolist() == pytest.approx(
        expected
    )


@pytest.mark.parametrize(
    ("loss", "output", "expected"),
    [
        ("hosmer-lemeshow", 0.8, 0.09 / 0.8),
        ("hosmer-lemeshow", 0.0, 0.25 / 2),
        ("mse", 0.8, 0.09 / 2),
        ("mae", 0.8, 0.3),
        ("huber", 0.8, 0.1 * 0.3 - 0.1**2 / 2),
        ("log-cosh", 0.8, np.log(np.cosh(0.3))),
    ],
)
def test_each_loss_follows_the_papers_equation(loss, output, expected):
    value = loss_function(Settings(loss=loss))(torch.tensor([output]), torch.tensor([0.5]))
    assert value.item() == pytest.approx(expected, rel=1e-5)


def test_the_threshold_lies_where_the_risk_drops():
    abundance = np.append(np.arange(1, 21) / 50, np.nan)
    assert search_threshold(abundance, np.where(abundance < 0.25, 0.7, 0.3), margin=0.15) == 0.25
    assert search_threshold(np.full(20, 0.3), np.arange(20.0), margin=0.15) is None


def test_with_no_information_the_curve_is_the_cohorts():
    outcome = simulated_cohort().outcome
    survival = fit_survival_map(np.zeros(len(outcome)), outcome, centre=0)
    assert 1 - np.exp(-np.array(survival.hazard)) == pytest.approx(survival.cohort)


def test_the_third_generation_recipe_learns_a_curve_and_a_threshold_that_separates():
    recipe = find_recipe("third-generation-tki-failure")
    cohort = simulated_cohort()
    quick = {"settings": QUICK_SETTINGS["safe-mil"], "repeats": 1, "horizon_months": cohort.outcome.horizon}
    result = predict(build_pack(recipe.model_copy(update=quick), cohort), Case({"egfr_vaf": 0.1, "age": 60}))
    assert result.threshold.separates
    assert result.threshold.value < result.threshold.cut_point
    assert result.probability > result.base_rate + 0.2
    assert result.probability == result.curve.probability[result.curve.months.index(9)]
    assert np.all(np.diff(result.curve.probability) >= 0)


def test_a_hazard_ratio_is_against_its_reference_and_never_of_a_few_patients():
    cohort = simulated_cohort(90)
    kinds = np.array(["never", "former", "current"] * 30)
    cases = [
        Case({"smoking": str(kind), "tp53": "yes" if row < 3 else "no"} | ({"tmb": row} if row < 4 else {}))
        for row, kind in enumerate(kinds)
    ]
    inputs = describe(list(map(blank_input, ["smoking", "tp53", "tmb"])), cases)

    (table,) = _hazard_ratios(inputs, encode(inputs, cases), cohort)

    assert [row[0] for row in table.rows] == [f"Smoking: {k} against never" for k in ("former", "current")]
    pair = kinds != "current"
    alone = cox.univariable({"former": kinds[pair] == "former"}, cohort.outcome[pair])["former"]
    assert table.rows[0][1] == str(alone.ratio)
