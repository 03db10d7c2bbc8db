"""The lines above a run's steps: how far it has got, or how it ended."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import accumulate

from ...engine.enums import Stage, Tier, Verdict
from ...engine.history.runs import RunHistory
from ...engine.journal.results import RunResult, ScenarioResult, StepResult
from . import labels
from .run import PHASES, countdown, current_step, ending, is_running
from .text import Line, Spans, bar, clip, line, spans, width_of

_BAR = 16


def final_status(run: RunResult, now: float) -> list[Line]:
    """The verdict, the counts, and what was tested."""
    verdicts = Counter(check.verdict for s in run.scenarios.values() for check in s.checks)
    counts = [(f" {verdicts[v]} {v} ", v) for v in Verdict if verdicts[v]]
    fault = f"fault {', '.join(run.faults)}" if run.faults else ""
    partial = any(scenario.plan.get("partial") for scenario in run.scenarios.values())
    commits = [f"commit {commit}" for commit in labels.commits(run)[:1]]
    when = f"· {labels.age(run.started, now)}, {ending(run)}", "muted"
    facts = [fault, "only some checks were run" * partial, *([] if fault else commits)]
    return [
        line(labels.chip(run.verdict), ("  Checks:", "muted"), *counts, when),
        line(_tier(run), *((f" · {fact}", "muted") for fact in facts if fact)),
        *([line((run.problem, Verdict.FAIL))] if run.problem else []),
    ]


def live_status(
    run: RunResult,
    history: RunHistory,
    chosen: ScenarioResult | None,
    *,
    is_cancelling: bool,
    now: float,
    width: int,
) -> Iterator[Line]:
    """The clock, and a bar for each phase of `chosen`, or else of the first running scenario."""
    clock = labels.duration(now - (run.started or now))
    if (estimate := _estimate(run, history)) is not None:
        clock += f", usually about {labels.duration(estimate)}"
    state = " Cancelling, and cleaning up " if is_cancelling else " Running "
    yield line((state, "BLOCKED chip" if is_cancelling else "tab"), f"  {clock}  ", _tier(run))
    scenarios = list(run.scenarios.values())
    running = (each for each in (chosen, *scenarios) if each and is_running(each))
    current = next(running, None) or chosen or scenarios[0]
    if scenarios[1:]:
        place = f"Scenario {scenarios.index(current) + 1} of {len(scenarios)}:", "muted"
        yield line(*_scenario_counts(scenarios), place)
    before = history.last_pass(current.id, current.tier)
    for name, stages in PHASES.items():
        steps = _steps_of(current, stages)
        if steps and (name != Stage.CLEANUP or current.stage is Stage.CLEANUP):
            row = _phase(name, steps, _seconds(_steps_of(before, stages), now), now)
            step = current_step(current) if current.stage in stages else None
            doing = ", ".join(filter(None, (step.id, countdown(step, now)))) if step else ""
            yield line(*row, (clip(doing, width - width_of(row)), "accent"))


def _tier(run: RunResult) -> tuple[str, str]:
    notice = " (a stand-in product)" if Tier.REHEARSAL in run.tiers else ""
    return f"tier {run.tier_label}{notice}", ""


def _steps_of(scenario: ScenarioResult | None, stages: Sequence[Stage]) -> list[StepResult]:
    return [step for step in scenario.counted_steps if step.stage in stages] if scenario else []


def _seconds(steps: Sequence[StepResult], now: float) -> float | None:
    """From the first start until the last end, or until now. None if none has started."""
    if not (starts := [step.started for step in steps if step.started]):
        return None
    return max(step.finished or now for step in steps) - min(starts)


def _phase(name: str, steps: Sequence[StepResult], estimate: float | None, now: float) -> Spans:
    done, seconds = sum(step.finished is not None for step in steps), _seconds(steps, now)
    times = [] if seconds is None else [labels.duration(seconds)]
    if estimate is not None and done < len(steps):
        times.append(f"about {labels.duration(estimate)}")
    role: str = Verdict.of(step.verdict for step in steps)
    if done < len(steps) and role != Verdict.FAIL:
        role = "accent"
    return spans(
        (name.capitalize().ljust(12), "muted" if seconds is None else "strong"),
        *bar(done / len(steps), _BAR, role),
        (f" {done}/{len(steps)}".ljust(8) + f"{' of '.join(times)}  ", "muted"),
    )


def _estimate(run: RunResult, history: RunHistory) -> float | None:
    """The sum of the scenarios' last passes, divided by the most that have run at once."""
    scenarios = run.scenarios.values()
    known = [before.seconds for s in scenarios if (before := history.last_pass(s.id, s.tier))]
    if len(known) < len(scenarios):
        return None
    changes = sorted(
        (time, by) for s in scenarios for time, by in ((s.started, 1), (s.finished, -1)) if time
    )
    at_once = max([1, *accumulate(by for _, by in changes)])
    return max(sum(known) / at_once, *known)


def _scenario_counts(scenarios: list[ScenarioResult]) -> Spans:
    ended = Counter(each.verdict for each in scenarios if each.finished)
    running = sum(map(is_running, scenarios))
    counts = [
        (running, labels.RUNNING, "running", "accent"),
        *((ended[verdict], labels.SIGNS[verdict], verdict, verdict) for verdict in Verdict),
        (len(scenarios) - running - ended.total(), labels.WAITING, "waiting", "muted"),
    ]
    return [(f"{sign} {n} {name}  ", role) for n, sign, name, role in counts if n]
