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
    "thr": "T", "trp": "W", "tyr": "Y", "val": "V", "ter": "*", "xaa": "X",
}  # fmt: skip
_EDITS = re.compile("(delins|del|ins|dup|fs|ext)", re.I)
_PROTEIN = re.compile(
    r"[A-Z*](\d+)(?:[_-][A-Z*]?(\d+))?(?:(delins|del|ins|dup|fs)[A-Z*?\d]*|[A-Z*=?]|(?=ext))"
    r"(?:(?:fs|ext)[-*X?\d]*)?"
)
_CODING = re.compile(r"c\.(\d+)_(\d+)(delins|del|ins|dup)([ACGT]*|\d+)")
_JOINED = re.compile(
    r"(?<=[cp]\.)[\s(]+|(?<=ins)\s+|\s*([_>])\s*|\s+(?=del|ins|dup|fs|[ACGT]>)|[\w.()]+:(?=[cp]\.)", re.I
)
"""Spaces within one change, and the name of its transcript."""
_DESCRIPTION = re.compile(r"\b(missense|deletion(?=.*\ddel)|insertion(?=.*\d(ins|dup)))\b", re.I)
"""Says no more than the change beside it, as in `Exon 19 deletion (E746_A750del)`."""
_LAST_SENSITISING_INSERTION = 2290
"""Up to this base, an insertion in exon 20 may be A763_Y764insFQEA."""
_STRUCTURAL = {"amplification", "deletion", "fusion", "rearrangement", "splice", "exon 14 skipping"}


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
    gene = unicodedata.normalize("NFKC", text).strip(" .").upper().replace("::", "-")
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
    plain = unicodedata.normalize("NFKC", text).strip(" .")
    plain = re.sub(rf"^(\w+(-+|::))?{re.escape(gene)}\s+", "", plain, flags=re.I)
    if plain.lower() in _STRUCTURAL:
        return plain.lower()
    # Every other word has to be the change itself: “T790M negative” and “L858R T790M” are not one variant.
    plain = _JOINED.sub(r"\1", re.sub(r"\bexon\s*\d+\b", "", _DESCRIPTION.sub("", plain), flags=re.I))
    words = re.findall(r"[^\s(),;]+", plain)
    codings = {_coding(word) for word in words if re.match(r"c\.[-*]?\d", word, re.I)}
    proteins = {_protein(word) for word in words if not re.match(r"c\.[-*]?\d", word, re.I)}
    named = {table["coding_changes"].get(coding) for coding in codings if gene == "EGFR"} - {None}
    changes = proteins | named or codings
    if len(changes) != 1 or len(codings) > 1 or not all(map(_PROTEIN.fullmatch, proteins)):
        raise Refusal(
            f"“{text}” is not a variant that OncoDesk can read. "
            "Write one at a time, as in L858R, p.Leu858Arg, c.2573T>G or Ex19del."
        )
    return str(changes.pop())


def is_silent(text: str) -> bool:
    """As in `R213R` or `p.Arg213=`."""
    return bool(re.fullmatch(r"([A-Z])\d+(\1|=)", _protein(re.sub(r"[\s()]", "", text))))


def _coding(word: str) -> str:
    return "c." + _shortened(_cased(word[2:]))


def _protein(word: str) -> str:
    word = re.sub(r"^del(.+)", r"\1del", re.sub(r"^p\.", "", word, flags=re.I), flags=re.I)
    return _shortened(_cased(_one_letter(word)))


def _shortened(change: str) -> str:
    """Older reports spell out or count what is deleted, and write `E746_S752>V` for a delins."""
    change = re.sub(r"(_[A-Z]?\d+)[ACGT]*>", r"\1delins", change)
    return re.sub(r"(del|dup)(?:[A-Z]+|\d+)(?=ins|$)", r"\1", change)


def _cased(change: str) -> str:
    # Inserted residues can spell an edit: FS is phenylalanine and serine.
    edits, *inserted = re.split(r"(?<=(?i:ins))([A-Z]+)$", change)
    parts = _EDITS.split(edits)
    return "".join([*(part.lower() if n % 2 else part.upper() for n, part in enumerate(parts)), *inserted])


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
    if (coding := _CODING.fullmatch(change)) and (
        coding[3].startswith("del") or int(coding[1]) > _LAST_SENSITISING_INSERTION
    ):
        first, span = int(coding[1]), int(coding[2]) - int(coding[1]) + 1
        added = int(coding[4]) if coding[4].isdigit() else len(coding[4])
        bases = {"del": -span, "delins": added - span, "ins": added, "dup": span}[coding[3]]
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
