"""Writes the reports where users' scripts look for them."""

import json
import os
from collections.abc import Mapping
from pathlib import Path

from ..journal import Journal
from ..results import RunResult, ScenarioResult
from ..vocabulary import Json, Phase
from .documents import layer_documents, phase_document, result_document
from .junit import junit_xml
from .summary import summary_markdown


def write_reports(journal: Journal, *, newest: bool) -> None:
    """Into the run's folder, and for the newest run into `OUT/reports` too."""
    run, folder = journal.result, journal.folder
    assert folder is not None
    files = {
        "result.yaml": _yaml(result_document(run)),
        "plan.json": _json(run.plan),
        **{name: _json(document) for name, document in layer_documents(run).items()},
        "summary.md": summary_markdown(run),
        "junit.xml": junit_xml(run),
    }
    if newest:
        _write(journal, _newest_folder(folder), files)
    _write(journal, folder, files)
    for scenario in run.scenarios.values():
        if scenario.started is not None:
            write_scenario_results(journal, scenario.id)


def write_scenario_results(journal: Journal, scenario_id: str) -> None:
    run = journal.result
    _write_scenario(journal, scenario_id, _phase_files(run, run.scenarios[scenario_id]))
    write_context(journal, scenario_id)


def write_context(journal: Journal, scenario_id: str) -> None:
    facts = {"E2E_SCENARIO": scenario_id, **journal.result.scenarios[scenario_id].facts}
    lines = "".join(f"{name}={' '.join(value.splitlines())}\n" for name, value in facts.items())
    _write_scenario(journal, scenario_id, {"context.env": lines})


def is_newest(journal: Journal) -> bool:
    """Whether `OUT/reports` still shows this run, and not one that began later."""
    assert journal.folder is not None
    try:
        with (_newest_folder(journal.folder) / "result.yaml").open(encoding="utf-8") as file:
            return journal.result.id in file.read(200)
    except (OSError, ValueError):
        return True


def _newest_folder(run_folder: Path) -> Path:
    return run_folder.parent.parent / "reports"


def _phase_files(run: RunResult, scenario: ScenarioResult) -> dict[str, str]:
    return {f"{p}.result.json": _json(phase_document(run, scenario, p)) for p in Phase}


def _write_scenario(journal: Journal, scenario_id: str, files: Mapping[str, str]) -> None:
    if journal.folder:
        _write(journal, journal.folder / scenario_id, files)


def _write(journal: Journal, folder: Path, files: Mapping[str, str]) -> None:
    """Each file appears whole or not at all. One that cannot be renewed is not left stale."""
    for name, text in files.items():
        draft = folder / f".{name}.{os.getpid()}"
        try:
            folder.mkdir(parents=True, exist_ok=True)
            draft.write_text(text, encoding="utf-8")
            draft.replace(folder / name)
        except OSError as error:
            journal.write_error = journal.write_error or error
            for path in (draft, folder / name):
                if os.access(folder, os.W_OK) and path.is_file():
                    path.unlink()


def _json(document: Json) -> str:
    return json.dumps(document, indent=2, ensure_ascii=False) + "\n"


def _yaml(document: Json) -> str:
    import yaml

    # Through JSON, so that no enum, and no anchor for a shared list, reaches the file.
    data = json.loads(json.dumps(document))
    dumper = getattr(yaml, "CSafeDumper", yaml.SafeDumper)
    return yaml.dump(data, Dumper=dumper, sort_keys=False, allow_unicode=True, width=100)
