"""The pages under docs/, as HTML for the window and for a browser."""

import html
import json
import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from importlib.resources import files
from itertools import pairwise
from pathlib import Path
from urllib.parse import unquote

from markdown_it import MarkdownIt
from markdown_it.token import Token

_RESOURCES = Path(str(files("oncodesk_resources"))).resolve()
FOLDER = _RESOURCES / "manual" if (_RESOURCES / "manual").is_dir() else _RESOURCES.parents[1] / "docs"
"""A wheel carries a copy; a checkout has the pages themselves."""
_PACKS = Path(str(files("oncodesk_models")))
_GUIDES = ("guide", "it-guide")
_MARKDOWN = MarkdownIt("commonmark", {"html": False}).enable("table")


@dataclass(frozen=True)
class Page:
    path: Path
    text: str

    @cached_property
    def title(self) -> str:
        """A model goes by the title of its card."""
        if (pack := _PACKS / self.path.stem / "pack.json").is_file():
            return str(json.loads(pack.read_bytes())["title"])
        heading = re.search(r"^# (.+)", self.text, re.MULTILINE)
        return heading[1].replace("`", "") if heading else self.path.stem

    def mentions(self, words: str) -> bool:
        text = " ".join(self.text.casefold().split())
        return all(word in text for word in words.casefold().split())

    def as_html(self, suffix: str = ".md", picture: Callable[[Path], str] | None = None) -> str:
        """Links to other pages end in `suffix`. Any other link becomes its text: there is no network.

        `picture` gives the attributes of an image's tag.
        """
        blocks = _MARKDOWN.parse(self.text)
        for block, following in pairwise(blocks):
            if block.type == "heading_open":
                block.attrs["id"] = re.sub(r"[^\w -]", "", following.content.lower()).replace(" ", "-")
        for block in blocks:
            is_outside = False
            for token in block.children or ():
                if token.type == "link_open":
                    is_outside = not self._lead_to_page(token, suffix)
                if token.type in ("link_open", "link_close"):
                    token.hidden = is_outside
                if token.type == "image" and picture:
                    tag = picture(self.path.parent / unquote(str(token.attrs["src"])))
                    token.type, token.content = (
                        "html_inline",
                        f'<img {tag} alt="{html.escape(token.content)}">',
                    )
        return str(_MARKDOWN.renderer.render(blocks, _MARKDOWN.options, {}))

    def _lead_to_page(self, link: Token, suffix: str) -> bool:
        name, mark, anchor = str(link.attrs["href"]).partition("#")
        target = (self.path.parent / unquote(name)).resolve()
        if name and not (target.suffix == ".md" and target.is_relative_to(FOLDER) and target.is_file()):
            return False
        link.attrs["href"] = re.sub(r"\.md$", suffix, name) + mark + anchor
        return True


def chapters() -> dict[str, list[Page]]:
    def read(pattern: str) -> list[Page]:
        pages = (Page(path, path.read_text("utf-8")) for path in FOLDER.glob(pattern))
        return sorted(pages, key=lambda page: page.title.removeprefix("The ").casefold())

    return {
        "Guides": [page for name in _GUIDES for page in read(f"{name}.md")],
        "Models": read("models/*.md"),
        "Reference": [page for page in read("*.md") if page.path.stem not in _GUIDES],
    }
