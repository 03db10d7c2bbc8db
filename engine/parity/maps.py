"""Reads a parity map: scripts with their assertions, or one flat list of assertions."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from ..authoring.legacy import assertion_id
from ..enums import Layer
from ..errors import InputError
from ..files.yaml_document import KeyPath, Value, YamlDocument, read_yaml

SCHEMA_VERSION = 1
SIZE_LIMIT = 4 * 2**20
MAX_ASSERTIONS = 50_000
_MAX_VALUES = 400_000

MAPPED, DEFERRED, RETIRED = STATUSES = ("mapped", "deferred", "retired")
LAYERS = (Layer.BASE, Layer.ONBOARDING, Layer.STATE, Layer.SUITE, Layer.NEGATIVE, RETIRED)


@dataclass(eq=False)
class MapRecord:
    """A YAML mapping with its keys in lower case, and the line of each."""

    line: int
    fields: dict[str, Value]
    lines: dict[str, int]
    is_mapping: bool

    def text(self, key: str) -> str:
        """A field's value. Empty if it is absent, a list or a mapping."""
        value = self.fields.get(key)
        return "" if value is None or isinstance(value, list | dict) else str(value).strip()

    def word(self, key: str) -> str:
        """A field's value in lower case."""
        return self.text(key).casefold()

    def is_set(self, key: str) -> bool:
        return self.word(key) in ("true", "yes", "on")

    def line_of(self, key: str) -> int:
        return self.lines.get(key, self.line)


@dataclass(eq=False)
class LegacyScript(MapRecord):
    """A shell script in the map. In a flat map, its name may be empty."""

    name: str
    assertions: list["Assertion"]

    @property
    def file_name(self) -> str:
        """The name in lower case, without its folder."""
        return self.name.rpartition("/")[2].casefold()


@dataclass(eq=False)
class Assertion(MapRecord):
    """One PASS or FAIL message of a script."""

    script: LegacyScript

    @property
    def message(self) -> str:
        """The message as the script has it, with its variables."""
        return self.text("legacy")

    @cached_property
    def id(self) -> str:
        return assertion_id(self.message)

    @cached_property
    def status(self) -> str:
        """As the map gives it, or `mapped` if it gives none."""
        if not self.is_mapping or isinstance(self.fields.get("status"), list | dict):
            return "unreadable"
        return self.word("status") or MAPPED

    def inherited(self, key: str) -> str:
        """A field's value here, or else in the script."""
        return self.text(key) or self.script.text(key)


@dataclass(frozen=True)
class ParityMap:
    """A map as it was read, valid or not."""

    path: Path
    flat: bool
    scripts: list[LegacyScript]
    shape_errors: list[tuple[int, str]]

    @property
    def assertions(self) -> list[Assertion]:
        return [assertion for script in self.scripts for assertion in script.assertions]


def read_map(path: Path) -> ParityMap:
    """Read a map. Raises `InputError` only if the file is not a parity map at all."""
    return _Reader(read_yaml(path, limit=SIZE_LIMIT, most_values=_MAX_VALUES)).read()


def count_statuses(statuses: Iterable[str]) -> dict[str, int]:
    """How many are mapped, deferred and retired."""
    counts = Counter(statuses)
    return {status: counts[status] for status in STATUSES}


class _Reader:
    def __init__(self, document: YamlDocument) -> None:
        self._document = document
        self._errors: list[tuple[int, str]] = []
        self._assertions = 0

    def read(self) -> ParityMap:
        path, data = self._document.path, self._document.data
        if isinstance(data, list):
            return ParityMap(path, True, self._flat((), data), self._errors)
        root = self._record((), data)
        if (version := root.text("schema_version")) not in ("", str(SCHEMA_VERSION)):
            raise InputError(
                f"{path}:{root.line_of('schema_version')}: this seatrial reads parity maps of "
                f"schema_version {SCHEMA_VERSION}, not {version[:20]}. Upgrade seatrial."
            )
        forms = [item for item in _items(data) if item[0].casefold() in ("scripts", "assertions")]
        match forms:
            case [(key, dict() as scripts)] if key.casefold() == "scripts":
                nested = [self._script((key, name), name, item) for name, item in scripts.items()]
                return ParityMap(path, False, nested, self._errors)
            case [(key, list() as items)] if key.casefold() == "assertions":
                return ParityMap(path, True, self._flat((key,), items), self._errors)
            case _:
                line = self._document.line((forms[-1][0],) if forms else ())
                raise InputError(
                    f"{path}:{line}: this is not a parity map. A map has either `scripts:`, with "
                    "an entry for each script, or a list of assertions."
                )

    def _flat(self, keys: KeyPath, items: list[Value]) -> list[LegacyScript]:
        scripts: dict[str, LegacyScript] = {}
        for index, item in enumerate(items):
            record = self._assertion((*keys, index), item)
            name = record.text("script")
            new = LegacyScript(record.line, {}, {}, True, name, [])
            script = scripts.setdefault(name.casefold(), new)
            script.assertions.append(Assertion(**vars(record), script=script))
        return list(scripts.values())

    def _script(self, keys: KeyPath, name: str, data: Value) -> LegacyScript:
        script = LegacyScript(**vars(self._record(keys, data)), name=name, assertions=[])
        if not script.is_mapping:
            self._errors.append((script.line, "a script needs fields, such as `status:`."))
        for key, value in _items(data):
            if key.casefold() != "assertions" or value is None:
                continue
            if not isinstance(value, list):
                cause = "`assertions` must be a list. Start each one with a dash."
                self._errors.append((self._document.line((*keys, key)), cause))
            for index, item in enumerate(value if isinstance(value, list) else [value]):
                record = self._assertion((*keys, key, index), item)
                script.assertions.append(Assertion(**vars(record), script=script))
        return script

    def _assertion(self, keys: KeyPath, data: Value) -> MapRecord:
        record = self._record(keys, data)
        self._assertions += 1
        if self._assertions > MAX_ASSERTIONS:
            cause = f"the map is too large: it has over {MAX_ASSERTIONS:,} assertions."
            raise InputError(f"{self._document.path}:{record.line}: {cause}")
        if not record.is_mapping:
            self._errors.append((record.line, "an assertion needs fields, such as `legacy:`."))
        return record

    def _record(self, keys: KeyPath, data: Value) -> MapRecord:
        record = MapRecord(self._document.line(keys), {}, {}, isinstance(data, dict))
        for key, value in _items(data):
            name, line = key.casefold(), self._document.line((*keys, key))
            if first := record.lines.get(name):
                self._errors.append((line, f"line {first} has this key too. Keep one."))
            record.fields[name], record.lines[name] = value, line
        return record


def _items(data: Value) -> list[tuple[str, Value]]:
    return list(data.items()) if isinstance(data, dict) else []
