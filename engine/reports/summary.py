"""`summary.md`: the page that a maintainer reads first.

It has the failures by cause, then the layers of each scenario, worst first, and then parity. It is
at most 900 kB. If it would be longer, the scenarios that passed are left out first.
"""

from collections.abc import Iterator
from dataclasses import replace
from operator import attrgetter
from pathlib import Path

from ..enums import Json, RunStatus, Verdict
from ..history.groups import FailureGroup, failure_groups, step_of
from ..history.summaries import summarise
from ..history.triage import passing_checks
from ..iterables import group_by
from ..journal.exit_code import ExitPolicy
from ..journal.results import RunResult, ScenarioResult, StepResult
from ..journal.writer import shorten
from ..redaction.escaping import escape_markdown, fenced, markdown_link
from .case_tables import case_tables
from .layer_table import TIER_MEANINGS, layer_rows
from .pair_grid import pair_grids
from .parity import NO_PARITY, parity_summary
from .tables import Table, list_briefly

HEADING = "## E2E Layered Plan Summary"
SIZE_LIMIT = 900_000
"""Bytes. GitHub drops a step summary of over 1 MiB."""
_MAX_FAILURES = 20
_MAX_NOTES = 40
_MAX_ROWS = 200
_LAST_LINE_BYTES = 60


