"""The rules of a parity map."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from enum import Enum, auto
from functools import cache

from ..journal.writer import shorten
from ..redaction.escaping import one_line
from .inventory import Inventory
from .maps import (
    DEFERRED,
    LAYERS,
    MAPPED,
    RETIRED,
    STATUSES,
    Assertion,
    LegacyScript,
    MapRecord,
    ParityMap,
)

_NEEDS_SCENARIO = ("migrated", "parity-verified")
_SCRIPT_STATUSES = ("not-started", *_NEEDS_SCENARIO, DEFERRED, RETIRED)
_TEXT_KEYS = (
    *("legacy", "status", "id", "reason", "owner", "reviewer", "approved_at", "script"),
    *("layer", "gap_domain", "runner_requirement", "secret_requirement", "flaky", "reusable"),
    *("scenario", "bucket", "retirement_evidence"),
)
_KEYS = (*_TEXT_KEYS, "assertions", "assertion_id", "zero_assertion_review")
_REQUIRED = {MAPPED: ("id",)}
_REQUIRED_WHEN_NESTED = {
    DEFERRED: ("reason", "owner"),
    RETIRED: ("reason", "reviewer", "approved_at"),
}


class _Weight(Enum):
    ERROR = auto()
    STRICT = auto()
    """An error in strict mode, and otherwise a warning."""
    WARNING = auto()


_Finding = tuple[int, _Weight, str]


@dataclass(frozen=True, order=True)
class MapProblem:
    line: int
    is_error: bool
    message: str


def check_map(
    parity: ParityMap, *, strict: bool = False, inventory: Inventory | None = None
) -> list[MapProblem]:
    """In the order of the file."""
    found: list[_Finding] = [(line, _Weight.ERROR, cause) for line, cause in parity.faults]
    if not parity.assertions:
        found.append((1, _Weight.STRICT, "this map has no assertion."))
    for script in parity.scripts:
        found += [*_script(script, parity.flat), *_repeated_ids(script, parity.flat)]
        for assertion in script.assertions:
            found += _assertion(assertion, parity.flat) if assertion.record.readable else ()
    if inventory is not None:
        found += _against(inventory, parity)
    errors = (_Weight.ERROR, _Weight.STRICT) if strict else (_Weight.ERROR,)
    return sorted(
        MapProblem(line, weight in errors, one_line(text)) for line, weight, text in found
    )


def _script(script: LegacyScript, flat: bool) -> Iterator[_Finding]:
    record = script.record
    yield from _fields(record, _SCRIPT_STATUSES)
    status = record.word("status") or ("migrated" if script.assertions else "not-started")
    if not flat and status in _NEEDS_SCENARIO and not record.text("scenario"):
        yield record.line, _Weight.ERROR, f"a script that is {status} needs a `scenario`."


def _assertion(assertion: Assertion, flat: bool) -> Iterator[_Finding]:
    record, status = assertion.record, assertion.status
    yield from _fields(record, STATUSES)
    if not assertion.text:
        yield record.line, _Weight.ERROR, "an assertion needs `legacy`, its message in the script."
    if status == MAPPED and not record.text("status"):
        yield record.line, _Weight.STRICT, "there is no `status`, so it is counted as mapped."
    # The flat form is a classification, and carries no record of who decided what.
    required = _REQUIRED if flat else _REQUIRED | _REQUIRED_WHEN_NESTED
    for key in required.get(status, ()):
        if not (assertion.inherited(key) if key == "owner" else record.text(key)):
            yield record.line, _Weight.ERROR, f"a {status} assertion needs `{key}`."
    needs = record.text("runner_requirement") or record.text("secret_requirement")
    if status == DEFERRED and not needs:
        cause = "a deferred assertion needs `runner_requirement` or `secret_requirement`."
        yield record.line, _Weight.ERROR, cause


def _fields(record: MapRecord, statuses: Sequence[str]) -> Iterator[_Finding]:
    for key, value in record.fields.items():
        if key in _TEXT_KEYS and isinstance(value, list | dict):
            cause = f"`{key}` must be text. Quote text that starts with [ or {{, or has a colon."
            yield record.line_of(key), _Weight.ERROR, cause
        elif key not in _KEYS and (meant := _meant(key[:60])):
            cause = f"`{key[:60]}` is not read. Did you mean `{meant}`?"
            yield record.line_of(key), _Weight.WARNING, cause
    for key, allowed in (("status", statuses), ("layer", LAYERS)):
        if record.word(key) not in ("", *allowed):
            cause = f"the {key} {_quoted(record.text(key))} is none of {', '.join(allowed)}."
            yield record.line_of(key), _Weight.STRICT, cause


@cache
def _meant(key: str) -> str:
    return "".join(get_close_matches(key, _KEYS, n=1, cutoff=0.8))


def _repeated_ids(script: LegacyScript, flat: bool) -> Iterator[_Finding]:
    if flat and not script.name:
        return  # they may be of different scripts
    by_id: dict[str, list[MapRecord]] = defaultdict(list)
    for assertion in script.assertions:
        if assertion.status == MAPPED and (name := assertion.record.word("id")):
            by_id[name].append(assertion.record)
    for first, *others in by_id.values():
        if not all(record.is_set("reusable") for record in (first, *others)):
            cause = f"line {first.line_of('id')} has this id too. Set `reusable: true` on each."
            yield from ((record.line_of("id"), _Weight.ERROR, cause) for record in others)


def _against(inventory: Inventory, parity: ParityMap) -> Iterator[_Finding]:
    scripts = {script.name.casefold(): script for script in parity.scripts}
    held = {name.casefold(): set(texts) for name, texts in inventory.items()}
    held[""] = {text for texts in inventory.values() for text in texts}
    for name, script in scripts.items():
        if name not in held:
            yield script.record.line, _Weight.WARNING, f"the inventory has no {script.name}."
            continue
        for assertion in script.assertions:
            if assertion.text and assertion.text not in held[name]:
                cause = f"the inventory has no message {_quoted(assertion.text)} for this script."
                yield assertion.record.line_of("legacy"), _Weight.ERROR, cause
    unnamed = scripts[""].assertions if "" in scripts else []
    for name, texts in inventory.items():
        script = scripts.get(name.casefold())
        if script is None and not parity.flat:
            yield 1, _Weight.ERROR, f"there is no entry for {name}, which the inventory has."
            continue
        listed = {each.text for each in (*(script.assertions if script else ()), *unnamed)}
        for text in dict.fromkeys(texts):
            if text not in listed:
                cause = f"{name} has the message {_quoted(text)}, which the map leaves out."
                yield script.record.line if script else 1, _Weight.STRICT, cause


def _quoted(text: str) -> str:
    return f'"{shorten(text, 160)}"'
