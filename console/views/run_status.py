"""The lines above a run's outline: how far it has got, or how it ended."""

from collections import Counter
from itertools import accumulate

from ...engine.enums import Tier, Verdict
from ...engine.history.runs import RunHistory
from ...engine.journal.reader import JournalReader
from ...engine.journal.results import RunResult, ScenarioResult
from . import labels
from .run import GROUPS, countdown, current_step, ending, is_running
from .text import Line, Spans, line

_BAR = 8


def status(
    reader: JournalReader,
    history: RunHistory,
    chosen: ScenarioResult | None,
    cancelling: bool,
    now: float,
) -> list[Line]:
    """The status lines. They show the phases of `chosen`, or of the first running scenario."""
    run = reader.result
    stand_in = " (a stand-in product)" if Tier.REHEARSAL in run.tiers else ""
    tiers = f"  tier {run.tier_label}{stand_in}", "strong"
    if not reader.in_progress:
        result = line(labels.badge(run.verdict), tiers, (f"  {ending(run)}", "muted"))
        return [result, _check_counts(run)]
    clock = labels.duration(now - (run.started or now))
    if (estimate := _estimate(run, history)) is not None:
        clock += f" of about {labels.duration(estimate)}"
    state, role = (
        ("Cancelling, and cleaning up", Verdict.BLOCKED) if cancelling else ("Running", "accent")
    )
    lines = [line((f"{labels.RUNNING} {state}", role), f"  {clock}", tiers)]
    scenarios = list(run.scenarios.values())
    lines += [_scenario_counts(scenarios)] if scenarios[1:] else []
    running = (each for each in (chosen, *scenarios) if each and is_running(each))
    current = next(running, None) or chosen or scenarios[0]
    return [*lines, _phases(current), _current(run, current, now)]


def _estimate(run: RunResult, history: RunHistory) -> float | None:
    """The sum of the scenarios' last passes, divided by the most that have run at once."""
    scenarios = run.scenarios.values()
    known = [took for s in scenarios if (took := history.estimate(s.id, s.tier)) is not None]
    if len(known) < len(scenarios):
        return None
    changes = sorted(
        (time, by) for s in scenarios for time, by in ((s.started, 1), (s.finished, -1)) if time
    )
    at_once = max([1, *accumulate(by for _, by in changes)])
    return max(sum(known) / at_once, *known)


def _scenario_counts(scenarios: list[ScenarioResult]) -> Line:
    ended = Counter(each.verdict for each in scenarios if each.finished)
    running = sum(map(is_running, scenarios))
    waiting = len(scenarios) - running - ended.total()
    counts = [
        (running, labels.RUNNING, "running", "accent"),
        *((ended[verdict], labels.SIGNS[verdict], verdict, verdict) for verdict in Verdict),
        (waiting, labels.WAITING, "waiting", "muted"),
    ]
    return line(*((f"{sign} {n} {name}  ", role) for n, sign, name, role in counts if n))


def _check_counts(run: RunResult) -> Line:
    counts = labels.verdict_counts(c.verdict for s in run.scenarios.values() for c in s.checks)
    place = f"fault {', '.join(run.faults)}" if run.faults else f"target {run.target}"
    return line((f"Checks: {counts}; {place}", "muted"))


def _phases(scenario: ScenarioResult) -> Line:
    parts: Spans = []
    for name, stages in GROUPS.items():
        if steps := [step for step in scenario.counted_steps if step.stage in stages]:
            filled = _BAR * sum(step.finished is not None for step in steps) // len(steps)
            role = "strong" if scenario.stage in stages else "muted"
            bar = ("━" * filled, "accent"), ("┄" * (_BAR - filled), "muted")
            parts += [(f"{name} ", role), *bar, (" ", "")]
    return line(*parts)


def _current(run: RunResult, scenario: ScenarioResult, now: float) -> Line:
    place = f"Scenario {list(run.scenarios).index(scenario.id) + 1} of {len(run.scenarios)}"
    if (step := current_step(scenario)) is None:
        return line((place, "muted"))
    others, retry = sum(map(is_running, scenario.steps.values())) - 1, countdown(step, now)
    return line(
        (f"{place}: ", "muted"),
        step.id,
        (f", {retry}" if retry else "", Verdict.BLOCKED),
        (f" and {others} more" if others else "", "muted"),
    )
