"""A walk: the suite whose checks are the moves that the planner makes from a model."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass, replace
from functools import cached_property, partial
from pathlib import Path
from typing import ClassVar, Self, overload

from ..authoring.parts import Suite, WalkChoice
from ..authoring.plan_document import WalkDocument
from ..authoring.steps import Step, source_of_function, valid_id
from ..enums import Kind
from ..errors import PlanError, suggest
from ..execution.context import Context
from ..execution.nesting import Nesting
from .model import Model, Operation, matches_any
from .planner import Move, Planner, StateGraph
from .replays import moves_in, read_replay
from .walker import Walker


@dataclass(frozen=True, eq=False)
class Walk(Suite):
    """A suite that tries each operation of a model in each state, and with each disturbance.

    Its checks are planned from the model and the seed, and have IDs such as
    `explore.start.server-stopped.with.kill`.
    """

    checks: Sequence[Step] = ()
    _: KW_ONLY
    model: Model
    operations: Sequence[str] = ("*",)
    """Globs for the operations that it tests."""
    moves_by: Sequence[str] = ()
    """Globs for more operations, which it uses only to reach states."""
    facts: Sequence[str] = ("*",)
    """Globs for the facts with each of whose values it tries each operation."""
    disturbances: Sequence[str] = ("*",)
    """Globs for the disturbances that it tries."""
    leaves_out: Sequence[str] = ()
    """Globs for pairs, such as `stop with repeat`, that only a walk with more `steps` may try."""
    points: int = 1
    """At how many of a command's calls each disturbance is tried."""
    seed: int = 0
    steps: int | None = None
    """Its length. By default it is as long as it takes to cover every pair."""
    replay: Path | None = None
    """A file with the moves to make, in place of planned ones."""
    irreversible: bool = True
    family: str = "explore"
    is_walk: ClassVar[bool] = True

    def __post_init__(self) -> None:
        valid_id("a Walk", self.id)
        left_out = [pair.partition(" with ") for pair in self.leaves_out]
        for globs, named in (
            ([*self.operations, *self.moves_by], self.model.operations),
            (self.disturbances, self.model.disturbances),
            ([each[0] for each in left_out], self.model.operations),
            ([each[2] for each in left_out if each[1]], self.model.disturbances),
        ):
            ids = [each.id for each in named]
            for glob in (glob for glob in globs if glob != "*"):
                if not any(matches_any([glob], id) for id in ids):
                    raise PlanError(f"{self.id}: nothing matches {glob!r}. {suggest(glob, ids)}")
        if not isinstance(self.checks, list) or not self.checks:
            # Planned on first use, so that loading a pack stays quick.
            object.__setattr__(self, "checks", _PlannedChecks(self))

    def chosen(self, choice: WalkChoice) -> Self | None:
        if choice.replay:
            is_own = read_replay(choice.replay)["walk"] == self.id
            return replace(self, checks=(), replay=choice.replay) if is_own else None
        seed = self.seed if choice.seed is None else choice.seed
        return replace(self, checks=(), seed=seed, steps=choice.steps or self.steps)

    @cached_property
    def graph(self) -> StateGraph:
        """The states that it can reach."""
        usable = self._matching([*self.operations, *self.moves_by])
        return StateGraph(self.model, usable)

    @cached_property
    def planner(self) -> Planner:
        """What makes its moves."""
        chosen = [d for d in self.model.disturbances if matches_any(self.disturbances, d.id)]
        tested = self._matching(self.operations)
        return Planner(self.graph, tested, chosen, self.facts, self.leaves_out, self.seed)

    @cached_property
    def moves(self) -> list[Move]:
        """What its checks do, in order."""
        return moves_in(self.replay, self.model) if self.replay else self.planner.moves(self.steps)

    def walk_document(self) -> WalkDocument:
        seconds = sum(
            move.operation.seconds * (2 if move.disturbance else 1) for move in self.moves
        )
        pairs = [] if self.replay else [list(pair) for pair in self.planner.pairs]
        return {"seed": self.seed, "pairs": pairs, "seconds": seconds}

    def _matching(self, globs: Sequence[str]) -> list[Operation]:
        return [each for each in self.model.operations if matches_any(globs, each.id)]


class _PlannedChecks(Sequence[Step]):
    def __init__(self, walk: Walk) -> None:
        self._walk = walk

    @cached_property
    def _steps(self) -> list[Step]:
        walk, seen = self._walk, Counter[str]()
        model, steps = walk.model, list[Step]()
        policies = (*model.policies, *[model.settling] * bool(model.settle))
        # Each command has its own limit. This one only ends a pack's function that never returns.
        timeout = 3600 + 20 * max(each.seconds for each in model.operations)
        for move in walk.moves:
            state = walk.graph.name(move.state) if move.state else []
            more = ["with", move.disturbance.id] if move.disturbance else []
            id = ".".join(["explore", move.operation.id, *state, *more])[:112]
            seen[id] += 1
            steps.append(
                Step(
                    id + f".{seen[id]}" * (seen[id] > 1),
                    Kind.CHECK,
                    partial(_run_move, walk, move),
                    _description(walk.graph, move),
                    source_of_function(move.operation.prepare),
                    timeout=timeout,
                    policies=policies,
                )
            )
        return steps

    def __len__(self) -> int:
        return len(self._steps)

    @overload
    def __getitem__(self, index: int) -> Step: ...
    @overload
    def __getitem__(self, index: slice) -> Sequence[Step]: ...
    def __getitem__(self, index: int | slice) -> Step | Sequence[Step]:
        return self._steps[index]


def _run_move(walk: Walk, move: Move, ctx: Context) -> None:
    walkers = Nesting(ctx).session.fixtures
    if walk not in walkers:
        walkers[walk] = Walker(walk)
    walkers[walk].step(ctx, move)


def _description(graph: StateGraph, move: Move) -> str:
    operation, state = move.operation, move.state
    if state is None:
        return f"Replays {move}."
    unusual = [x for x in graph.labels(state) if x not in graph.labels(graph.initial)]
    subject = operation.id + f", with {' and '.join(unusual)}," * bool(unusual)
    if disturbance := move.disturbance:
        ending = f"undone with {disturbance.then.id}" if disturbance.then else "finished"
        return f"{disturbance.description} Then {subject} tells the truth, and can be {ending}."
    if operation.must_fail_in(graph.facts(state)):
        return f"{subject} refuses, and changes nothing."
    if operation.must_succeed_in(graph.facts(state)):
        return f"{subject} succeeds, and changes only what it should."
    return f"{subject} either does its work, or refuses and changes nothing."
