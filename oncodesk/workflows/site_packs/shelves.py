"""Each clinical question with all that this workstation has for it."""

from dataclasses import dataclass

from oncodesk.evidence.summaries import Grade
from oncodesk.packs.recipe import Recipe
from oncodesk.records.learning import Approval, UnfinishedTraining
from oncodesk.store import rows
from oncodesk.workflows.catalogue import ready_recipes
from oncodesk.workflows.session import Session
from oncodesk.workflows.site_packs import library
from oncodesk.workflows.site_packs.library import Version
from oncodesk.workflows.situations import Topic


@dataclass(frozen=True)
class Shelf:
    name: str
    recipe: Recipe | None
    """None for a question that came with an imported pack."""
    versions: list[Version]
    """The newest first."""
    in_use: Version | None
    unfinished: list[UnfinishedTraining]

    @property
    def topic(self) -> Topic:
        return self.in_use.pack.manifest if self.in_use else self.recipe or self.versions[0].pack.manifest

    @property
    def grade(self) -> Grade | None:
        return self.in_use.as_used.manifest.grade if self.in_use else None

    @property
    def is_waiting(self) -> bool:
        return any(v.record and v.record.approval is Approval.WAITING for v in self.versions)

    def before(self, version: Version) -> Version | None:
        """What would be in use without this version."""
        return library.among(other for other in self.versions if other is not version).get(self.name)


def shelves(session: Session) -> list[Shelf]:
    """The best tested first."""
    versions, recipes = library.versions(session), ready_recipes()
    in_use = library.among(versions)
    with session.store.reading() as db:
        unfinished = rows.select(db, UnfinishedTraining)
    found = [
        Shelf(
            name,
            recipes.get(name),
            [version for version in reversed(versions) if version.question == name],
            in_use.get(name),
            [training for training in unfinished if training.question == name],
        )
        for name in dict.fromkeys([*recipes, *(version.question for version in versions)])
    ]
    return sorted(found, key=lambda shelf: [*Grade, None].index(shelf.grade))
