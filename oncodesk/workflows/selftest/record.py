"""What the self-test found, as IT files it."""

import os
import platform
from dataclasses import dataclass, field
from datetime import datetime
from enum import StrEnum
from pathlib import Path
from typing import Any

from oncodesk import __version__
from oncodesk.store.disk import write_durably


class Verdict(StrEnum):
    PASSED = "passed"
    FAILED = "failed"
    SKIPPED = "skipped"


class NotApplicable(Exception):
    """This installation has nothing for the check to test, such as a GPU."""


@dataclass(frozen=True)
class Check:
    name: str
    verdict: Verdict
    detail: str


@dataclass(frozen=True)
class Record:
    checks: list[Check]
    time: datetime = field(default_factory=lambda: datetime.now().astimezone())

    @property
    def passed(self) -> bool:
        return not self._named(Verdict.FAILED)

    @property
    def conclusion(self) -> str:
        if failed := self._named(Verdict.FAILED):
            return f"The self-test failed: {', '.join(failed)}."
        counts = len(self._named(Verdict.PASSED)), len(self._named(Verdict.SKIPPED))
        return "The self-test passed: {} checks passed and {} did not apply.".format(*counts)

    @property
    def about(self) -> dict[str, str]:
        return {
            "version": __version__,
            "time": self.time.isoformat(timespec="seconds"),
            "computer": platform.node(),
            "system": f"{platform.platform()}, {os.cpu_count()} processors",
        }

    @property
    def document(self) -> dict[str, Any]:
        checks = [vars(check) | {"passed": check.verdict is not Verdict.FAILED} for check in self.checks]
        return {"passed": self.passed, "checks": checks} | self.about

    @property
    def text(self) -> str:
        width = max(len(check.name) for check in self.checks)
        about = (f"{name.capitalize():9} {value}" for name, value in self.about.items())
        checks = (f"{c.verdict.upper():9} {c.name:{width}}  {c.detail}" for c in self.checks)
        return "\n".join(["OncoDesk self-test", "", *about, "", *checks, "", self.conclusion])

    def save(self, path: Path) -> None:
        write_durably(path, f"{self.text}\n".replace("\n", os.linesep).encode())

    def _named(self, verdict: Verdict) -> list[str]:
        return [check.name for check in self.checks if check.verdict is verdict]
