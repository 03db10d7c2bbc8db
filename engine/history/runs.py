"""Reads runs from their journals: finished ones, and ones that are still going."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from ...clients.targets import user_path
from ..enums import RunStatus, Tier, Verdict
from ..errors import InputError, UsageError, suggest
from ..journal.reader import JournalReader
from ..journal.results import RunResult, ScenarioResult
from ..journal.run_order import order_of, order_of_results
from ..journal.writer import FILE_NAME

MAX_RUNS = 200
"""How many of the newest runs a history reads."""


def run_folders(out: Path) -> list[Path]:
    """Newest first."""
    folders = (journal.parent for journal in out.glob(f"runs/*/{FILE_NAME}"))
    return sorted(folders, key=lambda folder: (order_of(folder), folder.name), reverse=True)


def run_id_of(text: str) -> str:
    """The ID of the run that an ID or a run's folder means."""
    folder = user_path(text)
    return folder.resolve().name if folder.is_dir() else text


def find_run(name: str, path: Path, out: Path) -> Path:
    """The run that an ID, a run's folder or journal, or an output folder's newest run means."""
    for folder in (path, path.parent if path.name == FILE_NAME else path, out / "runs" / name):
        if (folder / FILE_NAME).is_file():
            return folder
    if inside := run_folders(path):
        return inside[0]
    known = [folder.name for folder in run_folders(out)]
    hint = suggest(name, known) if known else f"Give a folder that holds {FILE_NAME}."
    raise UsageError(f"There is no run {name!r} in {out}. {hint}")


@dataclass(frozen=True)
class PastRun:
    folder: Path
    result: RunResult
    going: bool = False
    damage: str = ""
    """Why its journal cannot be read. The result is then empty."""
    alive: bool = False
    """Its process has not ended, if only because it is writing the reports."""


@dataclass(frozen=True)
class LastResult:
    run: RunResult
    scenario: ScenarioResult
    verdict: Verdict

    @property
    def altered(self) -> bool:
        """It ran with a fault, or not as the scenario stands, so the verdict says less."""
        return bool(self.run.faults or self.scenario.plan.get("altered"))


class RunHistory:
    def __init__(self, runs: list[PastRun]) -> None:
        self.runs = runs
        self.last: dict[str, LastResult] = {}
        self._seconds: dict[tuple[str, Tier], float] = {}
        for run in reversed(runs):
            for scenario in run.result.scenarios.values():
                if scenario.finished is None and run.going:
                    continue
                # Nobody was there to answer, so it says nothing new of a checklist.
                unattended = not run.result.walked and any(c.manual for c in scenario.checks)
                if unattended and scenario.id in self.last and not scenario.failures:
                    continue
                last = self.last[scenario.id] = LastResult(run.result, scenario, scenario.verdict)
                if last.verdict is Verdict.PASS:
                    self._seconds[scenario.id, scenario.tier] = scenario.seconds

    @classmethod
    def read(cls, out: Path, earlier: "RunHistory | None" = None) -> "RunHistory":
        """Runs that had finished by the earlier reading are not read again, but for checklists."""
        known = {
            run.folder: run
            for run in (earlier.runs if earlier else ())
            if run.result.status is RunStatus.FINISHED and not run.result.walked
        }
        runs = read_runs(run_folders(out)[:MAX_RUNS], known)
        return cls(
            sorted(
                runs, key=lambda run: order_of_results(run.folder, run.result.started), reverse=True
            )
        )

    def estimate(self, scenario: str, tier: Tier) -> float | None:
        """How long its last pass at that tier took."""
        return self._seconds.get((scenario, tier))


def read_runs(folders: list[Path], known: dict[Path, PastRun] | None = None) -> Iterator[PastRun]:
    for folder in folders:
        if known and folder in known:
            yield known[folder]
            continue
        reader = JournalReader(folder)
        try:
            reader.catch_up()
        except InputError as error:
            yield PastRun(folder, RunResult(), damage=str(error))
        else:
            if reader.result.id:
                yield PastRun(folder, reader.result, reader.going, alive=reader.alive)
