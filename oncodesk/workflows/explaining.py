"""An assessment with its words and pictures, as the Risk tab and the report both show it."""

from dataclasses import dataclass

from oncodesk.imaging.display import PRESETS
from oncodesk.imaging.volume import Volume
from oncodesk.records.chart import Chart
from oncodesk.records.problems import Refusal
from oncodesk.report import figures, summary
from oncodesk.report.cards import Card, card_for
from oncodesk.report.drawing import Ink
from oncodesk.report.key_image import Shot, close_up_mm, picture
from oncodesk.store.vault import Damaged
from oncodesk.workflows.assessing import Assessment, Images, Question, questions
from oncodesk.workflows.session import Session


@dataclass(frozen=True)
class Explained:
    """The pictures are SVG; a refusal has none."""

    assessment: Assessment
    card: Card
    subject: str
    icons: str | None = None
    contributions: str | None = None
    curve: str | None = None
    heat: str | None = None

    @property
    def refused_title(self) -> str:
        """One lesion may get a figure, and another none."""
        lesion = self.assessment.question.lesion
        return f"{self.card.title} ({lesion.name}, {lesion.site.lower()})" if lesion else self.card.title


def explained(assessment: Assessment, images: Images, ink: Ink, conventional_units: bool) -> Explained:
    question, result = assessment.question, assessment.result
    card = card_for(question.pack.manifest, result, conventional_units)
    if card.lead is None:
        return Explained(assessment, card, subject_of(question))
    return Explained(
        assessment,
        card,
        subject_of(question),
        icons=figures.hundred_icons(card.lead.probability, ink),
        contributions=figures.contributions(result, ink, conventional_units),
        curve=figures.risk_curve(result.curve, ink) if result.curve else None,
        heat=_heat_picture(question, images),
    )


def subject_of(question: Question) -> str:
    """Which treatment or lesion the answer is about."""
    parts = [summary.treatment_text(question.treatment)] if question.treatment else []
    if question.lesion and question.series:
        scan = f"CT of {question.series.date}" if question.series.date else "undated CT"
        parts.append(f"{question.lesion.name}, {question.lesion.site.lower()}, on the {scan}")
    return f"For {'; '.join(parts)}" if parts else ""


def lesion_heat(session: Session, chart: Chart, lesion_key: str | None) -> Volume:
    """For the viewer: the first heat map that a pack gives for this lesion."""
    images = Images(session, chart)
    for question in questions(session, chart):
        if question.lesion and question.lesion.key == lesion_key and (heat := _heat(question, images)):
            return heat
    raise Refusal(
        "There is a heat map only for a selected lesion that an image model scores. See the Risk tab."
    )


def _heat(question: Question, images: Images) -> Volume | None:
    from oncodesk.workflows.heat_maps import heat_map

    try:
        return heat_map(question.pack, images.case(question))
    except Damaged:  # a stored answer outlives its image
        return None


def _heat_picture(question: Question, images: Images) -> str | None:
    lesion, series = question.lesion, question.series
    if not (lesion and lesion.size and series) or (heat := _heat(question, images)) is None:
        return None
    centre, outlines = lesion.size.centroid_lps, [(lesion, images.mask(lesion))]
    shot = Shot(
        images.volume(series),
        centre,
        PRESETS["Lung"],
        field_mm=close_up_mm(lesion),
        outlines=outlines,
        heat=heat,
    )
    return picture(shot)
