"""What a pack declares about its product, so that it can be explored."""

import inspect
from collections.abc import Callable, Generator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import KW_ONLY, dataclass, field
from enum import Enum
from typing import Any, cast

from ...clients.targets import CommandResult
from ..authoring.parts import Frozen
from ..authoring.polling import PollPolicy
from ..authoring.steps import Policy, summary_of, valid_id
from ..errors import PlanError, suggest
from ..execution.context import Context
from ..planning.selection import matches

Facts = Mapping[str, object]
Condition = Mapping[str, object]
"""Facts that must all hold. A tuple stands for any of its values."""


class _Marker(Enum):
    CHANGED = "changed"


CHANGED = _Marker.CHANGED
"""In an effect: the fact must get another value than it had, such as a new ID."""


@dataclass(frozen=True)
class Call:
    """The command line of an operation. An operation may also return just its `argv`."""

    argv: Sequence[str]
    _: KW_ONLY
    env: Mapping[str, str] = field(default_factory=dict[str, str])
    stdin: str = ""
    cwd: str | None = None
    timeout: float = 60
    """After this many seconds the command counts as hung."""
    is_watched: bool = True
    """False runs it without the scripts that stand in front of the model's `programs`."""
    verify: Callable[[CommandResult], object] | None = None
    """Called after exit 0, for expectations on what the command printed or wrote."""
    verify_failure: Callable[[CommandResult], object] | None = None
    """The same for a command that failed, unless it was killed or interrupted."""


Prepare = Callable[[Context], Call | Sequence[str] | None]


@dataclass(frozen=True, eq=False)
class Operation(Frozen):
    """A command of the product, and what it promises. `@operation` declares one."""

    id: str
    prepare: Prepare
    _: KW_ONLY
    description: str = ""
    needs: Condition = field(default_factory=dict[str, object])
    """The states in which it must succeed. In any other it may refuse, and then changes nothing."""
    effect: Facts = field(default_factory=dict[str, object])
    """The facts that hold once it has exited 0."""
    may_change: Sequence[str] = ()
    """Globs for the other facts that it may change."""
    must_fail: Condition | None = None
    """The states in which it must not exit 0. With `{}` that is every state."""
    only_in: Condition = field(default_factory=dict[str, object])
    """The states in which it can be tried at all, such as those in which it is installed."""
    reports: Callable[[Context, CommandResult], Facts] | None = None
    """Reads the facts that it prints. After exit 0, each must agree with what is observed."""
    resume: Prepare | None = None
    """The command that continues it after a failure, if that is not the same command again."""
    seconds: float = 1
    """About how long it takes, so that the planner can keep the walk short."""
    is_set_up: bool = False
    """It only brings about a state, such as a dead process. It is not tested, or disturbed."""

    def __post_init__(self) -> None:
        super().__post_init__()
        valid_id("an operation", self.id)

    def must_succeed_in(self, facts: Facts) -> bool:
        """Whether it has to exit 0 in this state."""
        is_ready = holds(self.only_in, facts) and holds(self.needs, facts)
        return is_ready and not self.must_fail_in(facts)

    def must_fail_in(self, facts: Facts) -> bool:
        """Whether it has to refuse in this state."""
        return self.must_fail is not None and holds(self.must_fail, facts)


def operation(id: str, **promises: Any) -> Callable[[Prepare], Operation]:
    """Declare an `Operation`, with any of its fields. The function returns the command to run.

    One that does its work itself, and returns None, must be declared with `is_set_up=True`.
    """
    return lambda prepare: Operation(id, prepare, description=summary_of(prepare), **promises)


@dataclass(frozen=True, eq=False)
class Disturbance(Frozen):
    """Something that goes wrong before or during an operation. See `disturbances` for many."""

    id: str
    description: str
    _: KW_ONLY
    around: Callable[[Context, Call], AbstractContextManager[Call | None]] | None = None
    """Wraps the run of the command, and gives the call to make, or None if it does not apply."""
    program: str = ""
    arguments: str = ""
    """Limits it to the calls of `program` that begin with these one or two words."""
    action: str = ""
    """What happens when the command calls `program`, or any watched program if that is empty."""
    repeats: bool = False
    """The command runs twice in a row."""
    then: Operation | None = None
    """The user gives up, and runs this in place of a second try. It must remove what was begun."""
    changes: Sequence[str] = ()
    """Globs for the facts that it changes itself, such as whether a helper runs."""
    only: Sequence[str] = ("*",)
    """Globs for the operations that it is tried on."""

    def __post_init__(self) -> None:
        super().__post_init__()
        valid_id("a disturbance", self.id)

    @property
    def ends_command(self) -> bool:
        """Whether it kills or interrupts the command."""
        return self.action in ("KILL", "INT")

    def applies_to(self, operation: Operation) -> bool:
        """Whether the pair is to be covered. A command that changes nothing is never cut off."""
        if operation.is_set_up or operation.must_fail == {}:
            return False
        is_pointless = (self.ends_command or self.repeats) and not operation.effect
        return matches_any(self.only, operation.id) and not is_pointless


