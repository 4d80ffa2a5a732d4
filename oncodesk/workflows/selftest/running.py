"""The checks run in a process of their own, so that a damaged library that crashes still leaves a record."""

import importlib
import json
import tempfile
from collections.abc import Sequence
from dataclasses import astuple
from functools import partial
from pathlib import Path

from oncodesk.records.problems import Refusal
from oncodesk.records.progress import Progress, no_progress
from oncodesk.workflows.apart import Say, run_apart
from oncodesk.workflows.selftest.record import Check, NotApplicable, Record, Verdict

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
    checks: list[Check] = []

    def heard(said: str | None) -> None:
        if said:
            name, verdict, detail = json.loads(said)
            checks.append(Check(name, Verdict(verdict), detail))
        if left := names[len(checks) :]:
            progress(list(CHECKS).index(left[0]) + 1, len(CHECKS), left[0])

    try:
        run_apart(partial(_work, names, scratch), heard)
    except Refusal as crash:
        if left := names[len(checks) :]:
            checks.append(Check(left[0], Verdict.FAILED, f"It crashed. {crash}"))
    return checks


def _work(names: Sequence[str], scratch: Path, say: Say) -> None:
    for name in names:
        say(json.dumps(astuple(run_check(name, scratch))))
