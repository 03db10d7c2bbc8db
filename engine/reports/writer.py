"""Writes the reports where users' scripts look for them."""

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
from .documents import SCHEMA_VERSION, layer_documents, phase_document, result_document
from .folders import reported_run_id, store_reports
from .formats import as_json, as_yaml
from .gaps import NO_PARITY, gap_document, gap_markdown
from .html import brief_page, report_page
from .junit import junit_xml
from .summary import summary_markdown

_PARITY_FILE = "parity-report.json"
_PARITY_LIMIT = 64 * 2**20
_NAME = re.compile(r"[A-Za-z_]\w*", re.ASCII)
_PLAIN = re.compile(r"(?:~/)?[\w@%+=:,./?*#^\[\]-]*")


def write_reports(
    journal: Journal, *, newest: bool, parity: Json | None = None, page: bool = True
) -> None:
    """Into the run's folder, and for the newest run into `OUT/reports` too.

    Without `page`, `report.html` only points to the others, which saves a tenth of a second.
    """
    run, folder = journal.result, journal.folder
    assert folder is not None
    begun = [scenario.id for scenario in run.scenarios.values() if scenario.started is not None]
    if run.status is RunStatus.UNFINISHED and not begun:
        files = _first_files(run, folder, parity)
    else:
        files = report_files(run, folder, parity, page=page)
    if newest:
        _write(journal, _newest_folder(folder), files)
    _write(journal, folder, files)
    for scenario_id in begun:
        write_scenario_results(journal, scenario_id)


def _first_files(run: RunResult, folder: Path, parity: Json | None) -> dict[str, str]:
    """They say that the run is unfinished, and leave the list of its steps to `plan.json`."""
    bare = replace(run, scenarios={})
    tiers = [tier.value for tier in run.tiers]
    listed = {
        "scenarios": [
            {"id": each.id, "verdict": Verdict.NOT_EXECUTED.value, "tier": each.tier.value}
            for each in run.scenarios.values()
        ]
    }
    return {
        **report_files(bare, folder, parity, page=False),
        **{name: as_json(document | listed) for name, document in layer_documents(bare).items()},
        "result.yaml": as_yaml(result_document(bare) | {"tiers": tiers} | listed),
        "summary.md": summary_markdown(run, parity or stored_parity(folder)),
        "report.html": brief_page(run),
    }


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
    in_out = folder.parent.name == "runs" and reported_run_id(folder.parent.parent) == run.id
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
    lines = (f"{name}={_quoted(value)}\n" for name, value in facts.items() if _NAME.fullmatch(name))
    _write_scenario(journal, scenario_id, {"context.env": "".join(lines)})


def _quoted(value: str) -> str:
    """For a shell that sources it. Redaction writes `~/` for the home folder, and `[...]`."""
    value = " ".join(value.splitlines())
    return value if _PLAIN.fullmatch(value) else shlex.quote(value)


def is_newest(journal: Journal) -> bool:
    """Whether `OUT/reports` still shows this run, and not one that began later."""
    assert journal.folder is not None
    return reported_run_id(journal.folder.parent.parent) in (journal.result.id, None)


def _newest_folder(run_folder: Path) -> Path:
    return run_folder.parent.parent / "reports"


def _write_scenario(journal: Journal, scenario_id: str, files: Mapping[str, str]) -> None:
    if journal.folder:
        _write(journal, journal.folder / scenario_id, files)


def _write(journal: Journal, folder: Path, files: Mapping[str, str]) -> None:
    if error := store_reports(folder, files):
        journal.write_error = journal.write_error or error
