"""OpenCode, which speaks chat completions."""

from ..base import PLACEHOLDER_KEY, Host, Json, McpServer, Route, Setup


class OpenCode(Host):
    """The driver for OpenCode."""

    name = "opencode"
    title = "OpenCode"
    program = "opencode"
    install_command = "npm install --global opencode-ai@1.19.5"
    npm_package = "opencode-*"
    version_pattern = r"(?m)^(\d+\.\d+\S*)$"
    log_path = "{home}/.local/share/opencode/log"
    skills_path = "{home}/.config/opencode/skills"
    skill_remedy = "Put ripgrep's `rg` on PATH. OpenCode's skill tool needs it."
    variables = (
        ("OPENCODE_DISABLE_MODELS_FETCH", "1"),
        ("OPENCODE_DISABLE_PROJECT_CONFIG", "1"),
        ("npm_config_offline", "true"),
    )

    def settings_files(self, setup: Setup) -> dict[str, object]:
        route, server = setup.route, setup.server
        provider: Json = {
            "npm": "@ai-sdk/openai-compatible",
            "models": {route.model: {}},
            "options": {"baseURL": route.base_url, "apiKey": PLACEHOLDER_KEY},
        }
        document = {
            "autoupdate": False,
            "share": "disabled",
            "snapshot": False,
            "model": f"local/{route.model}",
            "provider": {"local": provider},
            "mcp": {server.name: _entry(server)} if server else {},
        }
        return {"{home}/.config/opencode/opencode.json": document}

    def arguments(self, prompt: str, route: Route) -> list[str]:
        # With a title, it does not ask the model for one.
        return ["run", "--title", "Test", prompt]


def _entry(server: McpServer) -> Json:
    if server.url:
        return {"type": "remote", "oauth": False, **server.entry()}
    return {"type": "local", "command": list(server.command), "environment": dict(server.env)}
