"""What goes on the report's pages, as plain values for the template."""

import base64
import io
from dataclasses import replace
from datetime import date
from typing import Any

import numpy as np

from oncodesk import __version__
from oncodesk.clinical import recist
from oncodesk.evidence.summaries import Grade
from oncodesk.imaging import marks
from oncodesk.imaging.display import PLANES, PRESETS, Window
from oncodesk.records.chart import Chart
from oncodesk.records.imaging import Category, Lesion, Mark, MarkKind, Organ, Role, Series
from oncodesk.records.problems import Refusal
from oncodesk.records.site import Settings
from oncodesk.report import summary
from oncodesk.report.cards import ABOUT_THE_MODEL, HEAT_CAPTION, NOTICE
from oncodesk.report.drawing import PAPER
from oncodesk.report.key_image import Shot, close_up_mm, picture
from oncodesk.workflows.assessing import Images, assess, crosses_gap
from oncodesk.workflows.explaining import Explained, explained
from oncodesk.workflows.session import Session

_TRUST_IN_PLAIN_WORDS = {
    Grade.EXTERNAL: "This estimate has been checked on other groups of patients, but it is only a guide.",
    Grade.CROSS_VALIDATED: "This estimate has been checked in only one study, so treat it as a rough guide.",
    Grade.NOT_SHOWN: "We cannot yet tell who will do better or worse, so take this as a rough average.",
}
_MAY_NOT_APPLY = {"stage-three", "outcome-known"}
"""The patient's page lists no cautions, but must not pass over these."""
_ASK_YOUR_DOCTOR = "This figure may not apply to you. Please ask your doctor."
_PAPERS = {"A4": "a4", "Letter": "us-letter"}


def letterhead(settings: Settings) -> dict[str, Any]:
    return {
        "paper": _PAPERS[settings.paper],
        "hospital": settings.hospital,
        "logo": _logo(settings.logo_png_base64),
        "software": f"OncoDesk {__version__}",
        "notice": NOTICE,
    }


def content_for(session: Session, chart: Chart, comment: str) -> dict[str, Any]:
    settings, images = session.settings, Images(session, chart)
    answers = [
        explained(a, images, PAPER, settings.conventional_units) for a in assess(session, chart, images)
    ]
    lesions = _latest_lesions(chart)
    is_dated = len({chart.series_of(lesion).date for lesion in lesions}) > 1
    key_images = [mark for mark in chart.marks if mark.kind is MarkKind.KEY_IMAGE]
    damaged = _damaged({*map(chart.series_of, lesions), *map(chart.series_of, key_images)}, images)
    return letterhead(settings) | {
        "about_the_model": ABOUT_THE_MODEL,
        "name": chart.patient.display_name,
        "identifiers": summary.identifiers(chart),
        "synthetic": chart.patient.synthetic,
        "clinical": summary.clinical_rows(chart),
        "pictures": _pictures(chart, [x for x in lesions if x.series_key not in damaged], images),
        "lesions": [
            _lesion(chart, lesion, images, lesion.series_key in damaged, is_dated) for lesion in lesions
        ],
        "burden": summary.burden_text(chart),
        "risks": [_risk(answer) for answer in answers if answer.card.lead],
        "not_applied": [
            (answer.refused_title, _reasons(answer)[0]) for answer in answers if not answer.card.lead
        ],
        "key_images": [
            _key_image(chart, mark, images) for mark in key_images if mark.series_key not in damaged
        ],
        "comment": comment.strip(),
    }


def _damaged(pictured: set[Series], images: Images) -> set[str]:
    """The keys of the series that cannot be read. They are left out, and the rest is still printed."""
    damaged = set()
    for series in pictured:
        try:
            images.volume(series)
        except Refusal:
            damaged.add(series.key)
    return damaged


def _logo(png_base64: str) -> str | None:
    """JSON carries text, so the picture travels inside an SVG of its own shape."""
    if not png_base64:
        return None
    from PIL import Image

    width, height = Image.open(io.BytesIO(base64.b64decode(png_base64))).size
    size = f'width="{width}" height="{height}"'
    image = f'<image {size} href="data:image/png;base64,{png_base64}"/>'
    return f'<svg xmlns="http://www.w3.org/2000/svg" {size}>{image}</svg>'


def _latest_lesions(chart: Chart) -> list[Lesion]:
    """Those of the newest assessment: the primary first, then by size."""

    def day(lesion: Lesion) -> date:
        return chart.series_of(lesion).date or date.min

    newest = max(recist.assessments(chart), default=date.min)
    found = (lesion.as_found() for lesion in chart.lesions if day(lesion) >= newest)
    return sorted(found, key=lambda x: (x.role is not Role.PRIMARY, -(x.size.volume_ml if x.size else 0)))


