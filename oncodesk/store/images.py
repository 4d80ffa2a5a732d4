"""Volumes, outlines and original files in the store."""

import json
import zlib
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import TYPE_CHECKING, Any

import numpy as np
import sqlalchemy as sa
from numpy.typing import NDArray

from oncodesk.imaging.grid import Grid
from oncodesk.imaging.volume import Mask, Volume
from oncodesk.records.problems import Refusal
from oncodesk.store import tables
from oncodesk.store.store import Store
from oncodesk.store.vault import Sealed, Vault

if TYPE_CHECKING:
    from oncodesk.dicom.instance import Instance


@dataclass(frozen=True)
class SealedVolume:
    file: Sealed
    columns: dict[str, object]
    """For the series' row."""


class _NeedsFractions(Exception):
    pass


def seal_volume(
    vault: Vault,
    grid: Grid,
    slabs: Callable[[], Iterator[Volume]],
    thumbnail: Callable[[Volume], NDArray[np.uint8]],
) -> SealedVolume:
    """As whole numbers if every slab is. The thumbnail is of the slab with the middle slice."""
    columns: dict[str, object] = {"grid": _grid_text(grid)}

    def parts(kind: np.dtype[Any]) -> Iterator[memoryview]:
        columns["voxel_type"], done = kind.str, 0
        for slab in slabs():
            if not np.can_cast(slab.voxels.dtype, kind):
                raise _NeedsFractions
            if done <= grid.shape[0] // 2 < done + len(slab.voxels):
                columns["thumbnail"] = thumbnail(slab).tobytes()
            done += len(slab.voxels)
            yield np.ascontiguousarray(slab.voxels, kind).data.cast("B")

    try:
        sealed = vault.write_buffer(parts(np.dtype(np.int16)))
    except _NeedsFractions:
        sealed = vault.write_buffer(parts(np.dtype(np.float32)))
    return SealedVolume(sealed, {**columns, "file_key": sealed.key})


def add_file(db: sa.Connection, patient_key: str, sealed: Sealed) -> None:
    db.execute(tables.files.insert().values(patient_key=patient_key, **vars(sealed)))


def file_of(db: sa.Connection, file_key: str) -> Sealed:
    files = tables.files.c
    return Sealed(
        *db.execute(
            sa.select(files.key, files.secret, files.chunks, files.size).filter_by(key=file_key)
        ).one()
    )


def read_volume(store: Store, patient_key: str, series_key: str) -> Volume:
    with store.reading() as db:
        row = _row(db, tables.series, patient_key, series_key, "file_key", "grid", "voxel_type")
        sealed = file_of(db, row.file_key)
    grid = _grid_from(row.grid)
    if (voxels := store.open_volumes.get(sealed.key)) is None:
        voxels = np.empty(grid.shape, row.voxel_type)
        store.vault.read_buffer(sealed, voxels.data.cast("B"))
        voxels.flags.writeable = False
        store.open_volumes[sealed.key] = voxels
    return Volume(voxels, grid)


def read_grid(db: sa.Connection, patient_key: str, series_key: str) -> Grid:
    return _grid_from(_row(db, tables.series, patient_key, series_key, "grid").grid)


def anchor_of(db: sa.Connection, patient_key: str, series_key: str) -> str:
    return _row(db, tables.series, patient_key, series_key, "anchor").anchor


def thumbnails(db: sa.Connection, patient_key: str) -> dict[str, NDArray[np.uint8]]:
    """Square grey pictures by series key."""
    query = sa.select(tables.series.c.key, tables.series.c.thumbnail).filter_by(patient_key=patient_key)
    found = {key: np.frombuffer(data, np.uint8) for key, data in db.execute(query) if data}
    return {key: pixels.reshape(round(pixels.size**0.5), -1) for key, pixels in found.items()}


def mask_columns(mask: Mask) -> dict[str, object]:
    """For the lesion's row."""
    return {"grid": _grid_text(mask.grid), "voxels": zlib.compress(np.packbits(mask.voxels).tobytes(), 1)}


def read_mask(db: sa.Connection, patient_key: str, lesion_key: str) -> Mask:
    row = _row(db, tables.lesions, patient_key, lesion_key, "grid", "voxels")
    grid = _grid_from(row.grid)
    bits = np.unpackbits(np.frombuffer(zlib.decompress(row.voxels), np.uint8), count=int(np.prod(grid.shape)))
    return Mask(bits.view(bool).reshape(grid.shape), grid)


def add_originals(
    db: sa.Connection, patient_key: str, sealed: Sealed, instances: Sequence["Instance"]
) -> None:
    """`sealed` has one chunk for each instance, in this order."""
    add_file(db, patient_key, sealed)
    described = [
        {
            "uid": i.uid,
            "study_uid": i.study_uid,
            "series_uid": i.series_uid,
            "modality": i.modality,
            "chunk": chunk,
        }
        for chunk, i in enumerate(instances)
    ]
    db.execute(tables.originals.insert().values(patient_key=patient_key, file_key=sealed.key), described)


def owners_of_originals(db: sa.Connection, instances: Sequence["Instance"]) -> dict[str, str]:
    """The patient's key, by UID, for each of these files that is already stored."""
    originals = tables.originals.c
    uids = sa.func.json_each(json.dumps([instance.uid for instance in instances])).table_valued("value")
    query = sa.select(originals.uid, originals.patient_key).where(originals.uid.in_(sa.select(uids)))
    return dict(db.execute(query).all())


def read_originals(store: Store, patient_key: str, **equal: str) -> Iterator[bytes]:
    """A patient's original files, of one `series_uid`, `study_uid` or `modality` if given."""
    originals = tables.originals.c
    query = sa.select(originals.file_key, originals.chunk).filter_by(patient_key=patient_key, **equal)
    with store.reading() as db:
        found = groupby(db.execute(query.order_by(originals.file_key)).all(), lambda row: row.file_key)
        wanted = [(file_of(db, file_key), {row.chunk for row in group}) for file_key, group in found]
    for sealed, numbers in wanted:
        yield from (data for number, data in enumerate(store.vault.chunks(sealed)) if number in numbers)


def _row(db: sa.Connection, table: sa.Table, patient_key: str, key: str, *names: str) -> sa.Row[Any]:
    # Asking by patient too means that a stale key can never fetch someone else's image.
    row = db.execute(sa.select(*table.c[names]).filter_by(key=key, patient_key=patient_key)).first()
    if row is None:
        raise Refusal("This image or outline is no longer in the patient's record.")
    return row


def _grid_text(grid: Grid) -> str:
    return json.dumps({"shape": grid.shape, "affine": grid.affine.tolist()})


def _grid_from(text: str) -> Grid:
    content = json.loads(text)
    return Grid(tuple(content["shape"]), np.array(content["affine"]))
