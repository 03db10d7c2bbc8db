"""`--rerun-failed`: what failed in an earlier run, and how that run was made."""

import shlex
from typing import TYPE_CHECKING

from ..engine.errors import UsageError
from ..engine.events import FailedBefore
from ..engine.history import find_run, read_run
from ..engine.inert import one_line
from ..engine.journal import clip
from ..engine.machines import user_path
from ..engine.results import RunResult
from ..engine.vocabulary import Phase

if TYPE_CHECKING:
    from .request import Request

_MOST_FAILURES = 10
_HARMLESS_TARGETS = (["local"], ["rehearsal"])
# A journal may come from anywhere, so it is not left to name code, files or machines.
_TYPED_AGAIN = {
    "--target": "targets",
    "--pack": "packs",
    "--manifest": "manifest",
    "--set": "overrides",
    "--reuse": "reuse",
}


def with_failed_scenarios(request: "Request") -> "Request":
    """Selects them, with the earlier run's options wherever this one gives none."""
    if request.rerun_failed is None:
        return request
    run = _earlier(request, request.rerun_failed)
    failed = [scenario.id for scenario in run.scenarios.values() if scenario.failures]
    if not failed:
        raise UsageError(f"Nothing failed in {run.id}, whose verdict is {run.verdict}.")
    used: dict[str, list[str]] = {}
    for option, value in zip(run.options[::2], run.options[1::2], strict=False):
        used.setdefault(option, []).append(value)
    if not request.targets and used.get("--target") in _HARMLESS_TARGETS:
        request = request.but(targets=used["--target"])
    if lacking := [
        word
        for option, name in _TYPED_AGAIN.items()
        for value in (() if getattr(request, name) else used.get(option, ()))
        for word in (option, value)
    ]:
        raise UsageError(
            f"The run {run.id} used {shlex.join(lacking)}. Give that again: a record is not "
            "trusted to name code, files or machines."
        )
    request = request.but(
        install=request.install or ("existing" if "--install" in used else None),
        until=request.until or next((p for p in Phase if p in used.get("--until", ())), None),
        suites=request.suites or used.get("--suite", ()),
    )
    if request.target.rehearsal:
        request = request.but(faults=request.faults or used.get("--fault", ()))
    if request.selection:
        chosen = {entry.id for entry in request.entries()}
        if not (failed := [name for name in failed if name in chosen]):
            raise UsageError(f"None of the selected scenarios failed in {run.id}.")
    return request.but(selection=failed, everything=False)


def failures_to_keep(request: "Request") -> list[FailedBefore]:
    """Oldest first, through any number of reruns."""
    if request.rerun_failed is None:
        return []
    run, kept = _earlier(request, request.rerun_failed), list[FailedBefore]()
    for scenario in (run.scenarios[entry.id] for entry in request.entries()):
        kept += scenario.failed_before
        kept += [
            FailedBefore(
                scenario=scenario.id,
                run_id=run.id,
                id=step.id,
                layer=step.layer,
                tier=scenario.standing,
                message=clip(one_line(step.outcome.message), 300),
            )
            for step in scenario.failures[:_MOST_FAILURES]
        ]
    return kept


def _earlier(request: "Request", name: str) -> RunResult:
    return read_run(find_run(name, user_path(name), request.out_folder))
