"""`seatrial bisect`"""

from pathlib import Path
from typing import Any

import click

from ....engine.enums import Json
from ....engine.frontend import Cancellation
from ....engine.frontend.commands.bisect import DEFAULT_SETTING, Bisection, BisectOptions, bisect
from ....engine.journal.exit_code import Exit
from ....engine.redaction.escaping import one_line
from ....engine.reports.documents import SCHEMA_VERSION
from ....engine.reports.tables import list_briefly
from ...output.terminal import Terminal
from .. import options


@click.command("bisect")
@options.selection
@options.file_option("--repo", metavar="DIR", default=".", help="The product's repository.  [.]")
@click.option("--good", metavar="REV", required=True, help="A commit at which the check passes.")
@click.option(
    "--bad", metavar="REV", default="HEAD", help="A later commit at which it fails.  [HEAD]"
)
@click.option(
    "--checkout-setting",
    metavar="KEY",
    default=DEFAULT_SETTING,
    help=f"The setting that gets each commit's folder.  [{DEFAULT_SETTING}]",
)
@options.target
@options.planning
@options.out
@options.as_json
def command(
    repo: Path, good: str, bad: str, checkout_setting: str, as_json: bool, **given: Any
) -> int:
    """Find the commit at which a check began to fail. The repository itself is left alone.

    With --repeat N, a commit is good only if the check passes N times. Exits 0 if it finds the
    commit, and 3 if commits that cannot be judged leave several.

    Each commit is checked out in a temporary clone, without submodules, and the target must be this
    machine. The runs are kept in `OUT/bisect`. The JSON has `first_bad_commit`, `candidates` and
    `tested`.
    """
    attempts = given.pop("repeat", None) or 1
    search = BisectOptions(
        repo=repo, good=good, bad=bad, checkout_setting=checkout_setting, attempts=attempts
    )
    request, terminal = options.make_request(given), Terminal.for_messages(as_json)
    with (stop := Cancellation()).on_signals():
        found = bisect(request, search, stop, lambda line: terminal.say(one_line(line)))
    if stop.status:
        terminal.say(f"The search was {stop.status}.")
    else:
        _show(found, terminal)
    if as_json:
        Terminal.stdout().json(_document(found))
    if stop.status:
        return Exit.of(stop.status)
    return Exit.PASSED if found.first_bad_commit else Exit.INCOMPLETE


def _show(found: Bisection, terminal: Terminal) -> None:
    assert found.failure is not None
    commits = [one_line(f"{commit} {subject}") for commit, subject in found.suspects.items()]
    terminal.say()
    if found.first_bad_commit:
        terminal.say(f"First bad commit: {commits[0]}", bold=True)
    else:
        terminal.say("Some commits could not be judged. The first bad commit is one of these:")
        terminal.say_all((f"  {line}", False, "") for line in commits)
    terminal.field("check", f"{found.failure.id} in {found.failure.scenario}")
    terminal.field("failure", found.failure.signature.summary)
    terminal.field("runs", str(found.tested[0].folder.parent))
    if others := list_briefly(failure.id for failure in found.others):
        terminal.say(f"These fail for another reason: {others}. Search for one with --check.")


def _document(found: Bisection) -> Json:
    failure = found.failure
    return {
        "schema_version": SCHEMA_VERSION,
        "first_bad_commit": found.first_bad_commit,
        "candidates": list(found.suspects),
        "check": failure and {"scenario": failure.scenario, "id": failure.id},
        "summary": failure and failure.signature.summary,
        "tested": [
            {
                "commit": each.commit,
                "result": each.judgement,
                "reason": each.why,
                "run": str(each.folder),
            }
            for each in found.tested
        ],
    }
