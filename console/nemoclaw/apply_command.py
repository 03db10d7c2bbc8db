"""`seatrial apply`"""

import shlex
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import click

from ...clients.nemoclaw.instance import DEFAULT_GATEWAY_PORT
from ...engine.authoring.plan import ScenarioPlan
from ...engine.enums import Kind, Phase
from ...engine.errors import InputError, UsageError
from ...engine.frontend import CompletedRun, QueryFailed, Request, run_plan, variables_of
from ...engine.frontend.command_line import deciding_options
from ...engine.journal.exit_code import Exit
from ...engine.planning.catalog import Catalog
from ...engine.planning.compiler import PlanOptions, compile_plan
from ...scenarios.nemoclaw.apply.desired_state import DesiredState
from ...scenarios.nemoclaw.apply.leftovers import describe_leftovers
from ...scenarios.nemoclaw.apply.preflight import preflight
from ...scenarios.nemoclaw.apply.scenario import build_apply_pack, require_supported_agent
from ...scenarios.nemoclaw.apply.steps import AFTER, BEFORE, ApplyPlan, choose_instance
from ...scenarios.nemoclaw.state.capture import read_capture
from ...scenarios.nemoclaw.state.difference import compare, group_changes
from ..cli import options
from ..cli.headless import run_headless
from ..output.files import APPLIED_RUNS
from ..output.terminal import Terminal
from ..tui.launcher import can_prompt
from .lookup import instance_options, query_target, run_settings_of
from .state_views import difference_view

_TITLES = {
    "create": "Create the sandbox {}",
    "replace": "REPLACE the sandbox {}",
    "keep": "The sandbox {} already matches the manifest, so it will only be checked",
}


@click.command("apply")
@click.argument("manifest", type=options.UserPath())
@click.option("-y", "--yes", is_flag=True, help="Do not ask for confirmation.")
@click.option("--replace", "may_replace", is_flag=True, help="Recreate a sandbox that has drifted.")
@click.option("--plan-only", is_flag=True, help="Show the preview, and change nothing.")
@options.list_option("--allow-blocked", metavar="PATTERN", help="As for `run`.")
@options.list_option("--fault", "faults", metavar="NAME", help="As for `run`.")
@options.out
@options.as_json
@instance_options
def command(
    manifest: Path,
    sandbox: str | None,
    yes: bool,
    may_replace: bool,
    plan_only: bool,
    as_json: bool,
    **given: Any,
) -> int:
    """Set up the sandbox that MANIFEST describes, in your own NemoClaw, and check it.

    No cleanup removes the sandbox. If it already matches MANIFEST, it is only checked. The exit
    codes are those of `run`.

    The sandbox's name is --sandbox, or else the manifest's `sandboxName`, its `metadata.name`, or
    NemoClaw's default. A `lifecycle` in the manifest is ignored. A negative one is refused, and so
    is the agent `langchain-deepagents-code`.
    """
    desired, request = DesiredState.read(manifest, sandbox), options.make_request(given)
    require_supported_agent(desired)
    rehearsal = request.target.rehearsal
    for name in request.faults:
        request.catalog.fault(name)
    current = query_target(
        request, lambda ctx: preflight(ctx, desired, may_replace=may_replace, rehearsal=rehearsal)
    )
    apply_plan = ApplyPlan(desired, current)
    catalog = _catalog_for(request.catalog, apply_plan, rehearsal)
    deadlines = {phase: request.settings.values[f"deadlines.{phase}"] for phase in Phase}
    plan = compile_plan(catalog, catalog.entries, PlanOptions(deadlines=deadlines))

    terminal = Terminal.for_messages(as_json)
    terminal.say(_TITLES[current.action].format(desired.sandbox), bold=True)
    terminal.fields(_preview_rows(request, apply_plan, plan.scenarios[0]))
    terminal.say()
    if plan_only:
        if as_json:
            Terminal.stdout().json(plan.document())
        terminal.say("This is a preview. Nothing was changed, and nothing has passed.")
        return Exit.PASSED
    if not (yes or current.action == "keep" or _confirm()):
        terminal.say("Nothing was changed.")
        return Exit.INCOMPLETE
    again = [
        "seatrial",
        "apply",
        str(manifest),
        "--sandbox",
        desired.sandbox,
        *deciding_options(request),
    ]
    again += ["--replace"] if may_replace else []
    run_options = replace(
        request.run_options(plan),
        out=request.out_folder / APPLIED_RUNS,
        run_settings=run_settings_of(request),
        lasting=not request.target.is_new_rehearsal,
        rerun=shlex.join(again),
    )
    start = partial(run_plan, catalog, plan, run_options)
    run, code = run_headless(start, request, terminal, as_json=as_json, is_test=False)
    _show_outcome(terminal, request, apply_plan, run, code)
    return code


