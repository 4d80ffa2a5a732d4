"""The SAFE-MIL paper's table of five losses on its published bags, and the patient-level result beside it.

Usage: python -m benchmarks.safe_mil_paper ../shared/data

The bags are clustered on the outcome, and one patient is in both the training and the test bags. A low error
here shows that the network can memorise patients. It says nothing about a new one.
"""

import sys
from pathlib import Path
from typing import get_args

import numpy as np
import pandas as pd
import torch
from scipy import stats

from oncodesk.cli.output import columns
from oncodesk.evidence.calibration import hosmer_lemeshow
from oncodesk.evidence.splits import splits
from oncodesk.methods.safe_mil.bags import Bags
from oncodesk.methods.safe_mil.settings import Loss, Settings
from oncodesk.methods.safe_mil.training import pooling, train_network
from oncodesk.workflows.catalogue import find_pack

# File, then the cohort and the set's number in the authors' results.
BAG_SETS = {"NSCLC1_600": (1, 0), "NSCLC1_1000": (1, 1), "NSCLC2-600": (2, 0), "NSCLC2-1000": (2, 1)}
AUTHORS_COLUMNS = {"hosmer-lemeshow": "hl", "log-cosh": "log_cosh"}
# The paper steps once for each bag in each of 200 epochs. One step on all bags needs this many to go as far.
LONG_RUN = Settings(epochs=10_000, learning_rate=0.05, one_cycle=True)
HUBER_DELTAS = (0.02, 0.1, 0.5)


def read_bags(path: Path) -> Bags:
    rows = pd.read_csv(path, index_col=0).reset_index(drop=True)
    patients, patient_of_row = np.unique(rows.iloc[:, :5].to_numpy(), axis=0, return_inverse=True)
    bags = rows.groupby("bag_names", sort=False)
    members = [patient_of_row[bag.index] for _, bag in bags]
    return Bags.of(stats.zscore(patients), members, bags.bag_labels.first().to_numpy())


def outputs(training: Bags, unseen: Bags, settings: Settings) -> np.ndarray:
    network = train_network(training, settings, seed=0)
    return pooling(unseen, settings)(torch.tensor(1 - network.risk(unseen.instances))).numpy()


def with_huber_delta(bags: Bags, settings: Settings) -> Settings:
    """Chosen by three-fold cross-validation on the training bags, in shorter runs."""

    def error(delta: float) -> float:
        trial = settings.model_copy(update={"huber_delta": delta, "epochs": settings.epochs // 20})
        folds = ((bags.some(a), bags.some(b)) for a, b in splits(np.arange(len(bags.labels)) % 3))
        return sum(np.mean((outputs(seen, unseen, trial) - unseen.labels) ** 2) for seen, unseen in folds)

    return settings.model_copy(update={"huber_delta": min(HUBER_DELTAS, key=error)})


def figures(bags: Bags, settings: Settings) -> list[str]:
    """Mean squared error and the Hosmer-Lemeshow test on a fifth of the bags, held out at random."""
    order = np.random.default_rng(0).permutation(len(bags.labels))
    training, unseen = map(bags.some, np.split(order, [len(order) * 4 // 5]))
    if settings.loss == "huber":
        settings = with_huber_delta(training, settings)
    output = outputs(training, unseen, settings)
    deciles = np.array_split(np.argsort(output), 10)
    groups = np.array([(unseen.labels[rows].mean(), output[rows].mean(), len(rows)) for rows in deciles])
    statistic, p = hosmer_lemeshow(*groups.T)
    return [f"{np.mean((output - unseen.labels) ** 2):.5f}", f"{statistic:.2f}", f"{p:.3f}"]


def main(folder: Path) -> None:
    torch.set_num_threads(1)
    table = [["Bags", "Loss", "Paper's MSE", "MSE, max pooling", "HL", "p", "MSE, mean pooling", "HL", "p"]]
    for name, (cohort, number) in BAG_SETS.items():
        bags = read_bags(folder / f"{name}.csv")
        published = pd.read_csv(folder / f"NSCLC{cohort}-compare.csv").set_index(["indicator", "dataset"])
        for loss in get_args(Loss):
            row = [name, loss, published.loc[("mse", number), f"{AUTHORS_COLUMNS.get(loss, loss)}_loss"]]
            for pool in ("max", "mean"):
                row += figures(bags, LONG_RUN.model_copy(update={"loss": loss, "pooling": pool}))
            table.append(row)
    print(columns(table), "\n\nOn patients whom the model had not seen:")
    evidence = find_pack("egfr-tki-failure").manifest.evidence
    alongside = [figure for figure in evidence.others if figure.cohort == evidence.headline.cohort]
    print(
        columns(
            [f.model, f"{f.metric} {f}", f"Brier {f.brier.value:.3f}"]
            for f in [evidence.headline, *alongside]
        )
    )


if __name__ == "__main__":
    main(Path(sys.argv[1]) / "cohorts/egfr-tki/published-bags")
