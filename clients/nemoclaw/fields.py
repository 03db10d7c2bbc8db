"""Reads the product's JSON and YAML strictly: a missing or mistyped field is never empty."""

import json
from typing import TypeVar, cast

from ..targets import ProbeError

T = TypeVar("T")


class Fields:
    def __init__(self, data: object, source: str) -> None:
        self._data = data
        self._source = source

    @classmethod
    def parse(cls, text: str, source: str) -> "Fields":
        try:
            return cls(json.loads(text), source)
        except (ValueError, RecursionError) as error:
            raise ProbeError(
                f"{source} is not JSON", expected="JSON", observed=str(error)
            ) from None

    @classmethod
    def parse_yaml(cls, text: str, source: str) -> "Fields":
        import yaml

        try:
            return cls(yaml.safe_load(text), source)
        except Exception:  # for a bad date or tag, PyYAML raises whatever its converter does
            # Its message is left out, since it quotes the line, which may hold a key.
            raise ProbeError(f"{source} is not YAML", expected="YAML") from None

    def need(self, path: str, kind: type[T]) -> T:
        """The value at a dotted path; the empty path is the whole."""
        if (value := self.maybe(path, kind)) is None:
            raise self._wrong(path, kind, "nothing")
        return value

    def maybe(self, path: str, kind: type[T]) -> T | None:
        value: object = self._data
        for key in filter(None, path.split(".")):
            if value is None:
                return None
            if not isinstance(value, dict):
                raise self._wrong(path, kind, f"a {type(value).__name__} on the way there")
            value = cast(dict[str, object], value).get(key)
        if value is not None and not isinstance(value, kind):
            raise self._wrong(path, kind, f"a {type(value).__name__}")
        return value

    def rows(self, path: str = "") -> list["Fields"]:
        found = self.need(path, cast(type[list[object]], list))
        return [Fields(row, self._source) for row in found]

    def members(self, path: str = "") -> dict[str, "Fields"]:
        found = self.need(path, cast(type[dict[str, object]], dict))
        return {key: Fields(value, self._source) for key, value in found.items()}

    def has(self, path: str) -> bool:
        return self.maybe(path, object) is not None

    def words(self, path: str) -> list[str]:
        return [row.need("", str) for row in self.rows(path)]

    def _wrong(self, path: str, kind: type, found: str) -> ProbeError:
        return ProbeError(
            f"{self._source} is not in the form that seatrial knows",
            expected=f"a {kind.__name__} at {path or 'the top'}",
            observed=found,
        )
