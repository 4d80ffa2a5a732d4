"""The evidence that every pack carries, whether from folds, separate cohorts or a hospital's own test."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from oncodesk.clinical.fields import all_fields
from oncodesk.evidence.calibration import calibration, decision_curve
from oncodesk.evidence.discrimination import roc_curve
from oncodesk.evidence.outcome import Flags, Floats
from oncodesk.evidence.performance import TestSet
from oncodesk.evidence.summaries import Evidence, Metric, Performance
from oncodesk.evidence.survival import strata
from oncodesk.methods.contract import Cohort

# Neighbouring types that are too few alone, and that the iPFS-SC paper studies together.
_JOINT_TYPES = {"Gastro-oesophageal": ["gastric", "oesophageal"]}
_FEWEST_IN_SUBGROUP = 30
_OLDER_FROM = 65


@dataclass(frozen=True, eq=False)
class Appraisal:
    """A pack's risks and its rivals' for a cohort that none of them has seen, with a row for each repeat."""

    pack: str
    name: str
    cohort: Cohort
    metric: Metric
    risks: Floats
    rivals: Mapping[str, Floats]

    @property
    def _everyone(self) -> TestSet:
        return TestSet(self.name, self.cohort.patients, self.cohort.outcome, self.metric)

    def figures(self, name: str | None = None, rows: Flags | None = None) -> list[Performance]:
        """The pack's figure and then each rival's; nothing for a group too small to judge on."""
        if rows is not None:
            return self._part(name or self.name, rows).figures()
        if not (patients := self._everyone).is_large_enough:
            return []
        rivals = [patients.measure(rival, theirs, self.risks) for rival, theirs in self.rivals.items()]
        return [patients.measure(self.pack, self.risks), *rivals]

    def by_tumour_type(self) -> dict[str, list[Performance]]:
        types = np.array([case.values.get("tumour_type", "") for case in self.cohort.cases])
        groups = {label: [label] for label in map(str, np.unique(types)) if label} | _JOINT_TYPES
        figures = {}
        for key, members in groups.items():
            rows = np.isin(types, members)
            if _FEWEST_IN_SUBGROUP <= rows.sum() < len(rows):
                figures[key] = self.figures(f"{all_fields()['tumour_type'].show(key)}, {self.name}", rows)
        return {key: found for key, found in figures.items() if found}

    def subgroups(self) -> dict[str, "Appraisal"]:
        """By sex and by age, where a group is large enough to judge on and is not everyone."""
        sex = np.array([case.values.get("sex", "") for case in self.cohort.cases])
        age = np.array([case.values.get("age", np.nan) for case in self.cohort.cases], float)
        groups = {
            "Women": sex == "female",
            "Men": sex == "male",
            f"Under {_OLDER_FROM}": age < _OLDER_FROM,
            f"{_OLDER_FROM} and over": age >= _OLDER_FROM,
        }
        parts = {
            name: self._part(f"{name}, {self.name}", rows)
            for name, rows in groups.items()
            if _FEWEST_IN_SUBGROUP <= rows.sum() < len(rows)
        }
        return {name: part for name, part in parts.items() if part._everyone.is_large_enough}

    def by_sex_and_age(self) -> list[Performance]:
        return [part._everyone.measure(self.pack, part.risks) for part in self.subgroups().values()]

    def _part(self, name: str, rows: Flags) -> "Appraisal":
        rivals = {rival: risks[:, rows] for rival, risks in self.rivals.items()}
        cohort = self.cohort[np.flatnonzero(rows)]
        return Appraisal(self.pack, name, cohort, self.metric, self.risks[:, rows], rivals)

    def evidence(self, base_rate: float, external: bool) -> Evidence:
        """Curves come from the first repeat: averaging repeats would describe an ensemble, not the pack."""
        outcome, risks = self.cohort.outcome, self.risks[0]
        headline, *others = self.figures()
        average = self._everyone.measure("Cohort average", np.full(len(risks), base_rate))
        sides = {"Above the cohort's rate": risks > base_rate, "Below it": risks <= base_rate}
        return Evidence(
            headline=headline,
            external=external,
            others=[average, *others],
            roc=roc_curve(outcome, risks),
            calibration=calibration(outcome, risks),
            decision_curve=decision_curve(outcome, risks),
            strata=strata("Estimated risk", outcome, sides) if outcome.is_timed else [],
        )
