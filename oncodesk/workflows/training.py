"""Training a pack on a hospital's own table, and testing a pack on one."""

import importlib.util
import shutil
from pathlib import Path
from typing import NamedTuple

import numpy as np

from oncodesk.evidence.performance import FEWEST_OF_EACH_OUTCOME
from oncodesk.evidence.summaries import Evidence, Grade
from oncodesk.methods.appraisal import Appraisal
from oncodesk.methods.building import build_pack
from oncodesk.methods.contract import Cohort, Progress, silent
from oncodesk.methods.crossvalidation import as_rivals
from oncodesk.methods.registry import find_method
from oncodesk.packs.inputs import describe
from oncodesk.packs.manifest import Manifest
from oncodesk.packs.pack import MANIFEST, Pack, write_pack
from oncodesk.packs.wrapping import WRAPPED
from oncodesk.records.problems import Refusal
from oncodesk.workflows.catalogue import BUNDLED
from oncodesk.workflows.cohorts.enrolment import Enrolment, enrol, for_testing, for_training
from oncodesk.workflows.plans import Plan, fitted_to, question_of
from oncodesk.workflows.prediction import risks_of
from oncodesk.workflows.studies import Study

_TRAINING_LIBRARIES = ("torch", "optuna", "lifelines", "sklearn")
_ROWS_NAMED = 10
CANNOT_TRAIN = "The training libraries are not installed. Install the full edition, or the `train` extra."


class Validation(NamedTuple):
    evidence: Evidence
    grade: Grade


def train(plan: Plan, study: Study, out: Path, progress: Progress = silent) -> Pack:
    """Training keeps its progress beside `out` until the pack is written, so a second try resumes."""
    method = find_method(plan.method)
    if not can_train():
        raise Refusal(CANNOT_TRAIN)
    _check_destination(out)
    question = question_of(plan, method, study.outcome)
    table = study.read(question.inputs)
    recipe = fitted_to(table, question, plan, method, study.outcome)
    cohort, caveats = _reported(enrol(study.roll(table, recipe), for_training(recipe)), progress)
    if method.needs_outline and (unscanned := sum(case.mask is None for case in cohort.cases)):
        caveats.append(f"{unscanned} rows have no scan with an outline, and were not trained on.")
    recipe = recipe.model_copy(update={"name": out.stem, "caveats": caveats})
    workspace = out.with_name(f"{out.name}.unfinished-training")
    pack = build_pack(recipe, cohort, progress=progress, workspace=workspace)
    write_pack(pack, out)
    shutil.rmtree(workspace, ignore_errors=True)
    return pack


def validate(pack: Pack, study: Study, progress: Progress = silent) -> Validation:
    """The pack, unchanged, on these patients. The grade takes it on trust that it has seen none of them."""
    manifest = pack.manifest
    table = study.read(manifest.inputs)
    cohort, caveats = _reported(enrol(study.roll(table, manifest), for_testing(pack)), progress)
    if cohort.outcome.rarer_count < FEWEST_OF_EACH_OUTCOME:
        raise Refusal(f"A test needs {FEWEST_OF_EACH_OUTCOME} patients with each outcome. {cohort.summary}")
    if absent := [spec.name for spec in manifest.inputs if not table.has(spec.name)]:
        caveats.append(f"Unknown for every patient: {', '.join(absent)}.")
    if seen := is_training_cohort(manifest, cohort):
        caveats.append(
            "These are the pack's training patients: the figures flatter it, and its grade stands."
        )
    evidence = appraise(pack, table.name, cohort).evidence(manifest.base_rate, external=not seen)
    evidence = evidence.model_copy(update={"caveats": caveats})
    return Validation(evidence, manifest.grade if seen else evidence.grade)


def appraise(pack: Pack, name: str, cohort: Cohort) -> Appraisal:
    manifest = pack.manifest
    by_method = manifest.method != WRAPPED and cohort.outcome.is_timed
    rivals = as_rivals([manifest.plain_model] if manifest.plain_model else [])
    return Appraisal(
        manifest.name,
        name,
        cohort,
        find_method(manifest.method).metric if by_method else "AUC",
        risks_of(pack, cohort.cases).probability[None],
        {rival: risks(cohort.cases)[None] for rival, risks in rivals.items()},
    )


def can_train() -> bool:
    return all(map(importlib.util.find_spec, _TRAINING_LIBRARIES))


def _reported(enrolment: Enrolment, progress: Progress) -> tuple[Cohort, list[str]]:
    """The usable rows, and a caveat that counts the others. Only `progress` hears which they were."""
    messages = [f"Row {out.row} is left out. {out.message}" for out in enrolment.left_out]
    share = f"{len(messages)} of the {enrolment.considered} rows"
    if len(messages) > len(enrolment.cohort):
        raise Refusal(f"{share} of {enrolment.name} cannot be used. {messages[0]}")
    for message in messages[:_ROWS_NAMED]:
        progress(message)
    caveat = f"{len(messages)} of the table's {enrolment.considered} rows could not be used."
    return enrolment.cohort, [caveat] if messages else []


def is_training_cohort(manifest: Manifest, cohort: Cohort) -> bool:
    """A pack keeps no patient, but no other cohort has exactly its size, rate and quantiles."""
    sizes = {figure.patients for figure in [manifest.evidence.headline, *manifest.evidence.others]}
    return (
        len(set(cohort.patients)) in sizes
        and bool(np.isclose(cohort.outcome.rate, manifest.base_rate))
        and all(spec in manifest.inputs for spec in describe(manifest.inputs, cohort.cases))
    )


def _check_destination(out: Path) -> None:
    if out.resolve().is_relative_to(BUNDLED.resolve()):
        raise Refusal(f"{out} is among the bundled packs. Choose a place of your own.")
    replaceable = (out / MANIFEST).exists() or (out.is_dir() and not any(out.iterdir()))
    if out.exists() and not replaceable:
        raise Refusal(f"{out} already exists. Choose a new name for the pack.")
