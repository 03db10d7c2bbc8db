"""The reports that programs read, as plain data."""

from collections.abc import Callable, Sequence
from datetime import UTC, datetime

from ..enums import STAGES_OF, Json, Kind, Layer, Phase, Verdict
from ..journal import layers
from ..journal.exit_code import ExitPolicy
from ..journal.results import QUALIFIER, RunResult, ScenarioResult, StepResult

SCHEMA_VERSION = 1


def result_document(run: RunResult) -> Json:
    decision = ExitPolicy.of(run).decide(run)
    return {
        "schema_version": SCHEMA_VERSION,
        "run_id": run.id,
        "verdict": run.verdict.value,
        "status": run.status.value,
        "exit_code": int(decision.code),
        "exit_reason": decision.why or None,
        "tiers": [tier.value for tier in run.tiers],
        "target": run.target,
        "faults": list(run.faults),
        "scope": list(run.scope),
        "seatrial": run.seatrial,
        "started": timestamp(run.started),
        "seconds": run.seconds,
        "scenarios": [_scenario(scenario) for scenario in run.scenarios.values()],
    }


def phase_document(run: RunResult, scenario: ScenarioResult, phase: Phase) -> Json:
    steps = [step for step in scenario.counted_steps if step.stage in STAGES_OF[phase]]
    return {
        "schema_version": SCHEMA_VERSION,
        "run_id": run.id,
        "scenario": scenario.id,
        "phase": phase.value,
        **_standing(scenario),
        **_section(steps),
    }


def layer_documents(run: RunResult) -> dict[str, Json]:
    def report(included: Sequence[Layer], detail: Callable[[ScenarioResult], Json]) -> Json:
        scenarios = [
            {
                "id": scenario.id,
                **_standing(scenario),
                **detail(scenario),
                **_section(layers.steps_in(scenario, included)),
            }
            for scenario in run.scenarios.values()
        ]
        return {
            "schema_version": SCHEMA_VERSION,
            "run_id": run.id,
            "layer": included[0].value,
            "scenarios": scenarios,
        }

    return {
        "base-report.json": report(
            layers.BASE, lambda s: {"base": s.plan["base"], "build": s.build}
        ),
        "onboarding-report.json": report(
            layers.ONBOARDING, lambda s: {"onboarding": s.plan["onboarding"]}
        ),
        "expected-state-report.json": report(
            layers.STATE, lambda s: {"expected_state": s.plan["expected_state"]}
        ),
        "suite-report.json": report(layers.SUITES, lambda s: {"families": _families(s)}),
    }


def timestamp(moment: float | None) -> str | None:
    if moment is None:
        return None
    return datetime.fromtimestamp(moment, UTC).isoformat(timespec="seconds")


def _standing(scenario: ScenarioResult) -> Json:
    qualified = {QUALIFIER: scenario.qualifier} if scenario.qualifier else {}
    return {"tier": scenario.tier.value, **qualified}


def _scenario(scenario: ScenarioResult) -> Json:
    layer = scenario.failure_layer
    steps = list(scenario.steps.values())
    return {
        "id": scenario.id,
        "verdict": scenario.verdict.value,
        **_standing(scenario),
        "target": scenario.target or None,
        "build": dict(scenario.build),
        "failure_layer": layer and layer.value,
        "notes": list(scenario.notes),
        "seconds": scenario.seconds,
        "counts": layers.count_checks(steps),
        "rerun": scenario.rerun,
        "failed_before": [
            {key: getattr(failure, key) for key in ("run_id", "id", "layer", "tier", "message")}
            for failure in scenario.failed_before
        ],
        "checks": [_step(step) for step in steps if step.reported],
        "actions": [_step(step) for step in steps if step.kind is Kind.ACTION],
        "cleanup": [_step(step) for step in steps if step.kind is Kind.CLEANUP],
        "collected": [p for step in steps if step.kind is Kind.COLLECTOR for p in step.evidence],
        "captures": dict(scenario.captures),
    }


def _section(steps: Sequence[StepResult]) -> Json:
    verdict = layers.verdict_of(steps)
    return {
        "planned": verdict is not None,
        "verdict": (verdict or Verdict.NOT_EXECUTED).value,
        "inherited": next((step.inherited for step in steps if step.inherited), None),
        "counts": layers.count_checks(steps),
        "actions": [_step(step) for step in steps if step.kind is Kind.ACTION],
        "checks": [_step(step) for step in steps if step.reported],
    }


def _families(scenario: ScenarioResult) -> dict[str, list[Json]]:
    families: dict[str, list[Json]] = {}
    for suite in scenario.plan["suites"]:
        steps = [step for step in scenario.counted_steps if step.suite == suite["id"]]
        verdict = Verdict.of(step.verdict for step in steps)
        families.setdefault(suite["family"], []).append(
            {"id": suite["id"], "verdict": verdict.value, "counts": layers.count_checks(steps)}
        )
    return families


def _step(step: StepResult) -> Json:
    outcome = step.outcome
    optional = {
        "group": step.group,
        "label": step.description if step.kind is Kind.CLEANUP else "",
        "expected": outcome.expected,
        "observed": outcome.observed,
        "reason": outcome.reason,
        "remedy": outcome.remedy,
        "follows": outcome.follows,
        "retries": step.retries,
        "inherited": step.inherited,
        "answers": [
            {
                "verdict": answer.outcome.verdict.value,
                "observed": answer.outcome.observed,
                "time": timestamp(answer.time),
                "tester": answer.tester,
                "via": answer.via,
            }
            for answer in step.answers
        ],
        "markers": [{"verdict": verdict.value, "text": text} for verdict, text in step.markers],
    }
    return {
        "id": step.id,
        "kind": step.kind.value,
        "layer": step.layer.value,
        "suite": step.suite,
        "verdict": step.verdict.value,
        "cause": outcome.cause and outcome.cause.value,
        "message": outcome.message,
        "evidence": list(step.evidence),
        "seconds": step.seconds,
        **{key: value for key, value in optional.items() if value},
    }
