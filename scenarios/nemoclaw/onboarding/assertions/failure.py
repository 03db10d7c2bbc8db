"""How an onboarding that is meant to fail must fail, and what it must not leave."""

import posixpath

from .....clients.nemoclaw import search
from .....engine import Context, ExpectedFailure, check
from ...boundaries import CLI, DOCKER, GATEWAY, HOST, STATE
from ...support.instance import choices_of, clients
from ..run import last_result
from ..state_probes import gateway_traces, sandbox_traces
from .created import saved_session
from .leaks import expect_no_secret_on_host
from .policy_hosts import expect_only_chosen_hosts

_STACK_TRACE = (
    r"(?m)\b(?:Type|Reference|Syntax|Range)Error:|^\s+at \S.*:\d+"
    r"|\bat (?:(?:Object|Module|process)\.\S|node:internal)"  # a frame quoted in another message
)
_FIRST_SIGNAL_CODE = 126


@check("onboarding.failure.exit-code", read_only=True, boundaries=[CLI])
def exits_non_zero(ctx: Context) -> None:
    """Onboarding exits with a failure code of its own, and is not ended by a signal."""
    code = last_result(ctx).exit_code
    ctx.expect(code, "onboarding's exit code").at_least(1).at_most(_FIRST_SIGNAL_CODE - 1)


@check("onboarding.failure.step", read_only=True, boundaries=[STATE])
def right_step(ctx: Context) -> None:
    """The saved session has stopped at the expected step."""
    output = last_result(ctx).output
    session, step = saved_session(ctx), ctx.shared(ExpectedFailure).step
    if session.status == "in_progress" and "endpoint validation failed" in output:
        # After this one refusal NemoClaw leaves the session open on purpose, to be resumed.
        begun = [key for key, status in session.steps.items() if status == "in_progress"]
        ctx.expect(begun, "the step that was left open").equals([step])
        return
    ctx.expect(session.failed_step, "the step that failed").equals(step)
    ctx.expect(session.status, "the session's status").equals("failed")


@check("onboarding.failure.reason", read_only=True, boundaries=[CLI])
def right_reason(ctx: Context) -> None:
    """Onboarding tells the user the real reason."""
    output = last_result(ctx).output
    ctx.expect(output, "onboarding's output").matches(ctx.shared(ExpectedFailure).message)


@check("onboarding.failure.no-stack-trace", read_only=True, boundaries=[CLI])
def no_stack_trace(ctx: Context) -> None:
    """Onboarding prints a message, not a JavaScript stack trace."""
    output = last_result(ctx).output.strip()
    ctx.expect(output, "onboarding's output").is_not_empty().lacks_match(_STACK_TRACE)


@check("onboarding.gateway.absent", read_only=True, boundaries=[GATEWAY, HOST])
def no_gateway(ctx: Context) -> None:
    """No gateway is registered, listening or running."""
    ctx.expect(gateway_traces(ctx), "the traces of a gateway").is_empty()


@check("onboarding.sandbox.absent", timeout=180, boundaries=[STATE, DOCKER, CLI])
def no_sandbox(ctx: Context) -> None:
    """No sandbox is in a registry, in Docker or in `nemoclaw list`."""
    ctx.expect(sandbox_traces(ctx), "the traces of a sandbox").is_empty()
    ctx.expect(list(clients(ctx).cli.sandboxes()), "the sandboxes in `nemoclaw list`").is_empty()


@check("onboarding.credentials.absent", read_only=True, timeout=300, boundaries=[STATE])
def no_credentials(ctx: Context) -> None:
    """The key that onboarding was given is in no file of NemoClaw's home."""
    ctx.expect(clients(ctx).state.files_named("credentials.json"), "plaintext key files").is_empty()
    expect_no_secret_on_host(ctx)


@check("onboarding.failure.nothing-begun", read_only=True, boundaries=[STATE])
def nothing_begun(ctx: Context) -> None:
    """No step was started, and no acceptance of the notice was recorded."""
    state = clients(ctx).state
    ctx.expect(state.accepted_notice(), "whether an acceptance is on record").is_false()
    session = state.session()
    begun = [key for key, status in session.steps.items() if status != "pending"] if session else []
    ctx.expect(begun, "the steps that were begun").is_empty()


@check("onboarding.failure.no-provider", read_only=True, boundaries=[GATEWAY])
def no_provider(ctx: Context) -> None:
    """The gateway, whether it runs or has stopped, has neither the refused key nor a route."""
    stack = clients(ctx)
    if ctx.target.port_is_open(stack.instance.gateway_port):
        given = [*stack.gateway.providers(), stack.gateway.route()]
        ctx.expect(list(filter(None, given)), "the gateway's providers and route").is_empty()
        return
    # Its database may encrypt a key, but not the names that the key is stored under.
    choices = choices_of(ctx)
    names = [choices.gateway_provider, *(n for item in choices.credentials for n in item.pass_as)]
    argv = search.for_fragments([stack.instance.gateway_folder])
    found = search.paths_found(ctx.target.run(argv, stdin=search.as_lines(names)))
    stored = [path for path in found if posixpath.basename(path).startswith("openshell.db")]
    ctx.expect(stored, "the stopped gateway's database files that name the provider").is_empty()


@check("onboarding.failure.no-presets", read_only=True, timeout=150, boundaries=[CLI, GATEWAY])
def no_presets(ctx: Context) -> None:
    """A refused policy is not half applied."""
    ctx.expect(clients(ctx).cli.active_presets(), "the active presets").is_empty()
    expect_only_chosen_hosts(ctx, clients(ctx).gateway.network_rules(), [])
