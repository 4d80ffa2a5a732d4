"""Opening stored images, and keeping what is drawn on them."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from oncodesk.clinical import recist
from oncodesk.imaging import measure
from oncodesk.imaging.site import borders_on_lung, side_of
from oncodesk.imaging.volume import Mask, Volume
from oncodesk.records.chart import Chart
from oncodesk.records.imaging import (
    OUTLINE_MODALITIES,
    Category,
    Lesion,
    Mark,
    Organ,
    Origin,
    Point,
    Role,
    Series,
    Side,
)
from oncodesk.records.problems import Refusal
from oncodesk.records.site import UserRole
from oncodesk.store import images, rows
from oncodesk.workflows.images import outline_named, read_outline_on
from oncodesk.workflows.session import Session

if TYPE_CHECKING:
    from oncodesk.dicom.documents import Document

# Told apart on a grey image, and by people with red-green colour blindness.
COLOURS = {
    "Amber": "#ffb000",
    "Blue": "#39c6f4",
    "Pink": "#ff6fb5",
    "Green": "#5ee08a",
    "Violet": "#b79cff",
    "Yellow": "#f4ee5a",
}
MAX_NAME_LENGTH = 60
SAME_LESION_DICE = 0.3


def choose_series(chart: Chart, uid: str | None) -> Series:
    """The series to outline on: the named one, or the best CT."""
    series = next((s for s in chart.series if s.uid == uid), None) if uid else chart.best_series
    if series is None:
        raise Refusal(f"{chart.patient.id} has no {f'series {uid}' if uid else 'images'}.")
    if not series.usable:
        raise Refusal(f"{chart.patient.id} has no CT to outline on. {series.problems[0].message}")
    return series


def load_volume(session: Session, patient_key: str, series: Series) -> Volume:
    """Upright, as every view and every stored outline is."""
    return images.read_volume(session.store, patient_key, series.key).upright()


def load_mask(session: Session, patient_key: str, lesion: Lesion, volume: Volume) -> Mask:
    with session.store.reading() as db:
        mask = images.read_mask(db, patient_key, lesion.key)
    # The series' grid changes when a second import brings slices that were missing.
    return Mask.empty(volume.grid) if mask.is_empty else mask.within(volume.grid)


def load_documents(session: Session, patient_key: str, series: Series) -> list["Document"]:
    """Of a series that has no images."""
    from oncodesk.dicom.documents import document_of
    from oncodesk.dicom.files import parse

    files = images.read_originals(session.store, patient_key, series_uid=series.uid.partition("/")[0])
    return [document_of(dataset) for dataset in map(parse, files) if "PixelData" not in dataset]


def thumbnails(session: Session, patient_key: str) -> dict[str, NDArray[np.uint8]]:
    with session.store.reading() as db:
        return images.thumbnails(db, patient_key)


def disc_outlines(session: Session, chart: Chart, series: Series) -> dict[str, Mask]:
    """The outlines that came with this series, by name."""
    modalities = {other.modality for other in chart.series} & set(OUTLINE_MODALITIES)
    if not modalities or series.spacing_zyx_mm is None:
        return {}
    from oncodesk.dicom.files import parse
    from oncodesk.dicom.outlines import outlines_on

    key = chart.patient.key
    with session.store.reading() as db:
        grid = images.read_grid(db, key, series.key)
    files = (
        data
        for modality in sorted(modalities)
        for data in images.read_originals(session.store, key, modality=modality)
    )
    return {name: mask.upright() for name, mask in outlines_on(series, grid, map(parse, files)).items()}


def new_lesion(chart: Chart, series: Series, origin: Origin, name: str = "") -> Lesion:
    """Not yet saved. A patient's first lesion is taken for the primary, unless the cancer is elsewhere."""
    names = {lesion.name for lesion in chart.lesions}
    number = next(n for n in range(1, len(names) + 2) if f"Lesion {n}" not in names)
    has_primary = any(lesion.role is Role.PRIMARY for lesion in chart.lesions)
    is_primary = (chart.choice("diagnosis") or "lung").startswith("lung") and not has_primary
    return Lesion(
        series_key=series.key,
        name=name[:MAX_NAME_LENGTH] or f"Lesion {number}",
        colour=list(COLOURS.values())[len({lesion.track for lesion in chart.lesions}) % len(COLOURS)],
        origin=origin,
        accepted=origin is not Origin.AUTOMATIC,
        role=Role.PRIMARY if is_primary else Role.OTHER,
    )


