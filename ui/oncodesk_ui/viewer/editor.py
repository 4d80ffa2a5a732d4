"""Changes to a scene's lesions and marks: shown at once, saved behind, and undone one step at a time."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from PySide6.QtCore import QObject, Signal

from oncodesk.imaging.volume import Mask, Volume
from oncodesk.records.imaging import Finding, Lesion, Mark, Organ, Origin, Side
from oncodesk.workflows import outlining
from oncodesk_ui.kit.tasks import tasks
from oncodesk_ui.patient.state import OpenChart
from oncodesk_ui.viewer.scene import Scene


class Outlined(NamedTuple):
    lesion: Lesion
    mask: Mask


State = Outlined | Mark | None
"""Of one lesion or mark. None where it does not exist."""


class _Step(NamedTuple):
    key: str
    before: State
    after: State


class Editor(QObject):
    failed = Signal(str)

    def __init__(self, open_chart: OpenChart, scene: Scene) -> None:
        super().__init__(scene)
        self.scene = scene
        self._open = open_chart
        self._undone: list[_Step] = []
        self._done: list[_Step] = []
        self._previewed: dict[str, State] = {}
        """What each thing was before the drag that is changing it."""
        self._saver = _Saver(open_chart, scene)
        open_chart.changed.connect(self._follow_record)
        self._follow_record()

    @property
    def can_undo(self) -> bool:
        return bool(self._done)

    @property
    def can_redo(self) -> bool:
        return bool(self._undone)

    @property
    def selected(self) -> State:
        return self.state_of(self.scene.selected) if self.scene.selected else None

    @property
    def waiting(self) -> Outlined | None:
        """The selected lesion, if it is there but has no outline yet."""
        if not isinstance(selected := self.selected, Outlined):
            return None
        return selected if selected.mask.is_empty and selected.lesion.finding is Finding.PRESENT else None

    def state_of(self, key: str) -> State:
        scene = self.scene
        return (
            Outlined(scene.lesions[key], scene.masks[key]) if key in scene.lesions else scene.marks.get(key)
        )

    def blank(self, origin: Origin, name: str = "") -> Outlined:
        """A lesion that does not exist until something is put in it."""
        chart = self._open.chart
        elsewhere = tuple(lesion for lesion in chart.lesions if lesion.series_key != self.scene.series.key)
        as_shown = replace(chart, lesions=(*elsewhere, *self.scene.lesions.values()))
        return Outlined(
            outlining.new_lesion(as_shown, self.scene.series, origin, name), Mask.empty(self.scene.grid)
        )

    def preview(self, state: Outlined | Mark) -> None:
        """During a drag. However many there are, the `put` that follows makes them one step."""
        key = _key_of(state)
        self._previewed.setdefault(key, self.state_of(key))
        self._show(key, state)
        self.scene.changed.emit()

    def abandon(self) -> None:
        for key, before in self._previewed.items():
            self._show(key, before)
        self._previewed.clear()
        self.scene.announce()

    def put(self, state: Outlined | Mark) -> None:
        self._do(_key_of(state), state)

    def remove(self, key: str) -> None:
        self._do(key, None)

    def remove_selected(self) -> None:
        if self.scene.selected:
            self.remove(self.scene.selected)

    def reshape(self, change: Callable[[Mask], Mask]) -> None:
        """Work on the selected outline that may take a moment.

        It is dropped if the outline changes meanwhile.
        """
        if not isinstance(outlined := self.selected, Outlined):
            return

        def done(mask: Mask) -> None:
            now = self.state_of(outlined.lesion.key)
            if isinstance(now, Outlined) and now.mask is outlined.mask:
                self.put(Outlined(now.lesion.redrawn(), mask))

        tasks().run(self, lambda: change(outlined.mask).tight(), done, self.failed.emit, "reshape")

    def undo(self) -> None:
        if self._done and not self._previewed:
            self._undone.append(step := self._done.pop())
            self._apply(step.key, step.before)

    def redo(self) -> None:
        if self._undone and not self._previewed:
            self._done.append(step := self._undone.pop())
            self._apply(step.key, step.after)

    def _do(self, key: str, after: State) -> None:
        step = _Step(key, self._previewed.pop(key, self.state_of(key)), after)
        self._done.append(step)
        self._undone.clear()
        self._apply(key, after, step)

    def _apply(self, key: str, state: State, step: _Step | None = None) -> None:
        def refused(message: str) -> None:
            self._done = [other for other in self._done if other is not step]
            self.failed.emit(message)

        self._show(key, state)
        self.scene.select(key if state else None)
        self._open.edit(self, partial(self._saver.save, key, state, self.scene.volume), refused)

    def _show(self, key: str, state: State) -> None:
        scene = self.scene
        if isinstance(state, Outlined):
            scene.lesions[key], scene.masks[key] = state
        elif state:
            scene.marks[key] = state
        else:
            for shown in (scene.lesions, scene.masks, scene.marks):
                shown.pop(key, None)

    def _follow_record(self) -> None:
        """With no save waiting, the store is the truth.

        It has the measurements, and other people's changes.
        """
        scene, (stored, changed_elsewhere) = self.scene, self._saver.catch_up(self.scene.volume)
        # Undoing our own earlier step would wipe out theirs.
        for steps in (self._done, self._undone):
            steps[:] = [step for step in steps if step.key not in changed_elsewhere]
        for key in dict.fromkeys([*stored, *scene.lesions, *scene.marks]):
            if key not in self._previewed:
                self._show(key, stored.get(key))
        scene.select(scene.selected if scene.selected in (*stored, *self._previewed) else None)


def _key_of(state: Outlined | Mark) -> str:
    return state.lesion.key if isinstance(state, Outlined) else state.key


def _as_measured(changed: Lesion, stored: Lesion) -> Lesion:
    """A lesion may be changed before what was read from its outline has reached the window."""
    if stored.size and not changed.size:
        if changed.side is Side.UNSTATED:
            changed = replace(changed, side=stored.side)
        if changed.organ is Organ.LUNG and stored.organ is Organ.OTHER:
            changed = replace(changed, organ=stored.organ)
    return replace(changed, size=stored.size, mean_hu=stored.mean_hu)


class _Saver:
    """Knows what the store holds.

    An edit may be saved before the one before it has come back to the window.
    """

    def __init__(self, open_chart: OpenChart, scene: Scene) -> None:
        self._open, self._session, self._patient_key = open_chart, open_chart.session, open_chart.key
        self._series_key = scene.series.key
        self._stored: dict[str, Outlined | Mark] = {}

    def catch_up(self, volume: Volume) -> tuple[dict[str, Outlined | Mark], set[str]]:
        """What the chart has, and the keys of what someone else has changed."""
        chart, stored, ours = self._open.chart, {}, self._stored
        for lesion in (lesion for lesion in chart.lesions if lesion.series_key == self._series_key):
            known = self._stored.get(lesion.key)
            if not (isinstance(known, Outlined) and known.lesion.revision == lesion.revision):
                known = Outlined(
                    lesion, outlining.load_mask(self._session, self._patient_key, lesion, volume)
                )
            stored[lesion.key] = known
        self._stored = stored | {
            mark.key: mark for mark in chart.marks if mark.series_key == self._series_key
        }
        return dict(self._stored), {key for key in ours if ours[key] != self._stored.get(key)}

    def save(self, key: str, state: State, volume: Volume) -> None:
        where, stored = (self._session, self._patient_key), self._stored.get(key)
        record = stored.lesion if isinstance(stored, Outlined) else stored
        revision = record.revision if record else 0
        if state is None:
            if record:
                outlining.remove(*where, record)
                del self._stored[key]
        elif isinstance(state, Mark):
            self._stored[key] = outlining.save_mark(*where, replace(state, revision=revision))
        elif isinstance(stored, Outlined) and stored.mask is state.mask:
            details = replace(_as_measured(state.lesion, stored.lesion), revision=revision)
            self._stored[key] = Outlined(outlining.save_details(*where, details), state.mask)
        else:
            lesion = replace(state.lesion, revision=revision)
            self._stored[key] = Outlined(
                outlining.save_outline(*where, lesion, state.mask, volume), state.mask
            )
