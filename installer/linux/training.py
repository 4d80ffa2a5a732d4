"""The full edition's part of the proof: it trains from the window, is cancelled, and resumes."""

import json
from contextlib import suppress
from pathlib import Path

import numpy as np

from installer.linux.desktop import Desktop
from installer.linux.workstation import HOME, PASSWORD, USER, Workstation
from oncodesk.evidence.summaries import Grade
from oncodesk.imaging import nifti
from oncodesk.imaging.grid import Grid
from oncodesk.imaging.volume import Mask, Volume
from oncodesk.methods.building import FEWEST_PATIENTS
from oncodesk.workflows.selftest.expecting import expect
from oncodesk.workflows.site_packs.runs import FOLDER_NAME

_STORE, _TABLE = "learning", f"{HOME}/cohort/cohort.csv"
_FIRST_FOLD_CHECKPOINTS = 4
# Where things are on the screen. The question is ESBP's, which needs torch, ONNX and the starting weights.
_MODELS, _QUESTION, _TRAIN, _SPREADSHEET = (222, 45), (150, 640), (440, 152), (875, 262)
_EFFORT, _START, _CANCEL, _RESUME = (430, 630), (1124, 673), (1300, 265), (1220, 239)


def train_in_the_window(machine: Workstation, desktop: Desktop) -> None:
    workspaces = machine.at(f"{HOME}/{_STORE}/{FOLDER_NAME}")

    def checkpoints() -> list[tuple[int, Path]]:
        """Oldest first."""
        with suppress(FileNotFoundError):  # they go when training ends
            return sorted((path.stat().st_mtime_ns, path) for path in workspaces.glob("*/*.checkpoint"))
        return []

    def oncodesk(*command: str) -> str:
        return machine.as_user("oncodesk", "--store", _STORE, *command)

    write_cohort(machine.at(_TABLE))
    oncodesk("init")
    with desktop.window("oncodesk-gui", "--store", _STORE):
        desktop.step("question", USER, "<Tab>", PASSWORD, "<Return>", _MODELS, _QUESTION)
        desktop.step("columns", _TRAIN, _SPREADSHEET, _TABLE, "<Return>")
        desktop.step("cohort", "<Return>", _EFFORT, "<Down>", "<Return>")
        desktop.click(_START)
        desktop.watch("training", lambda: len(checkpoints()) >= _FIRST_FOLD_CHECKPOINTS)
        desktop.step("cancelled", _CANCEL)
        kept = checkpoints()
        expect(bool(kept), "Cancelling did not stop the training, or kept nothing of it.")
        desktop.click(_RESUME)
        desktop.watch("resumed", lambda: len(checkpoints()) > len(kept))
        expect(checkpoints()[0] == kept[0], "The training started again from the beginning.")
        desktop.watch("finishing", lambda: not checkpoints())
        desktop.step("trained", _MODELS)
    made = [
        pack
        for pack in json.loads(oncodesk("pack", "list", "--json"))["packs"]
        if pack["origin"] != "bundled"
    ]
    expect(len(made) == 1, f"The training left {len(made)} packs.")
    expect(made[0]["grade"] == Grade.CROSS_VALIDATED, "The training did not find the planted signal.")
    oncodesk("pack", "report", made[0]["fingerprint"], "--out", "model.pdf")
    print(f"They trained {made[0]['question']} in the window, cancelled it after a fold, and resumed.")


def write_cohort(table: Path) -> None:
    """Synthetic patients, each with a small scan and a mask. Dense lesions progress early."""
    table.parent.mkdir()
    random, rows = np.random.default_rng(0), ["patient_id,pfs_months,pfs_event"]
    z, y, x = np.ogrid[-16:17:2, -24:25, -24:25]
    for number in range(FEWEST_PATIENTS):
        patient, is_early = f"SYN-{number}", number % 2
        lesion = x * x + y * y + z * z < random.uniform(6, 9) ** 2
        hu = np.where(lesion, 40 if is_early else -200, -850) + random.normal(0, 30, lesion.shape)
        grid = Grid.axial(lesion.shape, (2, 1, 1), (-24, -24, -16))
        nifti.write(Volume(hu.astype(np.int16), grid), table.with_name(f"{patient}.nii.gz"))
        nifti.write(Mask(lesion, grid), table.with_name(f"{patient}_mask.nii.gz"))
        rows.append(f"{patient},{random.uniform(2, 8) if is_early else random.uniform(12, 30):.1f},yes")
    table.write_text("\n".join(rows), "utf-8")
