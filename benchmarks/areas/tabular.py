"""Scores, explanations and counterfactuals. The peers read the checkpoint pack's own trees."""

import csv
import json
import sys
from collections.abc import Iterator
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.bench import ROOT, Bench
from benchmarks.clock import Clock, run
from benchmarks.peers import GENERAL
from benchmarks.product import oncodesk
from benchmarks.table import CALL, COMMAND, Row, compared

ICI, EGFR = "ici-early-progression", "egfr-tki-failure"
_ICI_FOLDER = ROOT / "models/oncodesk_models" / ICI
_EXPLAIN, _SEARCH = "Explained score, {}", "Five counterfactuals each"
_SHAP = "Scores and SHAP values alone"
_SEARCHED_PATIENTS = 10
_WHOLE = ("variant_count", "age", "platelets")

Patient = dict[str, Any]


def rows(bench: Bench) -> Iterator[Row]:
    yield from compared("1 patient", CALL, bench.side(explain, EGFR, _table(bench, EGFR, 1)))
    for patients, size in ((1, "1 patient"), (100, "100 patients"), (1000, "1,000 patients †")):
        table = _table(bench, ICI, patients)
        peers = {"shap": bench.side(shap_explain, table, peer=GENERAL)}
        yield from compared(size, CALL, bench.side(explain, ICI, table), peers)
        alone = {"shap": {_SHAP: peers["shap"][_EXPLAIN.format(ICI)]}}
        yield from compared(size, CALL, bench.side(shap_values, table), alone)
    table = _table(bench, ICI, 1000)
    peers = {"dice-ml": bench.side(dice_search, table, peer=GENERAL)}
    yield from compared(f"{_SEARCHED_PATIENTS} patients", CALL, bench.side(search, table), peers)
    for patients in (1, 10_000, 100_000):
        size, table = f"{patients:,} row{'s' * (patients > 1)}", _table(bench, ICI, patients)
        yield from compared(size, COMMAND, bench.side(predict_table, EGFR, _table(bench, EGFR, patients)))
        peers = {"pandas and LightGBM": bench.side(pandas_table, table, peer=GENERAL)}
        yield from compared(size, COMMAND, bench.side(predict_table, ICI, table), peers)
    table = _table(bench, ICI, 100_000, unknown=("tmb", "bmi"))
    yield from compared("100,000 rows, 2 inputs unknown", COMMAND, bench.side(predict_table, ICI, table))


def _table(bench: Bench, pack: str, count: int, unknown: tuple[str, ...] = ()) -> Path:
    """Made-up patients, drawn from the pack's own distributions."""
    from oncodesk.workflows.catalogue import find_pack

    random, columns = np.random.default_rng(count), {}
    for spec in find_pack(pack).manifest.inputs:
        if spec.name not in unknown:
            drawn = np.quantile(spec.typical, random.random(count)).round(0 if spec.name in _WHOLE else 2)
            columns[spec.name] = (random.choice(spec.choices, count) if spec.choices else drawn).tolist()
    path = bench.scratch / f"{pack}-{count}-{len(unknown)}.csv"
    with path.open("w", newline="") as file:
        csv.writer(file).writerows([columns, *zip(*columns.values(), strict=True)])
    return path


def _patients(table: str) -> list[Patient]:
    with Path(table).open() as file:
        return [
            {k: float(v) if v[0].isdigit() else v for k, v in row.items()} for row in csv.DictReader(file)
        ]


def explain(clock: Clock, name: str, table: str) -> None:
    patients = _patients(table)

    @cache
    def load() -> Any:
        from oncodesk.workflows.catalogue import find_pack

        return find_pack(name)

    def work() -> Any:
        from oncodesk.packs.case import Case
        from oncodesk.workflows.prediction import predict_many

        return predict_many(load(), list(map(Case, patients)))

    def answer(results: Any) -> list[float]:
        by_input = (sorted(result.contributions, key=lambda each: each.input) for result in results)
        return [each.log_odds or 0 for contributions in by_input for each in contributions]

    clock.time(_EXPLAIN.format(name), work, answer)


def shap_values(clock: Clock, table: str) -> None:
    """The peer's own work: from a matrix to arrays, with no checks, baseline or `Result`."""

    @cache
    def load() -> Any:
        from oncodesk.packs.case import Case
        from oncodesk.packs.inputs import encode
        from oncodesk.workflows.catalogue import find_pack
        from oncodesk.workflows.prediction import scorer_for

        scorer = scorer_for(find_pack(ICI))
        by_name = np.argsort([spec.name for spec in scorer.inputs])
        return scorer, encode(scorer.inputs, list(map(Case, _patients(table)))), by_name

    def work() -> Any:
        scorer, matrix, by_name = load()
        scorer.risks_of(matrix)
        return scorer.contributions(matrix)[2][:, by_name]

    clock.time(_SHAP, work, np.ravel)


