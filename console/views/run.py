"""A run, live or finished, as a tree of scenarios, phases and steps."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import groupby

from ...engine.enums import STAGES_OF, Kind, RunStatus, Stage, Verdict
from ...engine.journal.results import RunResult, ScenarioResult, StepResult
from . import labels
from .text import Span, Spans, clip, fit, spans
from .tree import Node

PHASES: dict[str, tuple[Stage, ...]] = {**STAGES_OF, Stage.CLEANUP: (Stage.CLEANUP,)}
"""The stages of each phase. The cleanup is shown as one more."""
_PHASE_OF = {stage: name for name, stages in PHASES.items() for stage in stages}
PAIRS = "pairs"
"""In place of a phase: the row of an exploration's grids."""

Place = tuple[str, int]
"""A scenario's ID and a step's number. The number 0 stands for the scenario itself."""
StepFilter = Callable[[ScenarioResult, StepResult], bool]


@dataclass(frozen=True, eq=False)
class OutlineItem:
    """A row of the tree: a scenario, one of its phases, or a step."""

    scenario: ScenarioResult
    phase: str = ""
    step: StepResult | None = None


def outline(run: RunResult, only: StepFilter | None = None) -> list[Node[OutlineItem]]:
    """The whole tree or, with `only`, the steps that it accepts under their scenarios."""
    nodes: list[Node[OutlineItem]] = []
    is_folded = len(run.scenarios) > 1 and not only
    for scenario in run.scenarios.values():
        steps = [step for step in _steps(scenario) if not only or only(scenario, step)]
        if steps or not only:
            nodes.append(Node((scenario.id, 0), OutlineItem(scenario), 0, True, is_folded))
            if any("walk" in suite for suite in scenario.plan["suites"]):
                nodes.append(Node((scenario.id, PAIRS), OutlineItem(scenario, PAIRS), 1))
        for phase, members in groupby(steps, lambda step: _PHASE_OF[step.stage]):
            if not only:
                nodes.append(Node((scenario.id, phase), OutlineItem(scenario, phase), 1, True))
            nodes += [
                Node(
                    (scenario.id, step.number), OutlineItem(scenario, phase, step), 1 if only else 2
                )
                for step in members
            ]
    return nodes


def _steps(scenario: ScenarioResult) -> Iterator[StepResult]:
    steps = scenario.steps.values()
    for step in steps:
        if step.kind is not Kind.CLEANUP and (step.kind is not Kind.REQUIREMENT or step.reported):
            yield step
    # Cleanups are recorded oldest first, and run newest first.
    yield from (step for step in reversed(steps) if step.kind is Kind.CLEANUP)


def is_running(part: StepResult | ScenarioResult) -> bool:
    """Whether a step or a scenario has started and not finished."""
    return part.started is not None and part.finished is None


def is_problem(step: StepResult) -> bool:
    """Whether a step failed or was blocked, and not because of an earlier one."""
    if step.kind is Kind.COLLECTOR or step.outcome.follows:
        return False
    return step.verdict in (Verdict.FAIL, Verdict.BLOCKED)


def problems(run: RunResult) -> list[Place]:
    """Where the run failed or was blocked."""
    steps = ((each.id, step) for each in run.scenarios.values() for step in each.steps.values())
    return [(scenario, step.number) for scenario, step in steps if is_problem(step)]


def first_problem(scenarios: list[ScenarioResult]) -> Place:
    """The first failure, preferring one that is not known, or else the worst scenario."""
    failures = [(scenario, step) for scenario in scenarios for step in scenario.failures]
    for scenario, step in sorted(failures, key=lambda pair: pair[1].known is not None):
        if is_problem(step):
            return scenario.id, step.number
    return min(scenarios, key=lambda scenario: list(Verdict).index(scenario.verdict)).id, 0


def current_step(scenario: ScenarioResult) -> StepResult | None:
    """The running step to show. One that is waiting to retry comes first."""
    running = [step for step in scenario.steps.values() if is_running(step)]
    return next((step for step in running if step.next_attempt), next(iter(running), None))


def is_pooled(run: RunResult) -> bool:
    """Whether the run has several targets."""
    return run.options.count("--target") > 1


def outline_row(item: OutlineItem, width: int, run: RunResult, now: float | None) -> Spans:
    """Draw one row. `now` is None unless the run is still going."""
    scenario, step = item.scenario, item.step
    if step:
        name = step.description if step.kind is Kind.CLEANUP else step.id
        aside, role = _aside(step, now)
        label = fit(name, width - 3 - len(aside)), "" if step.kind is Kind.CHECK else "muted"
        return spans(_step_sign(step, now is not None), " ", label, (aside, role))
    if item.phase == PAIRS:
        return spans(("Grids of the pairs that were explored", "accent"))
    if item.phase:
        checks = [check for check in scenario.checks if check.stage in PHASES[item.phase]]
        passed = f"  {sum(c.outcome.passed for c in checks)} of {len(checks)} checks passed"
        title = item.phase.capitalize() + ("" if item.phase == Stage.CLEANUP else " phase")
        return spans((title, "strong"), (passed if checks and now is None else "", "muted"))
    sign, aside = labels.sign(scenario.verdict), scenario.tier if run.tiers[1:] else ""
    if now is not None and scenario.started is None:
        sign, aside = (labels.WAITING, "muted"), "waiting"
    elif now is not None and scenario.finished is None:
        sign, aside = (labels.RUNNING, "accent"), _activity(scenario, now, is_pooled(run))
    aside = clip(aside, max(width - 4 - len(scenario.id), width // 4))
    name = fit(scenario.id, width - 3 - len(aside)), "title"
    return spans(sign, " ", name, (aside, "muted"))


def _activity(scenario: ScenarioResult, now: float, pooled: bool) -> str:
    step = current_step(scenario)
    if step and (retry := countdown(step, now)):
        return retry
    done = f"{sum(check.finished is not None for check in scenario.checks)}/{len(scenario.checks)}"
    return f"{done} on {scenario.target}" if pooled else done


def _step_sign(step: StepResult, in_progress: bool) -> Span:
    if in_progress and step.finished is None:
        return (labels.RUNNING, "accent") if step.started else (labels.WAITING, "muted")
    return (labels.WAITING, "muted") if step.kind is Kind.COLLECTOR else labels.sign(step.verdict)


def _aside(step: StepResult, now: float | None) -> Span:
    if now is not None and step.started and step.finished is None:
        return f" {countdown(step, now) or labels.duration(now - step.started)}", "accent"
    if step.passed_on_retry:
        return " passed on retry", Verdict.BLOCKED
    if is_problem(step):
        return f" {step.verdict}", step.verdict
    return f" {labels.duration(step.seconds)}" if step.seconds >= 1 else "", "muted"


def countdown(step: StepResult, now: float) -> str:
    """The step's next attempt and the time until it, or nothing."""
    if (attempt := step.next_attempt) is None:
        return ""
    wait = f" in {labels.duration(attempt.at - now)}" if attempt.at > now else ""
    return f"attempt {attempt.number} of {attempt.of}{wait}"


def ending(run: RunResult) -> str:
    """How a run ended, in a few words."""
    if run.is_checklist and run.status is not RunStatus.FINISHED:
        return "unfinished; resume it from Checklists"
    if run.status is RunStatus.UNFINISHED:
        return "killed; run `seatrial clean`"
    took = labels.duration(run.seconds)
    if run.status is RunStatus.FINISHED:
        return f"took {took}"
    return f"{run.status} after {took}" if run.finished else run.status
