"""`seatrial ci`"""

import json
from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import click

from ....engine.authoring.plan import Plan, ScenarioPlan
from ....engine.errors import UsageError, suggest
from ....engine.frontend import Request
from ....engine.planning.ci_matrix import ci_matrix, why_no_job
from ...output.github import append_summary
from ...output.terminal import Terminal, warn
from .. import options
from . import ci_observe


@click.group("ci")
def command() -> None:
    """Split scenarios into GitHub Actions jobs, or record a workflow run's attempts."""


command.add_command(ci_observe.command)


@command.command("matrix")
@options.selection
@options.target
@options.planning
@options.timings
@options.list_option(
    "--runner",
    "runners",
    metavar="NEED=LABELS",
    help="The labels of your runner for a need, as in nvidia-gpu=a100,linux.",
)
@click.option(
    "--jobs",
    "most",
    type=click.IntRange(min=1),
    metavar="N",
    help="The most jobs for each kind of runner.  [one per scenario]",
)
@options.list_option("--without", metavar="NEED", help="Leave out the scenarios with this need.")
@click.option(
    "--plan",
    "plan_file",
    type=click.Path(dir_okay=False, path_type=Path),
    metavar="FILE",
    help="Also write the plan of these jobs to a new file, for merge --expect.",
)
@click.option("--json", is_flag=True, hidden=True, expose_value=False)
def matrix(
    runners: tuple[str, ...],
    most: int | None,
    without: tuple[str, ...],
    plan_file: Path | None,
    **given: Any,
) -> None:
    """Print a matrix as JSON: each job's name, runner, needs, secrets and scenarios.

    A scenario that no job could run, such as a checklist, is left out and named on stderr.
    """
    request = options.make_request(given)
    bases = filter(None, (entry.base for entry in request.catalog.entries))
    aliases = {k: v for base in bases for k, v in base.value_aliases.items() if v in base.runner}
    kept = _runnable(request, [aliases.get(need, need) for need in without])
    needs = sorted({need for scenario in kept for need in scenario.runner})
    labels, rehearsal = _labels(runners, needs, aliases), request.target.rehearsal
    jobs = ci_matrix(kept, rehearsal=rehearsal, labels=labels, jobs=most, seconds=request.seconds)
    if plan_file:
        _write_plan(plan_file, Plan(tuple(kept)))
    Terminal.stdout().json(jobs)


@command.command("needs")
@options.selection
@options.target
@options.planning
def needs(**given: Any) -> None:
    """Print the scenarios that one job can run, and what they need, as lines of NAME=WORDS.

    A scenario that no job could run, such as a checklist, is left out and named on stderr.
    """
    request = options.make_request(given)
    kept = _runnable(request, ())
    needed = set[str]() if request.target.rehearsal else {n for s in kept for n in s.runner}
    Terminal.stdout().verbatim(f"scenarios={' '.join(scenario.id for scenario in kept)}")
    Terminal.stdout().verbatim(f"needs={' '.join(sorted(needed))}")


def _runnable(request: Request, without: Sequence[str]) -> list[ScenarioPlan]:
    entries = {entry.id: entry for entry in request.catalog.entries}
    known = {need for entry in entries.values() if entry.base for need in entry.base.runner}
    for need in set(without) - known:
        raise UsageError(f"--without: no scenario needs {need!r}. {suggest(need, sorted(known))}")
    rehearsal = request.target.rehearsal
    selected = request.plan(all_by_default=True).scenarios
    reasons = {s.id: why_no_job(entries[s.id], s, rehearsal, without) for s in selected}
    _report_left_out(reasons)
    if not (kept := [scenario for scenario in selected if not reasons[scenario.id]]):
        raise UsageError("None of the selected scenarios can run in a job.")
    return kept


def _report_left_out(reasons: Mapping[str, str]) -> None:
    groups: defaultdict[str, list[str]] = defaultdict(list)
    for id, reason in reasons.items():
        if reason:
            groups[f"Left out, because {reason}:"].append(id)
    for heading, ids in groups.items():
        Terminal.stderr().say(f"{heading} {', '.join(ids)}")
    if groups:
        parts = [f"{heading}\n\n```\n{' '.join(ids)}\n```\n" for heading, ids in groups.items()]
        append_summary(lambda _: "\n".join(parts))


def _write_plan(path: Path, plan: Plan) -> None:
    try:
        with path.open("x", encoding="utf-8") as file:
            json.dump(plan.document(), file, indent=2)
    except OSError as error:
        raise UsageError(f"--plan: cannot create {path}: {error.strerror}.") from None


def _labels(
    runners: Sequence[str], needs: Sequence[str], aliases: Mapping[str, str]
) -> dict[str, list[str]]:
    labels: dict[str, list[str]] = {}
    for text in runners:
        need, _, words = text.partition("=")
        need = need.strip().casefold()
        need = need if need in needs else aliases.get(need, need)
        labels[need] = [word.strip() for word in words.split(",") if word.strip()]
        if not labels[need]:
            raise UsageError(f"--runner takes NEED=LABELS, such as nvidia-gpu=a100, not {text!r}.")
        if need not in needs:
            warn(f"no selected scenario needs {need!r}. {suggest(need, needs)}")
    return labels
