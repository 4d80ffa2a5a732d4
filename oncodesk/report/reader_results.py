"""A reader study's results, as tables."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from oncodesk.evidence.outcome import Flags
from oncodesk.evidence.readers import accuracy_sensitivity_specificity, fleiss_kappa, mcnemar_p
from oncodesk.evidence.summaries import Table, written_p
from oncodesk.records.learning import ReaderCase, ReaderStudy, Reading

_ROUNDS = {False: "Blind", True: "With the score"}


def study_tables(study: ReaderStudy, cases: Sequence[ReaderCase], readings: Sequence[Reading]) -> list[Table]:
    """Only finished rounds count, and before the first there is nothing to show."""
    given: dict[tuple[str, bool], dict[str, bool]] = defaultdict(dict)
    for reading in readings:
        given[reading.made_by, reading.assisted][reading.case_key] = reading.answer
    rounds = {
        who: np.array([answers[case.key] for case in cases])
        for who, answers in sorted(given.items())
        if len(answers) == len(cases)
    }
    if not rounds:
        return []
    truth = np.array([case.happened for case in cases])
    rows = [["The model", "Alone", *_rates(np.array([c.risk > study.threshold for c in cases]), truth), ""]]
    for (reader, assisted), answers in rounds.items():
        change = written_p(mcnemar_p(rounds[reader, False] == truth, answers == truth)) if assisted else ""
        rows.append([reader, _ROUNDS[assisted], *_rates(answers, truth), change])
    agreement = []
    for assisted, name in _ROUNDS.items():
        if together := [answers for (_, kind), answers in rounds.items() if kind == assisted]:
            kappa = fleiss_kappa(np.array(together))
            agreement.append([name, str(len(together)), "Undefined" if kappa is None else f"{kappa:.2f}"])
    return [
        Table(
            title=f"{len(cases)} cases, {truth.sum()} with the event; 95% intervals",
            header=["Reader", "Round", "Accuracy", "Sensitivity", "Specificity", "McNemar's p"],
            rows=rows,
        ),
        Table(
            title="Agreement between readers", header=["Round", "Readers", "Fleiss' kappa"], rows=agreement
        ),
    ]


def _rates(answers: Flags, truth: Flags) -> list[str]:
    rates = accuracy_sensitivity_specificity(answers, truth)
    return ["{:.0%} ({:.0%} to {:.0%})".format(rate.value, *rate.interval) if rate else "" for rate in rates]
