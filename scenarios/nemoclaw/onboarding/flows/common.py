"""The parts from which flows are built."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Self

from .....clients.nemoclaw import Clients
from .....engine import Context, Phase, Policy, Step, StepFunction, action, check, requirement
from ...boundaries import CLI, GATEWAY, PROVIDER, SANDBOX, STATE
from ...support.channels import without_channels
from ...support.instance import choices_of, clients, reserve_second_sandbox, second_clients
from ...support.marker_file import MarkerFile
from ...support.prompts import TURN_POLICIES, expect_agent_answers, expect_route_answers
from ...support.retries import AGENT_PAIRED, INFERENCE_PROBE
from ..assertions.created import saved_session
from ..run import (
    Env,
    FirstRunOverride,
    completed,
    expect_success,
    last_result,
    onboard,
    onboarding_env,
    run_onboarding,
)


@dataclass(frozen=True)
class Flow:
    """An onboarding's steps, the manifest lifecycle that they perform, and their needs."""

    steps: Sequence[Step]
    lifecycle: str | None = None
    requirements: Sequence[Step] = ()


PLAIN = Flow([onboard, completed])


@dataclass(frozen=True)
class SandboxBaseline:
    """A sandbox and its gateway before a step that must leave them alone."""

    sandbox_id: str
    gateway_pid: str | None
    marker: MarkerFile

    @classmethod
    def record(cls, ctx: Context, stack: Clients) -> Self:
        """Note the IDs, and leave a marker file in the sandbox."""
        return cls(
            stack.gateway.sandbox_id(), stack.state.gateway_pid(), MarkerFile.create(ctx, stack)
        )

    def expect_untouched(self, ctx: Context, stack: Clients) -> None:
        """Expect the same sandbox, still Ready and registered, with its marker file."""
        name = stack.instance.sandbox
        ctx.expect(stack.gateway.phase(), f"the phase of {name}").equals("Ready")
        ctx.expect(stack.gateway.sandbox_id(), f"the ID of {name}").equals(self.sandbox_id)
        ctx.expect(list(stack.state.entries()), "the registry's sandboxes").contains(name)
        self.marker.expect_in(ctx, stack)

    def expect_same_gateway(self, ctx: Context, stack: Clients) -> None:
        """Expect that the gateway was not restarted, where its process shows that."""
        if self.gateway_pid is None:
            ctx.remark(
                "The gateway is a service or a container, so a restart of it would not show."
            )
        else:
            ctx.expect(stack.state.gateway_pid(), "the gateway's process").equals(self.gateway_pid)


def flow_action(name: str, policies: Sequence[Policy] = ()) -> Callable[[StepFunction], Step]:
    """Declare a step of a flow that runs onboarding."""
    return action(
        f"onboarding.{name}",
        timeout=3600,
        boundaries=[CLI, GATEWAY, SANDBOX, PROVIDER],
        policies=policies,
        phase=Phase.ONBOARDING,
    )


def flow_check(
    name: str, policies: Sequence[Policy] = (), *, read_only: bool = True
) -> Callable[[StepFunction], Step]:
    """Declare a check of what the flow's last action did."""
    return check(
        f"onboarding.{name}",
        read_only=read_only,
        timeout=1140 if AGENT_PAIRED in policies else 480,
        boundaries=[CLI, STATE, GATEWAY, SANDBOX],
        policies=policies,
        phase=Phase.ONBOARDING,
    )


def override_first_run(
    name: str, env: Callable[[Context], Env], *, only_installs: bool = False
) -> Step:
    """Change the first onboarding. Only a requirement runs before the installer does it."""

    @requirement(f"requires.flow.{name}")
    def announce(ctx: Context) -> None:
        """Prepare the variables for this flow's first onboarding."""
        ctx.share(FirstRunOverride(env, only_installs))

    return announce


@dataclass(frozen=True)
class Interruption:
    """What onboarding must say when a flow stops it at its last step."""

    reason: str


@flow_check("interrupt.recorded")
def interrupted_at_policies(ctx: Context) -> None:
    """When stopped at its last step, onboarding fails, says why, and has made the sandbox."""
    stack, result = clients(ctx), last_result(ctx)
    output = ctx.expect(result.output, "onboarding's output")
    output.contains(ctx.shared(Interruption).reason)
    output.contains(f"Sandbox '{stack.instance.sandbox}' created")
    ctx.expect(result.exit_code, "onboarding's exit code").equals(1)
    session = saved_session(ctx)
    ctx.expect([session.status, session.failed_step], "the saved status and step").equals(
        ["failed", "policies"]
    )
    agent_step = "openclaw" if choices_of(ctx).agent == "openclaw" else "agent_setup"
    ctx.expect(session.last_completed_step, "the last step saved as complete").equals(agent_step)
    ctx.expect(list(stack.gateway.sandboxes()), "the gateway's sandboxes").contains(
        stack.instance.sandbox
    )


class SecondBaseline(SandboxBaseline):
    """The same for the second sandbox."""


def onboard_beside(ctx: Context, changes: Mapping[str, str]) -> None:
    """Onboard a second sandbox with these changes to the first one's variables."""
    # NemoClaw refuses to give one bot to two sandboxes.
    env = without_channels(onboarding_env(ctx))
    run_onboarding(ctx, {**env, **reserve_second_sandbox(ctx).env, **changes})


@flow_action("bystander.add")
def onboard_second_sandbox(ctx: Context) -> None:
    """Onboard a second sandbox on the same gateway, with no channel."""
    onboard_beside(ctx, {})


@flow_check("bystander.ready")
def second_sandbox_ready(ctx: Context) -> None:
    """The onboarding of the second sandbox completes, and the gateway has it Ready."""
    expect_success(ctx, "the second sandbox's onboarding")
    ctx.expect(second_clients(ctx).gateway.phase(), "the second sandbox's phase").equals("Ready")


def record_second_sandbox(ctx: Context) -> None:
    """Record the second sandbox's state, for `second_sandbox_survives`."""
    ctx.share(SecondBaseline.record(ctx, second_clients(ctx)))


def second_sandbox_survives(flow: str) -> Step:
    """The check that a flow left the recorded second sandbox alone."""

    @flow_check(f"{flow}.bystander-survives", [INFERENCE_PROBE, *TURN_POLICIES])
    def survives(ctx: Context) -> None:
        """The second sandbox is unchanged, and its route and its agent still answer."""
        ctx.shared(SecondBaseline).expect_untouched(ctx, second_clients(ctx))
        expect_route_answers(ctx, second_clients(ctx))
        expect_agent_answers(ctx, second_clients(ctx))

    return survives
