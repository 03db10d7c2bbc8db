"""The summary of a headless run: its failures by cause, the layer tables, and what to do next."""

from collections.abc import Iterable, Sequence

from ...engine.enums import Kind, RunStatus, Tier, Verdict
from ...engine.frontend import CompletedRun
from ...engine.history.groups import FailureGroup, failure_groups, step_of
from ...engine.journal.exit_code import Decision
from ...engine.journal.results import ScenarioResult, StepResult, rerun_command
from ...engine.redaction.escaping import one_line
from ...engine.reports.case_tables import case_tables
from ...engine.reports.layer_table import TIER_MEANINGS, layer_rows
from ...engine.reports.pair_grid import pair_grids
from ...engine.reports.summary import (
    describe_build,
    failure_fields,
    known_failure_notes,
    scope_lines,
)
from ...engine.reports.tables import Table, list_briefly
from ..views.labels import verdict_counts
from .progress import Verbosity
from .terminal import Terminal

_MOST_GROUPS = 10
_MOST_LAYER_TABLES = 2


def show_summary(
    terminal: Terminal,
    run: CompletedRun,
    decision: Decision,
    options: Sequence[str],
    verbosity: Verbosity = Verbosity.NORMAL,
) -> None:
    """Print the failures, each scenario and the result. `options` go into the rerun commands."""
    result, groups = run.result, failure_groups(run.result)
    is_verbose = verbosity is Verbosity.VERBOSE
    for group in groups if is_verbose else groups[:_MOST_GROUPS]:
        _group(terminal, run, group, is_verbose)
    if not is_verbose and (more := groups[_MOST_GROUPS:]):
        terminal.say()
        terminal.say(f"Failures have {len(more)} more causes. `seatrial triage` lists them.")
    is_brief = not is_verbose and len(result.scenarios) > _MOST_LAYER_TABLES
    for scenario in result.scenarios.values():
        if verbosity is Verbosity.QUIET and scenario.verdict is Verdict.PASS and not scenario.kept:
            continue
        _scenario(terminal, scenario, has_table=not (is_brief or verbosity is Verbosity.QUIET))
        if scenario.verdict is not Verdict.PASS:
            again = rerun_command(scenario.id, list(options)) if options else scenario.rerun
            terminal.field("rerun", again)
        if scenario.kept:
            terminal.field("reuse", rerun_command(scenario.id, ["--reuse", scenario.kept]))
    terminal.say()
    if len(result.scenarios) > 1 and verbosity is not Verbosity.QUIET:
        show_case_tables(terminal, result.scenarios.values())
    terminal.say(f"Reports: {run.folder}")
    by_tier = sorted(result.scenarios.values(), key=lambda s: list(Tier).index(s.tier))
    for tier in dict.fromkeys(scenario.tier_label for scenario in by_tier):
        scenarios = [scenario for scenario in by_tier if scenario.tier_label == tier]
        checks = [check.verdict for scenario in scenarios for check in scenario.checks]
        counts = f"{verdict_counts(s.verdict for s in scenarios)}; checks: {verdict_counts(checks)}"
        terminal.say(f"Tier {tier}. Scenarios: {counts}.")
    if result.faults and result.verdict is Verdict.PASS:
        terminal.say(f"No check of this selection failed under {', '.join(result.faults)}.")
    if earlier := [f.run_id for s in result.scenarios.values() for f in s.failed_before]:
        terminal.say(f"This is a rerun of what failed in {list_briefly(earlier)}.")
    for line in (*scope_lines(result), *known_failure_notes(result)):
        terminal.say(f"Note: {line}")
    if run.has_pending_cleanup:
        terminal.say("Cleanup is not complete. Run `seatrial clean`.")
    if decision.why:
        terminal.say(f"{decision.why} Exit {decision.code:d}.")
    ending = "" if result.status is RunStatus.FINISHED else f", {result.status}"
    label = f"tier {result.tier_label}"
    if result.tiers == [Tier.REHEARSAL]:
        label = f"REHEARSAL: {TIER_MEANINGS[Tier.REHEARSAL]}"
    terminal.say(
        f"Result: {result.verdict} in {result.seconds:.1f} s{ending} ({label})",
        verdict=result.verdict,
    )


def show_case_tables(terminal: Terminal, scenarios: Iterable[ScenarioResult]) -> None:
    """Print the tables in which these scenarios have a place, each with its findings."""
    for table in case_tables(scenarios):
        terminal.say(table.title, bold=True)
        terminal.table(table, indent=2)
        terminal.say()
        for note in table.notes:
            terminal.bullet(note)
        if table.notes:
            terminal.say()


def _scenario(terminal: Terminal, scenario: ScenarioResult, *, has_table: bool) -> None:
    title = f"{scenario.id}: {scenario.verdict} [{scenario.tier_label}]"
    terminal.say()
    if has_table:
        terminal.say(title, verdict=scenario.verdict)
        rows = [(r.title, r.verdict or "-", r.checks, r.notes) for r in layer_rows(scenario)]
        terminal.table(Table("", ("Layer", "Result", "Checks", "Notes"), rows), indent=2)
        terminal.fields(build=describe_build(scenario))
        for grid in pair_grids(scenario):
            table = grid.table(numbered=True)
            terminal.say(f"\n  {table.title}", bold=True)
            terminal.table(table, indent=2)
            for note in table.notes:
                terminal.bullet(note)
    else:
        layer = f" in layer {scenario.failure_layer}" if scenario.failure_layer else ""
        terminal.say(title + layer, verdict=scenario.verdict)
    for note in scenario.notes:
        terminal.field("note", note)
    for outcome in dict.fromkeys(step.outcome for step in scenario.blockers):
        terminal.field("blocked", f"{outcome.message} ({outcome.reason})")
        terminal.field("remedy", outcome.remedy)


def _group(terminal: Terminal, run: CompletedRun, group: FailureGroup, is_verbose: bool) -> None:
    """The first failure in full, and the others by name."""
    label = "Known failure" if group.known else "Failure"
    extent = f" ({group.extent})" if group.failures[1:] or group.not_run else ""
    terminal.say()
    terminal.say(f"{label}: {one_line(group.summary)}{extent}", bold=True)
    terminal.fields(issue=group.known.issue if group.known else "", owner=group.owner)
    for number, failure in enumerate(group.failures if is_verbose else group.failures[:1]):
        if number:
            terminal.say()
        _failure(terminal, run, failure.scenario, step_of(run.result, failure))
    if not is_verbose and group.failures[1:]:
        terminal.field("also", list_briefly((each.id for each in group.failures[1:]), 6))


def _failure(terminal: Terminal, run: CompletedRun, scenario: str, step: StepResult) -> None:
    outcome = step.outcome
    terminal.field("failed", f"{step.id} in layer {step.layer}, cause {outcome.cause}")
    terminal.fields(scenario=scenario if len(run.result.scenarios) > 1 else "")
    terminal.fields([("cleanup" if step.kind is Kind.CLEANUP else "about", step.description)])
    terminal.fields([("message", outcome.message), *failure_fields(step)])
    if step.suite and not outcome.remedy and not run.result.is_checklist:
        given = zip(run.result.options[::2], run.result.options[1::2], strict=False)
        options = [word for pair in given if pair[0] != "--check" for word in pair]
        terminal.field("alone", rerun_command(scenario, ["--check", step.id, *options]))
    terminal.fields(("evidence", str(run.folder / path)) for path in step.evidence)
