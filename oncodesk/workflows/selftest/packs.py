"""Each bundled pack must be whole, and must give the answer that it gave when it was released."""

import json
from pathlib import Path
from typing import NamedTuple

import numpy as np

from oncodesk.imaging import measure
from oncodesk.packs import onnx_runtime
from oncodesk.packs.case import Case
from oncodesk.packs.pack import MANIFEST, CheckedFiles, load_pack
from oncodesk.workflows.catalogue import BUNDLED, OUTLINE_PACK
from oncodesk.workflows.heat_maps import heat_map
from oncodesk.workflows.prediction import counterfactuals, predict, predict_many
from oncodesk.workflows.segmenting import outline_network, segment
from oncodesk.workflows.selftest.expecting import SAMPLES, expect, expect_near
from oncodesk.workflows.selftest.installation import file_hash
from oncodesk.workflows.selftest.phantom import CENTRE, phantom
from oncodesk.workflows.selftest.record import NotApplicable

KNOWN = SAMPLES / "known_answers.json"
_VALUES: dict[str, float | str] = {
    "age": 64,
    "sex": "female",
    "smoking": "never",
    "egfr_vaf": 0.22,
    "tp53": "yes",
    "variant_count": 5,
    "albumin": 34,
    "nlr": 5.5,
    "haemoglobin": 108,
    "platelets": 342,
    "bmi": 22,
    "tumour_type": "nsclc",
    "tmb": 6,
}
_CPU_TOLERANCE, _GPU_TOLERANCE = 1e-4, 2e-3
_OUTLINE_TOLERANCE_ML = 0.02


class Answer(NamedTuple):
    value: float | None
    """A probability, or the outline's volume in mL."""
    device: str


def pack_names() -> list[str]:
    return sorted(path.parent.name for path in BUNDLED.glob(f"*/{MANIFEST}"))


def answer_of(name: str) -> Answer:
    """From a pack loaded afresh, so that the device is chosen afresh."""
    if name == OUTLINE_PACK:
        outline_network.cache_clear()
        return Answer(measure.volume_ml(segment(phantom()[0], [CENTRE])), outline_network().device)
    result = predict_many(load_pack(BUNDLED / name), [_case()], explained=False)[0]
    return Answer(result.probability, result.device)


def check_hashes(_: Path) -> str:
    """A pack's manifest holds the hashes of its other files."""
    known = _known()
    expect(pack_names() == sorted(known), f"The packs are {pack_names()}, and should be {sorted(known)}.")
    for name in known:
        dict(
            CheckedFiles(
                BUNDLED / name, json.loads((BUNDLED / name / MANIFEST).read_bytes()).get("files", {})
            )
        )
    return ", ".join(f"{name} {file_hash(BUNDLED / name / MANIFEST)[:8]}" for name in known)


def check_on_cpu(_: Path) -> str:
    with onnx_runtime.cpu_only():
        return _compared({name: answer_of(name) for name in _known()}, _CPU_TOLERANCE)


def check_on_gpu(_: Path) -> str:
    if onnx_runtime.gpu_provider() is None:
        raise NotApplicable("This build has no GPU runtime.")
    answers = {name: answer for name in _known() if (answer := answer_of(name)).device != "CPU"}
    compared = _compared(answers, _GPU_TOLERANCE)
    devices = {answer.device for answer in answers.values()}
    if all(onnx_runtime.NOT_STARTED in device for device in devices):
        raise NotApplicable("No GPU could be started, so the CPU does the work.")
    expect(devices <= set(onnx_runtime.GPUS.values()), f"The networks ran on: {', '.join(sorted(devices))}.")
    return f"{', '.join(devices)}: {compared}"


def check_explaining(_: Path) -> str:
    pack, case = load_pack(BUNDLED / "ici-early-progression"), _case()
    result, rate = predict(pack, case), pack.manifest.base_rate
    expect(result.contributions, "The score has no contributions.")
    total = (result.model_average or 0) + sum(part.effect for part in result.contributions)
    expect_near("The sum of the contributions", total, _known()[result.pack], _CPU_TOLERANCE)
    others = counterfactuals(pack, case)
    crosses = [(other.probability > rate) != (total > rate) for other in others]
    expect(crosses and all(crosses), "The counterfactuals do not cross the cohort's rate.")
    heat = heat_map(load_pack(BUNDLED / "nodule-suspicion"), case)
    expect(
        heat and heat.grid.contains(CENTRE) and np.ptp(heat.voxels) > 0.5, "The heat map misses the lesion."
    )
    return (
        f"{len(result.contributions)} contributions add up to {total:.4f}; {len(others)} counterfactuals "
        "cross the cohort's rate; a heat map covers the lesion."
    )


def _known() -> dict[str, float]:
    return dict(json.loads(KNOWN.read_bytes()))


def _case() -> Case:
    image, mask = phantom()
    return Case(_VALUES, image=image, mask=mask)


def _compared(answers: dict[str, Answer], tolerance: float) -> str:
    known = _known()
    for name, answer in answers.items():
        allowed = _OUTLINE_TOLERANCE_ML if name == OUTLINE_PACK else tolerance
        expect_near(f"The answer of {name}", answer.value, known[name], allowed)
    return ", ".join(f"{name} {answer.value:.4f}" for name, answer in answers.items())
