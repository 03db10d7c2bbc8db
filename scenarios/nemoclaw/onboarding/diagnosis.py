"""Finds out from the output of a failed command why it failed, and who is to blame."""

import posixpath
import re

from ....engine import Cause, CommandResult, Context
from ..support.instance import clients

_CAUSE = re.compile(r"(?m)^ *(?:✗|\w*Error\b|ERROR\b|.*\bfailed[.:( ]).*(?:\n {4}\S.*){0,2}")
_WARNING = re.compile(r"(?m)^ *⚠.*(?:\n {4}.*)*")
_BUILD_STEP = re.compile(r"(?m)^ *#\d+ \[.*")  # Docker prints each step's script, messages and all
_NO_NETWORK = re.compile(
    r"Docker could not resolve or pull|DNS resolution from inside a docker container failed"
    r"|Container DNS server is reachable but rejected|Host DNS resolution failed"
    r"|workload preparation failed: managed image catalog '[^']*' is unavailable"
    r"|npm (?:error|ERR!) code (?:EAI_AGAIN|ENOTFOUND)|Temporary failure resolving"
    r"|(?:Error response from daemon|failed to resolve source metadata)"
    r".*(?:dial tcp|TLS handshake timeout|toomanyrequests|Client\.Timeout exceeded)"
)
_SAVED = re.compile(r"(?mi)diagnostics saved: (/.+?) *$")
_MAX_CAUSES, _MAX_FILES, _MAX_CHARACTERS = 4, 20, 20_000


def summarize_failure(result: CommandResult) -> str:
    """The exit code, the lines that name an error, and the last lines, which are often advice."""
    heading, _, ending = result.summary().partition("\n")
    errors = _BUILD_STEP.sub("", _errors(result))
    causes = [found for found in _CAUSE.findall(errors) if found not in ending]
    return "\n".join(filter(None, [heading, *causes[-_MAX_CAUSES:], "..." * bool(causes), ending]))


def fail_if_offline(ctx: Context, result: CommandResult, command: str = "onboarding") -> None:
    """Fail as external if the command stopped for want of DNS or of a registry."""
    if result.exit_code != 0 and _NO_NETWORK.search(_errors(result)):
        ctx.fail(
            f"{command} could not reach DNS or a registry",
            cause=Cause.EXTERNAL,
            expected="a machine with DNS and access to the registries",
            observed=summarize_failure(result),
        )


def keep_diagnostics(ctx: Context, result: CommandResult) -> None:
    """Copy the diagnostics that onboarding saved into the evidence, before cleanup removes them."""
    home = clients(ctx).instance.home
    for folder in dict.fromkeys(map(posixpath.normpath, _SAVED.findall(result.output))):
        files = ctx.target.files_under(folder) if folder.startswith(f"{home}/") else []
        for path in files[:_MAX_FILES]:
            ctx.note(
                f"--- {path}", ctx.redacted(ctx.target.read_text(path) or "")[-_MAX_CHARACTERS:]
            )


def _errors(result: CommandResult) -> str:
    """The output without its warnings, after which onboarding goes on."""
    return _WARNING.sub("", result.output)
