"""The supervisor of a run: it hands scenarios to workers, and runs no step itself.

There is one worker for each target, or several for a new rehearsal and for scenarios that run side
by side. The supervisor follows the journal to which they append. When a worker dies or stops
answering, the supervisor fails the step that it was running, and has a new worker replay that
scenario's cleanup from the ledger.
"""

from collections import Counter
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass

from ..authoring.plan import Plan
from ..enums import Cause, Json, Kind, Verdict
from ..journal.events import Event, InstanceKept, ScenarioFinished, StepAdded, StepFinished
from ..journal.results import ScenarioResult, StepResult
from ..journal.writer import Journal
from ..machine.ledger import Ledger
from ..machine.locks import TargetBusy, hold_target
from ..machine.machine import TargetSpec
from ..outcome import Outcome
from ..planning.catalog import Catalog
from ..reports.writer import write_scenario_results
from ..workers.cancellation import Cancellation
from ..workers.descendants import Descendants
from ..workers.run_cache import Concealed, Once
from ..workers.worker import Worker, wait_for_messages
from .options import RunOptions
from .scenario_runner import busy_outcome, skip_scenario, write_failure_outcome
from .scenario_worker import Assignment, Replay, ScenarioJob, TaskDone

_MOST_DEATHS = 2
"""A cleanup is tried again after its worker's first death, which it may not have caused."""
_CLOSE_TARGET_STEP: Json = {
    "id": "cleanup.leave",
    "kind": Kind.CLEANUP,
    "description": "leave the target",
}


@dataclass(eq=False)
class _Slot:
    """A place for one worker on a target."""

    target: TargetSpec
    refusal: Outcome | None = None
    worker: Worker | None = None
    task: Assignment | Replay | None = None


