"""The timeline of the HTML report: each scenario's steps, and the commands of each step."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import islice

from ..enums import STAGES_OF, Kind, Stage, Verdict
from ..journal.results import ScenarioResult, StepResult
from ..journal.writer import shorten

PHASES = {**STAGES_OF, Stage.CLEANUP: (Stage.CLEANUP,)}
_PHASE_OF = {stage: str(phase) for phase, stages in PHASES.items() for stage in stages}
_MOST_STEPS, _MOST_COMMANDS = 1500, 30
_COMMAND = re.compile(r"(?m)^\$ (.*)$|^  exit (-?\d+) after (\d+\.\d+) s|^\[[\d,]+ bytes are left")


@dataclass(frozen=True)
class Bar:
    """A span of time. `left` and `width` are in percent of its track."""

    label: str
    style: str
    seconds: float
    left: float
    width: float


@dataclass(frozen=True)
class StepRow:
    """A step's bar, and those of its commands."""

    step: StepResult
    bar: Bar
    commands: list[Bar]


@dataclass(frozen=True)
class ScenarioRow:
    """A scenario's phases, on the scale of the longest scenario, and its steps, on its own."""

    scenario: ScenarioResult
    phases: list[Bar]
    steps: list[StepRow]


def timeline(scenarios: list[ScenarioResult], logs: Mapping[str, str]) -> Iterator[ScenarioRow]:
    """A row for each scenario. `logs` are the excerpts of the evidence, by path."""
    longest = max([0.001, *(end - begin for begin, end in map(_span, map(_timed, scenarios)))])
    room = _MOST_STEPS
    for scenario in scenarios:
        steps = _timed(scenario)
        begin, end = _span(steps)
        phases = [
            _bar(phase, own, begin, longest)
            for phase in map(str, PHASES)
            if (own := [step for step in steps if _PHASE_OF[step.stage] == phase])
        ]
        length = max(0.001, end - begin)
        rows = [
            StepRow(step, bar, list(_commands(step, bar.left, length, logs)))
            for step in (steps if len(steps) <= room else [])
            for bar in [_bar(_PHASE_OF[step.stage], [step], begin, length)]
        ]
        room -= len(rows)
        yield ScenarioRow(scenario, phases, rows)


def _timed(scenario: ScenarioResult) -> list[StepResult]:
    return [step for step in scenario.steps.values() if step.started]


def _span(steps: list[StepResult]) -> tuple[float, float]:
    times = [time for s in steps if s.started for time in (s.started, s.finished or s.started)]
    return (min(times), max(times)) if times else (0, 0)


def _bar(phase: str, steps: list[StepResult], begin: float, length: float) -> Bar:
    start, end = _span(steps)
    has_failed = any(
        step.verdict is Verdict.FAIL and step.kind is not Kind.COLLECTOR for step in steps
    )
    left, width = (round(100 * seconds / length, 2) for seconds in (start - begin, end - start))
    return Bar(phase, "FAIL" if has_failed else phase, end - start, left, width)


def _commands(
    step: StepResult, left: float, length: float, logs: Mapping[str, str]
) -> Iterator[Bar]:
    """The evidence has each command's duration but not its start, so they are laid end to end."""
    log, command = logs.get(step.evidence[0], "") if step.evidence else "", ""
    for found in islice(_COMMAND.finditer(log), 2 * _MOST_COMMANDS):
        if found[3] and command:
            seconds = float(found[3])
            width = round(min(100 * seconds / length, 100 - left), 2)
            ending = "" if found[2] == "0" else f" (exit {found[2]})"
            yield Bar(shorten(command, 160) + ending, "command", seconds, round(left, 2), width)
            left += width
        command = found[1] or ""
