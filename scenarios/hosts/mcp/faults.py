"""Faults that spoil what passes between the user's server and a real host.

One between the server and the recording is the server's doing. One between the recording and the
host looks as if the host had lost something.
"""

from collections.abc import Mapping, Sequence
from importlib.resources import files

from ....clients import mcp
from ....engine import Context, Fault, Layer

_HOST = "codex"
_IN_SERVER = (
    ("mcp-server-crashes", "crash", "tools", "The server exits as it starts."),
    ("mcp-call-fails", "fail-call", "call", "The server answers the call with an error."),
    ("mcp-key-in-result", "add-key", "call", "The server puts its key into the call's result."),
)
_SEEN_BY_SDK = (
    ("mcp-sdk-server-crashes", "crash", "tools", "The server exits before the SDK's handshake."),
    ("mcp-sdk-tool-twice", "repeat-tool", "tools", "The server lists one tool twice."),
    ("mcp-sdk-call-fails", "fail-call", "call", "The server answers the SDK with an error."),
)
_IN_HOST = (
    ("mcp-tool-dropped", "drop-tool", "tools", "One tool does not reach the model."),
    ("mcp-parameters-dropped", "drop-parameters", "tools", "The tools lose their parameters."),
    (
        "mcp-descriptions-dropped",
        "drop-descriptions",
        "tools",
        "The tools lose their descriptions.",
    ),
    ("mcp-arguments-dropped", "drop-arguments", "call", "The call loses its arguments."),
    ("mcp-result-cut", "cut-result", "call", "Only half of the result reaches the model."),
    ("mcp-error-hidden", "hide-error", "error", "A tool's error reaches the model as a success."),
)

FAULTS = [
    Fault(
        name,
        about,
        f"{host}__mcp__{case}",
        layer=Layer.ONBOARDING if change == "crash" else Layer.SUITE,
    )
    for host, rows in ((_HOST, _IN_SERVER + _IN_HOST), ("sdk", _SEEN_BY_SDK))
    for name, change, case, about in rows
]
OF_SERVER = {name: change for name, change, *_ in _IN_SERVER + _SEEN_BY_SDK}
OF_HOST = {name: change for name, change, *_ in _IN_HOST}


def with_faults(
    ctx: Context, changes: Mapping[str, str], python: str, command: Sequence[str]
) -> tuple[str, ...]:
    """The command line of a stdio server, behind a link for each of these faults in the run."""
    for name in (name for name in ctx.faults if name in changes):
        if not ctx.setting("hosts.mcp.command"):
            reason = f"The fault {name} needs a stdio server."
            ctx.block(reason, "Name one in hosts.mcp.command.", code="fault-not-played")
        link = f"{ctx.scratch()}/mcp/faulty_link.py"
        ctx.target.write_file(link, (files(mcp) / "faulty_link.py").read_bytes())
        command = (python, "-I", "-S", link, changes[name], *command)
    return tuple(command)
