"""The base class of the host drivers, and the values that they take and return."""

import json
import re
import shlex
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from copy import copy
from dataclasses import dataclass, field
from typing import ClassVar, Self

from ..targets import CommandResult, Target, mutates, provisions
from ..wire.recorder import Json
from .install import (
    Install,
    Unusable,
    find_npm_package,
    find_python_package,
    run_in_empty_home,
    user_packages,
)

PLACEHOLDER_KEY = "EMPTY"
"""The API key that hosts send. The proxy adds the real one."""


@dataclass(frozen=True)
class Route:
    """Where a host sends its model requests. `base_url` ends in `/v1`."""

    base_url: str
    model: str

    @property
    def root_url(self) -> str:
        """The URL without `/v1`, as Anthropic's and Google's clients take it."""
        return self.base_url.removesuffix("/v1")


@dataclass(frozen=True, kw_only=True)
class McpServer:
    """An MCP server as a host is told of it: a `command` with `env`, or a `url` with `headers`."""

    name: str
    timeout: float
    """Seconds that it may take to start."""
    command: Sequence[str] = ()
    env: Mapping[str, str] = field(default_factory=dict[str, str], repr=False)
    url: str = ""
    headers: Mapping[str, str] = field(default_factory=dict[str, str], repr=False)

    def entry(self, url: str = "url", headers: str = "headers") -> Json:
        """Write the settings that most hosts take, with this host's keys for an HTTP server."""
        if self.url:
            return {url: self.url, headers: dict(self.headers)}
        return {"command": self.command[0], "args": list(self.command[1:]), "env": dict(self.env)}


@dataclass(frozen=True, kw_only=True)
class Setup:
    """What a host is configured with for a turn."""

    route: Route
    server: McpServer | None = None
    skills: bool = False
    """Whether skills are under test."""
    plugin: Json | None = None
    """The plugin's own settings, if a plugin is under test."""
    stock: bool = False
    """Leave out the host's `mcp_adjustments` and `skill_adjustments`."""


@dataclass(frozen=True)
class TurnOutput:
    """What a turn printed. `logs` holds stderr and the new part of each log file."""

    result: CommandResult
    reply: str
    logs: str


