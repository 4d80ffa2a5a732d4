"""Training that goes on while the app is used, and that can be stopped and resumed."""

import contextlib
import shutil
import threading
import weakref
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from filelock import FileLock, Timeout

from oncodesk.methods.building import FINAL_FIT, build_pack
from oncodesk.methods.crossvalidation import fold_count
from oncodesk.methods.registry import find_method
from oncodesk.packs.recipe import Recipe
from oncodesk.records.frozen import Frozen
from oncodesk.records.learning import PackOrigin, SitePack, UnfinishedTraining
from oncodesk.records.problems import Refusal
from oncodesk.records.progress import Cancelled
from oncodesk.records.site import UserRole
from oncodesk.store import rows
from oncodesk.workflows.apart import run_apart
from oncodesk.workflows.cohorts.gathering import Gathered, Source, marks_of
from oncodesk.workflows.diagnostics import apologise
from oncodesk.workflows.session import Session
from oncodesk.workflows.site_packs import library, planning
from oncodesk.workflows.training import CANNOT_TRAIN, can_train

FOLDER_NAME = "training"
_BUSY = "A model is being trained on this store. Wait for it, or cancel it first."


class Request(Frozen):
    ready: Recipe
    source: Source
    quick: bool


@dataclass(frozen=True)
class State:
    done: int = 0
    steps: int = 0
    stage: str = "Starting"
    detail: str = ""
    is_running: bool = True
    failure: str = ""
    made: SitePack | None = None


class Run:
    def __init__(self, session: Session, record: UnfinishedTraining, gathered: Gathered | None) -> None:
        self.record, self.state = record, State()
        self._stopping = threading.Event()
        self._thread = threading.Thread(target=self._supervise, args=(session, gathered), daemon=True)
        self._thread.start()

    def stop(self) -> None:
        """What has been learnt so far is kept, to resume from."""
        self._stopping.set()
        self._thread.join()

    def _supervise(self, session: Session, gathered: Gathered | None) -> None:
        made, failure = None, ""
        try:
            with _claimed(session):
                made = self._train(session, gathered)
        except Cancelled:
            pass
        except Exception as error:
            failure = str(error) if isinstance(error, Refusal) else apologise(error)
        self.state = replace(self.state, is_running=False, failure=failure, made=made)

    def _train(self, session: Session, gathered: Gathered | None) -> SitePack:
        request = Request.model_validate_json(self.record.request_json)
        gathered = gathered or planning.training_cohort(
            session, request.ready, request.source, self._gathering
        )
        enrolment, workspace = gathered.usable(), _workspace(session, self.record)
        recipe = planning.local_recipe(session, request.ready, gathered, request.quick)
        # Checkpoints are named for the recipe, so its date must not move when training resumes.
        recipe = recipe.model_copy(update={"version": str(self.record.made_at.date())})
        self.state = State(steps=fold_count(find_method(recipe.method), recipe) + 2)
        cohort = gathered.with_set_aside or enrolment.cohort
        pack = run_apart(partial(build_pack, recipe, cohort, None, workspace=workspace), self._hear)
        made = SitePack(question=self.record.question, origin=PackOrigin.TRAINED, made_by=session.user)
        marks = marks_of(session, enrolment.members, pack.manifest.inputs)
        with session.changing("finish training", detail=recipe.name) as db:
            rows.delete(db, self.record, None)
            made = library.add(db, made, pack, gathered.description, marks)
        shutil.rmtree(workspace, ignore_errors=True)
        return made

    def _gathering(self, done: int, steps: int, doing: str) -> None:
        self._hear(f"{doing}: {done:,} of {steps:,}")

    def _hear(self, message: str | None) -> None:
        if self._stopping.is_set():
            raise Cancelled
        if message and message.startswith(("Fold ", FINAL_FIT)):
            self.state = replace(self.state, done=self.state.done + 1, stage=message, detail="")
        elif message:
            self.state = replace(self.state, detail=message)


_latest: weakref.WeakKeyDictionary[Session, Run] = weakref.WeakKeyDictionary()


def latest(session: Session) -> Run | None:
    return _latest.get(session)


def start(session: Session, ready: Recipe, gathered: Gathered, quick: bool = False) -> Run:
    _require_free(session)
    gathered.usable()
    request = Request(ready=ready, source=gathered.source, quick=quick)
    record = UnfinishedTraining(
        question=ready.name, request_json=request.model_dump_json(), made_by=session.user
    )
    with session.changing("start training", detail=ready.name) as db:
        record = rows.save(db, record, None)
    return _launch(session, record, gathered)


def resume(session: Session, record: UnfinishedTraining) -> Run:
    """The cohort is gathered again. Where it has changed, so have the folds, and they start afresh."""
    _require_free(session)
    return _launch(session, record, None)


def discard(session: Session, record: UnfinishedTraining) -> None:
    run = latest(session)
    is_ours_running = run and run.state.is_running and run.record != record
    with contextlib.nullcontext() if is_ours_running else _claimed(session):
        with session.changing("discard training", detail=record.question) as db:
            rows.delete(db, record, None)
        shutil.rmtree(_workspace(session, record), ignore_errors=True)


def _launch(session: Session, record: UnfinishedTraining, gathered: Gathered | None) -> Run:
    run = _latest[session] = Run(session, record, gathered)
    session.at_close.callback(run.stop)
    return run


def _require_free(session: Session) -> None:
    session.require(UserRole.CLINICIAN, "train a model")
    if not can_train():
        raise Refusal(CANNOT_TRAIN)
    if (run := latest(session)) and run.state.is_running:
        raise Refusal(_BUSY)


@contextlib.contextmanager
def _claimed(session: Session) -> Iterator[None]:
    """One training at a time, across programs."""
    try:
        with FileLock(session.store.folder / f"{FOLDER_NAME}.lock", blocking=False, mode=0o600):
            yield
    except Timeout:
        raise Refusal(_BUSY) from None


def _workspace(session: Session, record: UnfinishedTraining) -> Path:
    return session.store.folder / FOLDER_NAME / record.key
