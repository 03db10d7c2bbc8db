"""`--rerun-failed`: what failed or never ran in an earlier run, and how that run was made."""

import shlex
from collections.abc import Sequence
from typing import TYPE_CHECKING

from ...clients.targets import user_path
from ..authoring.plan import Plan
from ..enums import Kind, Phase, Verdict
from ..errors import UsageError
from ..history.runs import find_run
from ..journal.events import FailedBefore
from ..journal.exit_code import ExitPolicy
from ..journal.reader import read_run
from ..journal.results import RunResult, ScenarioResult, StepResult
from ..journal.writer import shorten
from ..redaction.escaping import one_line
from .stored_options import StoredOptions

if TYPE_CHECKING:
    from .request import Request

_MOST_FAILURES = 10
_HARMLESS_TARGETS = (["local"], ["rehearsal"])
# A journal may come from anywhere, so it must not choose code, files or machines.
_TYPED_AGAIN = {
    "--target": "targets",
    "--pack": "packs",
    "--manifest": "manifest",
    "--set": "overrides",
    "--reuse": "reuse",
    "--replay": "replay",
}


def with_failed_scenarios(request: "Request") -> "Request":
    """Selects them, with the earlier run's options wherever this one gives none."""
    if request.rerun_failed is None:
        return request
    run = _earlier_run(request)
    if not (failed := _scenarios_to_rerun(run)):
        raise UsageError(f"Nothing failed in {run.id}, whose verdict is {run.verdict}.")
    used = StoredOptions(run.options).by_option
    if not request.targets and used.get("--target") in _HARMLESS_TARGETS:
        request = request.with_options(targets=used["--target"])
    if missing := [
        word
        for option, name in _TYPED_AGAIN.items()
        for value in (() if getattr(request, name) else used.get(option, ()))
        for word in (option, value)
    ]:
        raise UsageError(
            f"The run {run.id} used {shlex.join(missing)}. Give that again. A stored run "
            "cannot choose the code, files or machines."
        )
    request = request.with_options(
        install=request.install or ("existing" if "--install" in used else None),
        until=request.until or next((p for p in Phase if p in used.get("--until", ())), None),
        suites=request.suites or used.get("--suite", ()),
        added_suites=request.added_suites or used.get("--add-suite", ()),
        checks=request.checks or used.get("--check", ()),
        seed=_number(used.get("--seed", ())) if request.seed is None else request.seed,
        steps=request.steps or _number(used.get("--steps", ())),
    )
    if request.target.rehearsal:
        request = request.with_options(faults=request.faults or used.get("--fault", ()))
    if not (request.selection or request.ignore_known):
        failed = [name for name in failed if not _is_known(run, run.scenarios[name])] or failed
    if request.selection:
        chosen = {entry.id for entry in request.entries()}
        if not (failed := [name for name in failed if name in chosen]):
            raise UsageError(f"None of the selected scenarios failed in {run.id}.")
    return request.with_options(selection=failed, everything=False)


def require_failed_steps(request: "Request", plan: Plan) -> None:
    """Refuse a rerun whose options leave out a step that failed, or that never ran."""
    if request.rerun_failed is None:
        return
    run = _earlier_run(request)
    used = StoredOptions(run.options).by_option
    narrowing = {
        "--suite or E2E_SUITE_FILTER": request.suite_names != used.get("--suite", []),
        "--add-suite": list(request.added_suites) != used.get("--add-suite", []),
        "--seed": request.seed != _number(used.get("--seed", ())),
        "--steps": request.steps != _number(used.get("--steps", ())),
        "--check": list(request.checks) != used.get("--check", []),
        "--until": (request.until or Phase.RUNTIME) not in used.get("--until", [Phase.RUNTIME]),
        "--install existing": request.existing_install and "--install" not in used,
    }
    if not (options := [option for option, differs in narrowing.items() if differs]):
        return
    for scenario in plan.scenarios:
        planned = {each.step.id for each in scenario.steps}
        for step in _steps_not_passed(run, run.scenarios[scenario.id]):
            if step.id not in planned and step.kind is not Kind.CLEANUP:
                raise UsageError(
                    f"{step.id} is {step.verdict} in {run.id}, and this rerun would leave it out. "
                    f"Drop {options[0]}, or run the scenario without --rerun-failed."
                )


def left_out_of_rerun(request: "Request", plan: Plan) -> list[str]:
    """The scenarios that had not passed, and that this rerun does not select."""
    planned = {scenario.id for scenario in plan.scenarios}
    return [name for name in _scenarios_to_rerun(_earlier_run(request)) if name not in planned]


def failures_to_keep(request: "Request", plan: Plan) -> list[FailedBefore]:
    """Oldest first, through any number of reruns."""
    if request.rerun_failed is None:
        return []
    run, kept = _earlier_run(request), list[FailedBefore]()
    for scenario in (run.scenarios[planned.id] for planned in plan.scenarios):
        kept += scenario.failed_before
        kept += [
            FailedBefore(
                scenario=scenario.id,
                run_id=run.id,
                id=step.id,
                layer=step.layer,
                tier=scenario.tier_label,
                message=shorten(one_line(step.outcome.message), 300),
            )
            for step in scenario.failures[:_MOST_FAILURES]
        ]
    return kept


def _number(values: Sequence[str]) -> int | None:
    return next((int(value) for value in values if value.isdecimal()), None)


def worst_scenarios(run: RunResult) -> list[ScenarioResult]:
    """Those that failed or, if none did, those that did not pass, or else all of them."""
    scenarios = list(run.scenarios.values())
    failed = [scenario for scenario in scenarios if scenario.verdict is Verdict.FAIL]
    return failed or [each for each in scenarios if each.verdict is not Verdict.PASS] or scenarios


def _scenarios_to_rerun(run: RunResult) -> list[str]:
    return [s.id for s in run.scenarios.values() if s.finished is None or _steps_not_passed(run, s)]


def _is_known(run: RunResult, scenario: ScenarioResult) -> bool:
    """Whether nothing kept it from passing but known failures, and what follows from them."""
    known = {step.id for step in scenario.failures if step.known}
    steps = _steps_not_passed(run, scenario)
    return bool(known) and all(step.known or step.outcome.follows in known for step in steps)


def _steps_not_passed(run: RunResult, scenario: ScenarioResult) -> list[StepResult]:
    """The steps that did not pass, but for the gaps which that run allowed."""
    exit_policy = ExitPolicy.of(run)
    return [
        step
        for step in scenario.counted_steps
        if step.verdict is Verdict.FAIL
        or not (step.outcome.passed or exit_policy.allows(scenario, step))
    ]


def _earlier_run(request: "Request") -> RunResult:
    name = request.rerun_failed or ""
    return read_run(find_run(name, user_path(name), request.out_folder))
