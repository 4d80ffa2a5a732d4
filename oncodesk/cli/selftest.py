"""`oncodesk selftest`."""

import functools
from pathlib import Path

import click

from oncodesk.cli.output import answer, json_option, note
from oncodesk.records.problems import Refusal
from oncodesk.workflows.selftest.running import run_selftest


@click.command()
@click.option("--out", type=Path, metavar="FILE", help="Also save the record as text.")
@json_option
def selftest_command(out: Path | None) -> None:
    """Test this installation on synthetic data. Exits 1 if any check fails."""

    @functools.cache
    def say_once(step: int, steps: int, name: str) -> None:
        note(f"{step} of {steps}: {name}")

    record = run_selftest(say_once)
    answer(record.document, record.text)
    if out:
        record.save(out)
    if not record.passed:
        raise Refusal(record.conclusion)
