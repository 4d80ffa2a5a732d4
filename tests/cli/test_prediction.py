import json
import subprocess
import sys

import pytest
from click.testing import CliRunner

from oncodesk.cli import main

ICI, EGFR = "ici-early-progression", "egfr-tki-failure"


def run(*arguments):
    return CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)


def typed(pack, *pairs):
    return json.loads(run("predict", pack, "--json", *(f"--set={pair}" for pair in pairs)).stdout)["results"][
        0
    ]


@pytest.fixture
def scored(tmp_path):
    def results(text, pack=ICI):
        (tmp_path / "table.csv").write_text(text, "utf-8")
        return json.loads(run("predict", pack, "--table", tmp_path / "table.csv", "--json").stdout)["results"]

    return results


def test_models_lists_each_pack_with_its_evidence():
    packs = {pack["name"]: pack for pack in json.loads(run("models", "--json").stdout)["packs"]}
    assert packs[ICI]["inputs"][0] == {"name": "albumin", "unit": "g/L", "required": True}
    assert packs[EGFR]["evidence"].keys() == {"metric", "value", "interval", "patients"}
    assert "Cox hazard ratios" in run("models", EGFR).stdout


def test_units_and_spellings_do_not_change_the_answer():
    assert typed(ICI, "Albumin=3,8 g/dL", "NLR=4", "hb=11g/dL") == typed(
        ICI, "albumin=38", "nlr=4", "haemoglobin=110"
    )
    assert typed(EGFR, "egfr_vaf=22%", "sex=F") == typed(EGFR, "egfr_vaf=0.22", "sex=female")


@pytest.mark.parametrize(
    ("pairs", "cause"),
    [
        (["age=-3"], "Age cannot be -3"),
        (["egfr_vaf=150%"], "[egfr_vaf]"),
        (["albumin=3.8"], "Did you mean 3.8 g/dL?"),
        (["albumen=38"], "Did you mean albumin?"),
        (["albumin=38", "alb=40"], "more than once"),
    ],
)
def test_a_bad_typed_value_fails_and_names_the_cause(pairs, cause):
    result = run("predict", ICI, *(f"--set={pair}" for pair in pairs))
    assert (result.exit_code, result.stdout) == (1, "")
    assert cause in result.stderr


def test_a_missing_input_is_named_as_it_has_to_be_typed():
    assert "EGFR allele fraction is needed. [egfr_vaf]" in run("predict", EGFR, "--set=age=60").stdout


@pytest.mark.parametrize(
    "pair", ["treatment=osimertinib", "egfr_variant=T790M", "diagnosis=melanoma", "specimen=plasma"]
)
def test_a_patient_the_pack_is_not_for_gets_no_number(pair):
    result = typed(EGFR, "egfr_vaf=22%", pair)
    assert (result["status"], result["probability"]) == ("refused", None)


def test_a_diagnosis_gives_the_tumour_type_and_a_small_panel_hides_the_count():
    bloods = ("albumin=38", "nlr=4")
    assert typed(ICI, *bloods, "diagnosis=melanoma") == typed(ICI, *bloods, "tumour_type=melanoma")
    assert typed(ICI, *bloods, "diagnosis=melanoma", "tumour_type=renal")["status"] == "refused"
    assert typed(EGFR, "egfr_vaf=22%", "variant_count=2", "panel_genes=50") == typed(EGFR, "egfr_vaf=22%")


def test_an_unproven_pack_leads_with_the_cohort():
    lines = run("predict", EGFR, "--set=egfr_vaf=22%").stdout.splitlines()
    assert lines[1].startswith("Of 100 patients in the cohort")
    assert "Not shown to beat the average." in lines


def test_a_bad_row_is_refused_by_name_and_the_rest_are_scored(scored):
    rows = scored("Patient ID,albumin,nlr,age\nA,38,4,60\nB,38,4,-3\nC,,4,60\nD,38,4,5,60\nE,38,4,n/a\n")
    assert [(row["id"], row["status"]) for row in rows] == list(
        zip("ABCDE", ["warned", "refused", "refused", "refused", "warned"], strict=True)
    )
    assert [row["reasons"][0]["input"] for row in rows[1:3]] == ["age", "albumin"]
    assert rows[0]["probability"] == typed(ICI, "albumin=38", "nlr=4", "age=60")["probability"]


@pytest.mark.parametrize("heading", ["Albumin (g/dL)", "ALB [g/dl]", "albumin_g_dl", "Albumin g/dL"])
def test_a_heading_may_give_the_unit(scored, heading):
    assert (
        scored(f"{heading};NLR\n3,8;4\n")[0]["probability"]
        == typed(ICI, "albumin=38", "nlr=4")["probability"]
    )


def test_a_row_of_units_is_no_patient(scored):
    (row,) = scored("albumin,nlr\ng/dL,\n3.8,4\n")
    assert row["probability"] == typed(ICI, "albumin=38", "nlr=4")["probability"]


@pytest.mark.parametrize("table", ["egfr_vaf\n22\n35\n0.8\n", "egfr_vaf (%)\n0.22\n0.35\n0.8\n"])
def test_a_column_in_a_doubtful_unit_is_not_guessed(scored, table):
    assert {row["status"] for row in scored(table, EGFR)} == {"refused"}


def test_a_long_table_gives_the_same_numbers_without_contributions(scored):
    rows = scored("albumin,nlr\n" + "38,4\n" * 1001)
    assert rows[-1]["probability"] == pytest.approx(typed(ICI, "albumin=38", "nlr=4")["probability"])
    assert (len(rows), rows[-1]["contributions"]) == (1001, [])


def test_scoring_needs_no_training_library():
    script = f"""
import sys
class NotInstalled:
    def find_spec(self, name, *_):
        if name in ("torch", "optuna", "lifelines", "sklearn", "pandas", "shap"):
            raise ModuleNotFoundError(name)
sys.meta_path.insert(0, NotInstalled())
from oncodesk.cli import main
main(["predict", "{EGFR}", "--set=egfr_vaf=22%"], standalone_mode=False)
main(["predict", "{ICI}", "--set=albumin=38", "--set=nlr=4"], standalone_mode=False)
assert not {{"lightgbm", "scipy", "matplotlib"}} & set(sys.modules)
import oncodesk.workflows.training
"""
    finished = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert finished.returncode == 0, finished.stderr