def _catalog_for(loaded: Catalog, apply_plan: ApplyPlan, rehearsal: bool) -> Catalog:
    pack = build_apply_pack(loaded.packs["nemoclaw"], apply_plan, rehearsal=rehearsal)
    return Catalog([pack], partial(_catalog_for, loaded, apply_plan, rehearsal))


def _confirm() -> bool:
    if not can_prompt():
        raise UsageError("Nothing was changed, since there is no terminal to ask on. Add --yes.")
    return click.confirm("Go ahead?", err=True)


def _show_outcome(
    terminal: Terminal, request: Request, apply_plan: ApplyPlan, run: CompletedRun, code: Exit
) -> None:
    [scenario] = run.result.scenarios.values()
    began = any(step.started and step.id == choose_instance.id for step in scenario.steps.values())
    terminal.say()
    if BEFORE in scenario.captures and AFTER in scenario.captures:
        with suppress(InputError):  # the incomplete record has already been reported
            before, after = (
                read_capture(run.folder / scenario.captures[k]) for k in (BEFORE, AFTER)
            )
            terminal.say("Compared with the sandbox that it replaced:", bold=True)
            terminal.lines(difference_view(group_changes(compare(before, after)), most=40))
    if request.target.is_new_rehearsal:
        terminal.say("The rehearsal was removed. To keep one, use --target rehearsal://DIR.")
    elif apply_plan.current.action == "keep" or not began:
        terminal.say("Nothing was changed.")
    elif code is Exit.PASSED:
        terminal.say(f"The sandbox {apply_plan.desired.sandbox} is up. To use it:")
        terminal.say(f"  {_command_prefix(request, apply_plan)} status")
    else:
        terminal.say("Nothing was rolled back. This exists now:", bold=True)
        try:
            found = query_target(request, lambda ctx: describe_leftovers(ctx, apply_plan))
        except QueryFailed as error:
            found = {"unknown": str(error)}
        terminal.fields(found.items())
        if BEFORE in scenario.captures:
            terminal.field("before", str(run.folder / scenario.captures[BEFORE]))
        terminal.say("Fix the cause and apply again. Add --replace if the sandbox exists.")


def _command_prefix(request: Request, apply_plan: ApplyPlan) -> str:
    """The start of a `nemoclaw` command for this sandbox, as typed on the target."""
    port, words = apply_plan.current.gateway_port, list[str]()
    if folder := request.target.folder:
        words += [f"HOME={shlex.quote(f'{folder}/home')}"]
        words += [f'PATH={shlex.quote(f"{folder}/nemoclaw/bin")}:"$PATH"']
    if port != DEFAULT_GATEWAY_PORT:
        words += [f"NEMOCLAW_GATEWAY_PORT={port}"]
    return " ".join([*words, "nemoclaw", apply_plan.desired.sandbox])


def _preview_rows(
    request: Request, apply_plan: ApplyPlan, plan: ScenarioPlan
) -> Iterator[tuple[str, str]]:
    current, choices, target = apply_plan.current, apply_plan.desired.choices, request.target
    instance, neighbours = apply_plan.instance("~"), ", ".join(sorted(current.neighbours))
    yield "target", f"{target.name} ({'a stand-in' if target.rehearsal else 'a real machine'})"
    yield "gateway", f"{instance.gateway}, on port {instance.gateway_port}"
    yield "agent", choices.agent
    at = f", at {choices.endpoint_url}" if choices.endpoint_url else ""
    yield "model", f"{choices.model or 'the default'} on {choices.provider}{at}"
    yield "policy", f"{choices.policy_tier}: {', '.join(choices.required_presets) or 'no presets'}"
    yield "channels", ", ".join(choices.channels)
    yield "search", choices.web_search or ""
    yield "secrets", "made up" if target.rehearsal else "\n".join(_secrets(request, plan))
    if current.action != "keep":
        yield "drift", "\n".join(current.drift)
        yield "command", shlex.join(plan.profile.document["command"] if plan.profile else [])
        for planned in plan.steps:
            yield from planned.step.effects
        yield "changes", "Makes this gateway the selected one. NemoClaw may update OpenShell."
        if current.action == "replace":
            yield "removes", "The old sandbox. NemoClaw tries to carry its workspace over."
        if current.unfinished:
            yield "removes", "The record of its unfinished onboarding, so that it starts again."
        if neighbours:
            yield "shares", f"It sets the route and provider key that {neighbours} also use."
    yield "checks", str(sum(planned.step.kind is Kind.CHECK for planned in plan.steps))
    for note in plan.notes:
        yield "note", note


def _secrets(request: Request, plan: ScenarioPlan) -> Iterator[str]:
    named = run_settings_of(request).secret_variables
    for name in plan.secrets:
        variables = variables_of(request.catalog.secret(name), named)
        yield f"{name}, from {' or '.join(f'${variable}' for variable in variables)}"
