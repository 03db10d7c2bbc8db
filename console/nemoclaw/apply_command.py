"""`seatrial apply`"""

import shlex
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import click

from ...engine.authoring.plan import Plan
from ...engine.enums import Phase
from ...engine.errors import InputError, UsageError
from ...engine.frontend import Cancellation, CompletedRun, QueryFailed, Request, run_plan
from ...engine.journal.exit_code import Exit
from ...engine.planning.catalog import Catalog
from ...engine.planning.compiler import PlanOptions, compile_plan
from ...engine.reports.documents import result_document
from ...scenarios.nemoclaw.apply.desired_state import DesiredState
from ...scenarios.nemoclaw.apply.leftovers import describe_leftovers
from ...scenarios.nemoclaw.apply.preflight import preflight
from ...scenarios.nemoclaw.apply.scenario import build_apply_pack, require_supported_agent
from ...scenarios.nemoclaw.apply.steps import AFTER, BEFORE, ApplyPlan, choose_instance
from ...scenarios.nemoclaw.state.capture import read_capture
from ...scenarios.nemoclaw.state.difference import compare, group_changes
from ..cli import options
from ..output.files import APPLIED_RUNS
from ..output.progress import Progress
from ..output.summary import show_summary
from ..output.terminal import Terminal
from ..tui.launcher import can_prompt
from . import lookup
from .apply_preview import how_to_use, show_preview
from .state_command import reads_instance, show
from .state_views import difference_view


@click.command("apply")
@click.argument("manifest", type=options.UserPath())
@click.option("-y", "--yes", is_flag=True, help="Do not ask first.")
@click.option(
    "--replace", "may_replace", is_flag=True, help="Make the sandbox again if it has drifted."
)
@click.option("--plan-only", is_flag=True, help="Show the preview, and change nothing.")
@click.option("--allow-blocked", metavar="PATTERN", multiple=True, help="As for `run`.")
@click.option("--fault", "faults", metavar="NAME", multiple=True, help="As for `run`.")
@options.out
@options.as_json
@reads_instance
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

    It stays: no cleanup removes it. If it is already as described, it is only checked. The exit
    codes are those of `run`.
    """
    desired, request = DesiredState.read(manifest, sandbox), options.make_request(given)
    require_supported_agent(desired)
    rehearsal = request.target.rehearsal
    for name in request.faults:
        request.catalog.fault(name)
    current = lookup.ask(
        request, lambda ctx: preflight(ctx, desired, may_replace=may_replace, rehearsal=rehearsal)
    )
    apply_plan = ApplyPlan(desired, current)
    catalog = _catalog_for(request.catalog, apply_plan, rehearsal)
    deadlines = {phase: request.settings.values[f"deadlines.{phase}"] for phase in Phase}
    plan = compile_plan(catalog, catalog.entries, PlanOptions(deadlines=deadlines))

    lines = Terminal.stderr() if as_json else Terminal.stdout()
    show_preview(lines, request, apply_plan, plan.scenarios[0])
    if plan_only:
        if as_json:
            Terminal.stdout().json(plan.document())
        lines.say("This is a preview. Nothing was changed, and nothing has passed.")
        return Exit.PASSED
    if not (yes or current.action == "keep" or _consents()):
        lines.say("Nothing was changed.")
        return Exit.INCOMPLETE
    again = ["seatrial", "apply", str(manifest), "--sandbox", desired.sandbox, *request.options]
    again += ["--replace"] if may_replace else []
    run, code = _run(lines, request, catalog, plan, shlex.join(again))
    _say_what_is_there(lines, request, apply_plan, run, code)
    if as_json:
        Terminal.stdout().json(result_document(run.result))
    return code


def _catalog_for(loaded: Catalog, apply_plan: ApplyPlan, rehearsal: bool) -> Catalog:
    pack = build_apply_pack(loaded.packs["nemoclaw"], apply_plan, rehearsal=rehearsal)
    return Catalog([pack], partial(_catalog_for, loaded, apply_plan, rehearsal))


def _consents() -> bool:
    if not can_prompt():
        raise UsageError("Nothing was changed, since there is no terminal to ask on. Add --yes.")
    return click.confirm("Go ahead?", err=True)


def _run(
    lines: Terminal, request: Request, catalog: Catalog, plan: Plan, again: str
) -> tuple[CompletedRun, Exit]:
    run_options = replace(
        request.run_options(plan),
        out=request.out_folder / APPLIED_RUNS,
        run_settings=lookup.run_settings_of(request),
        lasting=not request.target.is_new_rehearsal,
        rerun=again,
    )
    stop = Cancellation()
    progress, lines.must_go_on = Progress(lines, stop), True
    with stop.on_signals():
        with progress.heartbeat():
            run = run_plan(catalog, plan, run_options, stop, progress)
        decision = request.exit_policy.decide(run.result)
        show_summary(lines, run, decision, ())
    if run.write_error:
        lines.say(f"Error: the record in {run.folder} is incomplete: {run.write_error.strerror}.")
    return run, decision.code


def _say_what_is_there(
    lines: Terminal, request: Request, apply_plan: ApplyPlan, run: CompletedRun, code: Exit
) -> None:
    [scenario] = run.result.scenarios.values()
    began = any(step.started and step.id == choose_instance.id for step in scenario.steps.values())
    lines.say()
    if BEFORE in scenario.captures and AFTER in scenario.captures:
        with suppress(InputError):  # the record is then said to be incomplete
            before, after = (
                read_capture(run.folder / scenario.captures[k]) for k in (BEFORE, AFTER)
            )
            lines.say("Beside the sandbox that it replaced:", bold=True)
            show(lines, difference_view(group_changes(compare(before, after)), most=40))
    if request.target.is_new_rehearsal:
        lines.say("That rehearsal is gone. One in a folder stays: --target rehearsal://DIR.")
    elif apply_plan.current.action == "keep" or not began:
        lines.say("Nothing was changed.")
    elif code is Exit.PASSED:
        lines.say(f"The sandbox {apply_plan.desired.sandbox} is up, and stays. To use it:")
        lines.say(f"  {how_to_use(request, apply_plan)} status")
    else:
        lines.say("Nothing is undone. This exists now:", bold=True)
        try:
            found = lookup.ask(request, lambda ctx: describe_leftovers(ctx, apply_plan))
        except QueryFailed as error:
            found = {"unknown": str(error)}
        for label, text in found.items():
            lines.field(label, text)
        if BEFORE in scenario.captures:
            lines.field("before", str(run.folder / scenario.captures[BEFORE]))
        lines.say("Mend the cause, and apply it again; with --replace, if the sandbox is there.")
