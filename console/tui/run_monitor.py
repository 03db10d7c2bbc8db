"""A run that the console is showing: one that it started, or any run's folder."""

from pathlib import Path

from ...engine.enums import Verdict
from ...engine.errors import InputError
from ...engine.journal.exit_code import Exit
from ...engine.journal.reader import JournalReader
from ...engine.journal.results import RunResult, ScenarioResult
from ...engine.journal.writer import FILE_NAME
from .jobs import RunJob


class RunMonitor:
    def __init__(self, folder: Path, job: RunJob | None = None) -> None:
        self.job = job
        self.reader = JournalReader(folder)
        self.problem = ""
        self.version = 0
        """Grows with each change."""
        self._job_running = job is not None

    @property
    def result(self) -> RunResult:
        return self.reader.result

    @property
    def going(self) -> bool:
        return self.reader.going if self.result.id else self._job_running

    @property
    def busy(self) -> bool:
        """Our own process has not ended, if only because it is writing the reports."""
        return self._job_running

    @property
    def cancellable(self) -> bool:
        return self.going and self.job is not None and not self.job.cancelled

    @property
    def options(self) -> list[str]:
        """As they were given, if we started it. The journal has them only redacted."""
        given = self.job.arguments if self.job else []
        return given[given.index("--target") :] if "--target" in given else self.result.options

    @property
    def to_rerun(self) -> list[ScenarioResult]:
        """The scenarios that failed or, where none did, those that did not pass."""
        scenarios = self.result.scenarios.values()
        failed = [scenario for scenario in scenarios if scenario.verdict is Verdict.FAIL]
        return failed or [
            scenario for scenario in scenarios if scenario.verdict is not Verdict.PASS
        ]

    def catch_up(self) -> bool:
        """Returns whether anything changed."""
        was_running = self._job_running
        self._job_running = self.job is not None and self.job.running
        changed = ended = was_running and not self._job_running
        begun = self.job is None or (self.reader.folder / FILE_NAME).exists()
        if begun and not self.problem:
            try:
                changed |= self.reader.catch_up()
            except InputError as error:
                self.problem, changed = str(error), True
        if ended and self.job:
            self.problem = self.problem or self._complaint(self.job)
        self.version += changed
        return changed

    def _complaint(self, job: RunJob) -> str:
        if not self.result.id:
            return (
                "Cancelled before it began." if job.cancelled else job.errors() or "It never began."
            )
        unexplained = job.exit_code == Exit.FAILED and self.result.verdict is not Verdict.FAIL
        return job.errors() if unexplained else ""
