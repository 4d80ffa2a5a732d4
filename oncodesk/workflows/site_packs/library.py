"""Every version of every pack, and which one answers each question."""

import weakref
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property

import sqlalchemy as sa

from oncodesk.evidence.cohorts import Description
from oncodesk.evidence.summaries import LocalFigure
from oncodesk.packs.manifest import Manifest
from oncodesk.packs.pack import Pack
from oncodesk.records.learning import Approval, LocalTest, SitePack
from oncodesk.records.patient import Patient
from oncodesk.records.problems import Refusal
from oncodesk.store import learning, rows
from oncodesk.store.store import Store
from oncodesk.workflows.catalogue import bundled_packs
from oncodesk.workflows.session import Session

# A pack's own files have no slash in their names.
_MANIFEST, _COHORT, LOCAL_FIGURE = "site/manifest", "site/cohort", "site/figure"


@dataclass(frozen=True, eq=False)
class Version:
    pack: Pack
    record: SitePack | None
    """None for a bundled pack."""
    tests: tuple[LocalTest, ...]
    """Those that stand, oldest first."""
    local: LocalFigure | None

    @property
    def key(self) -> str:
        return self.record.key if self.record else ""

    @property
    def question(self) -> str:
        return self.record.question if self.record else self.pack.manifest.name

    def state(self, in_use: Collection["Version"]) -> str:
        if self in in_use:
            return "in use"
        approval = self.record.approval if self.record else Approval.APPROVED
        return "replaced" if approval is Approval.APPROVED else approval

    @cached_property
    def as_used(self) -> Pack:
        """With its local evidence. If it failed here, this hospital's own rate leads its cards."""
        if self.local is None:
            return self.pack
        evidence = self.pack.manifest.evidence.model_copy(update={"local": self.local})
        changes = {"evidence": evidence, "grade": evidence.grade}
        if not self.local.performance.passes:
            changes |= {"base_rate": self.local.observed, "plain_model": None, "by_tumour_type": {}}
        return Pack(self.pack.manifest.model_copy(update=changes), self.pack.files, self.pack)


@dataclass(frozen=True, eq=False)
class _StoredFiles(Mapping[str, bytes]):
    store: Store
    """A weak proxy, so that a cached model does not keep the store's key in memory."""
    owner: str
    names: tuple[str, ...]

    def __getitem__(self, name: str) -> bytes:
        if name not in self.names:
            raise KeyError(name)
        with self.store.reading() as db:
            return read(db, self.owner, name)

    def __iter__(self) -> Iterator[str]:
        return iter(self.names)

    def __len__(self) -> int:
        return len(self.names)


# A scorer is loaded once for each `Pack` object, so the objects are kept.
_packs: weakref.WeakKeyDictionary[Store, dict[str, Pack]] = weakref.WeakKeyDictionary()
_versions: weakref.WeakKeyDictionary[Store, dict[object, Version]] = weakref.WeakKeyDictionary()


def read(db: sa.Connection, owner: str, name: str) -> bytes:
    if (content := learning.attachment(db, owner, name)) is None:
        raise Refusal("This pack has been discarded meanwhile.")
    return content


def versions(session: Session, approved_only: bool = False) -> list[Version]:
    """The bundled packs, then the site's in the order they came."""
    with session.store.reading() as db:
        tests = rows.select(db, LocalTest, withdrawn=False)
        records = rows.select(db, SitePack, **({"approval": Approval.APPROVED} if approved_only else {}))
        packs: list[tuple[Pack, SitePack | None]] = [(pack, None) for pack in bundled_packs()]
        packs += [(_stored(session.store, db, record), record) for record in records]
        return [_version(session.store, db, pack, record, tests) for pack, record in packs]


def in_use(session: Session) -> dict[str, Version]:
    """By question."""
    return among(versions(session, approved_only=True))


def among(candidates: Iterable[Version]) -> dict[str, Version]:
    approved = (v for v in candidates if v.record is None or v.record.approval is Approval.APPROVED)
    by_date = sorted(approved, key=lambda v: (v.record and v.record.decided_at) or datetime.min)
    return {version.question: version for version in by_date}


def deciding_test(tests: Iterable[LocalTest]) -> LocalTest | None:
    """The latest, except that a smaller test cannot undo a failure."""
    deciding = None
    for test in tests:
        if deciding is None or deciding.passed or not test.passed or test.patients >= deciding.patients:
            deciding = test
    return deciding


def packs_that_saw(session: Session, patient: Patient) -> set[str]:
    with session.store.reading() as db:
        return learning.owners_with(db, learning.marks_of(session.store, db, patient))


def cohort_of(session: Session, version: Version) -> Description | None:
    """Known only for a pack that was trained or recalibrated here."""
    with session.store.reading() as db:
        content = learning.attachment(db, version.key, _COHORT)
    return Description.model_validate_json(content) if content else None


def add(
    db: sa.Connection,
    record: SitePack,
    pack: Pack,
    cohort: Description | None = None,
    marks: Iterable[str] = (),
) -> SitePack:
    files = {**pack.files, _MANIFEST: pack.manifest.model_dump_json().encode()}
    learning.attach(db, record.key, files | ({_COHORT: cohort.model_dump_json().encode()} if cohort else {}))
    learning.enrol(db, record.key, marks)
    return rows.save(db, record, None)


def _stored(store: Store, db: sa.Connection, record: SitePack) -> Pack:
    known = _packs.setdefault(store, {})
    if record.key not in known:
        manifest = Manifest.model_validate_json(read(db, record.key, _MANIFEST))
        known[record.key] = Pack(
            manifest, _StoredFiles(weakref.proxy(store), record.key, tuple(manifest.files))
        )
    return known[record.key]


def _version(
    store: Store, db: sa.Connection, pack: Pack, record: SitePack | None, all_tests: list[LocalTest]
) -> Version:
    tests = tuple(test for test in all_tests if test.pack_digest == pack.digest)
    known, state = _versions.setdefault(store, {}), (pack, record, tests)
    if state not in known:
        test = deciding_test(tests)
        local = LocalFigure.model_validate_json(read(db, test.key, LOCAL_FIGURE)) if test else None
        known[state] = Version(pack, record, tests, local)
    return known[state]