def search(clock: Clock, table: str) -> None:
    patients = _patients(table)[:_SEARCHED_PATIENTS]

    def work() -> list[list[float]]:
        from oncodesk.packs.case import Case
        from oncodesk.workflows.catalogue import find_pack
        from oncodesk.workflows.prediction import counterfactuals

        pack = find_pack(ICI)
        return [[found.distance for found in counterfactuals(pack, Case(patient))] for patient in patients]

    clock.amend(_SEARCH, note=_nearness(clock.time(_SEARCH, work)))


def predict_table(clock: Clock, pack: str, table: str) -> None:
    work = partial(oncodesk, "predict", pack, "--table", table, "--json")
    clock.time(f"Score a table, {pack}", work, _probabilities, repeats=1)


def _probabilities(finished: Any) -> list[float]:
    return [result["probability"] for result in json.loads(finished.output)["results"]]


def _nearness(distances: list[list[float]]) -> str:
    found = [each for each in distances if each]
    return f"found for {len(found)}, mean distance {np.mean([np.mean(each) for each in found]):.1f}"


class _Trees:
    """The checkpoint pack as someone without OncoDesk would use it."""

    def __init__(self) -> None:
        import lightgbm

        manifest = json.loads((_ICI_FOLDER / "pack.json").read_text())
        self.inputs, self.base_rate = (
            {spec["name"]: spec for spec in manifest["inputs"]},
            manifest["base_rate"],
        )
        self.intercept, self.slope = manifest["model"]["calibration"]["coefficients"]
        self.booster = lightgbm.Booster(model_file=_ICI_FOLDER / "trees.txt")

    def read(self, table: str) -> Any:
        import pandas

        frame = pandas.read_csv(table)
        for name, spec in self.inputs.items():
            if spec["choices"]:
                frame[name] = frame[name].map({choice: code for code, choice in enumerate(spec["choices"])})
        return frame.astype(float)

    def log_odds(self, frame: Any) -> Any:
        return self.intercept + self.slope * self.booster.predict(frame.to_numpy(float), raw_score=True)

    def predict_proba(self, frame: Any) -> Any:
        """Shifted so that the cohort's rate falls at one half, where DiCE draws its line."""
        above = 1 / (1 + np.exp(np.log(self.base_rate / (1 - self.base_rate)) - self.log_odds(frame)))
        return np.column_stack([1 - above, above])


def shap_explain(clock: Clock, table: str) -> None:
    @cache
    def load() -> Any:
        import shap

        trees = _Trees()
        return trees, trees.read(table), shap.TreeExplainer(trees.booster)

    def work() -> Any:
        trees, frame, explainer = load()
        trees.log_odds(frame)
        return trees.slope * explainer.shap_values(frame.to_numpy())[:, np.argsort(frame.columns)]

    clock.time(_EXPLAIN.format(ICI), work, np.ravel)


def dice_search(clock: Clock, table: str) -> None:
    """The same model, threshold, ranges and distance, by DiCE's default random search."""

    @cache
    def load() -> Any:
        import dice_ml

        np.random.seed(0)  # noqa: NPY002 - DiCE draws from the global generator.
        trees = _Trees()
        frame = trees.read(table)
        known = frame.assign(above=trees.predict_proba(frame).argmax(axis=1))
        data = dice_ml.Data(dataframe=known, continuous_features=list(frame), outcome_name="above")
        return trees, frame, dice_ml.Dice(data, dice_ml.Model(trees, backend="sklearn"), method="random")

    def distances(row: int) -> list[float]:
        from raiutils.exceptions import UserConfigValidationException

        trees, frame, explainer = load()
        ranges = {name: spec["what_if_range"] for name, spec in trees.inputs.items() if spec["what_if_range"]}
        try:
            answer = explainer.generate_counterfactuals(
                frame[row : row + 1], 5, features_to_vary=list(ranges), permitted_range=ranges
            )
        except UserConfigValidationException:
            return []
        typical = np.array([trees.inputs[name]["typical"] for name in ranges]).T
        spreads = np.median(np.abs(typical - np.median(typical, axis=0)), axis=0)
        moves = (
            answer.cf_examples_list[0].final_cfs_df[list(ranges)].astype(float) - frame.loc[row, list(ranges)]
        )
        return (moves.abs() / spreads).sum(axis=1).tolist()

    found = clock.time(_SEARCH, lambda: list(map(distances, range(_SEARCHED_PATIENTS))))
    clock.amend(_SEARCH, note=_nearness(found))


def pandas_table(clock: Clock, table: str) -> None:
    work = partial(run, sys.executable, "-m", __name__, table)
    clock.time(f"Score a table, {ICI}", work, _probabilities, repeats=1)
    clock.amend(f"Score a table, {ICI}", note="no checks or intervals")


if __name__ == "__main__":
    _trees = _Trees()
    _scored = 1 / (1 + np.exp(-_trees.log_odds(_trees.read(sys.argv[1]))))
    print(json.dumps({"results": [{"probability": probability} for probability in _scored.tolist()]}))
