"""`nemoclaw NAME exec`, which is how an operator runs a command in the sandbox."""

import secrets

from .....clients.nemoclaw.host.passthrough import PassthroughClient
from .....engine import Context, Suite, check
from ...boundaries import CLI, SANDBOX
from ...support.features import require_command
from ...support.instance import clients

_TIMED_OUT = 124


def passthrough(ctx: Context) -> PassthroughClient:
    require_command(ctx, "<name> exec")
    return PassthroughClient(ctx.target, clients(ctx).instance)


@check("shell.exec.streams", timeout=330, boundaries=[CLI, SANDBOX])
def streams_pass(ctx: Context) -> None:
    """Stdin goes in; stdout comes back exactly, apart from stderr; so does the exit code."""
    word = secrets.token_hex(6)
    script = "tr a-f A-F; echo $((6 * 7))-aside >&2; exit 7"
    result = passthrough(ctx).exec(["sh", "-c", script], stdin=f"face {word}\n")
    ctx.expect(result.stdout, "stdout").equals(f"FACE {word.upper()}\n")
    ctx.expect(result.stderr, "stderr").contains("42-aside")
    ctx.expect(result.exit_code, "the exit code").equals(7)


@check("shell.exec.identity", timeout=480, boundaries=[CLI, SANDBOX])
def runs_as_sandbox_user(ctx: Context) -> None:
    """The command runs in this very sandbox, as its unprivileged user, at home in /sandbox."""
    shell, sandbox = passthrough(ctx), clients(ctx).sandbox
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
    """`--workdir` chooses the folder. If there is no such folder, nothing runs in another."""
    shell, argv = passthrough(ctx), ["sh", "-c", "echo $((6 * 7)); pwd -P"]
    ctx.expect(shell.exec(argv, "--workdir", "/tmp").stdout, "the output").equals("42\n/tmp\n")
    refused = shell.exec(argv, "--workdir", "/tmp/seatrial-absent")
    ctx.expect(refused.stdout, "the output for a missing folder").lacks_match(r"(?m)^42$")
    ctx.expect(refused.exit_code, "the exit code for a missing folder").differs_from(0)
    ctx.expect(refused.output, "the complaint").contains("/tmp/seatrial-absent")


@check("shell.exec.timeout", timeout=330, boundaries=[CLI, SANDBOX])
def timeout_is_honoured(ctx: Context) -> None:
    """`--timeout` gives up on a slow command, and says so with exit code 124."""
    result = passthrough(ctx).exec(["sleep", "8"], "--timeout", "1")
    ctx.expect(result.exit_code, "the exit code").equals(_TIMED_OUT)


SANDBOX_SHELL = Suite(
    "suite.sandbox-shell",
    [streams_pass, runs_as_sandbox_user, workdir_is_honoured, timeout_is_honoured],
    aliases=["sandbox-shell"],
    family="smoke",
    requires_state={"sandbox.status": "running"},
    description="`nemoclaw NAME exec` runs a command faithfully, as the sandbox's user.",
)