class Supervisor:
    """Runs a plan's scenarios to their end, whatever happens to the workers.

    `run` locks each target, starts a worker when there is a scenario for it, and polls the workers
    until no scenario is left. It then shuts them down and releases the locks.
    """

    def __init__(
        self,
        catalog: Catalog,
        plan: Plan,
        options: RunOptions,
        journal: Journal,
        ledger: Ledger,
        stop: Cancellation,
    ) -> None:
        self.faults_asked_early: frozenset[str] | None = None
        """See `ScenarioRunner.faults_asked_early`, for the scenario that ended last."""
        self._catalog, self._plan, self._options = catalog, plan, options
        self._journal, self._ledger, self._stop = journal, ledger, stop
        self._plans = {scenario.id: scenario for scenario in plan.scenarios}
        self._waiting = list(plan.scenarios)
        self._declined: dict[str, set[TargetSpec]] = {id: set() for id in self._plans}
        self._slots = [_Slot(target) for target in _worker_targets(plan, options)]
        self._locks = [*journal.descriptors, ledger.descriptor]
        self._once: dict[str, Once] = {}
        self._deaths = Counter[tuple[str, int | None]]()
        """By scenario, and by the number of the step that was running."""

    def run(self, descendants: Descendants) -> None:
        """Return when every scenario has finished and every worker has ended."""
        self._journal.follow()
        with ExitStack() as held:
            held.callback(self._ledger.read_again)
            for slot in () if self._plan.side_by_side else self._slots:
                self._lock_target(slot, held)
            held.callback(self._kill_workers)
            while self._assign_scenarios():
                self._poll_workers(descendants)
            for worker in self._workers:
                worker.send(None)
            while self._workers:
                self._poll_workers(descendants)
        for scenario in self._waiting:
            halt = self._reason_to_halt()
            assert halt is not None, "a scenario waits only once the run is halted"
            skip_scenario(self._journal, scenario, halt)

    @property
    def _workers(self) -> list[Worker]:
        return [slot.worker for slot in self._slots if slot.worker]

    def _lock_target(self, slot: _Slot, held: ExitStack) -> None:
        try:
            holder = f"run {self._journal.result.id}"
            self._locks += held.enter_context(hold_target(slot.target, holder))
        except TargetBusy as error:
            slot.refusal = busy_outcome(error)

    def _kill_workers(self) -> None:
        for worker in self._workers:
            worker.kill()

    def _reason_to_halt(self) -> Outcome | None:
        """Why no more scenarios may start, if that is so."""
        for scenario in self._journal.result.scenarios.values() if self._options.fail_fast else ():
            if scenario.verdict is Verdict.FAIL:
                message = f"{scenario.id} failed, and --fail-fast is on"
                return Outcome.not_executed("fail-fast", message)
        return write_failure_outcome(self._journal) or self._stop.outcome()

    def _assign_scenarios(self) -> bool:
        """Give idle workers their next scenario. Returns whether any work is left."""
        for slot in self._slots:
            while (
                not slot.task and self._has_room() and (assignment := self._next_assignment(slot))
            ):
                if not slot.refusal:
                    self._assign(slot, assignment)
                elif assignment.is_last_resort:
                    plan = self._plans[assignment.scenario]
                    skip_scenario(self._journal, plan, slot.refusal, slot.target.name)
                else:
                    self._decline(slot, assignment)
        is_busy = any(slot.task for slot in self._slots)
        return is_busy or (bool(self._waiting) and not self._reason_to_halt())

    def _has_room(self) -> bool:
        busy_slots = sum(slot.task is not None for slot in self._slots)
        return (
            bool(self._waiting) and busy_slots < self._options.jobs and not self._reason_to_halt()
        )

    def _next_assignment(self, slot: _Slot) -> Assignment | None:
        targets = {each.target for each in self._slots}
        for scenario in self._waiting:
            untried = targets - self._declined[scenario.id]
            if slot.target in untried or not untried:
                self._waiting.remove(scenario)
                return Assignment(scenario.id, is_last_resort=untried <= {slot.target})
        return None

    def _decline(self, slot: _Slot, assignment: Assignment) -> None:
        self._declined[assignment.scenario].add(slot.target)
        self._waiting.insert(0, self._plans[assignment.scenario])

    def _assign(self, slot: _Slot, task: Assignment | Replay) -> None:
        if slot.worker is None:
            assert self._journal.folder is not None
            job = ScenarioJob(
                catalog=self._catalog,
                plan=self._plan,
                options=self._options,
                target=slot.target,
                folder=self._journal.folder,
                result=self._journal.result,
                ledger=self._ledger.path,
                has_peers=len(self._slots) > 1,
            )
            slot.worker = Worker(job, self._locks)
            for message in self._once.values():
                slot.worker.send(message)
        slot.task = task
        slot.worker.send(task)

    def _poll_workers(self, descendants: Descendants) -> None:
        wait_for_messages(self._workers)
        descendants.reap()
        for slot in self._slots:
            if worker := slot.worker:
                messages = list(worker.poll(self._stop))
                self._journal.catch_up()  # what it wrote before it sent those
                for message in messages:
                    self._handle_message(slot, message)
                if worker.has_ended:
                    slot.worker = None
                    self._on_worker_exit(slot, worker.failure or "ended early")

    def _handle_message(self, slot: _Slot, message: object) -> None:
        if isinstance(message, Event):  # one that the disk had no room for
            self._journal.observe(message)
        elif isinstance(message, Once):
            self._broadcast(self._once.setdefault(message.key, message), slot)
        elif isinstance(message, Concealed):
            self._journal.redactor.secrets.add("", message.value)
            self._broadcast(message, slot)
        elif isinstance(message, TaskDone):
            task, slot.task = slot.task, None
            self._journal.write_error = self._journal.write_error or message.write_error
            self.faults_asked_early = message.faults_asked_early
            if isinstance(task, Replay):
                self._finish_scenario(self._journal.result.scenarios[task.scenario])
            elif task and not message.was_taken:
                self._decline(slot, task)
            elif task and len(self._plans) > 1:  # otherwise the run's reports follow at once
                write_scenario_results(self._journal, task.scenario)

    def _broadcast(self, message: object, sender: _Slot) -> None:
        """Send a message to every worker. Its sender comes last, since it is waiting for it."""
        for slot in sorted(self._slots, key=lambda slot: slot is sender):
            if slot.worker:
                slot.worker.send(message)

    def _on_worker_exit(self, slot: _Slot, how: str) -> None:
        """Fail the steps that a dead worker was running, and have its cleanup replayed."""
        task, slot.task = slot.task, None
        if task is None:
            return
        result = self._journal.result.scenarios[task.scenario]
        died = Outcome.failed(Cause.HARNESS, f"the worker process that ran it {how}")
        if result.started is None:
            skip_scenario(self._journal, self._plans[result.id], died, slot.target.name)
        if result.finished is not None:
            return
        running = [step for step in result.counted_steps if step.writing]
        self._fail_running_steps(result, running, died)
        numbers = [step.number for step in running] or [None]
        self._deaths.update((result.id, place) for place in numbers)
        if self._deaths[result.id, None] > _MOST_DEATHS or self._stop.abandon_cleanup:
            self._finish_scenario(result)
        else:
            self._assign(slot, Replay(result.id, self._cleanups_to_skip(result)))

    def _fail_running_steps(
        self, result: ScenarioResult, running: Sequence[StepResult], died: Outcome
    ) -> None:
        planned = [
            s for s in result.counted_steps if s.finished is None and s.kind is not Kind.CLEANUP
        ]
        failing = running or planned[:1]
        if not (failing or result.failures):
            number = max(result.steps) + 1
            self._journal.append(StepAdded(scenario=result.id, number=number, **_CLOSE_TARGET_STEP))
            failing = [result.steps[number]]
        for step in failing:
            self._finish_step(result, step, died)
        for step in planned:
            if step.finished is None:
                self._finish_step(
                    result, step, Outcome.not_executed("earlier-failure", died.message)
                )

    def _cleanups_to_skip(self, result: ScenarioResult) -> frozenset[int]:
        """The cleanups that failed by themselves, or that have ended too many workers."""
        return frozenset(
            step.number
            for step in result.failures
            if not 0 < self._deaths[result.id, step.number] < _MOST_DEATHS
        )

    def _finish_scenario(self, result: ScenarioResult) -> None:
        self._ledger.read_again()
        for record in self._ledger.records.values():
            if record.scenario == result.id and record.kept and not result.kept:
                self._journal.append(InstanceKept(scenario=result.id, run_id=record.kept.runs[0]))
        self._journal.append(ScenarioFinished(scenario=result.id))

    def _finish_step(self, result: ScenarioResult, step: StepResult, outcome: Outcome) -> None:
        folder = self._journal.folder
        evidence = [path for path in step.writing if folder and (folder / path).exists()]
        self._journal.append(
            StepFinished(scenario=result.id, number=step.number, evidence=evidence, **vars(outcome))
        )


def _worker_targets(plan: Plan, options: RunOptions) -> list[TargetSpec]:
    """The target of each worker."""
    has_room = options.target.is_new_rehearsal or plan.side_by_side
    if has_room and not (options.more_targets or options.reuse):
        return [options.target] * min(options.jobs, len(plan.scenarios))
    return options.targets
