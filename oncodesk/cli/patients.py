"""`oncodesk patient`: who is who."""

from dataclasses import replace

import click

from oncodesk.cli.access import signed_in
from oncodesk.cli.arguments import patient_id_argument
from oncodesk.cli.output import answer, note
from oncodesk.records.patient import Patient
from oncodesk.workflows import patients
from oncodesk.workflows.session import Session


@click.group()
def patient_command() -> None:
    """Add, correct, merge or delete a patient."""


@patient_command.command("add")
@patient_id_argument
@click.argument("name")
@signed_in
def add_patient(session: Session, patient_id: str, name: str) -> None:
    """Add a patient who has no disc. Give sex and birth_date with `record`."""
    patient = patients.save_patient(session, Patient(id=patient_id, name=name))
    answer({"id": patient.id}, f"Added {patient.name_and_id}.")


@patient_command.command("rename")
@patient_id_argument
@click.option("--id", "new_id", metavar="ID")
@click.option("--name")
@signed_in
def rename_patient(session: Session, patient_id: str, new_id: str | None, name: str | None) -> None:
    """Correct a patient's ID or name."""
    patient = patients.find(session, patient_id)
    patient = patients.save_patient(
        session, replace(patient, id=new_id or patient.id, name=name or patient.name)
    )
    answer({"id": patient.id}, f"Now {patient.name_and_id}.")


@patient_command.command("move-study")
@patient_id_argument
@click.argument("study_uid")
@click.argument("target_id", metavar="TO_ID")
@signed_in
def move_study(session: Session, patient_id: str, study_uid: str, target_id: str) -> None:
    """Move a study that was filed under the wrong patient."""
    patients.move_study(
        session, patients.find(session, patient_id), study_uid, patients.find(session, target_id)
    )
    answer({"id": target_id}, f"Moved the study to {target_id}.")


@patient_command.command("merge")
@patient_id_argument
@click.argument("kept_id", metavar="INTO_ID")
@signed_in
def merge_patients(session: Session, patient_id: str, kept_id: str) -> None:
    """Merge two records of one person."""
    patients.merge(session, patients.find(session, patient_id), patients.find(session, kept_id))
    answer({"id": kept_id}, f"Merged {patient_id} into {kept_id}.")


@patient_command.command("delete")
@patient_id_argument
@click.option("--undo", is_flag=True, help="Bring a deleted patient back.")
@signed_in
def delete_patient(session: Session, patient_id: str, undo: bool) -> None:
    """Hide a patient. It can be undone until they are purged."""
    patients.set_deleted(session, patients.find(session, patient_id, deleted=undo), not undo)
    answer({"id": patient_id, "deleted": not undo}, f"{patient_id} is {'back' if undo else 'deleted'}.")


@patient_command.command("purge")
@patient_id_argument
@signed_in
def purge_patient(session: Session, patient_id: str) -> None:
    """Remove a deleted patient from the store for good."""
    patients.purge(session, patients.find(session, patient_id, deleted=True))
    note(patients.PURGE_LIMITS)
    answer({"id": patient_id, "purged": True}, f"{patient_id} is purged.")
