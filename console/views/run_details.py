"""The details of a scenario or a step of a run: why it ended as it did, and its evidence."""

import os
from collections.abc import Iterator
from pathlib import Path

from ...engine.enums import Cause, Kind, Layer, Verdict
from ...engine.journal.evidence_search import matching_lines
from ...engine.journal.reader import JournalReader
from ...engine.journal.results import ScenarioResult, StepResult
from ...engine.outcome import Outcome
from ...engine.redaction.escaping import plain
from ...engine.reports.layer_table import layer_rows
from ...engine.reports.summary import describe_build
from ...engine.reports.triage import TriageRow
from . import labels
from .history import status_badge, strip_of
from .run import is_pooled
from .text import BLANK, Block, Line, SideBySide, heading, labelled, line, paragraph, prose

LIVE_BYTES = 2**15
MOST_BYTES = 2**22
MOST_LINES = 20_000
"""Limits on how much of an evidence file is shown, while it is written and afterwards."""

_MOST_MATCHES = 200
_SHORT_ERROR = 2
"""The lines of a command's error that may come before the cause."""
_CAUSES = {
    Cause.PRODUCT: "the product",
    Cause.EXTERNAL: "an outside service",
    Cause.TRANSPORT: "the connection to the target",
    Cause.HARNESS: "the test itself",
}
_DIFF_ROLES = {"-": Verdict.PASS, "+": Verdict.FAIL, "@": "accent"}
_LAYERS = {
    Layer.BASE: "base environment",
    Layer.ONBOARDING: "onboarding",
    Layer.NEGATIVE: "onboarding",
    Layer.STATE: "expected state",
    Layer.SUITE: "suites",
    Layer.CLEANUP: "cleanup",
}


def layer_table(scenario: ScenarioResult, in_progress: bool) -> Iterator[Line]:
    """A scenario's verdict in each layer."""
    waiting = in_progress and scenario.finished is None
    for row in layer_rows(scenario):
        pending = waiting and row.verdict is Verdict.NOT_EXECUTED
        text, role = labels.badge(row.verdict) if row.verdict and not pending else ("-", "muted")
        notes = "" if pending else row.notes, "muted"
        yield line(row.title.ljust(17), (text.ljust(15), role), row.checks.ljust(6), notes, hang=38)


def scenario_details(scenario: ScenarioResult, reader: JournalReader) -> Iterator[Block]:
    """Why a scenario was blocked, its layer table, and what was tested."""
    yield heading(scenario.id)
    for step in scenario.blockers:
        yield from labelled("blocked", step.outcome.message, Verdict.BLOCKED)
        yield from labelled("remedy", step.outcome.remedy)
    yield from (*layer_table(scenario, reader.in_progress), BLANK)
    for note in scenario.notes:
        yield from labelled("note", note)
    yield from labelled("target", scenario.target if is_pooled(reader.result) else "")
    yield from labelled("build", describe_build(scenario))
    yield from labelled("shell", scenario.kept and f"seatrial shell {scenario.kept} {scenario.id}")
    yield from labelled("rerun", scenario.rerun)
    yield from labelled("reports", str(reader.folder))


def step_details(
    step: StepResult, reader: JournalReader, triaged: TriageRow | None, query: str
) -> Iterator[Block]:
    """The cause comes first, so that a small pane shows it. `query` is being searched for."""
    outcome, is_unfinished = step.outcome, reader.in_progress and step.finished is None
    state = labels.badge(step.verdict)
    if is_unfinished:
        state = labels.IN_PROGRESS if step.started else ("not started", "muted")
    elif step.kind is Kind.COLLECTOR:
        state = "collected", "muted"
    yield line(state, " ", (step.id, "title"), hang=2)
    if not (is_unfinished or outcome.passed):
        yield from paragraph(outcome.message, "strong")
    yield from _difference(outcome)
    error = labelled("error", step.last_error, Verdict.FAIL)
    yield from error if len(error) <= _SHORT_ERROR else ()
    yield from labelled("remedy", outcome.remedy)
    if outcome.cause:
        cause = f"{_CAUSES[outcome.cause]}, in the {_LAYERS[step.layer]} layer"
        source = outcome.source and f" ({outcome.source.rpartition('/')[2]})"
        yield line(("cause".ljust(10), "muted"), cause, (source, "muted"), hang=10)
    if triaged:
        history = status_badge(triaged.status), " ", *strip_of(triaged), " ", triaged.history
        yield line(("history".ljust(10), "muted"), *history, hang=10)
        yield from labelled("issue", triaged.issue)
    if step.description:
        label = "asserts" if step.kind is Kind.CHECK else "does"
        yield line((label.ljust(10), "muted"), *prose(step.description), hang=10)
    yield from labelled("owner", step.owner)
    yield from error if len(error) > _SHORT_ERROR else ()
    yield from _attempts(step)
    yield from evidence_view(step, reader, LIVE_BYTES if is_unfinished else MOST_BYTES, query)


