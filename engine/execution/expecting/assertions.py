"""What a rewritten `assert` calls. One that holds is an expectation, under the same rules."""

import inspect
from dataclasses import replace
from typing import TYPE_CHECKING, TypeVar

from ....clients.targets import CommandResult, HttpResponse
from ...enums import Cause
from ...outcome import Outcome
from ...workers.background_failures import current_step
from .values import comparison_failure, require_visible_absence, show, show_observed

if TYPE_CHECKING:
    from ..step_state import StepState

T = TypeVar("T")

_WANTED = {
    "NotEq": "anything but",
    "Lt": "less than",
    "LtE": "at most",
    "Gt": "more than",
    "GtE": "at least",
    "Is": "exactly",
    "IsNot": "anything but",
}
_PLAIN: tuple[type, ...] = (str, bytes, bool, int, float, list, tuple, dict, set, type(None))
_MOST_PARTS = 6


class FailedAssertion(AssertionError):
    """A false `assert` of a pack, with the outcome that it gives the step if nothing catches it."""

    def __init__(self, outcome: Outcome) -> None:
        super().__init__(outcome.message)
        self.outcome = outcome


class Assertion:
    """One evaluation of one `assert`. `operator` is the name of its class in `ast`, if any."""

    def __init__(self, source: str, operator: str) -> None:
        self._source, self._operator = f"assert {source}", operator
        self._left: object = None
        self._right: object = None
        self._parts = list[tuple[str, object]]()

    def left(self, value: T) -> T:
        """Note the observed value, which is the first operand or the only one."""
        self._left = value
        return value

    def right(self, value: T) -> T:
        """Note the value that it is compared with."""
        self._right = value
        return value

    def part(self, source: str, value: T) -> T:
        """Note a variable or a call within the operands."""
        self._parts.append((source, value))
        return value

    def held(self) -> None:
        """Count it for the running step, unless it could not have failed."""
        if (state := current_step()) is None or state.revoked.is_set():
            return
        left, right, operator = self._left, self._right, self._operator
        if not operator:
            refuse_if_always_true(state, left, self._source)
        elif operator == "NotIn":
            require_visible_absence(state, right, self._source)
            state.outputs.claim_absence(right, self._source)
        elif operator in ("Not", "NotEq") or (operator == "Eq" and _is_empty(right)):
            state.outputs.claim_absence(left, self._source)
        elif operator == "Eq" or (operator == "In" and isinstance(left, int)):
            state.outputs.expected(left)
        elif operator == "In":
            state.outputs.expected(right)
        if not operator and any(
            source.endswith((".startswith", ".endswith")) for source, _ in self._parts
        ):
            state.outputs.expected(left)
        state.expectation_met(self._source)
        state.expectations += 1
        state.evidence.note(state.outputs.without_unkept(f"ok: {self._source}"))

    def require(self, is_true: object) -> bool:
        """What the statement does, for a condition that is an expression."""
        if not is_true:
            raise self.failed()
        self.held()
        return True

    def failed(self, message: object = "") -> AssertionError:
        """The error to raise."""
        title = f"{message} ({self._source})" if message != "" else self._source
        if (state := current_step()) is None:
            return AssertionError(title)
        outcome = self._outcome(state, title)
        if failed := state.outputs.failed_command:
            outcome = replace(outcome, observed=f"{outcome.observed}\nwhere {failed}")
        return FailedAssertion(outcome)

    def _outcome(self, state: "StepState", title: str) -> Outcome:
        left, right, operator = self._left, self._right, self._operator
        if operator == "Eq":
            return comparison_failure(state, title, right, left)
        is_search = operator in ("In", "NotIn") and type(right) not in (tuple, range)
        if is_search:
            wanted = f"{'to' if operator == 'In' else 'not to'} contain {show(state, left)}"
            observed = show_observed(state, right, near=left)
        elif operator in ("In", "NotIn"):
            wanted = f"{'one' if operator == 'In' else 'none'} of {show(state, right)}"
            observed = show_observed(state, left)
        else:
            usual = "a false value" if operator == "Not" else "a true value"
            wanted = f"{_WANTED[operator]} {show(state, right)}" if operator in _WANTED else usual
            observed = show_observed(state, left)
        lines = [observed, *self._where(state)]
        return Outcome.failed(Cause.PRODUCT, title, wanted, "\n".join(lines))

    def _where(self, state: "StepState") -> list[str]:
        """The values within the operands that explain them, such as the list whose length it is."""
        parts = {
            source: value
            for source, value in self._parts
            if type(value) in _PLAIN and value is not self._left and value is not self._right
        }
        shown = list(parts.items())[-_MOST_PARTS:]
        return [f"where {source} = {show_observed(state, value)}" for source, value in shown]


def refuse_if_always_true(state: "StepState", value: object, what: str) -> None:
    """Fail the step if this value is of a kind that is true whatever has happened."""
    if isinstance(value, CommandResult | HttpResponse):
        advice = (
            "Compare its exit_code" if isinstance(value, CommandResult) else "Compare its status"
        )
    elif inspect.isroutine(value):
        advice = "Call it, with brackets"
    elif inspect.isgenerator(value) or isinstance(value, map | filter):
        advice = "Put it in all() or any()"
    elif isinstance(value, tuple) and what.startswith("assert (") and what.endswith(")"):
        advice = "Remove the outer brackets"
    else:
        return
    state.misuse(f"`{what}` tests something that is always true. {advice}")


def _is_empty(value: object) -> bool:
    return isinstance(value, str | bytes | list | tuple | dict | set | int) and not value
