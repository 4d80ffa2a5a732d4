"""The packs and ready-made recipes that ship with the app."""

from functools import cache
from pathlib import Path

import oncodesk_models
from oncodesk.methods.segmenter.pack import OutlineManifest, read_manifest
from oncodesk.packs.pack import MANIFEST, Pack, load_pack
from oncodesk.packs.recipe import RECIPE, Recipe, load_recipe
from oncodesk.records.problems import Refusal

BUNDLED = Path(oncodesk_models.__file__).parent
OUTLINE_PACK = "tumour-outline"
"""The one bundled pack that gives no risk."""


def _folders_with(file_name: str) -> dict[str, Path]:
    folders = (path.parent for path in sorted(BUNDLED.glob(f"*/{file_name}")))
    return {folder.name: folder for folder in folders if folder.name != OUTLINE_PACK}


@cache
def _bundled(folder: Path) -> Pack:
    return load_pack(folder)


def bundled_packs() -> list[Pack]:
    return [_bundled(folder) for folder in _folders_with(MANIFEST).values()]


def outline_manifest() -> OutlineManifest:
    return read_manifest(BUNDLED / OUTLINE_PACK)


def find_pack(name_or_path: str | Path) -> Pack:
    """A bundled pack by name, or any pack by its folder or zip file."""
    bundled = _folders_with(MANIFEST)
    if name_or_path in bundled:
        return _bundled(bundled[str(name_or_path)])
    if name_or_path == OUTLINE_PACK:
        raise Refusal(f"{OUTLINE_PACK} draws outlines and gives no risk: see `oncodesk segment`.")
    if Path(name_or_path).exists():
        return load_pack(Path(name_or_path))
    if name_or_path in _folders_with(RECIPE):
        recipe = find_recipe(name_or_path)
        raise Refusal(
            f"{recipe.name} needs a model trained on your patients: "
            f"see `oncodesk train {recipe.method} --recipe {recipe.name}`."
        )
    raise Refusal(f"There is no pack “{name_or_path}”. The bundled packs are: {', '.join(bundled)}.")


def untrained_questions() -> list[Recipe]:
    """The questions that no public cohort can answer, and that a hospital's own patients can."""
    return [find_recipe(name) for name in _folders_with(RECIPE) if name not in _folders_with(MANIFEST)]


def ready_recipes() -> dict[str, Recipe]:
    return {name: find_recipe(name) for name in _folders_with(RECIPE)}


def find_recipe(name_or_path: str | Path) -> Recipe:
    """A ready-made recipe by name, or any recipe by its file."""
    ready = _folders_with(RECIPE)
    if name_or_path in ready:
        return load_recipe(ready[str(name_or_path)] / RECIPE)
    if Path(name_or_path).is_file():
        return load_recipe(Path(name_or_path))
    raise Refusal(f"There is no recipe “{name_or_path}”. The ready-made ones are: {', '.join(ready)}.")
