import re

from oncodesk.workflows import manual
from oncodesk.workflows.selftest.packs import pack_names


def test_it_has_both_guides_a_page_for_each_pack_and_every_other_page():
    chapters = manual.chapters()
    assert [page.path.name for page in chapters["Guides"]] == ["guide.md", "it-guide.md"]
    assert set(pack_names()) <= {page.path.stem for page in chapters["Models"]}
    assert {page.path for pages in chapters.values() for page in pages} == set(manual.FOLDER.rglob("*.md"))


def test_every_picture_and_every_link_to_a_page_leads_somewhere():
    for page in (page for pages in manual.chapters().values() for page in pages):
        for target in re.findall(r"\]\((?!http)([^)#]+\.(?:md|png))", page.text):
            assert (page.path.parent / target).is_file(), f"{page.path.name} links to {target}"


def test_only_links_inside_the_manual_stay_links():
    text = (
        "## Why it, and how\n[a](../store.md#accounts) [b](https://example.org/x.md) [c](../../README.md) <b>"
    )
    html = manual.Page(manual.FOLDER / "models" / "new.md", text).as_html(".html")
    assert '<h2 id="why-it-and-how">' in html
    assert '<p><a href="../store.html#accounts">a</a> b c &lt;b&gt;</p>' in html
