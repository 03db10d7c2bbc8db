"""`summary.md`: the page that a maintainer reads first."""

from collections.abc import Iterator
from operator import attrgetter

from ..enums import Json, RunStatus, Verdict
from ..iterables import group_by
from ..journal.exit_code import ExitPolicy
from ..journal.results import RunResult, ScenarioResult, StepResult
from ..redaction.escaping import escape_markdown, fenced
from .case_tables import case_tables
from .layer_table import TIER_MEANINGS, layer_rows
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

    failures = scenario.failures
    for step in failures[:_MAX_FAILURES]:
        message = escape_markdown(step.outcome.message)
        yield f"**FAIL** `{step.id}` in {step.layer} ({step.outcome.cause}): {message}"
        if details := failure_details(step):
            yield fenced(details)
    if failures[_MAX_FAILURES:]:
        yield f"{len(failures) - _MAX_FAILURES} more failures are in `result.yaml`."
    if scenario.verdict is not Verdict.PASS:
        yield f"Run it again:\n\n{fenced(scenario.rerun)}"


def describe_build(scenario: ScenarioResult) -> str:
    """The recorded versions, on one line."""
    return ", ".join(f"{key} {value}" for key, value in sorted(scenario.build.items()))


def failure_details(step: StepResult) -> str:
    """The expected and observed values and the evidence. Product text never starts a line."""
    outcome = step.outcome
    pairs = [("expected", outcome.expected), ("observed", outcome.observed)]
    pairs += [("evidence", path) for path in step.evidence]
    continued = "\n       | "
    return "\n".join(f"{label} {text.replace(chr(10), continued)}" for label, text in pairs if text)
