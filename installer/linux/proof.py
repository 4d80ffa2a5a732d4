"""Prove the Linux downloads on a minimal Debian with no Python, no X libraries and no network.

Run it as root with the project's own Python: .venv/bin/python -m installer.linux.proof DEB ARCHIVE
"""

import argparse
import json
import re
import shutil
from pathlib import Path

import pypdfium2

from installer.linux.desktop import Desktop
from installer.linux.training import train_in_the_window
from installer.linux.workstation import HOME, PASSWORD, USER, Workstation
from installer.release import ROOT
from oncodesk.workflows.selftest.expecting import expect, expect_near
from oncodesk.workflows.selftest.installation import file_hash
from oncodesk.workflows.selftest.journey import PATIENT, RECORD, write_disc
from oncodesk.workflows.selftest.phantom import CENTRE, VOLUME_ML

WORK = ROOT / "build" / "proof"
_STORE, _HOSPITAL, _PATIENT = f"{HOME}/ward/store", "Hôpital Exemple", PATIENT.id
_RECORD = " ".join(map("=".join, RECORD.items()))
# Where things are on the screen. If a step fails, its picture shows where they have gone.
_FILE_BUTTON, _LESION, _SAVE_PDF_BUTTON, _HELP_BUTTON = (698, 357), (303, 478), (180, 739), (1133, 43)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("deb", type=Path)
    parser.add_argument("archive", type=Path)
    parser.add_argument(
        "--previous", type=Path, metavar="DEB", help="the release to upgrade from, or else DEB"
    )
    arguments = parser.parse_args()
    with Workstation(WORK) as machine, Desktop(machine) as desktop:
        install(machine, arguments.previous or arguments.deb)
        disc_to_report_by_command(machine)
        upgrade(machine, arguments.deb)
        disc_to_report_in_the_window(machine, desktop)
        if machine.at("/opt/oncodesk/_internal/torch").exists():
            train_in_the_window(machine, desktop)
        damage_is_noticed(machine)
        uninstall(machine)
        use_portable_copy(machine, desktop, arguments.archive)
        no_network_socket_was_opened(machine)


def install(machine: Workstation, deb: Path) -> None:
    extras = [
        path for pattern in ("bin/python*", "lib/*/libX11*") for path in machine.at("/usr").glob(pattern)
    ]
    expect(not extras, f"The system is not minimal: it has {extras}.")
    machine.as_root("dpkg", "--install", machine.bring(deb))
    machine.at("/etc/oncodesk/site.ini").write_text(
        f"[site]\nstore = {_STORE}\nhospital = {_HOSPITAL}\n", "utf-8-sig", newline="\r\n"
    )
    expect(machine.at("/usr/share/applications/oncodesk.desktop").exists(), "There is no menu entry.")
    print(f"Installed {deb.name} on a system with no Python.")


def disc_to_report_by_command(machine: Workstation) -> None:
    write_disc(machine.at(f"{HOME}/disc.iso"))
    for command in (
        "init",
        "import disc.iso",
        f"outline {_PATIENT} --at={','.join(map(str, CENTRE))}",
        f"record {_PATIENT} {_RECORD}",
        f"assess {_PATIENT}",
        f"report {_PATIENT} --sign --out signed.pdf",
        f"export {_PATIENT} --anonymise --out export",
        "backup --out ward.backup",
    ):
        machine.as_user("oncodesk", *command.split())
    expect_report(machine, "signed.pdf")
    print("An ordinary user went from disc to signed PDF on the command line.")


def upgrade(machine: Workstation, deb: Path) -> None:
    machine.as_root("dpkg", "--install", machine.bring(deb))
    print(machine.as_user("oncodesk", "selftest"))
    expect_same_store(machine, "oncodesk")
    converted = [path.name for path in machine.at(_STORE).glob("before-migration-*")]
    print(f"After the upgrade, the store verifies and reprints the same bytes. Migrations: {converted}.")


