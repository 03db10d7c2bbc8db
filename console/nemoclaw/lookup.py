"""What `apply` and `state` share: a request's view of the operator's own NemoClaw."""

import os
from collections.abc import Callable
from dataclasses import replace
from typing import TypeVar

from ...engine import Context, Pack
from ...engine.enums import RunStatus
from ...engine.frontend import Cancellation, QueryFailed, Request, RunSettings, query
from ...engine.journal.exit_code import Exit
from ...engine.planning.catalog import Catalog
from ...scenarios.nemoclaw.apply.lookup import search_path
from ..output.terminal import Terminal

T = TypeVar("T")

# A test run sets or drops these. Here they say where the operator's own NemoClaw is.
_OWN_VARIABLES = (
    *("XDG_CONFIG_HOME", "XDG_STATE_HOME", "XDG_DATA_HOME", "DBUS_SESSION_BUS_ADDRESS"),
    *("NEMOCLAW_GATEWAY_PORT", "NEMOCLAW_OLLAMA_PORT", "NEMOCLAW_OLLAMA_PROXY_PORT"),
    *("NEMOCLAW_DASHBOARD_PORT", "NEMOCLAW_TRUSTED_PRIVATE_HOSTS"),
)


def nemoclaw_pack(request: Request) -> Pack:
    return request.catalog.packs["nemoclaw"]


def run_settings_of(request: Request) -> RunSettings:
    usual, target = request.run_settings, request.target
    # A passed variable comes from this shell if it is there, and that says nothing of another's.
    own = [name for name in _OWN_VARIABLES if not (target.remote and name in os.environ)]
    # A test takes no bot token from the shell. A manifest that is applied asks for just that one.
    tokens = {each.name: each.name for each in nemoclaw_pack(request).secrets if not each.ambient}
    return replace(
        usual,
        pass_env=[*usual.pass_env, *([] if target.rehearsal else own)],
        secret_variables={**tokens, **usual.secret_variables},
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
