"""`triage` and `history CHECK`: finds the run and the known failures that the user means."""

import os
import re

from ....clients.targets import user_path
from ...enums import Cause
from ...errors import UsageError
from ...history.groups import FailureGroup
from ...history.index import Progress, RunIndex
from ...history.runs import find_run
from ...history.series import check_histories, recent_results
from ...history.summaries import RunSummary, summarise
from ...history.triage import Triage, triage_run
from ...journal.known_failures import KnownFailure
from ...journal.reader import read_run
from ...outcome import Outcome
from ...reports.folders import was_refused
from ..request import Request
from ..settings import PROJECT_FILE, add_known_failure

__all__ = [
    "RunIndex",
    "add_known_failure",
    "check_histories",
    "entries_for",
    "recent_results",
    "triage",
    "triage_indexed",
]


def triage(request: Request, name: str | None = None, progress: Progress | None = None) -> Triage:
    """Triage a run, given by its ID or folder, or else the newest one that has ended.

    It is compared with the runs beside it, or with those of the output folder if it stands alone.
    """
    out = request.out_folder
    folder = None if name is None else find_run(name, user_path(name), out).resolve()
    if folder and folder.parent.name == "runs":
        out = folder.parent.parent
    index = RunIndex.read(out, progress)
    if folder:
        indexed = (run for run in index.runs if run.folder.name == folder.name)
        run = next(indexed, None) or summarise(read_run(folder), folder)
    elif not (run := index.newest):
        why = index.unreadable[-1] if index.unreadable else "Run something first, or give --out."
        raise UsageError(f"There is no finished run in {out}. {why}")
    found = triage_indexed(request, index, run)
    if folder is None and was_refused(out):
        found.notes.insert(0, "The last run was refused, so this is the run before it.")
    return found


def triage_indexed(request: Request, index: RunIndex, run: RunSummary) -> Triage:
    """Triage a run against an index that has been read already."""
    # Away from its project, as with a downloaded artifact, a run keeps the entries that it had.
    has_settings = request.known_failures or request.ignore_known or os.path.lexists(PROJECT_FILE)
    return triage_run(index, run, request.known_failures if has_settings else run.known_failures)


def entries_for(group: FailureGroup, issue: str, owner: str = "") -> list[KnownFailure]:
    """Entries that would mark a group as known, and as little else as possible.

    There is one for each check and message. Pass them to `add_known_failure`.
    """
    entries: dict[tuple[str, str], KnownFailure] = {}
    for failure in group.failures:
        if failure.is_cleanup:
            continue
        outcome, summary = failure.outcome, failure.signature.summary
        texts = [*failure.markers] or [
            summary if summary in outcome.observed else _most_telling(outcome)
        ]
        for pattern in map(_pattern, texts):
            first = entries.get((failure.id, pattern))
            entries[failure.id, pattern] = KnownFailure(
                check=failure.id,
                scenario="*" if first and first.scenario != failure.scenario else failure.scenario,
                matches=pattern,
                issue=issue,
                owner=owner,
            )
    return list(entries.values())


def _most_telling(outcome: Outcome) -> str:
    """A short observed value tells one symptom from another better than "not as expected"."""
    is_short = 0 < len(outcome.observed) <= 80 and "\n" not in outcome.observed
    is_unspecific = outcome.message.endswith("not as expected") and outcome.cause is Cause.PRODUCT
    return outcome.observed if is_short and is_unspecific else outcome.message


def _pattern(text: str) -> str:
    """A pattern for the start of a text, in which any path, long number or ID fits."""
    parts = re.split(r"((?<!\w)/[\w./-]+|\b(?=[a-z]*\d)\w{4,}\b)", text.partition("\n")[0][:120])
    escaped = (re.sub(r"[.^$*+?{}\[\]\\|()]", r"\\\g<0>", part) for part in parts[::2])
    pattern = r"\S+".join(escaped)
    return f"^{pattern}$" if len(text) < 8 else pattern
