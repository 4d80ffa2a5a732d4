"""A new version of a pack whose risks fit a hospital's patients. It ranks them as before."""

import numpy as np

from oncodesk.evidence.logistic import Logistic, expit, logit
from oncodesk.evidence.outcome import Floats
from oncodesk.evidence.splits import splits, stratified_folds
from oncodesk.evidence.summaries import Metric
from oncodesk.methods.appraisal import Appraisal
from oncodesk.methods.building import plain_equal
from oncodesk.methods.contract import Cohort
from oncodesk.packs.manifest import Manifest
from oncodesk.packs.plain import fit_plain, plain_risks

_CAVEAT = "It was recalibrated. Its figures are from those patients, with the line fitted inside each fold."


def recalibrated(
    manifest: Manifest, name: str, cohort: Cohort, risks: Floats, metric: Metric
) -> Manifest | None:
    """`risks` are the model's own. None where they rank these patients backwards: no line mends that."""
    scores, outcome = logit(risks), cohort.outcome
    line = Logistic.fit(scores, outcome)
    if line.coefficients[1] <= 0:
        return None
    plain = {p.name: [spec.name for spec in p.inputs] for p in filter(None, [manifest.plain_model])}
    held_out = np.empty((1, len(cohort)))
    rivals = {rival: held_out.copy() for rival in plain}
    for training, unseen in splits(stratified_folds(cohort.patients, outcome, manifest.seed)):
        held_out[0, unseen] = expit(
            Logistic.fit(scores[training], outcome[training]).log_odds(scores[unseen])
        )
        for rival, inputs in plain.items():
            baseline = fit_plain(rival, inputs, cohort[training].cases, outcome[training])
            rivals[rival][0, unseen] = plain_risks(baseline, cohort[unseen].cases)
    appraisal = Appraisal(manifest.name, name, cohort, metric, held_out, rivals)
    evidence, by_type = (
        appraisal.evidence(outcome.rate, external=manifest.evidence.external),
        appraisal.by_tumour_type(),
    )
    evidence = evidence.model_copy(
        update={
            "others": evidence.others + appraisal.by_sex_and_age(),
            "caveats": list(dict.fromkeys([*manifest.evidence.caveats, _CAVEAT])),
        }
    ).anonymous()
    baselines = [fit_plain(rival, inputs, cohort.cases, outcome) for rival, inputs in plain.items()]
    return manifest.model_copy(
        update={
            "recalibration": line,
            "base_rate": outcome.rate,
            "evidence": evidence,
            "grade": evidence.grade,
            "plain_model": plain_equal(baselines, evidence),
            "by_tumour_type": {key: figures[0] for key, figures in by_type.items()},
        }
    )
