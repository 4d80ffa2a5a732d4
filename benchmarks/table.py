"""From the two sides' measures to the one table."""

import json
import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path

from benchmarks.bench import Measures
from benchmarks.clock import Measure

WINDOW, COMMAND, CALL = "Window", "Command", "Call"
START, END = "<!-- table: python -m benchmarks --write -->", "<!-- end of table -->"
HEADINGS = (
    *("Task", "Size", "Route", "First", "Repeated", "MiB"),
    *("Fastest peer, first", "Fastest peer, repeated", "Peer's MiB", "Ratio", "Answer"),
)

Row = list[str]


def compared(
    size: str,
    route: str,
    ours: Measures,
    peers: Mapping[str, Measures] | None = None,
    within: float = 1e-6,
) -> Iterator[Row]:
    """A row for each of our tasks. `within` is how far a peer's answer may differ, relative or absolute."""
    for task, own in ours.items():
        rivals = {name: theirs[task] for name, theirs in (peers or {}).items() if task in theirs}
        cells = [task, size, route, _duration(own.first), _duration(own.repeated), f"{own.peak_mib:.0f}"]
        against = _against(own, rivals) if rivals else ["No fair peer", "", "", ""]
        notes = [_agreement(own, rivals, within), own.note]
        notes += [f"{name}: {theirs.note}" for name, theirs in rivals.items() if theirs.note]
        yield [*cells, *against, "; ".join(filter(None, notes))]


def _against(own: Measure, rivals: Mapping[str, Measure]) -> list[str]:
    cold = min(rivals, key=lambda name: rivals[name].first)
    warm = min(rivals, key=lambda name: rivals[name].repeated or math.inf)
    times = [(cold, rivals[cold].first, own.first), (warm, rivals[warm].repeated, own.repeated)]
    ratios = (theirs / ours for _, theirs, ours in times if theirs and ours)
    return [
        *(f"{_duration(theirs)} {name}" if theirs else "" for name, theirs, _ in times),
        f"{rivals[warm].peak_mib:.0f}",
        " / ".join(f"**{ratio:.2f}**" if ratio < 1 else f"{ratio:.1f}" for ratio in ratios),
    ]


def _agreement(own: Measure, rivals: Mapping[str, Measure], within: float) -> str:
    def agrees(answer: Sequence[float]) -> bool:
        return len(answer) == len(own.answer) and all(
            math.isclose(a, b, rel_tol=within, abs_tol=within)
            for a, b in zip(own.answer, answer, strict=True)
        )

    if not (rivals and own.answer):
        return ""
    differing = [name for name, theirs in rivals.items() if not agrees(theirs.answer)]
    return f"**Differs from {', '.join(differing)}**" if differing else "Same"


def _duration(seconds: float | None) -> str:
    if seconds is None:
        return "once"
    if seconds >= 1:
        return f"{seconds:.1f} s"
    return f"{1000 * seconds:.{0 if seconds >= 0.01 else 1}f} ms"


def keep(work: Path, area: str, rows: list[Row], load: float) -> None:
    (work / f"{area}.json").write_text(json.dumps({"rows": rows, "load": load}))


def markdown(work: Path, areas: Iterable[str]) -> str:
    kept = [json.loads((work / f"{area}.json").read_text()) for area in areas]
    rows = [HEADINGS, ["---"] * len(HEADINGS), *(row for area in kept for row in area["rows"])]
    load = max((area["load"] for area in kept), default=0)
    lines = (f"| {' | '.join(row)} |" for row in rows)
    return "\n".join(
        [*lines, "", f"The load average between areas was at most {load:.1f}, the run included."]
    )


def write_between_markers(page: Path, table: str) -> None:
    before, rest = page.read_text("utf-8").split(START)
    page.write_text(f"{before}{START}\n\n{table}\n\n{END}{rest.split(END)[1]}", "utf-8")