def disc_to_report_in_the_window(machine: Workstation, desktop: Desktop) -> None:
    for command in ("init", f"patient add {_PATIENT} {PATIENT.name}", f"record {_PATIENT} {_RECORD}"):
        machine.as_user("oncodesk", "--store", "second", *command.split())
    with desktop.window("oncodesk-gui", "--store", "second"):
        desktop.step("patients", USER, "<Tab>", PASSWORD, "<Return>")
        desktop.step("preview", "<ctrl+i>", _FILE_BUTTON, f"{HOME}/disc.iso", "<Return>")
        desktop.step("outline", "<Return>", "a", _LESION, "<Return>")
        desktop.step("risk", "<ctrl+5>")
        desktop.step("report", "<ctrl+6>", _SAVE_PDF_BUTTON, f"{HOME}/window.pdf", "<Return>")
        desktop.step("printed", "<ctrl+p>", "<Return>")
        desktop.step("manual", "<F1>")
        desktop.step("selftest", "<Escape>", _HELP_BUTTON, "<Down>", "<Down>", "<Return>")
        desktop.step("record", "<Return>", f"{HOME}/record.txt", "<Return>")
    expect_report(machine, "window.pdf", "Automatic, accepted")
    expect(machine.at(f"{HOME}/OncoDesk.pdf").exists(), "Nothing was printed.")
    expect("self-test passed" in machine.at(f"{HOME}/record.txt").read_text("utf-8"), "The self-test failed.")
    print("They did the same in the window, with the mouse and keys, and ran the self-test from its menu.")


def damage_is_noticed(machine: Workstation) -> None:
    library = next(machine.at("/opt/oncodesk").rglob("libcharls*.so*")).resolve()
    library.write_bytes(library.read_bytes()[:-1] + b"?")
    record = json.loads(machine.as_user("oncodesk", "selftest", "--json", status=1))
    expect(f"{library.name} has changed" in record["checks"][0]["detail"], "The damaged file is not named.")
    print("With one byte of a codec changed, the self-test fails and names the file.")


def uninstall(machine: Workstation) -> None:
    def store_hashes() -> dict[Path, str]:
        return {path: file_hash(path) for path in machine.at(_STORE).rglob("*") if path.is_file()}

    before = store_hashes()
    machine.as_root("dpkg", "--purge", "oncodesk")
    left = [path for folder in ("/opt", "/usr") for path in machine.at(folder).rglob("oncodesk*")]
    expect(not left, f"These were left behind: {left}.")
    expect(before and store_hashes() == before, "Uninstalling changed the store.")
    print(f"Uninstalled. The store's {len(before)} files are unchanged.")


def use_portable_copy(machine: Workstation, desktop: Desktop, archive: Path) -> None:
    folder = f"{HOME}/my programs"
    machine.as_user("mkdir", folder)
    shutil.unpack_archive(archive, machine.at(folder), filter="tar")  # a minimal Debian has no xz
    machine.as_root("chown", "-R", f"{USER}:", folder)
    machine.as_user(f"{folder}/OncoDesk/add-to-menu")
    expect(
        machine.at(f"{HOME}/.local/share/applications/oncodesk.desktop").exists(), "It is not in the menu."
    )
    machine.as_user(f"{folder}/OncoDesk/oncodesk", "selftest")
    expect_same_store(machine, f"{folder}/OncoDesk/oncodesk")
    with desktop.window(f"{folder}/OncoDesk/oncodesk-gui"):
        desktop.step("portable", USER, "<Tab>", PASSWORD, "<Return>")
    print("The portable copy passes its self-test and opens the same store.")


def no_network_socket_was_opened(machine: Workstation) -> None:
    families = machine.socket_families()
    expect(set(families) == {"AF_UNIX"}, f"These sockets were opened: {families}.")
    machine.as_user("perl", "-e", "socket(S, 2, 1, 0)")
    expect("AF_INET" in machine.socket_families(), "The trace would not have seen a network socket.")
    print(f"All of that opened no network socket. Local ones: {families['AF_UNIX']}, to {machine.peers()}.")


def expect_report(machine: Workstation, name: str, *words: str) -> None:
    with pypdfium2.PdfDocument(machine.at(f"{HOME}/{name}")) as document:
        text = " ".join(word for page in document for word in page.get_textpage().get_text_range().split())
    for wanted in (_HOSPITAL, _PATIENT, "right lung", "L858R", "Of 100", *words):
        expect(wanted.lower() in text.lower(), f"{name} lacks “{wanted}”.")
    volume = re.search(r"([\d.]+) mL", text)
    expect_near(f"The volume in {name}", float(volume[1]) if volume else None, VOLUME_ML, 0.1 * VOLUME_ML)


def expect_same_store(machine: Workstation, program: str) -> None:
    machine.as_user(program, "verify")
    machine.as_user(program, "report", _PATIENT, "--version", "1", "--out", "reprint.pdf")
    signed, reprint = (machine.at(f"{HOME}/{name}.pdf").read_bytes() for name in ("signed", "reprint"))
    expect(signed == reprint, "The signed report has changed.")


if __name__ == "__main__":
    main()
