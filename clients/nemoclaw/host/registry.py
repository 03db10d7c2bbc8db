"""NemoClaw's files on the host. They are read directly, since the CLI repairs what it reads."""

import json
import posixpath
import re
from collections.abc import Iterable
from dataclasses import dataclass

from ...targets import ProbeError, Unsupported, mutates, provisions
from .. import search
from ..fields import Fields, InternalRecord
from ..instance import InstanceClient

CANARY = "a search of this home must find these words"

_REGISTRY = "sandboxes.json"
_SESSION = "onboard-session.json"
_SESSION_VERSION = 1
_NOTICE = "usage-notice.json"
_DEFAULT_PORTS = {"openclaw": 18789, "hermes": 8642}


@dataclass(frozen=True)
class RegistryEntry:
    """The parsed registry record of one sandbox."""

    agent: str
    provider: str | None
    model: str | None
    policies: list[str] | None
    """None in releases that no longer record them here."""
    agent_port: int
    endpoint_url: str | None
    token_hashes: dict[str, str | None]
    """The fingerprint of each messaging token, by its variable."""
    attached_provider: str | None
    """The provider that the registry says is attached, for a sandbox with no shared route."""


@dataclass(frozen=True)
class OnboardSession:
    """The saved progress of the latest onboarding."""

    status: str
    sandbox: str | None
    provider: str | None
    model: str | None
    failed_step: str | None
    steps: dict[str, str]
    last_completed_step: str | None
    agent: str


