"""A scenario's results by layer, as the terminal, the console and the reports show them."""

from dataclasses import dataclass

from ..authoring.plan_document import BaseDocument
from ..enums import Kind, Layer, Tier, Verdict
from ..journal.layers import BASE, ONBOARDING, STATE, SUITES, count_checks, steps_in, verdict_of
from ..journal.results import ScenarioResult, StepResult
from .tables import list_briefly

TIER_MEANINGS = {
    Tier.REHEARSAL: "a stand-in product was tested, so this says nothing about the real one",
    Tier.WIRING: "the real product was tested against scripted endpoints",
    Tier.MANUAL: "the real product was tested by hand",
    Tier.LIVE: "the real product was tested",
}


@dataclass(frozen=True)
class LayerRow:
    """One row of the layer table."""

    title: str
    verdict: Verdict | None
    """None if the plan has nothing in this layer."""
    checks: str
    notes: str


def layer_rows(scenario: ScenarioResult) -> list[LayerRow]:
    """The four layers, and the cleanup if there was any."""
    plan = scenario.plan
    state = plan["expected_state"]
    onboarding = _axes(plan["onboarding"])
    if failure := state and state["failure"]:
        onboarding += f"; must fail at {failure['step']} ({failure['reason']})"
    suites = ", ".join(suite["id"].removeprefix("suite.") for suite in plan["suites"])
    rows = [
        _row("Base environment", steps_in(scenario, BASE), _axes(plan["base"])),
        _row("Onboarding", steps_in(scenario, ONBOARDING), onboarding),
        _row("Expected state", steps_in(scenario, STATE), state["id"] if state else ""),
        _row("Suites", steps_in(scenario, SUITES), suites),
    ]
    cleanup = _row("Cleanup", steps_in(scenario, [Layer.CLEANUP]), "")
    return rows if cleanup.verdict is None else [*rows, cleanup]


def _axes(part: BaseDocument | None) -> str:
    return (" / ".join(part["axes"].values()) or part["id"]) if part else ""


def _row(title: str, steps: list[StepResult], subject: str) -> LayerRow:
    verdict = verdict_of(steps)
    counts = count_checks(steps)
    total = sum(counts.values())
    checks = f"{counts[Verdict.PASS]}/{total}" if total else ""
    deciding = [step for step in steps if step.verdict is verdict]
    if verdict is None:
        notes = "not in this plan"
    elif verdict is Verdict.PASS:
        retried = [step.id for step in steps if step.passed_on_retry]
        notes = subject + (f"; passed on retry: {', '.join(retried)}" if retried else "")
    elif verdict is Verdict.FAIL:
        notes = list_briefly([_failure_name(step) for step in deciding])
    elif verdict is Verdict.BLOCKED:
        notes = list_briefly([step.outcome.reason for step in deciding])
    else:
        notes = deciding[0].outcome.message
    if any(step.inherited for step in steps):
        notes = f"inherited; {notes}"
    return LayerRow(title, verdict, checks, notes)


def _failure_name(step: StepResult) -> str:
    if step.kind is Kind.CLEANUP:
        return step.description
    return f"{step.suite.removeprefix('suite.')}: {step.id}" if step.suite else step.id
