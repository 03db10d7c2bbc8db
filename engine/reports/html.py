"""`report.html`: one page that needs no other file, no network and no script."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from html import escape
from pathlib import Path
from typing import TYPE_CHECKING

from ..enums import STAGES_OF, Json, Kind, Stage, Verdict
from ..journal.layers import count_checks
from ..journal.results import RunResult, ScenarioResult, StepResult
from ..redaction.escaping import plain
from .documents import timestamp
from .excerpts import excerpts
from .gaps import TOP_GAPS, gap_table, parity_tables
from .layers import TIER_MEANINGS, layer_rows
from .summary import run_warnings, scenario_facts, worst_first

if TYPE_CHECKING:
    from jinja2 import Template

MOST_FAILURES = 100
"""That are told in full. Every step is listed under its scenario."""
_MOST_COLUMNS = 16
_PHASES = {**STAGES_OF, Stage.CLEANUP: (Stage.CLEANUP,)}
_SIGNS = {Verdict.PASS: "✓", Verdict.FAIL: "✗", Verdict.BLOCKED: "⊘", Verdict.NOT_EXECUTED: "○"}


@dataclass(frozen=True)
class Grid:
    pack: str
    columns: list[str]
    rows: dict[str, dict[str, ScenarioResult]]


@dataclass(frozen=True)
class Span:
    """A phase on the timeline. Places are hundredths of the longest scenario."""

    phase: str
    verdict: Verdict
    seconds: float
    left: float
    width: float


def brief_page(run: RunResult) -> str:
    """Stands in until a run ends, so that an older run's page never passes for this one's."""
    return (
        '<!doctype html>\n<html lang="en"><meta charset="utf-8"><title>seatrial</title>\n'
        f"<h1>{run.verdict} (tier {escape(run.tier_label)})</h1>\n"
        f"<p>The run {escape(run.id)} is {run.status}. <code>seatrial report</code> with its "
        "folder writes this page in full.</p></html>\n"
    )


def report_page(run: RunResult, folder: Path, parity: Json) -> str:
    scenarios = worst_first(run)
    failures = [(scenario, step) for scenario in scenarios for step in scenario.failures]
    return _template().render(
        run=run,
        started=timestamp(run.started),
        warnings=list(run_warnings(run)),
        tallies=list(_tallies(run)),
        scenarios=scenarios,
        failures=failures[:MOST_FAILURES],
        told={(scenario.id, step.number) for scenario, step in failures[:MOST_FAILURES]},
        untold=len(failures[MOST_FAILURES:]),
        grids=list(_grids(run)),
        timeline=_timeline(run),
        excerpts=excerpts(scenarios, folder),
        parity=[*parity_tables(parity), *([gap_table(parity, TOP_GAPS)] if parity["map"] else [])],
        phases=list(_PHASES),
        timestamp=timestamp,
        signs=_SIGNS,
        layer_rows=layer_rows,
        facts=scenario_facts,
        listed=_listed,
    )


@cache
def _template() -> "Template":
    from jinja2 import Environment, StrictUndefined

    environment = Environment(
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        optimized=False,
        finalize=_inert,
    )
    return environment.from_string(
        Path(__file__).with_name("report.html").read_text(encoding="utf-8")
    )


def _inert(value: object) -> object:
    """Markup, which only our own macros make, is a subclass and passes."""
    return plain(value) if type(value) is str and not value.isprintable() else value


def _tallies(run: RunResult) -> Iterator[Json]:
    for tier_label, tier in {each.tier_label: each.tier for each in run.scenarios.values()}.items():
        scenarios = [each for each in run.scenarios.values() if each.tier_label == tier_label]
        verdicts = [scenario.verdict for scenario in scenarios]
        yield {
            "tier": tier_label,
            "meaning": TIER_MEANINGS[tier],
            "scenarios": {verdict: verdicts.count(verdict) for verdict in Verdict},
            "checks": count_checks([step for each in scenarios for step in each.checks]),
        }


def _listed(scenario: ScenarioResult) -> list[StepResult]:
    return [s for s in scenario.steps.values() if s.kind is not Kind.REQUIREMENT or s.reported]


def _grids(run: RunResult) -> Iterator[Grid]:
    """An ID's first part is its column, which is the base or the host."""
    by_pack: dict[str, list[ScenarioResult]] = {}
    for scenario in run.scenarios.values():
        by_pack.setdefault(scenario.plan["pack"], []).append(scenario)
    for pack, scenarios in by_pack.items():
        names = (scenario.id.partition("__") for scenario in scenarios)
        places = [(column, row) for column, _, row in names]
        if len(dict(places)) > _MOST_COLUMNS or not all(row for _, row in places):
            places = [("result", scenario.id) for scenario in scenarios]
        rows: dict[str, dict[str, ScenarioResult]] = {}
        for (column, row), scenario in zip(places, scenarios, strict=True):
            rows.setdefault(row, {})[column] = scenario
        yield Grid(pack, list(dict(places)), rows)


def _timeline(run: RunResult) -> Iterator[tuple[ScenarioResult, list[Span]]]:
    """Each scenario begins at the left, or in a long run its phases would be slivers."""
    wholes = [(s, _extent(list(s.steps.values())) or (0, 0)) for s in run.scenarios.values()]
    scale = 100 / max([0.001, *(end - begin for _, (begin, end) in wholes)])
    for scenario, (begin, _) in wholes:
        spans: list[Span] = []
        for phase, stages in _PHASES.items():
            own = [step for step in scenario.counted_steps if step.stage in stages]
            if extent := _extent(own):
                first, last = extent
                left, width = (round(time * scale, 2) for time in (first - begin, last - first))
                verdict = Verdict.of(step.verdict for step in own)
                spans.append(Span(phase, verdict, last - first, left, width))
        yield scenario, spans


def _extent(steps: Sequence[StepResult]) -> tuple[float, float] | None:
    times = [time for s in steps if s.started for time in (s.started, s.finished or s.started)]
    return (min(times), max(times)) if times else None
