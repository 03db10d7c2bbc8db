"""The folder, variables and settings with which a run began.

They are stored in the ledger, so that `clean` and `--reuse` act on what the run made, and never on
what the caller's own shell happens to name. Of a secret value only a salted hash is stored: the
caller's value is used if it is the same one.
"""

import hashlib
import json
import os
import secrets
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, cast

from ..enums import Json
from ..redaction.redactor import Redactor, is_secret_variable
from .locks import state_folder
from .run_settings import RunSettings

_CALLERS_OWN = ("SSH_AUTH_SOCK", "SEATRIAL_DEBUG")
"""These say nothing of what is removed, and the run's values would be out of date."""


@dataclass(frozen=True, kw_only=True)
class RecordedShell:
    """What a later command needs, to work as if it were a part of the run."""

    folder: str
    variables: dict[str, str]
    hashes: dict[str, str]
    """For each variable that held a secret."""
    salt: str
    settings: Json
    """As `storable_settings` gives them."""
    pass_env: list[str]
    secret_variables: dict[str, str]
    cleanup_deadline: float

    @classmethod
    def of_this_process(
        cls, run_settings: RunSettings, declared: Collection[str], redactor: Redactor
    ) -> "RecordedShell":
        """`declared` names the variables that hold the scenarios' secrets."""
        salt = secrets.token_hex(16)
        hashes = {
            name: _hash(salt, value)
            for name, value in os.environ.items()
            if name in declared
            or is_secret_variable(name, value)
            or redactor.secrets.names_in(value)
        }
        return cls(
            folder=str(Path.cwd()),
            variables={name: value for name, value in os.environ.items() if name not in hashes},
            hashes=hashes,
            salt=salt,
            settings=storable_settings(run_settings.settings),
            pass_env=list(run_settings.pass_env),
            secret_variables=dict(run_settings.secret_variables),
            cleanup_deadline=run_settings.cleanup_deadline,
        )

    def run_settings(self, given: RunSettings) -> RunSettings:
        """The run's settings, overridden by those that `--set` has `given` to the later command."""
        recorded = RunSettings(
            pass_env=list(dict.fromkeys([*self.pass_env, *given.pass_env])),
            secret_variables={**self.secret_variables, **given.secret_variables},
            cleanup_deadline=cast(float, given.settings.get("deadlines.cleanup"))
            or self.cleanup_deadline,
        )
        return with_settings(recorded, self.settings, given.settings)

    def missing(self, trusted: Iterable[str]) -> list[str]:
        """The secret variables that this process lacks, or has with another value.

        Any value will do for a `trusted` one.
        """
        present = {name for name in trusted if name in os.environ}
        return [
            name
            for name, digest in self.hashes.items()
            if name not in present and _hash(self.salt, os.environ.get(name, "")) != digest
        ]

    def restore(self, trusted: Collection[str]) -> None:
        """Make this process's variables and working folder those of the run."""
        usable = {*self.hashes, *trusted, *_CALLERS_OWN} - {*self.missing(trusted)}
        callers = {name: os.environ[name] for name in usable if name in os.environ}
        os.environ.clear()
        os.environ.update(self.variables | callers)
        # A relative path must never be resolved against wherever the later command is run.
        os.chdir(self.folder if Path(self.folder).is_dir() else state_folder("empty"))


def storable_settings(settings: Mapping[str, object]) -> Json:
    """Each value in a list of one, or an empty list for a secret, which is not stored."""
    stored: Json = {}
    for key, value in settings.items():
        if isinstance(value, str) and is_secret_variable(key, value):
            stored[key] = []
        elif isinstance(value, str | int | float | tuple | list | None):
            stored[key] = [json.loads(json.dumps(value, default=str))]
    return stored


def with_settings(
    run_settings: RunSettings, stored: Json, given: Mapping[str, object]
) -> RunSettings:
    """With settings that `storable_settings` made, and those `given` on top."""
    known: Json = {key: _as_set(value[0]) for key, value in stored.items() if value}
    unknown = stored.keys() - known.keys() - given.keys()
    return replace(run_settings, settings={**known, **given}, unknown_settings=frozenset(unknown))


def _as_set(value: Any) -> object:
    return tuple(cast(list[object], value)) if isinstance(value, list) else value


def _hash(salt: str, value: str) -> str:
    return hashlib.sha256(os.fsencode(salt + value)).hexdigest()
