"""Testing a pack on this hospital's patients, and recalibrating it to them."""

from collections.abc import Callable
from dataclasses import replace
from datetime import date

from oncodesk.evidence.cohorts import Description
from oncodesk.evidence.sample_size import EVENTS_FOR_A_TEST
from oncodesk.evidence.summaries import Evidence, LocalFigure, Table
from oncodesk.methods.building import too_few
from oncodesk.methods.recalibrating import recalibrated
from oncodesk.packs.manifest import Manifest
from oncodesk.packs.pack import Pack
from oncodesk.records.frozen import Frozen
from oncodesk.records.learning import LocalTest, PackOrigin, SitePack
from oncodesk.records.problems import Refusal
from oncodesk.records.progress import Progress, no_progress
from oncodesk.records.site import UserRole
from oncodesk.store import learning, rows
from oncodesk.workflows.cases import Entry
from oncodesk.workflows.cohorts.description import describe_cohort, input_shift
from oncodesk.workflows.cohorts.enrolment import for_testing
from oncodesk.workflows.cohorts.gathering import Gathered, Source, gather, marks_of
from oncodesk.workflows.prediction import scorer_for
from oncodesk.workflows.session import Session
from oncodesk.workflows.site_packs import library
from oncodesk.workflows.site_packs.library import Version
from oncodesk.workflows.training import appraise, is_training_cohort

EVERYONE = "Everyone"
_FINDINGS = "site/findings"


class Findings(Frozen):
    cohort: Description
    evidence: dict[str, Evidence]
    """For `EVERYONE`, then by sex and age."""
    shift: Table
    recalibrated: Manifest | None


def unseen_cohort(
    session: Session,
    version: Version,
    source: Source,
    progress: Progress = no_progress,
    on_entry: Callable[[Entry], object] | None = None,
) -> Gathered:
    """`on_entry` sees each accepted entry while it still has its whole scan."""
    manifest, checks = version.pack.manifest, for_testing(version.pack)

    def screen(entry: Entry) -> Entry:
        checked = checks(entry)
        if on_entry and not checked.objections:
            on_entry(entry)
        return checked

    with session.store.reading() as db:
        seen = learning.members(db, version.key)
    enrolment = gather(session, manifest, source, screen, progress, seen)
    cohort = enrolment.cohort
    objection = too_few("A test", cohort)
    if not objection and is_training_cohort(manifest, cohort):
        objection = "These are the very patients that the model was trained on, so they cannot test it."
    is_enough = cohort.outcome_by_patient.rarer_count >= EVENTS_FOR_A_TEST
    verdict = (
        f"There are enough patients: at least {EVENTS_FOR_A_TEST} with each outcome."
        if is_enough
        else f"A firm test takes {EVENTS_FOR_A_TEST} patients with each outcome. With fewer the intervals "
        "are wide, and a sound model may fail."
    )
    description = describe_cohort(cohort, manifest.inputs, enrolment.exclusions)
    description = description.model_copy(update={"sample_size": [verdict], "is_enough": is_enough})
    return Gathered(source, enrolment, description, objection)


def run_test(
    session: Session, version: Version, gathered: Gathered, progress: Progress = no_progress
) -> LocalTest:
    """The result is saved before anyone sees it, so that nobody can keep only the flattering ones."""
    pack, cohort, site = version.pack, gathered.usable().cohort, gathered.who(session.settings.hospital)
    manifest = pack.manifest
    progress(0, 3, "Scoring the patients")
    appraisal = appraise(pack, site, cohort)
    progress(1, 3, "Measuring")
    groups = {EVERYONE: appraisal, **appraisal.subgroups()}
    evidence = {
        name: part.evidence(manifest.base_rate, external=True).anonymous() for name, part in groups.items()
    }
    progress(2, 3, "Trying a recalibration")
    own_risks = (
        scorer_for(pack).risks(cohort.cases).probability if manifest.recalibration else appraisal.risks[0]
    )
    refitted = manifest.model_copy(update={"tumour_types": gathered.tumour_types or manifest.tumour_types})
    findings = Findings(
        cohort=gathered.description,
        evidence=evidence,
        shift=input_shift(manifest.inputs, cohort),
        recalibrated=recalibrated(refitted, f"{site}, held-out folds", cohort, own_risks, appraisal.metric),
    )
    headline = evidence[EVERYONE].headline
    figure = LocalFigure(
        performance=headline, estimated=appraisal.risks.mean(), observed=cohort.outcome.rate, day=date.today()
    )
    test = LocalTest(
        pack_digest=pack.digest, patients=headline.patients, passed=headline.passes, made_by=session.user
    )
    marks = marks_of(session, gathered.enrolment.members, manifest.inputs)
    progress(3, 3, "Saving")
    with session.changing(
        "test pack", detail=f"{manifest.name}: {'passed' if test.passed else 'failed'}"
    ) as db:
        contents = {_FINDINGS: findings, library.LOCAL_FIGURE: figure}
        learning.attach(
            db, test.key, {name: value.model_dump_json().encode() for name, value in contents.items()}
        )
        learning.enrol(db, test.key, marks)
        return rows.save(db, test, None)


def findings_of(session: Session, test: LocalTest) -> Findings:
    with session.store.reading() as db:
        return Findings.model_validate_json(library.read(db, test.key, _FINDINGS))


def recalibrate(session: Session, version: Version, test: LocalTest) -> SitePack:
    """A new version, which waits for approval."""
    findings = findings_of(session, test)
    if findings.recalibrated is None:
        raise Refusal(
            "The model ranks these patients no better than chance, which recalibration cannot mend."
        )
    original = findings.recalibrated.version.partition(", recalibrated")[0]
    manifest = findings.recalibrated.model_copy(
        update={"version": f"{original}, recalibrated {date.today()}"}
    )
    record = SitePack(question=version.question, origin=PackOrigin.RECALIBRATED, made_by=session.user)
    pack = Pack(manifest, dict(version.pack.files))
    with session.changing("recalibrate pack", detail=version.question) as db:
        return library.add(db, record, pack, findings.cohort, learning.members(db, version.key, test.key))


def withdraw_test(session: Session, test: LocalTest) -> None:
    """For a test that was a mistake, such as one on the wrong columns."""
    with session.changing("withdraw test", detail=test.pack_digest[:12], needs=UserRole.ADMINISTRATOR) as db:
        rows.save(db, replace(test, withdrawn=True), None)
