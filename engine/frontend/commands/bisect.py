"""`bisect`: finds the commit at which a check began to fail."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from enum import StrEnum
from pathlib import Path

from ...enums import STAGES_OF, Kind, Verdict
from ...errors import UsageError, suggest
from ...history.comparison import steps_by_id
from ...history.groups import Failure, failure_groups, failures_of, group_failures, step_of
from ...journal.results import RunResult
from ...planning.selection import matches
from ...reports.tables import list_briefly
from ...runner.run import CompletedRun, new_run_id, run_plan
from ...workers.cancellation import Cancellation
from ..request import Request
from ..settings import fold_key
from .bisect_checkout import Checkout, own_checkout

DEFAULT_SETTING = "nemoclaw.checkout"


@dataclass(frozen=True, kw_only=True)
class BisectOptions:
    """Where to search."""

    repo: Path
    good: str
    bad: str
    checkout_setting: str = DEFAULT_SETTING
    """The setting in which each commit's folder is passed to the pack."""
    attempts: int = 1
    """A commit is good only if the check passes this many times."""


class Judgement(StrEnum):
    """What a commit is found to be, in the words of `git bisect`."""

    GOOD = "good"
    BAD = "bad"
    SKIP = "skip"


@dataclass(frozen=True)
class TestedCommit:
    """One commit that was judged."""

    commit: str
    subject: str
    judgement: Judgement
    why: str
    folder: Path
    """That of the run which judged it."""


@dataclass
class Bisection:
    """The search so far, and in the end its result."""

    failure: Failure | None = None
    """The failure that is searched for."""
    tested: list[TestedCommit] = field(default_factory=list[TestedCommit])
    suspects: dict[str, str] = field(default_factory=dict[str, str])
    """The subject of each commit that may be the first bad one, newest first."""
    others: list[Failure] = field(default_factory=list[Failure])
    """One failure for each other cause at the bad commit."""

    @property
    def first_bad_commit(self) -> str | None:
        """None if commits that could not be judged leave several suspects."""
        return next(iter(self.suspects)) if len(self.suspects) == 1 else None


def bisect(
    request: Request,
    options: BisectOptions,
    stop: Cancellation | None = None,
    say: Callable[[str], None] = lambda _: None,
) -> Bisection:
    """Find the first commit at which the selection fails as it does at the bad one.

    Call it from the main thread. `say` gets a line of progress for each run. The runs are kept in
    `OUT/bisect`, apart from the history. Raises `UsageError` unless the two ends differ.
    """
    _require_setting(request, options.checkout_setting)
    if any(not (target.rehearsal or target.address == "local") for target in request.pool):
        raise UsageError("bisect checks out each commit on this machine. Give --target local.")
    request = request.with_options(out=request.out_folder / "bisect" / new_run_id())
    with own_checkout(options.repo, options.good, options.bad) as checkout:
        search = _Search(request, options, checkout, stop or Cancellation(), say)
        with suppress(_Stopped):
            search.run()
        return search.result


def judge(run: RunResult, wanted: Failure) -> tuple[Judgement, str]:
    """Only a pass is good, and only the same failure is bad. Anything else is skipped."""
    scenario = run.scenarios[wanted.scenario]
    failures, step = failures_of(scenario), steps_by_id(scenario).get(wanted.id)
    for failure in (each for each in failures if each.id == wanted.id):
        is_same = len(group_failures(_unexcused([wanted, failure]))) == 1
        if is_same and failure.outcome.cause is wanted.outcome.cause:
            return Judgement.BAD, failure.signature.summary
        return Judgement.SKIP, f"it fails in another way: {failure.signature.summary}"
    if step and step.verdict is Verdict.PASS:
        return Judgement.GOOD, ""
    if failures:
        return Judgement.SKIP, f"{failures[0].id} failed: {failures[0].signature.summary}"
    return Judgement.SKIP, f"it is {step.verdict}: {step.outcome.message}" if step else "no result"


class _Stopped(Exception):
    """The user has interrupted the search."""