class StateClient(InstanceClient):
    """Reads the registry, the onboarding session and other files in NemoClaw's home."""

    def records(self) -> dict[str, Fields]:
        """The raw record of each sandbox in this gateway's registry, without reservations."""
        registry = self._read(self.registry_file)
        entries = registry.members("sandboxes") if registry else {}
        # A failed replacement marks a sandbox as reserved although it still runs.
        return {k: v for k, v in entries.items() if v.has("createdAt") or not is_pending(v)}

    def record(self) -> Fields:
        """This sandbox's raw record. Raises `ProbeError` if it has none."""
        records, name = self.records(), self._instance.sandbox
        if name not in records:
            found = ", ".join(records) or "no sandbox"
            raise ProbeError("the registry lacks the sandbox", expected=name, observed=found)
        return records[name]

    def entries(self) -> dict[str, RegistryEntry]:
        """The parsed record of each sandbox, by name."""
        return {name: _entry(record) for name, record in self.records().items()}

    def entry(self) -> RegistryEntry:
        """This sandbox's parsed record. Raises `ProbeError` if it has none."""
        return _entry(self.record())

    def default_sandbox(self) -> str | None:
        """The sandbox that a command uses when it is given none."""
        registry = self._read(self.registry_file)
        return registry and registry.maybe("defaultSandbox", str)

    def names_in_any_registry(self) -> list[str]:
        """The sandboxes and reservations in every gateway's registry."""
        registries = filter(None, map(self._read, self.files_named(_REGISTRY)))
        return [name for registry in registries for name in registry.members("sandboxes")]

    def session(self) -> OnboardSession | None:
        """The saved progress of the latest onboarding, or None if there is none."""
        if (session := self._read(self.session_file)) is None:
            return None
        if (version := session.maybe("version", int)) not in (None, _SESSION_VERSION):
            raise Unsupported(f"{_SESSION} is of version {version}")
        session.need("steps.preflight", object)
        return OnboardSession(
            status=session.need("status", str),
            sandbox=session.maybe("sandboxName", str),
            provider=session.maybe("provider", str),
            model=session.maybe("model", str),
            failed_step=session.maybe("failure.step", str),
            steps={key: step.need("status", str) for key, step in session.members("steps").items()},
            last_completed_step=session.maybe("lastCompletedStep", str),
            agent=session.maybe("agent", str) or "openclaw",
        )

    def gateway_pid(self) -> str | None:
        """The gateway's process ID, or None if it runs as a container or a service."""
        text = self.target.read_text(f"{self._instance.gateway_folder}/openshell-gateway.pid")
        return text and text.strip()

    def onboarding_pid(self) -> int | None:
        """The process that took the onboarding lock. It may have died since."""
        text = self.target.read_text(f"{self._instance.state_folder}/onboard.lock") or ""
        return int(found[1]) if (found := re.search(r'"pid":\s*(\d{1,9})', text)) else None

    def accepted_notice(self) -> bool:
        """Whether an acceptance of the third-party notice is on record."""
        return bool(self.files_named(_NOTICE))

    @provisions
    def forget_onboarding(self) -> None:
        """Delete the saved session and the acceptance of the notice."""
        self.target.run(["rm", "-f", self.session_file, *self.files_named(_NOTICE)]).succeeded()

    @provisions
    def forget_sandbox(self) -> None:
        """Delete the sandbox's entry, backups, locks and unfinished work."""
        folder, name = self._instance.state_folder, self._instance.sandbox
        script = 'cd "$1" || exit 0; rm -rf state *.lock "$3" "rebuild-backups/$2" ./*"$2"*'
        self.target.script("forget the sandbox", script, folder, name, _SESSION)
        if text := self.read_text(self.registry_file):
            registry = json.loads(text)
            registry["sandboxes"].pop(name, None)
            registry["defaultSandbox"] = next(iter(registry["sandboxes"]), None)
            self.target.write_file(self.registry_file, json.dumps(registry, indent=2).encode())

    @mutates
    def amend_entry(self, **fields: object) -> dict[str, object]:
        """Edit the registry file directly, and return the previous values."""
        path = self.registry_file
        self.entry()
        registry = json.loads(self.read_text(path))
        entry = registry["sandboxes"][self._instance.sandbox]
        before = {name: entry.get(name) for name in fields}
        entry.update(fields)
        self.target.write_file(path, json.dumps(registry, indent=2).encode())
        return before

    def files_named(self, name: str) -> list[str]:
        """Search NemoClaw's state, except the source that its installer clones there."""
        root = self._instance.state_root
        return [
            path
            for path in self.target.files_under(root)
            if posixpath.basename(path) == name and not path.startswith(f"{root}/source/")
        ]

    def files_holding(self, fragments: Iterable[str]) -> list[str]:
        """The files in the home that hold any of these texts, except the secret stores."""
        argv = search.for_fragments([self._instance.home])
        found = search.paths_found(self.target.run(argv, stdin=search.as_lines(fragments)))
        store = f"{self._instance.gateway_folder}/openshell.db"
        token = f"{self._instance.state_root}/ollama-proxy-token"
        return [path for path in found if not path.startswith(store) and path != token]

    def read_text(self, path: str) -> str:
        """A file's text, or an empty string if it is missing."""
        return self.target.read_text(path) or ""

    @property
    def session_file(self) -> str:
        """The path of the saved onboarding session."""
        return f"{self._instance.state_folder}/{_SESSION}"

    @property
    def canary_file(self) -> str:
        """The file that holds CANARY, which a search of the home must find."""
        return f"{self._instance.home}/.seatrial-canary"

    def diagnostics(self) -> dict[str, str | None]:
        """The files that explain a failure, by path."""
        instance = self._instance
        paths = [f"{instance.state_folder}/{name}" for name in (_REGISTRY, _SESSION)]
        paths.append(f"{instance.gateway_folder}/openshell-gateway.log")
        return {path: self.target.read_text(path) for path in paths}

    @property
    def registry_file(self) -> str:
        """The path of this gateway's registry."""
        return f"{self._instance.state_folder}/{_REGISTRY}"

    def _read(self, path: str) -> Fields | None:
        text = self.target.read_text(path)
        return None if text is None else InternalRecord.parse(text, posixpath.basename(path))


def is_pending(record: Fields) -> bool:
    """Whether the record is marked as an unfinished onboarding."""
    return bool(record.maybe("pendingRouteReservation", bool))


def _entry(entry: Fields) -> RegistryEntry:
    agent = entry.maybe("agent", str) or "openclaw"
    port = entry.maybe("hermesApiPort" if agent == "hermes" else "dashboardPort", int)
    return RegistryEntry(
        agent=agent,
        provider=entry.maybe("provider", str),
        model=entry.maybe("model", str),
        policies=entry.strings("policies") if entry.has("policies") else None,
        agent_port=port or _DEFAULT_PORTS.get(agent, 0),
        endpoint_url=entry.maybe("endpointUrl", str),
        token_hashes=_token_hashes(entry),
        attached_provider=_attached_provider(entry),
    )


def _token_hashes(entry: Fields) -> dict[str, str | None]:
    if entry.has(bindings := "messaging.plan.credentialBindings"):
        rows = entry.rows(bindings)
        return {row.need("providerEnvKey", str): row.maybe("credentialHash", str) for row in rows}
    older = entry.members("providerCredentialHashes", optional=True)
    return {name: value.maybe("", str) for name, value in older.items()}


def _attached_provider(entry: Fields) -> str | None:
    for key, value in entry.members().items():
        if re.fullmatch(r"native\w+ProviderAttachment", key) and value.has(""):
            return value.need("providerName", str)
    return None
