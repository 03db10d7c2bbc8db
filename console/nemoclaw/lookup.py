"""What `apply` and `state` share: a request's view of the operator's own NemoClaw."""

from collections.abc import Callable
from dataclasses import replace
from typing import TypeVar

from ...engine import Context, Pack
from ...engine.enums import RunStatus
from ...engine.frontend import Cancellation, QueryFailed, Request, RunSettings, query
from ...engine.journal.exit_code import Exit
from ...engine.planning.catalog import Catalog
from ...scenarios.nemoclaw.apply.lookup import passed_variables, search_path, token_variables
from ..output.terminal import Terminal

T = TypeVar("T")


def nemoclaw_pack(request: Request) -> Pack:
    return request.catalog.packs["nemoclaw"]


def run_settings_of(request: Request) -> RunSettings:
    usual, target = request.run_settings, request.target
    passed = passed_variables(remote=target.remote, rehearsal=target.rehearsal)
    return replace(
        usual,
        pass_env=[*usual.pass_env, *passed],
        secret_variables={**token_variables(nemoclaw_pack(request)), **usual.secret_variables},
    )


def ask(request: Request, question: Callable[[Context], T]) -> T:
    """Raises `QueryFailed`."""
    stop, catalog = Cancellation(), Catalog([nemoclaw_pack(request)])
    with stop.on_signals():
        return query(catalog, request.target, run_settings_of(request), stop, question, search_path)


def explain(error: QueryFailed) -> Exit:
    outcome, terminal = error.outcome, Terminal.stderr()
    if outcome.reason in (RunStatus.INTERRUPTED, RunStatus.TERMINATED):
        return Exit.of(outcome.reason)
    reason, *details = outcome.message.split("\n")
    code = f" ({outcome.reason})" if outcome.reason else ""
    terminal.say(f"{outcome.verdict}: {reason}{code}", verdict=outcome.verdict)
    for label, text in (
        ("found", "\n".join(details)),
        ("expected", outcome.expected),
        ("observed", outcome.observed),
        ("remedy", outcome.remedy),
    ):
        if text:
            terminal.field(label, text)
    return Exit.of(outcome.verdict)
