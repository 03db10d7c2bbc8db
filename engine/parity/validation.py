"""The rules of a parity map, and of its agreement with an inventory of the scripts' messages.

A map has one of two forms. The nested form lists the assertions under their `scripts`, as the
guide's example does. The flat form is one list of assertions, each of which may name its `script`.
A pack can claim an assertion only if its script is known.

An inventory lists the messages that the scripts really contain, so that `parity check --inventory`
can find those that the map has missed. It has the shape of NemoClaw's
`parity-inventory.generated.json`: `entrypoints`, each with a `script` and with `assertions` that
have a `text`.

These are errors:

- An assertion has no `legacy`.
- A mapped assertion has no `id`, or shares it with another in the same script. To allow sharing,
  set `reusable: true` on each.
- A deferred assertion has neither `runner_requirement` nor `secret_requirement`.
- In the nested form, a deferred assertion lacks `reason` or `owner`, or a retired one lacks
  `reason`, `reviewer` or `approved_at`.
- In the nested form, a script whose `status` is `migrated` or `parity-verified` has no `scenario`.
- A script of the inventory is not in the map, or a message of the map is not in the inventory.

These are warnings, which `--strict` makes errors:

- `status` is missing, or is not `mapped`, `deferred` or `retired`.
- `layer` is neither `retired` nor the name of a layer other than `cleanup`.
- A message of the inventory is not in the map.

A key that looks like a misspelling is always a warning. `coverage` and `run` still use a map that
has errors, and say how many it has.
"""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from functools import cache
from pathlib import Path, PurePosixPath
from typing import Any

from ..errors import InputError
from ..files.text import read_text
from ..iterables import group_by
from ..journal.writer import shorten
from ..redaction.escaping import one_line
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

Inventory = dict[str, list[str]]
"""The messages that each script really has, by its file name."""

_INVENTORY_LIMIT = 16 * 2**20
_NEEDS_SCENARIO = ("migrated", "parity-verified")
_SCRIPT_STATUSES = ("not-started", *_NEEDS_SCENARIO, DEFERRED, RETIRED)
_TEXT_KEYS = (
    *("legacy", "status", "id", "reason", "owner", "reviewer", "approved_at", "script"),
    *("layer", "gap_domain", "runner_requirement", "secret_requirement", "flaky", "reusable"),
    *("scenario", "bucket", "retirement_evidence"),
)
_KEYS = (*_TEXT_KEYS, "assertions", "assertion_id", "zero_assertion_review")
_REQUIRED = {
    MAPPED: ("id",),
    DEFERRED: ("reason", "owner"),
    RETIRED: ("reason", "reviewer", "approved_at"),
}


@dataclass(frozen=True, order=True)
class MapProblem:
    """An error or a warning."""

    line: int
    is_error: bool
    message: str


def check_map(
    parity: ParityMap, *, strict: bool = False, inventory: Inventory | None = None
) -> list[MapProblem]:
    """The map's problems, in the order of the file. `strict` makes most warnings errors."""
    checker = _Checker(parity.flat, strict)
    for line, cause in parity.shape_errors:
        checker.add(line, cause)
    if not parity.assertions:
        checker.add(1, "this map has no assertions.", error=strict)
    for script in parity.scripts:
        checker.check_script(script)
    if inventory is not None:
        checker.check_inventory(inventory, {s.name.casefold(): s for s in parity.scripts})
    return sorted(checker.problems)


def read_inventory(path: Path) -> Inventory:
    """Read NemoClaw's `parity-inventory.generated.json`, or a file of the same shape."""
    try:
        document: Any = json.loads(read_text(path, limit=_INVENTORY_LIMIT))
    except json.JSONDecodeError as error:
        raise InputError(f"{path}:{error.lineno}: this is not JSON: {error.msg}.") from None
    except (RecursionError, ValueError):
        raise InputError(f"{path}:1: this JSON is too deep, or has too long a number.") from None
    inventory: Inventory = {}
    place = "the file"
    try:
        for number, entry in enumerate(document["entrypoints"]):
            place = f"entrypoints[{number}]"
            texts = [assertion["text"].strip() for assertion in entry["assertions"]]
            inventory.setdefault(PurePosixPath(entry["script"]).name, []).extend(texts)
    except (LookupError, TypeError, AttributeError):
        raise InputError(
            f"{path}: {place} has the wrong shape. An inventory has `entrypoints`, each with a "
            "`script` and with `assertions` that have a `text`."
        ) from None
    if not inventory:
        raise InputError(f"{path}: this inventory lists no scripts.")
    return inventory


