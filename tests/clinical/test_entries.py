from datetime import date

import pytest

from oncodesk.clinical.drugs import parse_drugs
from oncodesk.clinical.entries import parse_entries, parse_variant
from oncodesk.clinical.variants import egfr_class
from oncodesk.records.clinical import Specimen
from oncodesk.records.problems import Refusal
from tests.builders import pairs


@pytest.mark.parametrize(
    ("text", "change", "effect"),
    [
        ("L858R", "L858R", "common"),
        ("p.(Leu858Arg)", "L858R", "common"),
        ("c.2573T>G", "L858R", "common"),
        ("l858r", "L858R", "common"),
        ("exon 19 deletion", "Ex19del", "common"),
        ("p.E746_A750del", "E746_A750del", "common"),
        ("p.Leu747_Pro753delinsSer", "L747_P753delinsS", "common"),
        ("c.2240_2257del", "c.2240_2257del", "common"),
        ("c.2240_2256del", "c.2240_2256del", "unknown"),
        ("p.E746fs*20", "E746fs*20", "unknown"),
        ("E709_T710delinsD", "E709_T710delinsD", "unknown"),
        ("A763_Y764insFQEA", "A763_Y764insFQEA", "uncommon"),
        ("G719S", "G719S", "uncommon"),
        ("A767_V769dup", "A767_V769dup", "exon-20-insertion"),
        ("D770_N771insSVD", "D770_N771insSVD", "exon-20-insertion"),
        ("p.Thr790Met", "T790M", "resistance"),
        ("L858M", "L858M", "unknown"),
        ("EGFR L858R (exon 21)", "L858R", "common"),
        ("NM_005228.5(EGFR):c.2573T>G (p.Leu858Arg)", "L858R", "common"),
        ("c.2240_2257del18", "c.2240_2257del", "common"),
        ("c.2237_2255>T", "c.2237_2255delinsT", "common"),
        ("E746_S752>V", "E746_S752delinsV", "common"),
        ("delE746_A750", "E746_A750del", "common"),
        ("p.E746_A750delELREA", "E746_A750del", "common"),
        ("c.2300_2308dupCCAGCGTGG", "c.2300_2308dup", "exon-20-insertion"),
        ("c.2310_2311insGGT", "c.2310_2311insGGT", "exon-20-insertion"),
        ("c.2310_2311insGG", "c.2310_2311insGG", "unknown"),
        ("c.2284-5_2290dup", "A763_Y764insFQEA", "uncommon"),
        ("LRG_304t1:c.2573 T>G", "L858R", "common"),
        ("Gly719Xaa", "G719X", "uncommon"),
    ],
)
def test_egfr_variants_in_each_notation(text, change, effect):
    variant = parse_variant("egfr", text, "", Specimen.TISSUE, date.today())
    assert (variant.change, egfr_class(variant)) == (change, effect)


@pytest.mark.parametrize(
    "text",
    [
        "T790M negative",
        "E746_A750del not detected",
        "L858R T790M",
        "c.2573T>G;c.2369C>T",
        "c.2573T>G (T790M)",
    ],
)
def test_a_negative_result_or_two_variants_are_not_read_as_one_variant(text):
    with pytest.raises(Refusal, match="one at a time"):
        parse_variant("EGFR", text, "", Specimen.TISSUE, date.today())


@pytest.mark.parametrize(
    ("text", "drugs"),
    [
        ("Erlotinib hydrochloride 150 mg daily", ("erlotinib",)),
        ("cisplatin 75 mg/m2 AND nab-paclitaxel", ("cisplatin", "nab-paclitaxel")),
        ("carboplatin-pemetrexed-pembro", ("carboplatin", "pemetrexed", "pembrolizumab")),
        ("trastuzumab deruxtecan", ("trastuzumab deruxtecan",)),
        ("apatinib", ("apatinib",)),
        ("SBRT", ("radiotherapy",)),
    ],
)
def test_drugs_as_clinicians_write_them(text, drugs):
    assert parse_drugs(text) == drugs


def test_brand_names_become_generic_and_a_typo_is_caught():
    assert parse_drugs("Keytruda + carboplatin and Alimta") == ("pembrolizumab", "carboplatin", "pemetrexed")
    assert parse_drugs("sotorasib") == ("sotorasib",)
    with pytest.raises(Refusal, match="Did you mean gefitinib"):
        parse_drugs("gefitnib")


def test_defaults_are_first_line_planned_and_tissue():
    entries = parse_entries(
        pairs("egfr_variant=L858R egfr_vaf=22% treatment=gefitinib HGB=12g/dL"), date.today()
    )
    assert (entries.treatment.line, entries.treatment.status) == (1, "planned")
    assert (entries.variants[0].specimen, entries.variants[0].allele_fraction) == ("tissue", 0.22)
    assert (entries.observations[0].name, entries.observations[0].value) == ("haemoglobin", 120)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("egfr=90", "the gene or kidney function"),
        ("albumen=38", "Did you mean albumin"),
        ("albumin=38 alb=41", "given twice"),
        ("egfr_variant=positive", "not a variant"),
        ("line=2", "give treatment=DRUG"),
        ("treatment=gefitinib treatment_start=2020-05-01 treatment_end=2020-04-01", "before it starts"),
        ("birth_date=2999-01-01", "in the future"),
    ],
)
def test_entries_that_are_refused(text, cause):
    with pytest.raises(Refusal, match=cause):
        parse_entries(pairs(text), date.today())
