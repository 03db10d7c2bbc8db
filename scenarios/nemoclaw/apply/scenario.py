"""The scenario that sets up one manifest's instance, from the parts that test runs use."""

from dataclasses import replace
from urllib.parse import urlsplit

from ....engine import Base, Group, Onboarding, Pack, Phase, Profile, Scenario, Step, UsageError
from ..environment import checks, platforms, requirements
from ..environment.bases import INSTALLS
from ..environment.installs.actions import use_existing
from ..onboarding import expected_states
from ..onboarding.assertions import ONBOARDED, created, leaks
from ..onboarding.flows.common import PLAIN
from ..support.channels import TOKEN_PREFIXES, channel_facts
from ..support.instance import collect_logs
from ..support.ollama import ollama_installed
from .desired_state import DesiredState
from .steps import ApplyPlan, as_previewed, choose_instance, matches_manifest

_NO_ONBOARDING = (
    "Onboarding does not run, so no key is renewed, and its output and session are not checked."
)
_SUPPORTED_AGENTS = ("openclaw", "hermes")
_PLATFORMS = {"ubuntu": platforms.UBUNTU, "macos": platforms.MACOS, "wsl": platforms.WSL}

# Not `base-installed`, which also wants a home with no other gateway.
_CLI = Group(
    "cli-installed",
    [checks.cli_installed, checks.cli_help],
    phase=Phase.ENVIRONMENT,
)
_MATCHES = Group("manifest-matches", [matches_manifest], description="Nothing has drifted.")
_STILL_TRUE = Group(
    "still-onboarded",
    [
        *(created.gateway_created, leaks.not_in_sandbox_env),
        *(leaks.not_in_sandbox_arguments, leaks.not_in_sandbox_files),
    ],
    description="The read-only assertions that need no new onboarding.",
)


def require_supported_agent(desired: DesiredState) -> None:
    """Raise `UsageError` if the pack has no assertions for the manifest's agent."""
    if desired.choices.agent not in _SUPPORTED_AGENTS:
        raise UsageError(f"{desired.path}: seatrial has no assertions for {desired.choices.agent}.")


def build_apply_pack(pack: Pack, apply_plan: ApplyPlan, *, rehearsal: bool) -> Pack:
    """A copy of the pack whose only scenario carries out this plan."""
    desired, keeps = apply_plan.desired, apply_plan.current.action == "keep"
    choices = desired.choices
    state = expected_states.ready(
        choices.provider, choices.agent, more=channel_facts(*choices.channels)
    )
    onboarding = Onboarding(
        "manifest",
        axes={"provider": choices.provider, "agent": choices.agent},
        requirements=[ollama_installed] if choices.provider == "ollama" else [],
        actions=[] if keeps else PLAIN.steps,
        manifest=desired.path,
        loader=lambda _: _profile(apply_plan, rehearsal),
    )
    scenario = (
        Scenario(
            f"apply__{desired.sandbox}", f"The sandbox {desired.sandbox}, from {desired.path.name}."
        )
        .base(_base(pack, apply_plan, rehearsal))
        .onboarding(onboarding)
        .asserts(_CLI, *([_STILL_TRUE] if keeps else ONBOARDED), _MATCHES)
        .expects(state)
    )
    env = pack.env if rehearsal else {**pack.env, "PATH": apply_plan.current.path}
    return replace(pack, scenarios=[scenario], compose=None, rules=[], env=env)


def _base(pack: Pack, apply_plan: ApplyPlan, rehearsal: bool) -> Base:
    choices, setup = apply_plan.desired.choices, apply_plan.desired.choices.setup
    platform = _PLATFORMS.get(setup.get("os", ""))
    needs: list[Step] = [*(platform.requirements if platform else ()), requirements.docker_running]
    needs += [platforms.gpu_with_cdi] if "gpu" in setup else []
    axes = {"platform": platform.name} if platform else {}
    if rehearsal and ("gpu" in setup or choices.provider == "ollama"):
        axes = {"platform": platforms.GPU.name}
    need, install = requirements.already_installed, use_existing
    if not apply_plan.current.installed and (source := INSTALLS.get(setup.get("install", ""))):
        need, [install] = source.needs, source.actions
        install = replace(install, effects=tuple(e for e in install.effects if e[0] != "removes"))
    return Base(
        "operator",
        description="The user's own home, and the NemoClaw in it.",
        axes=axes,
        requirements=[*needs, need, as_previewed],
        actions=[choose_instance, install],
        collectors=[collect_logs],
        secrets=[secret.name for secret in pack.secrets],
    )


def _profile(apply_plan: ApplyPlan, rehearsal: bool) -> Profile:
    desired, choices = apply_plan.desired, apply_plan.choices
    names = [credential.name for credential in choices.credentials]
    return Profile(
        value=apply_plan,
        document={
            "config": desired.manifest.document(),
            "command": ["nemoclaw", "onboard", *choices.flags, "--name", desired.sandbox],
            "environment": dict(choices.env),
        },
        # A rehearsal makes its bot tokens up, and never sees a real one.
        secrets=[name for name in names if not (rehearsal and name in TOKEN_PREFIXES)],
        warnings=[*desired.warnings, *[_NO_ONBOARDING] * (apply_plan.current.action == "keep")],
        private=_host_of(choices.endpoint_url),
    )


def _host_of(url: str | None) -> list[str]:
    return [host] if (host := urlsplit(url or "").hostname) else []
