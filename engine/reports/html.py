"""`report.html`: one page that needs no other file, no network and no script."""

import os
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache
from html import escape
from pathlib import Path

from ..enums import STAGES_OF, Json, Kind, Stage, Verdict
from ..iterables import group_by
from ..journal.layers import count_checks
from ..journal.reader import file_inside
from ..journal.results import RunResult, ScenarioResult, StepResult
from ..redaction.escaping import plain
from .documents import timestamp
from .layer_table import TIER_MEANINGS, layer_rows
from .parity import parity_summary
from .summary import run_warnings, scenario_facts, worst_first

_MAX_FAILURES = 100
_MAX_COLUMNS = 16
_MAX_EXCERPTS = 500
_FAILURE_BYTES, _OTHER_BYTES, _TOTAL_BYTES = 48_000, 4_000, 2_000_000
_PHASES = {**STAGES_OF, Stage.CLEANUP: (Stage.CLEANUP,)}
_SIGNS = {Verdict.PASS: "✓", Verdict.FAIL: "✗", Verdict.BLOCKED: "⊘", Verdict.NOT_EXECUTED: "○"}


def short_page(heading: str, body: str) -> str:
    """A page of one heading, which is text, and a body, which is HTML."""
    return (
        '<!doctype html>\n<html lang="en"><meta charset="utf-8"><title>seatrial</title>\n'
        f"<h1>{escape(heading)}</h1>\n{body}</html>\n"
    )


def placeholder_page(run: RunResult) -> str:
    """A page that is quick to write, and replaces an older run's page."""
    return short_page(
        f"{run.verdict} (tier {run.tier_label})",
        f"<p>The run {escape(run.id)} is {run.status}. For the full page, run "
        "<code>seatrial report</code> on its folder.</p>",
    )


def report_page(run: RunResult, folder: Path, parity: Json) -> str:
    """The full page, with excerpts of the evidence in the run's folder."""
    scenarios = worst_first(run)
    failures = [(scenario, step) for scenario in scenarios for step in scenario.failures]
    return _renderer()(
        run=run,
        warnings=run_warnings(run),
        tiers=list(_count_by_tier(run)),
        scenarios=scenarios,
        failures=failures[:_MAX_FAILURES],
        detailed={(scenario.id, step.number) for scenario, step in failures[:_MAX_FAILURES]},
        more_failures=len(failures[_MAX_FAILURES:]),
        grids=_grids(run),
        timeline=_timeline(run),
        excerpts=_read_excerpts(scenarios, folder),
        parity=parity_summary(parity),
        phases=_PHASES,
        timestamp=timestamp,
        signs=_SIGNS,
        layer_rows=layer_rows,
        facts=scenario_facts,
        listed_steps=_listed_steps,
    )


@cache
def _renderer() -> Callable[..., str]:
    from jinja2 import Environment, StrictUndefined
    from markupsafe import Markup

    environment = Environment(
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        optimized=False,
        finalize=_replace_control_characters,
    )
    source = Path(__file__).with_name("report.html").read_text(encoding="utf-8")
    badge = Markup('<span class="badge {0}">{1} {0}</span>')
    badges = {verdict: badge.format(verdict, sign) for verdict, sign in _SIGNS.items()}
    return environment.from_string(source, {"badges": badges}).render


def _replace_control_characters(value: object) -> object:
    """The output of the template's macros is `Markup`, a subclass of `str`, and is left alone."""
    return plain(value) if type(value) is str and not value.isprintable() else value


def _count_by_tier(run: RunResult) -> Iterator[Json]:
    for label, scenarios in group_by(run.scenarios.values(), lambda s: s.tier_label).items():
        verdicts = Counter(scenario.verdict for scenario in scenarios)
        yield {
            "label": label,
            "meaning": TIER_MEANINGS[scenarios[0].tier],
            "scenarios": {verdict: verdicts[verdict] for verdict in Verdict},
            "checks": count_checks([step for each in scenarios for step in each.checks]),
        }


