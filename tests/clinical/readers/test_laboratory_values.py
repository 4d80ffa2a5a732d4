import json
from datetime import date

import pytest

from oncodesk.clinical.interpreting import interpret
from oncodesk.clinical.readers.formats import read_file, read_pasted
from oncodesk.records.problems import Refusal
from tests.builders import ALPHA
from tests.clinical.readers.samples import message, obx, reading, reasons, values, variants
from tests.clinical.test_spreadsheets import write_workbook

DAY = "2026-03-21"
ALBUMIN = "1751-7^Albumin^LN"
CLEAN = [("albumin", 38, DAY), ("platelets", 250, DAY), ("crp", "<0.5", DAY)]
LAYOUTS = {
    "long": "Test,Value,Unit,Date\nAlbumin,3.8,g/dL,2026-03-21\n"
    "PLT,250,10^9/L,2026-03-21\nCRP,<0.5,mg/L,2026-03-21",
    "wide": "Date,Albumin (g/dL),Platelets [10^9/L],CRP mg/L\n21/03/2026 08:30,3.8,250,<0.5",
    "continental": "Labor\n\nDATE;ALBUMIN (G/DL);plt (/µl);crp (mg/l)\n;;;\n21.03.2026;3,8;250.000;<0,5\n",
    "named tests": "Code,Name,Result,Units,Date\nA1,Alb,38,g/L,20260321\nP,Plt,250,/nL,20260321\n"
    "C,CRP,<0.5,mg/L,20260321",
    "units row": "Date,Albumin,Platelets,CRP\n,g/dL,G/L,mg/L\n21 Mar 2026,3.8,250,<0.5",
    "unit columns": "date,albumin_g_dl,plt,plt_unit,crp,crp_unit\n3/21/2026 8:30 AM,3.8,250,K/uL,<0.5,mg/L",
    "days across": "Test\tUnit\t2026-03-21\nAlbumin\tg/L\t38\nPlatelets\t10*9/L\t250\nCRP\tmg/L\t<0.5",
    "no headings": "Alb\t38\tg/L\t2026-03-21\nPLT\t250\t/nL\t2026-03-21\nCRP\t<0.5\tmg/L\t2026-03-21\n",
    "hl7": message(
        obx(ALBUMIN, "3.8", "g/dL"),
        obx("T7^Thrombo^L^777-3^^LN", "250", "10^9/L"),
        obx("CRP^^L", "<^0.5", "mg/L", kind="SN"),
    ).replace("\r", "\r\n"),
}


@pytest.mark.parametrize("text", LAYOUTS.values(), ids=LAYOUTS)
def test_every_layout_gives_the_same_values(text):
    found = reading(text)
    assert (values(found), found.questions) == (CLEAN, [])


@pytest.mark.parametrize("name", ["lab-oru-1", "lri-cbc"])
def test_a_real_message_and_its_fhir_bundle_agree(data, name):
    hl7, fhir = (
        interpret(read_file(data / f"formats/labs/{name}.{end}"), {}) for end in ("hl7", "fhir.json")
    )
    assert [value[:2] for value in values(hl7)] == [value[:2] for value in values(fhir)]
    assert dict(value[:2] for value in values(hl7))["platelets"] == {"lab-oru-1": 221, "lri-cbc": 210}[name]
    assert hl7.lines[0].whose == fhir.lines[0].whose


def test_haemoglobin_in_grams_a_millilitre_is_queried(data):
    delivery = read_file(data / "formats/labs/lri-cbc.hl7")
    unasked = interpret(delivery, {})
    (question,) = unasked.unanswered
    assert "haemoglobin" not in [name for name, *_ in values(unasked)]
    assert ("haemoglobin", 125, "2011-01-03") in values(interpret(delivery, {question.key: "g/dL"}))


@pytest.mark.parametrize(
    ("table", "key", "answer", "expected"),
    [
        ("Date,Albumin\n2026-03-21,3.8", "unit:albumin", "g/dL", ("albumin", 38, DAY)),
        ("Date,Albumin (g/L)\n2026-03-21,3.8", "unit:albumin:g/l", "g/dL", ("albumin", 38, DAY)),
        ("Date,Albumin (g/L)\n03/04/2026,38", "dates", "day-first", ("albumin", 38, "2026-04-03")),
        ("Date,Albumin (g/L)\n03/04/26,38", "dates", "month-first", ("albumin", 38, "2026-03-04")),
        ("Test,Value\nAlbumin,38 g/L", "date", "21 March 2026", ("albumin", 38, DAY)),
        ("Date,EGFR\n2026-03-21,wild type", "egfr", "egfr-gene", ("egfr_status", "wild-type", DAY)),
        ("Date,EGFR\n2026-03-21,not tested", "egfr", "egfr-gene", ("egfr_status", "not-tested", DAY)),
    ],
)
def test_what_could_be_read_two_ways_waits_for_an_answer(table, key, answer, expected):
    assert values(reading(table)) == []
    assert [question.key for question in reading(table).unanswered] == [key]
    assert values(reading(table, **{key: answer})) == [expected]


