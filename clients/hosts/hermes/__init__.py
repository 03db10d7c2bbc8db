"""Hermes. The plugin is its memory provider, whose `prefetch` the host waits only 8 s for."""

import json
import time
from typing import Any

from ...targets import Target
from ..base import PLACEHOLDER_KEY, Host, Json, PluginSettings, Route
from ..install import Install, python_package
from ..plugin import Layout
from ..probe import ABOUT, VERSION, source

# No setting of Hermes changes the cap.
_WITH_BUDGET = """
import sys
import agent.memory_manager as manager
if not hasattr(manager, "_EXTERNAL_PREFETCH_TIMEOUT_S"):
    sys.exit("This Hermes keeps its prefetch cap elsewhere. Unset hosts.hermes.prefetch_budget.")
manager._EXTERNAL_PREFETCH_TIMEOUT_S = float(sys.argv.pop(1))
sys.argv[0] = "hermes"
from hermes_cli.main import main
sys.exit(main())
"""


class Hermes(Host):
    name = "hermes"
    title = "Hermes"
    program = "hermes"
    install_command = "pip install hermes-agent==0.19.0"
    layout = Layout("plugin-hermes", "plugin.yaml", "__init__.py", has_python_engine=True)
    is_python = True

    @classmethod
    def _inspect(cls, target: Target, command: str, python: str) -> Install:
        if install := python_package(target, command, python, "hermes-agent"):
            return install
        version = cls._stated_version(target, command, r"Hermes Agent v(\S+)")
        return Install(command, version, facts={"host_install": "unknown"})

    @property
    def settings_file(self) -> str:
        return f"{self._state}/{self.options.plugin_id}.json"

    @property
    def facts(self) -> dict[str, object]:
        budget = self.options.prefetch_budget
        return {
            "hermes_prefetch_budget": f"{budget:g} s" if budget else "host default",
            "hermes_rewrite": self.options.rewrite,
        }

    @property
    def _state(self) -> str:
        return f"{self.home}/.hermes"

    def _probe(self, options: Json) -> dict[str, str]:
        manifest = {"name": options["id"], "version": VERSION, "description": ABOUT}
        lines = "".join(f"{key}: {json.dumps(value)}\n" for key, value in manifest.items())
        return {"plugin.yaml": lines, "__init__.py": source(__name__, "probe.py")}

    def _install_plugin(self) -> None:
        self.plugin.tree.copy_to(self.target, f"{self._state}/plugins/{self.options.plugin_id}")
        # Only a recent answer keeps it from looking for updates.
        answer = {"ts": time.time(), "behind": 0, "rev": None, "ver": self.install.version}
        self._write_json(f"{self._state}/.update_check", answer)

    def _plugin_config(self, route: Route, settings: PluginSettings) -> Json:
        config = super()._plugin_config(route, settings)
        if self.options.rewrite:
            config |= {"rewrite": True, "model": route.model, "model_base_url": route.base_url}
            config |= {"model_api_key": PLACEHOLDER_KEY}
        if budget := self.options.prefetch_budget:
            config |= {"timeout_s": budget, "rewrite_timeout_s": budget}
        return config

    def _write_config(self, route: Route, settings: PluginSettings, config: Json) -> None:
        model = {"provider": "custom", "default": route.model, "base_url": route.base_url}
        document = {
            "model": {**model, "api_key": PLACEHOLDER_KEY, "context_length": 128000},
            "memory": {"provider": self.options.plugin_id},
            "security": {"tirith_enabled": False, "allow_lazy_installs": False},
            "model_catalog": {"enabled": False},
            "auxiliary": {"title_generation": {"enabled": False}},
        }
        self._write_json(f"{self._state}/config.yaml", document)
        self._write_json(self.settings_file, config)

    def _config_in(self, document: Any) -> object:
        return document

    def _environment(self) -> dict[str, str]:
        return {**super()._environment(), "HERMES_HOME": self._state}

    @property
    def _log_folders(self) -> list[str]:
        return [f"{self._state}/logs"]

    @property
    def _launcher(self) -> list[str]:
        if budget := self.options.prefetch_budget:
            return [self.install.python, "-c", _WITH_BUDGET, str(budget)]
        return super()._launcher

    def _arguments(self, prompt: str, conversation: str) -> list[str]:
        # Not -z, which turns the logs off and approves every shell command.
        return ["chat", "-Q", "-q", prompt]
