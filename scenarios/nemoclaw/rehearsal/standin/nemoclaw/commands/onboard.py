"""`nemoclaw onboard`"""

import os

from ...core import AGENTS, Exit, Json, fault, getenv, now, say, warn
from ..onboarding.providers import COMPATIBLE, NVIDIA
from ..onboarding.request import Request
from ..onboarding.steps import Onboarding
from ..state import HostState
from ..usage import ACCEPT


def main(args: list[str]) -> None:
    host = HostState()
    if "--resume" in args:
        _recall_provider(host.load("onboard-session.json"))
    request = Request(args)
    warn("\n  Third-Party Software Notice - NemoClaw Installer\n")
    if not host.load("usage-notice.json"):
        if request.accepted or fault("notice-accepted-for-user"):
            host.save("usage-notice.json", {"acceptedVersion": "2026-04-01b", "acceptedAt": now()})
        if not request.accepted:
            variable = "NEMOCLAW_ACCEPT_THIRD_PARTY_SOFTWARE=1"
            raise Exit(f"  Non-interactive onboarding requires {ACCEPT} or {variable}.")
    if request.resume:
        _require_resumable(request, host.load("onboard-session.json"))
    say(f"  [non-interactive] Agent: {AGENTS[request.agent]}\n\n  NemoClaw Onboarding")
    Onboarding(host, request).run()


def _recall_provider(saved: Json) -> None:
    """A resume that is given no provider uses the saved one."""
    if saved.get("provider") and not getenv("NEMOCLAW_PROVIDER"):
        os.environ.update(
            NEMOCLAW_PROVIDER={NVIDIA: "build", COMPATIBLE: "custom"}.get(
                saved["provider"], "ollama"
            ),
            NEMOCLAW_MODEL=saved["model"],
            NEMOCLAW_ENDPOINT_URL=saved["endpointUrl"],
        )


def _require_resumable(request: Request, saved: Json) -> None:
    if not saved.get("resumable"):
        raise Exit("  No resumable onboarding session was found.")
    recorded = saved["sandboxName"]
    if not (recorded or request.given_name or fault("resume-never-refuses")):
        status = 0 if fault("resume-refusal-exit-zero") else 1
        raise Exit("  Cannot resume: no sandbox name was recorded. Pass --name.", status)
    renamed = recorded and request.given_name not in ("", recorded)
    if renamed and not fault("resume-ignores-name"):
        raise Exit(f"  Resumable state belongs to sandbox '{recorded}', not '{request.name}'.")
    request.name = recorded or request.name
    if saved["provider"] and request.provider == "openai" and not fault("resume-ignores-provider"):
        raise Exit(
            f"  Resumable state recorded provider '{saved['provider']}', not 'openai-api'.\n"
            f"  Resumable state recorded model '{saved['model']}', not '{request.model}'."
        )
