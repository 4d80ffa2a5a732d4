import time
from contextlib import closing

import pytest

from oncodesk.records.problems import Refusal
from oncodesk.records.site import UserRole
from oncodesk.store import keyring
from oncodesk.store.failed_sign_ins import FailedSignIns
from oncodesk.workflows import administration, assessing, patients, reporting, upkeep
from oncodesk.workflows.administration import AuditFilter
from oncodesk.workflows.session import create_store, recover, sign_in
from tests.builders import (
    ADMIN,
    BETA,
    CHEAP_ARGON2,
    EGFR_RECORD,
    add_patient,
    import_disc,
    record,
    write_disc,
)

PASSWORD = "another password"


@pytest.fixture(autouse=True)
def cheap_passwords(monkeypatch):
    monkeypatch.setattr(keyring, "ARGON2_COST", CHEAP_ARGON2)


@pytest.fixture
def colleague(session):
    opened = []

    def with_role(role):
        administration.add_account(session, "Second User", PASSWORD, role)
        opened.append(sign_in(session.store.folder, " second  USER", PASSWORD))
        return opened[0]

    yield with_role
    opened[0].close()


def test_a_read_only_user_can_look_and_print_and_change_nothing(session, colleague, tmp_path):
    patient = add_patient(session)
    chart = record(session, patient, EGFR_RECORD)
    reader = colleague(UserRole.READ_ONLY)
    assert reporting.draft(reader, patients.open_chart(reader, patient.key)).pdf.startswith(b"%PDF")
    for attempt in (
        lambda: record(reader, patient, "stage=I"),
        lambda: add_patient(reader, BETA),
        lambda: import_disc(reader, write_disc(tmp_path / "disc")),
        lambda: reporting.sign(reader, patient.key),
        lambda: patients.set_deleted(reader, patient, True),
    ):
        with pytest.raises(Refusal, match="read-only role"):
            attempt()
    assert patients.chart(session, patient.key) == chart
    assert assessing.history(session, chart) == []


def test_a_clinician_cannot_administer(session, colleague, tmp_path):
    clinician = colleague(UserRole.CLINICIAN)
    patient = add_patient(clinician)
    patients.set_deleted(clinician, patient, True)
    for attempt in (
        lambda: patients.purge(clinician, patient),
        lambda: administration.set_role(clinician, clinician.user, UserRole.ADMINISTRATOR),
        lambda: administration.reset_password(clinician, ADMIN[0], PASSWORD),
        lambda: administration.audit_entries(clinician, AuditFilter()),
        lambda: administration.change_settings(clinician, idle_minutes=200),
        lambda: upkeep.back_up(clinician, tmp_path / "copy"),
    ):
        with pytest.raises(Refusal, match="takes the administrator role"):
            attempt()


def test_disabling_ends_an_open_session_and_the_password(session, colleague, store):
    clinician = colleague(UserRole.CLINICIAN)
    administration.disable_account(session, clinician.user)
    with pytest.raises(Refusal, match="disabled"):
        add_patient(clinician)
    with pytest.raises(Refusal, match="wrong"):
        sign_in(store, clinician.user, PASSWORD)
    administration.reset_password(session, clinician.user, "a third password")
    sign_in(store, clinician.user, "a third password").close()


def test_the_last_administrator_stays(session, store):
    with pytest.raises(Refusal, match="last administrator"):
        administration.disable_account(session, ADMIN[0])
    with pytest.raises(Refusal, match="last administrator"):
        administration.set_role(session, ADMIN[0], UserRole.CLINICIAN)
    with closing(sign_in(store, *ADMIN)) as again:
        assert again.role is UserRole.ADMINISTRATOR


def test_a_changed_password_replaces_the_old_one(session, store):
    with pytest.raises(Refusal, match="at least 8"):
        administration.change_password(session, "short")
    administration.change_password(session, PASSWORD)
    with pytest.raises(Refusal, match="wrong"):
        sign_in(store, *ADMIN)
    sign_in(store, ADMIN[0], PASSWORD).close()


def test_failures_are_slowed_ever_more_and_reach_the_audit_log(store, monkeypatch):
    now = [time.time()]
    monkeypatch.setattr(time, "time", lambda: now[0])
    with pytest.raises(Refusal, match="wrong"):
        sign_in(store, "my password by mistake", "")
    for wait in (0, 0, 2, 4, 8):
        with pytest.raises(Refusal, match="wrong"):
            sign_in(store, ADMIN[0], "a guess")
        if wait:
            with pytest.raises(Refusal, match=f"Try again in {wait} s"):
                sign_in(store, *ADMIN)
        now[0] += wait
    with closing(sign_in(store, *ADMIN)) as session:
        failures = administration.audit_entries(session, AuditFilter(action="failed"))
    assert [entry.user for entry in failures] == ["(unknown user)", *[ADMIN[0]] * 5]


def test_the_recovery_key_gets_an_administrator_back(store, empty_store):
    with pytest.raises(Refusal, match="recovery key is wrong"):
        recover(store, keyring.new_recovery_key(), ADMIN[0], PASSWORD)
    recover(store, empty_store[1].lower().replace("-", " "), ADMIN[0], PASSWORD)
    sign_in(store, ADMIN[0], PASSWORD).close()


def test_a_store_is_never_made_over_something(store, tmp_path):
    with pytest.raises(Refusal, match="already a store"):
        create_store(store, *ADMIN)
    with pytest.raises(Refusal, match="not an empty folder"):
        create_store(tmp_path, *ADMIN)
    with pytest.raises(Refusal, match="at least 8"):
        create_store(tmp_path / "new", "admin", "short")
    assert [path.name for path in tmp_path.iterdir()] == ["store"]


def test_a_new_password_ends_the_wait_after_failed_sign_ins(store, empty_store):
    failures = FailedSignIns(store)
    for _ in range(20):
        failures.add(keyring.Keyring.read(store).slot_of(ADMIN[0]))
    recover(store, empty_store[1], ADMIN[0], "a new password")
    sign_in(store, ADMIN[0], "a new password").close()
