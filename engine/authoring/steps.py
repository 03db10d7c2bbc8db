"""Steps: the functions that a plan runs, and the decorators that declare them."""

import inspect
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from enum import Enum
from functools import wraps
from hashlib import sha256
from types import CodeType
from typing import TYPE_CHECKING, Any, Concatenate, cast

from ..enums import Kind, Phase
from ..errors import PlanError
from .polling import PollPolicy
from .retry import RetryPolicy

if TYPE_CHECKING:
    from ..execution.context import Context

Policy = RetryPolicy | PollPolicy
StepFunction = Callable[["Context"], None]

DEFAULT_TIMEOUT = 60
_ID = re.compile(r"\w[\w.-]{0,119}", re.ASCII)
_ASYNC = inspect.CO_COROUTINE | inspect.CO_ASYNC_GENERATOR


def is_id(name: str) -> bool:
    """Whether the name is safe as a file name and as a word in a command."""
    return bool(_ID.fullmatch(name))


def valid_id(what: str, name: object) -> str:
    """Return the name, or raise `PlanError` if it cannot be an ID."""
    if not isinstance(name, str) or not is_id(name):
        raise PlanError(
            f"{name!r} cannot be the ID of {what}: use up to 120 letters, digits, '.', '_' and '-'."
        )
    return name


@dataclass(frozen=True)
class Step:
    """A function with an ID, a kind and a deadline. Decorators such as `check` make one."""

    id: str
    kind: Kind
    function: Callable[..., object]
    description: str
    source: str
    read_only: bool = False
    timeout: float = DEFAULT_TIMEOUT
    boundaries: tuple[str, ...] = ()
    policies: tuple[Policy, ...] = ()
    phase: Phase | None = None
    """The only phase in which it makes sense, if there is one."""
    effects: tuple[tuple[str, str], ...] = ()
    """What an action installs, changes and removes, for a user who must agree to it."""
    manual: bool = False
    """A tester answers it, and no run calls its function."""
    cases: tuple["Step", ...] = ()
    """The steps that take its place in a suite: one for each value of a parameter."""
    owner: str = ""
    """Who looks at its failures. It takes the place of its suite's owner."""


@dataclass(frozen=True)
class Probe:
    """Observes one fact of an expected state, such as `sandbox.status`."""

    key: str
    step: Step

    def expecting(self, value: object) -> Step:
        """The check that the fact has this value."""

        @wraps(self.step.function)
        def verify(ctx: "Context") -> None:
            ctx.expect(self.step.function(ctx), self.key).equals(value)

        return replace(self.step, function=verify)


def _declare(
    id: str, kind: Kind, timeout: float, boundaries: Sequence[str] = (), **traits: Any
) -> Callable[[Callable[..., object]], Step]:
    if callable(id):
        raise PlanError(f'Give the {kind} an ID: @{kind}("area.thing.holds").')
    valid_id(f"a {kind}", id)
    if not 0 < timeout < float("inf"):
        raise PlanError(f"{id}: timeout must be a finite number of seconds above 0.")
    traits["boundaries"] = (boundaries,) if isinstance(boundaries, str) else tuple(boundaries)
    traits["policies"] = tuple(traits.get("policies", ()))
    traits["phase"] = traits.get("phase") and Phase(traits["phase"])

    def decorate(function: Callable[..., object]) -> Step:
        # A wrapper may run a coroutine itself. One that does not is found out when the step runs.
        if _flags(function) & _ASYNC or _flags(inspect.unwrap(function)) & inspect.CO_GENERATOR:
            raise PlanError(f"{id} would never run: write it with no async and no yield.")
        about, source = summary_of(function), source_of_function(function)
        return Step(id, kind, function, about, source, timeout=timeout, **traits)

    return decorate


def _flags(function: Callable[..., object]) -> int:
    return code.co_flags if (code := getattr(function, "__code__", None)) else 0


def summary_of(function: Callable[..., object]) -> str:
    """The first paragraph of its docstring, on one line."""
    return " ".join((function.__doc__ or "").strip().split("\n\n")[0].split())


def source_of_function(function: Callable[..., object]) -> str:
    """The `source_location` of its first line."""
    code = getattr(function, "__code__", None)
    return source_location(function.__module__, code, code.co_firstlineno) if code else ""


def source_location(module: str, code: CodeType, line: int) -> str:
    """A `file:line` that is the same on every machine, since it begins at the top package."""
    name, packages = code.co_filename.rpartition("/")[2], module.split(".")
    folders = packages if name == "__init__.py" else packages[:-1]
    return f"{'/'.join([*folders, name])}:{line}"


def check(
    id: str,
    *,
    read_only: bool = False,
    timeout: float = DEFAULT_TIMEOUT,
    boundaries: Sequence[str] = (),
    policies: Sequence[Policy] = (),
    phase: Phase | None = None,
    each: Iterable[object] | Mapping[str, object] | None = None,
    owner: str = "",
) -> Callable[[Callable[Concatenate["Context", ...], None]], Step]:
    """Declare a test, which must pass at least one `assert` or `ctx.expect`.

    The first paragraph of the function's docstring is its description. `timeout` is in seconds.
    The plan shows `boundaries`, which name what it reaches, and `policies`, which are the retries
    and polls that it may use. `phase` ties it to one phase.

    Checks run alone and in order, except that `read_only` ones may overlap. Those cannot write a
    file, start a service or call a `@mutates` method, though a fixture may do so for them. The
    engine cannot tell what a command does, so it takes your word for those.

    With `each`, there is one check for each value, which the function gets after `ctx`. Its ID is
    `ID--VALUE`, or `ID--KEY` if `each` is a dict. A tuple is passed as several arguments.
    """
    declare = _declare(
        id,
        Kind.CHECK,
        timeout,
        boundaries,
        read_only=read_only,
        policies=policies,
        phase=phase,
        owner=owner,
    )
    return declare if each is None else lambda function: _with_cases(declare(function), each)


