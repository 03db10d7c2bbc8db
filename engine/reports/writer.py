"""Writes a run's reports into its folder, and the newest run's into `OUT/reports` too."""

import json
import re
import shlex
from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path

from ..enums import Json, Phase, RunStatus, Verdict
from ..errors import InputError
from ..files.text import read_text
from ..journal.results import RunResult
from ..journal.writer import Journal
from .documents import (
    LAYER_REPORTS,
    SCHEMA_VERSION,
    layer_document,
    phase_document,
    result_document,
)
from .folders import reported_run_id, store_reports
from .formats import as_json, as_yaml
from .html import placeholder_page, report_page
from .junit import junit_xml
from .parity import NO_PARITY, gap_document, gap_markdown
from .summary import summary_markdown

_PARITY_FILE = "parity-report.json"
_PARITY_LIMIT = 64 * 2**20
_NAME = re.compile(r"[A-Za-z_]\w*", re.ASCII)
_PLAIN = re.compile(r"(?:~/)?[\w@%+=:,./?*#^\[\]-]*")


def write_reports(
    journal: Journal, *, newest: bool, parity: Json | None = None, page: bool = True
) -> None:
    """Write every report. An error is kept in `journal.write_error`, and is not raised.

    Without `page`, `report.html` is only a placeholder, which saves a tenth of a second.
    """
    run, folder = journal.result, journal.folder
    assert folder is not None
    started = [scenario.id for scenario in run.scenarios.values() if scenario.started is not None]
    if run.status is RunStatus.UNFINISHED and not started:
        files = _initial_files(run, folder, parity or stored_parity(folder))
    else:
        files = report_files(run, folder, parity, page=page)
    if newest:
        _write(journal, folder.parent.parent / "reports", files)
    _write(journal, folder, files)
    for scenario_id in started:
        write_scenario_results(journal, scenario_id)


def _initial_files(run: RunResult, folder: Path, parity: Json) -> dict[str, str]:
    """The reports of a run that has just started. For speed, only `plan.json` lists the steps."""
    empty = replace(run, scenarios={})
    verdict, scenarios = Verdict.NOT_EXECUTED, run.scenarios.values()
    listed = {"scenarios": [{"id": s.id, "verdict": verdict, "tier": s.tier} for s in scenarios]}
    return {
        **report_files(empty, folder, parity, page=False),
        **{name: as_json(layer_document(empty, v) | listed) for name, v in LAYER_REPORTS.items()},
        "result.yaml": as_yaml(result_document(empty) | {"tiers": run.tiers} | listed),
        "summary.md": summary_markdown(run, parity),
        "report.html": placeholder_page(run),
    }


def report_files(
    run: RunResult, folder: Path, parity: Json | None = None, *, page: bool = True
) -> dict[str, str]:
    """The text of each report, by file name. `parity` defaults to the run's stored counts."""
    parity = parity or stored_parity(folder)
    return {
        "result.yaml": as_yaml(result_document(run)),
        "plan.json": as_json(run.plan),
        **{name: as_json(layer_document(run, layers)) for name, layers in LAYER_REPORTS.items()},
        _PARITY_FILE: as_json(parity),
        "gap-report.json": as_json(gap_document(parity)),
        "gap-report.md": gap_markdown(parity),
        "summary.md": summary_markdown(run, parity),
        "junit.xml": junit_xml(run),
        "report.html": report_page(run, folder, parity) if page else placeholder_page(run),
    }


def rewrite_reports(run: RunResult, folder: Path, files: Mapping[str, str]) -> OSError | None:
    """Replace the reports of a run that has ended, and return the first error."""
    error, out = store_reports(folder, files), folder.parent.parent
    if folder.parent.name == "runs" and reported_run_id(out) == run.id:
        copy_error = store_reports(out / "reports", files)
        error = error or copy_error
    return error


def stored_parity(folder: Path) -> Json:
    """The parity counts that were saved when the run started, or else `NO_PARITY`."""
    file = folder / _PARITY_FILE
    if not file.is_file():
        return NO_PARITY
    try:
        parity = json.loads(read_text(file, limit=_PARITY_LIMIT))
        # A downloaded file may have any shape, so check that it can be reported.
        gap_document(parity)
        gap_markdown(parity)
    except (InputError, ValueError, LookupError, TypeError, AttributeError, RecursionError):
        return NO_PARITY
    return parity if parity.get("schema_version") == SCHEMA_VERSION else NO_PARITY


def write_scenario_results(
    journal: Journal, scenario_id: str, phases: Iterable[Phase] = Phase
) -> None:
    """Write a scenario's phase results and its `context.env`."""
    run, scenario = journal.result, journal.result.scenarios[scenario_id]
    files = {f"{p}.result.json": as_json(phase_document(run, scenario, p)) for p in phases}
    _write_scenario(journal, scenario_id, files)
    write_context(journal, scenario_id)


def write_context(journal: Journal, scenario_id: str) -> None:
    """Write a scenario's `context.env`, which has one `NAME=value` line for each exported fact.

    A value that a shell would interpret is in single quotes, so the file is safe to source.
    `E2E_SCENARIO` is always there, and has the scenario's ID.
    """
    facts = {"E2E_SCENARIO": scenario_id, **journal.result.scenarios[scenario_id].facts}
    lines = (f"{name}={_quote(value)}\n" for name, value in facts.items() if _NAME.fullmatch(name))
    _write_scenario(journal, scenario_id, {"context.env": "".join(lines)})


def _quote(value: str) -> str:
    """Quote for a shell. The `~/` and `[...]` that redaction writes need no quotes."""
    value = " ".join(value.splitlines())
    return value if _PLAIN.fullmatch(value) else shlex.quote(value)


def is_newest(journal: Journal) -> bool:
    """Whether `OUT/reports` still shows this run, and not one that began later."""
    assert journal.folder is not None
    return reported_run_id(journal.folder.parent.parent) in (journal.result.id, None)


def _write_scenario(journal: Journal, scenario_id: str, files: Mapping[str, str]) -> None:
    if journal.folder:
        _write(journal, journal.folder / scenario_id, files)


def _write(journal: Journal, folder: Path, files: Mapping[str, str]) -> None:
    if error := store_reports(folder, files):
        journal.write_error = journal.write_error or error
