"""What lies beside the programs: the manual, licence texts, a bill of materials and checksums."""

import html
import json
import os
import shutil
from collections.abc import Sequence
from pathlib import Path

from cyclonedx.model import bom, component
from cyclonedx.model.license import LicenseExpression
from cyclonedx.output.json import JsonV1Dot6
from packageurl import PackageURL

from installer.components import Component, components_of
from installer.libraries import Entry
from installer.release import ICONS, INSTALLER, VERSION, Release
from oncodesk.packs.pack import MANIFEST
from oncodesk.workflows import manual
from oncodesk.workflows.catalogue import BUNDLED
from oncodesk.workflows.selftest.installation import CHECKSUMS, file_hash

_NOTICE = """\
OncoDesk carries the software below, unchanged. Each one's terms are in the folder of its name.

Those under the LGPL or the MPL are files of their own under _internal, or are listed in their wheel's bill of
materials. You may replace them with your own builds, and may examine OncoDesk as far as that needs. OncoDesk
then still runs, and its self-test names the changed files.
"""
_PAGE = """\
<!doctype html><html lang="en"><meta charset="utf-8"><title>{title}</title>
<style>
body {{ font: 15px/1.45 system-ui, sans-serif; max-width: 52em; margin: 2em auto; padding: 0 1em }}
img {{ max-width: 100% }} table {{ border-collapse: collapse }} pre {{ white-space: pre-wrap }}
th, td {{ border: 1px solid #ccd4de; padding: .2em .6em; text-align: left }} th, pre {{ background: #f6f8fa }}
@media print {{ body {{ font-size: 9.5pt; margin: 0; max-width: none }} nav {{ display: none }} }}
</style>
<nav><a href="{contents}">OncoDesk manual</a></nav>
{body}"""


def write(release: Release, entries: Sequence[Entry]) -> None:
    bundle = release.bundle
    components = components_of(source for _, source, kind in entries if kind != "SYMLINK" and source != "-")
    packs = {
        path.parent.name: json.loads(path.read_bytes()) for path in sorted(BUNDLED.glob(f"*/{MANIFEST}"))
    }
    _write_licences(bundle / "licences", components, packs)
    (bundle / "sbom.cdx.json").write_text(_bill_of_materials(release, components, packs), "utf-8")
    _write_manual(bundle / "manual")
    shutil.copy(INSTALLER / "site.example.ini", bundle)
    if release.system == "linux":
        for file in (ICONS / "oncodesk.svg", *(INSTALLER / "linux").glob("*menu*")):
            shutil.copy(file, bundle)
    files = sorted(path.relative_to(bundle).as_posix() for path in bundle.rglob("*") if path.is_file())
    (bundle / CHECKSUMS).write_bytes(
        "".join(f"{file_hash(bundle / name)}  {name}\n" for name in files).encode()
    )


def _write_licences(folder: Path, components: Sequence[Component], packs: dict[str, dict[str, str]]) -> None:
    notice = [_NOTICE]
    for part in components:
        lines = f"{part.name} {part.version}".strip(), part.licence, part.note, part.source
        notice.append("\n    ".join(filter(None, lines)))
        for name, text in part.texts.items():
            # Flat, since Windows allows a path 260 characters.
            (folder / part.name).mkdir(parents=True, exist_ok=True)
            shutil.copyfile(text, folder / part.name / name.replace("/", "-")[-100:])
    notice += ["\nThe models were trained on these public data:"]
    notice += [f"{name}\n    {pack['credit']}" for name, pack in packs.items()]
    (folder / "README.txt").write_text("\n".join([*notice, ""]), "utf-8")


def _bill_of_materials(
    release: Release, components: Sequence[Component], packs: dict[str, dict[str, str]]
) -> str:
    kinds = component.ComponentType
    parts = [
        component.Component(
            name=part.name,
            version=part.version or None,
            bom_ref=part.name,
            description=part.note or None,
            purl=PackageURL.from_string(part.purl) if part.purl else None,
            licenses=[LicenseExpression(part.licence)],
        )
        for part in components
    ] + [
        component.Component(
            name=name,
            version=pack["version"],
            bom_ref=name,
            type=kinds.MACHINE_LEARNING_MODEL,
            description=f"{pack['title']}. {pack['credit']}",
        )
        for name, pack in packs.items()
    ]
    app = component.Component(
        name="OncoDesk", version=VERSION, bom_ref="oncodesk", type=kinds.APPLICATION, description=release.name
    )
    bill = bom.Bom(components=parts, metadata=bom.BomMetaData(component=app))
    bill.register_dependency(app, parts)
    return str(JsonV1Dot6(bill).output_as_string(indent=1))


def _write_manual(folder: Path) -> None:
    def save(path: Path, title: str, body: str) -> None:
        path.parent.mkdir(parents=True, exist_ok=True)
        contents = Path(os.path.relpath(folder / "index.html", path.parent)).as_posix()
        path.write_text(_PAGE.format(title=html.escape(title), body=body, contents=contents), "utf-8")

    shutil.copytree(manual.FOLDER / "images", folder / "images")
    index = [f"<h1>OncoDesk {VERSION}</h1>"]
    for chapter, pages in manual.chapters().items():
        index.append(f"<h2>{chapter}</h2>")
        for page in pages:
            name = page.path.relative_to(manual.FOLDER).with_suffix(".html")
            save(folder / name, page.title, page.as_html(".html"))
            index.append(f'<a href="{name.as_posix()}">{html.escape(page.title)}</a><br>')
    save(folder / "index.html", "OncoDesk manual", "\n".join(index))
