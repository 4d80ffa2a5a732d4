"""The evidence that every CT pack adds: robustness, subgroups, and whether it has learnt the site."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from oncodesk.evidence.outcome import Outcome
from oncodesk.evidence.performance import TestSet
from oncodesk.evidence.summaries import Performance, Table
from oncodesk.methods.appraisal import Appraisal
from oncodesk.methods.contract import HELD_OUT, Findings, Fold, Job, Method
from oncodesk.methods.crossvalidation import as_rivals, fit_baselines
from oncodesk.methods.lesions.robustness import robustness
from oncodesk.methods.lesions.settings import LesionSettings
from oncodesk.packs.pack import Model


def common_findings(
    method: Method, job: Job, settings: LesionSettings, model: Model, folds: Sequence[Fold]
) -> Findings:
    first = [fold for fold in folds if fold.repeat == 0]
    job.progress("Flipping, reslicing and widening the held-out lesions")
    tables = [robustness(method, job.cohort, first)]
    groups = {name: _rows_where(job, column, 1) for name, column in settings.subgroups.items()}
    column = settings.site or ""
    if sites := sorted({case.values[column] for case in job.cohort.cases if column in case.values}, key=str):
        by_site = {str(site): _rows_where(job, column, site) for site in sites}
        tables.append(_site_check(method, job, first, by_site))
        groups |= by_site
    return Findings(model, _figures_within(job, folds, groups) if groups else [], tables=tables)


def _site_check(method: Method, job: Job, folds: Sequence[Fold], by_site: dict[str, np.ndarray]) -> Table:
    """With the clinical inputs withheld, only the image can move the estimate."""
    ranks = np.empty(len(job.cohort))
    for fold in folds:
        cases = [replace(case, values={}) for case in job.cohort[fold.rows].cases]
        risks = method.scorer(fold.model).risks(cases).probability
        ranks[fold.rows] = np.sign(risks[:, None] - risks).mean(axis=1)
    tests = [TestSet(site, job.cohort.patients, Outcome.yes_no(rows)) for site, rows in by_site.items()]
    return Table(
        title="How well the estimate from the CT alone tells the hospital (0.5 is not at all)",
        header=["Hospital", "AUC"],
        rows=[[test.name, str(test.measure("", ranks))] for test in tests if test.is_large_enough],
    )


def _rows_where(job: Job, column: str, value: float | str) -> np.ndarray:
    return np.array([case.values.get(column) == value for case in job.cohort.cases])


def _figures_within(job: Job, folds: Sequence[Fold], groups: dict[str, np.ndarray]) -> list[Performance]:
    cohort = job.cohort
    risks = np.empty((folds[-1].repeat + 1, len(cohort)))
    rivals = {name: risks.copy() for name in job.recipe.baselines}
    for fold in folds:
        risks[fold.repeat, fold.rows] = fold.risks
        training = cohort[np.setdiff1d(np.arange(len(cohort)), fold.rows)]
        for name, baseline in as_rivals(fit_baselines(job.recipe, training)).items():
            rivals[name][fold.repeat, fold.rows] = baseline(cohort[fold.rows].cases)
    appraisal = Appraisal(job.recipe.name, HELD_OUT, cohort, "AUC", risks, rivals)
    return [
        figure for name, rows in groups.items() for figure in appraisal.figures(f"{name}, {HELD_OUT}", rows)
    ]
