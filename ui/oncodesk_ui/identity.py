"""Sheets about who a patient is."""

from collections.abc import Callable
from dataclasses import replace

from PySide6.QtWidgets import QWidget

from oncodesk.clinical.dates import parse_past_date
from oncodesk.records.patient import Identity, Patient
from oncodesk.workflows import patients
from oncodesk.workflows.session import Session
from oncodesk_ui.kit.sheet import Sheet, ask
from oncodesk_ui.kit.table import Table
from oncodesk_ui.kit.tasks import tasks
from oncodesk_ui.kit.widgets import Chooser, button, column, label, line_edit, row


def described(person: Identity) -> str:
    details = [
        f"ID {person.id}" if person.id else "no ID",
        person.sex,
        person.birth_date and f"born {person.birth_date}",
    ]
    return f"{person.display_name} ({', '.join(str(detail) for detail in details if detail)})"


def edit_identity(
    near: QWidget, session: Session, patient: Patient | None, then: Callable[[Patient], object]
) -> None:
    before = patient or Patient(id="", name="")
    # Middle names and other scripts are kept as the disc gave them.
    alphabetic, equals, other_scripts = before.name.partition("=")
    family_name, given_name, *rest = (
        [*alphabetic.split("^"), ""] if "^" not in alphabetic else alphabetic.split("^")
    )
    family, given = line_edit("Family name", family_name), line_edit("Given name", given_name)
    patient_id = line_edit("Patient ID", before.id)
    born = line_edit("Date of birth", str(before.birth_date or ""), "1961-03-21")
    sex = Chooser("Sex", {None: "Unknown", "female": "Female", "male": "Male"}).show_value(before.sex)

    def submit(sheet: Sheet) -> None:
        name = (
            "^".join([family.text().strip(), given.text().strip(), *rest]).rstrip("^")
            + equals
            + other_scripts
        )
        changed, day = replace(before, id=patient_id.text(), name=name, sex=sex.value), born.text().strip()
        sheet.save(
            lambda: patients.save_patient(
                session, replace(changed, birth_date=parse_past_date(day) if day else None)
            ),
            then,
        )

    fields = [(field.accessibleName(), field) for field in (family, given, patient_id, born, sex)]
    ask(near, "Patient details" if patient else "New patient", fields, "Save", submit)


def pick_patient(
    near: QWidget, session: Session, title: str, text: str, but_not: str, picked: Callable[[Patient], object]
) -> None:
    sheet, search = Sheet(near, title, 640), line_edit("Find the patient", hint="Name, ID or date of birth")

    def accept(patient: Patient | None) -> None:
        if patient is None:
            sheet.note.error("Choose a patient from the list.")
        else:
            sheet.dismiss()
            picked(patient)

    table: Table[Patient] = Table("Matches", ["Name", "ID", "Born", "Sex"])
    table.setFixedHeight(230)

    def show(found: list[patients.Listed]) -> None:
        others = (listed.patient for listed in found if listed.patient.key != but_not)
        table.fill((p, [p.display_name, p.id, p.birth_date, p.sex]) for p in others)

    def refresh(words: str) -> None:
        tasks().run(sheet, lambda: patients.search(session, words), show, sheet.note.error, "search")

    search.textChanged.connect(refresh)
    add = button("New patient", lambda: edit_identity(sheet, session, None, accept), icon="plus")
    sheet.present(
        column(label(text, wrap=True), row(search, add, grow=search), table),
        "Choose",
        lambda: accept(table.chosen),
    )
    refresh("")