def test_rows_under_an_unfamiliar_identifier_are_not_taken_for_one_patient():
    found = reading("Case no,Date,Na (mmol/L)\nA,2026-03-20,131\nB,2026-03-21,140")
    assert [(line.whose.sample, line.record.value) for line in found.lines] == [("A", 131), ("B", 140)]


def test_a_status_may_be_a_phrase_and_a_name_may_repeat_itself():
    rows = (f"Haemoglobin (Hb),120,g/L,{DAY},{said}" for said in ("Canceled by lab", "In error", "Pending"))
    found = [reading(f"Test,Value,Unit,Date,Status\n{row}").lines[0] for row in rows]
    assert [line.status.name for line in found] == ["CANCELLED", "CANCELLED", "PRELIMINARY"]
    assert found[-1].record.name == "haemoglobin"


@pytest.mark.parametrize(
    ("said", "status"),
    [
        ("Corrected: earlier result invalid", "CORRECTED"),
        ("Final, no error", "FINAL"),
        ("Not verified", "PRELIMINARY"),
    ],
)
def test_a_status_may_give_its_reason(said, status):
    assert reading(f'Test,Value,Unit,Status\nHb,120,g/L,"{said}"').lines[0].status.name == status


@pytest.mark.parametrize("cell", ["30 L", "30L", "30 (L)", "30*", "30 ↓", "3 g/dL L", "30 g / L"])
def test_a_flag_in_the_cell_is_not_a_unit(cell):
    assert values(reading(f"Test,Value,Unit,Date\nAlbumin,{cell},g/L,{DAY}")) == [("albumin", 30, DAY)]


@pytest.mark.parametrize("order", ["Serum and urine protein", "Fluid balance", "G-CSF monitoring", "Purines"])
def test_an_order_may_name_another_fluid_and_still_be_blood(order):
    text = message(f"OBR|2|||X^{order}|||20260321", obx(ALBUMIN, "38", "g/L"))
    assert values(reading(text)) == [("albumin", 38, DAY)]


def test_sheets_that_name_no_patient_stay_apart_and_hidden_ones_are_not_read(tmp_path):
    rows = [["Date", "Sodium (mmol/L)"], [DAY, 130]]
    sheets = dict.fromkeys(["Alpha", "Beta", "Urine", "Draft"], rows)
    found = interpret(read_file(write_workbook(tmp_path / "a.xlsx", sheets, hidden=["Draft"])), {})
    assert [line.whose.sample for line in found.lines if line.record] == ["Alpha", "Beta"]
    assert reasons(found) == ["It may not be from blood: “Urine”."]


def test_a_table_in_sections_does_not_merge_its_patients():
    section = "Patient: {}\nTest,Value,Unit\nAlbumin,38,g/L\nPatient temperature,37,C\n"
    assert len(reading(section.format("Alpha")).lines) == 2
    with pytest.raises(Refusal, match="names a patient between its results, in row 5"):
        reading(section.format("Alpha") + section.format("Beta"))


def fhir_albumin(value, **more):
    return {
        "resourceType": "Observation",
        "code": {"coding": [{"system": "http://loinc.org", "code": "1751-7"}]},
        "effectiveDateTime": DAY,
        "valueQuantity": {"value": value, "unit": "g/L"},
    } | more


def test_the_last_correction_stands_wherever_the_bundle_lists_it():
    newer, older = (fhir_albumin(v, status="corrected", issued=f"2026-03-{v}T09:00:00Z") for v in (25, 22))
    assert values(bundle(a=newer, b=older)) == [("albumin", 25, DAY)]


def test_a_specimen_outside_the_bundle_is_known_by_its_label():
    assert values(bundle(a=fhir_albumin(20, specimen={"display": "Pleural fluid"}))) == []


def test_a_withdrawn_report_takes_the_members_of_its_panel_with_it():
    report = {
        "resourceType": "DiagnosticReport",
        "status": "entered-in-error",
        "result": [{"reference": "Observation/p"}],
    }
    panel = {
        "resourceType": "Observation",
        "id": "p",
        "code": {},
        "hasMember": [{"reference": "Observation/a"}],
    }
    assert bundle(r=report, p=panel, a=fhir_albumin(38, id="a")).lines[-1].status.name == "CANCELLED"


def test_a_results_own_number_is_not_the_patients():
    result = fhir_albumin(38, identifier=[{"value": "LAB-9"}], subject={"identifier": {"value": "SYN-4711"}})
    assert bundle(**{"urn:uuid:1": result}).lines[0].whose.identity.id == "SYN-4711"


