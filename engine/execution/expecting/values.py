"""Shows the values of an expectation: redacted, short, and with their difference in view."""

import json
from collections.abc import Sequence
from dataclasses import fields, is_dataclass, replace
from typing import TYPE_CHECKING

from ...enums import Cause
from ...journal.writer import shorten
from ...outcome import Outcome
from ..output_tracking import NOT_KEPT

if TYPE_CHECKING:
    from ..step_state import StepState

SHORT = 200
_EXCERPT = 1500
_LONGEST_DIFF = 3000
_MOST_PATHS = 5


def show(state: "StepState", value: object, near: object = None) -> str:
    """Redacted before it is quoted or cut, since either could disguise a secret."""
    shown = _plain(state, value)
    if type(shown) is int:
        return str(shown)
    if not isinstance(shown, str):
        return shorten(json.dumps(shown, ensure_ascii=False), _EXCERPT)
    if len(shown) <= SHORT and shown.count("\n") <= 1:
        return json.dumps(shown, ensure_ascii=False)
    place = shown.find(state.evidence.redactor.redact(near)) if isinstance(near, str) else -1
    if place >= 0 and len(shown) > _EXCERPT:
        return f"... {shown[max(0, place - SHORT) : place + 2 * SHORT]} ..."
    return shorten(shown, _EXCERPT)


def show_observed(state: "StepState", value: object, near: object = None) -> str:
    """As `show`, unless the value may come from an output that must not be stored."""
    if state.outputs.has_unkept:
        is_simple = value is None or isinstance(value, int | float)
        if not is_simple or state.outputs.is_unkept(str(value)):
            return NOT_KEPT
    return show(state, value, near)


def comparison_failure(
    state: "StepState", title: str, expected: object, observed: object
) -> Outcome:
    """The failure of two values that should be equal. The evidence gets their whole diff."""
    from .differences import around_difference, changes, text_diff

    sides = (show(state, expected), show_observed(state, observed))
    diff, old, new = list[str](), _plain(state, expected), _plain(state, observed)
    is_long = any(len(side) > SHORT or "\n" in side for side in sides)
    if state.outputs.has_unkept or old == new:
        is_same = sides[0] == sides[1] != NOT_KEPT
        hint = " (it differs in type, or in characters that are not shown)" * is_same
        sides = (sides[0], sides[1] + hint)
    elif isinstance(old, str) and isinstance(new, str):
        diff = text_diff(old, new) if "\n" in old.strip() + new.strip() else []
        sides = around_difference(old, new) if is_long else sides
    elif type(old) is type(new) and isinstance(old, dict | list):
        found = list(changes(_plain(state, expected), new))
        diff = [str(change) for change in found]
        if is_long:
            sides = (
                "; ".join(f"{change.path}: {change.expected}" for change in found[:_MOST_PATHS]),
                "; ".join(f"{change.path}: {change.observed}" for change in found[:_MOST_PATHS]),
            )
    if (start := _whole_lines(diff)) != "\n".join(diff):
        state.evidence.note("the whole difference:", "\n".join(diff))
    return replace(Outcome.failed(Cause.PRODUCT, title, *sides), diff=start)


def require_visible_absence(state: "StepState", value: object, what: str) -> None:
    """End the step if this value is cut or empty, so that nothing could have been found in it."""
    state.require_whole(value)
    is_blank = isinstance(value, str | bytes) and not value.strip()
    if is_blank and not state.outputs.claim_absence_from_nothing(what):
        message = f"{what} is empty, so it cannot show that something is absent"
        state.end(Outcome.failed(Cause.PRODUCT, message, "some text to look through", '""'))


def _plain(state: "StepState", value: object) -> object:
    if is_dataclass(value) and not isinstance(value, type):
        value = {field.name: getattr(value, field.name) for field in fields(value) if field.repr}
    shown = state.evidence.redactor.redact_data(value)
    text = value.decode(errors="replace") if isinstance(value, bytes) else value
    # Redaction drops the CR of a line's end, on which a protocol's answer may depend.
    return text if isinstance(text, str) and text.replace("\r\n", "\n") == shown else shown


def _whole_lines(diff: Sequence[str]) -> str:
    size = 0
    for count, line in enumerate(diff):
        if (size := size + len(line) + 1) > _LONGEST_DIFF:
            return "\n".join([*diff[:count], f"({len(diff) - count} more lines in the evidence)"])
    return "\n".join(diff)
