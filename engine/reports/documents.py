"""The reports that programs read, as plain data."""

import json
from collections.abc import Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import cast

from ..enums import STAGES_OF, Json, Kind, Layer, Phase, Verdict
from ..errors import UsageError
from ..iterables import group_by
from ..journal import layers
from ..journal.exit_code import ExitPolicy
from ..journal.results import QUALIFIER, RunResult, ScenarioResult, StepResult
from ..journal.writer import WIRE_SUFFIX
from .pair_grid import pair_grids
from .result_fields import ScenarioFields, StepFields

SCHEMA_VERSION = 1
LAYER_REPORTS = {
    "base-report.json": layers.BASE,
    "onboarding-report.json": layers.ONBOARDING,
    "expected-state-report.json": layers.STATE,
    "suite-report.json": layers.SUITES,
}


def result_document(run: RunResult) -> Json:
    """The content of `result.yaml`, which has the keys of `RunFields`."""
    decision = ExitPolicy.of(run).decide(run)
    is_partial = any(each.plan.get("partial") for each in run.scenarios.values())
    return {
        **_header(run),
        "verdict": run.verdict,
        "status": run.status,
        "exit_code": int(decision.code),
        "exit_reason": decision.why or None,
        "tiers": run.tiers,
        "target": run.target,
        "faults": run.faults,
        "scope": run.scope,
        **({"partial": True} if is_partial else {}),
        "origin": run.origin,
        "seatrial": run.seatrial,
        "started": timestamp(run.started),
        "seconds": run.seconds,
        "scenarios": [_scenario(scenario) for scenario in run.scenarios.values()],
    }


def phase_document(run: RunResult, scenario: ScenarioResult, phase: Phase) -> Json:
    """The content of a scenario's `<phase>.result.json`."""
    steps = [step for step in scenario.counted_steps if step.stage in STAGES_OF[phase]]
    return _header(run) | {"scenario": scenario.id, "phase": phase} | _tier(scenario) | _part(steps)


def layer_document(run: RunResult, included: Sequence[Layer]) -> Json:
    """A layer report has the `verdict`, `counts`, `actions` and `checks` of each scenario's layer.

    A phase result has the same keys for one phase of one scenario. A layer or a phase that is not
    in the plan has `planned: false` and is NOT_EXECUTED. The suite report also has the verdict of
    each suite, under `families`.
    """
    scenarios = [
        {
            "id": scenario.id,
            **_tier(scenario),
            **_layer_subject(scenario, included[0]),
            **_part(layers.steps_in(scenario, included)),
        }
        for scenario in run.scenarios.values()
    ]
    return {**_header(run), "layer": included[0], "scenarios": scenarios}


def dump_document(run: RunResult, folder: Path) -> Json:
    """The content of `--dump FILE`: the run's wire records, which were redacted when saved."""
    scenarios = [
        {"id": each.id, "verdict": each.verdict, "tier": each.tier, "build": each.build}
        | {"wire": _read_wire_records(each, folder)}
        for each in run.scenarios.values()
    ]
    return {**_header(run), "faults": run.faults, "scenarios": scenarios}


def timestamp(moment: float | None) -> str | None:
    """A time in ISO 8601, in UTC."""
    if moment is None:
        return None
    return datetime.fromtimestamp(moment, UTC).isoformat(timespec="seconds")


def _header(run: RunResult) -> Json:
    return {"schema_version": SCHEMA_VERSION, "run_id": run.id}


def _tier(scenario: ScenarioResult) -> Json:
    qualified = {QUALIFIER: scenario.qualifier} if scenario.qualifier else {}
    return {"tier": scenario.tier, **qualified}


def _scenario(scenario: ScenarioResult) -> ScenarioFields:
    steps = list(scenario.steps.values())
    collectors = [step for step in steps if step.kind is Kind.COLLECTOR]
    failed = [_step(step) for step in collectors if not step.outcome.passed]
    pairs: Json = {}
    for grid in pair_grids(scenario):
        for (operation, column), cell in grid.cells.items():
            pairs.setdefault(operation, {})[column] = cell.name.lower().replace("_", "-")
    fields: Json = {
        "id": scenario.id,
        "verdict": scenario.verdict,
        **_tier(scenario),
        "target": scenario.target or None,
        "build": scenario.build,
        "failure_layer": scenario.failure_layer,
        "notes": scenario.notes,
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
        "collected": [path for step in collectors if step.outcome.passed for path in step.evidence],
        **({"not_collected": failed} if failed else {}),
        "captures": scenario.captures,
        **({"pairs": pairs} if pairs else {}),
    }
    return cast(ScenarioFields, fields)


def _part(steps: Sequence[StepResult]) -> Json:
    verdict = layers.verdict_of(steps)
    return {
        "planned": verdict is not None,
        "verdict": verdict or Verdict.NOT_EXECUTED,
        "inherited": next((step.inherited for step in steps if step.inherited), None),
        "counts": layers.count_checks(steps),
        "actions": [_step(step) for step in steps if step.kind is Kind.ACTION],
        "checks": [_step(step) for step in steps if step.reported],
    }


def _layer_subject(scenario: ScenarioResult, layer: Layer) -> Json:
    if layer is Layer.BASE:
        return {"base": scenario.plan["base"], "build": scenario.build}
    if layer is Layer.ONBOARDING:
        return {"onboarding": scenario.plan["onboarding"]}
    if layer is Layer.STATE:
        return {"expected_state": scenario.plan["expected_state"]}
    families: dict[str, list[Json]] = {}
    by_suite = group_by(scenario.counted_steps, lambda step: step.suite)
    for suite in scenario.plan["suites"]:
        steps = by_suite.get(suite["id"], [])
        verdict = Verdict.of(step.verdict for step in steps)
        families.setdefault(suite["family"], []).append(
            {"id": suite["id"], "verdict": verdict, "counts": layers.count_checks(steps)}
        )
    return {"families": families}


def _step(step: StepResult) -> StepFields:
    outcome = step.outcome
    optional = {
        "group": step.group,
        "label": step.description if step.kind is Kind.CLEANUP else "",
        "expected": outcome.expected,
        "observed": outcome.observed,
        "diff": outcome.diff,
        "source": outcome.source,
        "reason": outcome.reason,
        "remedy": outcome.remedy,
        "follows": outcome.follows,
        "owner": step.owner,
        "known": step.known and {"issue": step.known.issue, "owner": step.known.owner or None},
        "retries": step.retries,
        "inherited": step.inherited,
        "answers": [
            {
                "verdict": answer.outcome.verdict,
                "observed": answer.outcome.observed,
                "time": timestamp(answer.time),
                "tester": answer.tester,
                "via": answer.via,
            }
            for answer in step.answers
        ],
        "markers": [{"verdict": verdict, "text": text} for verdict, text in step.markers],
    }
    fields: Json = {
        "id": step.id,
        "kind": step.kind,
        "layer": step.layer,
        "suite": step.suite,
        "verdict": outcome.verdict,
        "cause": outcome.cause,
        "message": outcome.message,
        "evidence": step.evidence,
        "seconds": step.seconds,
        **{key: value for key, value in optional.items() if value},
    }
    return cast(StepFields, fields)


def _read_wire_records(scenario: ScenarioResult, folder: Path) -> list[Json]:
    paths = dict.fromkeys(path for step in scenario.steps.values() for path in step.evidence)
    try:
        return [json.loads((folder / p).read_bytes()) for p in paths if p.endswith(WIRE_SUFFIX)]
    except (OSError, ValueError):
        raise UsageError("--dump cannot be written: a wire record is lost or damaged.") from None
