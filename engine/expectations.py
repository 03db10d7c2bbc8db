"""`ctx.expect(value)`: a matcher records expected beside observed, and ends a step that fails."""

import json
import re
from collections.abc import Callable, Container, Iterable, Mapping, Sized
from typing import TYPE_CHECKING, Any, Self, cast

from ..clients.targets import CUT_NOTICE
from .journal import clip
from .outcome import Outcome
from .vocabulary import Cause

if TYPE_CHECKING:
    from .tally import Tally

_SHORT = 200
_EXCERPT = 1500


class Expectation:
    def __init__(self, tally: "Tally", value: object, what: str) -> None:
        self._tally = tally
        self._value = value
        self._what = what
        tally.unmatched.add(self)

    def equals(self, expected: object) -> Self:
        return self._judge(_same(self._value, expected), "", expected)

    def differs_from(self, other: object) -> Self:
        return self._judge(self._value != other, "anything but ", other)

    def is_one_of(self, *choices: object) -> Self:
        return self._judge(any(_same(self._value, c) for c in choices), "one of ", choices)

    def is_true(self) -> Self:
        return self.equals(True)

    def is_false(self) -> Self:
        return self.equals(False)

    def at_least(self, minimum: float) -> Self:
        return self._judge(self._number() >= minimum, "at least ", minimum)

    def at_most(self, maximum: float) -> Self:
        return self._judge(self._number() <= maximum, "at most ", maximum)

    def is_empty(self) -> Self:
        return self._judge(isinstance(self._value, Sized) and len(self._value) == 0, "nothing")

    def is_not_empty(self) -> Self:
        return self._judge(isinstance(self._value, Sized) and len(self._value) > 0, "something")

    def contains(self, part: object) -> Self:
        if part in ("", b""):
            raise ValueError("contains() of empty text holds for anything")
        return self._judge(self._has(part) is True, "to contain ", part)

    def contains_all(self, parts: Iterable[object]) -> Self:
        if isinstance(parts, str) or not (wanted := list(parts)):
            raise ValueError("contains_all() takes a list of one or more parts")
        return self._judge(all(self._has(part) for part in wanted), "to contain all of ", wanted)

    def lacks(self, part: object) -> Self:
        absent = self._has(part) is False
        return self._judge(absent and self._is_whole(), "not to contain ", part, near=part)

    def matches(self, pattern: str | re.Pattern[str]) -> Self:
        found = isinstance(self._value, str) and re.search(pattern, self._value)
        return self._judge(bool(found), f"to match /{re.compile(pattern).pattern}/")

    def lacks_match(self, pattern: str | re.Pattern[str]) -> Self:
        found = re.search(pattern, self._value) if isinstance(self._value, str) else None
        held = isinstance(self._value, str) and not found and self._is_whole()
        wanted = f"not to match /{re.compile(pattern).pattern}/"
        return self._judge(held, wanted, near=found and found[0])

    def satisfies(self, test: Callable[[Any], object], description: str) -> Self:
        if not isinstance(answer := test(self._value), bool):
            raise TypeError(f"the test of satisfies() returned a {type(answer).__name__}, no bool")
        return self._judge(answer, description)

    def _has(self, part: object) -> bool | None:
        """None if the value, such as a missing file's None, holds nothing to look through."""
        value = self._value
        return part in cast(Container[object], value) if isinstance(value, Container) else None

    def _number(self) -> float:
        return self._value if isinstance(self._value, int | float) else float("nan")

    def _is_whole(self) -> bool:
        self._tally.require_whole(self._value)
        return True

    def _judge(self, held: bool, phrase: str, *operand: object, near: object = None) -> Self:
        tally = self._tally
        tally.count(self)
        expected = phrase + "".join(map(self._show, operand))
        subject = self._what or "a value"
        value = self._value
        if held:
            long = isinstance(value, str | bytes) and len(value) > _SHORT
            observed = f"{len(cast(Sized, value))} characters" if long else self._show(value)
            tally.evidence.note(f"held: {subject}: expected {expected}; observed {observed}")
            return self
        observed = self._show(value, near)
        if observed == expected:
            observed += " (it differs in type, or in characters that are not shown)"
        message = f"{subject}: not as expected"
        tally.end(Outcome.failed(Cause.PRODUCT, message, expected, observed))

    def _show(self, value: object, near: object = None) -> str:
        """Redacted before it is quoted or cut, since either could disguise a secret."""
        redact = self._tally.evidence.redactor.redact
        shown = redacted(value, redact)
        if type(shown) is int:
            return str(shown)
        if not isinstance(shown, str):
            return clip(json.dumps(shown, ensure_ascii=False), _EXCERPT)
        if len(shown) <= _SHORT and shown.count("\n") <= 1:
            return json.dumps(shown, ensure_ascii=False)
        place = shown.find(redact(near)) if isinstance(near, str) else -1
        if place >= 0 and len(shown) > _EXCERPT:
            return f"... {shown[max(0, place - _SHORT) : place + 2 * _SHORT]} ..."
        return clip(shown, _EXCERPT)


def is_cut(value: object) -> bool:
    if isinstance(value, bytes):
        return CUT_NOTICE.encode() in value
    if isinstance(value, list | tuple | set):
        return CUT_NOTICE in value  # the lines of a cut stream
    return isinstance(value, str) and CUT_NOTICE in value


def _same(one: object, other: object) -> bool:
    # To Python 0 == False, but an exit code of 0 is not the answer "no".
    return isinstance(one, bool) == isinstance(other, bool) and bool(one == other)


def redacted(value: object, redact: Callable[[str], str]) -> object:
    if value is None or isinstance(value, int | float):
        return value
    if isinstance(value, bytes):
        return redact(value.decode(errors="replace"))
    if isinstance(value, Mapping):
        items = cast(Mapping[object, object], value).items()
        return {redact(str(key)): redacted(item, redact) for key, item in items}
    if isinstance(value, list | tuple | set | frozenset):
        shown = [redacted(item, redact) for item in cast(Iterable[object], value)]
        return sorted(shown, key=str) if isinstance(value, set | frozenset) else shown
    return redact(str(value))
