"""`ctx.expect(value)`: a matcher records expected beside observed, and ends a step that fails."""

import re
from collections.abc import Callable, Collection, Container, Iterable, Sized
from functools import partial
from typing import TYPE_CHECKING, Any, Self, TypeVar, cast

from ....clients.targets.output import strip_escapes
from ...enums import Cause
from .values import SHORT, comparison_failure, require_visible_absence, show, show_observed

if TYPE_CHECKING:
    from ..step_state import StepState

T = TypeVar("T")

_UNLIKELY_TEXT = "\0\n\uffff\0"


class _Matcher:
    """Stands for a matcher method, to notice when one is named but never called."""

    def __init__(self, method: Callable[..., Any]) -> None:
        self._method = method

    def __get__(self, expectation: "Expectation | None", _: type) -> Callable[..., Any]:
        if expectation is None:
            return self._method
        outputs = expectation._state.outputs  # pyright: ignore[reportPrivateUsage]
        return outputs.must_be_called(self._method.__name__, partial(self._method, expectation))


def _watching_matchers(kind: type[T]) -> type[T]:
    for name, method in list(vars(kind).items()):
        if not name.startswith("_"):
            setattr(kind, name, _Matcher(method))
    return kind


@_watching_matchers
class Expectation:
    """A value under test. Each matcher returns it again, so that matchers chain.

    A matcher for absence, such as `lacks`, `is_empty` or `is_false`, passes only if the check could
    have seen the thing. The same holds for `not in`, `not` and `!=` in an `assert`. The value
    counts as coming from the output that the step read last.

    - If that command failed, the check fails unless it looks at the exit code, or expects some text
      of that output. After a signal or a missing program, it must expect that exact exit code.
    - If a process still holds the output open, the check is BLOCKED as `output-open`.
    - Nothing counts as absent from empty text, unless its command printed on the other stream or
      the check looks at its exit code.
    - Nothing counts as absent from output that was cut for its length. `ctx.secrets_in` still
      searches all of it.

    `lacks` and `lacks_match` ignore colours. Values of different types, a pattern that matches
    anything, and a matcher that is named but not called all fail the check.
    """

    def __init__(self, state: "StepState", value: object, what: str) -> None:
        self._state = state
        self._value = value
        self._what = what or "a value"
        state.unmatched.add(self)

    def equals(self, expected: object) -> Self:
        """The value is this one. A number is never equal to `True` or `False`."""
        return self._evaluate(_same(self._value, expected), "", expected, absence=not expected)

    def differs_from(self, other: object) -> Self:
        """The value is another one of the same type. Colours and outer spaces do not count."""
        value = self._value
        if value is not None and other is not None and not _are_comparable(value, other):
            self._refuse_types("differs_from", value, other)
        is_met = value is not None and _stripped(value) != _stripped(other)
        return self._evaluate(is_met, "anything but ", other, absence=True)

    def is_one_of(self, *choices: object) -> Self:
        """The value equals one of these."""
        return self._evaluate(any(_same(self._value, c) for c in choices), "one of ", choices)

    def is_true(self) -> Self:
        """The value is `True` itself."""
        return self._evaluate(self._value is True, "", True, absence=None)

    def is_false(self) -> Self:
        """The value is `False` itself."""
        return self.equals(False)

    def at_least(self, minimum: float) -> Self:
        """The value is a number, and not below this one."""
        return self._evaluate(self._number() >= minimum, "at least ", minimum, absence=None)

    def at_most(self, maximum: float) -> Self:
        """The value is a number, and not above this one."""
        return self._evaluate(self._number() <= maximum, "at most ", maximum, absence=True)

    def is_empty(self) -> Self:
        """The value is a text or a collection with nothing in it."""
        is_met = isinstance(self._value, Sized) and len(self._value) == 0
        return self._evaluate(is_met, "nothing", absence=True)

    def is_not_empty(self) -> Self:
        """The value is a collection with an item, or a text with more than white space."""
        value = _stripped(self._value)
        return self._evaluate(
            isinstance(value, Sized) and len(value) > 0, "not empty", absence=None
        )

    def contains(self, part: object) -> Self:
        """The text has this part, or the collection has this item."""
        return self._evaluate(self._has(part) is True, "to contain ", part)

    def contains_all(self, parts: Iterable[object]) -> Self:
        """As `contains`, for each of these."""
        if isinstance(parts, str | bytes) or not (wanted := list(parts)):
            raise ValueError("contains_all() takes a list of one or more parts")
        is_met = [self._has(part) for part in wanted]
        return self._evaluate(all(is_met), "to contain all of ", wanted)

    def lacks(self, part: object) -> Self:
        """The text does not have this part, or the collection does not have this item."""
        value = self._value
        absent = self._has(part) is False
        if isinstance(value, str) and isinstance(part, str):
            absent = absent and part not in _as_shown(value)
        elif isinstance(value, Collection) and not isinstance(value, bytes):
            self._require_item_type(cast(Collection[object], value), part)
        is_met = absent and self._can_show_absence()
        return self._evaluate(is_met, "not to contain ", part, near=part, absence=True)

    def matches(self, pattern: str | re.Pattern[str]) -> Self:
        """The regular expression is found in the text."""
        compiled = re.compile(pattern)
        if compiled.search("") and compiled.search(_UNLIKELY_TEXT):
            raise ValueError(f"the pattern /{compiled.pattern}/ matches any text")
        found = isinstance(self._value, str) and compiled.search(self._value)
        return self._evaluate(bool(found), f"to match /{compiled.pattern}/")

    def lacks_match(self, pattern: str | re.Pattern[str]) -> Self:
        """The regular expression is not found in the text. `^` and `$` match at every line."""
        given, value = re.compile(pattern), self._value
        search = re.compile(given.pattern, given.flags | re.MULTILINE).search
        found = (search(value) or search(_as_shown(value))) if isinstance(value, str) else None
        is_met = isinstance(value, str) and not found and self._can_show_absence()
        wanted = f"not to match /{given.pattern}/"
        return self._evaluate(is_met, wanted, near=found and found[0], absence=True)

    def satisfies(self, test: Callable[[Any], object], description: str) -> Self:
        """The test returns `True` for the value. The description is shown as what was expected."""
        if not isinstance(answer := test(self._value), bool):
            raise TypeError(
                f"the test of satisfies() returned a {type(answer).__name__}, not a bool"
            )
        return self._evaluate(answer, description, absence=None)

    def _has(self, part: object) -> bool | None:
        """None if the value, such as a missing file's None, holds nothing to look through."""
        value = self._value
        if isinstance(value, str | bytes) and part in ("", b""):
            raise ValueError("contains() was given empty text, which every text contains")
        return part in cast(Container[object], value) if isinstance(value, Container) else None

    def _number(self) -> float:
        return self._value if isinstance(self._value, int | float) else float("nan")

    def _require_item_type(self, items: Collection[object], part: object) -> None:
        present = [item for item in items if item is not None]
        if part is None or any(_are_comparable(item, part) for item in present):
            return
        if present:
            self._refuse_types("lacks", present[0], part)
        if isinstance(part, list | set):
            self._state.misuse(f"{self._what}: lacks() takes one item, so call it for each")

    def _refuse_types(self, matcher: str, one: object, other: object) -> None:
        types = f"{type(one).__name__} with {type(other).__name__}"
        self._state.misuse(f"{self._what}: {matcher}() compares {types}, so it could never fail")

    def _can_show_absence(self) -> bool:
        require_visible_absence(self._state, self._value, self._what)
        return True

    def _evaluate(
        self,
        is_met: bool,
        phrase: str,
        *operand: object,
        near: object = None,
        absence: bool | None = False,
    ) -> Self:
        """`absence`: whether it holds by what the value lacks, or by what it has. None: neither."""
        state, value = self._state, self._value
        state.count(self)
        expected = state.outputs.without_unkept(phrase + "".join(show(state, x) for x in operand))
        if is_met:
            state.expectation_met(self._what)
            if absence:
                state.outputs.claim_absence(value, self._what)
            elif absence is not None:
                state.outputs.expected(value)
            long = isinstance(value, str | bytes) and len(value) > SHORT
            seen = f"{len(cast(Sized, value))} characters" if long else show_observed(state, value)
            state.evidence.note(f"ok: {self._what}: expected {expected}; observed {seen}")
            return self
        message = f"{self._what}: not as expected"
        if not phrase:
            state.end_here(comparison_failure(state, message, operand[0], value))
        state.fail(Cause.PRODUCT, message, expected, show_observed(state, value, near))


def _same(one: object, other: object) -> bool:
    # To Python 0 == False, but an exit code of 0 is not the answer "no".
    return isinstance(one, bool) == isinstance(other, bool) and bool(one == other)


def _are_comparable(one: object, other: object) -> bool:
    for family in (bool, (int, float), str, (bytes, bytearray), (set, frozenset)):
        if isinstance(one, family) or isinstance(other, family):
            return isinstance(one, family) and isinstance(other, family)
    return isinstance(one, type(other)) or isinstance(other, type(one))


def _as_shown(text: str) -> str:
    return strip_escapes(text).replace("\r\n", "\n").replace("\r", "\n")


def _stripped(value: object) -> object:
    if isinstance(value, str):
        return _as_shown(value).strip()
    return value.strip() if isinstance(value, bytes) else value
