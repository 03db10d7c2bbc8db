"""The scenario that sets up one manifest's instance, from the parts that test runs use."""

from dataclasses import replace
from urllib.parse import urlsplit

from ....engine import Base, Group, Onboarding, Pack, Phase, Profile, Scenario, Step, UsageError
from ..environment import install_checks, installs, ollama, platforms, requirements
from ..onboarding import expected_states
from ..onboarding.assertions import ONBOARDED, created, leaks
from ..onboarding.flows import PLAIN
from ..support.channels import TOKEN_PREFIXES, channel_facts
from ..support.instance import collect_logs
from .desired_state import DesiredState
from .steps import ApplyPlan, as_previewed, choose_instance, matches_manifest

_NOT_AGAIN = (
    "Onboarding does not run, so no key is renewed, and what it printed and saved is not judged."
)
_SUPPORTED_AGENTS = ("openclaw", "hermes")
_PLATFORMS = {"ubuntu": platforms.UBUNTU, "macos": platforms.MACOS, "wsl": platforms.WSL}
_INSTALLS = {
    "repo-current": (requirements.checkout_named, installs.from_checkout),
    "public-curl": (requirements.can_download, installs.from_public_url),
    "release": (requirements.can_download, installs.from_release),
}

# Not `base-installed`, which also wants a home with no other gateway.
_CLI = Group(
    "cli-installed",
    [install_checks.cli_installed, install_checks.cli_help],
    phase=Phase.ENVIRONMENT,
)
_MATCHES = Group("manifest-matches", [matches_manifest], description="Nothing has drifted.")
_STILL_TRUE = Group(
    "still-onboarded",
    [
        *(created.gateway_created, leaks.not_in_sandbox_env),
        *(leaks.not_in_sandbox_arguments, leaks.not_in_sandbox_files),
    ],
    description="The assertions that only read, and that need no onboarding of their own.",
)


def require_supported_agent(desired: DesiredState) -> None:
    if desired.choices.agent not in _SUPPORTED_AGENTS:
        raise UsageError(f"{desired.path}: seatrial has no assertions for {desired.choices.agent}.")


def build_apply_pack(pack: Pack, apply_plan: ApplyPlan, *, rehearsal: bool) -> Pack:
    """The pack, with this one scenario."""
    desired, keeps = apply_plan.desired, apply_plan.current.action == "keep"
    choices = desired.choices
    state = expected_states.ready(
        choices.provider, choices.agent, more=channel_facts(*choices.channels)
    )
    onboarding = Onboarding(
        "manifest",
        axes={"provider": choices.provider, "agent": choices.agent},
        requirements=[ollama.ollama_installed] if choices.provider == "ollama" else [],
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
    if apply_plan.current.installed or setup.get("install") not in _INSTALLS:
        need, install = requirements.already_installed, installs.use_existing
    else:
        need, install = _INSTALLS[setup["install"]]
        install = replace(install, effects=tuple(e for e in install.effects if e[0] != "removes"))
    return Base(
        "operator",
        description="The operator's own home, and the NemoClaw in it.",
        axes=axes,
        requirements=[*needs, need, as_previewed],
        actions=[choose_instance, install],
        collectors=[collect_logs],
        secrets=[secret.name for secret in pack.secrets],
    )


def _profile(apply_plan: ApplyPlan, rehearsal: bool) -> Profile:
    choices = apply_plan.choices
    names = [credential.name for credential in choices.credentials]
    return Profile(
        value=apply_plan,
        document={
            "config": apply_plan.desired.manifest.document(),
            "command": [
                "nemoclaw",
                "onboard",
                *choices.flags,
                "--name",
                apply_plan.desired.sandbox,
            ],
            "environment": dict(choices.env),
        },
        # A rehearsal makes its bot tokens up, and never sees a real one.
        secrets=[name for name in names if not (rehearsal and name in TOKEN_PREFIXES)],
        warnings=[
            *apply_plan.desired.warnings,
            *[_NOT_AGAIN] * (apply_plan.current.action == "keep"),
        ],
        private=_host_of(choices.endpoint_url),
    )


def _host_of(url: str | None) -> list[str]:
    return [host] if (host := urlsplit(url or "").hostname) else []
