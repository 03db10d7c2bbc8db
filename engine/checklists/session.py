"""One tester performing one checklist. The run's journal holds all of the state."""

import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import date
from importlib.metadata import version
from pathlib import Path

from ..authoring.checklist import DATE, REVISION, TESTER, Field, Settings
from ..enums import Json, RunStatus, Verdict
from ..errors import UsageError
from ..execution.evidence import Evidence
from ..files.atomic import replace_file
from ..history.runs import PastRun, RunHistory
from ..journal import events
from ..journal.known_failures import KnownFailure
from ..journal.reader import JournalReader, read_run
from ..journal.results import RunResult, ScenarioResult, StepResult, rerun_command
from ..journal.writer import FILE_NAME, Journal
from ..machine.environment import make_redactor
from ..machine.ledger import Ledger, ledger_path
from ..machine.origin import current_origin
from ..planning.catalog import Catalog, Entry
from ..reports.folders import create_run_folder
from ..reports.writer import is_newest, write_reports
from ..runner.reuse import kept_runs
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
from .rendering import MATERIALS_LIST, RenderedChecklist, RenderedStep, render_checklist
from .scrubbing import without_personal_details


@dataclass(frozen=True)
class ChecklistOptions:
    """What all the sessions of one command or console share."""

    catalog: Catalog
    settings: Settings
    out: Path
    options: Sequence[str] = ()
    """The command-line options with which a session can be resumed."""
    known_failures: Sequence[KnownFailure] = ()


def sessions_of(history: RunHistory, scenario: str) -> list[PastRun]:
    """The runs in which a tester performed this checklist, newest first."""
    return [
        run for run in history.runs if run.result.is_checklist and scenario in run.result.scenarios
    ]


def unfinished_session(history: RunHistory, scenario: str) -> PastRun | None:
    """The newest run of this checklist, if it can be resumed."""
    newest = next(iter(sessions_of(history, scenario)), None)
    if newest is None or newest.result.status is RunStatus.FINISHED:
        return None
    return None if _has_lost_instance(newest.result, scenario) else newest


def _has_lost_instance(run: RunResult, scenario: str) -> bool:
    """Whether some steps are still to be answered, and what was set up for them is not there."""
    steps = run.scenarios[scenario].steps.values()
    is_waiting = any(step.manual and not step.answers for step in steps)
    return is_waiting and not all(step.manual for step in steps) and run.id not in kept_runs()


