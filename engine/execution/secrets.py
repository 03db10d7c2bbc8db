"""The secrets of one scenario: those that the user supplies, and those that the run makes up."""

import os
import re
from collections.abc import Callable, Iterable, Mapping

from ..outcome import Outcome
from ..redaction.redactor import Redactor
from ..redaction.secrets import SHORTEST_SECRET, SecretSet

_PLACEHOLDER = re.compile("\0([^\0]+)\0")


class ScenarioSecrets:
    """Knows each secret by name, and keeps the user's own out of what is stored for later."""

    def __init__(
        self, redactor: Redactor, conceal: Callable[[str], None], variables: Iterable[str]
    ) -> None:
        """`variables` names those of this process that the ledger has recorded as secret."""
        self.by_name: dict[str, str | Outcome] = {}
        """Each value. A missing secret has the outcome of the step that asks for it."""
        self.planted: dict[str, str] = {}
        """Those that the run made up."""
        self.credentials = SecretSet()
        """Those that the product is given, as opposed to all that are redacted."""
        self.printed: dict[str, list[str]] = {}
        """The names of the secrets that each command has printed."""
        self._redactor, self._conceal, self._variables = redactor, conceal, tuple(variables)

    def declare(self, name: str, value: str | Outcome) -> None:
        """Add one of the user's secrets, or the reason why it is missing."""
        self.by_name[name] = value
        if isinstance(value, str):
            self.credentials.add(name, value)
            self._redactor.secrets.add(name, value)

    def plant(self, name: str, value: str) -> None:
        """Add a secret that the run made up."""
        self.planted[name] = value
        self.declare(name, value)
        self._conceal(value)

    def refuse_to_store(self, what: str, text: str) -> None:
        """Raise if a text that is about to be written to the ledger holds a secret."""
        if names := self.credentials.names_in(text):
            raise ValueError(f"{what} is stored on disk, so it cannot hold {names[0]}")

    def with_placeholders(self, values: Mapping[str, str]) -> dict[str, str]:
        """For the ledger, with a placeholder for each of the user's secrets.

        A value that holds one in some encoding is left out.
        """
        for name, secret in self._users_own().items():
            values = {key: value.replace(secret, f"\0{name}\0") for key, value in values.items()}
        held = self.credentials.names_in
        return {key: value for key, value in values.items() if {*held(value)} <= {*self.planted}}

    def filled_in(self, values: Mapping[str, str]) -> dict[str, str]:
        """The reverse of `with_placeholders`. A value whose secret is missing is left out."""
        for name, secret in self._users_own().items():
            values = {key: value.replace(f"\0{name}\0", secret) for key, value in values.items()}
        return {key: value for key, value in values.items() if "\0" not in value}

    def missing_for(self, values: Mapping[str, str]) -> list[str]:
        """The secrets that `filled_in` would need for these values, and does not have."""
        wanted = {name for value in values.values() for name in _PLACEHOLDER.findall(value)}
        return sorted(wanted - self._users_own().keys())

    def _users_own(self) -> dict[str, str]:
        variables = {name: os.environ.get(name, "") for name in self._variables}
        declared = {name: value for name, value in self.by_name.items() if name not in self.planted}
        found = {**declared, **{k: v for k, v in variables.items() if k not in declared}}
        return {k: v for k, v in found.items() if isinstance(v, str) and len(v) >= SHORTEST_SECRET}
