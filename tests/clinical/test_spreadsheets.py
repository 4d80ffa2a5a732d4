import zipfile

import pytest

from oncodesk.clinical import spreadsheets
from oncodesk.clinical.spreadsheets import parse_sheet, read_sheet, split_unit
from oncodesk.records.problems import Refusal


def is_heading(cell):
    return cell in ("albumin", "nlr")


def cells(text):
    sheet = parse_sheet("table.csv", text.encode(), is_heading)
    return [sheet.headings, *(row.cells for row in sheet.rows)]


def write_workbook(path, sheets, hidden=()):
    """The least that makes an .xlsx file."""

    def cell(value):
        return (
            f'<c t="inlineStr"><is><t>{value}</t></is></c>'
            if isinstance(value, str)
            else f"<c><v>{value}</v></c>"
        )

    office = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
    numbered = list(enumerate(sheets, 1))
    with zipfile.ZipFile(path, "w") as book:
        link = f'<Relationship Id="r" Type="{office}/officeDocument" Target="xl/workbook.xml"/>'
        book.writestr("_rels/.rels", f"<Relationships>{link}</Relationships>")
        states = {name: "hidden" if name in hidden else "visible" for name in sheets}
        listed = "".join(f'<sheet name="{name}" state="{states[name]}" r:id="r{n}"/>' for n, name in numbered)
        book.writestr("xl/workbook.xml", f'<workbook xmlns:r="{office}"><sheets>{listed}</sheets></workbook>')
        links = "".join(
            f'<Relationship Id="r{n}" Type="{office}/worksheet" Target="worksheets/{n}.xml"/>'
            for n, _ in numbered
        )
        book.writestr("xl/_rels/workbook.xml.rels", f"<Relationships>{links}</Relationships>")
        for number, name in numbered:
            rows = "".join(f"<row>{''.join(map(cell, row))}</row>" for row in sheets[name])
            book.writestr(
                f"xl/worksheets/{number}.xml", f"<worksheet><sheetData>{rows}</sheetData></worksheet>"
            )
    return path


@pytest.mark.parametrize(
    "text",
    [
        "id,albumin,nlr\n007,38,4\n",
        "\ufeffid;albumin;nlr\r\n007;38;4",
        "id\talbumin\tnlr\r007\t38\t4\r",
        'id, albumin, nlr,\n"007" , 38 , "4",,\n',
        "Ward 3, east wing, second floor, May, 2024\n\nid;albumin;nlr\n;;\n007;38;4\nid;albumin;nlr\n\n",
    ],
)
def test_a_table_reads_the_same_however_it_was_saved(text):
    assert cells(text) == [["id", "albumin", "nlr"], ["007", "38", "4"]]


@pytest.mark.parametrize(
    ("elsewhere", "written", "meant"),
    [
        ("3,8", "1.250", "1250"),
        ("3,8", "1,250", "1.250"),
        ("3.8", "1,250", "1250"),
        ("3.8", "1.250", "1.250"),
        ("3,8", ">1.250", ">1250"),
        ("3,8", "1.250 H", "1250 H"),
        ("38", "1,250", "1,250"),
        ("38", "1\u202f250", "1250"),
    ],
)
def test_the_files_own_decimals_settle_a_doubtful_number(elsewhere, written, meant):
    sheet = parse_sheet("table.csv", f"albumin;nlr\n{elsewhere};{written}".encode(), is_heading)
    assert sheet.numbers([written]) == [meant]


def test_a_row_of_data_is_not_taken_for_the_headings():
    assert cells("case,analyte,level\n7,crp,4\n8,albumin,38")[0] == ["case", "analyte", "level"]
    assert cells("Ward,East\nid,albumin,2024\n7,38,1")[0] == ["id", "albumin", "2024"]


def test_rows_are_numbered_as_a_spreadsheet_shows_them():
    assert parse_sheet("table.csv", b"Title\n\nalbumin,nlr\n\n38,4\n", is_heading).rows[0].number == 5


def test_a_workbook_gives_the_sheet_with_the_headings(tmp_path):
    rows = [["Bloods"], ["id", "albumin", "nlr"], [4711, 38, 0.1 + 0.2]]
    sheet = read_sheet(
        write_workbook(tmp_path / "a.XLSX", {"Notes": [["Read me"]], "Data": rows}), is_heading
    )
    assert sheet.rows == [(3, ["4711", "38", "0.3"])]


def test_two_sheets_that_fit_need_a_choice(tmp_path):
    path = write_workbook(tmp_path / "a.xlsx", {"May": [["albumin"], [38]], "June": [["albumin"], [41]]})
    with pytest.raises(Refusal, match="several sheets that fit: May, June"):
        read_sheet(path, is_heading)
    assert read_sheet(path, is_heading, "June").rows[0].cells == ["41"]


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.csv", b"\n\n", "is empty"),
        ("a.csv", "albumin\nµ".encode("cp1252"), "not UTF-8"),
        ("a.csv", b'albumin,nlr\n"38,4\n39,5\n', "stray quotation mark"),
        ("a.xlsx", b"albumin", "cannot be read as a workbook"),
    ],
)
def test_an_unreadable_file_names_the_cause(name, content, cause):
    with pytest.raises(Refusal, match=cause):
        parse_sheet(name, content, is_heading)


def test_too_many_rows_are_refused(monkeypatch):
    monkeypatch.setattr(spreadsheets, "MOST_ROWS", 3)
    with pytest.raises(Refusal, match="more than 3 rows"):
        cells("albumin\n" + "38\n" * 4)


@pytest.mark.parametrize("heading", ["Albumin (g/dL)", "Albumin [g/dL]", "Albumin, g/dL"])
def test_a_heading_gives_its_unit(heading):
    assert split_unit(heading) == ("Albumin", "g/dL")
