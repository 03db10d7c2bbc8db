"""Reads a parity map: scripts with their assertions, or one flat list of assertions."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from ..authoring.legacy import assertion_id
from ..enums import Layer
from ..errors import InputError
from ..files.yaml_document import KeyPath, Value, YamlDocument, read_yaml

SCHEMA_VERSION = 1
SIZE_LIMIT = 4 * 2**20
MAX_VALUES = 400_000
MAX_ASSERTIONS = 50_000

MAPPED, DEFERRED, RETIRED = STATUSES = ("mapped", "deferred", "retired")
LAYERS = (
    *map(str, (Layer.BASE, Layer.ONBOARDING, Layer.STATE, Layer.SUITE, Layer.NEGATIVE)),
    RETIRED,
)
UNREADABLE = "unreadable"
"""The status of an item that has no fields. It is still counted."""


@dataclass(frozen=True, eq=False)
class MapRecord:
    """Some fields of the file, and where they are."""

    line: int
    fields: Mapping[str, Value] = field(default_factory=dict[str, Value])
    lines: Mapping[str, int] = field(default_factory=dict[str, int])
    readable: bool = True

    def text(self, key: str) -> str:
        """Empty if it is absent, a list or a map."""
        value = self.fields.get(key)
        return "" if value is None or isinstance(value, list | dict) else str(value).strip()

    def word(self, key: str) -> str:
        return self.text(key).casefold()

    def is_set(self, key: str) -> bool:
        return self.word(key) in ("true", "yes", "on")

    def line_of(self, key: str) -> int:
        return self.lines.get(key, self.line)


@dataclass(frozen=True, eq=False)
class Assertion:
    script: "LegacyScript"
    record: MapRecord

    @property
    def text(self) -> str:
        return self.record.text("legacy")

    @cached_property
    def id(self) -> str:
        return assertion_id(self.text)

    @cached_property
    def status(self) -> str:
        if not self.record.readable or isinstance(self.record.fields.get("status"), list | dict):
            return UNREADABLE
        return self.record.word("status") or MAPPED

    def inherited(self, key: str) -> str:
        return self.record.text(key) or self.script.record.text(key)


@dataclass(frozen=True, eq=False)
class LegacyScript:
    name: str
    """Empty for the assertions of a flat list that name none."""
    record: MapRecord
    assertions: list[Assertion] = field(default_factory=list[Assertion])


@dataclass(frozen=True)
class ParityMap:
    path: Path
    flat: bool
    scripts: list[LegacyScript]
    faults: list[tuple[int, str]]
    """What is wrong with its shape, by line."""

    @property
    def assertions(self) -> list[Assertion]:
        return [assertion for script in self.scripts for assertion in script.assertions]


def read_map(path: Path) -> ParityMap:
    """Raises `InputError` only for a file that is no parity map at all."""
    return _Reader(read_yaml(path, limit=SIZE_LIMIT, most_values=MAX_VALUES)).read()


class _Reader:
    def __init__(self, document: YamlDocument) -> None:
        self._document = document
        self._faults: list[tuple[int, str]] = []
        self._assertions = 0

    def read(self) -> ParityMap:
        path, data = self._document.path, self._document.data
        if isinstance(data, list):
            return ParityMap(path, True, self._flat((), data), self._faults)
        root = self._record((), data)
        if (version := root.text("schema_version")) not in ("", str(SCHEMA_VERSION)):
            raise InputError(
                f"{path}:{root.line_of('schema_version')}: this seatrial reads parity maps of "
                f"schema_version {SCHEMA_VERSION}, not {version[:20]}. Upgrade seatrial."
            )
        forms = [(key, value) for key, value in _items(data) if key.casefold() in _FORMS]
        match forms:
            case [(key, dict() as scripts)] if key.casefold() == "scripts":
                nested = [self._script((key, name), name, item) for name, item in scripts.items()]
                return ParityMap(path, False, nested, self._faults)
            case [(key, list() as items)] if key.casefold() == "assertions":
                return ParityMap(path, True, self._flat((key,), items), self._faults)
            case _:
                line = self._document.line((forms[-1][0],) if forms else ())
                raise InputError(
                    f"{path}:{line}: this is no parity map. One holds either `scripts:`, with an "
                    "entry under each script's name, or a list of assertions."
                )

    def _flat(self, keys: KeyPath, items: list[Value]) -> list[LegacyScript]:
        scripts: dict[str, LegacyScript] = {}
        for index, item in enumerate(items):
            record = self._assertion((*keys, index), item)
            name = record.text("script")
            script = scripts.setdefault(name.casefold(), LegacyScript(name, MapRecord(record.line)))
            script.assertions.append(Assertion(script, record))
        return list(scripts.values())

    def _script(self, keys: KeyPath, name: str, data: Value) -> LegacyScript:
        script = LegacyScript(name, self._record(keys, data))
        if not script.record.readable:
            self._faults.append((script.record.line, "a script needs fields, such as `status:`."))
        for key, value in _items(data):
            if key.casefold() != "assertions" or value is None:
                continue
            if not isinstance(value, list):
                cause = "`assertions` must be a list. Start each one with a dash."
                self._faults.append((self._document.line((*keys, key)), cause))
            for index, item in enumerate(value if isinstance(value, list) else [value]):
                record = self._assertion((*keys, key, index), item)
                script.assertions.append(Assertion(script, record))
        return script

    def _assertion(self, keys: KeyPath, data: Value) -> MapRecord:
        record = self._record(keys, data)
        self._assertions += 1
        if self._assertions > MAX_ASSERTIONS:
            raise InputError(
                f"{self._document.path}:{record.line}: the map is too large: it passes "
                f"{MAX_ASSERTIONS:,} assertions here."
            )
        if not record.readable:
            self._faults.append((record.line, "an assertion needs fields, such as `legacy:`."))
        return record

    def _record(self, keys: KeyPath, data: Value) -> MapRecord:
        fields: dict[str, Value] = {}
        lines: dict[str, int] = {}
        for key, value in _items(data):
            name, line = key.casefold(), self._document.line((*keys, key))
            if name in fields:
                self._faults.append((line, f"line {lines[name]} has this key too. Keep one."))
            fields[name], lines[name] = value, line
        return MapRecord(self._document.line(keys), fields, lines, isinstance(data, dict))


_FORMS = ("scripts", "assertions")


def _items(data: Value) -> list[tuple[str, Value]]:
    return list(data.items()) if isinstance(data, dict) else []
