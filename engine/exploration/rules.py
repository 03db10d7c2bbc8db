"""The rules by which every operation of every product is judged."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from ...clients.targets import CommandResult
from ..enums import Cause
from ..outcome import Outcome
from .model import CHANGED, Facts, Model, Operation, matches_any

_STACK_TRACE = re.compile(
    r"^Traceback \(most recent call last\)"  # Python
    r"|^\s+at (?:\S.* \()?(?:node:|file:|\S*/)\S+:\d+:\d+\)?\s*\{?$"  # Node.js
    r"|^\s+at [\w.$]+\(\w+\.java:\d+\)|^goroutine \d+ \[|^thread '.*' panicked at",
    re.MULTILINE,
)
_CRASHES = (70, 126, 127, *range(129, 160))
"""An internal error, a program that could not start, and death by a signal."""


@dataclass(frozen=True)
class Mismatch:
    """A fact that is not as it should be."""

    fact: str
    expected: str
    observed: str
    is_effect: bool


def mismatches(
    model: Model,
    operation: Operation,
    before: Facts,
    observed: Facts,
    *,
    succeeded: bool,
    excused: Sequence[str] = (),
    allowed: Sequence[Facts] = (),
) -> list[Mismatch]:
    """What contradicts the operation's promise: its effect if it succeeded, and no other change.

    `allowed` has the effects of other commands, which may or may not have taken place.
    """
    found: list[Mismatch] = []
    harmless = (model.repairs, *allowed)
    for key, value in observed.items():
        earlier = before.get(key, value)
        if succeeded and key in operation.effect:
            wanted = operation.effect[key]
            if wanted is CHANGED and key in before and value == earlier:
                found.append(Mismatch(key, f"no longer {earlier}", str(value), True))
            elif wanted is not CHANGED and value != wanted:
                found.append(Mismatch(key, str(wanted), str(value), True))
        elif any(key in each and each[key] in (value, CHANGED) for each in harmless):
            continue
        elif matches_any([*operation.may_change, *excused], key):
            if value not in model.states.get(key, [value]) and not matches_any(excused, key):
                valid = " or ".join(map(str, model.states[key]))
                found.append(Mismatch(key, valid, str(value), False))
        elif value != earlier:
            found.append(Mismatch(key, str(earlier), str(value), False))
    return found


def expected_after(
    model: Model, operation: Operation, before: Facts, observed: Facts, *, succeeded: bool
) -> dict[str, object]:
    """The facts from now on. One that cannot be seen keeps the value that it ought to have."""
    effect: Facts = operation.effect if succeeded else {}
    facts = {
        key: value
        for key, value in {**before, **effect}.items()
        if value is not CHANGED
        and (key in model.states or key in effect or not matches_any(operation.may_change, key))
    }
    return facts | dict(observed)


def broken_promise(what: str, found: Sequence[Mismatch], result: CommandResult) -> Outcome:
    """The failure for these mismatches. `what` says how the operation ended."""
    missing = [each.fact for each in found if each.is_effect]
    changed = [each.fact for each in found if not each.is_effect]
    parts = [f"its effect on {_and(missing)} is missing"] * bool(missing)
    parts += [f"{_and(changed)} changed"] * bool(changed)
    return Outcome.failed(
        Cause.PRODUCT,
        f"{what}, but {', and '.join(parts)}",
        "\n".join(f"{each.fact}: {each.expected}" for each in found),
        "\n".join([*(f"{each.fact}: {each.observed}" for each in found), result.summary()]),
    )


def misbehaviour(
    name: str, result: CommandResult, secrets: Sequence[str], *, was_cut_off: bool
) -> Outcome | None:
    """The failure of a command that crashed, showed a stack trace or a secret, or failed mutely."""
    if secrets:
        return Outcome.failed(Cause.PRODUCT, f"{name} printed {_and(secrets)}", "no secret", "")
    if trace := _STACK_TRACE.search(result.output):
        lines = result.output[: trace.start()].splitlines()[-3:]
        lines += result.output[trace.start() :].splitlines()[:6]
        shown = "\n".join(lines).strip()
        return Outcome.failed(Cause.PRODUCT, f"{name} printed a stack trace", "a message", shown)
    if was_cut_off or result.exit_code == 0:
        return None
    if result.exit_code in _CRASHES:
        return Outcome.failed(
            Cause.PRODUCT, f"{name} crashed", "an ordinary exit", result.summary()
        )
    if not result.output.strip():
        message = f"{name} failed without saying why"
        return Outcome.failed(Cause.PRODUCT, message, "a message", result.summary())
    return None


def _and(words: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(words[:-1]), words[-1]])) if words else ""