def disturbance(
    id: str, *, changes: Sequence[str] = (), only: Sequence[str] = ("*",)
) -> Callable[[Callable[[Context, Call], Any]], Disturbance]:
    """Declare a `Disturbance`. The function runs before the command, and returns the call to make.

    To put something back afterwards, it yields the call. With nothing to disturb, it gives None.
    """

    def declare(function: Callable[[Context, Call], Any]) -> Disturbance:
        def around(ctx: Context, call: Call) -> AbstractContextManager[Call | None]:
            if inspect.isgeneratorfunction(function):
                return contextmanager(cast(Callable[..., Generator[Call]], function))(ctx, call)
            return nullcontext(function(ctx, call))

        return Disturbance(id, summary_of(function), around=around, changes=changes, only=only)

    return declare


@dataclass(frozen=True)
class Transition:
    """What an invariant is told about the operation that has just ended."""

    operation: Operation
    disturbance: Disturbance | None
    before: Facts
    after: Facts
    result: CommandResult
    """Of the last command, which after a disturbance may be a retry or a recovery."""


Invariant = Callable[[Context, Transition], object]


@dataclass(frozen=True, eq=False, kw_only=True)
class Model(Frozen):
    """A product's states and operations, and the rules that hold for all of them."""

    states: Mapping[str, Sequence[object]]
    """The facts that a walk varies, each with its values. The first is the one at the start."""
    observe: Callable[[Context], Facts]
    """Reads those facts, and any others that operations must leave alone.

    It leaves out what cannot be seen in the current state, which is then judged when it can be.
    Where two sources disagree it gives a value that says so, since no state has that value.
    """
    operations: Sequence[Operation]
    disturbances: Sequence[Disturbance] = ()
    invariants: Sequence[Invariant] = ()
    """Functions that make expectations after every operation."""
    recovery: Sequence[Operation] = ()
    """The documented ways to recover, tried in this order after a disturbance or a failure."""
    reset: Callable[[Context], object] | None = None
    """Makes a fresh instance. Without it, a failure can be replayed but not shrunk."""
    set_up: Callable[[Context, Facts], Facts] | None = None
    """Puts a user's data in place before each operation, and returns the facts that it changed."""
    repairs: Facts = field(default_factory=dict[str, object])
    """The values that any command may bring back, such as a helper that runs again."""
    half_done: str = r"\S"
    """A pattern for the output of a failed command that tells the user what is left half done."""
    programs: Sequence[str] = ()
    """The programs on PATH that the commands call. Each call is a point at which to disturb."""
    settle: float = 0
    """The seconds that an effect may take to show, after its command has exited."""
    policies: Sequence[Policy] = ()
    """The retries and polls that its functions use."""

    def __post_init__(self) -> None:
        super().__post_init__()
        for noun, named in (("operations", self.operations), ("disturbances", self.disturbances)):
            ids = [each.id for each in named]
            if twice := next((id for id in ids if ids.count(id) > 1), None):
                raise PlanError(f"Two {noun} of the model are called {twice}. Rename one.")
        for each in self.operations:
            for key in (*each.needs, *each.only_in, *(each.must_fail or ())):
                if key not in self.states:
                    hint = suggest(key, self.states)
                    raise PlanError(f"{each.id} depends on {key!r}, which is not a state. {hint}")
            for facts in (each.needs, each.effect, each.only_in, each.must_fail or {}):
                self._require_declared(each.id, facts)

    def _require_declared(self, owner: str, facts: Facts) -> None:
        for key, given in facts.items():
            for value in alternatives(given) if key in self.states else ():
                if value not in self.states[key]:
                    hint = suggest(str(value), map(str, self.states[key]))
                    raise PlanError(f"{owner}: the state {key} has no value {value!r}. {hint}")

    @property
    def initial(self) -> dict[str, object]:
        """The state at the start."""
        return {key: values[0] for key, values in self.states.items()}

    @property
    def settling(self) -> PollPolicy:
        """The poll by which a walk waits for an effect, for the retry inventory."""
        return PollPolicy(
            id="walk-settles",
            operation="Observing a walk's facts after an operation",
            owner="seatrial",
            signature="A fact is not yet as the operation promises",
            attempts=6 if self.settle else 1,
            delay=self.settle / 5,
        )

    @property
    def watched_programs(self) -> list[str]:
        """Its `programs`, and those that its disturbances name."""
        named = (each.program for each in self.disturbances if each.program)
        return list(dict.fromkeys([*self.programs, *named]))


def alternatives(value: object) -> Sequence[object]:
    """The values that one entry of a condition accepts."""
    return cast(tuple[object, ...], value) if isinstance(value, tuple) else (value,)


def holds(condition: Condition, facts: Facts) -> bool:
    """Whether these facts meet the condition."""
    return all(facts.get(key) in alternatives(value) for key, value in condition.items())


def matches_any(globs: Sequence[str], name: str) -> bool:
    """Whether one of the globs matches the name."""
    return any(matches(glob, [name]) for glob in globs)
