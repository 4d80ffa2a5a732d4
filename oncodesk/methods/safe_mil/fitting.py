"""SAFE-MIL on one set of training patients: bags, network, survival map and threshold."""

from collections.abc import Callable, Sequence

import numpy as np

from oncodesk.evidence.cox import fit_cox
from oncodesk.evidence.outcome import Floats, Outcome
from oncodesk.evidence.splits import splits, stratified_folds
from oncodesk.evidence.survival import kaplan_meier
from oncodesk.methods.contract import Fitted, Job
from oncodesk.methods.resuming import kept
from oncodesk.methods.safe_mil.bags import effectiveness, expected_months, sample_bags
from oncodesk.methods.safe_mil.model import ABUNDANCE, Network, Parameters, SurvivalMap, network_risk, scaled
from oncodesk.methods.safe_mil.settings import Settings
from oncodesk.methods.safe_mil.threshold import search_threshold
from oncodesk.methods.safe_mil.training import train_network
from oncodesk.packs.case import Case
from oncodesk.packs.inputs import Completed, describe, design, encode
from oncodesk.packs.manifest import Input
from oncodesk.packs.pack import Model
from oncodesk.records.problems import Refusal

MOST_INPUTS = 10
"""Exact contributions double in cost with each input."""
LAST_MONTH = 36
_INNER_FOLDS = 3


def fit(job: Job) -> Fitted:
    model, cohort = kept(job, "networks", _fit_model), job.cohort
    return Fitted(model, {"Cox regression": _cox_rival(model.inputs, cohort.cases, cohort.outcome)})


def _fit_model(job: Job) -> Model:
    settings, cohort, seed = job.settings(Settings), job.cohort, job.recipe.seed
    inputs = describe(job.recipe.inputs, cohort.cases)
    if len(inputs) > MOST_INPUTS:
        raise Refusal(f"safe-mil takes up to {MOST_INPUTS} inputs, not {len(inputs)}.")
    if cohort.outcome.competing.any():
        raise Refusal("safe-mil has no competing event: count a death as a failure.")
    matrix = encode(inputs, cohort.cases)

    # A network flatters the patients it learnt from, so the survival map learns from scores of unseen ones.
    unseen_risk = np.empty(len(cohort))
    for training, unseen in splits(stratified_folds(cohort.patients, cohort.outcome, seed, _INNER_FOLDS)):
        inner = fit_network(inputs, matrix[training], cohort.outcome[training], settings, seed)
        unseen_risk[unseen] = network_risk(inner, inputs, matrix[unseen])
        unseen_risk[unseen] -= network_risk(inner, inputs, matrix[training]).mean()

    network = fit_network(inputs, matrix, cohort.outcome, settings, seed)
    risk = network_risk(network, inputs, matrix)
    abundance = np.array([case.values.get(ABUNDANCE, np.nan) for case in cohort.cases])
    parameters = Parameters(
        network=network,
        survival=fit_survival_map(unseen_risk, cohort.outcome, centre=risk.mean()),
        horizon_months=cohort.outcome.horizon,
        cut_point=search_threshold(abundance, risk, settings.threshold_margin),
    )
    return Model(inputs, parameters.model_dump())


def fit_network(
    inputs: list[Input], matrix: Floats, outcome: Outcome, settings: Settings, seed: int
) -> Network:
    completed, months = Completed(inputs, matrix), expected_months(outcome)
    features, lasted = completed.mean(scaled(inputs, completed.rows)), months >= settings.shortest_months
    if not lasted.any():
        raise Refusal(f"No patient lasted {settings.shortest_months:g} months (shortest_months).")
    return train_network(
        sample_bags(features[lasted], effectiveness(months[lasted]), settings.bags, seed), settings, seed
    )


def fit_survival_map(risk: Floats, outcome: Outcome, centre: float) -> SurvivalMap:
    risk = risk - risk.mean()
    slope, slope_variance = 0.0, 0.0
    if risk.std() > 1e-6:
        cox = fit_cox({"risk": risk}, outcome, penalty=0.01)
        slope, slope_variance = cox.params_["risk"], cox.standard_errors_["risk"] ** 2
    followed = np.array(kaplan_meier("", outcome).months)
    months = np.union1d(followed[followed <= LAST_MONTH], [outcome.horizon])

    # The product-limit baseline: without a slope it is the cohort's own curve, however many times are tied.
    times, events = np.unique(outcome.months[outcome.event], return_counts=True)
    exposure = np.array([np.exp(slope * risk[outcome.months >= time]).sum() for time in times])
    steps = -np.log1p(-np.minimum(events / exposure, 0.99))
    passed = times <= months[:, None]
    hazard = passed @ steps
    variance = passed @ (steps**2 / events)
    return SurvivalMap(
        centre=centre,
        slope=slope,
        slope_variance=slope_variance,
        months=months.tolist(),
        hazard=hazard.tolist(),
        log_hazard_variance=np.divide(
            variance, hazard**2, out=np.zeros_like(hazard), where=hazard > 0
        ).tolist(),
        cohort=[outcome.at(month).rate for month in months],
    )


def _cox_rival(
    inputs: list[Input], cases: Sequence[Case], outcome: Outcome
) -> Callable[[Sequence[Case]], Floats]:
    def columns(cases: Sequence[Case]) -> Floats:
        completed = Completed(inputs, encode(inputs, cases))
        return completed.mean(np.hstack(design(inputs, completed.rows)))

    training = columns(cases)
    varying = training.std(axis=0) > 1e-9
    named = {f"x{number}": column for number, column in enumerate(training.T[varying])}
    cox = fit_cox(named, outcome, penalty=0.01)
    return lambda cases: (
        1 - cox.predict_survival_function(columns(cases)[:, varying], [outcome.horizon]).to_numpy()[0]
    )
