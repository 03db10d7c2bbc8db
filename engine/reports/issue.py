"""A bug report in Markdown, to paste into an issue tracker."""

import shlex
from collections.abc import Iterator, Sequence

from ..authoring.plan_document import steps_in
from ..enums import Kind, Verdict
from ..history.groups import FailureGroup, count, step_of
from ..journal.results import RunResult, ScenarioResult, StepResult
from ..redaction.escaping import escape_markdown, fenced, markdown_code, markdown_link
from .documents import timestamp
from .layer_table import TIER_MEANINGS
from .tables import Table

_MOST_GROUPS, _MOST_STEPS, _MOST_OTHERS = 10, 20, 30


def bug_report(run: RunResult, groups: Sequence[FailureGroup]) -> str:
    """A report for each of these groups of the run's failures, with a rule between them."""
    reports = ["\n\n".join(_report(run, group)) for group in groups[:_MOST_GROUPS]]
    if more := groups[_MOST_GROUPS:]:
        reports.append(f"The run has {count(len(more), 'more cause')}. Choose one with `--check`.")
    return "\n\n---\n\n".join(reports) + "\n"


def replay_command(scenario: ScenarioResult, step: StepResult) -> str:
    """The shortest command that runs a failed step again."""
    is_plain_run = scenario.rerun.startswith("seatrial run ")
    if step.kind is not Kind.CHECK or not is_plain_run or scenario.plan.get("partial"):
        return scenario.rerun
    # This one probes the state after a suite, so it fails only if the whole suite has run.
    if step.id == f"{step.suite}.state-intact":
        return scenario.rerun
    return f"{scenario.rerun} --check {shlex.quote(step.id)}"


def _report(run: RunResult, group: FailureGroup) -> Iterator[str]:
    scenario, step = run.scenarios[group.first.scenario], step_of(run, group.first)
    outcome = step.outcome
    yield f"# {step.id}: {markdown_code(group.summary)}"
    yield (
        f"`{step.id}` fails in `{scenario.id}`, in the layer {step.layer}, with the cause "
        f"{outcome.cause}. The tier is {escape_markdown(scenario.tier_label)}: "
        f"{TIER_MEANINGS[scenario.tier]}."
    )
    if run.faults:
        yield f"**The run was broken on purpose** with {escape_markdown(', '.join(run.faults))}."
    if group.known:
        yield f"It is a known failure: {markdown_link(group.known.issue)}"
    yield Table("Versions", ["What", "Version"], _versions(run, scenario)).markdown()
    yield from ("## Steps to reproduce", "\n".join(_steps(scenario, step)))
    yield "## Expected"
    if step.description or not outcome.expected:
        yield markdown_code(step.description) or "The step passes."
    yield from [fenced(outcome.expected)] if outcome.expected else []
    yield from ("## Observed", markdown_code(outcome.message))
    yield from [f"It failed at {markdown_code(f'`{outcome.source}`')}."] * bool(outcome.source)
    last_error = "" if step.last_error in outcome.observed else step.last_error
    for title, text in (("", outcome.observed), ("The difference:", outcome.diff)):
        yield from filter(None, (title, fenced(text)) if text else ())
    yield from ("Its last command ended so:", fenced(last_error)) if last_error else ()
    yield "## Replay"
    yield from (fenced(outcome.remedy), "Or run it from the start:") if outcome.remedy else ()
    yield fenced(scenario.rerun if outcome.remedy else replay_command(scenario, step))
    if others := group.failures[1:]:
        rows = [[each.id, each.scenario] for each in others[:_MOST_OTHERS]]
        notes = [f"{len(others) - len(rows)} more."] * (len(others) > len(rows))
        yield Table("Other failures with this cause", ["Check", "Scenario"], rows, notes).markdown()
    ci_run = f" ({markdown_link(link)})" if (link := run.origin.get("ci_run")) else ""
    owner = f" Owner: {escape_markdown(group.owner)}." if group.owner else ""
    yield (
        f"Recorded by seatrial in the run `{run.id}`{ci_run}, at {timestamp(run.started)}.{owner} "
        f"`seatrial bundle {run.id}` makes an archive of its evidence."
    )


def _versions(run: RunResult, scenario: ScenarioResult) -> list[list[str]]:
    rows = [[key, str(value)] for key, value in sorted(scenario.build.items())]
    if commit := run.origin.get("commit"):
        modified = ", with uncommitted changes" if run.origin.get("modified") else ""
        rows.append(["repository of the run", commit + modified])
    return [*rows, ["target", scenario.target or run.target], ["seatrial", run.seatrial]]


def _steps(scenario: ScenarioResult, failed: StepResult) -> Iterator[str]:
    """What changed the machine before the failure: the actions, and the checks of its suite."""
    reads_only = {s["number"] for s in steps_in(scenario.plan) if s["read_only"]}
    earlier = [
        step
        for step in scenario.counted_steps
        if step.number < failed.number and step.verdict in (Verdict.PASS, Verdict.FAIL)
        if step.kind is Kind.ACTION
        or (failed.suite and step.suite == failed.suite and step.number not in reads_only)
    ]
    if left_out := earlier[:-_MOST_STEPS]:
        yield f"After {count(len(left_out), 'earlier step')}, which `seatrial plan` lists:\n"
    for number, step in enumerate([*earlier[-_MOST_STEPS:], failed], 1):
        about = f": {markdown_code(step.description)}" if step.description else ""
        yield f"{number}. `{step.id}`{about}{' **This fails.**' if step is failed else ''}"
