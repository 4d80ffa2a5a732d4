import io
from xml.etree import ElementTree

import numpy as np
import pytest
import typst
from PIL import Image

from oncodesk.evidence.summaries import Grade
from oncodesk.imaging.display import PRESETS
from oncodesk.imaging.grid import Grid
from oncodesk.imaging.volume import Volume
from oncodesk.packs.result import Contribution, Curve, Result, Status
from oncodesk.records.imaging import Lesion, Origin
from oncodesk.report import figures
from oncodesk.report.drawing import PAPER
from oncodesk.report.key_image import SIDE, Shot, picture
from tests.builders import ball


def printed(svg):
    """As Typst draws it, a pixel to a point."""
    width = ElementTree.fromstring(svg).get("width")
    image = f'#image(bytes(sys.inputs.svg), format: "svg", width: {width}pt)'
    source = f"#set page(width: auto, height: auto, margin: 0pt)\n{image}".encode()
    png = typst.compile(source, format="png", ppi=72, sys_inputs={"svg": svg}, ignore_system_fonts=True)
    return np.array(Image.open(io.BytesIO(png)).convert("RGB")).astype(int)


def places_of_words(svg):
    texts = ElementTree.fromstring(svg).findall("{*}text")
    return {text.text: (float(text.get("x")), float(text.get("y"))) for text in texts}


def middle_of(pixels):
    return np.argwhere(pixels).mean(axis=0)[::-1] + 0.5


def test_a_left_anterior_lesion_is_printed_by_those_letters_inside_its_outline_and_to_scale():
    grid = Grid.axial((5, 200, 100), (2, 1, 2), (-99, -99.5, -4))
    mask = ball(grid, (50, -30, 0), 20)
    scan = Volume(np.where(mask.voxels, 0, -1000).astype(np.int16), grid)
    lesion = Lesion(series_key="", name="", origin=Origin.DRAWN, accepted=True, colour="#ff0000")
    svg = picture(Shot(scan, (0, 0, 0), PRESETS["Soft tissue"], field_mm=200, outlines=[(lesion, mask)]))
    red, green, _ = np.moveaxis(printed(svg), -1, 0)
    tissue = (abs(green - red) < 5) & (abs(green - 102) < 5)
    tissue[: SIDE // 8] = tissue[-SIDE // 4 :] = tissue[:, : SIDE // 8] = tissue[:, -SIDE // 10 :] = False
    expected = (np.array([50, -30]) / 200 + 0.5) * SIDE
    assert middle_of(tissue) == pytest.approx(expected, abs=0.5)
    assert middle_of(red > green + 60) == pytest.approx(expected, abs=1)
    words = places_of_words(svg)
    assert words["R"][0] < expected[0] < words["L"][0] and words["A"][1] < expected[1] < words["P"][1]
    scale_bar = green[round(0.965 * SIDE), round(0.6 * SIDE) :] > 128
    assert "50 mm" in words and scale_bar.sum() == pytest.approx(SIDE * 50 / 200, abs=1)


def test_bars_go_the_way_of_their_effects_and_a_label_stays_text():
    effects = {"<b>&": 0.2, "Albumin": -0.1}
    parts = [Contribution(input=name, label=name, effect=effect) for name, effect in effects.items()]
    result = Result(pack="", status=Status.SCORED, grade=Grade.EXTERNAL, base_rate=0.5, contributions=parts)
    svg = figures.contributions(result.model_copy(update={"model_average": 0.4}), PAPER)
    words, bars = places_of_words(svg), ElementTree.fromstring(svg).findall("{*}rect")
    assert words["+20"][1] == words["<b>&"][1] and words["−10"][1] == words["Albumin"][1]
    (raised_from, raised), (lowered_to, lowered) = ((float(b.get("x")), float(b.get("width"))) for b in bars)
    assert lowered_to + lowered == raised_from and raised == 2 * lowered
    assert "From the model's average, 40%" in words
    assert words["lowers"][0] < raised_from < words["raises, in points"][0]


def test_the_curve_passes_its_value_on_both_axes():
    months = list(range(31))
    rising = [month / 48 for month in months]
    svg = figures.risk_curve(
        Curve(months=months, probability=rising, low=rising, high=rising, cohort=[0] * 31), PAPER
    )
    words, pixels = places_of_words(svg), printed(svg)
    at_a_year = pixels[: round(words["0%"][1]) - 8, round(words["12"][0])].sum(axis=1).argmin()
    assert at_a_year == pytest.approx(words["25%"][1] - 3, abs=1.5) and "27" not in words
