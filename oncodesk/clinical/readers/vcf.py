"""Variant call files: the tumour's calls that passed their filters."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace

from oncodesk.clinical.readers.annotations import SILENT, annotation_of, layouts
from oncodesk.clinical.readers.delivery import Delivery, SentVariant, Subject, as_text
from oncodesk.clinical.readers.hotspots import BUILDS, coding_position, hotspot
from oncodesk.records.problems import Refusal

MOST_CALLS = 200_000
UNANNOTATED = "It is unannotated."
_FIXED_COLUMNS = 8
_PASSED = ("PASS", ".", "")
_BUILD_SIGNS = {
    "GRCh37": r"grch37|hg19|\bb37\b|hs37|v37|assembly19|length=(159138663|249250621)\b",
    "GRCh38": r"grch38|hg38|hs38|assembly38|length=(159345973|248956422)\b",
}
_TUMOUR = re.compile(r"tumou?r|[-_.]t\d*$", re.I)
_NORMAL = re.compile(r"normal|germline|control|[-_.]n\d*$", re.I)


def read(name: str, content: bytes) -> Delivery:
    lines = [line.strip() for line in as_text(name, content).splitlines()]
    start = next((n for n, line in enumerate(lines) if line.upper().startswith("#CHROM\t")), None)
    if start is None:
        raise Refusal(f"{name} is not a VCF: it has no tab-separated #CHROM line.")
    calls = _Calls(name, lines[:start], lines[start].split("\t"))
    variants: list[SentVariant] = []
    for number, line in enumerate(lines[start + 1 :], start + 2):
        try:
            variants += calls.of(line.split("\t")) if line and line[0] != "#" else []
        except (ValueError, IndexError) as error:
            raise Refusal(f"Line {number} of {name} is damaged or cut short.") from error
        if len(variants) > MOST_CALLS:
            raise Refusal(f"{name} has more than {MOST_CALLS:,} calls. Ask for the filtered somatic ones.")
    return Delivery(variants=variants, remarks=calls.remarks())


class _Calls:
    def __init__(self, name: str, header: list[str], columns: list[str]) -> None:
        self._width = len(columns)
        self._layouts = layouts(header)
        self._samples = _tumour_samples(name, header, columns[_FIXED_COLUMNS + 1 :])
        about = "\n".join(
            line for line in header if line.startswith(("##reference", "##contig", "##assembly"))
        )
        self._builds = [build for build in BUILDS if re.search(_BUILD_SIGNS[build], about, re.I)] or BUILDS
        self._failed: Counter[str] = Counter()
        self._absent = self._unannotated = self._in_egfr = self._hotspots = 0

    def of(self, cells: list[str]) -> Iterator[SentVariant]:
        if len(cells) != self._width:
            raise ValueError
        chromosome, position, _, reference, others, _, filters, info_text = cells[:_FIXED_COLUMNS]
        info = dict(item.partition("=")[::2] for item in info_text.split(";"))
        # VarScan passes inherited variants too, and marks the somatic ones with SS=2.
        failure = "not somatic" if info.get("SS") in ("0", "1", "3") else ""
        if failure := failure if filters.upper() in _PASSED else filters:
            self._failed[failure] += 1
            return
        alleles = [reference.upper(), *others.upper().split(",")]
        is_anywhere = others == "."
        for index, allele in enumerate(alleles[1:], 1):
            if allele in (".", "*", "<NON_REF>", "<*>"):
                continue
            for sample, column in self._samples.items():
                fields = (
                    dict(zip(cells[8].split(":"), cells[column].split(":"), strict=False)) if column else {}
                )
                fraction = allele_fraction(fields, info, alleles, index)
                if not _is_carried(fields.get("GT", ""), index, fraction):
                    continue
                is_anywhere = True
                if (own_filters := fields.get("FT", "")).upper() not in _PASSED:
                    self._failed[own_filters] += 1
                    continue
                sent = SentVariant(
                    subject=Subject(sample=sample),
                    where=f"{chromosome}:{position} {reference}>{allele}",
                    allele_fraction=fraction,
                )
                yield self._named(sent, chromosome, int(position), info, alleles, index)
        self._absent += not is_anywhere

    def _named(
        self,
        sent: SentVariant,
        chromosome: str,
        at: int,
        info: dict[str, str],
        alleles: list[str],
        index: int,
    ) -> SentVariant:
        annotation = annotation_of(info, self._layouts, alleles, index)
        if annotation and annotation.alters_protein and annotation.changes:
            return replace(sent, gene=annotation.gene, changes=annotation.changes)
        for build in self._builds:
            if change := hotspot(build, chromosome, at, alleles[0], alleles[index]):
                self._hotspots += 1
                return replace(sent, gene="EGFR", changes=(change,))
        if annotation and not annotation.alters_protein:
            return replace(sent, gene=annotation.gene, changes=annotation.changes, fault=SILENT)
        self._unannotated += 1
        self._in_egfr += any(coding_position(build, chromosome, at) for build in self._builds)
        return replace(sent, fault=UNANNOTATED)

    def remarks(self) -> list[str]:
        filters = ", ".join(f"{name} {count:,}" for name, count in self._failed.most_common(6))
        said = [
            (self._failed, f"Calls that failed a filter are left out: {filters}."),
            (self._absent, f"Calls that passed, but are not in the tumour's column: {self._absent:,}."),
            (len(self._samples) > 1, "The file does not say which sample is the tumour. Import only that."),
            (self._unannotated, f"Unannotated calls, which cannot be stored: {self._unannotated:,}."),
            (self._unannotated, "Only EGFR hotspots are recognised without annotation."),
            (self._in_egfr, f"Others in EGFR exons 18 to 21: {self._in_egfr}. Read the laboratory's report."),
            (self._hotspots and len(self._builds) > 1, "The genome build is not stated; both were tried."),
        ]
        return [remark for applies, remark in said if applies]


def _tumour_samples(name: str, header: list[str], samples: list[str]) -> dict[str, int]:
    """The column of each sample that may be the tumour; 0 where the file has none."""
    text = "\n".join(header)
    tumours = re.findall(r"^##(?:tumor_sample=|PEDIGREE=<Derived=)([^,>\n]+)", text, re.M)
    normals = re.findall(r"^##(?:normal_sample=|PEDIGREE=<.*Original=)([^,>\n]+)", text, re.M)
    possible = [sample for sample in samples if sample not in normals and not _NORMAL.search(sample)]
    chosen = [s for s in samples if s in tumours] or [s for s in possible if _TUMOUR.search(s)] or possible
    if samples and not chosen:
        raise Refusal(f"{name} has only the normal sample ({', '.join(samples)}), not the tumour.")
    return {sample: _FIXED_COLUMNS + 1 + samples.index(sample) for sample in chosen} or {"": 0}


def _is_carried(genotype: str, index: int, fraction: float | None) -> bool:
    called = re.findall(r"\d+", genotype)
    if called:
        return str(index) in called and fraction != 0
    return bool(fraction) if genotype else fraction != 0


def allele_fraction(
    fields: dict[str, str], info: dict[str, str], alleles: list[str], index: int
) -> float | None:
    """As the caller stated it, or else from its read counts."""
    # Beside a genotype, INFO/AF is a share of chromosomes or of a population, not of reads.
    stated = [fields.get(key) for key in ("AF", "FA", "VAF", "VF", "FREQ")]
    for text in (*stated, info.get("TVAF"), None if fields else info.get("AF")):
        values = _numbers(text)
        if (
            len(values) in (len(alleles) - 1, len(alleles))
            and (value := values[index - len(alleles)]) is not None
        ):
            return value / 100 if "%" in (text or "") else value
    supporting, depth = _reads(fields, alleles, index)
    return supporting / depth if supporting is not None and depth else None


def _reads(fields: dict[str, str], alleles: list[str], index: int) -> tuple[float | None, float | None]:
    """Those with this allele, and all."""

    def counts(*keys: str) -> list[float | None]:
        return [number for key in keys for number in _numbers(fields.get(key))]

    def first_tier(key: str) -> float:
        return next(iter(counts(key)), 0) or 0

    if "TIR" in fields:  # Strelka, insertions and deletions
        return first_tier("TIR"), first_tier("TIR") + first_tier("TAR")
    if f"{alleles[index]}U" in fields:  # Strelka, substitutions
        supporting = first_tier(f"{alleles[index]}U")
        return supporting, supporting + first_tier(f"{alleles[0]}U")
    for each in (counts("RD", "AD"), counts("AD"), counts("RO", "AO")):  # VarScan, GATK, FreeBayes
        if len(each) == len(alleles):
            return each[index], first_tier("DP") if None in each else sum(filter(None, each))
    if len(strands := counts("DP4")) == 4 and len(alleles) == 2:  # SomaticSniper
        return sum(filter(None, strands[2:])), sum(filter(None, strands))
    return None, None


def _numbers(text: str | None) -> list[float | None]:
    if text and text.count("%") == 1:
        text = text.replace(",", ".")  # VarScan writes its one percentage in the computer's language
    return (
        [None if part in (".", "") else float(part.rstrip("%")) for part in text.split(",")] if text else []
    )
