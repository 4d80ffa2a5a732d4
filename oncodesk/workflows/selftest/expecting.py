"""How a check compares what it finds with what is known."""

from importlib.resources import files
from pathlib import Path

from oncodesk.records.problems import Refusal

SAMPLES = Path(str(files("oncodesk_resources") / "selftest"))


def expect(holds: object, otherwise: str) -> None:
    if not holds:
        raise Refusal(otherwise)


def expect_near(what: str, found: float | None, known: float, tolerance: float) -> None:
    expect(
        found is not None and abs(found - known) <= tolerance, f"{what} is {found}, and should be {known}."
    )
