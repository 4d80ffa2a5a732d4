"""From disc to PDF, in the window and on the command line.

The patient is EGFR-positive, and the outline is the disc's own. A disc is imported only once, so only the
report is repeated.
"""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

from benchmarks import scans
from benchmarks.bench import Bench, Measures
from benchmarks.clock import Clock, Measure
from benchmarks.product import at_the_window, new_store, oncodesk
from benchmarks.table import COMMAND, WINDOW, Row, compared

_RECORD = "diagnosis=lung-adenocarcinoma stage=IV egfr_variant=L858R egfr_vaf=22% treatment=gefitinib"
_IMPORT, _REPORT = "Import a disc", "Report"


def rows(bench: Bench) -> Iterator[Row]:
    from oncodesk.dicom.disc import read_disc

    for scan in (scans.SMALL, scans.USUAL, scans.LARGE, scans.UNSEEN):
        disc, name = scans.disc(bench, scan), f"{scan.archive}-{scan.copies}"
        steps = bench.side(in_the_window, disc, new_store(bench.scratch / f"window-{name}"))
        yield from compared(scan.size, WINDOW, _with_total(steps))
        patient = read_disc(disc / "outlines-0.dcm").people[0].identity.id
        steps = bench.side(on_the_command_line, disc, new_store(bench.scratch / f"command-{name}"), patient)
        yield from compared(scan.size, COMMAND, _with_total(steps))


def _with_total(steps: Measures) -> Measures:
    each = steps.values()
    total = Measure(sum(step.first for step in each), None, max(step.peak_mib for step in each))
    return {_IMPORT: steps[_IMPORT], _REPORT: steps[_REPORT], "Disc to PDF": total}


def on_the_command_line(clock: Clock, disc: str, store: str, patient: str) -> None:
    steps = {
        _IMPORT: ["import", disc],
        "Outline": ["outline", patient, "--roi", scans.OUTLINE],
        "Record": ["record", patient, *_RECORD.split()],
        "Assess": ["assess", patient],
        _REPORT: ["report", patient, "--out", f"{store}.pdf"],
    }
    for task, arguments in steps.items():
        clock.time(task, partial(oncodesk, *arguments, store=store), repeats=int(task == _REPORT))


def in_the_window(clock: Clock, disc: str, store: str) -> None:
    from oncodesk.workflows import reporting
    from tests.builders import record

    user = at_the_window(store)
    steps = {
        _IMPORT: lambda: user.import_disc(Path(disc)),
        "Outline": lambda: user.click(f"Use {scans.OUTLINE}"),
        "Record": lambda: record(user.window.session, user.chart.patient, _RECORD),
        "Assess": lambda: user.tab("Risk"),
        _REPORT: lambda: user.save_report(Path(f"{store}.pdf")),
    }
    for task, step in steps.items():
        clock.time(task, step, repeats=0)
    again = Clock()
    again.time(_REPORT, lambda: reporting.draft(user.window.session, user.chart), repeats=1)
    clock.amend(_REPORT, repeated=again.measures[_REPORT].repeated)
