"""Follows one `seatrial run`, and words its results for pytest."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from ...engine.enums import Kind, Verdict
from ...engine.frontend.commands.checks import ListedCheck
from ...engine.journal.exit_code import ExitPolicy
from ...engine.journal.reader import JournalReader
from ...engine.journal.results import RunResult, ScenarioResult, StepResult
from ...engine.journal.writer import FILE_NAME, shorten
from ..tui.jobs import RunJob

_POLL_SECONDS = 0.05
_MOST_EVIDENCE = 8000


@dataclass(eq=False)
class Run:
    """A run that begins when the first of its checks is asked for."""

    arguments: Sequence[str]
    out: Path
    unasked: set[ListedCheck]
    job: RunJob | None = None
    reported: set[tuple[str, int]] = field(default_factory=set[tuple[str, int]])
    """The steps that pytest has shown as failed or blocked."""
    _reader: JournalReader | None = None

    @property
    def result(self) -> RunResult:
        """What the journal has said so far."""
        return self._reader.result if self._reader else RunResult()

    @property
    def policy(self) -> ExitPolicy:
        """Which failures and gaps the user accepts."""
        return ExitPolicy.of(self.result)

    def wait_for(self, check: ListedCheck) -> StepResult | None:
        """The check's result, once it has one. None if the run ended without that check."""
        self.unasked.discard(check)

        def find() -> StepResult | None:
            scenario = self.result.scenarios.get(check.scenario)
            found = [s for s in scenario.checks if s.id == check.id] if scenario else []
            found = [step for step in found if (step.group or step.suite) == check.part]
            return found[check.occurrence] if check.occurrence < len(found) else None

        self._follow(lambda: (step := find()) is not None and step.finished is not None)
        return find()

    def wait(self) -> None:
        """Wait for the end of a run that has begun."""
        if self.job:
            self._follow(lambda: False)

    def stop(self) -> None:
        """Interrupt it if it is still going, and wait for its cleanup."""
        if self.job and self.job.exit_code is None:
            self.job.cancel()
        self.wait()

    def _follow(self, is_enough: Callable[[], bool]) -> None:
        job = self.job = self.job or RunJob(self.arguments, self.out)
        reader = self._reader = self._reader or JournalReader(job.folder)
        while not is_enough():
            has_exited = job.exit_code is not None
            has_news = (job.folder / FILE_NAME).exists() and reader.catch_up()
            if has_exited:
                return
            if not has_news:
                time.sleep(_POLL_SECONDS)

    def is_excused(self, scenario: ScenarioResult, step: StepResult) -> bool:
        """Whether the settings accept this failure or gap."""
        if step.verdict is Verdict.FAIL:
            return self.policy.known_entry(self.result, scenario, step) is not None
        return self.policy.allows(scenario, step)

    def explain(self, scenario: ScenarioResult, step: StepResult) -> str:
        """Why a step did not pass, with the earlier step that caused it, if not yet shown."""
        first, steps = step.outcome.follows, [step]
        if first:
            causes = [*(s for s in scenario.failures if s.id == first), *scenario.blockers]
            steps += [s for s in causes if (scenario.id, s.number) not in self.reported]
        self.reported.update((scenario.id, each.number) for each in steps)
        if step.verdict is Verdict.BLOCKED and steps[1:]:
            del steps[0]  # it only repeats what blocked it
        return "\n\n".join(_describe(scenario, each) for each in steps)

    def unreported_problems(self) -> list[str]:
        """At its end, what went wrong without failing a test: a cleanup, say, or a weak tier."""
        assert self.job is not None
        problems = [
            _describe(scenario, step)
            for scenario in self.result.scenarios.values()
            for step in (*scenario.failures, *scenario.blockers)
            if (scenario.id, step.number) not in self.reported
            if step.kind is Kind.CLEANUP or not self.is_excused(scenario, step)
        ]
        if self.job.exit_code and (self.result.problem or not (problems or self.reported)):
            why = self.policy.decide(self.result).why or self.job.errors()
            problems.append(f"seatrial exited {self.job.exit_code}. {why}".strip())
        return problems

    def evidence(self, step: StepResult) -> str:
        """What the step ran and printed."""
        files = (self._reader.evidence_file(path) for path in step.evidence if self._reader)
        texts = (f"{file}:\n{file.read_text('utf-8', 'replace')}" for file in files if file)
        return "\n".join(shorten(text, _MOST_EVIDENCE) for text in texts)


def _describe(scenario: ScenarioResult, step: StepResult) -> str:
    outcome = step.outcome
    details = {
        "cleanup": step.description * (step.kind is Kind.CLEANUP),
        "expected": outcome.expected,
        "observed": outcome.observed,
        "remedy": outcome.remedy,
    }
    why = f"cause {outcome.cause}" if outcome.cause else outcome.reason
    where = f"{step.id} is {step.verdict} [{scenario.tier_label}] in layer {step.layer}, {why}"
    return "\n".join(
        [
            outcome.message,
            *(f"{name}: {text}" for name, text in details.items() if text),
            *outcome.diff.splitlines(),
            f"{outcome.source}: {where}" if outcome.source else where,
        ]
    )
