"""The base class of the host drivers, and the values that they take and return."""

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
from ..wire.recorder import Json
from .install import Install, Unusable, find_python_package, run_in_empty_home, user_packages
from .plugin import PLUGINS_FOLDER, PYTHON_ENGINE, Layout, Plugin, find_plugin
from .probe import ProbePlugin, python_engine

PLACEHOLDER_KEY = "EMPTY"
"""The API key that hosts send. The proxy adds the real one."""


@dataclass(frozen=True)
class Route:
    """Where a host sends its model requests."""

    base_url: str
    model: str


@dataclass(frozen=True, kw_only=True)
class PluginSettings:
    """The plugin's settings that vary by case. A `mode` of None leaves that key out."""

    mode: str | None
    hub_endpoint: str = ""
    hub_key: str = field(default="", repr=False)

    def document(self, *, camel_case: bool) -> Json:
        """Add the fixed settings. An endpoint that is left out defaults to a public service."""
        config: Json = {
            **({"mode": self.mode} if self.mode else {}),
            "hub_endpoint": self.hub_endpoint,
            **({"hub_api_key": self.hub_key} if self.hub_key else {}),
            "clawhub_endpoint": "",
            "skillhub_cn_endpoint": "",
            "top_k": 1,
            "max_select": 1,
            "rewrite": False,
            "gate": False,
        }
        camel = {re.sub(r"_(.)", lambda m: m[1].upper(), key): v for key, v in config.items()}
        return camel if camel_case else config


@dataclass(frozen=True, kw_only=True)
class HostOptions:
    """The user's settings for a driver. A key that is renamed to "" is left out."""

    plugin_id: str
    renamed_keys: Mapping[str, str]
    prefetch_budget: float | None = None
    rewrite: bool = False


@dataclass(frozen=True)
class TurnOutput:
    """What a turn printed. `logs` holds stderr and the new part of each log file."""

    result: CommandResult
    reply: str
    logs: str


