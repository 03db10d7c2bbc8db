"""`seatrial triage`"""

import shlex
import shutil
from collections.abc import Iterator
from typing import Any

import click

from ....engine.frontend.commands.triage import triage
from ....engine.history.triage import Status, Triage
from ....engine.redaction.escaping import one_line
from ....engine.reports.triage import (
    TriageRow,
    triage_document,
    triage_heading,
    triage_markdown,
    triage_notes,
    triage_rows,
)
from ...output.github import append_summary
from ...output.indexing import IndexProgress
from ...output.terminal import Terminal
from .. import options

_INDENT = "  "
_MOST_SIGNS = 10
_MOST_RECOVERED = 2


@click.command("triage")
@click.argument("run", required=False)
@options.ignore_known
@click.option("-v", "--verbose", is_flag=True, help="List every check, and cut no line.")
@options.project
@options.as_json
def command(run: str | None, verbose: bool, as_json: bool, **given: Any) -> int:
    """Show which failures are new, ongoing, known or flaky, and what was fixed.

    RUN is an ID or a folder. The default is the newest run. Exits 0 whatever it finds.
    """
    found, terminal = triage(options.make_request(given), run, IndexProgress()), Terminal.stdout()
    if as_json:
        terminal.json(triage_document(found))
    else:
        terminal.say_all(_lines(found, 0 if verbose else shutil.get_terminal_size().columns))
    append_summary(lambda _: triage_markdown(found))
    return 0


def _lines(found: Triage, width: int) -> Iterator[tuple[str, bool, str]]:
    """With a width of 0, nothing is cut or left out."""
    title, counts = triage_heading(found)
    yield from ((title, False, found.run.verdict), (counts, False, ""), ("", False, ""))
    rows = triage_rows(found)
    left_out = len(found.recovered[_MOST_RECOVERED:]) if width else 0
    findings = [*found.groups, *found.fixed, *[None] * len(found.unneeded), *found.recovered]
    for row, finding in list(zip(rows, findings, strict=True))[: len(rows) - left_out]:
        label = row.status.upper()
        yield _cut(f"{label:<7} {row.summary}", width), False, label
        details = list(_details(row, width))
        if finding and not width:
            details += [f"  {f.id} in {f.scenario}" for f in finding.group.failures]
        yield from ((_INDENT + line, False, "") for line in details)
    notes = [f"--verbose shows {left_out} more that recovered."] * bool(left_out)
    if ending := [*notes, *triage_notes(found), *_bisect_advice(found)]:
        yield from ((one_line(line), False, "") for line in ("", *ending))


def _details(row: TriageRow, width: int) -> Iterator[str]:
    room = width and width - len(_INDENT)
    signs = f"{row.signs[-_MOST_SIGNS if width else 0 :]} ".lstrip()
    owner = _cut(f" · {row.owner}", width // 2) if row.owner else ""
    where, excess = row.where, len(signs + row.where + owner) - room
    if room and excess > 0:  # the IDs of scenarios differ most at their ends
        checks, _, place = where.partition(" in ")
        where = f"{checks} in …{place[excess + 1 :]}" if len(place) > excess + 12 else where
    yield signs + _cut(where, room and max(20, room - len(signs + owner))) + owner
    # A run's ID or a link would be of no use if it were cut.
    ending = f"{row.issue} {row.advice}".strip()
    yield from filter(None, [row.history])
    yield from filter(None, [row.issue, row.advice] if 0 < room < len(ending) else [ending])


def _bisect_advice(found: Triage) -> Iterator[str]:
    for finding in found.groups:
        good, bad, failure = (
            finding.trend.last_passed,
            finding.trend.first_failed,
            finding.group.first,
        )
        is_regression = (
            finding.status in (Status.NEW, Status.ONGOING) and not failure.signature.is_outage
        )
        if is_regression and good and "" != good.commit != bad.commit != "":
            words = [bad.scenario.id, "--good", good.commit[:7], "--bad", bad.commit[:7]]
            yield f"Next: seatrial bisect {shlex.join(words)} --repo DIR"
            return


def _cut(text: str, width: int) -> str:
    text = one_line(text)
    return f"{text[: width - 1]}…" if 0 < width < len(text) else text
