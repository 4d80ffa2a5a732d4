"""All background work. Stale results are discarded here and nowhere else."""

import sys
import time
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from functools import cache
from typing import Any, TypeVar

import shiboken6
from PySide6.QtCore import QObject, Qt, Signal

from oncodesk.records.problems import Refusal
from oncodesk.records.progress import Cancelled, Progress
from oncodesk.workflows.diagnostics import apologise

T = TypeVar("T")
Failed = Callable[[str], object]
_PROGRESS_EVERY_S = 0.05


@dataclass(eq=False)
class Task:
    owner: QObject
    channel: str | None
    done: Callable[[Any], object] | None
    failed: Failed | None
    cancelled: bool = False

    def cancel(self) -> None:
        """Its result is dropped, and work that reports progress stops at the next report."""
        self.cancelled = True

    @property
    def is_wanted(self) -> bool:
        return not self.cancelled and shiboken6.isValid(self.owner)


class Tasks(QObject):
    """Callbacks run on the window's thread, and only while their owner exists."""

    unheard = Signal(str)
    """A save failed after its screen had closed."""
    _to_window = Signal(object)

    def __init__(self) -> None:
        super().__init__()
        self._readers = ThreadPoolExecutor(3, "read")
        self._writer = ThreadPoolExecutor(1, "write")
        self._running: set[Task] = set()
        self._to_window.connect(self._call, Qt.ConnectionType.QueuedConnection)

    @property
    def is_idle(self) -> bool:
        return not self._running

    def run(
        self,
        owner: QObject,
        work: Callable[[], T],
        done: Callable[[T], object] | None = None,
        failed: Failed | None = None,
        channel: str | None = None,
    ) -> Task:
        """On one owner's `channel` the newest request wins."""
        return self.run_long(owner, lambda _: work(), done, failed, None, channel)

    def run_long(
        self,
        owner: QObject,
        work: Callable[[Progress], T],
        done: Callable[[T], object] | None,
        failed: Failed | None,
        shown: Progress | None,
        channel: str | None = None,
    ) -> Task:
        if channel:
            self.cancel(owner, channel)
        task = Task(owner, channel, done, failed)
        last_tick = None

        def report(step: int, steps: int, doing: str) -> None:
            nonlocal last_tick
            if not task.is_wanted:
                raise Cancelled
            # Painting the bar for each of a disc's files would take longer than reading them.
            tick = doing, time.monotonic() // _PROGRESS_EVERY_S
            if shown and tick != last_tick:
                last_tick = tick
                self._to_window.emit(lambda: task.is_wanted and shown(step, steps, doing))

        def unless_cancelled() -> T:
            if not task.is_wanted:
                raise Cancelled
            return work(report)

        return self._start(task, self._readers.submit(unless_cancelled), is_save=False)

    def save(
        self,
        owner: QObject,
        work: Callable[[], T],
        done: Callable[[T], object] | None = None,
        failed: Failed | None = None,
    ) -> None:
        """Saves happen in the order they were asked for, and happen even if their screen closes first."""
        self._start(Task(owner, None, done, failed), self._writer.submit(work), is_save=True)

    def after_saves(self, owner: QObject, then: Callable[[], object]) -> None:
        self.save(owner, lambda: None, lambda _: then())

    def cancel(self, owner: QObject, channel: str) -> None:
        for task in self._running:
            if task.owner is owner and task.channel == channel:
                task.cancel()

    def finish(self) -> None:
        """Before a session closes: drop what is being read, and wait for what is being saved."""
        for task in self._running:
            task.cancel()
        self._readers.shutdown()
        self._readers = ThreadPoolExecutor(3, "read")
        self._writer.submit(int).result()

    def _start(self, task: Task, future: Future[Any], is_save: bool) -> Task:
        self._running.add(task)
        future.add_done_callback(
            lambda ended: self._to_window.emit(lambda: self._deliver(task, ended, is_save))
        )
        return task

    def _call(self, function: Callable[[], object]) -> None:
        function()

    def _deliver(self, task: Task, future: Future[Any], is_save: bool) -> None:
        self._running.discard(task)
        error = future.exception()
        if error is None:
            if task.is_wanted and task.done:
                task.done(future.result())
        elif isinstance(error, Cancelled) or not (task.is_wanted or is_save):
            return
        elif task.is_wanted and task.failed:
            task.failed(str(error) if isinstance(error, Refusal) else apologise(error))
        elif isinstance(error, Refusal):
            self.unheard.emit(str(error))
        else:
            sys.excepthook(type(error), error, error.__traceback__)


@cache
def tasks() -> Tasks:
    return Tasks()
