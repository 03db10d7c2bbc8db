"""What NemoClaw keeps on the host: the registry and the saved onboarding run."""

import time

from .world import Exit, Json, home, load, new_id, now, save, setting

AGENTS = {"openclaw": "OpenClaw", "hermes": "Hermes Agent"}
AGENT_VERSIONS = {"openclaw": "2026.7.1", "hermes": "0.19.0"}
STEPS = "preflight gateway sandbox provider_selection inference openclaw agent_setup policies"


def port_setting(name: str, default: int, low: int = 1024, high: int = 65535) -> int:
    value = setting(name, str(default))
    if not value.isdecimal() or not low <= int(value) <= high:
        raise Exit(f'  Invalid port: {name}="{value}" must be an integer from {low} through {high}')
    return int(value)


class Host:
    """Each gateway port has a gateway name and a state folder of its own."""

    def __init__(self) -> None:
        self.port = port_setting("NEMOCLAW_GATEWAY_PORT", 8080)
        usual = self.port == 8080
        self.gateway_name = "nemoclaw" if usual else f"nemoclaw-{self.port}"
        self.folder = home(".nemoclaw" if usual else f".nemoclaw/gateways/{self.port}")

    def load(self, name: str) -> Json:
        return load(f"{self.folder}/{name}")

    def save(self, name: str, data: Json) -> None:
        save(f"{self.folder}/{name}", data)

    @property
    def sandboxes(self) -> dict[str, Json]:
        return self.load("sandboxes.json").get("sandboxes", {})

    def register(self, name: str, fields: Json) -> None:
        entry = self.sandboxes.get(name, {"name": name, "createdAt": now()}) | fields
        self._save_registry(self.sandboxes | {name: entry}, name)

    def unregister(self, name: str) -> None:
        rest = {other: entry for other, entry in self.sandboxes.items() if other != name}
        self._save_registry(rest, next(iter(rest), None))

    def _save_registry(self, sandboxes: dict[str, Json], default: str | None) -> None:
        self.save("sandboxes.json", {"sandboxes": sandboxes, "defaultSandbox": default})


class Session:
    """`onboard-session.json`, saved at every change."""

    def __init__(self, host: Host, resume: bool) -> None:
        self.host = host
        pending = {"status": "pending", "startedAt": None, "completedAt": None, "error": None}
        unknown = (
            "lastStepStarted lastCompletedStep failure agent sandboxName provider model endpointUrl"
            " credentialEnv preferredInferenceApi webSearchConfig policyPresets messagingPlan"
        )
        self.data: Json = dict.fromkeys(unknown.split()) | {
            "version": 1,
            "sessionId": f"{int(time.time() * 1000)}-{new_id()}",
            "resumable": True,
            "status": "in_progress",
            "mode": "non-interactive",
            "startedAt": now(),
            "metadata": {"gatewayName": host.gateway_name, "fromDockerfile": None},
            "machine": {"version": 1, "state": "init"},
            "steps": {step: dict(pending) for step in STEPS.split()},
        }
        if resume:
            self.data = host.load("onboard-session.json") | {
                "status": "in_progress",
                "failure": None,
            }

    def is_complete(self, step: str) -> bool:
        return self.data["steps"][step]["status"] == "complete"

    def update(self, fields: Json) -> None:
        self.data |= fields | {"updatedAt": now()}
        self.host.save("onboard-session.json", self.data)

    def start(self, step: str) -> None:
        self.data["steps"][step] |= {"status": "in_progress", "startedAt": now()}
        self._enter(step, {"lastStepStarted": step})

    def complete(self, step: str) -> None:
        if self.data["steps"][step]["status"] == "pending":
            return
        self.data["steps"][step] |= {"status": "complete", "completedAt": now()}
        self.update({"lastCompletedStep": step})

    def take_back(self, step: str) -> None:
        self.data["steps"][step] |= {"status": "pending", "startedAt": None}

    def skip(self, step: str) -> None:
        self.data["steps"][step]["status"] = "skipped"

    def fail(self) -> None:
        # The real record is just as vague: the reason appears only in the output.
        step, message = self.data["lastStepStarted"], "Onboarding exited before the step completed."
        if step:
            self.data["steps"][step] |= {"status": "failed", "error": message}
        failure = {"step": step, "message": message, "recordedAt": now(), "interrupted": True}
        self._enter("failed", {"status": "failed", "failure": failure})

    def finish(self) -> None:
        self._enter("complete", {"status": "complete", "resumable": False})

    def _enter(self, state: str, fields: Json) -> None:
        self.data["machine"]["state"] = state
        self.update(fields)
