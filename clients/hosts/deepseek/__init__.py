"""DeepSeek Harness, whose headless profile is changed by a patch file."""

from typing import Any

from ..base import PLACEHOLDER_KEY, Host, Json, Route
from ..plugin import Layout
from ..probe import javascript_package, read_source

_KEY_VARIABLE = "E2E_KEY"
# The first is the host's own skill tool, which must not serve the corpus.
_DISABLED = ("tool-skill", "session-title-llm", "session-telemetry-otel")


class DeepSeek(Host):
    """The driver for DeepSeek Harness."""

    name = "deepseek"
    title = "DeepSeek Harness"
    program = "dsh"
    install_command = "pip install deepseek-harness-sdk==0.2.1rc2"
    layout = Layout("engine-typescript", "package.json", "lib/index.js")
    file_reader = ("read", "file_path")
    shows_plugin_logs = False
    python_package = "deepseek-harness-runtime-bin"
    # The bare number tells it from the distributed shell, which is also called dsh.
    version_pattern = r"\A\s*(\d+\.\d+\S*)\s*\Z"
    settings_path = "{root}/patch.json"
    # Only from there can a plugin import the host's packages.
    plugin_path = "{home}/.dsh/profiles/plugins/{id}"
    variables = (
        ("DSH_HOME", "{home}/.dsh"),
        ("DSH_TELEMETRY_DISABLED", "1"),
        (_KEY_VARIABLE, PLACEHOLDER_KEY),
    )

    def _probe_files(self, options: Json) -> dict[str, str]:
        return javascript_package(options, "lib", read_source(__name__, "probe.mjs"))

    def _settings_document(self, route: Route, config: Json) -> list[Json]:
        # Its own DeepSeek route speaks another protocol.
        provider = {
            "apiKeyEnv": _KEY_VARIABLE,
            "api": "openai-completions",
            "baseURL": route.base_url,
            "models": [{"id": route.model, "contextWindow": 128000, "maxTokens": 8192}],
        }
        module = f"{self.plugin_folder}/{self.plugin.entry}"
        return [
            *({"id": row, "disabled": True} for row in _DISABLED),
            {"id": "llm-pi-ai", "config": {"providers": {"local": provider}}},
            {"id": "agent-default-model", "config": {"provider": "local", "model": route.model}},
            {"insert": [{"id": self.options.plugin_id, "name": module, "config": config}]},
        ]

    def _config_in(self, document: Any) -> object:
        return document[-1]["insert"][0]["config"]

    def _arguments(self, prompt: str, conversation: str) -> list[str]:
        return ["--profile", "headless", "--patch", self.settings_file, prompt]
