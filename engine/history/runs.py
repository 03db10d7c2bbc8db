"""Finds and reads the runs in an output folder, finished or not."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from ...clients.targets import user_path
from ..enums import RunStatus, Tier, Verdict
from ..errors import InputError, UsageError, suggest
from ..files.archives import is_archive
from ..journal.reader import JournalReader
from ..journal.results import RunResult, ScenarioResult
from ..journal.run_order import order_of, order_of_results
from ..journal.writer import FILE_NAME
from .bundles import unpacked

MAX_RUNS = 200


def run_folders(out: Path) -> list[Path]:
    """The folders of the runs in `out`, newest first."""
    folders = (journal.parent for journal in out.glob(f"runs/*/{FILE_NAME}"))
    return sorted(folders, key=lambda folder: (order_of(folder), folder.name), reverse=True)


def run_id_of(text: str) -> str:
    """The run ID in an argument, which is an ID, a run's folder or an output folder."""
    folder = user_path(text)
    if not folder.is_dir():
        return text
    return next(iter(run_folders(folder)), folder.resolve()).name


def find_run(name: str, path: Path, out: Path) -> Path:
    """The folder of a run, given its ID, folder, journal or bundle.

    An output folder stands for its newest run.
    """
    if is_archive(path):
        path = unpacked(path)
        if not ((path / FILE_NAME).is_file() or run_folders(path)):
            raise UsageError(f"The archive {name} holds no run. `seatrial bundle` makes one.")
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
    """A run as it was read from its folder."""

    folder: Path
    result: RunResult
    in_progress: bool = False
    damage: str = ""
    """Why its journal cannot be read. The result is then empty."""
    alive: bool = False
    """Its process has not ended, if only because it is writing the reports."""


@dataclass(frozen=True)
class LastResult:
    """The newest result of one scenario."""

    run: RunResult
    scenario: ScenarioResult
    verdict: Verdict

    @property
    def altered(self) -> bool:
        """Whether a fault or an option changed the scenario, so that the verdict proves less."""
        return bool(self.run.faults or self.scenario.plan.get("altered"))


class RunHistory:
    """A snapshot of the last `MAX_RUNS` runs, newest first. Call `read` again to refresh it."""

    def __init__(self, runs: list[PastRun]) -> None:
        self.runs = runs
        self.last: dict[str, LastResult] = {}
        self._passes: dict[tuple[str, Tier], ScenarioResult] = {}
        for run in reversed(runs):
            for scenario in run.result.scenarios.values():
                if scenario.finished is None and run.in_progress:
                    continue
                # A checklist that ran without a tester must not hide an earlier result.
                unattended = not run.result.is_checklist and any(c.manual for c in scenario.checks)
                if unattended and scenario.id in self.last and not scenario.failures:
                    continue
                last = self.last[scenario.id] = LastResult(run.result, scenario, scenario.verdict)
                if last.verdict is Verdict.PASS and not scenario.plan.get("partial"):
                    self._passes[scenario.id, scenario.tier] = scenario

    @classmethod
    def read(cls, out: Path, earlier: "RunHistory | None" = None) -> "RunHistory":
        """Read `out`. Finished runs are taken from `earlier`, but a checklist can still change."""
        cache = {
            run.folder: run
            for run in (earlier.runs if earlier else ())
            if run.result.status is RunStatus.FINISHED and not run.result.is_checklist
        }
        found = (cache.get(folder) or _read(folder) for folder in run_folders(out)[:MAX_RUNS])
        runs = list(filter(None, found))
        runs.sort(key=lambda run: order_of_results(run.folder, run.result.started), reverse=True)
        return cls(runs)

    def last_pass(self, scenario: str, tier: Tier) -> ScenarioResult | None:
        """The scenario's last pass at that tier, from which a run's time is estimated."""
        return self._passes.get((scenario, tier))


def read_runs(folders: list[Path]) -> Iterator[PastRun]:
    """Read the runs one by one, skipping empty journals."""
    return filter(None, map(_read, folders))


def _read(folder: Path) -> PastRun | None:
    reader = JournalReader(folder)
    try:
        reader.catch_up()
    except InputError as error:
        return PastRun(folder, RunResult(), damage=str(error))
    run = PastRun(folder, reader.result, reader.in_progress, alive=reader.alive)
    return run if run.result.id else None
