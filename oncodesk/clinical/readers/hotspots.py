"""EGFR's treatment-relevant variants, from their place in the genome alone."""

from oncodesk.clinical.tables import load_table

_ACCESSIONS = {"GRCh37": "nc_000007.13", "GRCh38": "nc_000007.14"}
"""RefSeq's names for chromosome 7."""
BUILDS = tuple(_ACCESSIONS)
_SHIFTED_BASES = 6
"""An insertion at the start of exon 20 lies this far into the intron once it is left-aligned."""
_FQEA, _FQEA_PLACES = "TCCAGGAAGCCT", range(2279, 2292)
"""The sensitising insertion repeats the bases beside it, so a caller may put it anywhere along them."""


def coding_position(build: str, chromosome: str, position: int, margin: int = 0) -> tuple[str, int] | None:
    """The exon and the place in the coding sequence, within exons 18 to 21."""
    if chromosome.lower().removeprefix("chr") not in ("7", _ACCESSIONS[build]):
        return None
    for exon, place in load_table("egfr_variants")["genome"].items():
        if -margin <= position - place[build] < place["bases"]:
            return exon, place["coding"] + position - place[build]
    return None


def hotspot(build: str, chromosome: str, position: int, reference: str, allele: str) -> str | None:
    """EGFR lies on the forward strand, so the genome's bases are the transcript's."""
    start = _shared_bases(reference, allele)
    end = _shared_bases(reference[start:][::-1], allele[start:][::-1])
    removed, added = reference[start : len(reference) - end], allele[start : len(allele) - end]
    growth = len(added) - len(removed)
    found = coding_position(build, chromosome, position + start, _SHIFTED_BASES if growth > 0 else 0)
    if not found or not set(added) <= set("ACGT"):
        return None
    exon, first = found
    span = f"c.{first}_{first + len(removed) - 1}del" + (f"ins{added}" if added else "")
    coding = f"c.{first}{removed}>{added}" if len(removed) == len(added) == 1 else span
    if named := load_table("egfr_variants")["coding_changes"].get(coding):
        return named
    if not removed and first in _FQEA_PLACES and added == (_FQEA * 2)[first - _FQEA_PLACES.start :][:12]:
        return "A763_Y764insFQEA"
    stays_inside = coding_position(build, chromosome, position + start + len(removed) - 1)
    if growth % 3 == 0 and growth < 0 and exon == "19" and stays_inside:
        return "Ex19del"
    return "Ex20ins" if growth % 3 == 0 and growth > 0 and exon == "20" else None


def _shared_bases(one: str, other: str) -> int:
    shorter = min(len(one), len(other))
    return next((index for index in range(shorter) if one[index] != other[index]), shorter)
