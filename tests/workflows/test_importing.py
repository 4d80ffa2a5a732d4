import errno
import os
import random
from contextlib import closing, suppress
from dataclasses import replace
from datetime import date
from pathlib import Path

import numpy as np
import pytest
from pydicom import encaps, uid

from oncodesk.dicom.synthetic import ct_slices
from oncodesk.imaging import nifti
from oncodesk.imaging.grid import Grid
from oncodesk.imaging.volume import Volume
from oncodesk.records.imaging import Organ, Role, Side
from oncodesk.records.problems import Refusal
from oncodesk.records.progress import Cancelled
from oncodesk.store import images
from oncodesk.store.vault import Spool
from oncodesk.workflows import importing, outlining, patients
from oncodesk.workflows.inspecting import inspect
from tests.builders import ALPHA, BETA, add_patient, ball, import_disc, small_scan, write_disc, write_files

ARCHIVES = (
    "charsets dicomdir-small enhanced-ct ge-tilt-uneven ibsi-ct lung-pat2 lung1-001 philips-cd seg-small "
    "transfer-syntaxes"
)


@pytest.fixture
def disc(tmp_path):
    return write_disc(tmp_path / "disc")


def stored_voxels(session):
    ((patient, (series,)),) = patients.everyone(session)
    return outlining.load_volume(session, patient.key, series).voxels


def assert_empty(session):
    assert patients.everyone(session) == []
    assert list(session.store.vault.folder.iterdir()) == []


@pytest.mark.parametrize("name", ARCHIVES.split())
def test_every_public_disc_imports_and_opens(data, session, name):
    imported = import_disc(session, data / "dicom" / f"{name}.zip", as_new=True)
    assert imported.files > 0
    # Five of the character set samples are a header and nothing more.
    assert sum(skipped.is_fault for skipped in imported.skipped) == (5 if name == "charsets" else 0)
    for patient, all_series in patients.everyone(session):
        for series in all_series:
            if series.images:
                assert outlining.load_volume(session, patient.key, series).voxels.size > 0


def test_originals_are_kept_and_a_second_import_adds_nothing(session, disc):
    (patient,) = import_disc(session, disc).patients
    assert sorted(images.read_originals(session.store, patient.key)) == sorted(
        map(Path.read_bytes, disc.iterdir())
    )
    again = import_disc(session, disc)
    assert (again.files, again.already_present) == (0, 12)
    assert np.array_equal(stored_voxels(session), small_scan().voxels)


def test_a_long_series_is_stored_in_parts_that_add_up(session, tmp_path, monkeypatch):
    monkeypatch.setattr("oncodesk.dicom.stacks.SLAB_SLICES", 5)
    monkeypatch.setattr("oncodesk.store.vault.CHUNK_BYTES", 3000)
    files, expected = ct_slices(small_scan(), ALPHA, date(2026, 3, 21)), small_scan().voxels.astype(float)
    files[11].RescaleSlope = 0.5
    expected[11] /= 2
    import_disc(session, write_files(tmp_path / "disc", files))
    assert np.array_equal(stored_voxels(session), expected)


def test_pixels_that_cannot_be_decoded_are_left_for_a_retry(session, tmp_path):
    files = ct_slices(small_scan(), ALPHA, date(2026, 3, 21))
    files[11].PixelData = encaps.encapsulate([b"scratched"])
    files[11].file_meta.TransferSyntaxUID = uid.JPEG2000Lossless
    imported = import_disc(session, write_files(tmp_path / "disc", files))
    assert [skipped.path for skipped in imported.skipped if "cannot be decoded" in skipped.reason] == [
        "IM0011"
    ]
    assert np.array_equal(stored_voxels(session), small_scan().voxels[:11])
    assert len(list(session.store.vault.folder.iterdir())) == 2


def test_each_file_is_read_once_and_the_first_is_shown_at_once(session, disc, monkeypatch):
    events, read = [], Path.read_bytes
    monkeypatch.setattr(Path, "read_bytes", lambda p: (p.parent == disc and events.append(p.name)) or read(p))
    with closing(importing.preview(session, disc, glimpse=lambda g: events.append(g.identity))) as preview:
        assert_empty(session)
        importing.store_disc(session, preview, importing.destinations(preview, None, False, session))
    assert events == ["IM0000", ALPHA, *(f"IM{n:04}" for n in range(1, 12))]


@pytest.mark.parametrize("other", [{"name": "SYNTHETIC^Gamma"}, {"birth_date": date(1961, 3, 3)}])
def test_the_same_id_with_other_details_is_never_merged_silently(session, disc, other):
    namesake = add_patient(session, replace(ALPHA, **other))
    with pytest.raises(Refusal, match="belongs to SYNTHETIC"):
        import_disc(session, disc)
    assert [patient.id for patient in import_disc(session, disc, as_new=True).patients] == ["SYN-4711-2"]
    assert patients.chart(session, namesake.key).series == ()


