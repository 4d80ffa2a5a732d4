"""Where things are on this workstation. Cheap to import: the first screen needs nothing else."""

import os
from pathlib import Path

import platformdirs

from oncodesk.workflows.site_settings import current_site

DEMO_USER = "demo"
DEMO_PASSWORD = "synthetic-patients"


def user_folder() -> Path:
    return platformdirs.user_data_path("OncoDesk", appauthor=False)


def store_folder() -> Path:
    return Path(os.environ.get("ONCODESK_STORE") or current_site().store or user_folder() / "store")


def demo_folder(store: Path) -> Path:
    """Beside the real store, never in its place."""
    store = store.resolve()
    return store.with_name(f"{store.name}-demo")


def has_store(folder: Path) -> bool:
    return (folder / "keys.json").exists()
