"""Runs the steps of one walk: reaches each step's state, and carries on after a failure."""

import shlex
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from random import Random
from typing import TYPE_CHECKING

from ...clients.targets import clock
from ..enums import Cause, Verdict
from ..execution.context import Context
from ..execution.nesting import Failed, Nesting
from ..journal.events import PairsTried
from ..journal.known_failures import matching_entry, unexpired
from ..outcome import Outcome
from .interception import MIDWAY, choose_points
from .model import Operation
from .performer import Performer
from .planner import Move, State
from .replays import replay_text
from .shrinking import Moves, Shrunk, shrink

if TYPE_CHECKING:
    from .walk import Walk

SHRINK_SETTING = "explore.shrink_seconds"
_MOST_DETOURS = 3
_OWN_OPTIONS = ("--seed", "--steps", "--replay", "--check", "--suite", "--add-suite", "--reuse")


class Walker:
    """The state of one walk in one scenario. Each of the walk's steps calls `step`."""

    def __init__(self, walk: "Walk") -> None:
        self._walk, self._model, self._graph = walk, walk.model, walk.graph
        self._performer = Performer(walk.model)
        self._at_start: dict[str, object] = {}
        self._damaged_by = ""
        """The step that has just failed, until the product is brought back."""
        self._broken: dict[tuple[str, State], tuple[str, Outcome]] = {}
        """The operations that cannot lead on from a state, each with the step that showed it."""
        self._reported: dict[str, str] = {}
        """By message, the step that first failed in that way."""
        self._watched: set[tuple[Operation, State]] = set()
        """The operations that were run again in a state, only to see which programs they call."""
        self._stop: Outcome | None = None

    def step(self, ctx: Context, move: Move) -> None:
        """Make the move, and give the step its outcome."""
        self._nesting = self._performer.nesting = nesting = Nesting(ctx)
        state = nesting.state
        if self._stop:
            state.end(self._stop)
        try:
            self._begin()
            self._try(move)
        except Failed as error:
            state.end(self._explained(error.outcome))
        state.expectations += 1
        if ctx.is_kept and self._is_last_step():
            with suppress(Failed):  # so that a run with --reuse finds the state that it expects
                self._reach(self._graph.initial)

    def _begin(self) -> None:
        """Look at the product for the first time, or bring it back after a failure."""
        performer = self._performer
        try:
            if not self._at_start:
                performer.look()
                self._require_proper_state()
                self._at_start = dict(performer.facts)
            elif self._damaged_by and not self._recovers():
                self._reset()
        except Failed as error:
            cause = self._damaged_by or self._step_id
            why = f"the walk has no proper state to go on from: {error.outcome.message}"
            self._stop = Outcome.not_executed("earlier-failure", why, cause)
            is_explained = self._damaged_by and error.outcome.cause is not Cause.HARNESS
            self._nesting.state.end(self._stop if is_explained else error.outcome)
        self._damaged_by = ""

    def _recovers(self) -> bool:
        """Whether the documented recovery is enough, which is often much quicker than a reset."""
        performer, model = self._performer, self._model
        if performer.broke_invariant and model.reset:
            return False  # the facts would not show whether that damage is gone
        try:
            if performer.only_printed_badly():
                return True
            performer.recover()
            self._require_proper_state()
            self._reach(self._graph.initial, may_reset=False)
        except Failed:
            return False
        varying = {key for each in model.operations for key in each.effect}
        return not model.reset or all(
            performer.facts.get(key) == value
            for key, value in self._at_start.items()
            if key not in model.states and key not in varying
        )

    def _reset(self) -> None:
        if not self._model.reset:
            raise Failed(Outcome.failed(Cause.PRODUCT, "the recovery did not bring it back"))
        self._performer.reset()
        self._require_proper_state()

    def _require_proper_state(self) -> None:
        for key, values in self._model.states.items():
            if (value := self._performer.facts[key]) not in values:
                allowed = " or ".join(map(str, values))
                message = f"{key} is in no state that the model has"
                raise Failed(Outcome.failed(Cause.PRODUCT, message, allowed, str(value)))

    def _try(self, move: Move) -> None:
        operation, disturbance = move.operation, move.disturbance
        self._reach(move.state)
        if disturbance is None:
            self._record(move, self._walk.planner.covered_by(operation, self._state))
            if not self._perform(move):  # only a replay comes here in the wrong state
                why = f"{operation.id} cannot be tried in the state that the product is in"
                raise Failed(Outcome.not_executed("state-not-reached", why))
            return
        tried, is_at_calls = 0, bool(disturbance.action and not move.point)
        has_points = operation in self._performer.usual and is_at_calls and self._points(move)
        if is_at_calls and not has_points and (operation, self._state) not in self._watched:
            self._watched.add((operation, self._state))
            self._perform(Move(operation))  # to find its calls, or to confirm that it has none
        for point in self._points(move) if is_at_calls else [move.point]:
            if tried < (1 if point == MIDWAY else self._walk.points):
                self._reach(move.state)
                try:
                    tried += self._perform(replace(move, point=point))
                except Failed:
                    self._record(move, [disturbance.id])
                    raise
        self._record(move, [disturbance.id], applies=tried > 0)
        if tried:
            return
        nothing = f"{disturbance.id} found nothing to disturb in {operation.id}"
        if self._walk.replay and move is self._walk.moves[-1]:
            # A pass would say that the saved failure is gone, though it was never brought about.
            raise Failed(Outcome.not_executed("state-not-reached", nothing))
        self._nesting.note(nothing)

    def _points(self, move: Move) -> list[str]:
        assert move.disturbance is not None
        usual = self._performer.usual.get(move.operation)
        random = Random(f"{self._walk.seed} {self._step_id}")
        return choose_points(usual.calls if usual else (), move.disturbance, random)

    def _perform(self, move: Move) -> bool:
        state = self._state
        try:
            return self._performer.perform(move)
        except Failed as error:
            if move.disturbance is None:
                self._broken.setdefault((move.operation.id, state), (self._step_id, error.outcome))
            raise

    def _reach(self, wanted: State | None, *, may_reset: bool = True) -> None:
        """The product may take another course than was planned, so each move starts afresh."""
        graph, detours = self._graph, 0
        while wanted is not None and self._state != wanted:
            route = graph.routes(self._state, self._broken).get(wanted)
            may_reset = may_reset and self._model.reset is not None and detours < _MOST_DETOURS
            if route is None and may_reset and wanted in graph.routes(graph.initial, self._broken):
                self._reset()
                detours += 1
                continue
            if route is None or detours > _MOST_DETOURS:
                raise Failed(self._unreachable(wanted))
            planned = graph.after(self._state, route[1][0])
            self._perform(Move(route[1][0]))
            detours += self._state != planned

    def _unreachable(self, wanted: State) -> Outcome:
        name = ", ".join(self._graph.name(wanted)) or "the first state"
        state, route = self._state, self._graph.routes(self._state).get(wanted, (0, ()))[1]
        for operation in route:
            if found := self._broken.get((operation.id, state)):
                step, outcome = found
                if outcome.verdict is Verdict.BLOCKED:
                    return replace(outcome, follows=step)
                why = f"{name} cannot be reached, since {step} failed"
                return Outcome.not_executed("earlier-failure", why, step)
            state = self._graph.after(state, operation)
        return Outcome.not_executed("state-not-reached", f"the product did not stay in {name}")

    def _explained(self, outcome: Outcome) -> Outcome:
        """With the shortest sequence that shows the same failure, and the way to replay it."""
        if outcome.verdict is not Verdict.FAIL:
            return outcome
        self._damaged_by, history = self._step_id, tuple(self._performer.history)
        if history and history[-1].point:
            outcome = replace(outcome, observed=f"{outcome.observed}\nat `{history[-1].point}`")
        if outcome.cause is not Cause.PRODUCT or not history or self._walk.replay:
            return outcome
        first = self._reported.setdefault(outcome.message, self._step_id)
        seconds, shortest = self._nesting.session.settings.get(SHRINK_SETTING, 300), None
        summary, was_cut_short = "It was not shortened", False
        if first != self._step_id:  # the cause may differ all the same, so it gets its own replay
            summary += f", since {first} has the same message"
        elif self._is_known(outcome):
            summary += ", since it is a known failure"
        elif self._model.reset and seconds:
            self._nesting.state.set_outcome(replace(outcome, remedy=""))  # in case time runs out
            shortest, was_cut_short = self._shortest(outcome, history, float(str(seconds)))
            self._nesting.state.outcome = None
            summary = "No shorter sequence failed"
        summary += ". The replay has the whole walk so far."
        if shortest:
            summary = f"From a fresh start, this fails too: {_listed(shortest)}."
        if was_cut_short:
            summary += f" To search for longer, raise {SHRINK_SETTING}."
        command = self._replay_command(shortest or _in_any_state(history))
        return replace(outcome, remedy=f"{summary}\nReplay: {command}")

    def _is_known(self, failure: Outcome) -> bool:
        session = self._nesting.session
        run = session.journal.result
        names = run.scenarios[session.record.scenario].names
        entries = unexpired(run.known_failures, run.started)
        return matching_entry(entries, names, self._step_id, failure) is not None

    def _shortest(self, failure: Outcome, history: Moves, seconds: float) -> Shrunk:
        routes, give_up = self._graph.routes(self._graph.initial), clock.now() + seconds

        def route_to(index: int) -> Moves | None:
            route = routes.get(history[index].state or ())
            return tuple(map(Move, route[1])) if route else None

        def fails(moves: Moves) -> bool:
            self._nesting.note(f"== to shrink it: {_listed(moves)}")
            return self._failure_of(moves) == failure.message

        return shrink(_in_any_state(history), route_to, fails, lambda: clock.now() < give_up)

    def _failure_of(self, moves: Moves) -> str | None:
        """The message with which the last move fails after a reset, if the others do not."""
        done = 0
        try:
            self._reset()
            for move in moves:
                self._performer.perform(move)
                done += 1
        except Failed as error:
            return error.outcome.message if done == len(moves) - 1 else None
        return None

    def _replay_command(self, moves: Moves) -> str:
        session, state = self._nesting.session, self._nesting.state
        name = f"{state.number:02}-replay.json"
        files = state.evidence.write_beside(name, replay_text(self._walk.id, moves))
        state.cited += files
        given = session.journal.result.options
        pairs = (
            pair
            for pair in zip(given[::2], given[1::2], strict=False)
            if pair[0] not in _OWN_OPTIONS
        )
        path = f"{session.journal.folder}/{files[0]}" if files else name
        words = [session.record.scenario, "--replay", path, *(w for pair in pairs for w in pair)]
        return f"seatrial explore {shlex.join(words)}"

    def _record(
        self, move: Move, columns: Sequence[str] | frozenset[str], *, applies: bool = True
    ) -> None:
        session = self._nesting.session
        session.journal.append(
            PairsTried(
                scenario=session.record.scenario,
                number=self._nesting.state.number,
                pairs=[[move.operation.id, column] for column in sorted(columns)],
                applies=applies,
            )
        )

    def _is_last_step(self) -> bool:
        session, number = self._nesting.session, self._nesting.state.number
        later = session.journal.result.scenarios[session.record.scenario].steps.get(number + 1)
        return later is None or later.suite != self._walk.id

    @property
    def _state(self) -> State:
        return self._graph.state_of(self._performer.facts)

    @property
    def _step_id(self) -> str:
        return self._nesting.state.step.id


def _in_any_state(moves: Moves) -> Moves:
    return tuple(replace(move, state=None) for move in moves)


def _listed(moves: Sequence[Move]) -> str:
    return "; ".join(map(str, moves))
