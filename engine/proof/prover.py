"""Runs each fault, to show that every check can fail, and where."""

from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial

from ..authoring.faults import Fault
from ..authoring.plan import ScenarioPlan
from ..enums import Kind, Stage
from ..errors import UsageError
from ..planning.catalog import Catalog, Entry
from ..planning.compiler import PlanOptions, compile_plan
from ..planning.narrowing import narrowed
from ..planning.sharding import Shard
from ..runner.options import RunOptions
from ..workers.cancellation import Cancellation
from ..workers.worker import Worker, wait_for_messages
from .trial import ExpectationSite, Trial, TrialResult, run_trial

_NO_RESULT = TrialResult(problem="its run ended without a result")


@dataclass
class Proof:
    """What the trials of `prove` have shown so far."""

    checks: list[str]
    trials: list[Trial] = field(default_factory=list[Trial])
    blocked: dict[str, list[str]] = field(default_factory=dict[str, list[str]])
    """By pack, the scenarios that are proven on the other kind of target, and so were not run."""

    @property
    def unproven_checks(self) -> list[str]:
        """The checks that no fault has made fail."""
        return self._not_caught_by(self.trials)

    @property
    def proven_only_by_rewrites(self) -> list[str]:
        """The checks that fail for a rewritten observation, but for no change of behaviour."""
        behavioural = [trial for trial in self.trials if trial.fault and not trial.fault.alters]
        unproven = set(self.unproven_checks)
        return [name for name in self._not_caught_by(behavioural) if name not in unproven]

    @property
    def expectations(self) -> dict[ExpectationSite, str]:
        """Each expectation of the checks, with what it is about."""
        met = (item for trial in self.trials for item in trial.result.met.items())
        return {site: what for site, what in sorted(met) if site.check in self.checks}

    @property
    def unproven_expectations(self) -> dict[ExpectationSite, str]:
        """The expectations that no fault has made fail."""
        failed = {site for trial in self.trials for site in trial.result.failed}
        return {site: what for site, what in self.expectations.items() if site not in failed}

    def _not_caught_by(self, trials: list[Trial]) -> list[str]:
        failed = {name for trial in trials for name in trial.caught_by}
        return [name for name in self.checks if name not in failed]

    @property
    def problems(self) -> list[Trial]:
        """The trials that did not end as they should."""
        return [trial for trial in self.trials if trial.problem]


