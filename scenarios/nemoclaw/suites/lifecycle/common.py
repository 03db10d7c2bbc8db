"""What the lifecycle suites share: their clients, and their waits."""

import hashlib
from collections.abc import Mapping
from typing import NoReturn, TypeVar

from .....clients.nemoclaw.host.backups import BackupClient
from .....clients.nemoclaw.host.operations import OperationsClient
from .....clients.nemoclaw.sandbox.agent_process import AgentProcessClient
from .....engine import CommandResult, Context, PollPolicy
from ...onboarding.state_probes import HEALTHY_STATUSES, forwarded_status
from ...state.capture import Capture
from ...state.run_captures import changes
from ...support.instance import clients, sandbox_containers, wanted
from .workspace_files import Notes

T = TypeVar("T")

SANDBOX_BACK = PollPolicy(
    id="sandbox-ready-again",
    operation="A restarted or rebuilt sandbox is Ready on the gateway",
    owner="openshell",
    signature="It is in any other phase",
    attempts=30,
    delay=5,
)
AGENT_BACK = PollPolicy(
    id="agent-forward-ready-again",
    operation="A restarted agent answers /health on its forwarded port",
    owner="agent-runtime",
    signature="Any answer but 200 or 401, or none",
    attempts=40,
    delay=3,
)
PORT_RELEASED = PollPolicy(
    id="port-released",
    operation="Nothing listens on the port of a stopped gateway or sandbox",
    owner="openshell",
    signature="The port still accepts connections",
    attempts=45,
    delay=2,
)


def operations(ctx: Context) -> OperationsClient:
    return OperationsClient(ctx.target, clients(ctx).instance)


def backups(ctx: Context) -> BackupClient:
    return BackupClient(ctx.target, clients(ctx).instance)


def agent_process(ctx: Context) -> AgentProcessClient:
    return AgentProcessClient(clients(ctx).sandbox, wanted(ctx).agent)


def agent_token(ctx: Context) -> str:
    ctx.conceal(token := agent_process(ctx).token())
    return token


def earlier(ctx: Context, kind: type[T], what: str) -> T:
    """What an earlier check of the suite shared, if it got that far."""
    if (found := ctx.shared_if_any(kind)) is None:
        block_on_earlier(ctx, what)
    return found


def block_on_earlier(ctx: Context, missing: str) -> NoReturn:
    remedy = "See the first check of this suite that did not pass."
    ctx.block(f"This check needs {missing}, and there was none.", remedy, code="earlier-check")


def expect_success(ctx: Context, result: CommandResult, command: str) -> None:
    ending = result.summary() if result.exit_code else "exit 0"
    ctx.expect(ending, f"the end of `{command}`").equals("exit 0")


def expect_refusal(ctx: Context, result: CommandResult, command: str, cause: str) -> None:
    """It failed, and for the intended cause. Exit 2 would mean that it was misspelt."""
    ctx.expect(result.exit_code, f"the exit code of {command}").equals(1)
    ctx.expect(result.output, "its explanation").contains(cause)


def expect_notes(ctx: Context, capture: Capture, notes: Notes, texts: Mapping[str, str]) -> None:
    """Shows that the capture saw the workspace, so that what a later one lacks was lost."""
    ctx.expect(capture.why_unknown("files"), "why the workspace could not be read").is_empty()
    files = capture.parts["files"].items()
    found = {path.partition(notes.prefix)[2]: held for path, held in files if notes.prefix in path}
    written = {name: hashlib.sha256(f"{t}\n".encode()).hexdigest() for name, t in texts.items()}
    ctx.expect(found, "the digests of the workspace's notes").equals(written)


def expect_same_files(
    ctx: Context, before: Capture, after: Capture, notes: Notes, unjudged: Mapping[str, str]
) -> None:
    """No file is lost, and no note differs. The agent may write files of its own meanwhile."""
    harmed = [
        str(change)
        for change in changes(ctx, before, after, ["files"])
        if (change.kind == "lost" or notes.prefix in change.fact)
        and change.fact.partition(notes.prefix)[2] not in unjudged
    ]
    ctx.expect(harmed, "what became of the workspace's files").is_empty()


def expect_running(ctx: Context) -> None:
    """The step must declare SANDBOX_BACK."""
    stack = clients(ctx)
    ctx.poll(
        SANDBOX_BACK,
        lambda: stack.gateway.sandboxes().get(stack.instance.sandbox),
        lambda phase: phase == "Ready",
    )
    states = [container.state for container in sandbox_containers(ctx)]
    ctx.expect(states, "the sandbox's containers").equals(["running"])


def expect_forwarded(ctx: Context) -> None:
    """The step must declare AGENT_BACK."""
    ctx.poll(AGENT_BACK, lambda: forwarded_status(ctx), lambda answer: answer in HEALTHY_STATUSES)


def expect_released(ctx: Context, port: int) -> None:
    """The step must declare PORT_RELEASED."""
    ctx.poll(
        PORT_RELEASED,
        lambda: f"port {port} is {'open' if ctx.target.port_is_open(port) else 'closed'}",
        lambda state: state.endswith("closed"),
    )