class ChecklistSession:
    """Records a tester's answers as a run.

    `record_environment` starts the run, and nothing is written before it. Each `answer` is saved
    at once. `close` finishes or pauses the run, and a new session given its `folder` resumes it.

    If the scenario has automatic steps, they have begun the run, and it is not finished while their
    instance is up. `frontend.checklists` sets that up and removes it.
    """

    def __init__(
        self,
        options: ChecklistOptions,
        entry: Entry,
        folder: Path | None = None,
        *,
        is_set_up: bool = False,
    ) -> None:
        """With `is_set_up`, the caller has run any automatic steps, and will clean up."""
        if entry.manual and not (entry.is_all_manual or is_set_up):
            command = rerun_command(entry.id, list(options.options), is_checklist=True)
            raise UsageError(f"{entry.id} has automatic steps. Perform it with: {command}")
        self._options, self.entry = options, entry
        self.folder = (folder or options.out / "runs" / new_run_id()).resolve()
        self._files = self.folder / entry.id / "files"
        self._redactor = make_redactor(options.catalog, sorted(options.catalog.secret_names()))
        self._journal: Journal | None = None
        self.result = RunResult()
        if folder:
            self._resume()
        else:
            self.checklist = self._render()

    def _render(self, facts: Mapping[str, str] | None = None) -> RenderedChecklist:
        catalog, settings = self._options.catalog, self._options.settings
        return render_checklist(catalog, self.entry, settings, str(self._files), facts)

    @property
    def has_instance(self) -> bool:
        """Whether something that the automatic steps made has yet to be cleaned up."""
        return not self.entry.is_all_manual and ledger_path(self.result.id).exists()

    @property
    def scenario(self) -> ScenarioResult | None:
        """None until the run has started."""
        return self.result.scenarios.get(self.entry.id)

    @property
    def environment(self) -> dict[str, str]:
        """The environment record. Empty until the run has started."""
        build = self.scenario.build if self.scenario else {}
        return {f.key: str(build[f.key]) for f in self.checklist.fields if f.key in build}

    def result_of(self, step: RenderedStep) -> StepResult | None:
        """A step's result so far."""
        return self.scenario and self.scenario.steps[step.number]

    @property
    def unanswered_steps(self) -> list[RenderedStep]:
        """The steps that have no answer yet."""
        return [s for s in self.checklist.steps if not ((r := self.result_of(s)) and r.answers)]

    @property
    def verdict_so_far(self) -> Verdict:
        """The worst verdict of the steps, whether or not the run has finished."""
        return Verdict.of(step.verdict for step in (self.scenario.checks if self.scenario else ()))

    def suggest_environment(self, history: RunHistory) -> dict[str, str]:
        """Values to confirm: those found on this machine, or else the pack's last ones."""
        if self.environment:
            return self.environment
        builds = (
            scenario.build
            for run in history.runs
            for scenario in run.result.scenarios.values()
            if run.result.is_checklist and scenario.plan["pack"] == self.entry.pack.name
        )
        last = next((build for build in builds if TESTER.key in build), Json())
        found = {**self.checklist.gather_fields(self._options.settings), DATE.key: date.today()}
        return {f.key: str(found.get(f.key) or last.get(f.key, "")) for f in self.checklist.fields}

    def read_field(self, item: Field, given: Mapping[str, str]) -> str:
        """The value as it would be recorded. Raises `InvalidAnswer`."""
        value = read_field(item, given)
        if item is TESTER and self._redact(value) != value:
            problem = "Reports hide account names and addresses. Give the name to be shown."
            raise InvalidAnswer(item.key, problem)
        return self._redact(value)

    def record_environment(self, given: Mapping[str, str]) -> None:
        """Start the run. Later calls correct the record, and the reports note each change."""
        checklist, before = self.checklist, self.environment
        values = {item.key: self.read_field(item, given) for item in checklist.fields}
        if values == before:
            return
        answered = len(checklist.steps) - len(self.unanswered_steps)
        changes = [
            events.Remarked(
                scenario=checklist.id,
                text=f"{item.label} was changed from {before[item.key]} to {values[item.key]}, "
                f"after {answered} of the {len(checklist.steps)} steps had been answered.",
            )
            for item in checklist.fields
            if answered and before[item.key] != values[item.key]
        ]
        build = {**checklist.materials.build, **values, REVISION: checklist.revision}
        self._record(*changes, events.BuildRecorded(scenario=checklist.id, build=build))

    def answer(self, step: RenderedStep, answer: StepAnswer, via: str) -> None:
        """Validate an answer and save it to disk. `via` says how it was given."""
        check_answer(step, answer)
        assert self.environment, "the environment comes first"
        observed, why = map(self._redact, (answer.observed, answer.why))
        answer = replace(answer, observed=observed, why=why)
        tester = self.environment[TESTER.key]
        self._record(
            events.Answered(
                scenario=self.entry.id,
                number=step.number,
                tester=tester,
                via=via,
                facts=facts_of(step, answer),
                evidence=self._write_evidence(step, answer, f"{tester}, by {via}"),
                **vars(outcome_of(step, answer)),
            )
        )

    def close(self) -> None:
        """Finish the run if every step has an answer, and otherwise pause it."""
        try:
            if self._journal and self.result.id:
                if not (self.unanswered_steps or self.has_instance):
                    self.finish()
                elif self.result.status is RunStatus.UNFINISHED:
                    self._record(events.RunFinished(status=RunStatus.PAUSED))
        finally:
            self._release()

    def finish(self) -> None:
        """Record that the run is over, unless that is on record."""
        if self.result.status is not RunStatus.FINISHED:
            ended = events.ScenarioFinished(scenario=self.entry.id)
            self._record(ended, events.RunFinished(status=RunStatus.FINISHED))

    def _redact(self, text: str) -> str:
        return without_personal_details(self._redactor.redact(text))

    def _write_evidence(self, step: RenderedStep, answer: StepAnswer, who: str) -> list[str]:
        """Save the instructions and the whole observation, which the journal does not keep."""
        result, asked = self.result_of(step), step.instructions
        earlier = len(result.answers) if result else 0
        name = f"{self.entry.id}/evidence/{step.number:02}-{step.id}.{earlier + 1}.log"
        evidence = Evidence(self._open_journal(), name, "w")
        evidence.note(f"{'Corrected to' if earlier else 'Answered'} {answer.verdict} ({who})")
        for title, text in (
            ("Do", asked.do),
            ("Copy", asked.copy),
            ("Look for", asked.look_for),
            ("Observed", answer.observed),
            (WHY_LABELS.get(answer.verdict, ""), answer.why),
            *facts_of(step, answer).items(),
        ):
            if text.strip():
                evidence.note(f"{title}:", "\n".join(f"  | {row}" for row in text.splitlines()))
        evidence.close()
        return evidence.paths

    def _record(self, *new: events.Event) -> None:
        journal, first = self._open_journal(), not self.result.id
        for event in (*self._opening_events(), *new):
            journal.append(event)
        try:
            if journal.write_error:
                raise journal.write_error
            with (self.folder / FILE_NAME).open("rb") as file:
                os.fsync(file.fileno())  # a power cut must not lose a tester's work
        except OSError as error:
            # The result in memory is now ahead of the journal, so read it again.
            self._release()
            self.result = RunResult() if first else read_run(self.folder)
            raise UsageError(f"This was not saved in {self.folder}: {error.strerror}.") from None
        write_reports(journal, newest=first or is_newest(journal))
        if error := journal.write_error:
            journal.write_error = None
            raise UsageError(f"This was saved, but its reports were not: {error.strerror}.")

    def _opening_events(self) -> list[events.Event]:
        if self.result.id:
            return [] if self.result.status is RunStatus.UNFINISHED else [events.RunResumed()]
        [scenario] = self.checklist.plan.scenarios
        started = events.RunStarted(
            run_id=self.folder.name,
            seatrial=version("seatrial"),
            target="by-hand",
            faults=[],
            options=list(self._options.options),
            tiers={scenario.id: scenario.tier},
            plan=self.checklist.plan.document(),
            walked=True,
            known_failures=[entry.stored() for entry in self._options.known_failures],
            origin=current_origin(),
        )
        return [started, events.ScenarioStarted(scenario=scenario.id)]

    def _resume(self) -> None:
        run, name = read_run(self.folder), self.entry.id
        if not run.is_checklist or name not in run.scenarios:
            raise UsageError(f"The run {run.id} is not a run of the checklist {name}.")
        if _has_lost_instance(run, name):
            raise UsageError(f"What the run {run.id} set up is gone. Start a new run (--new).")
        self.checklist = self._render(None if self.entry.is_all_manual else self._facts(run))
        scenario, revision = run.scenarios[name], self.checklist.revision
        numbers = {step.id: step.number for step in scenario.checks if step.manual}
        has_same_steps = list(numbers) == [step.id for step in self.checklist.steps]
        if scenario.build.get(REVISION, revision) != revision or not has_same_steps:
            raise UsageError(
                f"The checklist, or a setting that it uses, has changed since the run {run.id} "
                "started, so it cannot be resumed. Undo the change, or start a new run (--new)."
            )
        steps = [replace(step, number=numbers[step.id]) for step in self.checklist.steps]
        self.checklist = replace(self.checklist, steps=steps)
        self._open_journal()

    def _facts(self, run: RunResult) -> Mapping[str, str] | None:
        """What the automatic steps exported. The journal's copy has lost its paths to redaction."""
        if run.id not in kept_runs():
            return None
        ledger = Ledger.look_at(ledger_path(run.id))
        for value in ledger.concealed:
            self._redactor.secrets.add("", value)
        kept = [record.kept.facts for record in ledger.records.values() if record.kept]
        # The ledger has each of the user's secrets as its name between two NULs.
        return {k: re.sub("\0(.*?)\0", r"$\1", v) for facts in kept for k, v in facts.items()}

    def _open_journal(self) -> Journal:
        """Open and lock the journal, so that a run has one tester at a time."""
        if self._journal:
            return self._journal
        reader = JournalReader(self.folder)
        try:
            if (self.folder / FILE_NAME).exists() and reader.catch_up() and reader.alive:
                raise UsageError(f"The run {self.folder.name} is open elsewhere. Close it there.")
            if not self.folder.exists():
                create_run_folder(self._options.out, self.folder.name)
            self._files.parent.mkdir(parents=True, exist_ok=True)
            files = self.checklist.materials.files
            for name, text in files.items():
                (path := self._files / name).parent.mkdir(parents=True, exist_ok=True)
                path.unlink(missing_ok=True)  # it may have become a link
                path.write_text(text, encoding="utf-8")
            replace_file(self._files.with_name(MATERIALS_LIST), "\n".join(files))
            self._journal = Journal(self.folder, self._redactor)
        except OSError as error:
            place = error.filename or self.folder
            raise UsageError(f"Cannot write to {place}: {error.strerror}.") from None
        reader.catch_up()
        self.result = self._journal.result = reader.result
        return self._journal

    def _release(self) -> None:
        if self._journal:
            self._journal.close()
            self._journal = None