def test_a_record_number_may_be_marked_in_words():
    identifiers = [{"value": "999"}, {"type": {"text": "MRN"}, "value": "SYN-4711"}]
    patient = {"resourceType": "Patient", "id": "a", "identifier": identifiers}
    found = bundle(p=patient, a=fhir_albumin(38, subject={"reference": "Patient/a"}))
    assert found.lines[0].whose.identity.id == "SYN-4711"


def test_one_plain_date_settles_the_others():
    found = reading("Date,Albumin (g/L)\n04/03/2026,40\n21/03/2026,38\n31/02/2026,37")
    assert values(found) == [("albumin", 40, "2026-03-04"), ("albumin", 38, DAY)]
    assert reasons(found) == ["“31/02/2026” is not a date in the past."]


def test_egfr_is_decided_by_its_code_or_its_unit():
    assert values(reading("Date,EGFR (mL/min/1.73m2)\n2026-03-21,>90")) == [("gfr", ">90.0", DAY)]
    assert values(reading(message(obx("62238-1^EGFR^LN", "72", "mL/min/{1.73_m2}")))) == [("gfr", 72, DAY)]
    assert variants(reading("Date,EGFR\n2026-03-21,p.Leu858Arg", egfr="egfr-gene")) == [
        ("EGFR", "L858R", None)
    ]


@pytest.mark.parametrize(
    "text",
    [
        message(obx("2955-3^Sodium^LN", "120", "mmol/L")),
        message(obx("NA^Sodium^L", "120", "mmol/L"), "SPM|1|||UR^Urine"),
        "Date,Test,Specimen,Value,Unit\n2026-03-21,Sodium,Urine,120,mmol/L",
        "Date,Hb (g/L),Sodium (urine)\n2026-03-21,,120",
        "Date,Test,Value,Unit\n2026-03-21,Calcium (ion),1.2,mmol/L\n2026-03-21,Bilirubin (dir),5,umol/L",
        message(obx(ALBUMIN, "22", "g/L"), "SPM|1|||PLR^Pleural fluid"),
        message("OBR|2|||UE^Urine electrolytes|||20260321", obx("NA^Sodium^L", "120", "mmol/L")),
        "MRN,Date,Source,Test,Value,Unit\n1,2026-03-21,Ascitic fluid,Albumin,12,g/L",
        "ID,Date,Albumin (g/L)\nMean,2026-03-21,38",
        message(obx("NE^Neutrophils %", "55", "")),
        "Date,Neutrophils %\n2026-03-21,55",
        "Date,Test,Value,Unit\n2026-03-21,Albumin,38,5,g/L",
        "Patient ID,Date,Albumin (g/L)\n,2026-03-21,38",
    ],
)
def test_a_lookalike_is_not_taken_for_the_test(text):
    assert values(reading(text)) == []


@pytest.mark.parametrize(
    ("results", "standing"),
    [
        ([("38", "F"), ("41", "C")], 41),
        ([("41", "C"), ("38", "F")], 41),
        ([("38", "F"), ("41", "P")], 38),
        ([("41", "F", "202603211400"), ("38", "C", "202603210800")], 41),
        ([("38", "F"), ("", "X")], ""),
        ([("38", "F"), ("41", "W")], 38),
        ([("", "X"), ("41", "F")], 41),
    ],
)
def test_corrections_and_cancellations_decide_what_stands(results, standing):
    found = reading(message(*(obx(ALBUMIN, value, "g/L", *rest) for value, *rest in results)))
    assert values(found) == [("albumin", standing, DAY)]


def test_each_message_of_a_batch_keeps_its_own_patient():
    other = message(obx(ALBUMIN, "41", "g/L"), pid="PID|1||9^^^X^SS~SYN-0815^^^X^MR||SYNTHETIC^Beta")
    first, second = reading(message(obx(ALBUMIN, "38", "g/L")) + other).lines
    assert (first.whose.identity, first.record.value) == (ALPHA, 38)
    assert (second.whose.identity.id, second.record.value) == ("SYN-0815", 41)


