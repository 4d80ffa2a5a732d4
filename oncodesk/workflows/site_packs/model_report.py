"""A model's report as a PDF, under the numbered items of TRIPOD+AI (Collins et al., BMJ 2024)."""

from datetime import datetime
from pathlib import Path
from typing import Any

from oncodesk.evidence.cohorts import Description
from oncodesk.evidence.summaries import Table
from oncodesk.methods.registry import find_method
from oncodesk.packs.manifest import Manifest
from oncodesk.packs.result import percent
from oncodesk.packs.wrapping import WRAPPED
from oncodesk.report import evidence_text
from oncodesk.report.cards import GRADE_MEANINGS, who_it_is_for
from oncodesk.report.evidence_figures import evidence_figures
from oncodesk.report.flow_chart import flow_chart
from oncodesk.report.typesetting import typeset
from oncodesk.store.disk import write_durably
from oncodesk.workflows.cohorts.from_store import endpoint_of
from oncodesk.workflows.report_content import letterhead
from oncodesk.workflows.session import Session
from oncodesk.workflows.site_packs import library, local_tests
from oncodesk.workflows.site_packs.library import Version

Section = dict[str, Any]

_NOT_KEPT = "This version does not keep it. See the report of whoever trained the model."
_FOR_THE_AUTHORS = (
    "The software cannot know these: background and health inequalities (3a, 3c), the dates, setting and "
    "treatments (5b, 6a, 6c), who assessed outcomes and predictors and whether blind (8b, 8c, 9b, 9c), why "
    "these predictors were chosen (9a), differences between centres (12d, 23b) and between the training and "
    "test settings (16), ethical approval (17), funding, conflicts of interest, protocol, registration and "
    "sharing (18), patient and public involvement (19), the interpretation beside earlier studies (25), and "
    "next steps (27c)."
)
_HELD_OUT = (
    "Every figure is from patients whom the model had not seen: five folds split by patient, with all "
    "selection, tuning and calibration inside them, or separate cohorts."
)
_MEASURES = (
    "Discrimination, the Brier score, calibration and net benefit. Censored patients are weighted by the "
    "inverse chance of being followed. Intervals are from 1,000 resamples."
)


def save_model_report(session: Session, version: Version, path: Path) -> None:
    pdf = model_report(session, version)
    session.log("save model report", detail=version.question)
    write_durably(path, pdf)


def model_report(session: Session, version: Version) -> bytes:
    manifest, cohort, record = version.as_used.manifest, library.cohort_of(session, version), version.record
    sections = [
        _summary(manifest),
        _methods(manifest, None if manifest.recalibration else cohort),
        *_participants(manifest, cohort),
    ]
    if manifest.evidence.headline.patients:
        sections.append(_performance(manifest))
    if test := library.deciding_test(version.tests):
        sections.append(_local_test(manifest, local_tests.findings_of(session, test)))
    sections.append(_discussion(manifest))
    content = letterhead(session.settings) | {
        "name": manifest.title,
        "identifiers": [f"{manifest.name} {manifest.version}", f"Fingerprint {version.pack.fingerprint}"],
        "status": f"{record.origin.capitalize()}, {record.approval}" if record else "Bundled",
        "draft": False,
        "synthetic": False,
        "sections": sections,
    }
    return typeset("model", content, datetime.now())


def _section(
    title: str,
    items: list[tuple[str, str]],
    tables: list[Table] | None = None,
    figures: dict[str, str] | None = None,
) -> Section:
    return {
        "title": title,
        "items": [item for item in items if item[1]],
        "tables": [table.model_dump() for table in tables or [] if table.rows],
        "figures": list((figures or {}).items()),
    }


def _summary(manifest: Manifest) -> Section:
    meaning = GRADE_MEANINGS[manifest.grade] if manifest.evidence.headline.patients else ""
    return _section(
        "Summary",
        [
            ("1, 4 Question", manifest.question),
            ("2 Result", evidence_text.headline(manifest.evidence)),
            ("2 Grade", f"{manifest.grade}. {meaning}"),
            ("3b Intended use", f"{who_it_is_for(manifest)} Not for: {manifest.not_for}"),
        ],
    )


