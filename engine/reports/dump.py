"""`--dump FILE`: every wire record of a run, in one file. They were redacted as they were kept."""

import json
from pathlib import Path

from ..enums import Json
from ..errors import UsageError
from ..files.atomic import replace_file
from ..files.own_files import is_replaceable, json_with
from ..journal.results import RunResult, ScenarioResult
from ..journal.writer import WIRE_SUFFIX

SCHEMA_VERSION = 1
_EARLIER_DUMP = json_with() + r'\s*"run_id": "[^"]*",\s*"faults": \['


def write_dump(file: Path, run: RunResult, folder: Path) -> None:
    """It replaces no file but an earlier dump."""
    if not is_replaceable(file, _EARLIER_DUMP):
        raise UsageError(f"--dump {file} exists, and is not an earlier dump. Name another file.")
    try:
        replace_file(file, json.dumps(dump_document(run, folder), indent=1) + "\n")
    except OSError as error:
        raise UsageError(f"--dump {file} cannot be written: {error.strerror}.") from None


def dump_document(run: RunResult, folder: Path) -> Json:
    """Raises `UsageError` if a wire record cannot be read."""
    try:
        scenarios = [_scenario(scenario, folder) for scenario in run.scenarios.values()]
    except (OSError, ValueError):
        raise UsageError("--dump cannot be written: a wire record is lost or damaged.") from None
    return {
        "schema_version": SCHEMA_VERSION,
        "run_id": run.id,
        "faults": run.faults,
        "scenarios": scenarios,
    }


def _scenario(scenario: ScenarioResult, folder: Path) -> Json:
    paths = [path for step in scenario.steps.values() for path in step.evidence]
    records = [path for path in dict.fromkeys(paths) if path.endswith(WIRE_SUFFIX)]
    return {
        "id": scenario.id,
        "verdict": scenario.verdict,
        "tier": scenario.tier,
        "build": scenario.build,
        "wire": [json.loads((folder / path).read_bytes()) for path in records],
    }
