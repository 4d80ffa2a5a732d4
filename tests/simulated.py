"""Made-up patients with a planted signal, and settings that train on them in seconds."""

import csv

import numpy as np

from oncodesk.evidence.outcome import Outcome
from oncodesk.imaging.grid import Grid
from oncodesk.imaging.volume import Mask, Volume
from oncodesk.methods.contract import Cohort
from oncodesk.packs.case import Case

HORIZON = 9.0
QUICK_SETTINGS = {
    "safe-mil": {"bags": 120, "epochs": 30, "learning_rate": 0.03},
    "ipfs-sc": {"trials": 2, "forest_trees": 15, "stability_splits": 1, "compare_models": False},
    "radiomics": {"inner_folds": 2},
    "transfer-3d": {"start_from": "", "members": 2, "scratch_epochs": 12, "poses": 1, "compare": False},
    "esbp": {"pixels": 32, "frozen_stages": 0, "epochs": 10, "fewest_steps": 1, "learning_rate": 0.01},
}


def simulated_cohort(patients=160, seed=0, images=False):
    """Low albumin, a low allele fraction and a dense tumour all mean early failure. Nothing else matters."""
    random = np.random.default_rng(seed)
    danger = random.uniform(-1, 1, patients)
    cases = [
        Case(
            {
                "albumin": round(37 - 10 * level, 1),
                "egfr_vaf": round(0.45 - 0.4 * level, 3),
                "nlr": round(random.lognormal(1.3, 0.5), 2),
                "age": float(random.integers(35, 85)),
                "sex": str(random.choice(["female", "male"])),
            },
            **(_lesion(level, random) if images else {}),
        )
        for level in danger
    ]
    failure = HORIZON * np.exp(-danger + random.normal(0, 0.3, patients))
    lost = random.uniform(3, 80, patients)
    outcome = Outcome.timed(np.minimum(failure, lost).round(1), failure <= lost, HORIZON)
    return Cohort([f"P{seed}-{number}" for number in range(patients)], cases, outcome)


def _lesion(danger, random):
    grid = Grid((32, 32, 32), np.eye(4)[:, [2, 1, 0, 3]])
    inside = np.linalg.norm(np.indices(grid.shape) - 15.5, axis=0) < random.uniform(5, 7)
    voxels = np.where(inside, -200 + 300 * danger, -850) + random.normal(0, 30, grid.shape)
    return {"image": Volume(voxels.astype(np.int16), grid), "mask": Mask(inside, grid)}


def with_shuffled_outcomes(cohort):
    order = np.random.default_rng(0).permutation(len(cohort))
    return Cohort(cohort.patients, cohort.cases, cohort.outcome[order])


def write_table(cohort, path):
    """With the outcome in the columns `months` and `failed`."""
    rows = zip(cohort.patients, cohort.cases, cohort.outcome.months, cohort.outcome.event, strict=True)
    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.writer(file)
        writer.writerow(["patient_id", *cohort.cases[0].values, "months", "failed"])
        writer.writerows(
            [name, *case.values.values(), months, int(event)] for name, case, months, event in rows
        )
    return path
