"""`oncodesk train` for each method, with its evidence, on a planted cohort and the tests' short schedules."""

import csv
import json
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from benchmarks.bench import Bench
from benchmarks.clock import Clock
from benchmarks.product import oncodesk
from benchmarks.table import CALL, COMMAND, Row, compared

_PATIENTS = {
    "safe-mil": (60, 160, 1600),
    "ipfs-sc": (60, 160, 1600),
    "radiomics": (60,),
    "transfer-3d": (60,),
    "esbp": (60,),
}
_TABULAR = ("safe-mil", "ipfs-sc")


def rows(bench: Bench) -> Iterator[Row]:
    from tests.simulated import QUICK_SETTINGS
    from tests.tiny_efficientnet import write_tiny_weights

    yield from compared("1,000 bags, 200 epochs", CALL, bench.side(bags))
    for method, sizes in _PATIENTS.items():
        settings = QUICK_SETTINGS[method] | (
            {"weights": write_tiny_weights(bench.scratch)} if method == "esbp" else {}
        )
        for patients in sizes:
            table = _table(bench.scratch / f"{method}-{patients}", patients, images=method not in _TABULAR)
            yield from compared(f"{patients:,} patients", COMMAND, bench.side(train, method, table, settings))


def _table(folder: Path, patients: int, images: bool) -> Path:
    from oncodesk.imaging import nifti
    from tests.simulated import simulated_cohort, write_table

    folder.mkdir()
    cohort = simulated_cohort(patients, images=images)
    table = write_table(cohort, folder / "cohort.csv")
    if images:
        headings, *lines = csv.reader(table.read_text().splitlines())
        for number, (case, line) in enumerate(zip(cohort.cases, lines, strict=True)):
            for name, voxels in (("image", case.image), ("mask", case.mask)):
                line.append(f"{name}-{number}.nii")
                nifti.write(voxels, folder / line[-1])
        with table.open("w", newline="") as file:
            csv.writer(file).writerows([[*headings, "image", "mask"], *lines])
    return table


def train(clock: Clock, method: str, table: str, settings: dict[str, object]) -> None:
    options = [f"--setting={name}={json.dumps(value)}" for name, value in settings.items()]
    options += ["--time", "months", "--event", "failed", "--horizon", "9", "--json"]
    task, out = f"Train {method}", Path(table).with_name("pack")
    done = clock.time(
        task, lambda: oncodesk("train", method, "--table", table, "--out", out, *options), repeats=0
    )
    evidence = json.loads(done.output)["evidence"]
    clock.amend(task, note=f"{evidence['metric']} {evidence['value']:.2f} on a planted signal")


def bags(clock: Clock) -> None:
    from oncodesk.methods.safe_mil.bags import sample_bags
    from oncodesk.methods.safe_mil.settings import Settings
    from oncodesk.methods.safe_mil.training import train_network

    random = np.random.default_rng(0)
    sampled = sample_bags(random.random((326, 5)), random.random(326), 1000, seed=0)
    clock.time("Train one SAFE-MIL network", lambda: train_network(sampled, Settings(), 0))
