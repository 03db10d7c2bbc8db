"""Google's Gemini CLI, which speaks the Gemini API."""

import tomli_w

from ..base import PLACEHOLDER_KEY, Host, Json, Route, Setup


class GeminiCli(Host):
    """The driver for Gemini CLI."""

    name = "gemini"
    title = "Gemini CLI"
    program = "gemini"
    install_command = "npm install --global @google/gemini-cli@0.72.0"
    npm_package = "@google/gemini-cli"
    version_pattern = r"(?m)^(\d+\.\d+\S*)$"
    variables = (
        ("GEMINI_API_KEY", PLACEHOLDER_KEY),
        ("GOOGLE_GEMINI_BASE_URL", "{root_url}"),
        ("GEMINI_CLI_TRUST_WORKSPACE", "true"),
        # Otherwise it starts a second Node, only to raise its memory limit.
        ("GEMINI_CLI_NO_RELAUNCH", "true"),
    )
    mcp_adjustments = '`"trust": true` on the server, without which a headless run hides its tools'
    skills_path = "{home}/.gemini/skills"
    skill_adjustments = "a policy that allows `activate_skill`, or `--approval-mode yolo`"

    def settings_files(self, setup: Setup) -> dict[str, object]:
        document: Json = {
            "security": {"auth": {"selectedType": "gemini-api-key"}},
            "privacy": {"usageStatisticsEnabled": False},
            "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
        }
        if server := setup.server:
            # By default it waits ten minutes for a server that does not answer.
            entry = server.entry(url="httpUrl") | {"timeout": int(server.timeout * 1000)}
            document["mcpServers"] = {server.name: entry | {"trust": not setup.stock}}
        rule = {"toolName": "activate_skill", "decision": "allow", "priority": 100}
        rules = [rule] if setup.skills and not setup.stock else []
        return {
            "{home}/.gemini/settings.json": document,
            "{home}/.gemini/policies/skills.toml": tomli_w.dumps({"rule": rules}),
            # It loads the first of these that it finds on the way up from its workspace.
            "{root}/workspace/.env": "",
        }

    def arguments(self, prompt: str, route: Route) -> list[str]:
        # Without a model's name, it first asks a model which one to use.
        return ["-m", route.model, "-p", prompt]

    def load_skill(self, name: str, file: str) -> tuple[str, Json]:
        return "activate_skill", {"name": name}
