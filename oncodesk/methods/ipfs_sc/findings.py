"""What iPFS-SC adds to the evidence: the paper's tables, and SHAP values over the cohort."""

from collections import Counter
from collections.abc import Sequence
from functools import partial

import numpy as np
from scipy import stats
from sklearn.metrics import accuracy_score, precision_recall_fscore_support

from oncodesk.clinical.numbers import written
from oncodesk.evidence.logistic import expit
from oncodesk.evidence.outcome import Floats
from oncodesk.evidence.performance import TestSet
from oncodesk.evidence.splits import stratified_folds
from oncodesk.evidence.summaries import SMALLEST_GROUP, Table, written_p
from oncodesk.explain.effects import summarise_effects
from oncodesk.methods.contract import Cohort, Findings, Fold, Job
from oncodesk.methods.ipfs_sc.learners import LEARNERS, tune
from oncodesk.methods.ipfs_sc.model import TreeScorer
from oncodesk.methods.ipfs_sc.preparation import Sample, prepare
from oncodesk.methods.ipfs_sc.selection import select
from oncodesk.methods.ipfs_sc.settings import Settings
from oncodesk.packs.inputs import Completed, encode, field_of
from oncodesk.packs.manifest import Input
from oncodesk.packs.pack import Model


def conclude(job: Job, model: Model, folds: Sequence[Fold]) -> Findings:
    matrix = encode(model.inputs, job.cohort.cases)
    tables = [group_differences(model.inputs, job.cohort), _stability(job, model, folds)]
    if job.settings(Settings).compare_models:
        tables += _comparison(job)
    effects = summarise_effects(model.inputs, matrix, TreeScorer(model).contributions(matrix)[1])
    return Findings(model, effects=effects, tables=tables)


def group_differences(inputs: list[Input], cohort: Cohort) -> Table:
    """The paper's table 1, with a chi-squared test for choices."""
    outcome, rows = cohort.outcome, []
    sides = outcome.happened, outcome.known & ~outcome.happened
    for spec, values in zip(inputs, encode(inputs, cohort.cases).T, strict=True):
        known = ~np.isnan(values)
        groups = [values[side & known] for side in sides]
        if min(map(len, groups)) < SMALLEST_GROUP:
            continue
        if spec.choices:
            counts = np.array(
                [np.bincount(group.astype(int), minlength=len(spec.choices)) for group in groups]
            )
            commonest = counts.sum(axis=0).argmax()
            cells = [
                f"{field_of(spec.name).show(spec.choices[commonest])} {row[commonest] / row.sum():.0%}"
                for row in counts
            ]
            cells += [written_p(stats.chi2_contingency(counts[:, counts.any(axis=0)]).pvalue), ""]
        else:
            normality = stats.kstest(stats.zscore(values[known]), "norm")
            cells = [
                *map(_median_and_quartiles, groups),
                written_p(stats.ttest_ind(*groups, equal_var=False).pvalue),
            ]
            cells.append(written_p(normality.pvalue))
        rows.append(
            [f"{spec.label} ({spec.unit})" if spec.unit else spec.label, f"{1 - known.mean():.0%}", *cells]
        )
    counted = [
        f"{name} ({side.sum()})" for name, side in zip(("With the event", "Without"), sides, strict=True)
    ]
    return Table(
        title="Group differences", header=["Input", "Missing", *counted, "p", "Normality p"], rows=rows
    )


def _median_and_quartiles(values: Floats) -> str:
    return "{} [{}, {}]".format(*map(written, np.quantile(values, [0.5, 0.25, 0.75])))


def _seven_to_three(job: Job, seed: int) -> tuple[Sample, Cohort]:
    """The paper's stratified split: the training part with its inputs selected, and the untouched rest."""
    settings, cohort = job.settings(Settings), job.cohort
    unseen = stratified_folds(cohort.patients, cohort.outcome, seed, folds=10) % 3 == 1
    training = prepare(job.recipe.inputs, cohort[np.flatnonzero(~unseen)], settings, seed)
    return select(training, settings, seed), cohort[np.flatnonzero(unseen)]


def _stability(job: Job, model: Model, folds: Sequence[Fold]) -> Table:
    splits = job.settings(Settings).stability_splits
    in_splits: Counter[str] = Counter()
    for split in range(splits):
        job.progress(f"Stability of the selection, split {split + 1} of {splits}")
        in_splits.update(spec.name for spec in _seven_to_three(job, job.recipe.seed + split)[0].inputs)
    in_folds = Counter(spec.name for fold in folds for spec in fold.model.inputs)
    packed = {spec.name for spec in model.inputs}
    return Table(
        title="How often each input was selected",
        header=[
            "Input",
            "In the pack",
            f"Of {len(folds)} folds",
            *[f"Of {splits} 7:3 splits"] * bool(splits),
        ],
        rows=[
            [
                spec.label,
                "yes" if spec.name in packed else "no",
                str(in_folds[spec.name]),
                *[str(in_splits[spec.name])] * bool(splits),
            ]
            for spec in job.recipe.inputs
        ],
    )


def _comparison(job: Job) -> list[Table]:
    """The paper's table 2. Recall, precision and F1 are for the event, called at a risk of one half."""
    settings, seed = job.settings(Settings), job.recipe.seed
    sample, unseen = _seven_to_three(job, seed)
    patients = TestSet("", unseen.patients, unseen.outcome)
    if not patients.is_large_enough:
        return []
    completed, known = Completed(sample.inputs, encode(sample.inputs, unseen.cases)), unseen.outcome.known
    rows = []
    for name, learner in LEARNERS.items():
        tuned = tune(learner, sample, settings, seed, partial(job.progress, f"Comparing models: {name}"))
        scores = learner.fit(sample, tuned.choices, settings, seed)(completed.rows)
        risks = completed.mean(expit(tuned.calibration.log_odds(scores)))
        truth, called = unseen.outcome.happened[known], risks[known] >= 0.5
        precision, recall, f1, _ = precision_recall_fscore_support(
            truth, called, average="binary", zero_division=0
        )
        figure = patients.measure(name, risks)
        rates = (accuracy_score(truth, called), recall, precision, f1)
        rows.append([name, str(figure), *(f"{rate:.2f}" for rate in rates)])
    title = f"Four models on a 7:3 split ({len(unseen)} unseen patients)"
    return [Table(title=title, header=["Model", "AUC", "Accuracy", "Recall", "Precision", "F1"], rows=rows)]
