from dataclasses import replace

import lightgbm
import numpy as np
import pytest
import shap
from scipy import stats

from oncodesk.clinical.fields import lab_tests
from oncodesk.methods.building import build_pack
from oncodesk.methods.ipfs_sc.findings import group_differences
from oncodesk.methods.ipfs_sc.learners import train_trees
from oncodesk.methods.ipfs_sc.preparation import Sample, impute, prepare
from oncodesk.methods.ipfs_sc.selection import select
from oncodesk.methods.ipfs_sc.settings import Settings
from oncodesk.methods.tree_tables import TreeTables
from oncodesk.packs.case import Case
from oncodesk.packs.inputs import background, blank_input, describe, encode
from oncodesk.records.problems import Refusal
from oncodesk.workflows.catalogue import find_pack, find_recipe
from oncodesk.workflows.prediction import scorer_for
from tests.simulated import QUICK_SETTINGS, simulated_cohort

QUICK = Settings(**QUICK_SETTINGS["ipfs-sc"])
COHORT = simulated_cohort()


def inputs(*names):
    return [blank_input(name) for name in names]


def without(name, patients):
    cases = [Case({k: v for k, v in case.values.items() if k != name}) for case in COHORT.cases[:patients]]
    return replace(COHORT, cases=cases + COHORT.cases[patients:])


@pytest.mark.parametrize(("missing", "kept"), [(40, ["albumin", "nlr"]), (41, ["albumin"])])
def test_a_test_missing_in_over_a_quarter_is_dropped(missing, kept):
    sample = prepare(inputs("albumin", "nlr"), without("nlr", missing), QUICK, seed=0)
    assert [spec.name for spec in sample.inputs] == kept
    assert not np.isnan(sample.matrix).any()


def test_a_patient_censored_before_the_horizon_is_not_a_negative():
    sample = prepare(inputs("albumin"), COHORT, QUICK, seed=0)
    assert len(sample.labels) == COHORT.outcome.known.sum() < len(COHORT)


def test_forests_fill_a_gap_from_a_related_test_and_keep_choices_whole():
    specs = describe(inputs("albumin", "egfr_vaf", "sex"), COHORT.cases)
    truth = encode(specs, COHORT.cases)
    gappy = truth.copy()
    gappy[:30, 0] = gappy[30:60, 2] = np.nan
    filled = impute(specs, gappy, seed=0)
    assert np.abs(filled - truth)[:30, 0].mean() < truth[:, 0].std() / 3
    assert set(filled[:, 2]) == {0, 1}


def test_selection_keeps_one_of_two_correlated_signals_and_whatever_it_must():
    settings = QUICK.model_copy(update={"keep": ["sex"]})
    sample = prepare(inputs("age", "albumin", "egfr_vaf", "nlr", "sex"), COHORT, settings, seed=0)
    chosen = {spec.name for spec in select(sample, settings, seed=0).inputs}
    assert len(chosen & {"albumin", "egfr_vaf"}) == 1
    assert "sex" in chosen


def test_group_differences_use_welchs_test():
    ages, outcome = np.array([case.values["age"] for case in COHORT.cases]), COHORT.outcome
    welch = stats.ttest_ind(ages[outcome.happened], ages[outcome.known & ~outcome.happened], equal_var=False)
    table = group_differences(describe(inputs("age"), COHORT.cases), COHORT)
    assert table.rows[0][table.header.index("p")] == f"{welch.pvalue:.3f}"


@pytest.mark.parametrize("leaves", [2, 8])
@pytest.mark.parametrize("smallest_leaf", [5, 1000], ids=["trees", "no split"])
def test_the_tables_score_and_explain_as_lightgbm_does_even_on_a_threshold(leaves, smallest_leaf):
    specs, random = inputs("albumin", "tumour_type", "sex"), np.random.default_rng(0)
    matrix = np.column_stack([random.normal(size=600), *random.integers([[17], [2]], size=(2, 600))])
    labels = matrix[:, 0] + matrix[:, 1] % 3 + matrix[:, 2] + random.normal(size=600) > 1.5
    choices = {"rounds": 20, "num_leaves": leaves, "min_data_in_leaf": smallest_leaf}
    booster = train_trees(Sample(specs, [], matrix, labels, np.ones(600)), choices, QUICK, seed=0)
    thresholds = booster.trees_to_dataframe().query("split_feature == 'Column_0'").threshold
    matrix[: len(thresholds), 0] = thresholds
    tables = TreeTables(booster.model_to_string())
    assert tables.scores(matrix) == pytest.approx(booster.predict(matrix, raw_score=True), abs=1e-12)
    assert tables.shap_values(matrix) == pytest.approx(booster.predict(matrix, pred_contrib=True), abs=1e-12)


def test_trees_too_large_for_the_tables_are_refused():
    matrix = np.random.default_rng(0).normal(size=(600, 1))
    booster = lightgbm.train({"num_leaves": 9, "verbosity": -1}, lightgbm.Dataset(matrix, matrix[:, 0]), 1)
    with pytest.raises(Refusal, match="at most 8 leaves, and these have 9"):
        TreeTables(booster.model_to_string())


def test_contributions_agree_with_the_shap_library():
    pack = find_pack("ici-early-progression")
    scorer, rows = scorer_for(pack), background(pack.manifest.inputs)
    slope = pack.manifest.model["calibration"]["coefficients"][1]
    booster = lightgbm.Booster(model_str=pack.model.files["trees.txt"].decode())
    expected = slope * shap.TreeExplainer(booster)(rows).values
    assert scorer.contributions(rows)[2] == pytest.approx(expected, abs=1e-9)


def test_the_papers_recipe_trains_on_its_eleven_tests_and_compares_four_models():
    recipe = find_recipe("sintilimab-early-progression")
    ranges = {name: lab_tests()[name].reference for name in recipe.optional}
    random = np.random.default_rng(0)
    cases = [
        Case(
            {name: random.uniform(*usual) for name, usual in ranges.items()} | {"mch": case.values["albumin"]}
        )
        for case in COHORT.cases
    ]
    settings = recipe.settings | QUICK_SETTINGS["ipfs-sc"] | {"compare_models": True}
    manifest = build_pack(
        recipe.model_copy(update={"settings": settings}), replace(COHORT, cases=cases)
    ).manifest
    assert len(manifest.inputs) == 11
    assert manifest.evidence.effects[0].input == "mch"
    comparison = manifest.evidence.tables[-1]
    assert len(comparison.rows) == 4
    assert all(float(row[1].split()[0]) > 0.7 for row in comparison.rows)


def test_a_small_cohort_still_finds_its_signal():
    recipe = find_recipe("ici-early-progression").model_copy(update={"settings": QUICK_SETTINGS["ipfs-sc"]})
    assert build_pack(recipe, simulated_cohort(60)).manifest.evidence.headline.value > 0.8
