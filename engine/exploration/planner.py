"""Plans a short walk that covers each pair: operation and state, operation and disturbance.

A value in which an operation must work is combined with others. One in which it may refuse is
tried alone, since a refusal for one reason would hide what the command does about another.
"""

import heapq
import math
import re
from collections.abc import Collection, Container, Iterator, Sequence
from dataclasses import dataclass
from random import Random

from ..errors import PlanError
from .model import Disturbance, Facts, Model, Operation, alternatives, holds, matches_any

State = tuple[object, ...]
"""A value for each of the model's states, in their order."""
Pair = tuple[str, str]
"""An operation's ID, and a disturbance's ID or a `fact=value`."""
Routes = dict[State, tuple[float, tuple[Operation, ...]]]
"""The seconds and the operations that lead to each state."""

MOST_STATES = 2000


@dataclass(frozen=True)
class Move:
    """One operation to try. Without a `state`, it is tried in whatever state the product is in."""

    operation: Operation
    state: State | None = None
    disturbance: Disturbance | None = None
    point: str = ""
    """The call at which to disturb it. By default the walker chooses."""

    def __str__(self) -> str:
        if self.disturbance is None:
            return self.operation.id
        return f"{self.operation.id} with {self.disturbance.id}" + f" at `{self.point}`" * bool(
            self.point
        )


class StateGraph:
    """The states that these operations can reach, and the quickest ways between them."""

    def __init__(self, model: Model, operations: Sequence[Operation]) -> None:
        self.model, self.initial = model, tuple(model.initial.values())
        self._movers = [each for each in operations if each.effect.keys() & model.states.keys()]
        self._facts: dict[State, Facts] = {}
        self._edges: dict[State, list[tuple[Operation, State]]] = {}

    def facts(self, state: State) -> Facts:
        """The state, with the names of its facts."""
        if state not in self._facts:
            self._facts[state] = dict(zip(self.model.states, state, strict=True))
        return self._facts[state]

    def state_of(self, facts: Facts) -> State:
        """The part of these facts that a walk varies."""
        return tuple(facts.get(key) for key in self.model.states)

    def after(self, state: State, operation: Operation) -> State:
        """The state that the operation is expected to leave."""
        facts = self.facts(state)
        return (
            self.state_of({**facts, **operation.effect})
            if operation.must_succeed_in(facts)
            else state
        )

    def routes(self, start: State, broken: Container[tuple[str, State]] = ()) -> Routes:
        """The quickest routes that avoid the `broken` operations."""
        best: Routes = {start: (0, ())}
        queue, order = [(0.0, 0, start)], 0
        while queue:
            seconds, _, state = heapq.heappop(queue)
            for operation, reached in self._edges_of(state) if seconds == best[state][0] else ():
                total = seconds + operation.seconds
                if (operation.id, state) not in broken and total < best.get(reached, (math.inf,))[
                    0
                ]:
                    best[reached] = total, (*best[state][1], operation)
                    heapq.heappush(queue, (total, order := order + 1, reached))
            if len(best) > MOST_STATES:
                raise PlanError(f"A walk can have {MOST_STATES} states. Give it fewer operations.")
        return best

    def _edges_of(self, state: State) -> list[tuple[Operation, State]]:
        if state not in self._edges:
            reached = ((each, self.after(state, each)) for each in self._movers)
            self._edges[state] = [edge for edge in reached if edge[1] != state]
        return self._edges[state]

    def labels(self, state: State) -> list[str]:
        """A `fact=value` for each fact."""
        return [f"{key}={value}" for key, value in self.facts(state).items()]

    def name(self, state: State) -> list[str]:
        """The words for a step's ID: the facts that differ from those at the start."""
        pairs = zip(self.facts(state).items(), self.initial, strict=True)
        words = (f"{key}-{value}" for (key, value), first in pairs if value != first)
        return [re.sub(r"[^\w-]+", "-", word, flags=re.ASCII) for word in words]


