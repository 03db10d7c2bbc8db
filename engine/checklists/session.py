"""One tester's way through one checklist. Its state is the run's journal, and nothing else."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import date
from importlib.metadata import version
from pathlib import Path

from ..authoring.checklist import DATE, REVISION, TESTER, Field, Settings
from ..enums import RunStatus, Verdict
from ..errors import UsageError
from ..execution.evidence import Evidence
from ..files.atomic import replace_file
from ..history.runs import PastRun, RunHistory
from ..journal import events
from ..journal.reader import JournalReader, read_run
from ..journal.results import RunResult, ScenarioResult, StepResult
from ..journal.writer import FILE_NAME, Journal
from ..machine.environment import make_redactor
from ..planning.catalog import Catalog, Entry
from ..reports.folders import create_run_folder
from ..reports.writer import is_newest, write_reports
from ..runner.run import new_run_id
from .answers import (
    WHY_LABELS,
    InvalidAnswer,
    StepAnswer,
    check_answer,
    facts_of,
    outcome_of,
    read_field,
)
from .rendering import MATERIALS_LIST, RenderedStep, render_checklist
from .scrubbing import without_personal_details

TARGET = "by-hand"


@dataclass(frozen=True)
class ChecklistOptions:
    """What every walk of one command or console has in common."""

    catalog: Catalog
    settings: Settings
    out: Path
    options: Sequence[str] = ()
    """The command-line options with which a walk can be taken up again."""


def sessions_of(history: RunHistory, scenario: str) -> list[PastRun]:
    """Newest first."""
    return [run for run in history.runs if run.result.walked and scenario in run.result.scenarios]


def unfinished_session(history: RunHistory, scenario: str) -> PastRun | None:
    newest = next(iter(sessions_of(history, scenario)), None)
    return newest if newest and newest.result.status is not RunStatus.FINISHED else None


class ChecklistSession:
    """Nothing is written until the environment is recorded. Close it, to end or pause its run."""

    def __init__(
        self, checklist_options: ChecklistOptions, entry: Entry, folder: Path | None = None
    ) -> None:
        """With `folder`, that run goes on."""
        self._desk, self.entry = checklist_options, entry
        self.folder = (folder or checklist_options.out / "runs" / new_run_id()).resolve()
        self._files = self.folder / entry.id / "files"
        self.checklist = render_checklist(
            checklist_options.catalog, entry, checklist_options.settings, str(self._files)
        )
        variables = sorted(checklist_options.catalog.secret_names())
        self._redactor = make_redactor(checklist_options.catalog, variables)
        self._journal: Journal | None = None
        self.result = RunResult()
        if folder:
            self._take_up()

    @property
    def scenario(self) -> ScenarioResult | None:
        return self.result.scenarios.get(self.checklist.id)

    @property
    def environment(self) -> dict[str, str]:
        """Empty until it has been recorded."""
        build = self.scenario.build if self.scenario else {}
        return {
            item.key: str(build[item.key]) for item in self.checklist.fields if item.key in build
        }

    def result_of(self, task: RenderedStep) -> StepResult | None:
        return self.scenario and self.scenario.steps[task.number]

    @property
    def unanswered_steps(self) -> list[RenderedStep]:
        return [
            t for t in self.checklist.steps if not ((step := self.result_of(t)) and step.answers)
        ]

    @property
    def verdict_so_far(self) -> Verdict:
        return Verdict.of(step.verdict for step in (self.scenario.checks if self.scenario else ()))

    def suggest_environment(self, history: RunHistory) -> dict[str, str]:
        """Values to confirm: this machine's, and else those of the pack's last checklist."""
        if self.environment:
            return self.environment
        earlier = (
            {key: str(value) for key, value in scenario.build.items()}
            for run in history.runs
            for scenario in run.result.scenarios.values()
            if run.result.walked and scenario.build
            if scenario.plan["pack"] == self.entry.pack.name
        )
        last = next(earlier, dict[str, str]())
        found = {**self.checklist.gather_fields(self._desk.settings), DATE.key: str(date.today())}
        return {f.key: found.get(f.key) or last.get(f.key, "") for f in self.checklist.fields}

    def read_field(self, item: Field, given: Mapping[str, str]) -> str:
        """The value as it would be recorded. Raises `Refused`."""
        value = read_field(item, given)
        if item is TESTER and self._private(value) != value:
            problem = "Reports hide account names and addresses. Give the name to be shown."
            raise InvalidAnswer(item.key, problem)
        return self._private(value)

    def record_environment(self, given: Mapping[str, str]) -> None:
        """The first time, this begins the run. Later, each change is noted in its reports."""
        sheet, before = self.checklist, self.environment
        values = {item.key: self.read_field(item, given) for item in sheet.fields}
        if values == before:
            return
        answered = len(sheet.steps) - len(self.unanswered_steps)
        changes = [
            events.Remarked(
                scenario=sheet.id,
                text=f"{item.label} was changed from {before[item.key]} to {values[item.key]}, "
                f"after {answered} of the {len(sheet.steps)} steps had been answered.",
            )
            for item in sheet.fields
            if answered and before[item.key] != values[item.key]
        ]
        build = {**sheet.materials.build, **values, REVISION: sheet.revision}
        self._record(*changes, events.BuildRecorded(scenario=sheet.id, build=build))

    def answer(self, task: RenderedStep, answer: StepAnswer, via: str) -> None:
        """It is on disk when this returns. `via` says how it was given."""
        check_answer(task, answer)
        assert self.environment, "the environment comes first"
        answer = replace(
            answer, observed=self._private(answer.observed), why=self._private(answer.why)
        )
        tester = self.environment[TESTER.key]
        self._record(
            events.Answered(
                scenario=self.checklist.id,
                number=task.number,
                tester=tester,
                via=via,
                facts=facts_of(task, answer),
                evidence=self._write_evidence(task, answer, f"{tester}, by {via}"),
                **vars(outcome_of(task, answer)),
            )
        )

    def close(self) -> None:
        """Finishes the run if every step has an answer, and pauses it if not."""
        try:
            if self._journal and self.result.status is RunStatus.UNFINISHED:
                if self.unanswered_steps:
                    self._record(events.RunFinished(status=RunStatus.PAUSED))
                else:
                    ended = events.ScenarioFinished(scenario=self.checklist.id)
                    self._record(ended, events.RunFinished(status=RunStatus.FINISHED))
        finally:
            self._let_go()

    def _private(self, text: str) -> str:
        return without_personal_details(self._redactor.redact(text))

    def _write_evidence(self, task: RenderedStep, answer: StepAnswer, who: str) -> list[str]:
        """The journal clips a long observation, and does not hold the instructions."""
        step, asked = self.result_of(task), task.instructions
        earlier = len(step.answers) if step else 0
        name = f"{self.checklist.id}/evidence/{task.number:02}-{task.id}.{earlier + 1}.log"
        evidence = Evidence(self._opened(), name, "w")
        evidence.note(f"{'Corrected to' if earlier else 'Answered'} {answer.verdict} ({who})")
        for title, text in (
            ("Do", asked.do),
            ("Copy", asked.copy),
            ("Look for", asked.look_for),
            ("Observed", answer.observed),
            (WHY_LABELS.get(answer.verdict, ""), answer.why),
            *facts_of(task, answer).items(),
        ):
            if text.strip():
                evidence.note(f"{title}:", "\n".join(f"  | {row}" for row in text.splitlines()))
        evidence.close()
        return evidence.paths

    def _record(self, *new: events.Event) -> None:
        journal, first = self._opened(), not self.result.id
        for event in (*self._lead_in(), *new):
            journal.append(event)
        if (error := journal.write_error or self._sync()) is not None:
            # The fold in memory is now ahead of the disk, and the disk is the record.
            self._let_go()
            self.result = RunResult() if first else read_run(self.folder)
            raise UsageError(f"This was not saved in {self.folder}: {error.strerror}.")
        write_reports(journal, newest=first or is_newest(journal))
        if error := journal.write_error:
            journal.write_error = None
            raise UsageError(f"This was saved, but its reports were not: {error.strerror}.")

    def _lead_in(self) -> list[events.Event]:
        if self.result.id:
            return [] if self.result.status is RunStatus.UNFINISHED else [events.RunResumed()]
        [scenario] = self.checklist.plan.scenarios
        started = events.RunStarted(
            run_id=self.folder.name,
            seatrial=version("seatrial"),
            target=TARGET,
            faults=[],
            options=list(self._desk.options),
            tiers={scenario.id: scenario.tier},
            plan=self.checklist.plan.document(),
            walked=True,
        )
        return [started, events.ScenarioStarted(scenario=scenario.id)]

    def _sync(self) -> OSError | None:
        """Unlike a run's, a tester's work cannot be done again for free after a power cut."""
        try:
            with (self.folder / FILE_NAME).open("rb") as file:
                os.fsync(file.fileno())
        except OSError as error:
            return error

    def _take_up(self) -> None:
        run, sheet = read_run(self.folder), self.checklist
        if not run.walked or sheet.id not in run.scenarios:
            raise UsageError(f"The run {run.id} is no walk of {sheet.id}.")
        if run.scenarios[sheet.id].build.get(REVISION, sheet.revision) != sheet.revision:
            raise UsageError(
                f"The checklist, or a setting that it uses, has changed since the run {run.id} "
                "began, so that run cannot go on. Put it back, or start a new run (--new)."
            )
        self._opened()

    def _opened(self) -> Journal:
        """It holds the journal's lock, so that one run has one tester at a time."""
        if self._journal:
            return self._journal
        reader = JournalReader(self.folder)
        try:
            if (self.folder / FILE_NAME).exists() and reader.catch_up() and reader.alive:
                raise UsageError(f"The run {self.folder.name} is open elsewhere. Close it there.")
            if not self.folder.exists():
                create_run_folder(self._desk.out, self.folder.name)
            self._files.parent.mkdir(parents=True, exist_ok=True)
            for name, text in self.checklist.materials.files.items():
                (self._files / name).parent.mkdir(parents=True, exist_ok=True)
                (self._files / name).unlink(missing_ok=True)  # it may have become a link
                (self._files / name).write_text(text, encoding="utf-8")
            replace_file(
                self._files.with_name(MATERIALS_LIST), "\n".join(self.checklist.materials.files)
            )
            self._journal = Journal(self.folder, self._redactor)
        except OSError as error:
            place = error.filename or self.folder
            raise UsageError(f"Cannot write to {place}: {error.strerror}.") from None
        reader.catch_up()
        self.result = self._journal.result = reader.result
        return self._journal

    def _let_go(self) -> None:
        if self._journal:
            self._journal.close()
            self._journal = None
