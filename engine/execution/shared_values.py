"""What steps pass to later steps with `ctx.share`, and to later runs with `lasting=True`."""

import json

from ..enums import Json
from .secrets import ScenarioSecrets


class SharedValues:
    """A scenario's shared values, by type."""

    def __init__(self, secrets: ScenarioSecrets) -> None:
        self.lasting: Json = {}
        """Those that a run with --reuse gets too, as plain data."""
        self._secrets = secrets
        self._values: dict[type, tuple[object, list[str]]] = {}

    def put(self, value: object, evidence: list[str], *, lasting: bool = False) -> None:
        """Each step that takes the value lists `evidence` beside its own."""
        kind = type(value)
        if lasting:
            from pydantic import TypeAdapter

            data = TypeAdapter(kind).dump_python(value, mode="json")
            self._secrets.refuse_to_store("a lasting value", json.dumps(data))
            self.lasting[_key_of(kind)] = data
        self._values[kind] = (value, evidence)

    def get(self, kind: type) -> tuple[object, list[str]]:
        """The value of this type with its evidence. The value is None if none was shared."""
        if kind not in self._values and _key_of(kind) in self.lasting:
            from pydantic import TypeAdapter

            stored = self.lasting[_key_of(kind)]
            self._values[kind] = (TypeAdapter[object](kind).validate_python(stored), [])
        return self._values.get(kind, (None, []))

    def restore(self, stored: Json) -> None:
        """Take a kept instance's values. A ledger of version 1 has whole module paths as keys."""
        self.lasting |= {_short(key): data for key, data in stored.items()}


def _key_of(kind: type) -> str:
    """The top package and the class's name, so that moving a class does not lose its values.

    A class that is renamed keeps its values by naming its old name as `stored_name`.
    """
    return _short(f"{kind.__module__}.{getattr(kind, 'stored_name', kind.__name__)}")


def _short(path: str) -> str:
    return f"{path.partition('.')[0]}.{path.rpartition('.')[2]}"