class _Checker:
    def __init__(self, flat: bool, strict: bool) -> None:
        self._flat, self._strict = flat, strict
        self.problems: list[MapProblem] = []

    def add(self, line: int, cause: str, *, error: bool = True) -> None:
        self.problems.append(MapProblem(line, error, one_line(cause)))

    def check_script(self, script: LegacyScript) -> None:
        self._check_fields(script, _SCRIPT_STATUSES)
        status = script.word("status") or ("migrated" if script.assertions else "not-started")
        if not self._flat and status in _NEEDS_SCENARIO and not script.text("scenario"):
            self.add(script.line, f"a script that is {status} needs a `scenario`.")
        for assertion in script.assertions:
            if assertion.is_mapping:
                self._check_assertion(assertion)
        if self._flat and not script.name:
            return  # these assertions may come from different scripts, and so may share an ID
        mapped = (each for each in script.assertions if each.status == MAPPED and each.word("id"))
        for first, *others in group_by(mapped, lambda each: each.word("id")).values():
            if not all(each.is_set("reusable") for each in (first, *others)):
                cause = f"line {first.line_of('id')} has this id too. Set `reusable: true` on each."
                for other in others:
                    self.add(other.line_of("id"), cause)

    def _check_assertion(self, assertion: Assertion) -> None:
        line, status, text = assertion.line, assertion.status, assertion.text
        self._check_fields(assertion, STATUSES)
        if not assertion.message:
            self.add(line, "an assertion needs `legacy`, its message in the script.")
        if status == MAPPED and not text("status"):
            self.add(line, "there is no `status`, so it counts as mapped.", error=self._strict)
        if status == MAPPED or not self._flat:  # a flat map does not record who decided what
            for key in _REQUIRED.get(status, ()):
                if not (assertion.inherited(key) if key == "owner" else text(key)):
                    self.add(line, f"a {status} assertion needs `{key}`.")
        if status == DEFERRED and not (text("runner_requirement") or text("secret_requirement")):
            cause = "a deferred assertion needs `runner_requirement` or `secret_requirement`."
            self.add(line, cause)

    def _check_fields(self, record: MapRecord, statuses: Sequence[str]) -> None:
        for key, value in record.fields.items():
            line = record.line_of(key)
            if key in _TEXT_KEYS and isinstance(value, list | dict):
                remedy = "Quote text that starts with [ or {, or has a colon."
                self.add(line, f"`{key}` must be text. {remedy}")
            elif key not in _KEYS and (meant := _closest_key(key[:60])):
                self.add(line, f"`{key[:60]}` is ignored. Did you mean `{meant}`?", error=False)
        for key, allowed in (("status", statuses), ("layer", LAYERS)):
            if record.word(key) not in ("", *allowed):
                cause = f"the {key} {_quote(record.text(key))} is not one of {', '.join(allowed)}."
                self.add(record.line_of(key), cause, error=self._strict)

    def check_inventory(self, inventory: Inventory, scripts: dict[str, LegacyScript]) -> None:
        known = {name.casefold(): set(texts) for name, texts in inventory.items()}
        known[""] = {text for texts in inventory.values() for text in texts}
        for name, script in scripts.items():
            if name not in known:
                self.add(script.line, f"the inventory has no {script.name}.", error=False)
                continue
            for each in script.assertions:
                if each.message and each.message not in known[name]:
                    cause = f"the inventory has no message {_quote(each.message)} for this script."
                    self.add(each.line_of("legacy"), cause)
        unnamed = scripts[""].assertions if "" in scripts else []
        for name, texts in inventory.items():
            script = scripts.get(name.casefold())
            if script is None and not self._flat:
                self.add(1, f"there is no entry for {name}, which the inventory has.")
                continue
            listed = {each.message for each in (*(script.assertions if script else ()), *unnamed)}
            for text in set(texts) - listed:
                cause = f"{name} has the message {_quote(text)}, which the map leaves out."
                self.add(script.line if script else 1, cause, error=self._strict)


@cache
def _closest_key(key: str) -> str:
    return "".join(get_close_matches(key, _KEYS, n=1, cutoff=0.8))


def _quote(text: str) -> str:
    return f'"{shorten(text, 160)}"'
