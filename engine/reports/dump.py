"""`--dump FILE`: every wire record of a run, in one file. They were redacted as they were kept."""

import json
from pathlib import Path

from ..errors import UsageError
from ..evidence import WIRE_SUFFIX
from ..results import RunResult, ScenarioResult
from ..vocabulary import Json
from ..writing import replace_file

SCHEMA_VERSION = 1


def write_dump(file: Path, run: RunResult, folder: Path) -> None:
    try:
        scenarios = [_scenario(scenario, folder) for scenario in run.scenarios.values()]
        document = {
            "schema_version": SCHEMA_VERSION,
            "run_id": run.id,
            "faults": run.faults,
            "scenarios": scenarios,
        }
        replace_file(file, json.dumps(document, indent=1) + "\n")
    except OSError as error:
        raise UsageError(f"--dump {file} cannot be written: {error.strerror}.") from None
    except ValueError:
        raise UsageError(f"--dump {file} cannot be written: a wire record is damaged.") from None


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
