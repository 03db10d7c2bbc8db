"""Finds, in what a server said and logged, why it did not start or why its tools were refused."""

import re

from ....clients.mcp import Traffic
from ....clients.wire.messages import as_object
from ..findings import listed
from .results import texts_of
from .schemas import has_dangling_reference

_STDERR_LINES = 4


def last_lines(traffic: Traffic) -> str:
    """Put the server's first logged error and its last lines on one line."""
    lines = [line.strip() for line in traffic.stderr.splitlines() if line.strip()]
    errors = [line for line in lines if re.search(r"(?i)error|exception|panic", line)]
    return " / ".join(line[:200] for line in dict.fromkeys([*errors[:1], *lines[-_STDERR_LINES:]]))


def why_not_started(traffic: Traffic) -> str:
    """Explain, from the server's side, a handshake that was not answered."""
    logged = f" It logged: {last_lines(traffic)}." if traffic.stderr.strip() else ""
    if traffic.exit_code is not None:
        return f"The server exited with code {traffic.exit_code} before its handshake.{logged}"
    if glued := glued_output(traffic):
        return glued
    if re.search(r"initialize got HTTP 40[45]", traffic.stderr):
        return f"The address does not serve MCP over Streamable HTTP.{logged} Check its path."
    refusals = [texts_of(call.result) for call in traffic.calls("initialize") if call.reply]
    if refusals and refusals[-1]:
        return f"The server refused the handshake: {refusals[-1][0][:200]}."
    return f"The server did not answer the handshake.{logged}"


def glued_output(traffic: Traffic) -> str:
    """Describe stray output that spoilt a message by sharing its line, or return ""."""
    for line in traffic.stray_lines:
        if '"jsonrpc"' in line:
            stray = line.partition("{")[0][:60] or line[:60]
            return (
                f"The server printed {stray!r} on stdout with no newline, which spoilt its next "
                "reply. Print such text on stderr."
            )
    return ""


def invalid_schemas(traffic: Traffic) -> str:
    """Describe the schemas for which clients refuse the whole list, or return ""."""
    advice: list[str] = []
    for key in ("inputSchema", "outputSchema"):
        schemas = {name: tool.get(key) for name, tool in traffic.tools.items()}
        given = {
            n: as_object(s) for n, s in schemas.items() if s is not None or key == "inputSchema"
        }
        if untyped := [name for name, schema in given.items() if schema.get("type") != "object"]:
            advice.append(f'The {key} of {listed(untyped)} lacks `"type": "object"`. Add it.')
        if dangling := [name for name, schema in given.items() if has_dangling_reference(schema)]:
            advice.append(f"The {key} of {listed(dangling)} has a `$ref` to nothing. Correct it.")
    return " ".join(advice)


def how_it_ended(traffic: Traffic) -> str:
    """Say that the server exited by itself, or return "" if it did not."""
    if traffic.exit_code is None:
        return ""
    logged = f", and logged: {last_lines(traffic)}" if traffic.stderr.strip() else ""
    return f"It exited with code {traffic.exit_code}{logged}."
