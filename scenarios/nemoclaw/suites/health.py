"""Health suites for each part of an instance: the gateways, the sandbox's shell and Hermes."""

import re
import secrets
import time

from ....clients.nemoclaw import Fields
from ....clients.nemoclaw.replies import chat_request
from ....clients.nemoclaw.sandbox.agent import CONFIG_FILES
from ....engine import Context, Suite, check
from ..boundaries import AGENT, CLI, DOCKER, GATEWAY, HOST, PROVIDER, SANDBOX, STATE
from ..onboarding.expected_states import RUNNING, SANDBOX_UP
from ..onboarding.state_probes import wait_for_agent
from ..support.features import require_command
from ..support.instance import choices_of, clients
from ..support.prompts import agent_check, expect_agent_answers, live_route
from ..support.retries import AGENT_HEALTHY
from ..support.ssh import sandbox_preferring_ssh

_GUARDED_PATHS = {"openclaw": "/tools/invoke", "hermes": "/v1/chat/completions"}


@check("gateway.openshell.matches", read_only=True, timeout=120, boundaries=[GATEWAY])
def openshell_matches(ctx: Context) -> None:
    """OpenShell's gateway has the expected name and port, and the same version as its CLI."""
    stack = clients(ctx)
    status, instance = stack.gateway.status(), stack.instance
    ctx.expect([status.status, status.name, status.port], "the state, name and port").equals(
        ["connected", instance.gateway, instance.gateway_port]
    )
    running = stack.gateway.running_version()
    ctx.expect(running, "the running gateway's version").equals(stack.gateway.cli_version())


@check(
    "gateway.forward.reaches-agent",
    read_only=True,
    timeout=420,
    boundaries=[AGENT, HOST],
    policies=[AGENT_HEALTHY],
)
def forward_reaches_agent(ctx: Context) -> None:
    """The forwarded port gives the same answer as the agent does inside the sandbox."""
    inside, outside = wait_for_agent(ctx), clients(ctx).agent.health_forwarded()
    ctx.expect(outside.status, "the status on the host").equals(inside.status)
    ctx.expect(_words(outside.text), "the words of the answer on the host").equals(
        _words(inside.body)
    )


@check("gateway.agent.needs-token", read_only=True, timeout=240, boundaries=[AGENT])
def agent_needs_token(ctx: Context) -> None:
    """The agent's gateway refuses a missing or wrong token, but serves /health without one."""
    stack, agent = clients(ctx), choices_of(ctx).agent
    address = f"http://localhost:{stack.state.entry().agent_port}"
    url = f"{address}{_GUARDED_PATHS[agent]}"
    for what, bearer in (("without a token", ""), ("for a wrong token", secrets.token_hex(16))):
        reply = stack.sandbox.http(url, json=chat_request("none", "Hello"), bearer=bearer)
        ctx.expect(reply.status or str(reply), f"the status {what}").equals(401)
    over_ssh = sandbox_preferring_ssh(ctx)
    reply = over_ssh.http(f"{address}/health")
    ctx.expect(reply.status or str(reply), "the status of /health, over SSH").equals(200)
    if agent == "openclaw":
        reply = over_ssh.http(f"{address}/")
        ctx.expect(reply.status or str(reply), "the dashboard's status").is_one_of(200, 401)


@check("gateway.doctor.agrees", timeout=480, boundaries=[CLI, GATEWAY])
def doctor_agrees(ctx: Context) -> None:
    """`doctor` finds nothing broken, and names the gateway, the phase and the model in use."""
    stack = require_command(ctx, "<name> doctor")
    report = stack.diagnostics.doctor()
    ctx.expect(report.failures, "doctor's failures").is_empty()
    ctx.expect(report.exit_code, "the exit code").equals(0)
    words = re.findall(r"[^\s(),]+", " ".join(report.details.values()))
    facts = {stack.instance.gateway, stack.instance.sandbox, "Ready", live_route(ctx, stack).model}
    ctx.expect(facts - set(words), "the facts missing from the report").is_empty()


@check("gateway.doctor.notices", timeout=480, boundaries=[CLI, DOCKER])
def doctor_notices(ctx: Context) -> None:
    """When Docker is unreachable, `doctor` reports that and fails."""
    require_command(ctx, "<name> doctor")
    nowhere = {"DOCKER_HOST": f"unix://{ctx.scratch()}/none.sock"}
    report = clients(ctx).diagnostics.doctor(nowhere)
    ctx.expect(", ".join(report.failures), "doctor's failures").contains("Docker")
    ctx.expect([report.status, report.exit_code], "the verdict and exit code").equals(["fail", 1])


