"""Putting right a record that is under the wrong person, or should not be there."""

from collections.abc import Callable
from functools import partial

from PySide6.QtWidgets import QWidget

from oncodesk.records.imaging import Series
from oncodesk.records.patient import Patient
from oncodesk.workflows import patients
from oncodesk_ui.identity import described, pick_patient
from oncodesk_ui.kit.sheet import confirm
from oncodesk_ui.kit.widgets import Action
from oncodesk_ui.patient.state import OpenChart


def move_study(near: QWidget, opened: OpenChart, series: Series) -> None:
    source, study = opened.chart.patient, f"the study of {series.date}" if series.date else "this study"

    def picked(target: Patient) -> None:
        text = (
            f"All of {study}, with its outlines, goes from {described(source)} to {described(target)}. "
            "A response confirmed on it is removed. Signed reports stay as they are."
        )
        move = partial(patients.move_study, opened.session, source, series.study_uid, target)
        confirm(near, "Move the study?", text, "Move", move, opened.reload)

    question = f"Whose is {study}?"
    pick_patient(near, opened.session, "Move to another patient", question, source.key, picked)


def merge(near: QWidget, opened: OpenChart, open_kept: Callable[[str], object]) -> None:
    duplicate = opened.chart.patient

    def picked(kept: Patient) -> None:
        text = f"Everything of {described(duplicate)} goes to {described(kept)}. This cannot be undone."
        if differing := duplicate.differences(kept):
            text += f"\n\nThey differ in {' and '.join(differing)}."
        join = partial(patients.merge, opened.session, duplicate, kept)
        confirm(near, "Are these one person?", text, "Merge", join, lambda _: open_kept(kept.key))

    question = "Choose the record to keep."
    pick_patient(near, opened.session, "Merge into another patient", question, duplicate.key, picked)


def delete(near: QWidget, opened: OpenChart, then: Action) -> None:
    patient = opened.chart.patient
    text = f"{described(patient)} will be hidden. An administrator can bring them back, or purge them."
    hide = partial(patients.set_deleted, opened.session, patient, True)
    confirm(near, "Delete this patient?", text, "Delete", hide, lambda _: then())