class Planner:
    """Makes the moves of one walk. They depend only on its arguments."""

    def __init__(
        self,
        graph: StateGraph,
        tested: Sequence[Operation],
        disturbances: Sequence[Disturbance],
        facts: Sequence[str],
        left_out: Sequence[str],
        seed: int,
    ) -> None:
        self._graph, self._random = graph, Random(seed)
        self._states = list(graph.routes(graph.initial))
        self._routes: dict[State, Routes] = {}
        # A fact that this walk never changes makes no pairs, unless that is true of all.
        paired = [n for n, key in enumerate(graph.model.states) if matches_any(facts, key)]
        paired = [n for n in paired if len({state[n] for state in self._states}) > 1] or paired
        self._labels = {
            state: [labels[n] for n in paired]
            for state, labels in zip(self._states, map(graph.labels, self._states), strict=True)
        }
        credits = {each: self._credits_of(each) for each in tested if not each.is_set_up}
        self._credits = {each: by_state for each, by_state in credits.items() if by_state}
        self._tested = list(self._credits)
        to_disturb = [op for op in self._tested if any(d.applies_to(op) for d in disturbances)]
        self._to_disturb = {each: self._states_to_disturb(each) for each in to_disturb}
        self._possible = [
            (operation, disturbance)
            for operation in self._tested
            for disturbance in disturbances
            if disturbance.applies_to(operation) and self._to_disturb[operation]
            if not disturbance.repeats or self._can_repeat(operation)
        ]
        self._disturbed = [
            (operation, disturbance)
            for operation, disturbance in self._possible
            if not matches_any(left_out, str(Move(operation, None, disturbance)))
        ]
        self._state = graph.initial

    @property
    def pairs(self) -> list[Pair]:
        """Every pair that a whole walk covers."""
        columns = [label for state in self._states for label in self._labels[state]]
        covered = {op: set[str]().union(*credits.values()) for op, credits in self._credits.items()}
        return [
            *(
                (op.id, x)
                for op in self._tested
                for x in dict.fromkeys(columns)
                if x in covered[op]
            ),
            *((operation.id, disturbance.id) for operation, disturbance in self._disturbed),
        ]

    def covered_by(self, operation: Operation, state: State) -> frozenset[str]:
        """The `fact=value`s whose pair with the operation is covered by trying it in this state."""
        return self._credits.get(operation, {}).get(state, frozenset())

    def moves(self, count: int | None = None) -> list[Move]:
        """A walk that covers every pair. With `count`, it is cut there, or goes on at random."""
        moves = list(self._cover())
        while count and self._tested and len(moves) < count:
            moves += self._wander()
        return moves[:count]

    def _credits_of(self, operation: Operation) -> dict[State, frozenset[str]]:
        states = [s for s in self._states if holds(operation.only_in, self._graph.facts(s))]
        unmet = {state: self._unmet(operation, state) for state in states}
        fewest: dict[str, int] = {}
        for state, refusing in unmet.items():
            for label in self._labels[state]:
                fewest[label] = min(fewest.get(label, len(refusing)), len(refusing))
        return {
            state: frozenset(x for x in self._labels[state] if fewest[x] == len(refusing))
            for state, refusing in unmet.items()
        }

    def _unmet(self, operation: Operation, state: State) -> list[str]:
        facts = self._graph.facts(state)
        return [k for k, v in operation.needs.items() if facts[k] not in alternatives(v)]

    def _states_to_disturb(self, operation: Operation) -> list[State]:
        """Those in which it has work to do, the product is healthy, and there is most to lose."""
        graph = self._graph
        healthy = {key: v for each in graph.model.recovery for key, v in each.effect.items()}

        def rank(state: State) -> tuple[bool, int, int]:
            facts, initial = graph.facts(state), graph.model.initial
            return (
                graph.after(state, operation) != state,
                sum(facts.get(key) == value for key, value in healthy.items()),
                sum(value != initial[key] for key, value in facts.items() if key not in healthy),
            )

        ready = {s: rank(s) for s in self._states if operation.must_succeed_in(graph.facts(s))}
        best = max(ready.values(), default=None)
        return [state for state in ready if ready[state] == best]

    def _can_repeat(self, operation: Operation) -> bool:
        reached = (self._graph.after(state, operation) for state in self._to_disturb[operation])
        return any(holds(operation.only_in, self._graph.facts(state)) for state in reached)

    def _cover(self) -> Iterator[Move]:
        left = {op: set[str]().union(*credits.values()) for op, credits in self._credits.items()}
        watched = {operation for operation in left if not left[operation]}
        # An operation that is in no pair is still tried once.
        unpaired = watched - {operation for operation, _ in self._disturbed}
        due: list[tuple[Operation, Disturbance | None, list[State]]] = [
            *((op, each, self._to_disturb[op]) for op, each in self._disturbed),
            *(
                (op, None, self._states_to_disturb(op) or list(self._credits[op]))
                for op in self._tested
                if op in unpaired
            ),
        ]
        while True:
            routes, choices = self._routes_from(self._state), list[tuple[float, Move]]()
            for operation in (each for each in self._tested if left[each]):
                choices += self._best_try(operation, left[operation], routes)
            for operation, disturbance, states in due:
                # An undisturbed run comes first, since it shows the points at which to disturb.
                for state in (s for s in states if s in routes and operation in watched):
                    score = 1 / (routes[state][0] + operation.seconds)
                    choices.append((score, Move(operation, state, disturbance)))
            if not choices:
                if self._state == self._graph.initial or not (due or any(left.values())):
                    return
                self._state = self._graph.initial  # a dead end, which the walker leaves by a reset
                continue
            # A move that only a reset can undo waits until no other is left.
            choices = [each for each in choices if self._can_return(each[1])] or choices
            _, chosen = max(choices, key=lambda choice: choice[0] * self._random.uniform(0.6, 1))
            for move in self._go(chosen):
                assert move.state is not None
                due = [each for each in due if each[:2] != (move.operation, move.disturbance)]
                if not move.disturbance and move.operation in left:
                    left[move.operation] -= self.covered_by(move.operation, move.state)
                    is_usual = move.operation.must_succeed_in(self._graph.facts(move.state))
                    if is_usual or not left[move.operation]:
                        watched.add(move.operation)
                yield move

    def _best_try(
        self, operation: Operation, left: set[str], routes: Routes
    ) -> list[tuple[float, Move]]:
        """The move that covers most of the pairs that are `left` per second, if any does."""
        credits = self._credits[operation]
        gains = {s: len(credits[s] & left) for s in credits if s in routes and credits[s] & left}
        if not gains:
            return []

        def best_of(states: Collection[State]) -> tuple[float, Move]:
            most = max(gains[state] for state in states)
            # Covering fewer pairs than it could means a further try, so that counts for little.
            scores = {
                s: most * (gains[s] / most) ** 5 / (routes[s][0] + operation.seconds)
                for s in states
            }
            state = max(scores, key=scores.__getitem__)
            return scores[state], Move(operation, state)

        if self._can_return((best := best_of(gains))[1]):
            return [best]
        return [best_of([s for s in gains if self._can_return(Move(operation, s))] or gains)]

    def _can_return(self, move: Move) -> bool:
        assert move.state is not None
        return self._state in self._routes_from(self._graph.after(move.state, move.operation))

    def _wander(self) -> Iterator[Move]:
        """Any operation in the current state, often with a disturbance, or in a nearby state."""
        random, routes = self._random, self._routes_from(self._state)
        operation = random.choice(self._tested)
        possible_states = [state for state in routes if state in self._credits[operation]]
        if not possible_states:
            self._state = self._graph.initial
            return iter(())
        near = [state for state in possible_states if len(routes[state][1]) <= 2] or possible_states
        ready = [s for s in routes if operation.must_succeed_in(self._graph.facts(s))]
        state = random.choice(near)
        if ready and state not in ready and random.random() < 0.7:
            state = min(ready, key=lambda each: routes[each][0])
        possible = [each for op, each in self._possible if op is operation and state in ready]
        is_disturbed = possible and random.random() < 0.5
        return self._go(Move(operation, state, random.choice(possible) if is_disturbed else None))

    def _go(self, move: Move) -> Iterator[Move]:
        """The tested operations that lead to the move's state, and then the move."""
        assert move.state is not None
        for operation in self._routes_from(self._state)[move.state][1]:
            if operation in self._credits:
                yield Move(operation, self._state)
            self._state = self._graph.after(self._state, operation)
        yield move
        self._state = self._graph.after(self._state, move.operation)
        if move.disturbance and move.disturbance.then:
            self._state = self._graph.after(self._state, move.disturbance.then)

    def _routes_from(self, state: State) -> Routes:
        if state not in self._routes:
            self._routes[state] = self._graph.routes(state)
        return self._routes[state]
