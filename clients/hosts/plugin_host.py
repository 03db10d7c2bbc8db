"""The base class of the drivers whose hosts also take a retrieval plugin."""

import json
import re
from abc import abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, ClassVar

from ..targets import Target, provisions
from ..wire.recorder import Json
from .base import PLACEHOLDER_KEY, Host, Route
from .install import Install
from .plugin import PLUGINS_FOLDER, Archive, Layout, Plugin, find_plugin
from .probe import ProbePlugin


@dataclass(frozen=True, kw_only=True)
class PluginSettings:
    """The plugin's settings that vary by case. A `mode` of None leaves that key out."""

    mode: str | None
    hub_endpoint: str = ""
    hub_key: str = field(default="", repr=False)

    def document(self, *, camel_case: bool, **changes: object) -> Json:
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
            **changes,
        }
        camel = {re.sub(r"_(.)", lambda m: m[1].upper(), key): v for key, v in config.items()}
        return camel if camel_case else config


@dataclass(frozen=True, kw_only=True)
class PluginOptions:
    """The user's settings for a plugin. A key that is renamed to "" is left out."""

    plugin_id: str = ""
    renamed_keys: Mapping[str, str] = field(default_factory=dict[str, str])
    prefetch_budget: float | None = None
    rewrite: bool = False
    gate: bool = False
    may_inject: bool = True
    """Whether the plugin is granted the host's channel for `auto`."""


class PluginHost(Host):
    """A host on which the cases P1 to P6 run. Call `install_plugin` before `configure`."""

    layout: ClassVar[Layout]
    settings_path: ClassVar[str]
    """The file that holds the plugin's settings. It may hold the plugin's `{id}`."""
    plugin_path: ClassVar[str] = ""
    """Where its users copy the plugin, if they do."""
    corpus_path: ClassVar[str] = "{root}/library"
    """Outside the workspace, so that only retrieval can lead the agent there."""
    file_reader: ClassVar[tuple[str, str]] = ("read_file", "path")
    """The agent's tool that reads a file, and its argument. A real model may always call it."""
    mode_variable: ClassVar[str] = ""
    """A variable that sets the plugin's mode, and that the host's schema does not check."""
    shows_plugin_logs: ClassVar[bool] = True

    plugin: Plugin

    def __init__(self, target: Target, install: Install, root: str) -> None:
        super().__init__(target, install, root)
        self.options = PluginOptions()
        self._has_packages = False

    def path(self, template: str) -> str:
        return super().path(template.replace("{id}", self.options.plugin_id))

    @provisions
    def make_probe(self, probe: ProbePlugin) -> tuple[Plugin, Archive | None]:
        """Write our probe plugin, and return it with its Python packages."""
        options = probe.options(self.name, self.options.plugin_id, self.path(self.settings_path))
        folder = f"{self.root}/probe/{PLUGINS_FOLDER}/{self.layout.folder}"
        Archive.of(self._probe_files(options)).copy_to(self.target, folder)
        packages = self._probe_packages(options)
        plugin = find_plugin(self.target, f"{self.root}/probe", self.layout)
        return plugin, Archive.of(packages) if packages else None

    @provisions
    def install_plugin(self, plugin: Plugin, packages: Archive | None) -> None:
        """Put the plugin where its users do. `packages` is what pip has installed of it."""
        self.plugin, self._has_packages = plugin, packages is not None
        if packages:
            packages.copy_to(self.target, f"{self.root}/packages")
        if self.plugin_path:
            plugin.archive.copy_to(self.target, self.path(self.plugin_path))

    def plugin_config(self, route: Route, settings: PluginSettings) -> Json:
        """Return the plugin's own settings, under the user's names for them."""
        options, corpus = self.options, self.path(self.corpus_path)
        changes: Json = {"rewrite": options.rewrite, "gate": options.gate}
        changes |= self._model_config(route) if options.rewrite or options.gate else {}
        changes |= {"skills_dir": corpus} if self.layout.is_python else {"skills_dirs": [corpus]}
        if budget := options.prefetch_budget:
            changes |= {"timeout_s": budget, "rewrite_timeout_s": budget}
        usual = settings.document(camel_case=not self.layout.is_python, **changes)
        names = options.renamed_keys
        return {name: value for key, value in usual.items() if (name := names.get(key, key))}

    def stored_config(self) -> object:
        """Read the plugin's settings back from the profile. None means that they are lost."""
        try:
            text = self.target.read_text(self.path(self.settings_path))
            return self._config_in(json.loads(text or ""))
        except (ValueError, LookupError, TypeError):
            return None

    def environment(self, route: Route) -> dict[str, str]:
        return {
            **super().environment(route),
            "SKILLSEARCH_HOME": f"{self.root}/shared-skills",
            **({"PYTHONPATH": f"{self.root}/packages"} if self._has_packages else {}),
        }

    def _model_config(self, route: Route) -> Json:
        """The settings with which the plugin's rewriter and gate reach the model."""
        key = {"model_api_key": PLACEHOLDER_KEY}
        return {"model": route.model, "model_base_url": route.base_url, **key}

    def _config_in(self, document: Any) -> object:
        return document

    def _probe_packages(self, options: Json) -> dict[str, str]:
        """The probe's files as pip would have installed them, which needs no package index."""
        return {}

    @abstractmethod
    def _probe_files(self, options: Json) -> dict[str, str]: ...