def test_a_bundle_follows_each_observation_to_its_own_patient():
    def observation(subject, status):
        return {
            "resourceType": "Observation",
            "status": status,
            "code": {"coding": [{"system": "http://loinc.org", "code": "1988-5"}]},
            "subject": {"reference": subject},
            "effectiveDateTime": "2026-03-21T23:30:00-08:00",
            "valueQuantity": {"value": 0.5, "comparator": "<", "unit": "mg/L"},
        }

    patient = {"resourceType": "Patient", "id": "a", "identifier": [{"value": "SYN-4711"}]}
    resources = [
        observation("Patient/absent", "entered-in-error"),
        patient,
        observation("Patient/a", "final"),
    ]
    found = reading(json.dumps({"resourceType": "Bundle", "entry": [{"resource": r} for r in resources]}))
    assert [(x.whose.identity.id, x.status.name) for x in found.lines] == [
        ("", "CANCELLED"),
        ("SYN-4711", "FINAL"),
    ]
    assert (found.lines[1].record.comparator, found.lines[1].record.date) == ("<", date(2026, 3, 21))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "is empty"),
        ("Shopping,List\nmilk,2", "no headings that OncoDesk knows"),
        ('{"resourceType": "Bundle", "entry": [', "not whole JSON"),
        ('{"resourceType": "Bundle", "entry": [{"resource": 3}]}', "not a FHIR R4 bundle"),
        (message().replace("ORU", "ADT"), "Message 1 is ADT"),
    ],
)
def test_what_holds_no_results_says_why(text, cause):
    with pytest.raises(Refusal, match=cause):
        read_pasted(text)


def test_every_sheet_of_a_workbook_is_read(tmp_path):
    sheets = {
        "Notes": [["Exported on Friday"]],
        "Chemistry": [["Results"], [], ["Date", "Albumin (g/dL)"], [DAY, 3.8]],
        "Count": [["Test", "Value", "Unit", "Date"], ["PLT", 250, "G/L", DAY]],
    }
    assert values(interpret(read_file(write_workbook(tmp_path / "labs.xlsx", sheets)), {})) == CLEAN[:2]


def test_a_specimen_that_leads_its_orders_is_not_given_to_the_order_before():
    def on(specimen, day, sodium):
        return [f"SPM|1|||{specimen}{'|' * 13}{day}", "OBR|1|||PANEL", obx("NA^Sodium^L", sodium, "mmol/L")]

    text = message(*on("SER^Serum", "20260321", "139"), *on("UR^Urine", "20260320", "120"))
    found = reading(text.replace("ORU^R01", "OUL^R22").replace("OBR|1|||PANEL|||202603210830\r", ""))
    assert values(found) == [("sodium", 139, DAY)]


def test_a_training_message_is_pointed_out():
    text = message(obx(ALBUMIN, "38", "g/L"))
    assert read_pasted(text).remarks == []
    assert "training" in read_pasted(text.replace("|P|2.5", "|T|2.5")).remarks[0]


def bundle(**by_url):
    entries = [{"fullUrl": url, "resource": resource} for url, resource in by_url.items()]
    return reading(json.dumps({"resourceType": "Bundle", "entry": entries}))


SODIUM = {
    "resourceType": "Observation",
    "status": "final",
    "code": {"text": "Sodium"},
    "subject": {"reference": "Patient/1"},
    "effectiveDateTime": DAY,
    "valueQuantity": {"value": 139, "unit": "mmol/L"},
}


def test_a_relative_reference_means_the_patient_of_its_own_server():
    def patient(number):
        identifiers = [{"value": "FORMER", "use": "old"}, {"value": number}]
        return {"resourceType": "Patient", "id": "1", "identifier": identifiers}

    found = bundle(
        **{
            "http://a.example/Observation/1": SODIUM,
            "http://a.example/Patient/1": patient("SYN-4711"),
            "http://b.example/Patient/1": patient("SYN-0815"),
        }
    )
    assert [line.whose.identity.id for line in found.lines] == ["SYN-4711"]
    absent = bundle(**{"http://a.example/Observation/1": SODIUM, "http://b.example/Patient/1": patient("B")})
    assert [line.whose.sample for line in absent.lines] == ["Patient/1"]


def test_an_observation_has_the_specimen_of_its_report():
    report = {
        "resourceType": "DiagnosticReport",
        "result": [{"reference": "o"}],
        "specimen": [{"reference": "s"}],
    }
    for specimen, expected in [("Serum", [("sodium", 139, DAY)]), ("Urine", [])]:
        found = bundle(o=SODIUM, r=report, s={"resourceType": "Specimen", "type": {"text": specimen}})
        assert values(found) == expected


@pytest.mark.parametrize(
    ("element", "cause"), [("focus", "other than the patient"), ("modifierExtension", "meaning")]
)
def test_an_observation_that_may_mean_something_else_is_left_out(element, cause):
    found = bundle(o=SODIUM | {element: [{"id": "a"}]})
    assert values(found) == []
    assert cause in reasons(found)[0]


def test_a_segment_before_the_header_is_not_logged(tmp_path, caplog):
    path = tmp_path / "cut.hl7"
    path.write_text("PID|1||SYN-0815||SYNTHETIC^Beta\r" + message(obx(ALBUMIN, "38", "g/L")), "utf-8")
    assert [sent.subject.id for sent in read_file(path).values] == [ALPHA.id]
    assert "SYNTHETIC" not in caplog.text
