"""The agent's gateway as a process in the sandbox: its ID, its token and its log."""

import re

from ...targets import CommandResult, ProbeError, mutates
from ..fields import Fields
from .agent import CONFIG_FILES, HERMES_ENV
from .client import SandboxClient

_PID_FILES = {
    "openclaw": "/tmp/nemoclaw-gateway.pid",
    "hermes": "/sandbox/.hermes/runtime/gateway.pid",
}
_KILL_IF_NAMED = 'grep -q "$2" "/proc/$1/cmdline" && kill -KILL "$1"'


class AgentProcessClient:
    def __init__(self, sandbox: SandboxClient, agent: str) -> None:
        self.target = sandbox.target
        self._sandbox = sandbox
        self._agent = agent

    def pid(self) -> int:
        """OpenClaw's record begins with it, and Hermes's is JSON."""
        path = _PID_FILES[self._agent]
        text = self._sandbox.read_text(path)
        if not (found := re.search(r'(?:\A|"pid": *)([1-9]\d*)', text)):
            raise ProbeError(f"{path} names no process", expected="a process ID", observed=text)
        return int(found[1])

    @mutates
    def kill(self, pid: int) -> CommandResult:
        """From inside the sandbox, and only if that process is still the agent."""
        return self._sandbox.run(["sh", "-c", _KILL_IF_NAMED, "sh", str(pid), self._agent])

    def token(self) -> str:
        """The secret that the agent made for its own clients. Conceal it."""
        if self._agent == "hermes":
            found = re.search(r"(?m)^API_SERVER_KEY=(\w+)", self._sandbox.read_text(HERMES_ENV))
            token = found and found[1]
        else:
            path = CONFIG_FILES[self._agent]
            config = Fields.parse(self._sandbox.read_text(path), path)
            token = config.maybe("gateway.auth.token", str)
        if not token:
            raise ProbeError("the agent's gateway has no token", expected="a token")
        return token

    def last_log_lines(self, count: int) -> list[str]:
        result = self._sandbox.observe(["tail", "-n", str(count), "/tmp/gateway.log"]).succeeded()
        return [line.strip() for line in result.stdout.splitlines() if line.strip()]