def _words(text: str) -> list[str]:
    """The text's words without numbers, since an answer may include the time."""
    return re.findall(r"[A-Za-z]+", text)


GATEWAY_HEALTH = Suite(
    "suite.gateway-health",
    # The read-only checks come first, because `doctor` can repair what they would find.
    [openshell_matches, forward_reaches_agent, agent_needs_token, doctor_agrees, doctor_notices],
    aliases=["gateway-health"],
    family="smoke",
    requires_state=RUNNING,
    description="Both gateways are the right ones, and `doctor` reports them correctly.",
)


_TIMED_OUT = 124


@check("shell.exec.streams", timeout=330, boundaries=[CLI, SANDBOX])
def streams_pass(ctx: Context) -> None:
    """`exec` passes stdin in, and returns stdout, stderr and the exit code unchanged."""
    word = secrets.token_hex(6)
    script = "tr a-f A-F; echo $((6 * 7))-aside >&2; exit 7"
    result = require_command(ctx, "<name> exec").operations.exec(
        ["sh", "-c", script], stdin=f"face {word}\n"
    )
    ctx.expect(result.stdout, "stdout").equals(f"FACE {word.upper()}\n")
    ctx.expect(result.stderr, "stderr").contains("42-aside")
    ctx.expect(result.exit_code, "the exit code").equals(7)


@check("shell.exec.identity", timeout=480, boundaries=[CLI, SANDBOX])
def runs_as_sandbox_user(ctx: Context) -> None:
    """The command runs in this sandbox, as its unprivileged user, with /sandbox as home."""
    shell, sandbox = require_command(ctx, "<name> exec").operations, clients(ctx).sandbox
    file, word = f"/tmp/seatrial-{secrets.token_hex(4)}", secrets.token_hex(6)
    sandbox.write_text(file, f"{word}\n")
    try:
        result = shell.exec(["sh", "-c", 'cat "$1"; id -un; echo "$HOME"', "sh", file])
    finally:
        sandbox.run(["rm", file]).succeeded()
    ctx.expect(result.stdout.splitlines(), "a file left there, the user and the home").equals(
        [word, "sandbox", "/sandbox"]
    )


@check("shell.exec.workdir", timeout=510, boundaries=[CLI, SANDBOX])
def workdir_is_honoured(ctx: Context) -> None:
    """`--workdir` sets the folder. If that folder is missing, the command does not run."""
    shell, argv = (
        require_command(ctx, "<name> exec").operations,
        ["sh", "-c", "echo $((6 * 7)); pwd -P"],
    )
    ctx.expect(shell.exec(argv, "--workdir", "/tmp").stdout, "the output").equals("42\n/tmp\n")
    refused = shell.exec(argv, "--workdir", "/tmp/seatrial-absent")
    ctx.expect(refused.stdout, "the output for a missing folder").lacks_match(r"(?m)^42$")
    ctx.expect(refused.exit_code, "the exit code for a missing folder").differs_from(0)
    ctx.expect(refused.output, "the error message").contains("/tmp/seatrial-absent")


@check("shell.exec.timeout", timeout=510, boundaries=[CLI, SANDBOX])
def timeout_is_honoured(ctx: Context) -> None:
    """`--timeout` gives up on a slow command before it ends, and says so with exit code 124."""
    shell, began = require_command(ctx, "<name> exec").operations, time.monotonic()
    shell.exec(["true"]).succeeded()
    # Long enough to tell from the time that `exec` itself takes on this machine.
    seconds = min(150, 8 + 4 * round(time.monotonic() - began))
    began = time.monotonic()
    result = shell.exec(["sleep", str(seconds)], "--timeout", "1")
    elapsed = time.monotonic() - began
    ctx.expect(result.exit_code, "the exit code").equals(_TIMED_OUT)
    ctx.expect(round(elapsed, 1), f"the seconds spent on a command of {seconds} s").at_most(
        seconds - 1
    )


