"""Writes the reports where users' scripts look for them."""

import json
from collections.abc import Iterable, Mapping
from pathlib import Path

from ..errors import InputError
from ..journal import Journal
from ..reading.text import read_text
from ..results import RunResult
from ..vocabulary import Json, Phase
from .documents import SCHEMA_VERSION, layer_documents, phase_document, result_document
from .folders import shown_run, store_reports
from .formats import as_json, as_yaml
from .gaps import NO_PARITY, gap_document, gap_markdown
from .junit import junit_xml
from .page import brief_page, report_page
from .summary import summary_markdown

_PARITY_FILE = "parity-report.json"
_PARITY_LIMIT = 64 * 2**20


def write_reports(
    journal: Journal, *, newest: bool, parity: Json | None = None, page: bool = True
) -> None:
    """Into the run's folder, and for the newest run into `OUT/reports` too.

    Without `page`, `report.html` only points to the others, which saves a tenth of a second.
    """
    run, folder = journal.result, journal.folder
    assert folder is not None
    files = report_files(run, folder, parity, page=page)
    if newest:
        _write(journal, _newest_folder(folder), files)
    _write(journal, folder, files)
    for scenario in run.scenarios.values():
        if scenario.started is not None:
            write_scenario_results(journal, scenario.id)


def report_files(
    run: RunResult, folder: Path, parity: Json | None = None, *, page: bool = True
) -> dict[str, str]:
    """By name. Without `parity`, the run keeps the counts that it has."""
    parity = parity or stored_parity(folder)
    return {
        "result.yaml": as_yaml(result_document(run)),
        "plan.json": as_json(run.plan),
        **{name: as_json(document) for name, document in layer_documents(run).items()},
        _PARITY_FILE: as_json(parity),
        "gap-report.json": as_json(gap_document(parity)),
        "gap-report.md": gap_markdown(parity),
        "summary.md": summary_markdown(run, parity),
        "junit.xml": junit_xml(run),
        "report.html": report_page(run, folder, parity) if page else brief_page(run),
    }


def rewrite_reports(run: RunResult, folder: Path, files: Mapping[str, str]) -> OSError | None:
    """For a run that has ended, here or elsewhere. Returns the first error."""
    in_out = folder.parent.name == "runs" and shown_run(folder.parent.parent) == run.id
    folders = [folder, _newest_folder(folder)] if in_out else [folder]
    return next(filter(None, [store_reports(each, files) for each in folders]), None)


def stored_parity(folder: Path) -> Json:
    """The map is read once, before a run begins, and its counts stay with the run."""
    file = folder / _PARITY_FILE
    if not file.is_file():
        return NO_PARITY
    try:
        parity = json.loads(read_text(file, limit=_PARITY_LIMIT))
        # One from elsewhere may be of any shape.
        gap_document(parity)
        gap_markdown(parity)
    except (InputError, ValueError, LookupError, TypeError, AttributeError, RecursionError):
        return NO_PARITY
    return parity if parity.get("schema_version") == SCHEMA_VERSION else NO_PARITY


def write_scenario_results(
    journal: Journal, scenario_id: str, phases: Iterable[Phase] = Phase
) -> None:
    run, scenario = journal.result, journal.result.scenarios[scenario_id]
    files = {f"{p}.result.json": as_json(phase_document(run, scenario, p)) for p in phases}
    _write_scenario(journal, scenario_id, files)
    write_context(journal, scenario_id)


def write_context(journal: Journal, scenario_id: str) -> None:
    facts = {"E2E_SCENARIO": scenario_id, **journal.result.scenarios[scenario_id].facts}
    lines = "".join(f"{name}={' '.join(value.splitlines())}\n" for name, value in facts.items())
    _write_scenario(journal, scenario_id, {"context.env": lines})


def is_newest(journal: Journal) -> bool:
    """Whether `OUT/reports` still shows this run, and not one that began later."""
    assert journal.folder is not None
    return shown_run(journal.folder.parent.parent) in (journal.result.id, None)


def _newest_folder(run_folder: Path) -> Path:
    return run_folder.parent.parent / "reports"


def _write_scenario(journal: Journal, scenario_id: str, files: Mapping[str, str]) -> None:
    if journal.folder:
        _write(journal, journal.folder / scenario_id, files)


def _write(journal: Journal, folder: Path, files: Mapping[str, str]) -> None:
    if error := store_reports(folder, files):
        journal.write_error = journal.write_error or error
