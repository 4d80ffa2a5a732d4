import json
import shutil
from contextlib import closing
from dataclasses import replace
from datetime import datetime, timedelta
from pathlib import Path

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from alembic.script import ScriptDirectory

from oncodesk.packs.case import Case
from oncodesk.records.learning import LocalTest
from oncodesk.records.problems import Refusal
from oncodesk.store import database, rows, tables
from oncodesk.workflows import administration, outlining, patients, reader_studies, reporting, upkeep
from oncodesk.workflows.prediction import predict
from oncodesk.workflows.session import sign_in
from oncodesk.workflows.site_packs import library, local_tests
from tests.builders import (
    ADMIN,
    ALPHA,
    BETA,
    add_patient,
    draw_lesion,
    import_disc,
    pdf_pages,
    small_scan,
    write_disc,
)

FORMATS = Path(__file__).parent / "formats"


@pytest.fixture
def backup(session, tmp_path):
    (patient,) = import_disc(session, write_disc(tmp_path / "disc")).patients
    draw_lesion(session, patient)
    assert upkeep.back_up(session, tmp_path / "copy.backup") == []
    return tmp_path / "copy.backup"


@pytest.mark.parametrize("with_recovery_key", [False, True])
def test_a_backup_restores_whole_somewhere_else(session, backup, empty_store, tmp_path, with_recovery_key):
    who = (None, empty_store[1]) if with_recovery_key else ADMIN
    assert upkeep.restore(backup, tmp_path / "elsewhere", *who) == []
    with closing(sign_in(tmp_path / "elsewhere", *ADMIN)) as restored:
        key = patients.find(restored, ALPHA.id).key
        chart = patients.chart(restored, key)
        assert chart == patients.chart(session, key)
        assert abs(restored.settings.last_backup - session.settings.last_backup) < timedelta(minutes=1)
        assert (outlining.load_volume(restored, key, chart.series[0]).voxels == small_scan().voxels).all()


