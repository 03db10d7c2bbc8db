"""`summary.md`: the page that a maintainer reads first."""

from collections.abc import Iterator

from ..inert import fenced, markdown
from ..results import RunResult, ScenarioResult, StepResult
from ..vocabulary import RunStatus, Verdict
from .layers import TIER_MEANINGS, layer_rows

SIZE_LIMIT = 900_000
"""Bytes. GitHub drops a step summary of over 1 MiB."""
_MOST_FAILURES = 20


def summary_markdown(run: RunResult) -> str:
    tiers = markdown(run.standing)
    blocks = ["## E2E Layered Plan Summary", f"**{run.verdict}** (tier: {tiers}) {_origin(run)}"]
    if run.status is RunStatus.UNFINISHED:
        blocks.append("> This run is still going, or was killed. If killed, run `seatrial clean`.")
    elif run.status is not RunStatus.FINISHED:
        blocks.append(f"> This run was {run.status} before it finished.")
    if run.faults:
        blocks.append(f"> Broken on purpose with {markdown(', '.join(run.faults))}.")
    order = list(Verdict)
    scenarios = sorted(run.scenarios.values(), key=lambda item: order.index(item.verdict))
    size = 0
    for shown, scenario in enumerate(scenarios):
        section = "\n\n".join(_scenario(scenario))
        if (size := size + len(section.encode())) > SIZE_LIMIT:
            blocks.append(f"{len(scenarios) - shown} more scenarios are in `result.yaml`.")
            break
        blocks.append(section)
    return "\n\n".join(blocks) + "\n"


def _origin(run: RunResult) -> str:
    return f"on {markdown(run.target)}, run `{run.id}`"


def _scenario(scenario: ScenarioResult) -> Iterator[str]:
    yield f"### {scenario.verdict} ({markdown(scenario.standing)}): `{scenario.id}`"
    rows = ["| Layer | Result | Notes |", "|---|---|---|"]
    for row in layer_rows(scenario):
        notes = f"{row.notes} ({row.checks} checks passed)" if row.checks else row.notes
        rows.append(f"| {row.title} | {row.verdict or '-'} | {markdown(notes)} |")
    yield "\n".join(rows)

    facts = [f"Tier {scenario.tier}: {TIER_MEANINGS[scenario.tier]}.", *scenario.notes]
    if scenario.verdict is Verdict.BLOCKED and not any(c.started for c in scenario.checks):
        facts[0] = "Nothing was tested."
    if scenario.build:
        facts.append(f"Build: {build_line(scenario)}")
    facts += [
        f"Blocked ({step.outcome.reason}): {step.outcome.message} {step.outcome.remedy}"
        for step in scenario.blockers[:_MOST_FAILURES]
    ]
    yield "\n".join(f"- {markdown(fact)}" for fact in facts)

    failures = scenario.failures
    for step in failures[:_MOST_FAILURES]:
        yield from _failure(step)
    if failures[_MOST_FAILURES:]:
        yield f"{len(failures) - _MOST_FAILURES} more failures are in `result.yaml`."
    if scenario.verdict is not Verdict.PASS:
        yield f"Run it again:\n\n{fenced(scenario.rerun)}"


def build_line(scenario: ScenarioResult) -> str:
    return ", ".join(f"{key} {value}" for key, value in sorted(scenario.build.items()))


def _failure(step: StepResult) -> Iterator[str]:
    outcome = step.outcome
    yield f"**FAIL** `{step.id}` in {step.layer} ({outcome.cause}): {markdown(outcome.message)}"
    if details := failure_details(step):
        yield fenced(details)


def failure_details(step: StepResult) -> str:
    """Expected beside observed, and where the evidence is. No line starts with product text."""
    outcome = step.outcome
    pairs = [("expected", outcome.expected), ("observed", outcome.observed)]
    pairs += [("evidence", path) for path in step.evidence]
    continued = "\n       | "
    return "\n".join(f"{label} {text.replace(chr(10), continued)}" for label, text in pairs if text)
