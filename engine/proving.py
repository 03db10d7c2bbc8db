"""Runs each fault on a rehearsal, to show that every check can fail, and where."""

import multiprocessing
import os
import shutil
import signal
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from multiprocessing.connection import Connection, wait
from multiprocessing.process import BaseProcess
from pathlib import Path
from typing import cast

from .catalog import Catalog, Entry
from .compiler import PlanOptions, compile_plan
from .errors import UsageError
from .faults import Fault
from .ledger import Ledger, ledger_path
from .plan import Plan
from .recovery import recover
from .results import ScenarioResult
from .runner import RunOptions, run_plan
from .stop import Stop
from .vocabulary import Cause, Kind, RunStatus, Verdict

_OBSERVED = (Cause.PRODUCT, Cause.EXTERNAL)
"""A step that crashed, or lost its target, has not noticed anything."""


@dataclass(frozen=True)
class Trial:
    """One run: of a fault or, to compare with, of a scenario without any."""

    scenario: str
    fault: Fault | None
    folder: Path
    caught_by: list[str] = field(default_factory=list[str])
    problem: str = ""


@dataclass
class Proof:
    checks: list[str]
    trials: list[Trial] = field(default_factory=list[Trial])
    blocked: dict[str, list[str]] = field(default_factory=dict[str, list[str]])
    """By pack, the scenarios that are proven on the other kind of target, and so were not run."""

    @property
    def unproven_checks(self) -> list[str]:
        failed = {name for trial in self.trials for name in trial.caught_by}
        return [name for name in self.checks if name not in failed]

    @property
    def problems(self) -> list[Trial]:
        return [trial for trial in self.trials if trial.problem]


