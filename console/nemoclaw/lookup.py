"""What `apply` and `state` share: their options, and queries of the user's own NemoClaw."""

from collections.abc import Callable
from dataclasses import replace
from functools import wraps
from typing import Any, TypeVar

import click

from ...engine import Context
from ...engine.enums import RunStatus
from ...engine.frontend import Cancellation, QueryFailed, Request, RunSettings, query
from ...engine.journal.exit_code import Exit
from ...engine.planning.catalog import Catalog
from ...scenarios.nemoclaw.apply.lookup import passed_variables, search_path, token_variables
from ..cli import options
from ..output.terminal import Terminal

T = TypeVar("T")


def run_settings_of(request: Request) -> RunSettings:
    """The request's settings, with the variables that lead to the user's own NemoClaw."""
    usual, target = request.run_settings, request.target
    passed = passed_variables(remote=bool(target.remote), rehearsal=target.rehearsal)
    return replace(
        usual,
        pass_env=[*usual.pass_env, *passed],
        secret_variables={
            **token_variables(request.catalog.packs["nemoclaw"]),
            **usual.secret_variables,
        },
    )


def query_target(request: Request, question: Callable[[Context], T]) -> T:
    """Call `question` on the request's target, or raise `QueryFailed`."""
    stop, catalog = Cancellation(), Catalog([request.catalog.packs["nemoclaw"]])
    with stop.on_signals():
        return query(catalog, request.target, run_settings_of(request), stop, question, search_path)


def instance_options(function: Callable[..., int]) -> Callable[..., int]:
    """Add the options that choose a sandbox, and report a failed query as a verdict."""

    @click.option("--sandbox", metavar="NAME", help="The sandbox's name.")
    @options.target_option("As for `run`.")
    @options.overrides
    @wraps(function)
    def command(**given: Any) -> int:
        try:
            return function(**given)
        except QueryFailed as error:
            return _report_failure(error)

    return command


def _report_failure(error: QueryFailed) -> Exit:
    outcome, terminal = error.outcome, Terminal.stderr()
    if outcome.reason in (RunStatus.INTERRUPTED, RunStatus.TERMINATED):
        return Exit.of(outcome.reason)
    reason, _, details = outcome.message.partition("\n")
    code = f" ({outcome.reason})" if outcome.reason else ""
    terminal.say(f"{outcome.verdict}: {reason}{code}", verdict=outcome.verdict)
    terminal.fields(
        found=details, expected=outcome.expected, observed=outcome.observed, remedy=outcome.remedy
    )
    return Exit.of(outcome.verdict)
