"""From a recipe and patients to a pack with its evidence, the same way for every method."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from oncodesk.evidence.outcome import Outcome
from oncodesk.evidence.summaries import Evidence, Performance
from oncodesk.methods.appraisal import Appraisal
from oncodesk.methods.contract import HELD_OUT, Cohort, Findings, Job, Method, Progress, silent
from oncodesk.methods.crossvalidation import as_rivals, cross_validate, fit_baselines
from oncodesk.methods.registry import find_method
from oncodesk.methods.resuming import fit_or_resume
from oncodesk.packs.checks import InputChecks
from oncodesk.packs.manifest import Manifest, PlainModel
from oncodesk.packs.pack import Model, Pack, sha256
from oncodesk.packs.recipe import Recipe
from oncodesk.records.problems import Refusal

FEWEST_PATIENTS = 40
FEWEST_OF_EACH_OUTCOME = 10

POOLED = "separate cohorts, pooled"
FINAL_FIT = "Fitting on all patients"


def build_pack(
    recipe: Recipe,
    cohort: Cohort,
    separate: Mapping[str, Cohort] | None = None,
    progress: Progress = silent,
    workspace: Path | None = None,
) -> Pack:
    """Where there are `separate` cohorts, the grade rests on all of them pooled."""
    method = find_method(recipe.method)
    trainable, set_aside = divided(recipe, cohort)
    if reason := shortfall(recipe, trainable):
        raise Refusal(reason)
    job = Job(recipe, trainable, progress, workspace=workspace)
    held_out = cross_validate(method, job)
    progress(FINAL_FIT)
    fitted = fit_or_resume(method, job)
    findings = method.conclude(replace(job, set_aside=set_aside), fitted.model, held_out.folds)
    baselines = fit_baselines(recipe, job.cohort)

    progress("Measuring")
    base_rate = job.cohort.outcome.rate
    internal = Appraisal(recipe.name, HELD_OUT, job.cohort, method.metric, held_out.risks, held_out.rivals)
    if separate:
        parts = {name: scorable(method, findings.model, part) for name, part in separate.items()}
        pooled = _pooled(list(parts.values()))
        rivals = {**as_rivals(baselines), **fitted.rivals}
        external = Appraisal(
            recipe.name,
            POOLED,
            pooled,
            method.metric,
            method.scorer(findings.model).risks(pooled.cases).probability[None],
            {name: rival(pooled.cases)[None] for name, rival in rivals.items()},
        )
        evidence = external.evidence(base_rate, external=True)
        source = np.repeat(list(parts), [len(part) for part in parts.values()])
        further = [figure for name in parts for figure in external.figures(name, source == name)]
        further += internal.figures()
    else:
        evidence, further = internal.evidence(base_rate, external=False), []
    by_type = internal.by_tumour_type()
    further += [figure for figures in by_type.values() for figure in figures]
    further += internal.by_sex_and_age()
    evidence = _with_findings(evidence, further, findings, recipe).anonymous()

    shared = recipe.model_dump(include=set(Manifest.model_fields))
    manifest = Manifest(
        **shared,
        inputs=findings.model.inputs,
        base_rate=base_rate,
        grade=evidence.grade,
        evidence=evidence,
        plain_model=plain_equal(baselines, evidence),
        by_tumour_type={key: figures[0] for key, figures in by_type.items()},
        recipe=recipe.based_on or recipe.name,
        model=findings.model.parameters,
        files={name: sha256(content) for name, content in findings.model.files.items()},
    )
    return Pack(manifest, findings.model.files)


def scorable(method: Method, model: Model, cohort: Cohort) -> Cohort:
    """The patients whom the app would not refuse."""
    checks, scorer = InputChecks(model.inputs, method.needs_outline), method.scorer(model)
    return cohort[np.flatnonzero([not (checks.review(c)[0] or scorer.objections(c)) for c in cohort.cases])]


def divided(recipe: Recipe, cohort: Cohort) -> tuple[Cohort, Cohort]:
    """The rows to train on, and the rest."""
    method = find_method(recipe.method)
    checks = InputChecks(recipe.inputs, method.needs_outline)
    fit = [not checks.review(case)[0] and method.admits(case, recipe) for case in cohort.cases]
    return cohort[np.flatnonzero(fit)], cohort[np.flatnonzero(np.logical_not(fit))]


def shortfall(recipe: Recipe, cohort: Cohort) -> str | None:
    """Why nothing can be learnt from these patients."""
    if find_method(recipe.method).needs_times and not cohort.outcome.is_timed:
        return f"{recipe.method} learns from times to an event, not from a yes/no outcome."
    return too_few("Training", cohort)


def too_few(work: str, cohort: Cohort) -> str | None:
    if len(set(cohort.patients)) >= FEWEST_PATIENTS and cohort.outcome.rarer_count >= FEWEST_OF_EACH_OUTCOME:
        return None
    return (
        f"{work} needs {FEWEST_PATIENTS} patients, {FEWEST_OF_EACH_OUTCOME} of them with each outcome. "
        f"{cohort.summary}"
    )


def _pooled(parts: Sequence[Cohort]) -> Cohort:
    return Cohort(
        [f"{number}/{patient}" for number, part in enumerate(parts) for patient in part.patients],
        [case for part in parts for case in part.cases],
        Outcome.joined([part.outcome for part in parts]),
    )


def _with_findings(
    evidence: Evidence, further: list[Performance], findings: Findings, recipe: Recipe
) -> Evidence:
    return evidence.model_copy(
        update={
            "others": evidence.others + further + findings.others,
            "strata": evidence.strata + findings.strata,
            "effects": findings.effects,
            "tables": findings.tables,
            "caveats": recipe.caveats + findings.caveats,
        }
    )


def plain_equal(baselines: list[PlainModel], evidence: Evidence) -> PlainModel | None:
    """The best plain baseline, unless the pack clearly beats it."""
    gaps = {
        figure.model: figure.pack_ahead_by
        for figure in evidence.others
        if figure.cohort == evidence.headline.cohort and figure.pack_ahead_by
    }
    best = min(baselines, key=lambda baseline: gaps[baseline.name].value, default=None)
    if best is None or gaps[best.name].interval[0] > 0:
        return None
    figure = next(figure for figure in evidence.others if figure.model == best.name)
    return best.model_copy(update={"leads": gaps[best.name].interval[1] < 0 and figure.passes})
