"""`seatrial ci`"""

from collections.abc import Sequence
from typing import Any

import click

from ...engine.ci_matrix import ci_matrix
from ...engine.errors import UsageError, suggest
from ..terminal import Terminal
from . import options


@click.group("ci")
def command() -> None:
    """Lay scenarios out as GitHub Actions jobs."""


@command.command("matrix")
@options.selection
@options.target
@options.planning
@options.timings
@click.option(
    "--runner",
    "runners",
    metavar="NEED=LABELS",
    multiple=True,
    help="Your runner for a need, such as nvidia-gpu=self-hosted,a100.",
)
@click.option(
    "--jobs",
    "most",
    type=click.IntRange(min=1),
    metavar="N",
    help="The most jobs for each kind of runner.  [one a scenario]",
)
@click.option("--json", is_flag=True, hidden=True, expose_value=False)
def matrix(runners: tuple[str, ...], most: int | None, **given: Any) -> None:
    """Print a matrix as JSON: each job's name, runner, needs, secrets and scenarios.

    Checklists get no job, since nobody would answer them.
    """
    request = options.make_request(given)
    scenarios = request.plan(all_by_default=True).scenarios
    automated = [s for s in scenarios if not any(planned.step.manual for planned in s.steps)]
    if not automated:
        raise UsageError("Only checklists are selected, and those need a tester.")
    labels = _labels(runners, sorted({need for s in automated for need in s.runner}))
    rehearsal = request.target.rehearsal
    Terminal.stdout().json(
        ci_matrix(automated, rehearsal=rehearsal, labels=labels, jobs=most, seconds=request.seconds)
    )


def _labels(runners: Sequence[str], needs: Sequence[str]) -> dict[str, list[str]]:
    labels: dict[str, list[str]] = {}
    for text in runners:
        need, _, words = text.partition("=")
        need = need.strip().casefold()
        labels[need] = [word.strip() for word in words.split(",") if word.strip()]
        if not labels[need]:
            raise UsageError(f"--runner takes NEED=LABELS, such as nvidia-gpu=a100, not {text!r}.")
        if need not in needs:
            warning = f"Warning: no selected scenario needs {need!r}. {suggest(need, needs)}"
            Terminal.stderr().say(warning)
    return labels