def add_lesion(
    session: Session,
    chart: Chart,
    uid: str | None,
    source: Point | str | Path,
    organ: Organ,
    role: Role,
    side: Side,
) -> Lesion:
    """In one step, from a point, the name of a disc's outline or a mask. Outlining it again replaces it."""
    session.require(UserRole.CLINICIAN, "outline")
    key, series = chart.patient.key, choose_series(chart, uid)
    volume = load_volume(session, key, series)
    if isinstance(source, str):
        lesion = new_lesion(chart, series, Origin.DISC, source)
        mask = outline_named(source, disc_outlines(session, chart, series))
    elif isinstance(source, Path):
        lesion, mask = new_lesion(chart, series, Origin.DISC), read_outline_on(volume.grid, source)
    elif organ is Organ.LUNG:
        from oncodesk.workflows.segmenting import segment

        lesion, mask = new_lesion(chart, series, Origin.AUTOMATIC), segment(volume, [source])
    else:
        raise Refusal("The automatic outline is for the lung. Draw other lesions in the window.")
    for other in (x for x in chart.lesions if x.series_key == series.key and x.role is role):
        if measure.dice(load_mask(session, key, other, volume), mask) > SAME_LESION_DICE:
            if other.accepted and other.origin is not Origin.DISC:
                raise Refusal(
                    f"{other.name} is already outlined there, and someone has drawn or accepted it."
                )
            lesion = replace(other, name=lesion.name, origin=lesion.origin, accepted=lesion.accepted)
            break
    seen_on = side_of(volume, measure.centroid_lps(mask))
    if side.contradicts(seen_on):
        raise Refusal(f"The scan shows this lesion on the patient's {seen_on}, not on the {side}.")
    lesion = replace(lesion, organ=organ, role=role, side=seen_on if side is Side.UNSTATED else side)
    return save_outline(session, key, lesion, mask, volume)


def earlier_lesions(chart: Chart, series: Series) -> list[Lesion]:
    """Each lesion of the scans before this one, as it was last outlined."""
    earlier = (
        scan
        for day, scan in recist.scans(chart).items()
        if series.usable and series.date and day < series.date
    )
    found: dict[str, Lesion] = {}
    for lesion in (lesion for scan in earlier for lesion in scan.values()):
        # An effusion may be followed without ever being outlined.
        if lesion.size or (lesion.track not in found and lesion.category is not Category.NOT_FOLLOWED):
            found[lesion.track] = lesion
    return list(found.values())


def identity_of(lesion: Lesion) -> dict[str, Any]:
    """What stays the same from scan to scan."""
    return {
        name: getattr(lesion, name)
        for name in ("name", "colour", "organ", "side", "role", "track", "category")
    }


def followed(earlier: Lesion, series: Series) -> Lesion:
    """The same lesion on a later scan, not yet outlined or saved."""
    return Lesion(series_key=series.key, origin=Origin.DRAWN, accepted=True, **identity_of(earlier))


def measured(lesion: Lesion, mask: Mask, volume: Volume) -> Lesion:
    if mask.is_empty:
        return replace(lesion, size=None, mean_hu=None)
    size = measure.size_of(mask)
    if lesion.size is None and lesion.side is Side.UNSTATED:
        lesion = replace(lesion, side=side_of(volume, size.centroid_lps))
        # Lung is only the default. A scan that shows no lung there must not put it on a report.
        is_default = lesion.organ is Organ.LUNG and lesion.category is Category.NOT_FOLLOWED
        if is_default and not borders_on_lung(volume, mask):
            lesion = replace(lesion, organ=Organ.OTHER)
    return replace(lesion, size=size, mean_hu=measure.mean_hu(volume, mask))


def save_outline(session: Session, patient_key: str, lesion: Lesion, mask: Mask, volume: Volume) -> Lesion:
    mask = mask.tight()
    lesion = measured(lesion, mask, volume)
    with session.editing(patient_key, "outline") as db:
        if not rows.select(db, Series, key=lesion.series_key, patient_key=patient_key):
            raise Refusal("This series is no longer in the patient's record.")
        return rows.save(db, lesion, patient_key, **images.mask_columns(mask))


def save_details(session: Session, patient_key: str, lesion: Lesion) -> Lesion:
    """Name, site, role and so on. A choice of target that RECIST does not allow is refused."""
    if not 0 < len(lesion.name.strip()) <= MAX_NAME_LENGTH:
        raise Refusal(f"A lesion needs a name of up to {MAX_NAME_LENGTH} characters.")
    with session.editing(patient_key, "change lesion") as db:
        chart = rows.chart(db, patient_key)
        before = recist.target_faults(chart)
        saved = rows.save(db, lesion, patient_key)
        for other in _corrected_on_other_scans(chart, lesion):
            rows.save(db, other, patient_key)
        after = recist.target_faults(rows.chart(db, patient_key))
        if lesion.category is Category.TARGET and len(after) > len(before):
            raise Refusal(next(fault for fault in after if fault not in before))
    return saved


def _corrected_on_other_scans(chart: Chart, lesion: Lesion) -> list[Lesion]:
    """A lesion has one name, organ and side. As a node on one scan only, unlike axes would be compared."""
    track = [other for other in chart.lesions if other.track == lesion.track]
    changes = {
        name: getattr(lesion, name)
        for was in track
        for name in ("name", "organ", "side")
        if was.key == lesion.key and getattr(was, name) != getattr(lesion, name)
    }
    return [replace(other, **changes) for other in track if changes and other.key != lesion.key]


def save_mark(session: Session, patient_key: str, mark: Mark) -> Mark:
    with session.editing(patient_key, "measure") as db:
        return rows.save(db, mark, patient_key)


def remove(session: Session, patient_key: str, drawn: Lesion | Mark) -> None:
    with session.editing(patient_key, "delete entry", type(drawn).__name__.lower()) as db:
        rows.delete(db, drawn, patient_key)