class Prover:
    def __init__(
        self, catalog: Catalog, entries: Sequence[Entry], options: RunOptions, only: Sequence[str]
    ) -> None:
        """With `only`, just those faults are run."""
        self._catalog, self._options = catalog, options
        entries = [entry for entry in entries if not entry.manual]  # no fault can fail a tester
        if not entries:
            raise UsageError("Only checklists are selected, and those have no faults to run.")
        named = [catalog.fault(name) for name in only] or catalog.faults.values()
        faults = [(catalog.named(f.scenario), f) for f in named]
        rehearsal, showing = options.target.rehearsal, {entry for entry, _ in faults}
        blocked: dict[str, list[str]] = {}
        for entry in entries:
            if entry.pack.rehearsed != rehearsal and (entry in showing or not only):
                blocked.setdefault(entry.pack.name, []).append(entry.id)
        faults = [(e, f) for e, f in faults if not e or e.pack.name not in blocked]
        # Real runs are slow, so only the scenarios that show a fault are run as they are.
        entries = [e for e in entries if e.pack.rehearsed == rehearsal]
        entries = [e for e in entries if rehearsal or e in showing]
        self._entries = {entry.id: entry for entry in entries}
        chosen = [(e.id, fault) for e, fault in faults if e and e.id in self._entries]
        if only and (left := [f.name for e, f in faults if not e or e.id not in self._entries]):
            raise UsageError(f"None of the selected scenarios shows {left[0]}.")
        folder = options.out / "proofs"
        self._controls = [
            Trial(id, None, folder / id) for id in (dict(chosen) if only else self._entries)
        ]
        self._faulty = [Trial(id, fault, folder / fault.name) for id, fault in chosen]
        # A check may owe its proof to any scenario of its pack, so only a whole pack is judged.
        partial = {e.pack for e, _ in faults if e and e.id not in self._entries}
        whole = [e for e in entries if e.pack not in partial] if rehearsal and not only else []
        plans = compile_plan(catalog, whole).scenarios if whole else ()
        steps = [planned.step for plan in plans for planned in plan.steps]
        self.proof = Proof(list(dict.fromkeys(s.id for s in steps if s.kind is Kind.CHECK)))
        self.proof.blocked = blocked

    @property
    def size(self) -> int:
        return len(self._controls) + len(self._faulty)

    def run(self, jobs: int, stop: Stop) -> Iterator[Trial]:
        for batch in (self._controls, self._faulty):
            broken = {trial.scenario for trial in self.proof.problems}
            for trial in self._in_parallel(batch, jobs, stop):
                if trial.scenario in broken:
                    trial = replace(trial, caught_by=[], problem="its scenario fails without it")
                self.proof.trials.append(trial)
                yield trial

    def _in_parallel(self, trials: Sequence[Trial], jobs: int, stop: Stop) -> Iterator[Trial]:
        # Forked, so that the packs are loaded once. Each run wants a process to itself.
        context = multiprocessing.get_context("fork")
        waiting = [(trial, self._plan(trial)) for trial in reversed(trials)]
        running: dict[object, tuple[BaseProcess, Trial]] = {}
        while running or (waiting and not stop.status):
            while waiting and len(running) < jobs and not stop.status:
                (trial, plan), (ours, its) = waiting.pop(), context.Pipe(duplex=False)
                process = context.Process(target=self._work, args=(trial, plan, its))
                process.start()
                its.close()
                running[ours] = process, trial
            for process, _ in running.values() if stop.status else ():
                os.kill(cast(int, process.pid), signal.SIGTERM)
            for ready in wait(cast(list[Connection], list(running)), 0.2):
                process, trial = running.pop(ready)
                ended = replace(trial, problem="its run ended without a result")
                with cast(Connection, ready) as pipe, suppress(EOFError):
                    caught_by, problem = pipe.recv()
                    ended = replace(trial, caught_by=caught_by, problem=problem)
                process.join()
                if not stop.status:
                    yield ended

    def _plan(self, trial: Trial) -> Plan:
        suites = [trial.fault.suite] if trial.fault and trial.fault.suite else []
        entry = self._entries[trial.scenario]
        return compile_plan(self._catalog, [entry], PlanOptions(suites=suites))

    def _work(self, trial: Trial, plan: Plan, pipe: Connection) -> None:
        shutil.rmtree(trial.folder, ignore_errors=True)
        faults = [trial.fault.name] if trial.fault else []
        options = replace(self._options, out=trial.folder, faults=faults, parity=None, page=False)
        stop = Stop()
        with stop.on_signals():
            try:
                run = run_plan(self._catalog, plan, options, stop)
                # A fault may have foiled the cleanup, and `clean` runs without it.
                if run.cleanup_owed and (ledger := Ledger.take_over(ledger_path(run.result.id))):
                    recover(ledger, options.preferences, Stop())
            except Exception as error:
                pipe.send(([], f"it could not be run: {error}"))
                return
        if run.result.status is RunStatus.FINISHED:
            pipe.send(_judge(trial.fault, run.result.scenarios[trial.scenario]))


def _judge(fault: Fault | None, result: ScenarioResult) -> tuple[list[str], str]:
    failures = [step for step in result.failures if step.kind is not Kind.CLEANUP]
    if fault is None or fault.tolerated:
        if culprit := next((s for s in result.judged if s.verdict is not Verdict.PASS), None):
            return [], f"it must pass, but {culprit.id} is {culprit.verdict}"
        late = any(step.passed_late for step in result.judged)
        return [], "no step passed after a retry" if fault and not late else ""
    noticed = [step for step in failures if step.outcome.cause in _OBSERVED]
    names = list(dict.fromkeys(step.id for step in noticed))
    if crashed := [step.id for step in failures if step not in noticed]:
        return names, f"{crashed[0]} broke down under it, and observed nothing"
    if not noticed:
        return [], "no check failed"
    if fault.layer not in (None, *(step.layer for step in noticed)):
        return names, f"it was caught in {noticed[0].layer}, not in {fault.layer}"
    if fault.suite and not any(step.suite for step in noticed):
        return names, f"it was caught before {fault.suite} began"
    return names, ""
