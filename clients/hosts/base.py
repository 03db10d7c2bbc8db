"""What every driver does: make a profile, put the plugin and the corpus there, and run a turn."""

import json
import re
import shlex
from abc import ABC, abstractmethod
from collections.abc import Mapping
from copy import copy
from dataclasses import dataclass, field
from typing import Any, ClassVar, Self
from uuid import uuid4

from ..targets import CommandResult, Target, mutates, provisions
from .install import Install, Unusable, ask_apart, user_packages
from .plugin import FAMILY_FOLDER, PYTHON_ENGINE, Layout, Plugin, find_plugin
from .probe import Probe, python_engine

Json = dict[str, Any]

PLACEHOLDER_KEY = "EMPTY"
"""What hosts send. The proxy adds the real key."""


@dataclass(frozen=True)
class Route:
    base_url: str
    model: str


@dataclass(frozen=True, kw_only=True)
class PluginSettings:
    mode: str | None
    """None leaves the key out."""
    hub_endpoint: str = ""
    hub_key: str = field(default="", repr=False)


@dataclass(frozen=True, kw_only=True)
class Options:
    plugin_id: str
    renamed_keys: Mapping[str, str]
    """For a plugin with other settings. An empty name leaves the key out."""
    prefetch_budget: float | None = None
    rewrite: bool = False


@dataclass(frozen=True)
class Output:
    result: CommandResult
    reply: str
    logs: str
    """Stderr, and what this turn added to the log files."""