def evidence_view(
    step: StepResult, reader: JournalReader, limit: int = LIVE_BYTES, query: str = ""
) -> Iterator[Line]:
    """The last `limit` bytes of each of a step's files."""
    for file in evidence_files(step, reader):
        yield from (BLANK, line(("Evidence ", "strong"), (file.name, "muted")))
        yield from _evidence(file, limit, query)


def evidence_files(step: StepResult, reader: JournalReader) -> list[Path]:
    """The files that a step has written, or is writing."""
    return list(filter(None, map(reader.evidence_file, (*step.evidence, *step.writing))))


def _difference(outcome: Outcome) -> Iterator[Block]:
    if outcome.diff:
        yield from _diff(plain(outcome.diff).expandtabs().split("\n"))
    elif outcome.expected or outcome.observed:
        role = Verdict.FAIL if outcome.cause is not Cause.HARNESS else ""
        yield SideBySide(
            [line(("Expected", "muted")), *paragraph(outcome.expected, Verdict.PASS)],
            [line(("Observed", "muted")), *paragraph(outcome.observed, role)],
        )


def _diff(rows: list[str]) -> Iterator[Line]:
    if rows[0].startswith("--- "):
        yield line(("- expected", Verdict.PASS), "  ", ("+ observed", Verdict.FAIL))
        yield from (Line([(row, _DIFF_ROLES.get(row[:1], "muted"))], 2) for row in rows[2:])
        return
    for row in rows:
        path, _, change = row.partition(": ")
        if len(sides := change.split(" -> ")) != 2:  # a value may hold the arrow too
            yield line(row, hang=2)
            continue
        yield from labelled("expected", f"{path}: {sides[0]}", Verdict.PASS)
        yield from labelled("observed", f"{path}: {sides[1]}", Verdict.FAIL)


def _attempts(step: StepResult) -> Iterator[Line]:
    for answer in step.answers:
        given = f"{answer.outcome.verdict} by {answer.tester}, {labels.format_time(answer.time)}"
        yield from labelled("answer" if answer is step.answers[-1] else "earlier", given)
    for record in step.retries:
        tries = [item.get("failureClass", "passed") for item in record["attempts"]]
        if tries != ["passed"]:
            summary = f"{record['operation']} {record['outcome']}: {', '.join(tries)}"
            yield from labelled("retry", summary)


def _evidence(file: Path, limit: int, query: str) -> Iterator[Line]:
    try:
        with file.open("rb") as opened:
            skipped = opened.seek(max(0, opened.seek(0, os.SEEK_END) - limit))
            lines = opened.read(limit).rsplit(b"\n", MOST_LINES + 2)
    except OSError as error:
        yield line((f"Cannot read this file: {error.strerror}.", Verdict.FAIL))
        return
    text = b"\n".join(lines[-MOST_LINES - 2 :]).decode(errors="replace")
    # Counted again, since a carriage return also ends a line.
    rows = plain(text).expandtabs().removesuffix("\n").rsplit("\n", MOST_LINES)
    if skipped or len(rows) > MOST_LINES:
        rows = rows[1:] or rows
        for number, found in matching_lines(file, query, _MOST_MATCHES) if query else ():
            yield line((f"line {number}: ", "muted"), found, hang=4)
        yield line((f"Only the end is shown. All of it is in {file}", Verdict.BLOCKED))
    yield from (Line([(row, _role_of(row))], 4) for row in rows)


def _role_of(row: str) -> str:
    if row.startswith("$ "):
        return "accent"
    return "muted" if row.startswith(("ok: ", "held: ")) else ""  # older runs wrote "held:"
