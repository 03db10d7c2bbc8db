"""OpenClaw. In `auto`, 1.x injects through a hook, and 2.0 through a context engine."""

import json
from typing import Any, ClassVar
from uuid import uuid4

from ...openclaw import parse_answer
from ...targets import CommandResult, ProbeError, Target
from ..base import PLACEHOLDER_KEY, Json, Route, Setup
from ..install import Install
from ..plugin import Layout
from ..plugin_host import PluginHost
from ..probe import ABOUT, javascript_package, read_source

_FIRST_OF_2 = (2026, 8)
_PROFILE = "e2e"
_HOOK_GRANTS = {"allowConversationAccess": True, "allowPromptInjection": True}


class _OpenClaw(PluginHost):
    program = "openclaw"
    file_reader = ("read", "path")
    mode_variable = "SKILLSEARCH_MODE"
    version_pattern = r"(?m)^OpenClaw (\d{4}\.\d+\S*)"
    # There is no plugin_path, since a plugin may need the node_modules around it.
    settings_path = f"{{home}}/.openclaw-{_PROFILE}/openclaw.json"
    skills_path = "{root}/workspace/skills"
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

    def settings_files(self, setup: Setup) -> dict[str, object]:
        return {self.settings_path: self._settings_document(setup)}

    def _settings_document(self, setup: Setup) -> Json:
        route, plugin_id = setup.route, self.options.plugin_id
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
        document: Json = {
            "models": {"mode": "merge", "providers": {"local": provider}},
            "agents": {"defaults": agent},
            "gateway": {"mode": "local"},
            "logging": {"file": f"{self.path(self.log_path)}/openclaw.log"},
            "update": {"checkOnStart": False},
        }
        if server := setup.server:
            transport = {"transport": "streamable-http"} if server.url else {}
            document["mcp"] = {"servers": {server.name: server.entry() | transport}}
        if setup.plugin is not None:
            # Granted in both modes, so that only the plugin can keep a hook from injecting.
            entry = {"enabled": True, "config": setup.plugin, "hooks": _HOOK_GRANTS}
            paths = {"paths": [self.plugin.folder]}
            document["plugins"] = {
                "load": paths,
                "allow": [plugin_id],
                "entries": {plugin_id: entry},
            }
        return document

    def load_skill(self, name: str, file: str) -> tuple[str, Json]:
        return "read", {"path": file}

    def _config_in(self, document: Any) -> object:
        return document["plugins"]["entries"][self.options.plugin_id]["config"]

    def arguments(self, prompt: str, route: Route) -> list[str]:
        turn = ["--thinking", "off", "--session-id", str(uuid4()), "--json", "-m", prompt]
        return ["--profile", _PROFILE, "agent", "--local", *turn]

    def reply(self, result: CommandResult) -> str:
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

    def _settings_document(self, setup: Setup) -> Json:
        document = super()._settings_document(setup)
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

    def _settings_document(self, setup: Setup) -> Json:
        document = super()._settings_document(setup)
        if setup.plugin is not None and self.options.may_inject:
            document["plugins"]["slots"] = {"contextEngine": self.options.plugin_id}
        document["agents"]["entries"] = {"main": {"workspace": self.workspace}}
        document["models"]["catalogRefresh"] = {"enabled": False}
        # With it on, later releases keep a plugin's tools off the list that the model is sent.
        return {**document, "tools": {"toolSearch": False}, "telemetry": {"enabled": False}}