def summary_markdown(run: RunResult, parity: Json = NO_PARITY, limit: int | None = None) -> str:
    """The summary, within `limit` bytes. Scenarios that passed are the first to be left out."""
    tiers, target = escape_markdown(run.tier_label), escape_markdown(run.target)
    blocks = [HEADING, f"**{run.verdict}** (tier: {tiers}) on {target}, run `{run.id}`"]
    blocks += [f"> {escape_markdown(warning)}" for warning in run_warnings(run)]
    blocks += [table.markdown() for table in case_tables(run.scenarios.values())]
    blocks += filter(None, [_origin(run)])
    groups = failure_groups(run)
    blocks += _groups(run, groups, (limit or SIZE_LIMIT) // 2)
    scenarios = worst_first(run)
    if len(scenarios) > 1:
        blocks.append(_overview(scenarios).markdown())
    ending = [table.markdown() for table in parity_summary(parity)]
    room = (limit or SIZE_LIMIT) - sum(len(block.encode()) + 2 for block in (*blocks, *ending))
    for shown, scenario in enumerate(scenarios):
        section = "\n\n".join(_scenario(run, scenario))
        if (room := room - len(section.encode()) - 2) < _LAST_LINE_BYTES:
            blocks.append(f"{len(scenarios) - shown} more scenarios are in `result.yaml`.")
            break
        blocks.append(section)
    return "\n\n".join([*blocks, *ending]) + "\n"


def worst_first(run: RunResult) -> list[ScenarioResult]:
    """The run's scenarios, from failed to passed."""
    return sorted(run.scenarios.values(), key=lambda each: list(Verdict).index(each.verdict))


def run_warnings(run: RunResult) -> Iterator[str]:
    """What a reader must know before trusting the verdict."""
    if run.is_checklist and run.status is not RunStatus.FINISHED:
        again = list_briefly(scenario.rerun for scenario in run.scenarios.values())
        yield f"This checklist has not been finished. To continue, run: {again}"
    elif run.status is RunStatus.UNFINISHED:
        yield "This run is still going, or was killed. If it was killed, run: seatrial clean"
    elif run.status is not RunStatus.FINISHED:
        yield f"This run was {run.status} before it finished."
    if run.faults:
        yield f"Broken on purpose with {', '.join(run.faults)}."
    if earlier := [f.run_id for each in run.scenarios.values() for f in each.failed_before]:
        yield f"This is a rerun of what failed in {list_briefly(earlier)}."
    if (decision := ExitPolicy.of(run).decide(run)).why:
        yield f"{decision.why} Exit {decision.code:d}."
    yield from scope_lines(run)
    yield from known_failure_notes(run)


def known_failure_notes(run: RunResult) -> Iterator[str]:
    """A sentence for each known failure that has expired and still fails, or that now passes."""
    if not run.known_failures:
        return
    summary = summarise(run, Path())
    unexcused = [(s, step) for s in run.scenarios.values() for step in s.failures if not step.known]
    expired = {scenario.known_entry(step, run.known_failures) for scenario, step in unexcused}
    for entry in run.known_failures:
        if entry in expired and entry.has_expired(run.started or 0):
            yield f"The known failure {entry.check} expired on {entry.expires} ({entry.issue})."
        elif not entry.pack and passing_checks(summary, entry):
            yield (
                f"The known failure {entry.check} passed, so it may be fixed ({entry.issue}). "
                "If so, remove its entry."
            )


def scope_lines(run: RunResult) -> list[str]:
    """A sentence for each thing that narrowed the run, or that excuses a gap in it."""
    return [f"{item['effect']} ({item['option']}, from {item['source']})." for item in run.scope]


def scenario_facts(run: RunResult, scenario: ScenarioResult) -> list[str]:
    """The lines under a layer table: tier, notes, target, build and blockers."""
    facts = [f"Tier {scenario.tier}: {TIER_MEANINGS[scenario.tier]}.", *scenario.notes[:_MAX_NOTES]]
    if scenario.verdict is Verdict.BLOCKED and not any(c.started for c in scenario.checks):
        facts[0] = "Nothing was tested."
    if scenario.target not in ("", run.target):
        facts.append(f"Target: {scenario.target}")
    if scenario.build:
        facts.append(f"Build: {describe_build(scenario)}")
    return facts + [
        f"Blocked ({step.outcome.reason}): {step.outcome.message} {step.outcome.remedy}"
        for step in scenario.blockers[:_MAX_FAILURES]
    ]


def _origin(run: RunResult) -> str:
    if not (commit := run.origin.get("commit")):
        return ""
    branch = f" of {run.origin['branch']}" if "branch" in run.origin else ""
    modified = ", with uncommitted changes" if run.origin.get("modified") else ""
    return escape_markdown(f"Started at commit {commit[:12]}{branch}{modified}.")


def _groups(run: RunResult, groups: list[FailureGroup], room: int) -> Iterator[str]:
    for shown, group in enumerate(groups):
        section = "\n\n".join(_group(run, group))
        if shown == _MAX_FAILURES or (room := room - len(section.encode())) < 0:
            yield f"The failures with {len(groups) - shown} more causes are in `result.yaml`."
            return
        yield section


def _group(run: RunResult, group: FailureGroup) -> Iterator[str]:
    first, step = group.first, step_of(run, group.first)
    yield f"### {'Known failure' if group.known else 'Failure'}: {escape_markdown(group.summary)}"
    facts = [group.extent, group.owner and f"owner {escape_markdown(group.owner)}"]
    yield " · ".join(filter(None, [*facts, group.known and markdown_link(group.known.issue)]))
    yield (
        f"**FAIL** `{step.id}` of `{first.scenario}` in {step.layer} ({step.outcome.cause}): "
        f"{escape_markdown(step.outcome.message)}"
    )
    if details := failure_details(step):
        yield fenced(details)
    if others := group.failures[1:]:
        yield f"<details><summary>{len(others)} more with this cause</summary>"
        yield "\n".join(
            f"- `{each.id}` of `{each.scenario}`: "
            + escape_markdown(shorten(each.outcome.message, 200))
            for each in others[:_MAX_ROWS]
        )
        yield "</details>"


def _overview(scenarios: list[ScenarioResult]) -> Table:
    rows = [[s.id, s.verdict, s.tier_label, s.failure_layer or ""] for s in scenarios[:_MAX_ROWS]]
    more = len(scenarios) - len(rows)
    notes = [f"{more} more, none with a worse result."] if more else []
    return Table("", ["Scenario", "Result", "Tier", "Failing layer"], rows, notes)


def _describe_parts(scenario: ScenarioResult) -> Iterator[str]:
    """What was selected, and how each group of assertions and each suite ended."""
    plan = scenario.plan
    parts = {
        "base": plan["base"],
        "onboarding profile": plan["onboarding"],
        "expected state": plan["expected_state"],
    }
    if named := [f"{noun} {part['id']}" for noun, part in parts.items() if part]:
        yield f"Plan: {', '.join(named)}"
    for title, key in (("Onboarding assertions", "group"), ("Suites", "suite")):
        groups = group_by(scenario.counted_steps, attrgetter(key)).items()
        if results := [f"{k} {Verdict.of(s.verdict for s in steps)}" for k, steps in groups if k]:
            yield f"{title}: {list_briefly(results, _MAX_ROWS)}"


def _scenario(run: RunResult, scenario: ScenarioResult) -> Iterator[str]:
    yield f"### {scenario.verdict} ({escape_markdown(scenario.tier_label)}): `{scenario.id}`"
    rows = [
        [
            row.title,
            row.verdict or "-",
            f"{row.notes} ({row.checks} checks passed)" if row.checks else row.notes,
        ]
        for row in layer_rows(scenario)
    ]
    facts = [*scenario_facts(run, scenario), *_describe_parts(scenario)]
    yield Table("", ["Layer", "Result", "Notes"], rows, facts).markdown()
    for grid in pair_grids(scenario):
        table = replace(grid.table(), title="").markdown()
        yield f"<details><summary>{grid.title}: {grid.summary}</summary>\n\n{table}\n\n</details>"

    if scenario.verdict is not Verdict.PASS:
        yield f"Run it again:\n\n{fenced(scenario.rerun)}"


def describe_build(scenario: ScenarioResult) -> str:
    """The recorded versions, on one line."""
    return ", ".join(f"{key} {value}" for key, value in sorted(scenario.build.items()))


def failure_fields(step: StepResult) -> list[tuple[str, str]]:
    """What a failure says beyond its message, each text with a label."""
    outcome = step.outcome
    pairs = [
        ("expected", outcome.expected),
        ("observed", outcome.observed),
        ("diff", outcome.diff),
        (
            "command",
            "" if step.last_error in outcome.observed + outcome.message else step.last_error,
        ),
        ("source", outcome.source),
        ("next", outcome.remedy),
    ]
    return [(label, text) for label, text in pairs if text]


def failure_details(step: StepResult) -> str:
    """Those fields and the evidence, as one text. Product text never starts a line."""
    pairs = [*failure_fields(step), *(("evidence", path) for path in step.evidence)]
    continued = "\n       | "
    return "\n".join(f"{label} {text.replace(chr(10), continued)}" for label, text in pairs if text)
