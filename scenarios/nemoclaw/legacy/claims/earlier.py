"""Claims for a check together with the earlier steps that would find the same defect first.

A failure in the base, the onboarding or the expected state stops the scenario, so the later check
would never run.
"""

from collections.abc import Iterator, Mapping, Sequence

from .....engine import Replaces, Step
from ...environment.checks import cli_installed, openshell_installed
from ...onboarding import state_probes
from ...onboarding.assertions import created, leaks, policy
from ...onboarding.run import completed
from ...suites import agent, health, platform, smoke
from ...suites.inference import cloud, kimi, ollama
from ...suites.security import credentials
from .common import claims

_AGENT_UP, _ROUTE_UP = state_probes.gateway_health.step, state_probes.inference_availability.step
_READ_CONFIG = (leaks.not_in_sandbox_files, state_probes.sandbox_agent.step)
_USE_PROXY = (completed, _ROUTE_UP)

_EARLIER: Mapping[Step, Sequence[Step]] = {
    smoke.same_version: (cli_installed, openshell_installed),
    smoke.listed: (created.sandbox_created,),
    smoke.reports_healthy: (created.sandbox_created, _AGENT_UP, _ROUTE_UP),
    smoke.forwarded_health: (_AGENT_UP,),
    smoke.reports_healthy: (_AGENT_UP, _ROUTE_UP, state_probes.sandbox_status.step),
    state_probes.policy_engine.step: (policy.presets_applied,),
    state_probes.inference_route.step: _READ_CONFIG,
    agent.search_is_configured: _READ_CONFIG,
    credentials.list_shows_no_value: (created.credentials_in_gateway,),
    cloud.models_listed: (_ROUTE_UP,),
    cloud.route_answers: (_ROUTE_UP,),
    health.agent_needs_token: (_AGENT_UP,),
    health.api_is_healthy: (_AGENT_UP,),
    health.version_is_recorded: (_AGENT_UP, state_probes.sandbox_agent.step),
    health.home_is_writable: (*_READ_CONFIG, _AGENT_UP),
    platform.status_reports_gpu: (smoke.reports_healthy,),
    ollama.route_answers: (created.provider_configured, *_USE_PROXY),
    ollama.bad_tokens_refused: _USE_PROXY,
    ollama.token_accepted: _USE_PROXY,
    ollama.backend_hidden: _USE_PROXY,
    ollama.survives_restart: _USE_PROXY,
    kimi.config_adapted: (
        *_READ_CONFIG,
        state_probes.inference_route.step,
        state_probes.inference_mode.step,
    ),
}


def with_earlier(
    script: str, scenario: str, replaced: Mapping[Step, str], after: Step | None = None
) -> Iterator[Replaces]:
    """Like `claims`, and each check's assertions are also claimed for its earlier steps."""
    joined: dict[Step, str] = {}
    for check, ids in replaced.items():
        for step in (*_EARLIER.get(check, ()), check):
            joined[step] = f"{joined.get(step, '')} {ids}"
    return claims(script, scenario, joined, after)
