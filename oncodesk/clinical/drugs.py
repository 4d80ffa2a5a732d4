"""Drug names and classes."""

import difflib
import re
from functools import cache

from oncodesk.clinical.tables import load_table, spelling_key
from oncodesk.records.problems import Refusal

_LIKELY_TYPO = 0.87
_DOSE_OR_SALT = re.compile(
    r"\s\(?\d[\d.,]*\s*(?:mg|g|gy)\b(?:/\w+)*\)?(?:\s(?:daily|od|qd|bd|bid|q\dw)\b)?"
    r"|\s(?:hydrochloride|hcl|mes[iy]late|(?:di)?maleate|disodium)\b",
    re.I,
)


@cache
def drug_classes() -> dict[str, str]:
    return {drug: group for group, drugs in load_table("drugs").items() for drug in drugs}


@cache
def _by_spelling() -> dict[str, str]:
    groups = load_table("drugs").values()
    return {spelling_key(text): drug for drugs in groups for drug in drugs for text in (drug, *drugs[drug])}


def parse_drugs(text: str) -> tuple[str, ...]:
    """`Keytruda + carboplatin` as generic names."""
    parts = re.split(r"[+,;/&]|\s(?:and|with|plus)\s", _DOSE_OR_SALT.sub("", text), flags=re.I)
    names = [name for part in parts if part.strip() for name in _names_in(part.strip())]
    if not names:
        raise Refusal("A treatment needs at least one drug.")
    return tuple(dict.fromkeys(map(_generic_name, names)))


def _names_in(part: str) -> list[str]:
    """`carboplatin-pemetrexed` is two drugs; `nab-paclitaxel` and `trastuzumab deruxtecan` are one each."""
    words = re.findall(r"\w+", part)
    return words if words and all(spelling_key(word) in _by_spelling() for word in words) else [part]


def _generic_name(name: str) -> str:
    known = _by_spelling()
    if drug := known.get(spelling_key(name)):
        return drug
    if close := difflib.get_close_matches(spelling_key(name), known, n=1, cutoff=_LIKELY_TYPO):
        raise Refusal(f"“{name}” is not a drug that OncoDesk knows. Did you mean {known[close[0]]}?")
    return name
