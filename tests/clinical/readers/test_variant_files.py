import csv
import gzip
import random
from contextlib import suppress

import pytest

from oncodesk.clinical.interpreting import interpret
from oncodesk.clinical.readers.formats import read_file, read_pasted
from oncodesk.clinical.readers.hotspots import hotspot
from oncodesk.clinical.variants import EgfrClass, egfr_class
from oncodesk.records.problems import Refusal
from tests.clinical.readers.samples import message, obx, reading, reasons, values, variants, vcf
from tests.clinical.test_spreadsheets import write_workbook

L858R = "7 55259515 . T G . PASS"
VEP = (
    '##INFO=<ID=CSQ,Number=.,Type=String,Description="VEP. Format: Allele|Consequence|SYMBOL|Feature|HGVSp">'
)


@pytest.mark.parametrize(
    "call",
    [
        ". GT:AD:AF 0/1:70,30:0.25",
        ". GT:AD:FA 0/1:70,30:0.25",
        ". GT:AD 0/1:75,25",
        ". GT:AD:DP 0/1:.,25:100",
        "SS=2 GT:RD:AD:FREQ 0/1:70:30:25,0%",
        ". GT:RD:AD 0/1:75:25",
        ". GT:RO:AO 0/1:75:25",
        ". GT:DP4 0/1:40,35,12,13",
        ". DP:AU:CU:GU:TU 100:0,0:0,0:25,40:75,90",
        "TVAF=0.25;AF=0.5 GT 0/1",
    ],
)
def test_each_callers_allele_fraction_is_understood(call):
    assert variants(reading(vcf(f"{L858R} {call}"))) == [("EGFR", "L858R", 0.25)]


def test_a_share_of_chromosomes_is_not_an_allele_fraction():
    assert variants(reading(vcf(f"{L858R} AF=0.5 GT 0/1"))) == [("EGFR", "L858R", None)]


@pytest.mark.parametrize(
    ("header", "samples"),
    [([], "NORMAL TUMOR"), ([], "S1-N S1"), (["##tumor_sample=B"], "A B"), (["##normal_sample=A"], "A B")],
)
def test_the_tumour_is_read_and_not_the_normal(header, samples):
    found = reading(vcf(f"{L858R} . GT:AD 0/1:99,1 0/1:75,25", header=header, samples=samples))
    assert variants(found) == [("EGFR", "L858R", 0.25)]


def test_samples_that_cannot_be_told_apart_stay_apart():
    text = vcf(f"{L858R} . GT:AD 0/1:99,1 0/1:75,25", samples="A B")
    assert [line.whose.sample for line in reading(text).lines] == ["A", "B"]
    assert "does not say which sample is the tumour" in read_pasted(text).remarks[0]
    with pytest.raises(Refusal, match="only the normal sample"):
        read_pasted(vcf(f"{L858R} . GT 0/1", samples="NORMAL"))


def test_hotspots_are_recognised_on_the_stated_build_and_the_rest_is_called_unannotated():
    text = vcf(
        "chr7 55174771 . AGGAATTAAGAGAAGC A . PASS . TAR:TIR 60,70:40,50",
        "chr7 55181378 . C A,T . PASS . GT:AD 0/2:90,0,10",
        "chr7 55191822 . T G . weak_evidence . GT:AD 0/1:99,1",
        "chr7 55191818 . G A . PASS . GT:AD 0/1:80,20",
        f"{L858R} . GT:AD 0/1:75,25",
        header=["##contig=<ID=chr7,length=159345973>"],
    )
    assert variants(reading(text)) == [("EGFR", "E746_A750del", 0.4), ("EGFR", "T790M", 0.1)]
    remarks = " ".join(read_pasted(text).remarks)
    for said in ("weak_evidence 1", "cannot be stored: 2", "exons 18 to 21: 1"):
        assert said in remarks


def test_hotspots_agree_with_the_annotation_of_real_samples(data):
    path = data / "formats/variants/msk-egfr.maf"
    rows = csv.DictReader(path.read_text().splitlines(), delimiter="\t")
    compared = 0
    for row, line in zip(rows, interpret(read_file(path), {"specimen": "tissue"}).lines, strict=True):
        if row["Hugo_Symbol"] != "EGFR" or "splice" in row["HGVSp_Short"]:
            continue
        removed, added = (row[name].strip("-") for name in ("Reference_Allele", "Tumor_Seq_Allele2"))
        start, annotated = int(row["Start_Position"]) + (not removed), egfr_class(line.record)
        for build, shift in (("GRCh37", 0), ("GRCh38", 67_693)):
            change = hotspot(build, "7", start - shift, removed, added)
            found = type(line.record)(gene="EGFR", change=change or "A1A", date=line.record.date)
            assert egfr_class(found) is annotated, row["HGVSp_Short"]
        compared += annotated is not EgfrClass.UNKNOWN
    assert compared > 80