class _Search:
    def __init__(
        self,
        request: Request,
        options: BisectOptions,
        checkout: Checkout,
        stop: Cancellation,
        say: Callable[[str], None],
    ) -> None:
        self.result = Bisection()
        self._request, self._options, self._checkout = request, options, checkout
        self._stop, self._say = stop, say
        self._runs: dict[object, CompletedRun] = {}

    def run(self) -> None:
        checkout, result = self._checkout, self.result
        failure, narrowed = self._regression()
        result.failure = failure
        checkout.start()
        skipped: set[str] = set()
        while set((suspects := checkout.suspects)[1:]) - skipped:
            tested = self._test(checkout.next_commit, narrowed, failure)
            result.tested.append(tested)
            skipped |= {tested.commit} if tested.judgement is Judgement.SKIP else set()
            checkout.mark(tested.commit, tested.judgement)
        result.suspects = {commit: checkout.subject_of(commit) for commit in suspects}

    def _regression(self) -> tuple[Failure, Request]:
        """A failure of the bad commit that the good one lacks, and the least that shows it."""
        good, bad, request = self._checkout.good, self._checkout.bad, self._request
        self._say(f"Running the selection at {bad[:7]}, to see what fails.")
        for attempt in range(self._options.attempts):
            first = self._run(bad, request, attempt)
            if failures := _one_for_each_cause(first.result, request.checks):
                break
        else:
            raise UsageError(_no_failure(self._run(bad, request, 0), self._options.bad))
        reasons: list[str] = []
        for failure in failures:
            self._say(f"Checking both ends for {failure.id} in {failure.scenario}.")
            reason = ""
            for narrowed in _narrowings(request, first.result, failure):
                at_good = self._test(good, narrowed, failure)
                if at_good.judgement is not Judgement.GOOD:
                    reason = f"{failure.id}: {at_good.why} (see {at_good.folder})"
                elif (at_bad := self._test(bad, narrowed, failure)).judgement is Judgement.BAD:
                    self.result.tested += [at_good, at_bad]
                    self.result.others = [each for each in failures if each is not failure]
                    return failure, narrowed
                else:
                    reason = (
                        f"{failure.id} did not fail again at --bad. If it is flaky, add --repeat"
                    )
            reasons.append(reason)
        raise UsageError(
            f"Nothing that fails at --bad {self._options.bad} is known to pass at --good "
            f"{self._options.good}. {list_briefly(reasons, 3, '; ')}."
        )

    def _test(self, commit: str, request: Request, failure: Failure) -> TestedCommit:
        runs = (self._run(commit, request, number) for number in range(self._options.attempts))
        run = next(runs)
        while (found := judge(run.result, failure))[0] is Judgement.GOOD and (
            again := next(runs, None)
        ):
            run = again
        tested = TestedCommit(commit, self._checkout.subject_of(commit), *found, run.folder)
        why = f" ({tested.why})" if tested.judgement is Judgement.SKIP else ""
        self._say(f"  {tested.judgement:<4}  {commit[:7]} {tested.subject}{why}")
        return tested

    def _run(self, commit: str, request: Request, attempt: int) -> CompletedRun:
        plan = request.plan()
        key = commit, attempt, *((s.id, *(p.key for p in s.steps)) for s in plan.scenarios)
        if key not in self._runs and not self._stop.status:
            setting = f"{self._options.checkout_setting}={self._checkout.switch_to(commit)}"
            request = request.with_options(overrides=[*request.overrides, setting])
            run = run_plan(request.catalog, plan, request.run_options(plan), self._stop)
            if not self._stop.status and (run.has_pending_cleanup or run.result.problem):
                raise UsageError(
                    f"The run in {run.folder} did not end cleanly, so it could affect the next "
                    f"commit. {run.result.problem or 'Run `seatrial clean`.'}"
                )
            self._runs[key] = run
        if self._stop.status:
            raise _Stopped
        return self._runs[key]


def _unexcused(failures: Sequence[Failure]) -> list[Failure]:
    """One entry of `known_failures` may cover several causes, which a search must tell apart."""
    return [replace(failure, known=None) for failure in failures]


def _one_for_each_cause(run: RunResult, checks: Sequence[str]) -> list[Failure]:
    """Known failures come last. With `--check`, a failure of the set-up is not what was meant."""
    firsts = (
        next((f for f in group.failures if not checks or _is_chosen(f, checks)), None)
        for group in failure_groups(run)
    )
    return [failure for failure in firsts if failure and not failure.is_cleanup]


def _is_chosen(failure: Failure, checks: Sequence[str]) -> bool:
    globs = (glob.strip() for value in checks for glob in value.split(","))
    return any(matches(glob, [failure.id, failure.id.partition("--")[0]]) for glob in globs)


def _narrowings(request: Request, run: RunResult, failure: Failure) -> Iterator[Request]:
    """The step with its set-up. Then its scenario, since it may depend on an earlier check."""
    step = step_of(run, failure)
    whole = request.with_options(selection=[failure.scenario], everything=False, where=())
    if step.kind is Kind.CHECK:
        yield whole.with_options(checks=[step.id])
    elif not request.checks:
        yield whole.with_options(until=next(p for p in STAGES_OF if step.stage in STAGES_OF[p]))
    yield whole


def _no_failure(run: CompletedRun, bad: str) -> str:
    scenarios = run.result.scenarios.values()
    stoppers = [step for each in scenarios for step in (*each.failures, *each.blockers)]
    why = f" {stoppers[0].id}: {stoppers[0].outcome.message}" if stoppers else ""
    return (
        f"No selected check fails at --bad {bad}, so there is nothing to search for. "
        f"The run is {run.result.verdict}; see {run.folder}.{why}"
    )


def _require_setting(request: Request, key: str) -> None:
    """Otherwise every commit would be judged by the same, unchanged product."""
    packs = {name for scenario in request.plan().scenarios for name in scenario.packs}
    keys = [s.key for name in sorted(packs) for s in request.catalog.packs[name].settings]
    if fold_key(key) not in map(fold_key, keys):
        raise UsageError(
            f"The selected scenarios have no setting {key}. With --checkout-setting, name the "
            f"one from which they take the product's folder. {suggest(key, keys)}"
        )
