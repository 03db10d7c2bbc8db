"""Shares a run's scenarios out among targets, each to one that meets its needs."""

from collections.abc import Callable, Sequence
from multiprocessing.connection import wait

from .events import Event, ScenarioFinished, StepAdded, StepFinished
from .machines import TargetSpec
from .outcome import Outcome
from .plan import Plan, ScenarioPlan
from .station import Ongoing, refuse
from .vocabulary import Cause, Json, Kind
from .workers import Answer, Crash, Offer, Worker

_TICK = 0.05
_LEAVING: Json = {"id": "cleanup.leave", "kind": Kind.CLEANUP, "description": "leave the target"}


class Pool:
    def __init__(self, run: Ongoing, plan: Plan, halted: Callable[[], Outcome | None]) -> None:
        """`halted` says why no more scenarios may start, once that is so."""
        self._plan = plan
        self._journal = run.journal
        self._run = run
        self._halted = halted
        self._waiting = list(plan.scenarios)
        self._declined: dict[str, set[TargetSpec]] = {s.id: set() for s in plan.scenarios}
        self._workers: list[Worker] = []

    def run(self, targets: Sequence[TargetSpec]) -> None:
        """With one worker for each of these."""
        try:
            for target in targets:
                worker = Worker(target)
                worker.start(self._run, self._plan, self._workers)
                self._workers.append(worker)
            while self._hand_out(self._run.options.jobs):
                ready = wait([worker.pipe for worker in self._workers], _TICK)
                for worker in list(self._workers):
                    worker.pass_on(self._run.stop)
                    if worker.pipe in ready:
                        self._hear(worker)
        finally:
            for worker in self._workers:
                worker.dismiss()
        orphaned = Outcome.not_executed("no-worker", "every worker of this run had died")
        for scenario in self._waiting:
            refuse(self._journal, scenario, self._halted() or orphaned)

    def _hand_out(self, jobs: int) -> bool:
        """Returns whether any worker has something to do."""
        busy = sum(worker.offer is not None for worker in self._workers)
        targets = {worker.target for worker in self._workers}
        for worker in self._workers:
            if worker.offer or busy >= jobs or self._halted():
                continue
            for scenario in self._waiting:
                untried = targets - self._declined[scenario.id]
                if worker.target in untried or not untried:
                    self._waiting.remove(scenario)
                    worker.give(Offer(scenario.id, last_resort=untried <= {worker.target}))
                    busy += 1
                    break
        return busy > 0

    def _hear(self, worker: Worker) -> None:
        try:
            message: Event | Answer | Crash = worker.pipe.recv()
        except (EOFError, OSError):
            self._bury(worker)
            return
        if isinstance(message, Event):
            self._journal.observe(message)
            return
        if isinstance(message, Crash):
            self._bury(worker, f"crashed: {message.error}")
            return
        offer, worker.offer = worker.offer, None
        self._journal.write_error = self._journal.write_error or message.write_error
        if offer and not message.taken:
            self._declined[offer.scenario].add(worker.target)
            self._waiting.insert(0, self._scenario(offer))

    def _bury(self, worker: Worker, how: str = "") -> None:
        """What it had finished stands, what it was doing fails, and `clean` has the rest."""
        self._workers.remove(worker)
        code = worker.dismiss()
        if worker.offer is None:
            return
        plan = self._scenario(worker.offer)
        result = self._journal.result.scenarios[plan.id]
        how = how or f"ended with status {code}"
        died = Outcome.failed(Cause.HARNESS, f"the process that ran it {how}")
        if result.started is None:
            refuse(self._journal, plan, died)
        elif result.finished is None:
            if all(step.finished is not None for step in result.judged):
                number = max(result.steps) + 1
                self._journal.append(StepAdded(scenario=plan.id, number=number, **_LEAVING))
            unfinished = [step for step in result.judged if step.finished is None]
            culprits = [step for step in unfinished if step.started] or unfinished[:1]
            left = Outcome.not_executed("earlier-failure", died.message)
            for step in unfinished:
                outcome = vars(died if step in culprits else left)
                self._journal.append(StepFinished(scenario=plan.id, number=step.number, **outcome))
            self._journal.append(ScenarioFinished(scenario=plan.id))

    def _scenario(self, offer: Offer) -> ScenarioPlan:
        return next(s for s in self._plan.scenarios if s.id == offer.scenario)