def _with_cases(step: Step, each: Iterable[object] | Mapping[str, object]) -> Step:
    if isinstance(each, str | bytes | set | frozenset):
        raise PlanError(f"{step.id}: give `each` a list or a dict, not a {type(each).__name__}.")
    if isinstance(each, Mapping):
        named = list(cast(Mapping[object, object], each).items())
    else:
        named = [(value, value) for value in each]
    cases = {(name := _case_name(step, key)): _case(step, name, value) for key, value in named}
    if not cases or len(cases) < len(named):
        problem = "has the same value twice" if cases else "is empty, so nothing would be checked"
        raise PlanError(f"{step.id}: `each` {problem}.")
    return replace(step, cases=tuple(cases.values()))


def _case(step: Step, name: str, value: object) -> Step:
    is_spread = type(value) is tuple and len(inspect.signature(step.function).parameters) != 2
    arguments = cast(Sequence[object], value if is_spread else [value])

    @wraps(step.function)
    def with_value(ctx: "Context") -> object:
        return step.function(ctx, *arguments)

    return replace(step, id=valid_id("a check", f"{step.id}--{name}"), function=with_value)


def _case_name(step: Step, value: object) -> str:
    """A name that depends on the value alone, so that it survives a reordering of the list."""
    parts = cast(Sequence[object], value) if isinstance(value, tuple) else [value]
    if not all(isinstance(part, str | bytes | int | float | Enum | None) for part in parts):
        raise PlanError(
            f"{step.id}: one of its values makes no stable ID. "
            'Give `each` a dict that names the values: {"name": value}.'
        )
    text = "-".join(part.name if isinstance(part, Enum) else str(part) for part in parts)
    word = re.sub(r"[^\w.-]+", "_", text, flags=re.ASCII)[:40]
    if word == text and text:
        return word
    return f"{word.strip('_')}_{sha256(text.encode(errors='replace')).hexdigest()[:6]}".lstrip("_")


def action(
    id: str,
    *,
    timeout: float = DEFAULT_TIMEOUT,
    boundaries: Sequence[str] = (),
    policies: Sequence[Policy] = (),
    phase: Phase | None = None,
    installs: str = "",
    changes: str = "",
    removes: str = "",
) -> Callable[[StepFunction], Step]:
    """Declare a step that installs, onboards or prepares. Nothing runs after one that fails.

    It goes in a `Base` or an `Onboarding`. `installs`, `changes` and `removes` tell the user what
    it does to the machine, its cleanup included. The other arguments are those of `check`.
    """
    stated = {"installs": installs, "changes": changes, "removes": removes}
    effects = tuple((verb, text) for verb, text in stated.items() if text)
    return _declare(
        id, Kind.ACTION, timeout, boundaries, policies=policies, phase=phase, effects=effects
    )


def requirement(
    id: str, *, timeout: float = DEFAULT_TIMEOUT, boundaries: Sequence[str] = ()
) -> Callable[[StepFunction], Step]:
    """Declare a read-only step that calls `ctx.block` if the target cannot run the scenario.

    It goes in a `Base` or an `Onboarding`. `seatrial doctor` runs these too.
    """
    return _declare(id, Kind.REQUIREMENT, timeout, boundaries, read_only=True)


def collector(id: str, *, timeout: float = DEFAULT_TIMEOUT) -> Callable[[StepFunction], Step]:
    """Declare a step that saves logs and state as evidence before cleanup.

    It goes in a `Base` or an `Onboarding`. Whatever it runs or notes is kept. If it fails, the
    reports say so, and the verdict does not change.
    """
    return _declare(id, Kind.COLLECTOR, timeout, read_only=True)


def cleanup(
    id: str, *, timeout: float = DEFAULT_TIMEOUT, policies: Sequence[Policy] = ()
) -> Callable[[Callable[..., None]], Step]:
    """Declare a handler for `ctx.defer`. It gets the context and the stored arguments.

    List it in `Pack(cleanups=...)`, so that `seatrial clean` can find it. Its arguments must be
    data that JSON can hold.
    """
    return _declare(id, Kind.CLEANUP, timeout, policies=policies)


def probe(
    key: str,
    *,
    timeout: float = DEFAULT_TIMEOUT,
    boundaries: Sequence[str] = (),
    policies: Sequence[Policy] = (),
) -> Callable[[Callable[["Context"], object]], Probe]:
    """Declare how a fact of an expected state is observed. The function returns the fact.

    It is a key of an `ExpectedState`, and becomes the check `state.KEY`.
    """
    declare = _declare(
        f"state.{key}", Kind.CHECK, timeout, boundaries, read_only=True, policies=policies
    )
    return lambda function: Probe(key, declare(function))