class Host(ABC):
    """Drives one agent host, in a private profile under `root`.

    Call `find`, construct the driver, and call `make_profile` once. Then `configure` and `run_turn`
    as often as needed. Paths and `variables` may hold `{root}`, `{home}` and the plugin's `{id}`.
    """

    name: ClassVar[str]
    title: ClassVar[str]
    program: ClassVar[str]
    install_command: ClassVar[str]
    python_package: ClassVar[str] = ""
    version_pattern: ClassVar[str]
    """Finds the version in the output of `--version`."""
    layout: ClassVar[Layout]
    settings_path: ClassVar[str]
    plugin_path: ClassVar[str] = ""
    """Where the plugin is copied to, unless the host loads it in place."""
    skills_path: ClassVar[str] = "{root}/library"
    """Outside the workspace, so that only retrieval can lead the agent there."""
    log_path: ClassVar[str] = ""
    variables: ClassVar[tuple[tuple[str, str], ...]] = ()
    file_reader: ClassVar[tuple[str, str]] = ("read_file", "path")
    """The agent's tool that reads a file, and its argument. A real model may always call it."""
    mode_variable: ClassVar[str] = ""
    """A variable that sets the plugin's mode, and that the host's schema does not check."""
    shows_plugin_logs: ClassVar[bool] = True

    plugin: Plugin

    def __init__(self, target: Target, install: Install, root: str, options: HostOptions) -> None:
        self.target = target
        self.install = install
        self.options = options
        self.root = root
        self.home = f"{root}/home"
        self.workspace = f"{root}/workspace"
        self.settings_file = self._expand(self.settings_path)
        self.plugin_folder = self._expand(self.plugin_path)
        self.skills_folder = self._expand(self.skills_path)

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

    @provisions
    def make_probe(self, probe: ProbePlugin) -> Plugin:
        """Write our probe plugin as a SkillCorpus checkout, so that it loads as any plugin does."""
        options = probe.options(self.name, self.options.plugin_id, self.settings_file)
        folders = {self.layout.folder: self._probe_files(options)}
        if self.layout.is_python:
            folders[PYTHON_ENGINE] = python_engine(options)
        for folder, files in folders.items():
            for name, text in files.items():
                path = f"{self.root}/probe/{PLUGINS_FOLDER}/{folder}/{name}"
                self.target.write_file(path, text.encode(), mode=0o644)
        return find_plugin(self.target, f"{self.root}/probe", self.layout)

    @provisions
    def make_profile(self, plugin: Plugin) -> None:
        """Create the profile's folders, and install the plugin."""
        self.plugin = plugin
        self.target.run(["mkdir", "-p", self.home, self.workspace, f"{self.root}/tmp"]).succeeded()
        if plugin.engine:
            plugin.engine.copy_to(self.target, f"{self.root}/engine")
        self._install_plugin()

    @mutates
    def configure(self, route: Route, settings: PluginSettings) -> Json:
        """Write the host's whole configuration, and return the plugin's part of it."""
        names, usual = self.options.renamed_keys, self._plugin_config(route, settings)
        config = {name: value for key, value in usual.items() if (name := names.get(key, key))}
        self._write_json(self.settings_file, self._settings_document(route, config))
        return config

    def stored_config(self) -> object:
        """Read the plugin's settings back from the profile. None means that they are lost."""
        try:
            return self._config_in(json.loads(self.target.read_text(self.settings_file) or ""))
        except (ValueError, LookupError, TypeError):
            return None

    @mutates
    def run_turn(self, prompt: str, timeout: float, env: Mapping[str, str]) -> TurnOutput:
        """Run one turn of a new conversation, in a new process."""
        before = self._read_logs()
        argv = [*self._launcher(), *self._arguments(prompt, str(uuid4()))]
        env = {**self._environment(), **env}
        result = self.target.run(argv, env=env, cwd=self.workspace, timeout=timeout)
        new = [text.removeprefix(before.get(path, "")) for path, text in self._read_logs().items()]
        return TurnOutput(result, self._reply(result), "\n".join([result.stderr, *new]).strip())

    @property
    def facts(self) -> dict[str, object]:
        """How this driver runs the host, for the result's `build`."""
        words = [word.replace(self.root, "PROFILE") for word in self._arguments("PROMPT", "ID")]
        return {"host_command": shlex.join([self.program, *words])}

    def _plugin_config(self, route: Route, settings: PluginSettings) -> Json:
        if self.layout.is_python:
            return {**settings.document(camel_case=False), "skills_dir": self.skills_folder}
        return {**settings.document(camel_case=True), "skillsDirs": [self.skills_folder]}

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
            **({"PYTHONPATH": f"{self.root}/engine"} if self.plugin.engine else {}),
            **{name: self._expand(value) for name, value in self.variables},
        }

    def _expand(self, template: str) -> str:
        return template.format(root=self.root, home=self.home, id=self.options.plugin_id)

    def _write_json(self, path: str, document: object) -> None:
        self.target.write_file(path, json.dumps(document, indent=1).encode())

    def _read_logs(self) -> dict[str, str]:
        paths = self.target.files_under(self._expand(self.log_path)) if self.log_path else []
        return {path: self.target.read_text(path) or "" for path in paths}

    def _install_plugin(self) -> None:
        if self.plugin_folder:
            self.plugin.archive.copy_to(self.target, self.plugin_folder)

    def _launcher(self) -> list[str]:
        return [self.install.command]

    def _reply(self, result: CommandResult) -> str:
        return result.stdout

    def _settings_document(self, route: Route, config: Json) -> object:
        """The settings file's content, in which `_config_in` finds the plugin's `config`."""
        return config

    def _config_in(self, document: Any) -> object:
        return document

    @abstractmethod
    def _probe_files(self, options: Json) -> dict[str, str]: ...

    @abstractmethod
    def _arguments(self, prompt: str, conversation: str) -> list[str]: ...
