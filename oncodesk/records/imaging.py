"""Scans and what has been marked on them, without their voxels."""

from dataclasses import dataclass, field, replace
from datetime import date as Date
from enum import StrEnum

from oncodesk.records.patient import Record, new_key
from oncodesk.records.problems import Problem

Point = tuple[float, float, float]
"""Millimetres towards the patient's left, back and head."""

OUTLINE_MODALITIES = ("RTSTRUCT", "SEG")


@dataclass(frozen=True)
class Gap:
    """Missing slices: the space between two parallel planes, as distances along `normal`."""

    normal: Point
    start_mm: float
    end_mm: float


@dataclass(frozen=True, kw_only=True)
class Series(Record):
    uid: str
    """The DICOM UID; `UID/2` and so on for further stacks that shared it."""
    study_uid: str
    frame_of_reference: str
    modality: str
    description: str
    date: Date | None
    files: int
    shape_zyx: tuple[int, int, int] | None
    """None for a document or an outline, which have no image."""
    spacing_zyx_mm: tuple[float, float, float] | None
    """None where the scanner did not say where the image lies, so that it has no scale and no sides."""
    usable: bool
    """A CT that can feed a model."""
    problems: tuple[Problem, ...] = ()
    gaps: tuple[Gap, ...] = ()

    @property
    def images(self) -> int:
        return self.shape_zyx[0] if self.shape_zyx else 0

    @property
    def title(self) -> str:
        return f"{self.modality} {self.description}".strip()

    @property
    def preference(self) -> tuple[bool, Date, bool, int]:
        """Sorts the series best for outlining last: usable, newest, faultless, finest."""
        return self.usable, self.date or Date.min, not self.problems, self.images


@dataclass(frozen=True)
class Size:
    """The axes are the longest diameter in any axial slice, and the longest one at right angles to it."""

    volume_ml: float
    long_axis_mm: float
    short_axis_mm: float
    long_axis_lps: tuple[Point, Point]
    short_axis_lps: tuple[Point, Point]
    centroid_lps: Point


class Organ(StrEnum):
    LUNG = "lung"
    NODE = "lymph node"
    LIVER = "liver"
    ADRENAL = "adrenal"
    STOMACH = "stomach"
    BONE = "bone"
    BRAIN = "brain"
    OTHER = "other"


class Side(StrEnum):
    LEFT = "left"
    RIGHT = "right"
    UNSTATED = "unstated"

    def contradicts(self, other: "Side") -> bool:
        return {self, other} == {Side.LEFT, Side.RIGHT}


class Role(StrEnum):
    PRIMARY = "primary"
    NODULE = "undiagnosed"
    METASTASIS = "metastasis"
    OTHER = "other"


class Origin(StrEnum):
    DISC = "disc"
    AUTOMATIC = "automatic"
    DRAWN = "drawn"


class Category(StrEnum):
    """A lesion's part in RECIST."""

    TARGET = "target"
    NON_TARGET = "non-target"
    NEW = "new"
    NOT_FOLLOWED = "not followed"


class Finding(StrEnum):
    """What a follow-up scan shows of a lesion, where its outline cannot say."""

    PRESENT = "present"
    GONE = "gone"
    TOO_SMALL = "too small to measure"
    PROGRESSING = "unequivocal progression"


@dataclass(frozen=True, kw_only=True)
class Lesion(Record):
    series_key: str
    name: str
    colour: str
    origin: Origin
    accepted: bool
    """An automatic outline is marked as such until someone accepts it."""
    organ: Organ = Organ.LUNG
    side: Side = Side.UNSTATED
    role: Role = Role.PRIMARY
    size: Size | None = None
    """None while nothing is drawn."""
    mean_hu: float | None = None
    track: str = field(default_factory=new_key)
    """Shared by the outlines of one lesion on successive scans."""
    category: Category = Category.NOT_FOLLOWED
    finding: Finding = Finding.PRESENT

    def redrawn(self) -> "Lesion":
        """An outline that has been changed here is no longer the disc's."""
        return replace(self, origin=Origin.DRAWN) if self.origin is Origin.DISC else self

    def as_found(self) -> "Lesion":
        """An outline that is left on a lesion said to have gone is neither measured nor pictured."""
        return replace(self, size=None) if self.finding in (Finding.GONE, Finding.TOO_SMALL) else self

    @property
    def site(self) -> str:
        side = "" if self.side is Side.UNSTATED else self.side
        if self.organ is Organ.OTHER:
            return f"{side} side".capitalize() if side else "Site not stated"
        return f"{side} {self.organ}".strip().capitalize()

    @property
    def provenance(self) -> str:
        if self.origin is Origin.AUTOMATIC:
            return "Automatic, accepted" if self.accepted else "Automatic, not yet accepted"
        return "From the disc" if self.origin is Origin.DISC else "Drawn here"


class MarkKind(StrEnum):
    RULER = "ruler"
    CROSS = "cross"
    ELLIPSE = "ellipse"
    KEY_IMAGE = "key image"


@dataclass(frozen=True, kw_only=True)
class Mark(Record):
    """A measurement or a key image, in the plane through its points."""

    series_key: str
    kind: MarkKind
    axis: int
    """Across which axis of the upright volume it lies: 0 axial, 1 coronal, 2 sagittal."""
    points: tuple[Point, ...]
    """A ruler's two ends, a cross's four, an ellipse's opposite corners, or one point of a key image."""
    window: tuple[float, float] | None = None
    """A key image's width and level."""