class Host(ABC):
    name: ClassVar[str]
    title: ClassVar[str]
    program: ClassVar[str]
    install_command: ClassVar[str]
    layout: ClassVar[Layout]
    is_python: ClassVar[bool] = False
    file_reader: ClassVar[tuple[str, str]] = ("read_file", "path")
    """The agent's tool that reads a file, and its argument. A real model may always call it."""
    mode_variable: ClassVar[str] = ""
    """Sets the plugin's mode behind the back of the host's schema."""
    shows_plugin_logs: ClassVar[bool] = True

    plugin: Plugin
    """Known once the profile is made."""

    def __init__(self, target: Target, install: Install, root: str, options: Options) -> None:
        self.target = target
        self.install = install
        self.options = options
        self.root = root
        self.home = f"{root}/home"
        self.workspace = f"{root}/workspace"

    @classmethod
    def find(cls, target: Target, command: str, python: str = "") -> Install:
        if (path := target.which(command)) is None:
            raise cls.unusable("no-host", f"{cls.title} is not installed: there is no `{command}`.")
        return cls._inspect(target, path, python)

    @classmethod
    def unusable(cls, code: str, reason: str) -> Unusable:
        remedy = (
            f"Install it: {cls.install_command}. Or name it: --set hosts.{cls.name}.command=PATH."
        )
        return Unusable(code, reason, remedy)

    @classmethod
    @abstractmethod
    def _inspect(cls, target: Target, command: str, python: str) -> Install: ...

    @classmethod
    def _stated_version(cls, target: Target, command: str, pattern: str) -> str:
        result = ask_apart(target, f"{command} --version", command, "--version")
        if result.exit_code == 0 and (found := re.search(pattern, result.stdout)):
            return found[1]
        said = " ".join(result.summary(3).splitlines())
        raise cls.unusable("wrong-host", f"`{command}` is no working {cls.title} ({said}).")

    def through(self, target: Target) -> Self:
        """The same profile, for a caller with its own access to the machine."""
        other = copy(self)
        other.target = target
        return other

    @property
    def skills_folder(self) -> str:
        """Outside the workspace, so that only retrieval can lead the agent there."""
        return f"{self.root}/library"

    @property
    @abstractmethod
    def settings_file(self) -> str:
        """The file that holds the plugin's settings."""

    def probe_files(self, probe: Probe) -> dict[str, str]:
        """Laid out as a SkillCorpus checkout, so that it takes the same way in as any plugin."""
        options = probe.options(self.name, self.options.plugin_id, self.settings_file)
        folders = {self.layout.folder: self._probe(options)}
        if self.layout.has_python_engine:
            folders[PYTHON_ENGINE] = python_engine(options)
        return {
            f"{FAMILY_FOLDER}/{folder}/{name}": text
            for folder, files in folders.items()
            for name, text in files.items()
        }

    @provisions
    def make_probe(self, probe: Probe) -> Plugin:
        root = f"{self.root}/probe"
        for name, text in self.probe_files(probe).items():
            self.target.write_file(f"{root}/{name}", text.encode(), mode=0o644)
        return find_plugin(self.target, root, self.layout)

    @provisions
    def make_profile(self, plugin: Plugin) -> None:
        self.plugin = plugin
        folders = (self.home, self.workspace, f"{self.root}/tmp")
        self.target.run(["mkdir", "-p", *folders]).succeeded()
        if self.plugin.engine:
            self.plugin.engine.copy_to(self.target, self._engine_folder)
        self._install_plugin()

    @mutates
    def configure(self, route: Route, settings: PluginSettings) -> Json:
        """Write the host's whole configuration, and return the plugin's part of it."""
        names = self.options.renamed_keys
        usual = self._plugin_config(route, settings)
        config = {
            names.get(key, key): value for key, value in usual.items() if names.get(key) != ""
        }
        self._write_config(route, settings, config)
        return config

    def stored_config(self) -> object:
        """The plugin's settings as the profile holds them now. None if it has lost them."""
        try:
            return self._config_in(json.loads(self.target.read_text(self.settings_file) or ""))
        except (ValueError, LookupError, TypeError):
            return None

    @mutates
    def ask(self, prompt: str, timeout: float, env: Mapping[str, str] | None = None) -> Output:
        """One turn of a new conversation, in a new process."""
        before = self._read_logs()
        result = self.target.run(
            [*self._launcher, *self._arguments(prompt, str(uuid4()))],
            env={**self._environment(), **(env or {})},
            cwd=self.workspace,
            timeout=timeout,
        )
        added = [
            text.removeprefix(before.get(path, "")) for path, text in self._read_logs().items()
        ]
        return Output(result, self._reply(result), "\n".join([result.stderr, *added]).strip())

    @property
    def command_line(self) -> str:
        """For a report."""
        words = [word.replace(self.root, "PROFILE") for word in self._arguments("PROMPT", "ID")]
        return shlex.join([self.program, *words])

    @property
    def facts(self) -> dict[str, object]:
        """The choices of this driver on which the meaning of a pass depends."""
        return {}

    def _plugin_config(self, route: Route, settings: PluginSettings) -> Json:
        config: Json = {
            **({} if settings.mode is None else {"mode": settings.mode}),
            # Left out, each of these would default to a public service.
            "hub_endpoint": settings.hub_endpoint,
            "clawhub_endpoint": "",
            "skillhub_cn_endpoint": "",
            **({"hub_api_key": settings.hub_key} if settings.hub_key else {}),
            "top_k": 1,
            "max_select": 1,
            "rewrite": False,
            "gate": False,
        }
        if self.is_python:
            return {**config, "skills_dir": self.skills_folder}
        camel = {re.sub(r"_(.)", lambda m: m[1].upper(), key): v for key, v in config.items()}
        return {**camel, "skillsDirs": [self.skills_folder]}

    def _environment(self) -> dict[str, str]:
        usual = self.target.environment
        direct = ",".join(filter(None, ("127.0.0.1", usual.get("no_proxy", usual.get("NO_PROXY")))))
        return {
            "HOME": self.home,
            "TMPDIR": f"{self.root}/tmp",
            "SKILLSEARCH_HOME": f"{self.root}/shared-skills",
            "NO_PROXY": direct,
            "no_proxy": direct,
            **(user_packages(self.target) if self.install.python else {}),
            **({"PYTHONPATH": self._engine_folder} if self.plugin.engine else {}),
        }

    @property
    def _engine_folder(self) -> str:
        return f"{self.root}/engine"

    def _write_json(self, path: str, document: object) -> None:
        self.target.write_file(path, json.dumps(document, indent=1).encode())

    def _read_logs(self) -> dict[str, str]:
        paths = [path for folder in self._log_folders for path in self.target.files_under(folder)]
        return {path: self.target.read_text(path) or "" for path in paths}

    @property
    def _log_folders(self) -> list[str]:
        return []

    @property
    def _launcher(self) -> list[str]:
        return [self.install.command]

    def _reply(self, result: CommandResult) -> str:
        return result.stdout

    @abstractmethod
    def _probe(self, options: Json) -> dict[str, str]:
        """The files of our probe plugin for this host."""

    @abstractmethod
    def _install_plugin(self) -> None: ...

    @abstractmethod
    def _write_config(self, route: Route, settings: PluginSettings, config: Json) -> None: ...

    @abstractmethod
    def _config_in(self, document: Any) -> object: ...

    @abstractmethod
    def _arguments(self, prompt: str, conversation: str) -> list[str]: ...
