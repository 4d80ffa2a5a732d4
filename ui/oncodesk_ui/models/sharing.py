"""A pack as one file, in and out."""

from collections.abc import Callable
from pathlib import Path

from PySide6.QtWidgets import QWidget

from oncodesk.report.cards import facts_about
from oncodesk.workflows.session import Session
from oncodesk.workflows.site_packs import sharing
from oncodesk.workflows.site_packs.library import Version
from oncodesk_ui.kit.sheet import Sheet, choose_path
from oncodesk_ui.kit.widgets import Note, column, label
from oncodesk_ui.models.evidence import facts


def export_pack(near: QWidget, session: Session, version: Version) -> None:
    def write(path: Path) -> None:
        def done(fingerprint: str) -> None:
            text = f"Saved as {path}. It holds no patient's row. Tell whoever imports it its fingerprint:"
            sheet.present(column(label(text, wrap=True), label(fingerprint, "key")), leave="Close")

        sheet = Sheet(near, "Export the pack", 560)
        sheet.work(lambda _: sharing.export_pack(session, version, path), done)

    choose_path(near, "Export the pack", write, save_as="pack.zip")


def import_pack(near: QWidget, session: Session, imported: Callable[[str, str], object]) -> None:
    """`imported` hears the pack's question and its key."""

    def check(path: Path) -> None:
        def offer(checked: sharing.Checked) -> None:
            manifest = checked.pack.manifest
            pairs = [
                ("Question", manifest.question),
                *facts_about(manifest),
                ("Fingerprint", checked.pack.fingerprint),
            ]
            caution = (
                "Compare the fingerprint with the sender's. The evidence is theirs: test the pack here "
                "before it is approved."
            )
            sheet.present(
                column(facts(pairs), Note(caution), gap=12),
                "Import",
                lambda: sheet.save(
                    lambda: sharing.import_pack(session, checked), lambda r: imported(r.question, r.key)
                ),
            )

        sheet = Sheet(near, "Import a pack", 680)
        sheet.work(lambda progress: sharing.check_pack(path, progress), offer)

    choose_path(near, "A pack's zip file, or its pack.json", check)
