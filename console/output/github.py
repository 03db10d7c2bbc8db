"""The step summary and the annotations of a GitHub Actions job."""

import os
import re
from collections.abc import Callable, Iterator
from pathlib import Path

from ...engine.history.groups import FailureGroup, failure_groups, step_of
from ...engine.journal.results import RunResult
from ...engine.journal.writer import shorten
from ...engine.reports.summary import SIZE_LIMIT, failure_fields, summary_markdown, worst_first
from ...engine.reports.tables import list_briefly
from ...engine.reports.writer import stored_parity
from .terminal import Terminal, warn

MOST_ANNOTATIONS = 10
"""GitHub shows only this many of each level for one step."""
_GITHUB_LIMIT = 2**20
_TOO_LONG = "\n\nThe rest did not fit into a step's summary. See the run's reports.\n"


def report_to_github(run: RunResult, folder: Path, log: Terminal) -> None:
    """Annotate the job and add the run's summary. Outside GitHub Actions, do nothing."""
    if os.environ.get("GITHUB_ACTIONS") == "true":
        groups = failure_groups(run)
        levels: dict[str, list[tuple[str, ...]]] = {
            "error": [_failure(run, group) for group in groups if not group.known],
            "warning": list(_warnings(run)),
            "notice": [_failure(run, group) for group in groups if group.known],
        }
        for level, found in levels.items():
            if len(found) > MOST_ANNOTATIONS:
                rest = len(found) - MOST_ANNOTATIONS + 1
                found[MOST_ANNOTATIONS - 1 :] = [("seatrial", f"{rest} more are in the summary.")]
            for title, message, *source in found:
                log.annotate(level, title, shorten(message, 2000), *source)
    append_summary(lambda room: summary_markdown(run, stored_parity(folder), room) + _artifacts())


def append_summary(markdown: Callable[[int], str]) -> None:
    """Add to the step summary. `markdown` is given the number of bytes that are left."""
    if not (path := os.environ.get("GITHUB_STEP_SUMMARY")):
        return
    try:
        with Path(path).open("ab") as file:
            used = file.tell()
            text = (b"\n" if used else b"") + markdown(max(1, SIZE_LIMIT - used)).encode()
            room = _GITHUB_LIMIT - used - len(_TOO_LONG)
            if len(text) > room:
                # A code block is left out whole, so that its text cannot become Markdown.
                whole = text[: max(0, room)].rpartition(b"\n")[0].partition(b"\n```")[0]
                text = whole + _TOO_LONG.encode() if room >= 0 else b""
            file.write(text)
    except OSError as error:
        warn(f"cannot append to GITHUB_STEP_SUMMARY ({path}): {error.strerror}.")


def _artifacts() -> str:
    server, repository, run = (
        os.environ.get(f"GITHUB_{name}", "") for name in ("SERVER_URL", "REPOSITORY", "RUN_ID")
    )
    url = f"{server}/{repository}/actions/runs/{run}"
    if not re.fullmatch(r"https://[\w.:/-]+/\d+", url):
        return ""
    return f"\nEvidence and `report.html` are among [this run's artifacts]({url}#artifacts).\n"


def _failure(run: RunResult, group: FailureGroup) -> tuple[str, str, str]:
    """The title, the message and the source line of a group's annotation."""
    scenario, step = run.scenarios[group.first.scenario], step_of(run, group.first)
    outcome, others = step.outcome, [each.id for each in group.failures[1:]]
    lines = [
        group.summary,
        f"known failure: {group.known.issue}" if group.known else "",
        f"{scenario.id} [{scenario.tier_label}], layer {step.layer}, cause {outcome.cause}",
        "" if outcome.message == group.summary else outcome.message,
        *(f"{label}: {text}" for label, text in failure_fields(step)),
        f"{group.extent}. The others: {list_briefly(others)}" if others else "",
        group.owner and f"owner: {group.owner}",
    ]
    title = f"FAIL {step.id}{f' and {len(others)} more' if others else ''}"
    return title, "\n".join(line for line in lines if line), _in_repository(outcome.source)


def _in_repository(source: str) -> str:
    """GitHub marks a line only if its path is given from the top of the checkout."""
    path = Path(source).absolute()
    top = Path(os.environ.get("GITHUB_WORKSPACE") or Path.cwd())
    is_inside = source and not source.startswith(("~", "..")) and path.is_relative_to(top)
    return str(path.relative_to(top)) if is_inside else ""


def _warnings(run: RunResult) -> Iterator[tuple[str, str]]:
    for scenario in worst_first(run):
        name = f"{scenario.id} [{scenario.tier_label}]"
        for step in scenario.blockers[:1]:
            yield f"BLOCKED {step.id}", f"{name}: {step.outcome.message} {step.outcome.remedy}"
        for first in scenario.failed_before[:1]:
            yield f"Rerun of {scenario.id}", f"{first.id} failed in {first.run_id}: {first.message}"
        for step in scenario.steps.values():
            if step.passed_on_retry:
                yield f"{step.id} passed on retry", f"{name}: it passed only after a retry."