def test_vep_and_snpeff_are_read_on_the_reference_transcript_and_for_the_right_allele():
    vep = vcf(
        f"{L858R} CSQ=G|missense_variant|EGFR|ENST00000455089|ENSP1:p.Leu813Arg,"
        "G|missense_variant|EGFR|ENST00000275493.2|ENSP2:p.Leu858Arg GT:AD 0/1:75,25",
        "17 7577120 . C A,T . PASS CSQ=A|missense_variant|TP53|T1|p.Arg273Leu,"
        "T|missense_variant|TP53|T1|p.Arg273His GT:AD 0/2:50,0,50",
        "17 7579579 . C T . PASS CSQ=T|synonymous_variant|TP53|T1|p.Pro36%3D GT:AD 0/1:50,50",
        header=[VEP],
    )
    assert variants(reading(vep)) == [("EGFR", "L858R", 0.25), ("TP53", "R273H", 0.5)]
    annotation = "ANN=T|stop_gained|HIGH|TP53|G|transcript|T1|protein_coding|6/11|c.637C>T|p.Arg213*"
    assert variants(reading(vcf(f"17 1 . C T . . {annotation} GT:AF 0/1:0.1"))) == [("TP53", "R213*", 0.1)]


@pytest.mark.parametrize(
    ("name", "calls", "first"),
    [
        ("muse.vcf", 98, 12 / 142),
        ("mutect.vcf", 3, 0.071),
        ("strelka.vcf", 240, 1),
        ("pcgr-brca.vcf.gz", 196, 32 / 144),
        ("msk-egfr.maf", 386, 685 / 1048),
    ],
)
def test_real_files_give_their_passing_calls(data, name, calls, first):
    found = read_file(data / "formats/variants" / name).variants
    assert (len(found), found[0].allele_fraction) == (calls, pytest.approx(first))


def test_a_vcf_and_its_maf_give_the_same_fractions(data):
    plain, annotated = (
        read_file(data / "formats/variants" / name) for name in ("plain-b38.vcf", "vep-b38.maf")
    )
    assert [v.allele_fraction for v in plain.variants] == [v.allele_fraction for v in annotated.variants]


def test_a_table_tells_present_from_absent_and_tissue_from_plasma():
    found = reading(
        "Gene;Variant;VAF;Result;Sample type;Date\n"
        "EGFR;Exon 19 deletion;22,5;Detected;FFPE;21.03.2026\n"
        "EGFR;T790M;;Not detected;FFPE;21.03.2026\n"
        "EGFR;wild type;;;FFPE;21.03.2026\n"
        "egfr;c.2369C>T;0,4;Detected;ctDNA;21.03.2026\n"
    )
    assert variants(found) == [("EGFR", "Ex19del", 0.225), ("EGFR", "T790M", 0.004)]
    assert [line.record.specimen for line in found.lines if line.record] == ["tissue", "plasma"]
    assert reasons(found) == ["The same file reports an EGFR variant.", "It is reported as “Not detected”."]


@pytest.mark.parametrize(("said", "status"), [("Wild type", "wild-type"), ("Not tested", "not-tested")])
def test_not_tested_is_never_wild_type(said, status):
    assert values(reading(f"Gene,Variant,Date\nEGFR,{said},2026-03-21")) == [
        ("egfr_status", status, "2026-03-21")
    ]


@pytest.mark.parametrize(
    ("table", "change"),
    [
        ("Gene,Variant,Germline result,Previous result\nEGFR,T790M,Negative,Not detected", "T790M"),
        ("Gene,Variant,Status\nEGFR,p.L858R missense,Verified", "L858R"),
        ("Gene,Variant\nEGFR,Exon 19 deletion (E746_A750del)\nEGFR,Exon 19 deletion T790M", "E746_A750del"),
    ],
)
def test_harmless_words_do_not_hide_a_variant(table, change):
    assert variants(reading(table)) == [("EGFR", change, None)]


def test_an_exponent_counts_towards_a_column_of_percentages():
    found = reading("Gene,Variant,VAF\nEGFR,L858R,1.2E+01\nEGFR,T790M,0.8")
    assert [fraction for *_, fraction in variants(found)] == [0.12, 0.008]


def test_a_workbooks_cells_may_hide_their_per_cent_format(tmp_path):
    rows = [["Gene", "Variant", "VAF (%)"], ["EGFR", "L858R", 0.325]]
    with pytest.raises(Refusal, match=r"may be 0\.325% or 32\.5%"):
        read_file(write_workbook(tmp_path / "a.xlsx", {"Calls": rows}))


@pytest.mark.parametrize(
    "table",
    [
        "Gene,Variant,Interpretation\nEGFR,T790M,Not detected",
        "Gene,Mutation,Results\nEGFR,T790M,Negative",
        "Gene,Exon,Variant\nEGFR,20,Not detected",
        "Gene,Variant,Specimen\nEGFR,Not detected,Plasma",
        "Gene,Variant,Result\nEGFR,None,Insufficient DNA",
        "Gene,Variant\nEGFR,Not detected\nEGFR,L858R + T790M",
    ],
)
def test_a_partial_or_failed_negative_is_neither_a_variant_nor_wild_type(table):
    assert [line.record for line in reading(table).lines if line.record] == []


