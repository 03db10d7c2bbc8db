"""The steps that only `apply` has."""

import secrets
from dataclasses import dataclass, replace

from ....clients.nemoclaw import Instance
from ....clients.nemoclaw.gateway.ollama import PORT_VARIABLE
from ....engine import Context, Phase, action, check, requirement
from ....onboarding import Translation
from ..boundaries import DOCKER, GATEWAY, HOST, SANDBOX, STATE
from ..state.collection import take_capture
from ..state.drift import find_drift
from ..support.instance import UserInstance, clients, record_host_baseline
from ..support.ollama import TOKEN
from .desired_state import DesiredState
from .lookup import capture_instance, home_of, search_path
from .preflight import CurrentState, assess

BEFORE, AFTER = "before-apply", "after-apply"
_OLLAMA_PROXY_PORT = "11435"
_MODE, _PRESETS = "NEMOCLAW_POLICY_MODE", "NEMOCLAW_POLICY_PRESETS"


@dataclass(frozen=True)
class ApplyPlan:
    """The change that the user saw in the preview."""

    desired: DesiredState
    current: CurrentState

    @property
    def choices(self) -> Translation:
        """NemoClaw carries a replaced sandbox's presets over, unless it is told which to apply."""
        choices = self.desired.choices
        stated = _PRESETS in choices.env or choices.env[_MODE] != "suggested"
        if self.current.action != "replace" or stated:
            return choices
        presets = ",".join(
            self.current.brew if name == "brew" else name for name in choices.allowed_presets
        )
        explicit = {_PRESETS: presets} if presets else {_MODE: "skip"}
        return replace(choices, env={**choices.env, **explicit})

    def instance(self, home: str) -> Instance:
        """The instance that this plan sets up in that home."""
        return Instance(self.desired.sandbox, self.current.gateway_port, home)


@requirement("requires.instance.as-previewed", timeout=600, boundaries=[STATE, GATEWAY, DOCKER])
def as_previewed(ctx: Context) -> None:
    """The gateway has the same sandboxes as when the preview was made."""
    apply_plan = ctx.shared(ApplyPlan)
    before = apply_plan.current
    if assess(ctx, apply_plan.desired, before.gateway_port, may_replace=True, ports={}) != before:
        reason = "The target has changed since the preview."
        ctx.block(reason, "Run the command again.", code="target-changed")


@action("base.instance.choose", timeout=600, boundaries=[HOST, DOCKER], phase=Phase.ENVIRONMENT)
def choose_instance(ctx: Context) -> None:
    """Point the product at the sandbox and its gateway, in the user's own home."""
    apply_plan, env = ctx.shared(ApplyPlan), ctx.target.environment
    current, instance = apply_plan.current, apply_plan.instance(home_of(ctx))
    record_host_baseline(ctx)
    ctx.share(apply_plan.choices)
    ctx.share(UserInstance(instance, current.neighbours))
    ctx.set_env(
        **current.ports,
        PATH=f"{ctx.scratch()}/bin:{search_path(env)}",
        NEMOCLAW_SANDBOX_NAME=instance.sandbox,
        NEMOCLAW_GATEWAY_PORT=str(instance.gateway_port),
        # Overrides the user's shell.
        NEMOCLAW_RECREATE_SANDBOX="1" if current.action == "replace" else "0",
    )
    ctx.export(E2E_SANDBOX_NAME=instance.sandbox, E2E_OPENSHELL_GATEWAY=instance.gateway)
    if apply_plan.desired.choices.provider == "ollama":
        _adopt_proxy_token(ctx)
    if current.unfinished:
        # What --fresh does, without ending the dashboard forwards of other sandboxes.
        ctx.target.run(["rm", "-f", clients(ctx).state.session_file]).succeeded()
    if current.action == "replace":
        ctx.save_capture(BEFORE, capture_instance(ctx, instance).redacted(ctx.redacted).document())


def _adopt_proxy_token(ctx: Context) -> None:
    """Keep an existing token for other sandboxes, or make one before NemoClaw can print it."""
    file = clients(ctx).ollama.token_file
    stored = (ctx.target.read_text(file) or "").strip()
    ctx.plant_secret(TOKEN, token := stored or secrets.token_hex(24))
    ctx.set_env(**{PORT_VARIABLE: ctx.target.environment.get(PORT_VARIABLE, _OLLAMA_PROXY_PORT)})
    if not stored:
        ctx.target.write_file(file, f"{token}\n".encode())


@check(
    "onboarding.manifest.matches",
    read_only=True,
    timeout=600,
    boundaries=[STATE, GATEWAY, DOCKER, SANDBOX],
)
def matches_manifest(ctx: Context) -> None:
    """A capture of the instance shows no drift from the manifest."""
    desired, capture = ctx.shared(ApplyPlan).desired, take_capture(ctx, clients(ctx).instance)
    ctx.save_capture(AFTER, capture.redacted(ctx.redacted).document())
    ctx.expect(
        find_drift(desired.choices, desired.sandbox, capture).problems, "the drift"
    ).is_empty()
