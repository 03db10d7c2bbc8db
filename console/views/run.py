"""A run, live or finished: its outline, and the details of each scenario and step."""

import os
from collections.abc import Container, Iterator
from dataclasses import dataclass
from pathlib import Path

from ...engine.enums import STAGES_OF, Cause, Kind, RunStatus, Stage, Verdict
from ...engine.journal.reader import JournalReader
from ...engine.journal.results import RunResult, ScenarioResult, StepResult
from ...engine.redaction.escaping import plain
from ...engine.reports.layer_table import TIER_MEANINGS, layer_rows
from ...engine.reports.summary import describe_build
from . import labels
from .text import (
    BLANK,
    Block,
    Line,
    SideBySide,
    Span,
    Spans,
    fit,
    heading,
    labelled,
    line,
    paragraph,
    spans,
)

LIVE_BYTES = 2**15
MOST_BYTES = 2**22
MOST_LINES = 20_000
"""Limits on how much of an evidence file is shown, while it is written and afterwards."""

GROUPS = {**STAGES_OF, Stage.CLEANUP: (Stage.CLEANUP,)}
_ASIDE = 12
"""The least width of the text after a scenario's state, so that the states line up."""


@dataclass(frozen=True, eq=False)
class OutlineItem:
    """A row of the outline: a scenario, one of its stages, or a step."""

    scenario: ScenarioResult
    stage: Stage | None = None
    step: StepResult | None = None

    @property
    def key(self) -> tuple[str, Stage | None, int]:
        return self.scenario.id, self.stage, self.step.number if self.step else 0


def outline(run: RunResult, unfolded: Container[str]) -> list[OutlineItem]:
    """The rows of a run. Only the scenarios in `unfolded` show their steps."""
    items: list[OutlineItem] = []
    for scenario in run.scenarios.values():
        items.append(OutlineItem(scenario))
        if scenario.id not in unfolded:
            continue
        # Cleanups are recorded oldest first, and run newest first.
        cleanups = [step for step in scenario.steps.values() if step.kind is Kind.CLEANUP]
        steps = [step for step in scenario.steps.values() if step.kind is not Kind.CLEANUP]
        for step in (*steps, *reversed(cleanups)):
            if step.kind is Kind.REQUIREMENT and not step.reported:
                continue
            if items[-1].stage is not step.stage:
                items.append(OutlineItem(scenario, step.stage))
            items.append(OutlineItem(scenario, step.stage, step))
    return items


def is_running(part: StepResult | ScenarioResult) -> bool:
    """Whether a step or a scenario has started and not finished."""
    return part.started is not None and part.finished is None


def current_step(scenario: ScenarioResult) -> StepResult | None:
    """The running step to show. One that is waiting to retry comes first."""
    running = [step for step in scenario.steps.values() if is_running(step)]
    return next((step for step in running if step.next_attempt), next(iter(running), None))


def is_pooled(run: RunResult) -> bool:
    """Whether the run has several targets."""
    return run.options.count("--target") > 1


