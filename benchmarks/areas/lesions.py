"""The one-click outline and the CT packs, on three whole scans that played no part in training."""

import json
from collections.abc import Iterator
from itertools import count
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks import scans
from benchmarks.bench import Bench
from benchmarks.clock import Clock
from benchmarks.product import at_the_window, new_store, oncodesk
from benchmarks.table import CALL, COMMAND, WINDOW, Row, compared

_SEGMENT = "Outline by one click"
_OFF_CENTRE_CLICKS = 9
_PATIENT = {"age": 66, "sex": "male", "smoking": "former"}
_ONE_FOR_EACH_METHOD = ("egfr-radiomics", "egfr-3d", "recurrence-slices")


def rows(bench: Bench) -> Iterator[Row]:
    from oncodesk.imaging.measure import centroid_lps
    from oncodesk.workflows.images import read_disc_outline

    for scan, size in ((scans.SMALL, "6.5 mL"), (scans.USUAL, "156 mL"), (scans.UNSEEN, "359 mL †")):
        yield from compared(size, CALL, bench.side(calls, scans.disc(bench, scan)))
    disc = scans.disc(bench, scans.USUAL)
    centre = centroid_lps(read_disc_outline(disc, scans.OUTLINE))
    ours = bench.side(commands, disc, centre, bench.scratch / "mask.nii.gz")
    size = f"156 mL, {scans.USUAL.size}"
    yield from compared(size, COMMAND, ours)
    yield from compared(
        size, WINDOW, bench.side(in_the_window, disc, centre, new_store(bench.scratch / "lesions"))
    )


def calls(clock: Clock, disc: str) -> None:
    from oncodesk.imaging.measure import centroid_lps, dice, size_of, volume_ml
    from oncodesk.imaging.volume import Volume
    from oncodesk.methods.segmenter.examples import clickable_points
    from oncodesk.packs.case import Case
    from oncodesk.workflows.catalogue import bundled_packs
    from oncodesk.workflows.heat_maps import heat_map
    from oncodesk.workflows.images import read_disc_outline, read_image
    from oncodesk.workflows.prediction import predict
    from oncodesk.workflows.segmenting import segment

    image, drawn = read_image(Path(disc)), read_disc_outline(Path(disc), scans.OUTLINE).tight()
    found = clock.time(_SEGMENT, lambda: segment(image, [centroid_lps(drawn)]), repeats=2)
    clicks = np.random.default_rng(0).choice(clickable_points(drawn), _OFF_CENTRE_CLICKS)
    off_centre = np.median([dice(segment(image, [click]), drawn) for click in clicks])
    dragged = dice(segment(image, [], diameter=size_of(drawn).long_axis_lps), drawn)
    overlap = f"Dice {dice(found, drawn):.2f}, off centre {off_centre:.2f}, dragged {dragged:.2f}"
    clock.amend(_SEGMENT, note=f"{volume_ml(found):.1f} mL found; {overlap}")

    packs = [pack for pack in bundled_packs() if pack.manifest.needs_outline]
    # A pack remembers its last lesion, so each repeat gets one that is a unit denser.
    cases = [Case(_PATIENT, image=Volume(image.voxels + n, image.grid), mask=drawn) for n in range(2)]
    turns = count()

    def score() -> list[object]:
        case = cases[next(turns) % len(cases)]
        return [predict(pack, case).probability for pack in packs]

    scored = sum(probability is not None for probability in clock.time("CT packs", score, repeats=1))
    clock.amend("CT packs", note=f"{scored} of {len(packs)} take this size")
    clock.time("Heat maps", lambda: [heat_map(pack, cases[-1]) for pack in packs], repeats=1)


def commands(clock: Clock, disc: str, centre: list[float], mask: str) -> None:
    at = ",".join(map(str, centre))
    clock.time(_SEGMENT, lambda: oncodesk("segment", disc, f"--at={at}", "--out", mask), repeats=1)
    for pack in _ONE_FOR_EACH_METHOD:
        arguments = ("predict", pack, "--image", disc, "--mask", mask)
        clock.time(f"Score, {pack}", lambda arguments=arguments: oncodesk(*arguments), repeats=1)


def in_the_window(clock: Clock, disc: str, centre: list[float], store: str) -> None:
    from tests.builders import record

    user = at_the_window(store)
    user.import_disc(Path(disc))
    user.press("A")
    place = user.scroll_to(centre)
    clock.time(_SEGMENT, lambda: user.click_at(user.view(), place), repeats=0)
    clock.amend(_SEGMENT, note=f"{user.chart.lesions[0].size.volume_ml:.1f} mL found")
    record(user.window.session, user.chart.patient, "diagnosis=lung-adenocarcinoma stage=IIB")
    user.open_patient(user.chart.patient.id)
    clock.time("CT packs, with their cards", lambda: user.tab("Risk"), repeats=0)
    clock.amend("CT packs, with their cards", note=f"{_scored(user)} scored")


def _scored(user: Any) -> int:
    from oncodesk.workflows.assessing import history

    stored = history(user.window.session, user.chart)
    return sum(json.loads(each.result_json)["probability"] is not None for each in stored)
