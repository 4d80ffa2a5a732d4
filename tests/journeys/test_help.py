from PySide6.QtCore import QPoint, Qt, QUrl
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QComboBox, QLineEdit

from oncodesk.workflows.selftest import running
from oncodesk_ui.help.manual import ManualWindow
from oncodesk_ui.kit import theme
from tests.builders import ADMIN


def short_selftest(monkeypatch):
    names = "Installed files", "Site settings", "Transfer syntaxes"
    monkeypatch.setattr(running, "CHECKS", {name: running.CHECKS[name] for name in names})


def open_manual(user):
    user.press("F1")
    (manual,) = user.all(ManualWindow)
    return manual


def click_link(manual, address):
    view = manual.text.viewport()
    for top in range(0, manual.text.verticalScrollBar().maximum() + view.height(), view.height()):
        manual.text.verticalScrollBar().setValue(top)
        points = (QPoint(x, y) for y in range(0, view.height(), 8) for x in range(0, view.width(), 12))
        if point := next((point for point in points if manual.text.anchorAt(point) == address), None):
            return QTest.mouseClick(view, Qt.MouseButton.LeftButton, pos=point)
    raise AssertionError(f"no link to {address}")


def test_f1_opens_the_guide_with_its_pictures_even_before_sign_in(launch, store):
    manual = open_manual(launch(store))
    document = manual.text.document()
    assert manual.text.toPlainText().startswith("Clinician's guide")
    picture = QUrl.fromLocalFile(str(manual.page.path.parent / "images" / "risk.png"))
    assert document.resource(document.ResourceType.ImageResource, picture).width() > 700
    assert manual.text.horizontalScrollBar().maximum() == 0


def test_the_manual_is_searched_and_its_links_are_followed(user):
    manual = open_manual(user)
    search = user.find("Search the manual")
    QTest.keyClicks(search, "ONCODESK_NEW_PASSWORD")
    assert "The command line" in user.rows("Contents") and "Clinician's guide" not in user.rows("Contents")
    assert {mark.cursor.selectedText() for mark in manual.text.extraSelections()} == {"ONCODESK_NEW_PASSWORD"}
    QTest.keyClicks(search, " no-such-word")
    assert user.rows("Contents") == ["No page has these words"]
    click_link(manual, "models/tumour-outline.md")
    assert manual.page.path.name == "tumour-outline.md"


def test_the_one_manual_follows_the_theme_and_closes_with_the_window(user):
    manual = open_manual(user)
    user.activate()
    for _ in range(2):
        user.window.toggle_theme()
        user.settle()
        assert theme.tokens["field"] in manual.text.document().defaultStyleSheet()
    user.menu("Help", "Manual\tF1")
    assert user.all(ManualWindow) == [manual]
    user.window.close()
    assert not manual.isVisible()


def test_the_self_test_runs_from_the_help_menu_and_saves_its_record(user, tmp_path, monkeypatch):
    short_selftest(monkeypatch)
    user.menu("Help", "Self-test…")
    assert "The self-test passed: 2 checks passed and 1 did not apply." in user.reads
    user.click("Save the record…")
    user.pick_path(tmp_path / "record.txt")
    assert "PASSED    Transfer syntaxes" in (tmp_path / "record.txt").read_text("utf-8")


def test_a_failed_self_test_says_why_before_sign_in(launch, store, tmp_path, monkeypatch):
    short_selftest(monkeypatch)
    monkeypatch.setenv("ONCODESK_SITE", str(tmp_path / "absent.ini"))
    user = launch(store)
    user.menu("Help", "Self-test…")
    assert "The self-test failed: Site settings." in user.reads and "absent.ini" in user.reads
    user.look("selftest-failed")
    user.click("Close")
    assert user.find("Password")


def test_site_settings_rule_the_window_and_cannot_be_edited(launch, store, tmp_path, monkeypatch):
    (tmp_path / "site.ini").write_text("[site]\nhospital = North Wing\nidle_minutes = 3\n")
    monkeypatch.setenv("ONCODESK_SITE", str(tmp_path / "site.ini"))
    user = launch(store)
    user.sign_in(*ADMIN)
    assert user.window.idle.interval() == 3 * 60_000
    user.tab("Admin")
    user.tab("Settings")
    user.look("settings-fixed")
    assert "fixed by IT" in user.reads and user.all(QComboBox, "Paper")
    assert not user.all(QLineEdit, "Hospital") and not user.all(QComboBox, "Lock when idle for")
