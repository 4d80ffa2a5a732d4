"""`oncodesk models` and `oncodesk predict`."""

import gc
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import click
from pydantic_core import to_json

from oncodesk.cli.arguments import name_and_value
from oncodesk.cli.output import answer, json_option, note, wants_json
from oncodesk.cli.results import evidence_text, pack_text, result_text, table_text
from oncodesk.packs.manifest import Manifest
from oncodesk.packs.result import Result
from oncodesk.workflows.catalogue import bundled_packs, find_pack, outline_manifest, untrained_questions

_HEADLINE = {"metric", "value", "interval", "patients"}


def pack_summary(manifest: Manifest) -> dict[str, Any]:
    return manifest.model_dump(include={"name", "method", "question", "grade"}) | {
        "inputs": [spec.model_dump(include={"name", "unit", "required"}) for spec in manifest.inputs],
        "evidence": manifest.evidence.headline.model_dump(include=_HEADLINE),
    }


def _outline_pack() -> tuple[dict[str, Any], str]:
    manifest = outline_manifest()
    figure = manifest.evidence[0]
    summary = manifest.model_dump(include={"name", "method", "question"}) | {
        "grade": manifest.grade,
        "inputs": [],
        "evidence": figure.model_dump(include=_HEADLINE),
    }
    return summary, (
        f"{manifest.name}: {manifest.question}\n"
        f"  {manifest.grade}: {figure.metric} {figure} in {figure.patients} {figure.cohort}\n"
        "  Inputs: CT and a click, through `oncodesk segment`"
    )


@click.command()
@click.argument("pack_name", metavar="[PACK]", required=False)
@json_option
def models_command(pack_name: str | None) -> None:
    """List the bundled packs and the questions that need training, or show one pack's evidence."""
    if pack_name:
        manifest = find_pack(pack_name).manifest
        details = {"details": manifest.evidence.model_dump(mode="json")}
        answer(
            {"packs": [pack_summary(manifest) | details]},
            f"{pack_text(manifest)}\n\n{evidence_text(manifest.evidence)}",
        )
        return
    manifests, recipes = [pack.manifest for pack in bundled_packs()], untrained_questions()
    outline_summary, outline_text = _outline_pack()
    document = {
        "packs": [*map(pack_summary, manifests), outline_summary],
        "recipes": [recipe.model_dump(include={"name", "method", "question"}) for recipe in recipes],
    }
    untrained = "\n".join(f"  {recipe.name} ({recipe.method}): {recipe.question}" for recipe in recipes)
    answer(
        document,
        "\n\n".join(
            [*map(pack_text, manifests), outline_text, f"Need a model trained on your patients:\n{untrained}"]
        ),
    )


@click.command()
@click.argument("pack_name", metavar="PACK")
@click.option(
    "--set", "pairs", multiple=True, metavar="NAME=VALUE", callback=name_and_value, help="An input."
)
@click.option("--image", type=Path, help="A CT series or a NIfTI file.")
@click.option("--mask", type=Path, help="The tumour's outline, as NIfTI.")
@click.option("--series", metavar="UID", help="Which series, where the image has several.")
@click.option("--table", type=Path, help="A CSV or Excel file with a patient in each row.")
@click.option("--sheet", help="Which sheet of the workbook.")
@click.option("--id", "id_heading", metavar="COLUMN", help="The column that names the patient.")
@click.option("--explain", is_flag=True, help="Give contributions even for a long table.")
@json_option
def predict_command(
    pack_name: str,
    pairs: list[tuple[str, str]],
    image: Path | None,
    mask: Path | None,
    series: str | None,
    table: Path | None,
    sheet: str | None,
    id_heading: str | None,
    explain: bool,
) -> None:
    """Score one patient, or each row of a table, with a pack."""
    # Imported here, so that `models` does not wait for the table readers.
    from oncodesk.workflows import batch

    if bool(image) != bool(mask) or (image and table):
        raise click.UsageError("Give --image together with --mask, and not with --table.")
    pack = find_pack(pack_name)
    if table is None:
        scan = batch.Scan(image, mask, series) if image and mask else None
        result = batch.predict_typed(pack, pairs, scan, note)
        answer({"results": [result.model_dump(mode="json")]}, result_text(pack.manifest, result))
        return
    with _collector_paused(not pack.manifest.needs_outline):
        _print_rows(pack.manifest, batch.predict_table(pack, table, pairs, sheet, id_heading, explain, note))


def _print_rows(manifest: Manifest, rows: Sequence[tuple[int, str | None, Result]]) -> None:
    if wants_json():
        # Several times as fast as the json module, which took a fifth of a long table's time.
        click.echo(to_json({"results": [_row_document(*row) for row in rows]}, ensure_ascii=True))
    else:
        click.echo(table_text(manifest, rows))


@contextmanager
def _collector_paused(pause: bool) -> Iterator[None]:
    """A long table is millions of small objects in no cycle, which the collector would keep visiting."""
    if pause:
        gc.disable()
    try:
        yield
    finally:
        gc.enable()


def _row_document(row: int, patient: str | None, result: Result) -> dict[str, Any]:
    """A result with no explanation keeps only the fixed fields, which halves a long table's output."""
    if result.inputs:
        return {"row": row, "id": patient} | result.model_dump(mode="json")
    return {
        "row": row,
        "id": patient,
        "pack": result.pack,
        "status": result.status,
        "probability": result.probability,
        "interval": result.interval,
        "base_rate": result.base_rate,
        "grade": result.grade,
        "reasons": list(map(vars, result.reasons)),
        "contributions": [],
    }
