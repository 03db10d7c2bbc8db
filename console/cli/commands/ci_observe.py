"""`seatrial ci observe`"""

import json
import os
import re
from contextlib import closing
from pathlib import Path

import click

from ....engine.authoring.retry import RetryOutcome
from ....engine.enums import Json
from ....engine.errors import UsageError
from ....engine.files.atomic import STDOUT
from ....engine.reports.tables import Cell, Table, list_briefly
from ...output.files import require_earlier_output, write_file
from ...output.github import append_summary
from ...output.terminal import Terminal
from .. import options

_EARLIER_RECORD = r'\{\s*"schemaVersion": \d+,\s*"sourceRunId": '


@click.command("observe")
@click.argument("run_id", metavar="RUN_ID", type=click.IntRange(min=1))
@click.option(
    "--repository",
    metavar="OWNER/NAME",
    envvar="GITHUB_REPOSITORY",
    required=True,
    help="The repository of the run.  [$GITHUB_REPOSITORY]",
)
@click.option(
    "--attempt",
    type=click.IntRange(min=1),
    metavar="N",
    help="The last attempt to record.  [the newest]",
)
@click.option(
    "-o", "--output", type=options.UserPath(), metavar="FILE", help="Also write the JSON to a file."
)
@options.as_json
def command(
    run_id: int, repository: str, attempt: int | None, output: Path | None, as_json: bool
) -> None:
    """Record each attempt of a completed workflow run on GitHub. Nothing is run again.

    The outcome is passed-first-attempt, passed-after-retry, failed-no-retry or ignored, and the
    command exits 0 for all four. A run is ignored if it neither passed nor failed, or if its branch
    has a newer push. It exits 2 if the run is unfinished, or if GitHub cannot be read.

    It reads GITHUB_API_URL, and GH_TOKEN or GITHUB_TOKEN. An attempt can have 5,000 jobs.
    """
    if output == STDOUT:
        output, as_json = None, True
    if output:
        require_earlier_output(output, _EARLIER_RECORD, "an earlier record of a workflow run")
    record = _fetch(repository.strip(), run_id, attempt)
    if output:
        write_file(output, f"{json.dumps(record, indent=2)}\n")
    table, terminal = _table(record), Terminal.for_messages(as_json)
    if as_json:
        Terminal.stdout().json(record)
    else:
        terminal.tables([table])
    append_summary(lambda _: f"{table.markdown()}\n")
    if os.environ.get("GITHUB_ACTIONS") == "true":
        is_clean = record["action"] == RetryOutcome.PASSED_FIRST_ATTEMPT
        terminal.annotate("notice" if is_clean else "warning", table.title, record["reason"])


def _fetch(repository: str, run_id: int, attempt: int | None) -> Json:
    from ....clients.github import PUBLIC_API, GitHubError, WorkflowClient
    from ....engine.history.workflow_runs import observe_run

    if not re.fullmatch(r"\w[\w.-]*/(?!\.+$)[\w.-]+", repository, re.ASCII):
        raise UsageError("--repository takes OWNER/NAME, such as NVIDIA/NemoClaw.")
    token = (os.environ.get("GH_TOKEN") or os.environ.get("GITHUB_TOKEN") or "").strip()
    if not re.fullmatch(r"[!-~]*", token):
        raise UsageError("The GitHub token must be one word of ASCII characters.")
    api = os.environ.get("GITHUB_API_URL") or PUBLIC_API
    try:
        with closing(WorkflowClient(api, repository, token)) as github:
            return observe_run(github, run_id, attempt)
    except GitHubError as error:
        raise UsageError(str(error)) from None


def _table(record: Json) -> Table:
    headings = ["Attempt", "Conclusion", "Commit", "Jobs", "Runner minutes", "Failed jobs"]
    rows: list[list[Cell]] = [
        [
            each["attempt"],
            str(each["conclusion"]),
            each["sourceSha"][:12],
            each["nonSkippedJobs"],
            f"{each['runnerMinutes']:.2f}",
            list_briefly(each["failedJobs"], 10) or "none",
        ]
        for each in record["attempts"]
    ]
    title = f"Workflow run {record['sourceRunId']}: {record['action']}"
    return Table(title, headings, rows, [record["reason"], record["sourceUrl"]])
