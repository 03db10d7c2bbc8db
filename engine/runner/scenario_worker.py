"""The job of a run's worker: to run the scenarios that it is given, on one target.

It appends to the run's own journal and ledger, so nothing is in transit when it is killed.
"""

from dataclasses import dataclass
from pathlib import Path

from ..authoring.plan import Plan
from ..journal.results import RunResult
from ..journal.writer import Journal
from ..machine.environment import run_redactor, secret_variables
from ..machine.ledger import Ledger
from ..machine.machine import TargetSpec
from ..planning.catalog import Catalog
from ..workers.run_cache import RunCache
from ..workers.worker import WorkerChannel
from .options import RunOptions
from .scenario_runner import RunState, open_runner


@dataclass(frozen=True)
class Assignment:
    """A scenario for a worker to run, if its target meets the scenario's requirements."""

    scenario: str
    is_last_resort: bool
    """No other target can take it, so whatever stands in its way is to be recorded here."""


@dataclass(frozen=True)
class Replay:
    """A scenario whose worker has died, and whose cleanup this worker is to do."""

    scenario: str
    skipped: frozenset[int]
    """The cleanups that must not be tried again."""


@dataclass(frozen=True)
class TaskDone:
    """A worker has finished with its `Assignment` or its `Replay`."""

    was_taken: bool
    write_error: OSError | None
    faults_asked_early: frozenset[str] | None


@dataclass(frozen=True, kw_only=True)
class ScenarioJob:
    """All that the worker needs. It can be pickled."""

    catalog: Catalog
    plan: Plan
    options: RunOptions
    target: TargetSpec
    folder: Path
    result: RunResult
    ledger: Path
    has_peers: bool

    def __call__(self, channel: WorkerChannel) -> None:
        """Serve until the supervisor sends None."""
        plans = {scenario.id: scenario for scenario in self.plan.scenarios}
        run = self._join(channel)
        with open_runner(run, self.target, claims=not self.plan.side_by_side) as runner:
            while isinstance(task := channel.receive(), Assignment | Replay):
                plan, was_taken = plans[task.scenario], True
                if isinstance(task, Replay):
                    runner.replay_cleanup(plan, task.skipped)
                elif was_taken := task.is_last_resort or runner.can_run(plan):
                    runner.run(plan)
                channel.send(
                    TaskDone(was_taken, run.journal.write_error, runner.faults_asked_early)
                )

    def _join(self, channel: WorkerChannel) -> RunState:
        catalog, options, ledger = self.catalog, self.options, Ledger.join(self.ledger)
        if options.reuse and (shell := ledger.header.shell):
            declared = secret_variables(catalog, self.plan, options.run_settings)
            shell.restore([*declared, *options.trusted_variables])
        redactor = run_redactor(catalog, self.plan, options.run_settings, ledger.concealed)
        journal = Journal(None, redactor, result=self.result)
        journal.join(self.folder, channel.send)
        cache = RunCache(redactor, channel, has_peers=self.has_peers)
        return RunState(catalog, options, channel.stop, journal, ledger, cache)
