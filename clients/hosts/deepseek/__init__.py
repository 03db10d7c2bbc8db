"""DeepSeek Harness, whose headless profile is changed by a patch file."""

from typing import Any

from ...targets import Target
from ..base import PLACEHOLDER_KEY, Host, Json, PluginSettings, Route
from ..install import Install, python_package
from ..plugin import Layout
from ..probe import in_javascript, source

_KEY_VARIABLE = "E2E_KEY"
# The first is the host's own skill tool, which must not be what serves the corpus.
_SWITCHED_OFF = ("tool-skill", "session-title-llm", "session-telemetry-otel")


class DeepSeek(Host):
    name = "deepseek"
    title = "DeepSeek Harness"
    program = "dsh"
    install_command = "pip install deepseek-harness-sdk==0.2.1rc2"
    layout = Layout("engine-typescript", "package.json", "lib/index.js")
    file_reader = ("read", "file_path")
    shows_plugin_logs = False

    @classmethod
    def _inspect(cls, target: Target, command: str, python: str) -> Install:
        if install := python_package(target, command, python, "deepseek-harness-runtime-bin"):
            return install
        # The bare number tells it from the distributed shell, which is also called dsh.
        version = cls._stated_version(target, command, r"\A\s*(\d+\.\d+\S*)\s*\Z")
        return Install(command, version, facts={"host_install": "unknown"})

    @property
    def settings_file(self) -> str:
        return f"{self.root}/patch.json"

    @property
    def _state(self) -> str:
        return f"{self.home}/.dsh"

    @property
    def _plugin_folder(self) -> str:
        """Only from there do a plugin's imports of the host's packages resolve."""
        return f"{self._state}/profiles/plugins/{self.options.plugin_id}"

    def _probe(self, options: Json) -> dict[str, str]:
        return in_javascript(options, "lib", source(__name__, "probe.mjs"))

    def _install_plugin(self) -> None:
        self.plugin.tree.copy_to(self.target, self._plugin_folder)

    def _write_config(self, route: Route, settings: PluginSettings, config: Json) -> None:
        # Its own DeepSeek route speaks another protocol.
        provider = {
            "apiKeyEnv": _KEY_VARIABLE,
            "api": "openai-completions",
            "baseURL": route.base_url,
            "models": [{"id": route.model, "contextWindow": 128000, "maxTokens": 8192}],
        }
        module = f"{self._plugin_folder}/{self.plugin.entry}"
        rows = [
            *({"id": row, "disabled": True} for row in _SWITCHED_OFF),
            {"id": "llm-pi-ai", "config": {"providers": {"local": provider}}},
            {"id": "agent-default-model", "config": {"provider": "local", "model": route.model}},
            {"insert": [{"id": self.options.plugin_id, "name": module, "config": config}]},
        ]
        self._write_json(self.settings_file, rows)

    def _config_in(self, document: Any) -> object:
        return document[-1]["insert"][0]["config"]

    def _environment(self) -> dict[str, str]:
        own = {"DSH_HOME": self._state, "DSH_TELEMETRY_DISABLED": "1"}
        return {**super()._environment(), **own, _KEY_VARIABLE: PLACEHOLDER_KEY}

    def _arguments(self, prompt: str, conversation: str) -> list[str]:
        return ["--profile", "headless", "--patch", self.settings_file, prompt]
