"""Which of OncoDesk's tests a laboratory means."""

import re
from functools import cache

from oncodesk.clinical.fields import find_field, lab_tests
from oncodesk.clinical.numbers import unit_key
from oncodesk.clinical.tables import spelling_key

EGFR_GENE = "egfr-gene"
_GENE_NAMES = {"egfrresult", "egfrstatus", "egfrvariant", "egfrmutation", "egfrgene", "egfrmutationstatus"}
_KIDNEY_NAMES = re.compile(r"e?gfr(ckdepi|mdrd|cr)\d*")
_BLOOD = re.compile(r"blood|serum|plasma|\b(a?ser|seru|bld[acv]?|plas|wb|ppp|edta)\b|^$", re.I)
_OTHER_FLUID = re.compile(
    r"(?<!p)urin[ae]|fluid(?! balance)|(?<![gm]-)csf|pleura|ascit|periton|marrow(?! transplant)", re.I
)
_SERUM_AND_URINE = re.compile(r"(serum|plasma)\W+(and\W+)?urine|urine\s*(and|[/&+,])\s*(serum|plasma)", re.I)


@cache
def _by_loinc() -> dict[str, str]:
    return {code: test.name for test in lab_tests().values() for code in test.loinc}


def _by_name(name: str) -> str | None:
    key, field = spelling_key(name), find_field(name)
    if key in _GENE_NAMES:
        return EGFR_GENE
    if _KIDNEY_NAMES.fullmatch(key):
        return "gfr"
    if not field and (both := re.fullmatch(r"(.+)\((.+)\)", name)):  # as in “Haemoglobin (Hb)”
        return _by_name(both[1]) if _by_name(both[1]) == _by_name(both[2]) else None
    return field.name if field and field.name in lab_tests() else None


def is_egfr(name: str) -> bool:
    """The gene, or kidney function?"""
    return spelling_key(name) == "egfr"


def is_test_name(name: str) -> bool:
    return is_egfr(name) or _by_name(name) is not None


def other_fluid(*names: str) -> str:
    """Where no specimen is stated, the name of the order may still show that it is not blood."""
    return next(filter(_OTHER_FLUID.search, names), "")


@cache
def is_unit(text: str) -> bool:
    units = (unit for test in lab_tests().values() for unit in (test.unit, *test.units))
    return bool(re.search(r"[/%]", text)) or unit_key(text) in map(unit_key, units)


def is_blood(specimen: str) -> bool:
    """As is taken for granted where none is named."""
    return bool(_BLOOD.search(specimen)) and not _OTHER_FLUID.search(specimen)


def match_test(name: str, code: str, is_loinc: bool, unit: str, specimen: str) -> str | None:
    """None where someone has to say."""
    if coded := _by_loinc().get(code):
        # Laboratories run a drained fluid under the code for serum. Of a paired order, the code tells.
        is_other = _OTHER_FLUID.search(_SERUM_AND_URINE.sub("", specimen))
        return None if is_other and not coded.startswith("urine") else coded
    if is_egfr(name):
        return "gfr" if unit_key(unit).startswith("ml/min") else None
    test = _by_name(name)
    if test == EGFR_GENE:
        return test
    if test and not is_blood(specimen) and not test.startswith("urine"):
        return None
    # Another LOINC code may be the same substance in urine. Only blood is counted in billions a litre.
    return test if not is_loinc or unit_key(unit).startswith(("109", "1012")) else None
