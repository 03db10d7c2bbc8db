"""`report.html`: one page that needs no other file, no network and no script.

It has the failures by cause, the matrix, a timeline and every step. It includes up to 2 MB of
evidence: 48 kB from each file of a failure, and 4 kB from each other file.
"""

import os
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from html import escape
from pathlib import Path

from ..enums import Json, Kind, Verdict
from ..history.groups import failure_groups, step_of
from ..iterables import group_by
from ..journal.layers import count_checks
from ..journal.reader import file_inside
from ..journal.results import RunResult, ScenarioResult, StepResult
from ..redaction.escaping import CODE_SPAN, plain
from .documents import timestamp
from .issue import replay_command
from .layer_table import TIER_MEANINGS, layer_rows
from .pair_grid import LEGEND, pair_grids
from .parity import parity_summary
from .summary import run_warnings, scenario_facts, worst_first
from .tables import list_briefly
from .timeline import PHASES, timeline
from .triage import SIGNS

_MAX_GROUPS = 100
_MAX_COLUMNS = 16
_MAX_EXCERPTS = 500
_FAILURE_BYTES, _OTHER_BYTES, _TOTAL_BYTES = 48_000, 4_000, 2_000_000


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
    groups, excerpts = failure_groups(run), _read_excerpts(scenarios, folder)
    return _renderer()(
        run=run,
        warnings=run_warnings(run),
        tiers=list(_count_by_tier(run)),
        scenarios=scenarios,
        product=describe_product(run),
        groups=groups[:_MAX_GROUPS],
        detailed={(group.first.scenario, group.first.number) for group in groups[:_MAX_GROUPS]},
        more_groups=len(groups[_MAX_GROUPS:]),
        step_of=step_of,
        replay_command=replay_command,
        grids=_grids(run),
        timeline=timeline(scenarios, excerpts),
        excerpts=excerpts,
        parity=parity_summary(parity),
        phases=PHASES,
        timestamp=timestamp,
        signs=SIGNS,
        layer_rows=layer_rows,
        pair_grids=pair_grids,
        pair_legend=LEGEND,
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
    badges = {verdict: badge.format(verdict, sign) for verdict, sign in SIGNS.items()}

    def with_code(text: str) -> Markup:
        parts = enumerate(CODE_SPAN.split(plain(text)))
        return Markup().join(Markup("<code>{}</code>").format(p) if n % 2 else p for n, p in parts)

    return environment.from_string(source, {"badges": badges, "code": with_code}).render


def describe_product(run: RunResult) -> str:
    """The packs that were tested, with the version and commit that they recorded."""
    names: list[str] = []
    for pack, scenarios in group_by(run.scenarios.values(), lambda s: s.plan["pack"]).items():
        versions, commits = (
            [str(s.build[key]) for s in scenarios for key in keys if s.build.get(key)]
            for keys in ((pack, "version"), ("commit",))
        )
        commits = commits or [run.origin.get("commit", "")]
        at = list_briefly((commit[:7] for commit in commits), 2)
        names.append(" ".join(filter(None, [pack, list_briefly(versions, 2), at and f"at {at}"])))
    return ", ".join(names)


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
