"""What the flows share."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from .....clients.nemoclaw import Clients
from .....engine import Context, Phase, Policy, Step, StepFunction, action, check, requirement
from ...boundaries import CLI, GATEWAY, PROVIDER, SANDBOX, STATE
from ...support.instance import clients
from ...support.sentinels import Marker
from ..assertions.created import saved_session
from ..run import Env, Variation, completed, last_result, onboard


@dataclass(frozen=True)
class Flow:
    steps: Sequence[Step]
    lifecycle: str | None = None
    requirements: Sequence[Step] = ()


PLAIN = Flow([onboard, completed])


@dataclass(frozen=True)
class Before:
    """A sandbox as it was, to compare with."""

    sandbox_id: str
    gateway_pid: str | None
    marker: Marker

    @classmethod
    def note(cls, ctx: Context, stack: Clients) -> "Before":
        return cls(stack.gateway.sandbox_id(), stack.state.gateway_pid(), Marker.leave(ctx, stack))

    def expect_untouched(self, ctx: Context, stack: Clients) -> None:
        name = stack.instance.sandbox
        ctx.expect(stack.gateway.sandboxes().get(name), f"the phase of {name}").equals("Ready")
        ctx.expect(stack.gateway.sandbox_id(), f"the ID of {name}").equals(self.sandbox_id)
        ctx.expect(list(stack.state.entries()), "the registry's sandboxes").contains(name)
        self.marker.expect_in(ctx, stack)

    def expect_same_gateway(self, ctx: Context, stack: Clients) -> None:
        if self.gateway_pid is None:
            ctx.remark(
                "The gateway is a service or a container, so a restart of it would not show."
            )
        else:
            ctx.expect(stack.state.gateway_pid(), "the gateway's process").equals(self.gateway_pid)


def onboards(name: str, policies: Sequence[Policy] = ()) -> Callable[[StepFunction], Step]:
    boundaries = [CLI, GATEWAY, SANDBOX, PROVIDER]
    return action(
        f"onboarding.{name}",
        timeout=3600,
        boundaries=boundaries,
        policies=policies,
        phase=Phase.ONBOARDING,
    )


def judges(name: str, policies: Sequence[Policy] = ()) -> Callable[[StepFunction], Step]:
    return check(
        f"onboarding.{name}",
        read_only=True,
        timeout=480,
        boundaries=[CLI, STATE, GATEWAY, SANDBOX],
        policies=policies,
        phase=Phase.ONBOARDING,
    )


def varying(name: str, env: Callable[[Context], Env], *, only_installs: bool = False) -> Step:
    """A requirement, since the installer that makes the first run comes before the flow's steps."""

    @requirement(f"requires.flow.{name}")
    def announce(ctx: Context) -> None:
        """The installer's own onboarding can be told how this flow begins."""
        ctx.share(Variation(env, only_installs))

    return announce


@judges("interrupt.recorded")
def interrupted_at_policies(ctx: Context) -> None:
    """Stopped at its last step, onboarding fails, says where, and has made the sandbox."""
    stack, result = clients(ctx), last_result(ctx)
    ctx.expect(result.output, "onboarding's output").contains("failure at step 'policies'")
    ctx.expect(result.exit_code, "onboarding's exit code").equals(1)
    session = saved_session(ctx)
    ctx.expect([session.status, session.failed_step], "the saved status and step").equals(
        ["failed", "policies"]
    )
    ctx.expect(list(stack.gateway.sandboxes()), "the gateway's sandboxes").contains(
        stack.instance.sandbox
    )
