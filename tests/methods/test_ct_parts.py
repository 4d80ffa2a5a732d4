"""The steps inside the CT methods that a finished pack cannot show."""

from dataclasses import replace

import numpy as np
import pytest

from oncodesk.evidence.outcome import Outcome
from oncodesk.imaging.grid import Grid
from oncodesk.imaging.volume import Mask, Volume
from oncodesk.methods.contract import Job
from oncodesk.methods.esbp.efficientnet import pretrained_weights
from oncodesk.methods.esbp.settings import Settings as EsbpSettings
from oncodesk.methods.esbp.slices import slices_of, too_narrow_for_lungs
from oncodesk.methods.lesions.agreement import icc, kappa
from oncodesk.methods.lesions.fusion import Fusion
from oncodesk.methods.lesions.memory import LastLesion
from oncodesk.methods.radiomics.fitting import readings
from oncodesk.methods.radiomics.selection import select
from oncodesk.methods.registry import find_method
from oncodesk.methods.transfer_3d.fitting import fit
from oncodesk.methods.transfer_3d.patch import Patch
from oncodesk.packs.case import Case
from oncodesk.records.problems import Refusal
from oncodesk.workflows.catalogue import find_recipe
from tests.lung_phantoms import distances, lesion
from tests.simulated import simulated_cohort


def test_icc_counts_a_constant_shift_against_agreement():
    first = np.array([1.0, 2, 3, 4, 5])
    assert icc(first, first) == 1
    assert icc(first, first + 1) == pytest.approx(5 / 6)  # mean squares: 5 between, 2.5 of readers, 0 left


def test_kappa_runs_from_chance_to_agreement():
    sides = np.array([True, True, False, False])
    assert (kappa(sides, sides), kappa(sides, np.roll(sides, 1))) == (1, 0)


def test_selection_keeps_the_stable_signal_and_drops_the_unstable_one():
    rng = np.random.default_rng(0)
    labels, first = rng.random(120) < 0.5, rng.normal(size=(120, 40))
    first[:, [3, 7]] += 2 * labels[:, None]
    first[0, 11] = np.nan
    second = first + rng.normal(0, 0.1, first.shape)
    second[:, 7] = rng.normal(size=120)

    chosen = select(first, second, Outcome.yes_no(labels), np.arange(120) % 5, least_icc=0.75)

    assert 3 in chosen and 7 not in chosen and 11 not in chosen


def test_a_patients_second_outline_is_used_where_there_is_one():
    cohort = replace(simulated_cohort(3, images=True), patients=["a", "a", "b"])
    names, first, second = readings(cohort)
    volume = names.index("morph_volume")
    assert second[:2, volume].tolist() == first[1::-1, volume].tolist()
    assert second[2, volume] > first[2, volume]


def test_an_image_score_that_points_the_wrong_way_gets_no_weight():
    cohort = simulated_cohort(60)
    backwards = -cohort.outcome.happened.astype(float)
    risks = Fusion.fit([], cohort, backwards).risks([], cohort.cases, backwards).probability
    assert risks == pytest.approx(cohort.outcome.rate, abs=1e-6)


def test_the_3d_network_sees_the_same_in_a_thin_crop_as_in_a_whole_scan():
    whole = lesion(room_mm=40)
    slices = whole.image.grid.box_around(whole.mask.grid.corners_lps())[0]
    _, *around = whole.image.grid.box_around(whole.mask.grid.corners_lps(), margin_mm=3.5)
    crop = replace(whole, image=whole.image.cropped((slices, *around)))
    assert Patch.of(crop).network_input() == pytest.approx(Patch.of(whole).network_input(), abs=1e-5)


def test_a_chain_is_compared_with_each_shorter_one():
    cohort = simulated_cohort(12, images=True)
    cases = [
        replace(c, values={"egfr_status": s})
        for c, s in zip(cohort.cases, ["mutant", "wild-type"] * 6, strict=True)
    ]
    recipe = find_recipe("recurrence-3d")
    quick = {"members": 2, "poses": 1, "frozen_epochs": 1, "tuning_epochs": 1, "scratch_epochs": 1}
    recipe = recipe.model_copy(update={"settings": recipe.settings | quick})

    fitted = fit(Job(recipe, replace(cohort, cases=cases), fold=0))

    assert set(fitted.rivals) == {"Straight from nodule-suspicion", "From scratch"}


def test_tumour_slices_have_a_margin_of_ten_millimetres():
    slices = slices_of(lesion(20, spacing=(1, 1, 1)), "tumour", 64)
    assert slices.grid.shape * slices.grid.spacing == pytest.approx([20, 40, 40])


def test_the_whole_lung_variant_sees_both_lungs_and_no_chest_wall():
    grid = Grid.axial((3, 110, 130), (5, 2, 2), (-129, -109, -5))
    voxels = np.where(distances(grid, (0, 0, 0)) < 100, 40, -1000)
    for side in (-45, 45):
        voxels[distances(grid, (side, 0, 0)) < 35] = -800
    tumour = distances(grid, (45, 0, 0)) < 8
    case = Case(image=Volume(np.where(tumour, 40, voxels), grid), mask=Mask(tumour, grid))

    slices = slices_of(case, "lungs", 64)

    wall, lung, lump = (slices.on(Grid.cube((x, 0, 0), 1, 1)).voxels.item() for x in (0, -45, 45))
    assert wall < lung < lump
    assert not too_narrow_for_lungs(case) and too_narrow_for_lungs(lesion())


def test_missing_imagenet_weights_say_what_to_do(tmp_path):
    with pytest.raises(Refusal, match="Without a network"):
        pretrained_weights(str(tmp_path / "absent.safetensors"))


def test_a_remembered_answer_is_never_given_for_another_lesion():
    case, asked = lesion(), []
    answer = LastLesion(lambda case: asked.append(case) or len(asked))
    assert [answer(case), answer(lesion()), answer(lesion(seed=1)), answer(case)] == [1, 1, 2, 3]
    case.mask.voxels[3, 6, 6] = False
    assert answer(case) == 4


def test_trimming_a_long_thin_tumour_for_training_hides_nothing_from_its_slices():
    whole = lesion(10, room_mm=45)
    rod = whole.image.grid.cropped(whole.image.grid.box_around([(-30, -3, -3), (30, 3, 3)]))
    whole = replace(whole, mask=Mask(np.ones(rod.shape, bool), rod))
    trimmed = find_method("esbp").trimmed(whole, find_recipe("recurrence-slices").settings)
    assert slices_of(trimmed, "tumour", 64).voxels == pytest.approx(
        slices_of(whole, "tumour", 64).voxels, abs=1e-5
    )


def test_a_small_cohort_is_trained_on_for_longer_than_its_epochs():
    assert [EsbpSettings(epochs=8).steps(scans) for scans in (16, 1001)] == [128, 501]
