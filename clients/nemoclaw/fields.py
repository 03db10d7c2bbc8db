"""Reads the product's JSON and YAML strictly: a missing or mistyped field is never empty."""

import json
from typing import Any, TypeVar, cast

from ..targets import ProbeError, Unsupported

T = TypeVar("T")


class Fields:
    """A parsed document. Each accessor takes a dotted path, and raises `ProbeError`."""

    _MISMATCH = ProbeError

    def __init__(self, data: object, source: str) -> None:
        self._data = data
        self._source = source

    @classmethod
    def parse(cls, text: str, source: str) -> "Fields":
        """Parse JSON. `source` names the text in error messages."""
        try:
            return cls(json.loads(text), source)
        except (ValueError, RecursionError) as error:
            raise ProbeError(
                f"{source} is not JSON", expected="JSON", observed=str(error)
            ) from None

    @classmethod
    def parse_yaml(cls, text: str, source: str) -> "Fields":
        """Parse YAML. `source` names the text in error messages."""
        import yaml

        try:
            return cls(yaml.safe_load(text), source)
        except Exception:  # for a bad date or tag, PyYAML raises whatever its converter does
            # PyYAML's message is left out because it quotes a line that may hold a key.
            raise ProbeError(f"{source} is not YAML", expected="YAML") from None

    def need(self, path: str, kind: type[T]) -> T:
        """The value at the path, which must exist. An empty path gives the whole document."""
        if (value := self.maybe(path, kind)) is None:
            raise self._wrong(path, kind, "nothing")
        return value

    def maybe(self, path: str, kind: type[T]) -> T | None:
        """The value at the path, or None if it is absent."""
        value: object = self._data
        for key in filter(None, path.split(".")):
            if value is None:
                return None
            if not isinstance(value, dict):
                raise self._wrong(path, kind, f"a {type(value).__name__} higher in the path")
            value = cast(dict[str, object], value).get(key)
        if value is not None and not isinstance(value, kind):
            raise self._wrong(path, kind, f"a {type(value).__name__}")
        return value

    def mapping(self, path: str = "") -> dict[str, Any]:
        """The mapping at the path, which must exist."""
        return self.need(path, cast(type[dict[str, Any]], dict))

    def rows(self, path: str = "", *, optional: bool = False) -> list["Fields"]:
        """The items of a list. An `optional` list may be absent."""
        if optional and not self.has(path):
            return []
        return [
            type(self)(row, self._source) for row in self.need(path, cast(type[list[Any]], list))
        ]

    def members(self, path: str = "", *, optional: bool = False) -> dict[str, "Fields"]:
        """The values of a mapping, by key. An `optional` mapping may be absent."""
        if optional and not self.has(path):
            return {}
        return {key: type(self)(value, self._source) for key, value in self.mapping(path).items()}

    def has(self, path: str) -> bool:
        """Whether the path has a value other than null."""
        return self.maybe(path, object) is not None

    def strings(self, path: str, *, optional: bool = False) -> list[str]:
        """A list of strings. An `optional` list may be absent."""
        return [row.need("", str) for row in self.rows(path, optional=optional)]

    def _wrong(self, path: str, kind: type, found: str) -> ProbeError:
        return self._MISMATCH(
            f"{self._source} has an unexpected format",
            expected=f"a {kind.__name__} at {path or 'the top'}",
            observed=found,
        )


class InternalRecord(Fields):
    """A file that the product keeps for itself, so another shape is `Unsupported`, not a defect."""

    _MISMATCH = Unsupported