class Prover:
    """Runs each scenario without a fault, where it must pass, and then with each of its faults.

    To save time, a fault in a suite first runs with that suite alone. If it is not caught there,
    it runs again with the whole scenario.
    """

    def __init__(
        self,
        catalog: Catalog,
        entries: Sequence[Entry],
        options: RunOptions,
        only: Sequence[str],
        shard: Shard | None,
    ) -> None:
        """With `only`, just those faults are run, and with `shard`, just its share of them."""
        self._catalog, self._options, self.target = catalog, options, options.target
        entries = [entry for entry in entries if not entry.manual]  # no fault can fail a tester
        if not entries:
            raise UsageError("Only checklists are selected, and those have no faults to run.")
        named = [catalog.fault(name) for name in only] or catalog.faults.values()
        faults = [(catalog.named(f.scenario), f) for f in named]
        rehearsal, with_faults = options.target.rehearsal, {entry for entry, _ in faults}
        blocked: dict[str, list[str]] = {}
        for entry in entries:
            if entry.can_be_rehearsed != rehearsal and (entry in with_faults or not only):
                blocked.setdefault(entry.pack.name, []).append(entry.id)
        left_out = {id for ids in blocked.values() for id in ids}
        faults = [(e, f) for e, f in faults if not e or e.id not in left_out]
        entries = [e for e in entries if e.can_be_rehearsed == rehearsal]
        entries = [e for e in entries if e.pack.rehearsed or e in with_faults]
        self._entries = {entry.id: entry for entry in entries}
        chosen = [(e.id, fault) for e, fault in faults if e and e.id in self._entries]
        if only and (left := [f.name for e, f in faults if not e or e.id not in self._entries]):
            raise UsageError(f"The fault {left[0]} belongs to none of the selected scenarios.")
        self._folder = options.out / "proofs"
        self._faults = chosen[shard.number - 1 :: shard.of] if shard else chosen
        self._baseline_scenarios = list(dict(chosen) if only else self._entries)
        self._plans: dict[tuple[str, str | None], ScenarioPlan] = {}
        # A check may owe its proof to any scenario of its pack, so only a whole pack is judged.
        in_part = {e.pack for e, _ in faults if e and e.id not in self._entries}
        whole = (
            []
            if only or shard
            else [e for e in entries if e.pack.rehearsed and e.pack not in in_part]
        )
        plans = compile_plan(catalog, whole).scenarios if whole else ()
        # The steps of a walk are generated, and are all judged by the same few rules.
        walks = {suite.id for plan in plans for suite in plan.suites if suite.is_walk}
        steps = [each.step for plan in plans for each in plan.steps if each.suite not in walks]
        self.proof = Proof(list(dict.fromkeys(s.id for s in steps if s.kind is Kind.CHECK)))
        self.proof.blocked = blocked

    @property
    def size(self) -> int:
        """The number of trials that `run` yields."""
        return len(self._baseline_scenarios) + len(self._faults)

    def run(self, jobs: int, stop: Cancellation) -> Iterator[Trial]:
        """Run up to `jobs` trials at once, and yield each as it ends."""
        unbroken = [
            Trial(self._plan(id), None, self._folder / id) for id in self._baseline_scenarios
        ]
        baselines: dict[str, TrialResult] = {}
        for trial in self._run_trials(unbroken, jobs, stop):
            if not trial.problem:
                baselines[trial.scenario] = trial.result
            yield self._record(trial)

        passing_suites = self._suites_that_pass_alone(baselines, jobs, stop)
        trials: list[Trial] = []
        for id, fault in self._faults:
            plan = self._plan(id)
            if fault.check:
                plan = narrowed(plan, [fault.check]) or plan
            elif fault.suite and (id, fault.suite) in passing_suites:
                plan = _shortened(self._plan(id, fault.suite), fault, baselines[id].asked_early)
            trials.append(Trial(plan, fault, self._folder / fault.name))
        while trials:
            again: list[Trial] = []
            for trial in self._run_trials(trials, jobs, stop):
                whole = self._plan(trial.scenario)
                if trial.scenario not in baselines:
                    broken = TrialResult(problem="its scenario fails even without the fault")
                    yield self._record(replace(trial, result=broken))
                elif trial.problem and trial.plan is not whole:
                    again.append(replace(trial, plan=whole))
                else:
                    yield self._record(trial)
            trials = again

    def _suites_that_pass_alone(
        self, baselines: dict[str, TrialResult], jobs: int, stop: Cancellation
    ) -> set[tuple[str, str]]:
        """Each as `(scenario, suite)`. A suite that failed alone would seem to catch any fault."""
        pairs = [
            (id, f.suite) for id, f in self._faults if f.suite and not f.check and id in baselines
        ]
        folders = {self._folder / f"{id}--{suite}": (id, suite) for id, suite in pairs}
        trials = [Trial(_only_suite(self._plan(*pair)), None, f) for f, pair in folders.items()]
        return {folders[t.folder] for t in self._run_trials(trials, jobs, stop) if not t.problem}

    def _run_trials(
        self, trials: Sequence[Trial], jobs: int, stop: Cancellation
    ) -> Iterator[Trial]:
        """Run each in a worker, and yield it as it ends. After a stop, nothing is yielded."""
        waiting, running = deque(trials), dict[Worker, Trial]()
        while running or (waiting and not stop.status):
            while waiting and len(running) < jobs and not stop.status:
                trial = replace(waiting.popleft(), result=_NO_RESULT)
                running[Worker(partial(run_trial, trial, self._catalog, self._options))] = trial
            wait_for_messages(running)
            for worker in list(running):
                for message in worker.poll(stop):
                    if isinstance(message, TrialResult):
                        running[worker] = replace(running[worker], result=message)
                if worker.has_ended and (trial := running.pop(worker)) and not stop.status:
                    yield trial

    def _record(self, trial: Trial) -> Trial:
        self.proof.trials.append(trial)
        return trial

    def _plan(self, scenario: str, suite: str | None = None) -> ScenarioPlan:
        if (scenario, suite) not in self._plans:
            options = PlanOptions(suites=[suite] if suite else [])
            plan = compile_plan(self._catalog, [self._entries[scenario]], options)
            self._plans[scenario, suite] = plan.scenarios[0]
        return self._plans[scenario, suite]


def _shortened(
    plan: ScenarioPlan, fault: Fault, asked_early: frozenset[str] | None
) -> ScenarioPlan:
    """The plan without the earlier layers' checks, if the fault cannot have affected them."""
    late = {Stage.SUITES, *(planned.step.id for planned in plan.steps_of(Stage.SUITES))}
    altered_early = bool(fault.alters) and fault.begins not in late
    if asked_early is None or fault.name in asked_early or altered_early:
        return plan
    return _only_suite(
        plan, guarded=any(p.guards_state and p.step.id == fault.begins for p in plan.steps)
    )


def _only_suite(plan: ScenarioPlan, *, guarded: bool = False) -> ScenarioPlan:
    kept = [
        planned
        for planned in plan.steps
        if planned.stage not in (Stage.ASSERTIONS, Stage.STATE)
        and (guarded or not planned.guards_state)
    ]
    note = "The onboarding assertions and the expected state were checked in a separate run."
    return replace(plan.with_steps(kept), notes=(*plan.notes, note), altered=True)
