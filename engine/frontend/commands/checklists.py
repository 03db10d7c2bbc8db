"""A checklist that has automatic steps: its set-up before the tester, and its cleanup after.

All three parts are one run. The set-up is an ordinary run that keeps its instance and pauses, the
tester's session resumes that journal, and the cleanup replays the ledger as `clean` does.
"""

from collections.abc import Iterator
from contextlib import closing
from dataclasses import replace

from ...checklists.session import ChecklistSession
from ...enums import Kind
from ...journal.writer import Listener
from ...planning.catalog import Entry
from ...runner.run import CompletedRun, run_plan
from ...workers.cancellation import Cancellation
from ..request import Request
from .clean import CleanEvent, clean


def set_up(request: Request, entry: Entry, stop: Cancellation, listener: Listener) -> CompletedRun:
    """Run the automatic steps. The run is paused if the tester can begin, and otherwise over."""
    request = request.with_options(selection=[entry.id], targets=[request.target.name])
    plan = request.plan()
    options = replace(request.run_options(plan), has_tester=True)
    return run_plan(request.catalog, plan, options, stop, listener)


def remove_instance(request: Request, run_id: str, stop: Cancellation) -> Iterator[CleanEvent]:
    """Run the cleanups that the set-up recorded, with the settings that it had."""
    return clean(Request(out=request.out_folder, packs=request.packs), run_id, stop)


def finish(request: Request, session: ChecklistSession) -> None:
    """Finish an answered run, once its cleanup has passed or failed. Until then it stays paused."""
    options = request.checklist_options
    with closing(ChecklistSession(options, session.entry, session.folder, is_set_up=True)) as last:
        failures = last.scenario.failures if last.scenario else ()
        if any(step.kind is Kind.CLEANUP for step in failures):
            last.finish()