def _listed_steps(scenario: ScenarioResult) -> list[StepResult]:
    return [s for s in scenario.steps.values() if s.kind is not Kind.REQUIREMENT or s.reported]


def _grids(run: RunResult) -> Iterator[Json]:
    """A grid for each pack. The first part of a scenario's ID, its base or host, is its column."""
    for pack, scenarios in group_by(run.scenarios.values(), lambda s: s.plan["pack"]).items():
        places = [(column, row) for column, _, row in (s.id.partition("__") for s in scenarios)]
        if len(dict(places)) > _MAX_COLUMNS or not all(row for _, row in places):
            places = [("result", scenario.id) for scenario in scenarios]
        rows: dict[str, dict[str, ScenarioResult]] = {}
        for (column, row), scenario in zip(places, scenarios, strict=True):
            rows.setdefault(row, {})[column] = scenario
        yield {"pack": pack, "columns": list(dict(places)), "rows": rows}


def _timeline(run: RunResult) -> Iterator[tuple[ScenarioResult, list[Json]]]:
    """A bar for each phase, placed in percent of the longest scenario.

    Every scenario starts at the left edge. Otherwise the bars of a long run would be too thin.
    """
    ranges = [(s, _time_range(s.steps.values()) or (0, 0)) for s in run.scenarios.values()]
    scale = 100 / max([0.001, *(end - begin for _, (begin, end) in ranges)])
    for scenario, (begin, _) in ranges:
        bars: list[Json] = []
        for phase, stages in _PHASES.items():
            steps = [step for step in scenario.counted_steps if step.stage in stages]
            if times := _time_range(steps):
                start, seconds = times[0] - begin, times[1] - times[0]
                place = {"left": round(start * scale, 2), "width": round(seconds * scale, 2)}
                verdict = Verdict.of(step.verdict for step in steps)
                bars.append({"phase": phase, "verdict": verdict, "seconds": seconds, **place})
        yield scenario, bars


def _time_range(steps: Iterable[StepResult]) -> tuple[float, float] | None:
    times = [time for s in steps if s.started for time in (s.started, s.finished or s.started)]
    return (min(times), max(times)) if times else None


def _read_excerpts(scenarios: Sequence[ScenarioResult], folder: Path) -> dict[str, str]:
    """Evidence by path, as much as fits. The evidence of failures is read first."""
    failed = [scenario for scenario in scenarios if scenario.failures]
    first = [step for scenario in failed for step in scenario.failures]
    first += [s for each in failed for s in each.steps.values() if s.kind is Kind.COLLECTOR]
    limits = {path: _FAILURE_BYTES for step in first for path in step.evidence}
    for step in (step for scenario in scenarios for step in scenario.steps.values()):
        for path in (*step.evidence, *step.writing):
            limits.setdefault(path, _OTHER_BYTES)
    excerpts: dict[str, str] = {}
    room, real_folder = _TOTAL_BYTES, os.path.realpath(folder)
    for path, limit in limits.items():
        if room < _OTHER_BYTES or len(excerpts) == _MAX_EXCERPTS:
            break
        if file := file_inside(real_folder, path):
            excerpts[path] = _read_ends(file, min(limit, room))
            room -= len(excerpts[path].encode())
    return excerpts


def _read_ends(file: Path, limit: int) -> str:
    """The start of a file, which has the command, and its end, which has the error."""
    try:
        with file.open("rb") as opened:
            size = os.fstat(opened.fileno()).st_size
            if size <= limit:
                return opened.read(limit).decode(errors="replace")
            head = opened.read(limit // 4)
            opened.seek(size - (limit - len(head)))
            tail = opened.read(limit - len(head))
    except OSError as error:
        return f"This file cannot be read: {error.strerror}."
    cut = f"\n[{size - limit:,} bytes are left out here. The file has them.]\n"
    return head.decode(errors="ignore") + cut + tail.decode(errors="ignore")
