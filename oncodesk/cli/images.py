"""`segment` and `radiomics`: measuring an image without a store."""

import math
from pathlib import Path

import click

from oncodesk.cli.arguments import POINT
from oncodesk.cli.output import answer, columns, json_option, note
from oncodesk.imaging.radiomics.settings import PRESETS

_image_argument = click.argument("image", type=click.Path(path_type=Path))
_series_option = click.option("--series", metavar="UID", help="The CT series, where the source has several.")


@click.command("segment")
@_image_argument
@click.option(
    "--at", type=POINT, multiple=True, help="A point in the tumour, in LPS mm. Repeat to add to it."
)
@click.option("--not-at", type=POINT, multiple=True, help="A point to leave out.")
@click.option("--diameter", type=POINT, nargs=2, help="The two ends of the tumour's diameter.")
@click.option(
    "--out", type=click.Path(path_type=Path), required=True, help="The mask to write: .nii or .nii.gz."
)
@_series_option
@json_option
def segment_command(
    image: Path,
    at: list[tuple[float, ...]],
    not_at: list[tuple[float, ...]],
    diameter: tuple[tuple[float, ...], tuple[float, ...]] | None,
    out: Path,
    series: str | None,
) -> None:
    """Outline a lung tumour from one point."""
    from oncodesk.imaging.measure import size_of
    from oncodesk.workflows.images import read_image
    from oncodesk.workflows.segmenting import outline_network, save_outline, segment

    if not (at or diameter):
        raise click.UsageError("Give --at or --diameter.")
    if out.resolve() == image.resolve():
        raise click.UsageError("--out names the image itself, which would be lost.")
    scan = read_image(image, series)
    mask = segment(scan, at, not_at, diameter)
    save_outline(mask, scan, out)
    size = size_of(mask)
    answer(
        {"volume_ml": size.volume_ml, "long_axis_mm": size.long_axis_mm, "device": outline_network().device},
        f"{size.volume_ml:.2f} mL, long axis {size.long_axis_mm:.0f} mm. The mask is in {out}.",
    )


@click.command("radiomics")
@_image_argument
@click.option("--mask", type=click.Path(path_type=Path), help="The outline, as NIfTI.")
@click.option("--roi", metavar="NAME", help="The name of an outline that came with the series.")
@click.option("--preset", type=click.Choice(list(PRESETS)), default="lung", show_default=True)
@_series_option
@json_option
def radiomics_command(
    image: Path, mask: Path | None, roi: str | None, preset: str, series: str | None
) -> None:
    """Compute the IBSI features of an outline."""
    from oncodesk.imaging.radiomics.extract import extract
    from oncodesk.workflows.images import (
        UnfitMask,
        read_image,
        read_outline,
        read_outline_on,
        read_outlined_disc,
    )

    if bool(mask) == bool(roi):
        raise click.UsageError("Give either --mask or --roi.")
    if mask:
        scan = read_image(image, series)
        try:
            outline = read_outline_on(scan.upright().grid, mask)
        except UnfitMask as unfit:
            note(f"{unfit} Whatever it holds above 0 is taken as the outline.")
            outline = read_outline(mask)
    else:
        scan, outline = read_outlined_disc(image, str(roi), series)
    features = extract(scan, outline, PRESETS[preset])
    defined = {name: None if math.isnan(value) else value for name, value in features.items()}
    rows = ((name, "undefined" if value is None else f"{value:.6g}") for name, value in defined.items())
    answer({"features": defined}, columns(rows))