SANDBOX_SHELL = Suite(
    "suite.sandbox-shell",
    [streams_pass, runs_as_sandbox_user, workdir_is_honoured, timeout_is_honoured],
    aliases=["sandbox-shell"],
    family="smoke",
    requires_state=SANDBOX_UP,
    description="`nemoclaw NAME exec` runs a command faithfully, as the sandbox's user.",
)


@check("hermes.api.healthy", read_only=True, timeout=180, boundaries=[AGENT, HOST])
def api_is_healthy(ctx: Context) -> None:
    """The Hermes API's /health reports the status "ok", in the sandbox and on the host."""
    inside, outside = clients(ctx).agent.health_inside(), clients(ctx).agent.health_forwarded()
    ctx.expect([inside.status, outside.status], "the statuses of /health").equals([200, 200])
    results = [Fields.parse(t, "/health").maybe("status", str) for t in (inside.body, outside.text)]
    ctx.expect(results, "the results").equals(["ok", "ok"])
    url = f"http://localhost:{clients(ctx).state.entry().agent_port}/health"
    ctx.expect(str(sandbox_preferring_ssh(ctx).http(url)), "the answer over SSH").contains('"ok"')


@check("hermes.home.writable", timeout=180, boundaries=[SANDBOX])
def home_is_writable(ctx: Context) -> None:
    """Hermes has its config.yaml, and can write to the folder in which it keeps its state."""
    sandbox, config = sandbox_preferring_ssh(ctx), CONFIG_FILES["hermes"]
    ctx.expect(list(sandbox.read_texts([config])), "the configuration found").equals([config])
    folder = config.rpartition("/")[0]
    ctx.expect(sandbox.writable([folder]), "the writable folders").equals([folder])


@check("hermes.dashboard.answers", read_only=True, boundaries=[AGENT, HOST, STATE])
def dashboard_answers(ctx: Context) -> None:
    """The dashboard answers on a forwarded port of its own."""
    port = clients(ctx).state.record().need("dashboardPort", int)
    ctx.expect(port, "the dashboard's port").differs_from(clients(ctx).state.entry().agent_port)
    answer = ctx.target.http(f"http://127.0.0.1:{port}/api/status")
    ctx.expect(answer.status, "the status of /api/status").equals(200)


@check("hermes.version.recorded", read_only=True, timeout=180, boundaries=[AGENT, STATE])
def version_is_recorded(ctx: Context) -> None:
    """The Hermes in the sandbox is the version on record, and starts cleanly over SSH too."""
    ctx.expect(clients(ctx).agent.version("hermes"), "the version that runs").equals(
        clients(ctx).state.record().need("agentVersion", str)
    )
    printed = sandbox_preferring_ssh(ctx).observe(["hermes", "--version"]).succeeded().output
    ctx.expect(printed, "what `hermes --version` prints").lacks_match(
        "(?i)missing|not found|no such file"
    )


@check("hermes.logs.shown", timeout=420, boundaries=[CLI, GATEWAY, SANDBOX])
def logs_are_shown(ctx: Context) -> None:
    """`nemoclaw NAME logs` succeeds for Hermes, and prints something."""
    result = require_command(ctx, "<name> logs").operations.logs().succeeded()
    ctx.expect(result.stdout.strip(), "what `logs` prints").is_not_empty()


@agent_check("hermes.api.own-key-only", timeout=720, boundaries=[AGENT, PROVIDER])
def api_takes_own_key_only(ctx: Context) -> None:
    """The API refuses a wrong key, and answers a question sent with the right one."""
    stack = clients(ctx)
    url = f"http://localhost:{stack.state.entry().agent_port}/v1/chat/completions"
    reply = stack.sandbox.http(url, json=chat_request("none", "Hello"), bearer="wrong")
    ctx.expect(reply.status or str(reply), "the status for a wrong key").equals(401)
    expect_agent_answers(ctx, stack)


HERMES_HEALTH = Suite(
    "suite.hermes-health",
    [
        api_is_healthy,
        dashboard_answers,
        version_is_recorded,
        home_is_writable,
        api_takes_own_key_only,
        logs_are_shown,
    ],
    aliases=["hermes-specific", "hermes-health"],
    family="smoke",
    requires_state={"sandbox.status": "running", "sandbox.agent": "hermes"},
    description="The Hermes API and dashboard are up, and the API accepts only its own key.",
)


SUITES = [GATEWAY_HEALTH, SANDBOX_SHELL, HERMES_HEALTH]
