"""As much of a run's evidence as one page should hold."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path

from ..enums import Kind
from ..journal.reader import file_inside
from ..journal.results import ScenarioResult

FAILURE_BYTES = 48_000
OTHER_BYTES = 4_000
TOTAL_BYTES = 2_000_000
MOST_FILES = 500


def excerpts(scenarios: Sequence[ScenarioResult], folder: Path) -> dict[str, str]:
    """By path. What tells of a failure is taken first."""
    found: dict[str, str] = {}
    room, real_folder = TOTAL_BYTES, os.path.realpath(folder)
    for path, limit in _wanted(scenarios):
        if room < OTHER_BYTES or len(found) == MOST_FILES:
            break
        if path not in found and (file := file_inside(real_folder, path)):
            found[path] = _ends(file, min(limit, room))
            room -= len(found[path].encode())
    return found


def _wanted(scenarios: Sequence[ScenarioResult]) -> Iterator[tuple[str, int]]:
    failed = [scenario for scenario in scenarios if scenario.failures]
    telling = [step for scenario in failed for step in scenario.failures]
    telling += [s for each in failed for s in each.steps.values() if s.kind is Kind.COLLECTOR]
    yield from ((path, FAILURE_BYTES) for step in telling for path in step.evidence)
    for scenario in scenarios:
        for step in scenario.steps.values():
            yield from ((path, OTHER_BYTES) for path in (*step.evidence, *step.writing))


def _ends(file: Path, limit: int) -> str:
    """The command is at the start, and what went wrong is at the end."""
    try:
        with file.open("rb") as opened:
            size = os.fstat(opened.fileno()).st_size
            if size <= limit:
                return opened.read(limit).decode(errors="replace")
            head = opened.read(limit // 4)
            opened.seek(size - (limit - len(head)))
            tail = opened.read(limit - len(head))
    except OSError as error:
        return f"It cannot be read: {error.strerror}."
    cut = f"\n[{size - limit:,} bytes are left out here. The file has them.]\n"
    return head.decode(errors="ignore") + cut + tail.decode(errors="ignore")
