"""The checks run in a process of their own, so that a damaged library that crashes still leaves a record."""

import contextlib
import importlib
import multiprocessing
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from oncodesk.records.problems import Refusal
from oncodesk.records.progress import Progress, no_progress
from oncodesk.workflows.selftest.record import Check, NotApplicable, Record, Verdict

if TYPE_CHECKING:
    from multiprocessing.connection import Connection

# Each is a function of an empty folder, which says what it found or raises. It is imported only as it runs,
# so that a library that cannot load fails its own check and no other.
CHECKS = {
    "Installed files": "installation.check_files",
    "Program modules": "installation.check_modules",
    "Site settings": "installation.check_site",
    "Transfer syntaxes": "syntaxes.check_decoding",
    "Phantom": "phantom.check_measuring",
    "Pack hashes": "packs.check_hashes",
    "Known answers on the CPU": "packs.check_on_cpu",
    "Known answers on a GPU": "packs.check_on_gpu",
    "Explanation": "packs.check_explaining",
    "Disc to PDF": "journey.check_report",
    "Store and backup": "journey.check_backup",
    "Export": "journey.check_export",
    "Training": "training.check_training",
}
_POLL_SECONDS = 0.2


def run_selftest(progress: Progress = no_progress) -> Record:
    checks: list[Check] = []
    with tempfile.TemporaryDirectory(prefix="oncodesk-selftest-", ignore_cleanup_errors=True) as scratch:
        while len(checks) < len(CHECKS):
            checks += _until_crash(list(CHECKS)[len(checks) :], Path(scratch), progress)
    return Record(checks)


def run_check(name: str, scratch: Path) -> Check:
    module, _, function = CHECKS[name].partition(".")
    try:
        check = getattr(importlib.import_module(f"{__package__}.{module}"), function)
        return Check(name, Verdict.PASSED, check(Path(tempfile.mkdtemp(dir=scratch))))
    except NotApplicable as reason:
        return Check(name, Verdict.SKIPPED, str(reason))
    except Refusal as refusal:
        return Check(name, Verdict.FAILED, str(refusal))
    except Exception as error:  # no patient is involved, so its message can be shown
        return Check(name, Verdict.FAILED, f"{type(error).__name__}: {' '.join(str(error).split())}")


def _until_crash(names: Sequence[str], scratch: Path, progress: Progress) -> list[Check]:
    context = multiprocessing.get_context("spawn")
    receiver, sender = context.Pipe(duplex=False)
    worker = context.Process(target=_work, args=(names, scratch, sender), daemon=True)
    with sender:
        worker.start()
    checks = []
    try:
        for name in names:
            while True:
                progress(list(CHECKS).index(name) + 1, len(CHECKS), name)
                if receiver.poll(_POLL_SECONDS):
                    break
            checks.append(receiver.recv())
        worker.join()
    except (EOFError, BrokenPipeError):
        worker.join()
        checks.append(Check(name, Verdict.FAILED, f"The program crashed, with exit code {worker.exitcode}."))
    finally:
        worker.kill()
        worker.join()
        receiver.close()
    return checks


def _work(names: Sequence[str], scratch: Path, sender: "Connection") -> None:
    with contextlib.suppress(KeyboardInterrupt):
        for name in names:
            sender.send(run_check(name, scratch))
