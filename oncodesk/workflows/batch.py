"""Scoring without a record: one patient's typed values, or every row of a table."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

from oncodesk.clinical.tables import spelling_key
from oncodesk.packs.pack import Pack
from oncodesk.packs.result import Result
from oncodesk.records.problems import Refusal
from oncodesk.workflows.case_table import CaseTable
from oncodesk.workflows.cases import Entry, entries_of, with_images, with_outline
from oncodesk.workflows.prediction import predict_many, refused

EXPLAINED_ROWS = 1000
"""A longer table gets contributions only on request: they take far longer than the scores."""

Pairs = Sequence[tuple[str, str]]
Warn = Callable[[str], None]


class Scan(NamedTuple):
    image: Path
    mask: Path
    series_uid: str | None = None


class ScoredRow(NamedTuple):
    row: int
    patient: str | None
    result: Result


def predict_typed(pack: Pack, pairs: Pairs, scan: Scan | None, warn: Warn) -> Result:
    """A value that cannot be read raises; a patient whom the pack is not for gets a refused result."""
    manifest = pack.manifest
    if scan and not manifest.needs_outline:
        raise Refusal(f"{manifest.name} takes no image.")
    (entry,) = _entries(pack, CaseTable.typed(pairs, _input_names(pack)), None, warn)
    if scan and not entry.objections:
        entry = with_outline(entry, *scan)
    return _results(pack, [entry], explained=True)[0]


def predict_table(
    pack: Pack, path: Path, pairs: Pairs, sheet: str | None, id_heading: str | None, explain: bool, warn: Warn
) -> list[ScoredRow]:
    """A bad row is refused, and the rest are scored. `pairs` hold for every row."""
    names = _input_names(pack)
    table = CaseTable.read(path, names, sheet).with_values(pairs, names)
    table.require(pack.manifest.inputs)
    entries = _entries(pack, table, id_heading, warn)
    if not (explained := explain or len(entries) <= EXPLAINED_ROWS):
        warn(f"Contributions are left out for over {EXPLAINED_ROWS} rows, unless you ask with --explain.")
    if pack.manifest.needs_outline:
        results = [_results(pack, [entry], explained)[0] for entry in with_images(table, entries)]
    else:
        results = _results(pack, entries, explained)
    return [
        ScoredRow(entry.row, entry.patient, result) for entry, result in zip(entries, results, strict=True)
    ]


def _input_names(pack: Pack) -> list[str]:
    return [spec.name for spec in pack.manifest.inputs]


def _entries(pack: Pack, table: CaseTable, id_heading: str | None, warn: Warn) -> list[Entry]:
    id_key = spelling_key(id_heading or "")
    if unused := [heading for heading in table.unused(_input_names(pack)) if spelling_key(heading) != id_key]:
        warn(f"Not used by {pack.manifest.name}: {', '.join(unused)}.")
    return entries_of(table, pack.manifest, id_heading)


def _results(pack: Pack, entries: Sequence[Entry], explained: bool) -> list[Result]:
    scored = iter(predict_many(pack, [entry.case for entry in entries if not entry.objections], explained))
    return [refused(pack, entry.objections) if entry.objections else next(scored) for entry in entries]