def _lesion(chart: Chart, lesion: Lesion, images: Images, is_damaged: bool, is_dated: bool) -> dict[str, Any]:
    series, size = chart.series_of(lesion), lesion.size
    diagnosis = chart.choice("diagnosis") or "lung"
    # A first lesion, outlined before the diagnosis was typed, was taken for the primary of a lung cancer.
    is_presumed = (
        lesion.role is Role.PRIMARY and lesion.organ is Organ.LUNG and not diagnosis.startswith("lung")
    )
    is_plain_role = lesion.role is Role.OTHER or diagnosis == "lung-nodule" or is_presumed
    roles = [] if is_plain_role else [str(lesion.role)]
    roles += [] if lesion.category is Category.NOT_FOLLOWED else [str(lesion.category)]
    details = [_scan_name(series) if is_dated else "", summary.change_text(chart, lesion)]
    if size:
        density = f"Mean {lesion.mean_hu:.0f} HU. ".replace("-", "−") if series.usable else ""
        details.insert(0, f"{density}Outline: {lesion.provenance.lower()}.")
        if is_damaged:
            details.append("The stored scan is damaged and cannot be shown. Restore it from a backup.")
        elif series.gaps and crosses_gap(images.mask(lesion), series):
            details.append("Slices are missing through this lesion, so its size is uncertain.")
    across = f"{size.long_axis_mm:.0f} mm across at its widest" if size else ""
    scan = f"your scan of {series.date.day} {series.date:%B %Y}" if series.date else "your scan"
    return {
        "name": lesion.name,
        "site": ", ".join([lesion.site, *roles]),
        "size": summary.size_text(lesion),
        "details": list(filter(None, details)),
        "in_plain_words": f"On {scan}, an area in your {lesion.site.lower()} measures {across}."
        if size and lesion.organ is not Organ.OTHER
        else "",
    }


def _outlines(chart: Chart, series: Series, images: Images) -> list[Any]:
    return [
        (lesion, images.mask(lesion))
        for lesion in map(Lesion.as_found, chart.lesions)
        if lesion.series_key == series.key and lesion.size
    ]


def _scan_name(series: Series) -> str:
    return f"{series.modality} of {series.date}" if series.date else f"Undated {series.modality}"


def _pictures(chart: Chart, lesions: list[Lesion], images: Images) -> list[dict[str, str]]:
    """The main lesion where it is widest: in the whole slice, and close up with its axes."""
    lesion = next((lesion for lesion in lesions if lesion.size), None)
    if lesion is None or lesion.size is None:
        return []
    series, axes = chart.series_of(lesion), (lesion.size.long_axis_lps, lesion.size.short_axis_lps)
    x, y, z = np.mean(axes[0], axis=0).tolist()
    window = PRESETS["Lung" if lesion.organ is Organ.LUNG else "Soft tissue"]
    whole = Shot(images.volume(series), (x, y, z), window, outlines=_outlines(chart, series, images))
    close = replace(whole, field_mm=close_up_mm(lesion), lines=axes)
    return [
        {"svg": picture(whole), "caption": f"{_scan_name(series)}, axial"},
        {"svg": picture(close), "caption": f"{lesion.name}, long and short axes"},
    ]


def _key_image(chart: Chart, mark: Mark, images: Images) -> dict[str, str]:
    series = chart.series_of(mark)
    volume, plane = images.volume(series), PLANES[mark.axis]

    def slice_of(other: Mark) -> tuple[str, int, int]:
        return other.series_key, other.axis, round(volume.grid.to_index(other.points[0])[other.axis])

    lengths = [
        m for m in chart.marks if m.kind in (MarkKind.RULER, MarkKind.CROSS) and slice_of(m) == slice_of(mark)
    ]
    shot = Shot(
        volume,
        mark.points[0],
        Window(*mark.window or PRESETS["Soft tissue"]),
        plane,
        outlines=_outlines(chart, series, images),
        lines=[ends for m in lengths for ends in zip(m.points[::2], m.points[1::2], strict=True)],
    )
    readings = [marks.reading(length, volume) for length in lengths]
    return {"svg": picture(shot), "caption": ", ".join([_scan_name(series), plane.name.lower(), *readings])}


def _reasons(answer: Explained) -> list[str]:
    return [reason.message for reason in answer.assessment.result.reasons]


def _area_in_plain_words(lesion: Lesion | None) -> str:
    if not (lesion and lesion.size):
        return ""
    where = "" if lesion.organ is Organ.OTHER else f" in your {lesion.site.lower()}"
    return f"This is for the {lesion.size.long_axis_mm:.0f} mm area{where}."


def _risk(answer: Explained) -> dict[str, Any]:
    card, manifest, result = answer.card, answer.assessment.question.pack.manifest, answer.assessment.result
    assert card.lead
    fingerprint = answer.assessment.question.pack.fingerprint
    build = f"{manifest.name} {manifest.version} ({fingerprint}), run on {result.device}."
    may_not_apply = any(reason.code in _MAY_NOT_APPLY for reason in result.reasons)
    return vars(card) | {
        "lead": None,
        "figure": card.lead.figure,
        "source": card.lead.source,
        "sentence": card.lead.sentence,
        "subject": answer.subject,
        "area": _area_in_plain_words(answer.assessment.question.lesion),
        "warnings": _reasons(answer),
        "trust": _ASK_YOUR_DOCTOR if may_not_apply else _TRUST_IN_PLAIN_WORDS[card.grade],
        "facts": [*card.facts, ("Model", build)],
        "icons": answer.icons,
        "contributions": answer.contributions,
        "curve": answer.curve,
        "heat": answer.heat and {"svg": answer.heat, "caption": HEAT_CAPTION},
    }