def test_a_restore_that_cannot_succeed_leaves_nothing(backup, store, tmp_path):
    with pytest.raises(Refusal, match="already a store"):
        upkeep.restore(backup, store, *ADMIN)
    with pytest.raises(Refusal, match="wrong"):
        upkeep.restore(backup, tmp_path / "to" / "store", ADMIN[0], "a guess")
    data = bytearray(backup.read_bytes())
    data[len(data) // 2] ^= 1
    for content, message in ((data, "is damaged"), (data[:9999], "incomplete")):
        backup.write_bytes(content)
        with pytest.raises(Refusal, match=message):
            upkeep.restore(backup, tmp_path / "to" / "store", *ADMIN)
    assert list((tmp_path / "to").iterdir()) == []


def test_a_backup_replaces_only_a_backup(session, backup, store, tmp_path):
    assert upkeep.back_up(session, backup) == []
    upkeep.restore(backup, tmp_path / "restored", *ADMIN)
    with closing(sign_in(tmp_path / "restored", *ADMIN)) as restored:
        administration.reset_password(restored, ADMIN[0], "another long password")
        assert upkeep.back_up(restored, backup) == []
    (tmp_path / "letter.txt").write_text("keep")
    with pytest.raises(Refusal, match="not a backup"):
        upkeep.back_up(session, tmp_path / "letter.txt")
    with pytest.raises(Refusal, match="inside the store"):
        upkeep.back_up(session, store / "copy")


def test_a_backup_never_replaces_that_of_another_store(session, tmp_path):
    other = Path(shutil.copy(FORMATS / "0001.backup", tmp_path))
    with pytest.raises(Refusal, match="not a backup of this store"):
        upkeep.back_up(session, other)


def test_a_damaged_store_does_not_replace_its_good_backup(session, backup, store, tmp_path):
    good = backup.read_bytes()
    next((store / "files").iterdir()).write_bytes(b"rot")
    with pytest.raises(Refusal, match="only good copy"):
        upkeep.back_up(session, backup)
    assert backup.read_bytes() == good
    assert len(upkeep.back_up(session, tmp_path / "new.backup")) == 1


def test_a_backup_is_consistent_while_the_store_is_in_use(session, backup, tmp_path):
    def keep_working(done, *_):
        add_patient(session, replace(BETA, id=f"meanwhile-{done}"))

    upkeep.back_up(session, backup, keep_working)
    assert upkeep.restore(backup, tmp_path / "elsewhere", *ADMIN) == []
    with closing(sign_in(tmp_path / "elsewhere", *ADMIN)) as restored:
        assert len(patients.search(restored)) == 1 < len(patients.search(session))


def test_the_reminder_comes_when_a_backup_is_overdue(session, backup):
    assert upkeep.backup_reminder(session) is None
    administration.change_settings(session, last_backup=datetime.now() - timedelta(8))
    assert "was last backed up on" in upkeep.backup_reminder(session)


def test_the_migrations_make_the_tables_that_the_code_uses(session):
    with session.store.reading() as db:
        assert compare_metadata(MigrationContext.configure(db), tables.metadata) == []
    scripts = ScriptDirectory(Path(database.__file__).parent / "migrations")
    assert tuple(script.revision for script in scripts.walk_revisions())[::-1] == database.REVISIONS


@pytest.mark.parametrize("revision", database.REVISIONS)
def test_a_store_of_each_format_opens_whole(revision, tmp_path):
    assert upkeep.restore(FORMATS / f"{revision}.backup", tmp_path / "store", *ADMIN) == []
    with closing(sign_in(tmp_path / "store", *ADMIN)) as session:
        key = patients.find(session, ALPHA.id).key
        chart = patients.chart(session, key)
        volume = outlining.load_volume(session, key, chart.series[0])
        assert volume.voxels.sum() == -12345
        with session.store.reading() as db:
            assert compare_metadata(MigrationContext.configure(db), tables.metadata) == []
        assert outlining.load_mask(session, key, chart.lesions[0], volume).voxels.any()
        assert (chart.latest("albumin").value, chart.variants[0].change, chart.treatments[0].name) == (
            38,
            "L858R",
            "gefitinib",
        )
        assert "Version 1" in pdf_pages(reporting.reprint(session, key, chart.reports[0]).pdf)[0]


def test_what_a_store_has_learnt_opens_whole(tmp_path):
    assert upkeep.restore(FORMATS / "0002.backup", tmp_path / "store", *ADMIN) == []
    with closing(sign_in(tmp_path / "store", *ADMIN)) as session:
        assert patients.chart(session, patients.find(session, ALPHA.id).key).events[0].kind == "last contact"
        version = library.in_use(session)["egfr-tki-failure"]
        assert 0.5 < predict(version.pack, Case({"egfr_vaf": 0.1})).probability < 1
        assert library.cohort_of(session, version).patients == 50
        with session.store.reading() as db:
            (test,) = rows.select(db, LocalTest)
        assert local_tests.findings_of(session, test).evidence["Everyone"].headline.patients == 50
        assert reader_studies.turn(session, reader_studies.studies(session)[0])[:3] == (False, 1, 10)


def test_a_store_from_a_newer_version_is_refused_untouched(session, store):
    def contents():
        return {path: path.read_bytes() for path in store.rglob("*") if path.is_file()}

    with session.store.engine.begin() as db:
        db.exec_driver_sql("UPDATE alembic_version SET version_num = '9999'")
    for keys in (json.loads((store / "keys.json").read_text()), {"format": 2}):
        (store / "keys.json").write_text(json.dumps(keys))
        before = contents()
        with pytest.raises(Refusal, match="newer OncoDesk"):
            sign_in(store, *ADMIN)
        assert contents() == before


def test_a_damaged_store_keeps_the_backup_of_an_interrupted_migration(backup, store):
    from tests.store.crashing import pending_migration

    left = Path(shutil.copy(backup, store / f"before-migration-{database.REVISIONS[-1]}.backup"))
    next((store / "files").iterdir()).write_bytes(b"rot")
    with pending_migration():
        sign_in(store, *ADMIN).close()
    assert left.read_bytes() == backup.read_bytes()


def test_a_migration_backs_up_first(store, tmp_path):
    from tests.store.crashing import pending_migration

    with closing(sign_in(store, *ADMIN)) as session:
        add_patient(session)
    with pending_migration(), closing(sign_in(store, *ADMIN)) as session, session.store.reading() as db:
        assert db.exec_driver_sql("SELECT added FROM patients").scalar() == 1
    assert (
        upkeep.restore(
            store / f"before-migration-{database.REVISIONS[-1]}.backup", tmp_path / "older", *ADMIN
        )
        == []
    )
