"""What interrupted training keeps: models and weights, never a patient's row."""

import hashlib
import zipfile
from collections.abc import Callable
from pathlib import Path

from pydantic import TypeAdapter

from oncodesk.methods.contract import Fitted, Job, Method
from oncodesk.packs.manifest import Input
from oncodesk.packs.pack import Model

_DESCRIPTION = TypeAdapter(tuple[list[Input], dict[str, object]])
_DESCRIPTION_NAME = "model.json"


def checkpoint_for(job: Job, stage: str) -> Path | None:
    """Named for everything that the training depends on, so that another job's progress is never resumed."""
    if job.workspace is None:
        return None
    outcome = job.cohort.outcome
    digest = hashlib.sha256(f"{job.recipe!r}{stage}{list(job.cohort.patients)}".encode())
    digest.update(b"".join(part.tobytes() for part in (outcome.months, outcome.event, outcome.competing)))
    for case in job.cohort.cases:
        digest.update(f"{case.values}{case.mask and (case.mask.voxels.sum(), case.mask.grid)}".encode())
    return job.workspace / f"{digest.hexdigest()[:16]}.checkpoint"


def fit_or_resume(method: Method, job: Job) -> Fitted:
    """Rivals cannot be kept, so a method that has some is fitted again, from the stages that it kept."""
    checkpoint = checkpoint_for(job, "fitted")
    if checkpoint and checkpoint.exists():
        return Fitted(_load(checkpoint))
    fitted = method.fit(job)
    if checkpoint and not fitted.rivals:
        _save(fitted.model, checkpoint)
    return fitted


def kept(job: Job, stage: str, learn: Callable[[Job], Model]) -> Model:
    """A slow stage of a method that has rivals."""
    checkpoint = checkpoint_for(job, stage)
    if checkpoint and checkpoint.exists():
        return _load(checkpoint)
    model = learn(job)
    if checkpoint:
        _save(model, checkpoint)
    return model


def _load(checkpoint: Path) -> Model:
    with zipfile.ZipFile(checkpoint) as archive:
        files = {name: archive.read(name) for name in archive.namelist()}
    return Model(*_DESCRIPTION.validate_json(files.pop(_DESCRIPTION_NAME)), files)


def _save(model: Model, checkpoint: Path) -> None:
    unfinished = checkpoint.with_suffix(".part")
    checkpoint.parent.mkdir(parents=True, exist_ok=True)
    with zipfile.ZipFile(unfinished, "w") as archive:
        archive.writestr(_DESCRIPTION_NAME, _DESCRIPTION.dump_json((model.inputs, model.parameters)))
        for name, content in model.files.items():
            archive.writestr(name, content)
    unfinished.replace(checkpoint)