def outline_row(
    item: OutlineItem, width: int, in_progress: bool, now: float, *, pooled: bool
) -> Spans:
    """Draw one row of the outline."""
    scenario, step = item.scenario, item.step
    if step:
        name = step.description if step.kind is Kind.CLEANUP else step.id
        aside = _aside(step, in_progress, now)
        role = "" if step.kind is Kind.CHECK else "muted"
        label = fit(name, width - 6 - len(aside)), role
        return spans("   ", _step_sign(step, in_progress), " ", label, (aside, "muted"))
    if item.stage:
        return spans(" ", (item.stage, "strong"))
    state, aside = labels.badge(scenario.verdict), labels.short_tier_label(scenario)
    if in_progress and scenario.started is None:
        state, aside = (f"{labels.WAITING} waiting", "muted"), ""
    elif in_progress and scenario.finished is None:
        done = sum(check.finished is not None for check in scenario.checks)
        state = f"{labels.RUNNING} {done}/{len(scenario.checks)}", "accent"
        aside = _activity(scenario, now, pooled)
    aside = fit(aside, max(_ASIDE, min(len(aside), width // 2)))
    room = width - len(state[0]) - len(aside) - 2
    return spans((fit(scenario.id, room), "title"), " ", state, " ", (aside, "muted"))


def _activity(scenario: ScenarioResult, now: float, pooled: bool) -> str:
    step = current_step(scenario)
    if step and (retry := countdown(step, now)):
        return retry
    phase = next((name for name, stages in GROUPS.items() if scenario.stage in stages), "")
    return f"on {scenario.target}" if pooled else phase


def _step_sign(step: StepResult, in_progress: bool) -> Span:
    if in_progress and step.finished is None:
        return (labels.RUNNING, "accent") if step.started else (labels.WAITING, "muted")
    return (labels.WAITING, "muted") if step.kind is Kind.COLLECTOR else labels.sign(step.verdict)


def _aside(step: StepResult, in_progress: bool, now: float) -> str:
    if in_progress and step.started and step.finished is None:
        return f" {countdown(step, now) or labels.duration(now - step.started)}"
    if step.passed_on_retry:
        return " after a retry"
    if step.verdict in (Verdict.FAIL, Verdict.BLOCKED) and step.kind is not Kind.COLLECTOR:
        return f" {step.verdict}"
    return f" {labels.duration(step.seconds)}" if step.seconds >= 1 else ""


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
    took = f"after {labels.duration(run.seconds)}" if run.finished else ""
    return took if run.status is RunStatus.FINISHED else f"{run.status} {took}".strip()


def detail(item: OutlineItem, reader: JournalReader) -> Iterator[Block]:
    """The details pane for a row of the outline."""
    if item.step is None:
        yield from _scenario(item.scenario, reader)
    else:
        yield from _step(item.scenario, item.step, reader)


def layer_table(scenario: ScenarioResult, in_progress: bool) -> Iterator[Line]:
    """A scenario's verdict in each layer."""
    waiting = in_progress and scenario.finished is None
    for row in layer_rows(scenario):
        pending = waiting and row.verdict is Verdict.NOT_EXECUTED
        text, role = labels.badge(row.verdict) if row.verdict and not pending else ("-", "muted")
        notes = "" if pending else row.notes, "muted"
        yield line(row.title.ljust(17), (text.ljust(15), role), row.checks.ljust(6), notes, hang=38)


def _scenario(scenario: ScenarioResult, reader: JournalReader) -> Iterator[Block]:
    yield heading(scenario.id)
    if any(check.started for check in scenario.checks):
        yield line((f"Tier {scenario.tier}: {TIER_MEANINGS[scenario.tier]}.", "muted"))
    yield BLANK
    yield from layer_table(scenario, reader.in_progress)
    yield BLANK
    for step in scenario.blockers:
        yield from labelled("blocked", step.outcome.message, Verdict.BLOCKED)
        yield from labelled("remedy", step.outcome.remedy)
    for note in scenario.notes:
        yield from labelled("note", note)
    yield from labelled("target", scenario.target if is_pooled(reader.result) else "")
    yield from labelled("build", describe_build(scenario))
    yield from labelled("rerun", scenario.rerun)
    yield from labelled("reports", str(reader.folder))


def _step(scenario: ScenarioResult, step: StepResult, reader: JournalReader) -> Iterator[Block]:
    outcome, is_unfinished = step.outcome, reader.in_progress and step.finished is None
    state = labels.badge(step.verdict)
    if is_unfinished:
        state = labels.IN_PROGRESS if step.started else ("not started", "muted")
    elif step.kind is Kind.COLLECTOR:
        state = "collected", "muted"
    yield line(state, " ", (step.id, "title"), hang=2)
    cause = outcome.cause and f"cause {outcome.cause}"
    facts = [f"layer {step.layer}", cause, f"tier {scenario.tier_label}", step.suite]
    yield line((" · ".join(filter(None, facts)), "muted"))
    if not (is_unfinished or outcome.passed):
        yield from paragraph(outcome.message, "strong")
        yield from labelled("remedy", outcome.remedy)
    if outcome.expected or outcome.observed:
        role = Verdict.FAIL if outcome.cause is not Cause.HARNESS else ""
        yield SideBySide(
            [line(("Expected", "muted")), *paragraph(outcome.expected)],
            [line(("Observed", "muted")), *paragraph(outcome.observed, role)],
        )
    yield BLANK
    yield from labelled("about", step.description)
    for answer in step.answers:
        given = f"{answer.outcome.verdict} by {answer.tester}, {labels.format_time(answer.time)}"
        yield from labelled("answer" if answer is step.answers[-1] else "earlier", given)
    for record in step.retries:
        tries = [item.get("failureClass", "passed") for item in record["attempts"]]
        if tries != ["passed"]:
            summary = f"{record['operation']} {record['outcome']}: {', '.join(tries)}"
            yield from labelled("retry", summary)
    if step.verdict is Verdict.FAIL:
        yield from labelled("rerun", scenario.rerun)
    for path in (*step.evidence, *step.writing):
        if file := reader.evidence_file(path):
            yield BLANK
            yield line(("Evidence ", "strong"), (path.rpartition("/")[2], "muted"))
            yield from _evidence(file, LIVE_BYTES if is_unfinished else MOST_BYTES)


def _evidence(file: Path, limit: int) -> Iterator[Line]:
    try:
        with file.open("rb") as opened:
            skipped = opened.seek(max(0, opened.seek(0, os.SEEK_END) - limit))
            lines = opened.read(limit).rsplit(b"\n", MOST_LINES + 2)
    except OSError as error:
        yield line((f"Cannot read this file: {error.strerror}.", Verdict.FAIL))
        return
    text = b"\n".join(lines[-MOST_LINES - 2 :]).decode(errors="replace")
    # Counted again, since a carriage return also ends a line.
    rows = plain(text).expandtabs().removesuffix("\n").rsplit("\n", MOST_LINES)
    if skipped or len(rows) > MOST_LINES:
        rows = rows[1:] or rows
        yield line((f"Only the end is shown and searched. The rest is in {file}", Verdict.BLOCKED))
    for row in rows:  # older runs wrote "held:" where newer ones write "ok:"
        role = (
            "accent"
            if row.startswith("$ ")
            else "muted"
            if row.startswith(("ok: ", "held: "))
            else ""
        )
        yield Line([(row, role)], 4)
