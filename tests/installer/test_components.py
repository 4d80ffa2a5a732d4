import importlib.metadata
from pathlib import Path

import pycdlib
import pytest

from installer import components
from installer.components import Component, components_of, from_wheel, require_allowed

TEXT = {"LICENSE": Path("LICENSE")}


@pytest.mark.parametrize("licence", ["GPL-3.0-only", "MIT AND (AGPL-3.0-only OR BSD-3-Clause)", "BSD", ""])
def test_a_licence_that_is_not_allowed_or_not_stated_stops_the_build(licence):
    with pytest.raises(SystemExit, match="newcomer is under"):
        require_allowed([Component("fine", "1", "MIT", TEXT), Component("newcomer", "1", licence, TEXT)])


def test_a_licence_without_its_text_stops_the_build():
    with pytest.raises(SystemExit, match="bare has no licence text"):
        require_allowed([Component("bare", "1", "MIT")])


def test_a_file_is_traced_to_its_wheel_and_a_file_of_nobodys_stops_the_build(tmp_path):
    found = {component.name: component for component in components_of([pycdlib.__file__])}
    assert found["pycdlib"].licence == "LGPL-2.1-only"
    assert any("LESSER GENERAL" in text.read_text("utf-8") for text in found["pycdlib"].texts.values())
    with pytest.raises(SystemExit, match=r"Nobody is known to own .*stray\.so"):
        components_of([str(tmp_path / "stray.so")])


def test_qt_is_taken_under_the_lgpl_with_the_text_that_its_wheel_lacks():
    qt = from_wheel(importlib.metadata.distribution("PySide6_Essentials"))
    assert qt.licence.startswith("LGPL-3.0-only AND") and {"LGPL-3.0.txt", "GPL-3.0.txt"} <= set(qt.texts)


def test_every_kept_licence_text_is_used_and_every_named_one_is_kept():
    named = {text for review in components.REVIEW["component"].values() for text in review.get("texts", ())}
    assert named == {path.name for path in components.TEXTS.iterdir()}
