from contextlib import closing
from pathlib import Path

import pytest
from click.testing import CliRunner

from oncodesk.cli import main
from oncodesk.records.problems import Refusal
from oncodesk.workflows import administration, locations, site_settings
from oncodesk.workflows.session import sign_in
from oncodesk.workflows.site_settings import current_site, read_site
from tests.builders import ADMIN

PLAIN = "[site]\nhospital = Hôpital #2, 100% Nord\nunits = conventional\npaper = Letter\nidle_minutes = 5\n"
FIXED = {
    "hospital": "Hôpital #2, 100% Nord",
    "conventional_units": True,
    "paper": "Letter",
    "idle_minutes": 5,
}


@pytest.fixture
def site_file(tmp_path, monkeypatch):
    monkeypatch.setenv("ONCODESK_SITE", str(tmp_path / "site.ini"))
    return tmp_path / "site.ini"


@pytest.mark.parametrize(
    "content",
    [
        PLAIN.encode(),
        PLAIN.replace(" ", "\N{NO-BREAK SPACE}").encode(),
        PLAIN.replace("\n", "\r\n").encode("utf-8-sig"),
        "# Oncology\n\n[Site]\n  Hospital=“Hôpital #2, 100% Nord”\n\tUNITS = Conventional ; for the lab\n"
        "    paper = 'letter'\nidle_minutes = 05  \nstore =".encode(),
    ],
)
def test_the_file_reads_the_same_however_it_was_saved_or_typed(site_file, content):
    site_file.write_bytes(content)
    assert (current_site().fixed, current_site().store) == (FIXED, None)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "it is empty"),
        (b"[site]\nidle = 5", "“idle” is not a setting. The settings are store, hospital"),
        (b"[site]\nunits = US", "must be SI or conventional"),
        (b"[site]\npaper = A5", "must be A4 or Letter"),
        (b"[site]\nidle_minutes = 0", "from 1 to 240"),
        (b"[site]\nidle_minutes = 1,5", "whole number"),
        (b"[site]\nhospital = " + b"x" * 81, "at most 80"),
        (b"[site]\nstore = patients", "whole path"),
        (b"[site]\nstore = %NO_SUCH%/store", "%NO_SUCH% is not a variable"),
        (b"[site]\nstore = ~/store # ours", "semicolon"),
        (b"[site]\npaper = A4\npaper = Letter", "line 3 repeats"),
        (b"[site]\npaper: A4", "line 2 is not of the form"),
        (b"paper = A4", r"line 1 comes before \[site\]"),
        (b"[oncodesk]\npaper = A4", r"must be \[site\]"),
        (b"[DEFAULT]\npaper = A4", r"must be \[site\]"),
        (PLAIN.encode("utf-16"), "saved as UTF-8"),
        (PLAIN.encode("cp1252"), "saved as UTF-8"),
    ],
)
def test_a_faulty_file_is_refused_with_its_name_and_the_cause(site_file, content, cause):
    site_file.write_bytes(content)
    with pytest.raises(Refusal, match=cause) as refusal:
        current_site()
    assert str(site_file) in str(refusal.value)


def test_the_example_that_is_installed_sets_nothing_until_its_lines_are_switched_on(site_file):
    example = Path(__file__).parents[2] / "installer" / "site.example.ini"
    assert read_site(example).fixed == {}
    site_file.write_text(example.read_text("utf-8").replace("\n;", "\n"), "utf-8")
    assert set(current_site().fixed) == set(FIXED) and current_site().store


def test_the_store_is_the_variables_then_the_sites_then_the_users(site_file, tmp_path, monkeypatch):
    site_file.write_text("[site]")
    assert locations.store_folder() == locations.user_folder() / "store"
    monkeypatch.setenv("WARD", str(tmp_path))
    site_file.write_text("[site]\nstore = $WARD/new store")
    assert locations.store_folder() == tmp_path / "new store"
    monkeypatch.setenv("ONCODESK_STORE", "other")
    assert locations.store_folder() == Path("other")


def test_no_store_is_made_in_the_wrong_place_when_the_file_is_missing(site_file):
    result = CliRunner().invoke(
        main, ["init"], env={"ONCODESK_USER": "a", "ONCODESK_PASSWORD": "long enough"}
    )
    assert result.exit_code == 1 and str(site_file) in result.output
    assert not locations.has_store(locations.user_folder() / "store")


def test_the_workstations_file_comes_before_a_portable_one_and_a_hidden_ending_is_named(
    tmp_path, monkeypatch
):
    folders = [tmp_path / "system", tmp_path / "portable"]
    monkeypatch.delenv("ONCODESK_SITE")
    monkeypatch.setattr(site_settings, "_folders", lambda: folders)
    assert current_site().file is None
    for folder in reversed(folders):
        folder.mkdir()
        (folder / "site.ini").write_text(PLAIN, "utf-8")
        assert current_site().file == folder / "site.ini"
    (folders[0] / "site.ini").rename(folders[0] / "site.ini.txt")
    with pytest.raises(Refusal, match="Rename"):
        current_site()


def test_what_the_site_fixes_cannot_be_changed_and_never_enters_the_store(site_file, store):
    site_file.write_text("[site]\npaper = Letter")
    with closing(sign_in(store, *ADMIN)) as session:
        administration.change_settings(session, hospital="Our own")
        with pytest.raises(Refusal, match="fix paper"):
            administration.change_settings(session, paper="A4")
        assert (session.settings.paper, session.settings.hospital) == ("Letter", "Our own")
    site_file.write_text("[site]")
    with closing(sign_in(store, *ADMIN)) as session:
        assert session.settings.paper == "A4"
