"""Variants as laboratories write them, and what an EGFR variant means for treatment."""

import re
import unicodedata
from enum import StrEnum

from oncodesk.clinical.tables import load_table, spelling_key
from oncodesk.records.clinical import Variant
from oncodesk.records.problems import Refusal

_ONE_LETTER = {
    "ala": "A", "arg": "R", "asn": "N", "asp": "D", "cys": "C", "gln": "Q", "glu": "E", "gly": "G",
    "his": "H", "ile": "I", "leu": "L", "lys": "K", "met": "M", "phe": "F", "pro": "P", "ser": "S",
    "thr": "T", "trp": "W", "tyr": "Y", "val": "V", "ter": "*",
}  # fmt: skip
_EDITS = re.compile("(delins|del|ins|dup|fs|ext)", re.I)
_PROTEIN = re.compile(
    r"[A-Z*](\d+)(?:[_-][A-Z*]?(\d+))?(delins|del|ins|dup|fs)?[A-Z*=?\d]*(?:(?:fs|ext)[-*?\d]*)?"
)
_CODING_DELETION = re.compile(r"c\.(\d+)_(\d+)del(?:ins([ACGT]+))?")
_STRUCTURAL = {"amplification", "deletion", "fusion", "rearrangement", "splice"}


class EgfrClass(StrEnum):
    COMMON = "common"
    UNCOMMON = "uncommon"
    EXON_20_INSERTION = "exon-20-insertion"
    RESISTANCE = "resistance"
    UNKNOWN = "unknown"

    @property
    def label(self) -> str:
        return {
            "common": "Common sensitising",
            "uncommon": "Uncommon sensitising",
            "exon-20-insertion": "Exon 20 insertion",
            "resistance": "Resistance",
            "unknown": "Unknown significance",
        }[self]


SENSITISING = (EgfrClass.COMMON, EgfrClass.UNCOMMON)
INSENSITIVE = (EgfrClass.EXON_20_INSERTION, EgfrClass.RESISTANCE)


def parse_gene(text: str) -> str:
    gene = unicodedata.normalize("NFKC", text).strip(" .").upper()
    if not re.fullmatch(r"[A-Z][A-Z\d-]{1,19}", gene):
        raise Refusal(f"“{text}” is not a gene symbol. Write it as in EGFR or TP53.")
    return gene


def parse_change(gene: str, text: str) -> str:
    """One spelling for `L858R`, `p.Leu858Arg` and, in EGFR, `c.2573T>G`."""
    table = load_table("egfr_variants")
    if gene == "EGFR":
        for name, spellings in table["spellings"].items():
            if spelling_key(text) in map(spelling_key, [name, *spellings]):
                return name
    change = re.sub(r"[\s()]|^\S+:(?=[cp]\.)", "", unicodedata.normalize("NFKC", text)).rstrip(".")
    if change.lower() in _STRUCTURAL:
        return change.lower()
    if re.match(r"c\.[-*]?\d", change, re.I):
        coding = re.sub(r"del[ACGT]+", "del", "c." + _cased(change[2:]))
        return table["coding_changes"].get(coding, coding) if gene == "EGFR" else coding
    protein = _cased(_one_letter(re.sub(r"^p\.", "", change, flags=re.I)))
    match = _PROTEIN.fullmatch(protein)
    if not match or protein[1:].isdigit():
        raise Refusal(
            f"“{text}” is not a variant that OncoDesk can read. "
            "Write it as in L858R, p.Leu858Arg, c.2573T>G or Ex19del."
        )
    return protein


def _cased(change: str) -> str:
    parts = _EDITS.split(change)
    return "".join(part.lower() if index % 2 else part.upper() for index, part in enumerate(parts))


def _one_letter(change: str) -> str:
    if change[:3].lower() not in _ONE_LETTER:
        return change
    return re.sub("|".join(_ONE_LETTER), lambda found: _ONE_LETTER[found[0].lower()], change, flags=re.I)


def egfr_class(variant: Variant) -> EgfrClass | None:
    """None for a variant in another gene."""
    if variant.gene != "EGFR":
        return None
    classes = load_table("egfr_variants")["classes"]
    known = {change: EgfrClass(name) for name in classes for change in classes[name]}
    return known.get(variant.change) or known.get(_family(variant.change), EgfrClass.UNKNOWN)


def _family(change: str) -> str:
    """In-frame deletions and insertions are classed by their exon; any other change is its own family."""
    exons = load_table("egfr_variants")["exons"]
    if deletion := _CODING_DELETION.fullmatch(change):
        first, last = int(deletion[1]), int(deletion[2])
        bases = len(deletion[3] or "") - (last - first + 1)
        codon, growth = (first + 2) // 3, 0 if bases % 3 else bases // 3
    elif (protein := _PROTEIN.fullmatch(change)) and protein[3] and not re.search(r"fs|\*", change):
        codon = int(protein[1])
        span, added = int(protein[2] or codon) - codon + 1, len(change) - protein.end(3)
        growth = {"del": -span, "delins": added - span, "ins": 1, "dup": span}[protein[3]]
    else:
        return change
    if growth < 0 and exons["19"][0] <= codon <= exons["19"][1]:
        return "Ex19del"
    if growth > 0 and exons["20"][0] <= codon <= exons["20"][1]:
        return "Ex20ins"
    return change
