"""Searches a run's evidence for a text, ignoring case. No file is held in memory whole."""

from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from itertools import islice
from pathlib import Path

from .reader import JournalReader
from .results import StepResult

_LONGEST_LINE = 2**20
_CONTEXT = 200


def steps_with_text(reader: JournalReader, text: str) -> list[tuple[str, int]]:
    """The scenario and the number of each step that has the text in its result or its evidence."""

    def has_text(step: StepResult) -> bool:
        outcome = step.outcome
        told = step.id, outcome.message, outcome.diff or f"{outcome.expected}\n{outcome.observed}"
        files = filter(None, map(reader.evidence_file, (*step.evidence, *step.writing)))
        is_told = any(text.lower() in each.lower() for each in told)
        return is_told or any(matching_lines(file, text, 1) for file in files)

    return [
        (scenario.id, step.number)
        for scenario in list(reader.result.scenarios.values())
        for step in list(scenario.steps.values())  # a live run adds to them meanwhile
        if step.finished or step.started
        if has_text(step)
    ]


def matching_lines(file: Path, text: str, limit: int) -> list[tuple[int, str]]:
    """The first lines of a file that have the text, each with its number. A long one is cut."""
    with suppress(OSError):  # the file is then reported where it is shown
        return list(islice(_matches(file, text.lower()), limit))
    return []


def _matches(file: Path, text: str) -> Iterator[tuple[int, str]]:
    number = 1
    with file.open(encoding="utf-8", errors="replace", newline="\n") as opened:
        for line in iter(partial(opened.readline, _LONGEST_LINE), ""):
            if (place := line.lower().find(text)) >= 0:
                yield number, line[max(0, place - _CONTEXT) : place + len(text) + _CONTEXT].rstrip()
            number += line.endswith("\n")
