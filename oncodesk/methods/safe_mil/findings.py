"""What SAFE-MIL adds to the evidence: each time point, the threshold's strata and hazard ratios."""

from collections.abc import Iterator, Sequence

import numpy as np
from lifelines.exceptions import ConvergenceError

from oncodesk.evidence import cox
from oncodesk.evidence.outcome import Floats
from oncodesk.evidence.performance import TestSet
from oncodesk.evidence.summaries import SMALLEST_GROUP, Performance, Strata, Table, written_p
from oncodesk.evidence.survival import best_cut_point, cut_positions, strata
from oncodesk.explain.effects import summarise_effects
from oncodesk.methods.contract import HELD_OUT, Cohort, Findings, Fold, Job
from oncodesk.methods.safe_mil.model import ABUNDANCE, SafeMilScorer
from oncodesk.methods.safe_mil.settings import Settings
from oncodesk.packs.inputs import encode, field_of
from oncodesk.packs.manifest import Input
from oncodesk.packs.pack import Model

TIME_POINTS = (6.0, 9.0, 12.0, 18.0)
_SIGNIFICANT = 0.05
_STEPS = {"age": (10, "10 years"), ABUNDANCE: (0.1, "10 points")}


def conclude(job: Job, model: Model, folds: Sequence[Fold]) -> Findings:
    cohort, matrix = job.cohort, encode(model.inputs, job.cohort.cases)
    abundance = np.array([case.values.get(ABUNDANCE, np.nan) for case in cohort.cases])
    by_abundance = _abundance_strata(cohort, abundance, folds)
    scorer = SafeMilScorer(model)
    contributions = np.array([scorer.contributions(row)[1] for row in matrix])
    parameters = model.parameters | {"cut_point_separates": any(map(_low_fares_worse, by_abundance))}
    return Findings(
        Model(model.inputs, parameters),
        others=_at_time_points(job, folds),
        strata=by_abundance,
        effects=summarise_effects(model.inputs, matrix, contributions),
        tables=[*_hazard_ratios(model.inputs, matrix, cohort), *_searched_cut_point(job, abundance)],
    )


def _at_time_points(job: Job, folds: Sequence[Fold]) -> list[Performance]:
    cohort, figures = job.cohort, []
    for months in TIME_POINTS:
        patients = TestSet(f"{HELD_OUT}, by {months:g} months", cohort.patients, cohort.outcome.at(months))
        if patients.is_large_enough and all(
            months in fold.model.parameters["survival"]["months"] for fold in folds
        ):
            risks = np.empty((folds[-1].repeat + 1, len(cohort)))
            for fold in folds:
                risks[fold.repeat, fold.rows] = SafeMilScorer(fold.model).risks_by(
                    cohort[fold.rows].cases, months
                )
            figures.append(patients.measure(job.recipe.name, risks))
    return figures


def _abundance_strata(cohort: Cohort, abundance: Floats, folds: Sequence[Fold]) -> list[Strata]:
    """Each patient against the threshold of the fold that did not see them."""
    threshold = np.full(len(cohort), np.nan)
    for fold in folds:
        if fold.repeat == 0:
            threshold[fold.rows] = fold.model.parameters["cut_point"]
    sides = {"Below the threshold": abundance < threshold, "At or above it": abundance >= threshold}
    return strata("EGFR abundance", cohort.outcome, sides)


def _low_fares_worse(groups: Strata) -> bool:
    low, high = groups.curves
    shared = min(len(low.months), len(high.months))
    return groups.log_rank_p < _SIGNIFICANT and sum(low.event_free[:shared]) < sum(high.event_free[:shared])


def _contrasts(spec: Input, values: Floats) -> Iterator[tuple[str, Floats, Floats]]:
    """A name, with its column for a regression alone and with others. None rests on a few patients."""
    if spec.choices:
        codes = [code for code in range(len(spec.choices)) if np.sum(values == code) >= SMALLEST_GROUP]
        shown = [field_of(spec.name).show(choice).lower() for choice in spec.choices]
        for code in codes[1:]:
            pair, every = (
                np.where(np.isin(values, among), values == code, np.nan)
                for among in ([codes[0], code], codes)
            )
            yield f"{spec.label}: {shown[code]} against {shown[codes[0]]}", pair, every
    elif np.isfinite(values).sum() >= SMALLEST_GROUP and np.nanstd(values) > 0:
        size, step = _STEPS.get(spec.name, (1, f"1 {spec.unit}".strip()))
        yield f"{spec.label}, per {step}", values / size, values / size


def _hazard_ratios(inputs: list[Input], matrix: Floats, cohort: Cohort) -> list[Table]:
    contrasts = [each for pair in zip(inputs, matrix.T, strict=True) for each in _contrasts(*pair)]
    columns = {name: column for name, _, column in contrasts}
    try:
        alone = cox.univariable({name: column for name, column, _ in contrasts}, cohort.outcome)
        together = cox.multivariable(columns, cohort.outcome)
    except (ConvergenceError, ValueError, ZeroDivisionError):
        return []  # Too few complete patients, or an input that divides them perfectly: there is no ratio.
    rows = [
        [
            name,
            str(alone[name].ratio),
            written_p(alone[name].p),
            str(together[name].ratio),
            written_p(together[name].p),
            written_p(together[name].proportional_hazards_p),
        ]
        for name in columns
    ]
    header = ["Input", "Alone", "p", "With the others", "p", "Proportional hazards p"]
    return [Table(title="Cox hazard ratios, all patients", header=header, rows=rows)]


def _searched_cut_point(job: Job, abundance: Floats) -> list[Table]:
    known, margin = ~np.isnan(abundance), job.settings(Settings).threshold_margin
    if not len(cut_positions(np.sort(abundance[known]), margin)):
        return []
    cut = best_cut_point(job.cohort.outcome[known], abundance[known], margin)
    return [
        Table(
            title="The abundance that best divides survival, all patients",
            header=["Cut-point", "Log-rank p", "p corrected for the search"],
            rows=[[f"{cut.value:.0%}", written_p(cut.naive_p), written_p(cut.corrected_p)]],
        )
    ]