def test_a_likely_match_under_another_id_is_offered_and_then_remembered(session, disc, tmp_path):
    ours = add_patient(session, replace(ALPHA, id="OURS-1"))
    with closing(importing.preview(session, disc)) as preview:
        filing = preview.arrivals[0].filing
    assert (filing.match, filing.candidates) == (None, (ours,))
    import_disc(session, disc, "OURS-1")
    assert [p.id for p in import_disc(session, write_disc(tmp_path / "later")).patients] == ["OURS-1"]


def test_two_people_on_one_disc_stay_apart(session, tmp_path):
    write_disc(tmp_path / "disc" / "a", ALPHA)
    write_disc(tmp_path / "disc" / "b", BETA)
    with pytest.raises(Refusal, match="several patients"):
        import_disc(session, tmp_path / "disc", "OURS-1")
    import_disc(session, tmp_path / "disc")
    assert {p.id: len(series) for p, series in patients.everyone(session)} == {ALPHA.id: 1, BETA.id: 1}


def test_a_retry_completes_a_scratched_disc(session, disc):
    whole = (disc / "IM0005").read_bytes()
    (disc / "IM0005").write_bytes(whole[:-100])
    first = import_disc(session, disc)
    assert [(s.path, s.reason[:9]) for s in first.skipped] == [("IM0005", "cut short")]
    assert patients.everyone(session)[0][1][0].problems[0].code == "missing-slices"
    (disc / "IM0005").write_bytes(whole)
    assert import_disc(session, disc).files == 1
    assert patients.everyone(session)[0][1][0].problems == ()
    assert np.array_equal(stored_voxels(session), small_scan().voxels)


def test_an_ejected_disc_lists_what_was_not_read(session, disc):
    def eject(done, total, doing):
        if done == 9:
            for file in disc.iterdir():
                file.unlink()

    with closing(importing.preview(session, disc, eject)) as preview:
        assert [s.path for s in preview.skipped if s.is_fault] == ["IM0009", "IM0010", "IM0011"]


def test_cancel_and_a_full_disk_leave_nothing_behind(session, disc, monkeypatch):
    def cancel(done, total, doing):
        if done == total:
            raise Cancelled

    def full(descriptor):
        raise OSError(errno.ENOSPC, "No space left on device")

    with closing(importing.preview(session, disc)) as preview:
        chosen = importing.destinations(preview, None, False, session)
        with pytest.raises(Cancelled):
            importing.store_disc(session, preview, chosen, cancel)
        assert_empty(session)
        with monkeypatch.context() as patch, pytest.raises(Refusal, match="is full"):
            patch.setattr(os, "fsync", full)
            importing.store_disc(session, preview, chosen)
        assert_empty(session)
        assert importing.store_disc(session, preview, chosen).files == 12


def test_a_disk_that_fills_during_the_preview_leaves_no_scan_with_slices_missing(session, disc, monkeypatch):
    keep, room = Spool.keep, iter(range(5, -99, -1))

    def keep_while_there_is_room(spool, data):
        if next(room) < 0:
            raise Refusal("The disk is full.")
        return keep(spool, data)

    monkeypatch.setattr(Spool, "keep", keep_while_there_is_room)
    with pytest.raises(Refusal, match="is full"):
        importing.preview(session, disc)


def test_seeded_damage_is_survived_and_spoils_no_other_file(tmp_path):
    disc = write_disc(tmp_path / "disc", volume=small_scan((4, 8, 8)))
    victim = disc / "IM0003"
    whole, chance = victim.read_bytes(), random.Random(5)
    for _ in range(120):
        damaged = bytearray(whole[: chance.choice([None, chance.randrange(len(whole))])])
        for _ in range(chance.choice([1, 3, 20])):
            with suppress(ValueError):
                damaged[chance.randrange(len(damaged))] = chance.randrange(256)
        victim.write_bytes(damaged)
        assert sum(s["shape_zyx"][0] for s in inspect(disc)["series"] if s["shape_zyx"]) >= 3


def test_a_nifti_mask_becomes_a_lesion_only_on_its_own_scan(session, disc, tmp_path):
    chart, grid = patients.chart(session, import_disc(session, disc).patients[0].key), small_scan().grid

    def take(image):
        nifti.write(image, tmp_path / "mask.nii.gz")
        mask = tmp_path / "mask.nii.gz"
        return outlining.add_lesion(session, chart, None, mask, Organ.LUNG, Role.PRIMARY, Side.UNSTATED)

    assert take(ball(grid, (9, -6, 0), 6)).size.centroid_lps == pytest.approx((9, -6, 0))
    with pytest.raises(Refusal, match="not drawn on this scan"):
        take(ball(Grid.axial(grid.shape, (2.5, 1.4, 1.4), (-24, -24, -15)), (0, 0, 0), 6))
    with pytest.raises(Refusal, match="several values"):
        take(Volume(small_scan().voxels, grid))
