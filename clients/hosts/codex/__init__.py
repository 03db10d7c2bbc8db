"""OpenAI's Codex CLI, which speaks the Responses API."""

import shlex

import tomli_w

from ..base import Host, Json, Route, Setup


class Codex(Host):
    """The driver for Codex CLI."""

    name = "codex"
    title = "Codex CLI"
    program = "codex"
    install_command = "npm install --global @openai/codex@0.177.3"
    npm_package = "@openai/codex"
    version_pattern = r"codex-cli (\S+)"
    variables = (("CODEX_HOME", "{home}/.codex"),)
    mcp_adjustments = "`required = true` on the server"
    mcp_wait = 1
    mcp_approval = '`default_tools_approval_mode = "approve"`'
    skills_path = "{home}/.codex/skills"
    skill_adjustments = "`omit_skill_descriptions = false` under `[features]`"
    skill_remedy = "Codex reads a skill with its shell, whose sandbox needs user namespaces."

    def settings_files(self, setup: Setup) -> dict[str, object]:
        provider = {"name": "local", "base_url": setup.route.base_url, "wire_api": "responses"}
        document: Json = {
            "model": setup.route.model,
            "model_provider": "local",
            "check_for_update_on_startup": False,
            "features": {"plugins": False},
            "analytics": {"enabled": False},
            "feedback": {"enabled": False},
            "model_providers": {"local": provider},
        }
        if server := setup.server:
            entry = server.entry(headers="http_headers")
            if not setup.stock:
                entry |= {"required": True, "startup_timeout_sec": server.timeout}
                entry |= {"default_tools_approval_mode": "approve"}
            document["mcp_servers"] = {server.name: entry}
        if setup.skills and not setup.stock:
            document["features"]["omit_skill_descriptions"] = False
        return {"{home}/.codex/config.toml": tomli_w.dumps(document)}

    def arguments(self, prompt: str, route: Route) -> list[str]:
        return ["exec", "--skip-git-repo-check", prompt]

    def load_skill(self, name: str, file: str) -> tuple[str, Json]:
        return "exec_command", {"cmd": shlex.join(["cat", file])}
