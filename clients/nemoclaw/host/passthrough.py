"""The commands that carry an operator's words into the sandbox."""

import re
from collections.abc import Sequence

from ...openclaw import parse_answer
from ...targets import CommandResult, Target, mutates
from ..instance import Instance


class PassthroughClient:
    def __init__(self, target: Target, instance: Instance) -> None:
        self.target = target
        self._sandbox = instance.sandbox
        self._gateway = instance.gateway

    @mutates  # it repairs the permissions of the agent's config
    def exec(
        self, argv: Sequence[str], *options: str, stdin: str = "", name: str = ""
    ) -> CommandResult:
        """`name` is given in place of the sandbox's."""
        piped = ["--stdin"] if stdin else []
        command = ["nemoclaw", name or self._sandbox, "exec", *options, *piped, "--", *argv]
        return self.target.run(command, stdin=stdin, timeout=180)

    @mutates
    def ssh(self, script: str, stdin: str, config_file: str) -> CommandResult:
        """As a chat bridge goes in: with OpenShell's SSH settings, which are saved in that file."""
        argv = ["openshell", "sandbox", "ssh-config", self._sandbox, "-g", self._gateway]
        config = self.target.run(argv, timeout=30).succeeded()
        if not (host := re.search(r"(?m)^Host (\w\S*)$", config.stdout)):
            raise config.unreadable("a Host line")
        self.target.write_file(config_file, config.stdout.encode())
        argv = ["ssh", "-F", config_file, "-T", "-o", "BatchMode=yes", host[1], script]
        return self.target.run(argv, stdin=stdin)

    @mutates
    def answer(self, text: str, session: str) -> str:
        """OpenClaw's answer to a message. Hermes has no such command."""
        options = ["--agent", "main", "--json", "--session-id", session, "-m", text]
        result = self.target.run(["nemoclaw", self._sandbox, "agent", *options], timeout=300)
        return parse_answer(result.succeeded().stdout)
