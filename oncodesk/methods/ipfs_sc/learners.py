"""The paper's four learners, and their tuning by Optuna on five folds of the training patients."""

from collections.abc import Callable
from statistics import fmean
from typing import Any, NamedTuple

import lightgbm
import numpy as np
import optuna
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.svm import SVC

from oncodesk.evidence.discrimination import plain_auc
from oncodesk.evidence.logistic import Logistic, logit
from oncodesk.evidence.outcome import Floats
from oncodesk.methods.ipfs_sc.preparation import Sample
from oncodesk.methods.ipfs_sc.settings import Settings
from oncodesk.methods.tree_tables import MOST_LEAVES
from oncodesk.packs.inputs import design

optuna.logging.set_verbosity(optuna.logging.WARNING)

Choices = dict[str, Any]
Score = Callable[[Floats], Floats]
"""From encoded rows to a number that rises with the risk."""


class Learner(NamedTuple):
    suggest: Callable[[optuna.Trial], Choices]
    fit: Callable[[Sample, Choices, Settings, int], Score]


class Tuned(NamedTuple):
    choices: Choices
    calibration: Logistic
    """Fitted on scores of patients whom the scoring model had not seen."""


def train_trees(sample: Sample, choices: Choices, settings: Settings, seed: int) -> lightgbm.Booster:
    unordered = [column for column, spec in enumerate(sample.inputs) if len(spec.choices) > 2]
    fixed = {
        "objective": "binary",
        "monotone_constraints": [settings.direction.get(spec.name, 0) for spec in sample.inputs],
        "bagging_freq": 1,
        "max_bin": 63,
        "min_data_per_group": 20,
        "seed": seed,
        "deterministic": True,
        "force_col_wise": True,
        "num_threads": 1,
        "verbosity": -1,
    }
    tuned = dict(choices)
    rounds = tuned.pop("rounds")
    # In a small cohort, a leaf of the tuned size would leave no room for any split.
    tuned["min_data_in_leaf"] = min(tuned["min_data_in_leaf"], max(len(sample.labels) // MOST_LEAVES, 2))
    data = lightgbm.Dataset(
        sample.matrix, sample.labels, weight=sample.weights, categorical_feature=unordered
    )
    return lightgbm.train(fixed | tuned, data, rounds)


def _trees(sample: Sample, choices: Choices, settings: Settings, seed: int) -> Score:
    booster = train_trees(sample, choices, settings, seed)
    return lambda rows: np.asarray(booster.predict(rows, raw_score=True, num_threads=1))


def _on_standard_scores(model: Any, sample: Sample) -> Score:
    model.fit(sample.standardised, sample.labels, sample_weight=sample.weights)

    def score(rows: Floats) -> Floats:
        columns = np.hstack(design(sample.inputs, rows))
        if hasattr(model, "decision_function"):
            return model.decision_function(columns)
        return logit(model.predict_proba(columns)[:, 1].clip(0.01, 0.99))

    return score


LIGHTGBM = Learner(
    lambda trial: {
        "rounds": trial.suggest_int("rounds", 30, 150),
        "learning_rate": trial.suggest_float("learning_rate", 0.01, 0.2, log=True),
        "num_leaves": trial.suggest_int("num_leaves", 2, MOST_LEAVES),
        "min_data_in_leaf": trial.suggest_int("min_data_in_leaf", 10, 60, log=True),
        "feature_fraction": trial.suggest_float("feature_fraction", 0.4, 1),
        "bagging_fraction": trial.suggest_float("bagging_fraction", 0.5, 1),
        "lambda_l2": trial.suggest_float("lambda_l2", 0.01, 30, log=True),
    },
    _trees,
)
LEARNERS = {
    "Logistic regression": Learner(
        lambda trial: {"C": trial.suggest_float("C", 1e-3, 100, log=True)},
        lambda sample, choices, *_: _on_standard_scores(LogisticRegression(max_iter=1000, **choices), sample),
    ),
    "Support vector machine": Learner(
        lambda trial: {
            "C": trial.suggest_float("C", 1e-2, 30, log=True),
            "gamma": trial.suggest_float("gamma", 1e-3, 1, log=True),
        },
        lambda sample, choices, *_: _on_standard_scores(SVC(**choices), sample),
    ),
    "Random forest": Learner(
        lambda trial: {
            "max_depth": trial.suggest_int("max_depth", 2, 10),
            "min_samples_leaf": trial.suggest_int("min_samples_leaf", 2, 30, log=True),
        },
        lambda sample, choices, settings, seed: _on_standard_scores(
            RandomForestClassifier(settings.forest_trees, random_state=seed, **choices), sample
        ),
    ),
    "LightGBM": LIGHTGBM,
}


def tune(
    learner: Learner, sample: Sample, settings: Settings, seed: int, before_trial: Callable[[], None]
) -> Tuned:
    """Maximise the mean AUC over the folds. A trial that trails the median is stopped early."""
    splits = sample.splits(seed)

    def mean_auc(trial: optuna.Trial) -> float:
        before_trial()
        choices, scores, aucs = learner.suggest(trial), np.empty(len(sample.labels)), []
        for step, (training, unseen) in enumerate(splits):
            scores[unseen] = learner.fit(sample.rows(training), choices, settings, seed)(
                sample.matrix[unseen]
            )
            aucs.append(plain_auc(sample.outcome[unseen], scores[unseen]))
            trial.report(fmean(aucs), step)
            if trial.should_prune():
                raise optuna.TrialPruned
        trial.set_user_attr("scores", scores)
        return fmean(aucs)

    study = optuna.create_study(
        direction="maximize",
        sampler=optuna.samplers.TPESampler(seed=seed),
        pruner=optuna.pruners.MedianPruner(n_warmup_steps=1),
    )
    study.optimize(mean_auc, settings.trials)
    scores = study.best_trial.user_attrs["scores"]
    return Tuned(study.best_params, Logistic.fit(scores, sample.outcome, weights=sample.weights))
