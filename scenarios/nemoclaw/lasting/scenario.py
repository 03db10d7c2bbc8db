"""The scenario that sets up one manifest's instance, from the parts that test runs use."""

from dataclasses import replace
from urllib.parse import urlsplit

from ....engine import Base, Group, Onboarding, Pack, Phase, Profile, Scenario, Step, UsageError
from .. import installs, ollama, platforms, requirements, states
from ..channels import TOKEN_PREFIXES, channel_facts
from ..checks import ONBOARDED, created, installed, leaks
from ..flows import PLAIN
from ..instance import collect_logs
from .steps import Agreed, as_previewed, choose_instance, matches_manifest
from .wish import Wish

_NOT_AGAIN = (
    "Onboarding does not run, so no key is renewed, and what it printed and saved is not judged."
)
_JUDGED_AGENTS = ("openclaw", "hermes")
_PLATFORMS = {"ubuntu": platforms.UBUNTU, "macos": platforms.MACOS, "wsl": platforms.WSL}
_INSTALLS = {
    "repo-current": (requirements.checkout_named, installs.from_checkout),
    "public-curl": (requirements.can_download, installs.from_public_url),
    "release": (requirements.can_download, installs.from_release),
}

# Not `base-installed`, which also wants a home with no other gateway.
_CLI = Group(
    "cli-installed", [installed.cli_installed, installed.cli_help], phase=Phase.ENVIRONMENT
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


def require_judgeable(wish: Wish) -> None:
    if wish.choices.agent not in _JUDGED_AGENTS:
        raise UsageError(f"{wish.path}: seatrial has no assertions for {wish.choices.agent}.")


def applying(pack: Pack, agreed: Agreed, *, rehearsal: bool) -> Pack:
    """The pack, with this one scenario."""
    wish, keeps = agreed.wish, agreed.situation.action == "keep"
    choices = wish.choices
    state = states.ready(choices.provider, choices.agent, more=channel_facts(*choices.channels))
    onboarding = Onboarding(
        "manifest",
        axes={"provider": choices.provider, "agent": choices.agent},
        requirements=[ollama.ollama_installed] if choices.provider == "ollama" else [],
        actions=[] if keeps else PLAIN.steps,
        manifest=wish.path,
        loader=lambda _: _profile(agreed, rehearsal),
    )
    scenario = (
        Scenario(f"apply__{wish.sandbox}", f"The sandbox {wish.sandbox}, from {wish.path.name}.")
        .base(_base(pack, agreed, rehearsal))
        .onboarding(onboarding)
        .asserts(_CLI, *([_STILL_TRUE] if keeps else ONBOARDED), _MATCHES)
        .expects(state)
    )
    env = pack.env if rehearsal else {**pack.env, "PATH": agreed.situation.path}
    return replace(pack, scenarios=[scenario], compose=None, rules=[], env=env)


def _base(pack: Pack, agreed: Agreed, rehearsal: bool) -> Base:
    choices, setup = agreed.wish.choices, agreed.wish.choices.setup
    platform = _PLATFORMS.get(setup.get("os", ""))
    needs: list[Step] = [*(platform.requirements if platform else ()), requirements.docker_running]
    needs += [platforms.gpu_with_cdi] if "gpu" in setup else []
    axes = {"platform": platform.name} if platform else {}
    if rehearsal and ("gpu" in setup or choices.provider == "ollama"):
        axes = {"platform": platforms.GPU.name}
    if agreed.situation.installed or setup.get("install") not in _INSTALLS:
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


def _profile(agreed: Agreed, rehearsal: bool) -> Profile:
    choices = agreed.choices
    names = [credential.name for credential in choices.credentials]
    return Profile(
        value=agreed,
        document={
            "config": agreed.wish.manifest.document(),
            "command": ["nemoclaw", "onboard", *choices.flags, "--name", agreed.wish.sandbox],
            "environment": dict(choices.env),
        },
        # A rehearsal makes its bot tokens up, and never sees a real one.
        secrets=[name for name in names if not (rehearsal and name in TOKEN_PREFIXES)],
        warnings=[*agreed.wish.warnings, *[_NOT_AGAIN] * (agreed.situation.action == "keep")],
        private=_host_of(choices.endpoint_url),
    )


def _host_of(url: str | None) -> list[str]:
    return [host] if (host := urlsplit(url or "").hostname) else []
