"""The summary of a headless run: the layer table, each failure, and what to do next."""

from collections.abc import Iterable, Sequence

from ...engine.enums import Kind, RunStatus, Tier, Verdict
from ...engine.frontend import CompletedRun
from ...engine.journal.exit_code import Decision
from ...engine.journal.results import ScenarioResult, StepResult, rerun_command
from ...engine.reports.case_tables import case_tables
from ...engine.reports.layer_table import TIER_MEANINGS, layer_rows
from ...engine.reports.summary import describe_build, scope_lines
from ...engine.reports.tables import Table, list_briefly
from ..views.labels import verdict_counts
from .terminal import Terminal

_MOST_FAILURES = 10


def show_summary(
    terminal: Terminal, run: CompletedRun, decision: Decision, options: Sequence[str]
) -> None:
    """Print each scenario and the run's result. `options` go into the rerun commands."""
    result = run.result
    for scenario in result.scenarios.values():
        _scenario(terminal, run, scenario)
        if scenario.verdict is not Verdict.PASS:
            again = rerun_command(scenario.id, list(options)) if options else scenario.rerun
            terminal.field("rerun", again)
        if scenario.kept:
            terminal.field("reuse", rerun_command(scenario.id, ["--reuse", scenario.kept]))
    terminal.say()
    if len(result.scenarios) > 1:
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
    for line in scope_lines(result):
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


def _scenario(terminal: Terminal, run: CompletedRun, scenario: ScenarioResult) -> None:
    terminal.say()
    title = f"{scenario.id}: {scenario.verdict} [{scenario.tier_label}]"
    terminal.say(title, verdict=scenario.verdict)
    rows = [(row.title, row.verdict or "-", row.checks, row.notes) for row in layer_rows(scenario)]
    terminal.table(Table("", ("Layer", "Result", "Checks", "Notes"), rows), indent=2)
    if scenario.build:
        terminal.field("build", describe_build(scenario))
    for note in scenario.notes:
        terminal.field("note", note)
    for step in scenario.blockers:
        terminal.say()
        terminal.field("blocked", f"{step.outcome.message} ({step.outcome.reason})")
        terminal.field("remedy", step.outcome.remedy)
    failures = scenario.failures
    for step in failures[:_MOST_FAILURES]:
        _failure(terminal, run, step)
    if more := failures[_MOST_FAILURES:]:
        terminal.field("failed", f"{len(more)} more; see result.yaml")
    if failures or scenario.blockers:
        terminal.say()


def _failure(terminal: Terminal, run: CompletedRun, step: StepResult) -> None:
    outcome = step.outcome
    terminal.say()
    terminal.field("failed", f"{step.id} in layer {step.layer}, cause {outcome.cause}")
    terminal.fields([("cleanup" if step.kind is Kind.CLEANUP else "about", step.description)])
    terminal.fields(message=outcome.message, expected=outcome.expected, observed=outcome.observed)
    terminal.fields(("evidence", str(run.folder / path)) for path in step.evidence)
