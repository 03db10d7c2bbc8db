"""Reads runs from their journals: finished ones, and ones that are still going."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from . import jsonl
from .errors import InputError, UsageError, suggest
from .events import EVENT_TYPES, SCHEMA_VERSION, RunStarted
from .fold import fold
from .journal import FILE_NAME
from .machines import user_path
from .reports.excerpts import evidence_file
from .reports.folders import is_going
from .results import RunResult, ScenarioResult
from .run_order import order_of, order_of_results
from .stored import stored_event
from .vocabulary import Json, RunStatus, Tier, Verdict

MOST_RUNS = 200
"""How many of the newest runs a history reads."""


class Follower:
    """One run's result, as far as its journal has got."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.result = RunResult()
        self.alive = False
        self._path = folder / FILE_NAME
        self._lines = jsonl.LineReader(self._path)

    def catch_up(self) -> bool:
        """Fold in what is new, and return whether anything changed."""
        # Asked first: a run that is gone by now has written all that it ever will.
        was_alive, self.alive = self.alive, is_going(self.folder)
        changed = was_alive != self.alive
        for line, record in self._lines.new_records():
            self._fold(line, record)
            changed = True
        return changed

    @property
    def going(self) -> bool:
        return self.alive and self.result.status is RunStatus.UNFINISHED

    def evidence_file(self, path: str) -> Path | None:
        return evidence_file(self.folder, path)

    def _fold(self, line: int, record: Json) -> None:
        result, place = self.result, f"{self._path}:{line}"
        if not result.id:
            jsonl.require_version(self._path, record.get("schema_version"), SCHEMA_VERSION)
        kind = EVENT_TYPES.get(str(record.get("type")))
        if kind is None or (kind is RunStarted) == bool(result.id):
            raise InputError(f"{place}: no event of this type can stand here.")
        try:
            fold(result, stored_event(kind, record))
        except (TypeError, LookupError, ValueError) as error:
            cause = f"{error} is unknown" if isinstance(error, LookupError) else error
            raise InputError(f"{place}: this event is damaged: {cause}.") from None
        if kind is RunStarted and result.started:
            order = order_of_results(self.folder, result.started)
            result.clock_offset = order / 1000 - result.started


def read_run(folder: Path) -> RunResult:
    follower = Follower(folder)
    follower.catch_up()
    if not follower.result.id:
        raise InputError(f"{folder / FILE_NAME}: the journal is empty; the run never began.")
    return follower.result


def run_folders(out: Path) -> list[Path]:
    """Newest first."""
    folders = (journal.parent for journal in out.glob(f"runs/*/{FILE_NAME}"))
    return sorted(folders, key=lambda folder: (order_of(folder), folder.name), reverse=True)


def run_name(text: str) -> str:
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


class History:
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
    def read(cls, out: Path, earlier: "History | None" = None) -> "History":
        """Runs that had finished by the earlier reading are not read again, but for checklists."""
        known = {
            run.folder: run
            for run in (earlier.runs if earlier else ())
            if run.result.status is RunStatus.FINISHED and not run.result.walked
        }
        runs = read_runs(run_folders(out)[:MOST_RUNS], known)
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
        follower = Follower(folder)
        try:
            follower.catch_up()
        except InputError as error:
            yield PastRun(folder, RunResult(), damage=str(error))
        else:
            if follower.result.id:
                yield PastRun(folder, follower.result, follower.going, alive=follower.alive)
