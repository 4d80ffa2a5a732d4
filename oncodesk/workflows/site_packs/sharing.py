"""A pack as one file, to and from another hospital."""

import time
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np

from oncodesk.clinical.endpoints import ENDPOINTS
from oncodesk.clinical.fields import Choice, all_fields
from oncodesk.clinical.indications import INDICATIONS
from oncodesk.imaging.phantom import chest
from oncodesk.packs.case import Case
from oncodesk.packs.inputs import blank_input, field_of
from oncodesk.packs.manifest import Input, Manifest
from oncodesk.packs.pack import LARGEST_FILE_MIB, MANIFEST, Pack, load_pack, zipped
from oncodesk.records.learning import PackOrigin, SitePack
from oncodesk.records.problems import Refusal
from oncodesk.records.progress import Progress, no_progress
from oncodesk.records.site import UserRole
from oncodesk.store.disk import write_durably
from oncodesk.workflows.apart import Crashed, Say, run_apart
from oncodesk.workflows.catalogue import ready_recipes
from oncodesk.workflows.prediction import predict, scorer_for
from oncodesk.workflows.session import Session
from oncodesk.workflows.site_packs import library
from oncodesk.workflows.site_packs.library import Version

LONGEST_TRIAL_S = 120


@dataclass(frozen=True)
class Checked:
    """A pack that is whole, fits this app, and has scored a made-up patient."""

    pack: Pack


def export_pack(session: Session, version: Version, path: Path) -> str:
    """Returns the fingerprint, for the other hospital to compare."""
    manifest = version.pack.manifest
    shared = Pack(manifest.model_copy(update={"evidence": manifest.evidence.anonymous()}), version.pack.files)
    session.log("export pack", detail=f"{manifest.name} {shared.fingerprint}", needs=UserRole.CLINICIAN)
    write_durably(path, zipped(shared))
    return shared.fingerprint


def check_pack(path: Path, progress: Progress = no_progress) -> Checked:
    pack = load_pack(path.parent if path.name.lower() == MANIFEST else path)
    if fault := _misfit(pack.manifest):
        raise Refusal(f"The pack {path.name} cannot be used here: {fault}.")
    files: dict[str, bytes] = {}
    for name in pack.files:
        files[name] = pack.files[name]
        if sum(map(len, files.values())) > LARGEST_FILE_MIB * 2**20:
            raise Refusal(f"The pack {path.name} is larger than {LARGEST_FILE_MIB} MiB.")
    pack, deadline = Pack(pack.manifest, files), time.monotonic() + LONGEST_TRIAL_S

    def waiting(_: str | None) -> None:
        progress(0, 0, "Trying it on a made-up patient")
        if time.monotonic() > deadline:
            raise Refusal(f"The pack {path.name} took over {LONGEST_TRIAL_S} seconds to score one patient.")

    try:
        run_apart(partial(_try_out, pack), waiting)
    except Crashed:
        raise Refusal(f"The pack {path.name} is malformed: its model crashes when it is run.") from None
    return Checked(pack)


def import_pack(session: Session, checked: Checked) -> SitePack:
    """It waits for approval."""
    manifest = checked.pack.manifest
    if any(version.pack.digest == checked.pack.digest for version in library.versions(session)):
        raise Refusal(f"This workstation already has {manifest.name} {manifest.version}.")
    record = SitePack(question=question_of(manifest), origin=PackOrigin.IMPORTED, made_by=session.user)
    with session.changing("import pack", detail=f"{record.question} {checked.pack.fingerprint}") as db:
        return library.add(db, record, checked.pack)


def question_of(manifest: Manifest) -> str:
    """A pack made from a ready-made recipe answers that recipe's question, unless its outcome differs."""
    ready = ready_recipes().get(manifest.recipe)
    return ready.name if ready and ready.outcome == manifest.outcome else manifest.name


def _misfit(manifest: Manifest) -> str | None:
    if manifest.indication not in INDICATIONS:
        return f"its indication “{manifest.indication}” is none of {', '.join(INDICATIONS)}"
    if manifest.endpoint and manifest.endpoint not in ENDPOINTS:
        return f"its endpoint “{manifest.endpoint}” is none of {', '.join(ENDPOINTS)}"
    if (ready := ready_recipes().get(manifest.name)) and ready.outcome != manifest.outcome:
        return f"its name is that of another question, whose patients “{ready.outcome}”"
    if manifest.evidence.local:
        return "it claims to have been tested at this hospital"
    plain = manifest.plain_model.inputs if manifest.plain_model else []
    for spec in (*manifest.inputs, *plain):
        ours = blank_input(spec.name)
        if spec.required and spec.name not in all_fields():
            return f"it needs “{spec.name}”, which no patient's record holds"
        if spec.unit != ours.unit or not set(spec.choices) <= set(ours.choices):
            return f"its unit or coding of {spec.name} is not this app's"
    return None


def _try_out(pack: Pack, _: Say) -> None:
    try:
        scorer_for(pack)
        values = {spec.name: _plausible(spec) for spec in pack.manifest.inputs}
        image, mask = chest((84, 30, 15), 20) if pack.manifest.needs_outline else (None, None)
        probability = predict(pack, Case(values, image=image, mask=mask)).probability
        if probability is not None and not 0 <= probability <= 1:
            raise ValueError("the risk is not a probability")
    except Refusal:
        raise
    except Exception as error:  # whatever a stranger's numbers make the method do
        raise Refusal(f"The pack {pack.manifest.name} is malformed: it cannot score ({error!r}).") from error


def _plausible(spec: Input) -> float | str:
    field = field_of(spec.name)
    if isinstance(field, Choice):
        return spec.choices[0]
    middle = float(np.median(spec.typical or spec.training_range or field.reference or field.possible))
    return round(middle) if field.whole else middle
