"""Scoring every patient with models that never saw them.

A method's `fit` gets the training folds alone, so whatever it tunes or selects is nested inside them.
"""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from oncodesk.evidence.outcome import Floats
from oncodesk.evidence.splits import FOLDS, fixed_folds, splits, stratified_folds
from oncodesk.methods.contract import Cohort, Fold, Job, Method
from oncodesk.methods.resuming import fit_or_resume
from oncodesk.packs.case import Case
from oncodesk.packs.manifest import PlainModel
from oncodesk.packs.plain import fit_plain, plain_risks
from oncodesk.packs.recipe import Recipe


@dataclass(frozen=True, eq=False)
class HeldOut:
    """Risks have a row for each repeat and a column for each row of the cohort."""

    risks: Floats
    rivals: dict[str, Floats]
    folds: list[Fold]


def fit_baselines(recipe: Recipe, cohort: Cohort) -> list[PlainModel]:
    return [
        fit_plain(name, inputs, cohort.cases, cohort.outcome) for name, inputs in recipe.baselines.items()
    ]


def as_rivals(baselines: list[PlainModel]) -> dict[str, Callable[[Sequence[Case]], Floats]]:
    return {baseline.name: partial(plain_risks, baseline) for baseline in baselines}


def fold_count(method: Method, recipe: Recipe) -> int:
    return FOLDS * (1 if method.fixed_split else recipe.repeats)


def cross_validate(method: Method, job: Job) -> HeldOut:
    recipe, cohort = job.recipe, job.cohort
    if method.fixed_split:
        deals = [fixed_folds(cohort.patients)]
    else:
        seeds = range(recipe.seed, recipe.seed + recipe.repeats)
        deals = [stratified_folds(cohort.patients, cohort.outcome, seed) for seed in seeds]
    risks = np.empty((len(deals), len(cohort)))
    rivals: dict[str, Floats] = defaultdict(lambda: np.empty_like(risks))
    folds: list[Fold] = []
    for repeat, fold_of_row in enumerate(deals):
        for training, unseen in splits(fold_of_row):
            job.progress(f"Fold {len(folds) + 1} of {fold_count(method, recipe)}")
            fitted = fit_or_resume(
                method, replace(job, cohort=cohort[training], fold=int(fold_of_row[unseen[0]]))
            )
            cases = cohort[unseen].cases
            risks[repeat, unseen] = method.scorer(fitted.model).risks(cases).probability
            for name, rival in {
                **as_rivals(fit_baselines(recipe, cohort[training])),
                **fitted.rivals,
            }.items():
                rivals[name][repeat, unseen] = rival(cases)
            folds.append(Fold(fitted.model, unseen, risks[repeat, unseen], repeat))
    return HeldOut(risks, dict(rivals), folds)
