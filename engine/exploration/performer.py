"""Performs one move, and judges it. A broken rule raises `Failed`."""

import re
from collections.abc import Callable, Sequence
from contextlib import nullcontext
from dataclasses import replace
from functools import partial
from typing import TypeVar

from ...clients.targets import CommandResult, TimedOut
from ..enums import Cause
from ..execution.context import Context
from ..execution.nesting import Failed, Nesting
from ..outcome import Outcome
from .interception import Interceptor, WatchedRun
from .model import Call, Facts, Model, Operation, Prepare, Transition, holds, matches_any
from .planner import Move
from .rules import Mismatch, broken_promise, expected_after, misbehaviour, mismatches

T = TypeVar("T")


class Performer:
    """Knows the product's facts, and each move since it was last fresh. One serves a whole walk."""

    def __init__(self, model: Model) -> None:
        self.facts: dict[str, object] = {}
        self.history: list[Move] = []
        """Each with the state in which it was made."""
        self.usual: dict[Operation, WatchedRun] = {}
        """The latest run of each operation that was undisturbed and did its work."""
        self.broke_invariant = False
        """Whether an invariant has failed since the product was last fresh."""
        self.nesting: Nesting
        """The running step, which the walker sets."""
        self._model = model
        self._printed_badly = False
        self._interceptor = Interceptor(model.watched_programs)

    def look(self) -> None:
        """Take the product as it is now, with the user's data in place."""
        self.facts = {**self._model.initial, **self.facts, **self._observe()}
        self._set_up()

    def reset(self) -> None:
        """Make a fresh instance."""
        assert self._model.reset is not None
        self.nesting.note("== a fresh instance")
        self.facts, self.history = {}, []
        self.broke_invariant = self._printed_badly = False
        # Its commands may well fail, with nothing left to remove. The facts show whether it worked.
        self.nesting.call(self._model.reset, judges_absence=False)
        self.look()

    def recover(self) -> None:
        """Try each documented way to recover whose effect is missing, whatever it answers."""
        self.look()
        for operation in self._model.recovery:
            if _may_help(operation, self.facts):
                self._remember(Move(operation))
                self._run(operation, operation.prepare, is_judged=False)
                self.look()

    def only_printed_badly(self) -> bool:
        """Whether the last move failed for what it printed, and changed no fact."""
        before = self.facts
        if self._printed_badly:
            self.look()
        return self._printed_badly and self.facts == before

    def _remember(self, move: Move) -> None:
        self._printed_badly = False
        self.history.append(
            replace(move, state=tuple(self.facts[key] for key in self._model.states))
        )

    def perform(self, move: Move) -> bool:
        """Returns False if its disturbance had nothing to disturb."""
        operation, disturbance = move.operation, move.disturbance
        self._set_up()
        self._remember(move)
        self.nesting.note(f"== {move}")
        if not holds(operation.only_in, self.facts):
            return False
        if operation.is_set_up:
            self._bring_about(operation)
        elif disturbance is None or not operation.must_succeed_in(self.facts):
            self._undisturbed(operation)
            return disturbance is None
        elif disturbance.repeats:
            self._undisturbed(operation)
            if not holds(operation.only_in, self.facts):
                return False  # such as a second `uninstall`, whose program is gone
            self._undisturbed(operation)
        else:
            return self._disturbed(move)
        return True

    def _bring_about(self, operation: Operation) -> None:
        before = self.facts
        self._run(operation, operation.prepare, is_judged=False)
        # What a set-up does besides is not judged, but it is given time to end in a proper state.
        observed, _ = self._settled(replace(operation, may_change=["*"]), before, succeeded=True)
        self.facts = expected_after(self._model, operation, before, observed, succeeded=True)

    def _undisturbed(self, operation: Operation) -> None:
        before, name = self.facts, operation.id
        call, run = self._run(operation, operation.prepare)
        result, succeeded = run.result, run.result.exit_code == 0
        if succeeded and operation.must_fail_in(before):
            raise _failure(f"{name} exited 0, where it must refuse", "a failure", result)
        if not succeeded and operation.must_succeed_in(before):
            self._verify(call, result)  # it may know a more exact reason, or block the step
            raise _failure(f"{name} failed, where it must succeed", "exit 0", result)
        if not succeeded and self._admits_half_done(result):
            observed = self._after_half_done(operation, before)
        else:
            observed, found = self._settled(operation, before, succeeded=succeeded)
            if found:
                raise Failed(broken_promise(self._ending(name, succeeded), found, result))
        self.facts = expected_after(self._model, operation, before, observed, succeeded=succeeded)
        did_work = any(before.get(key) != self.facts.get(key) for key in operation.effect)
        if succeeded and (did_work or operation not in self.usual):
            self.usual[operation] = run
        self._compare_report(operation, result, observed)
        self._verify(call, result)
        self._check_invariants(Transition(operation, None, before, self.facts, result))

    def _after_half_done(self, operation: Operation, before: Facts) -> Facts:
        """The user was told, so it is enough that the recovery or a retry mends it."""
        model, result = self._model, CommandResult((), 1)
        observed = self._observe_if_possible()
        if observed and not mismatches(model, operation, before, observed, succeeded=False):
            return observed
        for each in model.recovery:
            if not observed or _may_help(each, {**before, **observed}):
                self.nesting.note(f"== to recover: {each.id}")
                result = self._run(each, each.prepare)[1].result
                observed = self._observe_if_possible()
        effects = [each.effect for each in (operation, *model.recovery)]
        if not observed or mismatches(
            model, operation, before, observed, succeeded=False, allowed=effects
        ):
            self.nesting.note(f"== to recover: {operation.id}")
            result = self._run(operation, operation.resume or operation.prepare)[1].result
        observed, found = self._settled(operation, before, succeeded=False, allowed=effects)
        if found:
            what = f"{operation.id} was left half done, and the recovery and a retry were tried"
            raise Failed(broken_promise(what, found, result))
        return observed

    def _disturbed(self, move: Move) -> bool:
        operation, disturbance, before = move.operation, move.disturbance, self.facts
        assert disturbance is not None
        call, run = self._run(operation, operation.prepare, move)
        result, name = run.result, operation.id + f" with {disturbance.id}" * run.was_disturbed
        succeeded = result.exit_code == 0
        if not succeeded and not run.was_disturbed:
            raise _failure(f"{operation.id} failed, where it must succeed", "exit 0", result)
        is_excused = not succeeded and (disturbance.ends_command or self._admits_half_done(result))
        if is_excused:
            observed = self._observe_if_possible()
        else:
            excused = disturbance.changes
            observed, found = self._settled(operation, before, succeeded=succeeded, excused=excused)
            if found:
                raise Failed(broken_promise(self._ending(name, succeeded), found, result))
            steady = {key: v for key, v in observed.items() if not matches_any(excused, key)}
            self._compare_report(operation, result, steady)
        if succeeded or not disturbance.ends_command:
            self._verify(call, result)
        if disturbance.then:
            result = self._give_up(move, disturbance.then, before)
        else:
            result = self._finish(move, before, result, observed)
        self._check_invariants(Transition(operation, disturbance, before, self.facts, result))
        return run.was_disturbed

    def _give_up(self, move: Move, undo: Operation, before: Facts) -> CommandResult:
        """Undo what the move had begun. If it had begun nothing, `undo` may refuse."""
        undo = replace(undo, may_change=[*undo.may_change, *move.operation.may_change])
        self.nesting.note(f"== to give up: {undo.id}")
        result = self._run(undo, undo.prepare)[1].result
        if result.exit_code:
            observed = self._observe_if_possible()
            if not observed or mismatches(self._model, undo, before, observed, succeeded=True):
                return self._finish(replace(move, operation=undo), before, result, observed)
        else:
            observed, found = self._settled(undo, before, succeeded=True)
            if found:
                what = f"after {move.operation.id} was cut off, {undo.id} exited 0"
                raise Failed(broken_promise(what, found, result))
        self.facts = expected_after(self._model, undo, before, observed, succeeded=True)
        return result

    def _finish(
        self, move: Move, before: Facts, result: CommandResult, observed: Facts | None
    ) -> CommandResult:
        """Do what a user would: try again, recover, and try once more, until all is well."""
        operation, model = move.operation, self._model
        assert move.disturbance is not None
        # What the disturbance broke must work again, but may have a new ID or the like.
        excused = [key for key in move.disturbance.changes if key not in model.states]
        retry = operation, operation.resume or operation.prepare
        own = result
        for remedy, prepare in (retry, *((x, x.prepare) for x in model.recovery), retry):
            seen = observed or {}
            found = mismatches(model, operation, before, seen, succeeded=True, excused=excused)
            is_done = own.exit_code == 0 and not any(each.is_effect for each in found)
            has_acted = any(seen[key] != before.get(key) for key in operation.effect if key in seen)
            if observed and not found and (is_done or (has_acted and not operation.resume)):
                break
            if remedy is operation and is_done:
                continue
            # A fact that cannot be seen is taken to be as it was.
            can_run = not observed or holds(remedy.only_in, {**before, **seen})
            if remedy is not operation and not can_run:
                continue
            self.nesting.note(f"== to recover: {remedy.id}")
            result = self._run(remedy, prepare)[1].result
            if remedy is operation:
                own = result
            elif result.exit_code == 0:
                before = {**before, **{k: v for k, v in remedy.effect.items() if k in model.states}}
            excused += [key for key in remedy.may_change if key not in model.states]
            observed = self._observe_if_possible()
        what = f"{operation.id} with {move.disturbance.id} was followed by a retry and the recovery"
        if own.exit_code and not operation.effect:
            raise _failure(f"{what}, but it still fails", "exit 0", own)
        if not observed or mismatches(
            model, operation, before, observed, succeeded=True, excused=excused
        ):
            observed, found = self._settled(operation, before, succeeded=True, excused=excused)
            if found:
                raise Failed(broken_promise(what, found, own))
        self.facts = expected_after(model, operation, before, observed, succeeded=True)
        return result

    def _run(
        self,
        operation: Operation,
        prepare: Prepare,
        move: Move | None = None,
        *,
        is_judged: bool = True,
    ) -> tuple[Call, WatchedRun]:
        disturbance = move.disturbance if move else None
        name = f"{operation.id} with {disturbance.id}" if disturbance else operation.id

        def run(ctx: Context) -> tuple[Call, WatchedRun]:
            given = prepare(ctx)
            if given is None and not operation.is_set_up:
                ctx.fail(f"the operation {operation.id} gave no command", cause=Cause.HARNESS)
            if given is None:
                return Call(()), WatchedRun(CommandResult((), 0), (), 0, False)
            call = given if isinstance(given, Call) else Call(given)
            around = disturbance and disturbance.around
            with around(ctx, call) if around else nullcontext(call) as changed:
                try:
                    ran = self._intercept(ctx, changed or call, move)
                except TimedOut as error:
                    ctx.fail(
                        f"{name} hung", expected="an exit", observed=str(error).partition("` ")[2]
                    )
            secrets = ctx.secrets_in(ran.result.output) if ctx.secrets else []
            was_cut_off = bool(disturbance and disturbance.ends_command and ran.was_disturbed)
            if is_judged and (
                bad := misbehaviour(name, ran.result, secrets, was_cut_off=was_cut_off)
            ):
                self._printed_badly = disturbance is None
                raise Failed(bad)
            return changed or call, replace(ran, was_disturbed=bool(changed)) if around else ran

        return self.nesting.call(run, judges_absence=False)

    def _intercept(self, ctx: Context, call: Call, move: Move | None) -> WatchedRun:
        if not (move and move.disturbance and move.disturbance.action):
            return self._interceptor.run(ctx, call)
        usual = self.usual.get(move.operation)
        delay = (usual.seconds if usual else move.operation.seconds) / 2
        return self._interceptor.run(ctx, call, move.disturbance.action, move.point, delay)

    def _settled(
        self,
        operation: Operation,
        before: Facts,
        *,
        succeeded: bool,
        excused: Sequence[str] = (),
        allowed: Sequence[Facts] = (),
    ) -> tuple[Facts, list[Mismatch]]:
        """The facts, once they are as promised or have had their time, with what is still wrong."""
        model, poll = self._model, self._model.settling
        wrong_in = partial(
            mismatches,
            model,
            operation,
            before,
            succeeded=succeeded,
            excused=excused,
            allowed=allowed,
        )
        for _ in range((poll.attempts or 1) - 1):
            if (observed := self._observe_if_possible()) and not wrong_in(observed):
                return observed, []
            self.nesting.sleep(poll.delay)
        observed = self._observe()
        return observed, wrong_in(observed)

    def _observe_if_possible(self) -> Facts | None:
        """None while the product is in too much disorder to answer."""
        try:
            return self._observe()
        except Failed as error:
            if error.outcome.cause is not Cause.PRODUCT:
                raise
            self.nesting.note(f"no facts: {error.outcome.message}")
            return None

    def _observe(self) -> Facts:
        facts = self.nesting.call(self._model.observe, only_reads=True)
        self.nesting.note("facts: " + ", ".join(f"{key}={value}" for key, value in facts.items()))
        return facts

    def _set_up(self) -> None:
        if set_up := self._model.set_up:
            self.facts = {**self.facts, **self.nesting.call(lambda ctx: set_up(ctx, self.facts))}

    def _compare_report(self, operation: Operation, result: CommandResult, observed: Facts) -> None:
        if result.exit_code or not (read := operation.reports):
            return

        def compare(ctx: Context) -> None:
            ctx.expect(result.output.strip(), f"the output of {operation.id}").is_not_empty()
            for key, claim in read(ctx, result).items():
                if key in observed:
                    what = f"the {key} according to {operation.id}"
                    ctx.expect(claim, what).equals(observed[key])

        self.nesting.call(compare)

    def _verify(self, call: Call, result: CommandResult) -> None:
        if verify := call.verify_failure if result.exit_code else call.verify:
            self.nesting.call(lambda _: verify(result))

    def _check_invariants(self, ended: Transition) -> None:
        for invariant in self._model.invariants:
            self._after(ended.operation, lambda ctx, check=invariant: check(ctx, ended))

    def _after(self, operation: Operation, function: Callable[[Context], object]) -> None:
        try:
            self.nesting.call(function)
        except Failed as error:
            self.broke_invariant = True
            message = f"after {operation.id}, {error.outcome.message}"
            raise Failed(replace(error.outcome, message=message)) from None

    def _admits_half_done(self, result: CommandResult) -> bool:
        return re.search(self._model.half_done, result.output) is not None

    @staticmethod
    def _ending(name: str, succeeded: bool) -> str:
        return (
            f"{name} exited 0" if succeeded else f"{name} failed without saying what is half done"
        )


def _may_help(remedy: Operation, facts: Facts) -> bool:
    is_in_effect = remedy.effect and holds(remedy.effect, facts)
    return holds(remedy.only_in, facts) and not is_in_effect


def _failure(message: str, expected: str, result: CommandResult) -> Failed:
    return Failed(Outcome.failed(Cause.PRODUCT, message, expected, result.summary()))