@pytest.mark.parametrize(
    ("said", "specimen"), [("Circulating tumor DNA", "plasma"), ("Liquid-based cytology", "tissue")]
)
def test_specimens_that_sound_like_the_other_kind(said, specimen):
    assert reading(f"Gene,Variant,Specimen\nEGFR,L858R,{said}").lines[0].record.specimen == specimen


def test_a_compressed_file_is_refused_past_the_limit_or_when_cut_short(tmp_path, monkeypatch):
    path = tmp_path / "calls.vcf.gz"
    path.write_bytes(gzip.compress(bytes(2**21)))
    monkeypatch.setattr("oncodesk.clinical.readers.formats.LARGEST_MIB", 1)
    with pytest.raises(Refusal, match="more than 1 MiB"):
        read_file(path)
    path.write_bytes(gzip.compress(vcf(f"{L858R} . GT 0/1").encode())[:-12])
    with pytest.raises(Refusal, match="cannot be read"):
        read_file(path)


@pytest.mark.parametrize(
    "text",
    [
        vcf(f"{L858R} CSQ=G|missense_variant|EGFR||p.Leu858Arg GT:AD:AF 0/1:75,25:0.25", header=[VEP]),
        message(obx("1751-7^Albumin^LN", "38", "g/L"), "SPM|1|||BLD"),
        "ID,Date,Albumin (g/L),EGFR\nSYN-1,21/03/2026 08:30,38,L858R\n",
        "Gene,Variant,VAF,t_alt_count,t_depth\nEGFR,L858R,22%,,\nTP53,R273H,,20,100\n",
        '{"resourceType":"Observation","code":{"text":"Hb"},"valueQuantity":{"value":12,"unit":"g/dL"}}',
    ],
    ids=["vcf", "hl7", "wide", "variants", "fhir"],
)
def test_seeded_damage_is_read_or_refused_but_never_crashes(text):
    chance, read = random.Random(7), 0
    for _ in range(300):
        at = chance.randrange(len(text))
        damaged = (
            text[:at] + chance.choice(["", *'|^~\t\r,:;."09-e%']) + text[at + chance.choice([0, 1, 5, 999]) :]
        )
        with suppress(Refusal):
            read += bool(reading(damaged).lines)
    assert read > 10


def test_a_samples_own_filter_leaves_its_call_out():
    text = vcf(f"{L858R} . GT:FT 0/1:q10 0/1:PASS", samples="A B")
    assert [line.whose.sample for line in reading(text).lines] == ["B"]
    assert "q10 1" in read_pasted(text).remarks[0]


@pytest.mark.parametrize(("at", "before"), [(55248980, "C"), (55248992, "T")])
def test_the_sensitising_exon_20_insertion_is_told_from_the_others(at, before):
    assert hotspot("GRCh37", "7", at, before, f"{before}TCCAGGAAGCCT") == "A763_Y764insFQEA"


def test_a_chromosome_may_have_its_refseq_name():
    assert hotspot("GRCh37", "NC_000007.13", 55259515, "T", "G") == "L858R"
    assert hotspot("GRCh37", "NC_000007.14", 55259515, "T", "G") is None


@pytest.mark.parametrize(("added", "expected"), [("T", EgfrClass.COMMON), ("TT", EgfrClass.UNKNOWN)])
def test_a_coding_deletion_with_an_insertion_is_classed_by_its_frame(added, expected):
    (line,) = reading(f"Gene,Variant\nEGFR,c.2237_2255delins{added}").lines
    assert egfr_class(line.record) is expected


def test_a_variant_that_the_same_file_cancels_does_not_stand():
    found = reading("Gene,Variant,Status\nEGFR,T790M,Final\nEGFR,T790M,Cancelled")
    assert reasons(found) == ["It is cancelled by row 3."]


@pytest.mark.parametrize("change", ["R213R", "p.Arg213=", "p.(Arg213Arg)"])
def test_a_silent_change_is_left_out_without_a_column_that_says_so(change):
    assert reasons(reading(f"Gene,Variant\nTP53,{change}")) == ["It does not change the protein."]


@pytest.mark.parametrize(
    ("row", "change", "expected"),
    [
        ("EGFR,p.Leu747_Thr751delinsPheSer", "L747_T751delinsFS", EgfrClass.COMMON),
        ("EGFR,L747_T751delinsGfs", "L747_T751delinsGfs", EgfrClass.UNKNOWN),
        ("MET,Exon 14 skipping", "exon 14 skipping", None),
    ],
)
def test_changes_that_look_like_something_else(row, change, expected):
    (line,) = reading(f"Gene,Variant\n{row}").lines
    assert (line.record.change, egfr_class(line.record)) == (change, expected)
