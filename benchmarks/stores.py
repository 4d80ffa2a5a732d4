"""The stores that rows are timed on, each made once in a run."""

import random
from contextlib import closing
from datetime import date, datetime, timedelta
from functools import cache
from pathlib import Path

from benchmarks import scans
from benchmarks.bench import Bench
from benchmarks.product import PASSWORD, USER, new_store, oncodesk

RESULTS_EACH = 40
_SYLLABLES = ["mü", "ller", "an", "dré", "ko", "wal", "ski", "ros", "si", "ng", "ber", "ta", "na", "ka", "ø"]


@cache
def store_with(bench: Bench, scan: scans.Scan) -> Path:
    store = new_store(bench.scratch / f"store-{scan.archive}-{scan.copies}")
    oncodesk("import", scans.disc(bench, scan), store=store)
    return store


def store_of(bench: Bench, patients: int) -> Path:
    """Synthetic names, and results that arrive day by day, so that a patient's rows lie far apart."""
    from oncodesk.clinical.fields import lab_tests
    from oncodesk.records.patient import new_key, searchable
    from oncodesk.workflows.session import sign_in

    store, chance = new_store(bench.scratch / f"store-{patients}"), random.Random(0)
    keys, people = [new_key() for _ in range(patients)], []
    for number, key in enumerate(keys):
        name = "^".join("".join(chance.choices(_SYLLABLES, k=k)).title() for k in (4, 2))
        born = date(1935, 1, 1) + timedelta(chance.randrange(20_000))
        changed = datetime(2026, 1, 1) + timedelta(minutes=chance.randrange(500_000))
        people.append(
            (key, f"S{number:06}", name, str(born), searchable(f"{name} S{number:06} {born}"), str(changed))
        )
    with closing(sign_in(store, USER, PASSWORD)) as session, session.store.engine.begin() as db:
        columns = "key, id, name, birth_date, search, changed_at, revision, synthetic, deleted"
        db.exec_driver_sql(f"INSERT INTO patients ({columns}) VALUES (?, ?, ?, ?, ?, ?, 1, 1, 0)", people)
        db.exec_driver_sql("PRAGMA cache_size = -2000000")
        columns = "key, patient_key, name, value, date, revision, comparator, withdrawn"
        for visit, test in enumerate(list(lab_tests())[:RESULTS_EACH]):
            day = str(date(2026, 1, 1) + timedelta(visit))
            results = [(new_key(), key, test, "38.0", day) for key in keys]
            db.exec_driver_sql(
                f"INSERT INTO observations ({columns}) VALUES (?, ?, ?, ?, ?, 1, '', 0)", results
            )
    return store
