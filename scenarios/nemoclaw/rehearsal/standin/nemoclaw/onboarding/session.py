"""The saved progress of onboarding."""

import time

from ...core import Json, new_id, now
from ..state import HostState

_STEPS = "preflight gateway sandbox provider_selection inference openclaw agent_setup policies"


class Session:
    """`onboard-session.json`.

    A step is pending until `start`, and then ends by `complete` or `fail`. `reset` makes it pending
    again and `skip` passes over it. `finish` ends the session, which then cannot be resumed.
    """

    def __init__(self, host: HostState, resume: bool) -> None:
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
            "steps": {step: dict(pending) for step in _STEPS.split()},
        }
        if resume:
            saved = host.load("onboard-session.json")
            self.data = saved | {"status": "in_progress", "failure": None}

    def is_complete(self, step: str) -> bool:
        return self.data["steps"][step]["status"] == "complete"

    def update(self, fields: Json) -> None:
        """Add fields to the session, and save it."""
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

    def reset(self, step: str) -> None:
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
