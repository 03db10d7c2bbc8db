"""OpenClaw. In `auto`, 1.x injects through a hook, and 2.0 through a context engine."""

import json
from typing import Any, ClassVar

from ...openclaw import parse_answer
from ...targets import CommandResult, ProbeError, Target
from ..base import PLACEHOLDER_KEY, Host, Json, Route
from ..install import Install
from ..plugin import Layout
from ..probe import ABOUT, javascript_package, read_source

_FIRST_OF_2 = (2026, 8)
_PROFILE = "e2e"
_HOOK_GRANTS = {"allowConversationAccess": True, "allowPromptInjection": True}


class _OpenClaw(Host):
    program = "openclaw"
    file_reader = ("read", "path")
    mode_variable = "SKILLSEARCH_MODE"
    version_pattern = r"(?m)^OpenClaw (\d{4}\.\d+\S*)"
    # There is no plugin_path, since a plugin may need the node_modules around it.
    settings_path = f"{{home}}/.openclaw-{_PROFILE}/openclaw.json"
    log_path = "{root}/logs"
    variables = (("OPENCLAW_NO_AUTO_UPDATE", "1"),)
    generation: ClassVar[int]

    @classmethod
    def _inspect(cls, target: Target, command: str, python: str) -> Install:
        version = super()._inspect(target, command, python).version
        year, month = version.replace("-", ".").split(".")[:2]
        if (1 if (int(year), int(month)) < _FIRST_OF_2 else 2) != cls.generation:
            raise cls._unusable("wrong-generation", f"OpenClaw {version} is not {cls.title}.")
        is_from_npm = "/node_modules/openclaw/" in target.real_path(command)
        facts = {"host_install": "npm package openclaw" if is_from_npm else "unknown"}
        if (node := target.run(["node", "--version"])).exit_code == 0:
            facts["node"] = node.stdout.strip().removeprefix("v")
        return Install(command, version, facts=facts)

    def _probe_files(self, options: Json) -> dict[str, str]:
        entry, extensions = read_source(__name__, "probe.mjs"), {"extensions": ["./dist/index.js"]}
        files = javascript_package(options, "dist", entry, openclaw=extensions)
        return {**files, self.layout.manifest: json.dumps(self._probe_manifest(options))}

    def _probe_manifest(self, options: Json) -> Json:
        modes = {} if "silent-mode-typo" in options["faults"] else {"enum": ["auto", "on_demand"]}
        return {
            "id": options["id"],
            "description": ABOUT,
            "activation": {"onStartup": True},
            "contracts": {"tools": [options["tool"]["name"]]},
            "configSchema": {"type": "object", "properties": {"mode": {"type": "string", **modes}}},
        }

    def _settings_document(self, route: Route, config: Json) -> Json:
        plugin_id = self.options.plugin_id
        provider = {
            "baseUrl": route.base_url,
            "apiKey": PLACEHOLDER_KEY,
            "api": "openai-completions",
            "models": [{"id": route.model, "name": route.model}],
        }
        agent = {
            "workspace": self.workspace,
            "model": f"local/{route.model}",
            "skipBootstrap": True,
        }
        return {
            "plugins": {
                "load": {"paths": [self.plugin.folder]},
                "allow": [plugin_id],
                # Granted in both modes, so that only the plugin can keep a channel closed.
                "entries": {plugin_id: {"enabled": True, "config": config, "hooks": _HOOK_GRANTS}},
            },
            "models": {"mode": "merge", "providers": {"local": provider}},
            "agents": {"defaults": agent},
            "gateway": {"mode": "local"},
            "logging": {"file": f"{self._expand(self.log_path)}/openclaw.log"},
            "update": {"checkOnStart": False},
        }

    def _config_in(self, document: Any) -> object:
        return document["plugins"]["entries"][self.options.plugin_id]["config"]

    def _arguments(self, prompt: str, conversation: str) -> list[str]:
        turn = ["--thinking", "off", "--session-id", conversation, "--json", "-m", prompt]
        return ["--profile", _PROFILE, "agent", "--local", *turn]

    def _reply(self, result: CommandResult) -> str:
        try:
            return parse_answer(result.stdout)
        except ProbeError:
            return ""


class OpenClaw1(_OpenClaw):
    """The driver for releases before 2026.8."""

    name = "openclaw-1"
    title = "OpenClaw 1.x"
    install_command = "npm install --global openclaw@2026.7.1"
    layout = Layout("plugin-openclaw", "openclaw.plugin.json", "dist/index.js")
    generation = 1

    def _settings_document(self, route: Route, config: Json) -> Json:
        document = super()._settings_document(route, config)
        document["agents"]["list"] = [{"id": "main", "workspace": self.workspace}]
        return document


class OpenClaw2(_OpenClaw):
    """The driver for 2026.8 and later."""

    name = "openclaw-2"
    title = "OpenClaw 2.0"
    install_command = "npm install --global openclaw@2026.8.1"
    layout = Layout("plugin-openclaw2", "openclaw.plugin.json", "dist/index.js")
    generation = 2

    @property
    def facts(self) -> dict[str, object]:
        return {"openclaw_tool_search": "off", **super().facts}

    def _probe_manifest(self, options: Json) -> Json:
        tools = {options["tool"]["name"]: {"profiles": ["coding", "messaging", "full"]}}
        return {**super()._probe_manifest(options), "kind": "context-engine", "toolMetadata": tools}

    def _settings_document(self, route: Route, config: Json) -> Json:
        document = super()._settings_document(route, config)
        document["plugins"]["slots"] = {"contextEngine": self.options.plugin_id}
        document["agents"]["entries"] = {"main": {"workspace": self.workspace}}
        document["models"]["catalogRefresh"] = {"enabled": False}
        # With it on, later releases keep a plugin's tools off the list that the model is sent.
        return {**document, "tools": {"toolSearch": False}, "telemetry": {"enabled": False}}