def _methods(manifest: Manifest, cohort: Description | None) -> Section:
    endpoint = endpoint_of(manifest)
    inputs = ["CT with an outline"] * manifest.needs_outline + [spec.label for spec in manifest.inputs]
    is_wrapped = manifest.method == WRAPPED
    method = "A model from elsewhere." if is_wrapped else find_method(manifest.method).description
    missing = (
        "A patient who lacks an input is not scored."
        if all(spec.required for spec in manifest.inputs)
        else "An unknown input is averaged over its training distribution when scoring."
    )
    settings = (
        ", ".join(f"{name} = {value}" for name, value in manifest.settings.items()) or "The method's own"
    )
    updating = ""
    if line := manifest.recalibration:
        updating = "Recalibrated on local patients: log odds become {:.2f} + {:.2f} × log odds.".format(
            *line.coefficients
        )
    return _section(
        "Methods",
        [
            ("5a Data", f"{manifest.trained_on} {manifest.credit}"),
            ("6b Eligibility", manifest.applies_to),
            (
                "7 Preparation",
                "Values are converted to one unit. A row with an impossible value is left out.",
            ),
            (
                "8a Outcome",
                f"The {manifest.subjects} who {manifest.outcome}. {endpoint.definition if endpoint else ''}",
            ),
            (
                "9b Predictors",
                f"{', '.join(inputs)}; from before treatment, which in a spreadsheet is taken on trust.",
            ),
            ("10 Sample size", " ".join(cohort.sample_size) if cohort else _NOT_KEPT),
            ("11 Missing data", missing),
            ("12a Partition", "" if is_wrapped else _HELD_OUT),
            ("12b, 12c, 13 Model", method),
            ("12e Measures", _MEASURES),
            ("12f, 24 Updating", updating),
            (
                "14 Fairness",
                "Sex and age groups of 30 patients or more are measured apart. Nothing is adjusted.",
            ),
            (
                "15 Output",
                (
                    "A probability with its 95% interval, beside the "
                    f"cohort's rate of {percent(manifest.base_rate)}."
                ),
            ),
            (
                "12g, 22 Specification",
                f"The exported pack is the whole model. Seed {manifest.seed}. Settings: {settings}.",
            ),
        ],
    )


def _participants(manifest: Manifest, cohort: Description | None) -> list[Section]:
    if cohort is None:
        return []
    title = "Recalibration cohort (20)" if manifest.recalibration else "Participants (20)"
    items = [("20a, 21 Numbers", evidence_text.numbers(cohort))]
    return [_section(title, items, [cohort.baseline], {"Flow of patients": flow_chart(cohort)})]


def _performance(manifest: Manifest) -> Section:
    evidence = manifest.evidence
    items = [("23a Calibration", evidence_text.calibration(evidence))]
    tables = [evidence_text.performance_table([evidence]), *evidence.tables]
    return _section("Performance (23a)", items, tables, evidence_figures(evidence))


def _local_test(manifest: Manifest, findings: local_tests.Findings) -> Section:
    everyone = findings.evidence[local_tests.EVERYONE]
    items = [
        ("Result", evidence_text.local_result(manifest.evidence)),
        ("21 Numbers", " ".join([evidence_text.numbers(findings.cohort), *findings.cohort.sample_size])),
        ("23a Calibration", evidence_text.calibration(everyone)),
    ]
    tables = [evidence_text.performance_table(list(findings.evidence.values())), findings.shift]
    figures = {"Flow of patients": flow_chart(findings.cohort), **evidence_figures(everyone)}
    return _section("Test at this hospital (20c, 23a)", items, tables, figures)


def _discussion(manifest: Manifest) -> Section:
    limits = [*manifest.evidence.caveats, "Nothing here shows that using the model helps a patient."]
    usability = (
        "The app refuses a patient who lacks a required input or whom the model is not for, and warns of "
        "inputs that are unknown, old or outside the training range. A clinician must check the inputs and "
        "any outline."
    )
    items = [
        ("26 Limitations", " ".join(limits)),
        ("27a, 27b Use in care", usability),
        ("To be added", _FOR_THE_AUTHORS),
    ]
    return _section("Discussion", items)
