"""Reads an agent's configuration and files for a capture, without changing anything.

It avoids `nemoclaw` commands: even `policy list` moves old state files, resets their modes, and
starts the gateway to look for a sandbox that the registry lacks.
"""

import re
from dataclasses import dataclass, field
from typing import Any

from ..targets import CUT_NOTICE, CommandResult, ProbeError, Target
from .fields import Fields
from .host.registry import StateClient
from .instance import DEFAULT_GATEWAY_PORT, Instance
from .sandbox.agent import CONFIG_FILES
from .sandbox.client import EXEC_OVERHEAD, InSandboxClient

_MAX_FILES = 50_000

_END = "read to the end"
_SECONDS = 120
# `sandbox exec` makes its sandbox the default of later `openshell` commands, in the gateway's file
# last_sandbox. So it gets a temporary config folder, with links to the files that it needs.
_WITH_TEMPORARY_CONFIG = """
own=${XDG_CONFIG_HOME:-$HOME/.config}/openshell/gateways/$1
tmp=$(mktemp -d) || exit
trap 'rm -rf "$tmp"' EXIT; trap 'exit 1' HUP INT TERM
links=$tmp/openshell/gateways/$1; shift
mkdir -p "$links" && ln -s "$own/metadata.json" "$own/mtls" "$links" || exit
XDG_CONFIG_HOME=$tmp "$@"
"""
_CONFIG = f"""
[ ! -f "$2" ] || sed -n 's/^\\(export \\)\\{{0,1\\}}\\([A-Z_][A-Z0-9_]*\\)=..*/\\2/p' "$2" || exit
echo ---; cat "$1" && printf '\\n{_END}\\n'
"""
# Links are listed, not followed, except that the trailing slash follows a linked top folder.
# The attestations are OpenClaw's own notes of when it last saw each workspace.
_FILES = f"""
[ -d "$1" ] && [ -r "$1" ] && [ -x "$1" ] || {{ echo "$1 cannot be entered" >&2; exit 1; }}
sum=sha256sum; command -v $sum >/dev/null || sum="shasum -a 256"
for top in "$1"/workspace "$1"/workspace-* "$1"/memories "$1"/skills "$1"/hooks; do
  [ -d "$top" ] && [ "$top" != "$1/workspace-attestations" ] || continue
  find "$top/" -name .git -prune -o -name node_modules -prune -o -name __pycache__ -prune \\
    -o -type f -exec $sum {{}} + -o -type l -exec sh -c "$2" sh {{}} + || exit
done
echo "{_END}"
"""
_LINKS = r"""for link; do printf 'link\0%s\0%s\0\n' "$link" "$(readlink "$link")"; done"""
_ROW = re.compile(r"(\\?)([0-9a-f]{64}) [ *]([^\n]+)\n|link\0([^\0]+)\0([^\0]*)\0\n")
_ESCAPES = {"\\\\": "\\", "\\n": "\n", "\\r": "\r"}


@dataclass(frozen=True)
class AgentConfig:
    """The agent's parsed configuration."""

    document: dict[str, Any] = field(repr=False)
    variables: list[str]
    """The names of the variables in the agent's .env file, without their values."""


def gateway_ports(target: Target, home: str) -> list[int]:
    """The ports of the non-default gateways that this home has a record of."""
    script = '[ ! -d "$1" ] || ls "$1"'
    folders = target.script("list the gateways", script, f"{home}/.nemoclaw/gateways").split()
    return [int(name) for name in folders if name.isdecimal()]


def registered_instances(target: Target, home: str) -> list[Instance]:
    """Every sandbox in any registry of this home."""
    return [
        Instance(name, port, home)
        for port in sorted({DEFAULT_GATEWAY_PORT, *gateway_ports(target, home)})
        for name in StateClient(target, Instance("", port, home)).records()
    ]


class CaptureClient(InSandboxClient):
    """Reads the agent's data inside the sandbox."""

    def config(self, agent: str) -> AgentConfig:
        """The agent's configuration, and the names in its .env file."""
        path = _config_file(agent)
        text = self._read(_CONFIG, path, f"{path.rpartition('/')[0]}/.env")
        names, _, content = text.partition("---\n")
        document = (Fields.parse_yaml if agent == "hermes" else Fields.parse)(content, path)
        return AgentConfig(document.mapping(), names.split())

    def files(self, agent: str) -> dict[str, str]:
        """Each file's SHA-256 or link target, by its path in the agent's folder."""
        folder = _config_file(agent).rpartition("/")[0]
        listing = self._read(_FILES, folder, _LINKS)
        found: dict[str, str] = {}
        at = 0
        while row := _ROW.match(listing, at):
            escaped, digest, path, link, destination = row.groups()
            if escaped:
                path = re.sub(r"\\[\\nr]", lambda each: _ESCAPES[each[0]], path)
            name = re.sub("/+", "/", path or link).removeprefix(f"{folder}/")
            found[name], at = digest or f"a link to {destination}", row.end()
        if at != len(listing):
            raise ProbeError("the list of the agent's files has an unexpected format")
        if len(found) > _MAX_FILES:
            raise ProbeError(f"the agent has more than {_MAX_FILES:,} files")
        return found

    def _read(self, script: str, *arguments: str) -> str:
        inner = self._sandbox.command_line(["sh", "-c", script, "sh", *arguments], _SECONDS)
        argv = ["/bin/sh", "-c", _WITH_TEMPORARY_CONFIG, "sh", self._instance.gateway, *inner]
        result = self.target.run(argv, timeout=_SECONDS + EXEC_OVERHEAD, log_output=False)
        text = result.raw_stdout.decode(errors="backslashreplace")
        if result.exit_code != 0 or not text.endswith(f"{_END}\n") or CUT_NOTICE in text:
            # Only stderr is passed on, since stdout may hold the agent's own secrets.
            failure = CommandResult(tuple(inner), result.exit_code, b"", result.raw_stderr)
            raise failure.unreadable("the complete output")
        return text.removesuffix(f"{_END}\n")


def _config_file(agent: str) -> str:
    if agent not in CONFIG_FILES:
        raise ProbeError(f"seatrial does not know where the agent {agent} keeps its files")
    return CONFIG_FILES[agent]
