"""A lesion in DICOM's codes and words: as a segment, a region of interest and a group of measurements."""

import highdicom as hd
from pydicom import Dataset
from pydicom.sr.codedict import codes
from pydicom.sr.coding import Code

from oncodesk import __version__
from oncodesk.dicom.derived import uid_of
from oncodesk.dicom.elements import item
from oncodesk.records.imaging import Lesion, Organ, Origin, Side

_LESION = Code("52988006", "SCT", "Lesion")
_ABNORMAL = Code("49755003", "SCT", "Morphologically Abnormal Structure")
_SIDES = {Side.LEFT: Code("7771000", "SCT", "Left"), Side.RIGHT: Code("24028007", "SCT", "Right")}
_ORGANS = {
    Organ.LUNG: Code("39607008", "SCT", "Lung"),
    Organ.NODE: Code("59441001", "SCT", "Lymph node"),
    Organ.LIVER: Code("10200004", "SCT", "Liver"),
    Organ.ADRENAL: Code("23451007", "SCT", "Adrenal gland"),
    Organ.STOMACH: Code("69695003", "SCT", "Stomach"),
    Organ.BONE: Code("272673000", "SCT", "Bone"),
    Organ.BRAIN: Code("12738006", "SCT", "Brain"),
}
_MILLIMETRE = Code("mm", "UCUM", "millimeter")


def as_segment(number: int, lesion: Lesion) -> hd.seg.SegmentDescription:
    network = hd.AlgorithmIdentificationSequence("OncoDesk", codes.DCM.ArtificialIntelligence, __version__)
    segment = hd.seg.SegmentDescription(
        segment_number=number,
        segment_label=_label(lesion),
        segmented_property_category=_ABNORMAL,
        segmented_property_type=_LESION,
        algorithm_type=_algorithm(lesion),
        algorithm_identification=network if lesion.origin is Origin.AUTOMATIC else None,
        tracking_uid=uid_of(lesion.track),
        tracking_id=_label(lesion),
        anatomic_regions=[_ORGANS[lesion.organ]] if lesion.organ in _ORGANS else None,
    )
    segment.SegmentDescription = _description(lesion)
    return segment


def as_roi(number: int, lesion: Lesion, frame_of_reference: str) -> Dataset:
    return item(
        ROINumber=number,
        ReferencedFrameOfReferenceUID=frame_of_reference,
        ROIName=_label(lesion),
        ROIDescription=_description(lesion),
        ROIGenerationAlgorithm=_algorithm(lesion),
    )


def as_measurements(
    number: int, lesion: Lesion, segmentation: Dataset, image: Dataset
) -> hd.sr.VolumetricROIMeasurementsAndQualitativeEvaluations:
    source, organ = hd.sr.SourceSeriesForSegmentation(image.SeriesInstanceUID), _ORGANS.get(lesion.organ)
    return hd.sr.VolumetricROIMeasurementsAndQualitativeEvaluations(
        tracking_identifier=hd.sr.TrackingIdentifier(uid_of(lesion.track), _label(lesion)),
        referenced_segment=hd.sr.ReferencedSegment(
            segmentation.SOPClassUID, segmentation.SOPInstanceUID, number, source_series=source
        ),
        finding_type=_LESION,
        finding_sites=[hd.sr.FindingSite(organ, _SIDES.get(lesion.side))] if organ else None,
        measurements=_sizes(lesion, image.Modality),
    )


def _sizes(lesion: Lesion, modality: str) -> list[hd.sr.Measurement]:
    size = lesion.size
    assert size
    measured = [
        (Code("118565006", "SCT", "Volume"), size.volume_ml, Code("mL", "UCUM", "milliliter")),
        (Code("103339001", "SCT", "Long axis"), size.long_axis_mm, _MILLIMETRE),
        (Code("103340004", "SCT", "Short axis"), size.short_axis_mm, _MILLIMETRE),
    ]
    sizes = [hd.sr.Measurement(name, round(value, 4), unit) for name, value, unit in measured]
    if modality == "CT" and lesion.mean_hu is not None:
        unit, mean = Code("[hnsf'U]", "UCUM", "Hounsfield unit"), Code("373098007", "SCT", "Mean")
        density = round(lesion.mean_hu, 1)
        sizes.append(hd.sr.Measurement(codes.DCM.AttenuationCoefficient, density, unit, derivation=mean))
    return sizes


def _label(lesion: Lesion) -> str:
    """A backslash would split the name into two values."""
    return lesion.name.replace("\\", "/")


def _description(lesion: Lesion) -> str:
    return f"{lesion.site}, {lesion.role}. {lesion.provenance}."


def _algorithm(lesion: Lesion) -> str:
    return "SEMIAUTOMATIC" if lesion.origin is Origin.AUTOMATIC else "MANUAL"
