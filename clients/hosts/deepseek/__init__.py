"""DeepSeek Harness, whose headless profile is changed by a patch file."""

from typing import Any

from ..base import PLACEHOLDER_KEY, Json, Route, Setup
from ..plugin import Layout
from ..plugin_host import PluginHost
from ..probe import javascript_package, read_source

_KEY_VARIABLE = "E2E_KEY"
_LAYOUT = Layout(
    "engine-typescript",
    "package.json",
    "lib/index.js",
    sign=r"\Aengine-typescript\n|@deepseek-ai/|cordis|\bexport\b[^;\n]*\b(apply|default)\b",
    how_to_build="Copy it into the `packages` of a DeepSeek Harness checkout, build it there with "
    "pnpm, and name that copy.",
)


class DeepSeek(PluginHost):
    """The driver for DeepSeek Harness."""

    name = "deepseek"
    title = "DeepSeek Harness"
    program = "dsh"
    install_command = "pip install deepseek-harness-sdk==0.2.1rc2"
    layout = _LAYOUT
    file_reader = ("read", "file_path")
    shows_plugin_logs = False
    python_package = "deepseek-harness-runtime-bin"
    # The bare number tells it from the distributed shell, which is also called dsh.
    version_pattern = r"\A\s*(\d+\.\d+\S*)\s*\Z"
    settings_path = "{root}/patch.json"
    # Only from there can a plugin import the host's packages.
    plugin_path = "{home}/.dsh/profiles/plugins/{id}"
    skills_path = "{home}/.dsh/skills"
    variables = (
        ("DSH_HOME", "{home}/.dsh"),
        ("DSH_TELEMETRY_DISABLED", "1"),
        (_KEY_VARIABLE, PLACEHOLDER_KEY),
    )

    def _probe_files(self, options: Json) -> dict[str, str]:
        return javascript_package(options, "lib", read_source(__name__, "probe.mjs"))

    def settings_files(self, setup: Setup) -> dict[str, object]:
        route, disabled = setup.route, ["session-title-llm", "session-telemetry-otel"]
        # Its own DeepSeek route speaks another protocol.
        provider = {
            "apiKeyEnv": _KEY_VARIABLE,
            "api": "openai-completions",
            "baseURL": route.base_url,
            "models": [{"id": route.model, "contextWindow": 128000, "maxTokens": 8192}],
        }
        added: list[Json] = []
        if server := setup.server:
            transport = "streamable-http" if server.url else "stdio"
            config = {"serverName": server.name, "transport": transport, **server.entry()}
            added.append({"id": "mcp", "name": "@deepseek-ai/dsh-mcp-client", "config": config})
        if setup.plugin is not None:
            disabled.append("tool-skill")  # the host's own, which must not serve the corpus
            module = f"{self.path(self.plugin_path)}/{self.plugin.entry}"
            added.append({"id": self.options.plugin_id, "name": module, "config": setup.plugin})
        patch = [
            *({"id": row, "disabled": True} for row in disabled),
            {"id": "llm-pi-ai", "config": {"providers": {"local": provider}}},
            {"id": "agent-default-model", "config": {"provider": "local", "model": route.model}},
            {"insert": added},
        ]
        return {self.settings_path: patch}

    def _model_config(self, route: Route) -> Json:
        return {"provider": "local", "model": route.model}

    def _config_in(self, document: Any) -> object:
        return document[-1]["insert"][0]["config"]

    def arguments(self, prompt: str, route: Route) -> list[str]:
        return ["--profile", "headless", "--patch", self.path(self.settings_path), prompt]