class Host(ABC):
    """Drives one agent host, in a private profile under `root`.

    A driver gives its class variables, `settings_files` and `arguments`. Paths may hold `{root}`
    and `{home}`. The values of `variables` may also hold `{base_url}` and `{root_url}`.
    """

    name: ClassVar[str]
    """The first part of its scenarios' IDs."""
    title: ClassVar[str]
    """Its name in reports."""
    program: ClassVar[str]
    """The command that starts it."""
    install_command: ClassVar[str]
    """The command that a BLOCKED result suggests if the host is missing."""
    version_pattern: ClassVar[str] = r"(\d+\.\d+\S*)"
    """Finds the version in the output of `--version`."""
    python_package: ClassVar[str] = ""
    npm_package: ClassVar[str] = ""
    variables: ClassVar[tuple[tuple[str, str], ...]] = ()
    """The host's environment variables, as pairs of a name and a value."""
    log_path: ClassVar[str] = ""
    """The folder of its logs."""

    has_mcp: ClassVar[bool] = True
    """If this is false, the host has no MCP cases."""
    mcp_adjustments: ClassVar[str] = ""
    """The settings that the driver adds so that a server works, in words for its users."""
    mcp_wait: ClassVar[float] = 0
    """The seconds that it waits for a server by default, if those settings are only for that."""
    mcp_approval: ClassVar[str] = ""
    """The setting without which the host refuses a tool that is not marked read-only."""
    skills_path: ClassVar[str] = ""
    """Where its users put skills. Without it, the host has no skill cases."""
    skill_adjustments: ClassVar[str] = ""
    """The settings that the driver adds so that skills work, in words for its users."""
    skill_remedy: ClassVar[str] = ""
    """What to try if the host can load no skill at all."""

    def __init__(self, target: Target, install: Install, root: str) -> None:
        self.target = target
        self.install = install
        self.root = root
        self.home = f"{root}/home"
        self.workspace = f"{root}/workspace"

    @abstractmethod
    def settings_files(self, setup: Setup) -> Mapping[str, object]:
        """Return the host's whole configuration: a text or a JSON value for each path."""

    @abstractmethod
    def arguments(self, prompt: str, route: Route) -> list[str]:
        """Return the arguments with which the host runs one turn of a new conversation."""

    def load_skill(self, name: str, file: str) -> tuple[str, Json]:
        """Return the tool and the arguments with which a model gets a skill's body."""
        return "skill", {"name": name}

    def reply(self, result: CommandResult) -> str:
        """Return the model's reply as the host printed it."""
        return result.stdout

    @classmethod
    def find(cls, target: Target, command: str, python: str = "") -> Install:
        """Identify the host that `command` runs, or raise `Unusable`."""
        if (path := target.which(command)) is None:
            raise cls._unusable("no-host", f"{cls.title}'s program `{command}` was not found.")
        return cls._inspect(target, path, python)

    @classmethod
    def _inspect(cls, target: Target, command: str, python: str) -> Install:
        package = cls.python_package
        if package and (install := find_python_package(target, command, python, package)):
            return install
        if cls.npm_package and (install := find_npm_package(target, command, cls.npm_package)):
            return install
        result = run_in_empty_home(target, f"{command} --version", command, "--version")
        if result.exit_code == 0 and (found := re.search(cls.version_pattern, result.stdout)):
            return Install(command, found[1], facts={"host_install": "unknown"})
        output = " ".join(result.summary(3).splitlines())
        raise cls._unusable("wrong-host", f"`{command}` is not a working {cls.title} ({output}).")

    @classmethod
    def _unusable(cls, code: str, reason: str) -> Unusable:
        setting = f"--set hosts.{cls.name}.command=PATH"
        return Unusable(code, reason, f"Run `{cls.install_command}`, or use {setting}.")

    def with_target(self, target: Target) -> Self:
        """Copy the driver for another step, which has its own access to the machine."""
        other = copy(self)
        other.target = target
        return other

    def path(self, template: str) -> str:
        """Fill in a path's `{root}` and `{home}`."""
        return template.format(root=self.root, home=self.home)

    @provisions
    def make_profile(self) -> None:
        """Create the profile's folders."""
        self.target.run(["mkdir", "-p", self.home, self.workspace, f"{self.root}/tmp"]).succeeded()
        # Hosts look for settings and skills in the folders above, as far as a repository's root.
        self.target.run(["git", "init", "--quiet", "--template=", self.workspace])

    @mutates
    def configure(self, setup: Setup) -> None:
        """Write the host's configuration."""
        for path, content in self.settings_files(setup).items():
            text = content if isinstance(content, str) else json.dumps(content, indent=1)
            self.target.write_file(self.path(path), text.encode())

    @mutates
    def run_turn(
        self, prompt: str, route: Route, timeout: float, env: Mapping[str, str]
    ) -> TurnOutput:
        """Run one turn of a new conversation, in a new process."""
        before = self._read_logs()
        argv = [*self._launcher(), *self.arguments(prompt, route)]
        env = {**self.environment(route), **env}
        result = self.target.run(argv, env=env, cwd=self.workspace, timeout=timeout)
        new = [text.removeprefix(before.get(path, "")) for path, text in self._read_logs().items()]
        return TurnOutput(result, self.reply(result), "\n".join([result.stderr, *new]).strip())

    def environment(self, route: Route) -> dict[str, str]:
        """Return the variables that keep the host inside its profile."""
        usual = self.target.environment
        direct = ",".join(filter(None, ("127.0.0.1", usual.get("no_proxy", usual.get("NO_PROXY")))))
        words = {"base_url": route.base_url, "root_url": route.root_url}
        words |= {"root": self.root, "home": self.home}
        return {
            "HOME": self.home,
            "TMPDIR": f"{self.root}/tmp",
            "NO_PROXY": direct,
            "no_proxy": direct,
            **(user_packages(self.target) if self.install.python else {}),
            **{name: value.format(**words) for name, value in self.variables},
        }

    @property
    def facts(self) -> dict[str, object]:
        """How this driver runs the host, for the result's `build`."""
        line = shlex.join([self.program, *self.arguments("PROMPT", Route("URL", "MODEL"))])
        line = re.sub(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}", "ID", line)
        return {"host_command": line.replace(self.root, "PROFILE")}

    def _read_logs(self) -> dict[str, str]:
        paths = self.target.files_under(self.path(self.log_path)) if self.log_path else []
        return {path: self.target.read_text(path) or "" for path in paths}

    def _launcher(self) -> list[str]:
        return [self.install.command]
