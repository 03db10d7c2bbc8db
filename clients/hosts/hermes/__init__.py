"""Hermes. A plugin injects as its memory provider, and it waits only 8 s for `prefetch`."""

import json
import re
import time

from ...targets import Target
from ..base import PLACEHOLDER_KEY, Json, Route, Setup
from ..install import Install, Unusable, run_in_empty_home
from ..plugin import Layout
from ..plugin_host import PluginHost
from ..probe import ABOUT, VERSION, python_library, read_source

_HAS_MCP = "import importlib.util as u; raise SystemExit(not u.find_spec('mcp'))"
_NO_MCP = Unusable(
    "no-mcp-support",
    "This Hermes lacks the package `mcp`, so it ignores every MCP server without a message.",
    "Run `pip install 'hermes-agent[mcp]'` in its environment. Your users need that too.",
)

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


class Hermes(PluginHost):
    """The driver for Hermes Agent."""

    name = "hermes"
    title = "Hermes"
    program = "hermes"
    install_command = "pip install 'hermes-agent[mcp]==0.19.0'"
    layout = Layout("plugin-hermes", "plugin.yaml", "__init__.py", is_python=True)
    python_package = "hermes-agent"
    version_pattern = r"Hermes Agent v(\S+)"
    settings_path = "{home}/.hermes/{id}.json"
    plugin_path = "{home}/.hermes/plugins/{id}"
    log_path = "{home}/.hermes/logs"
    variables = (("HERMES_HOME", "{home}/.hermes"),)
    mcp_adjustments = "a larger `mcp_discovery_timeout`"
    mcp_wait = 1.5
    skills_path = "{home}/.hermes/skills"

    @classmethod
    def _inspect(cls, target: Target, command: str, python: str) -> Install:
        install = super()._inspect(target, command, python)
        asking = ("look for the package mcp", install.python, "-c", _HAS_MCP)
        if install.python and run_in_empty_home(target, *asking).exit_code != 0:
            install.blockers["mcp"] = _NO_MCP
        return install

    @property
    def facts(self) -> dict[str, object]:
        budget = self.options.prefetch_budget
        of_plugin = {
            "hermes_prefetch_budget": f"{budget:g} s" if budget else "host default",
            "hermes_rewrite": self.options.rewrite,
        }
        return {**(of_plugin if self.options.plugin_id else {}), **super().facts}

    def _probe_files(self, options: Json) -> dict[str, str]:
        manifest = {"name": options["id"], "version": VERSION, "description": ABOUT}
        lines = "".join(f"{key}: {json.dumps(value)}\n" for key, value in manifest.items())
        return {"plugin.yaml": lines, "__init__.py": read_source(__name__, "probe.py")}

    def _probe_packages(self, options: Json) -> dict[str, str]:
        return python_library(options)

    def settings_files(self, setup: Setup) -> dict[str, object]:
        route = setup.route
        model = {"provider": "custom", "default": route.model, "base_url": route.base_url}
        document: Json = {
            "model": {**model, "api_key": PLACEHOLDER_KEY, "context_length": 128000},
            "security": {"tirith_enabled": False, "allow_lazy_installs": False},
            "model_catalog": {"enabled": False},
            "auxiliary": {"title_generation": {"enabled": False}},
        }
        if server := setup.server:
            document["mcp_servers"] = {server.name: server.entry()}
            document |= {} if setup.stock else {"mcp_discovery_timeout": server.timeout}
        # Hermes looks for updates unless it has a recent answer.
        updates = {"ts": time.time(), "behind": 0, "rev": None, "ver": self.install.version}
        files: Json = {"{home}/.hermes/.update_check": updates}
        if setup.plugin is not None:
            document |= self._enabling()
            files[self.settings_path] = setup.plugin
        return {**files, "{home}/.hermes/config.yaml": document}

    def _enabling(self) -> Json:
        """Hermes tells a memory provider from another plugin by the start of its entry file."""
        start = self.plugin.archive.files[self.plugin.entry][:8192]
        if re.search(rb"MemoryProvider|register_memory_provider", start):
            return {"memory": {"provider": self.options.plugin_id}}
        names = [self.options.plugin_id, self.plugin.declared("name")]
        return {"plugins": {"enabled": list(dict.fromkeys(filter(None, names)))}}

    def load_skill(self, name: str, file: str) -> tuple[str, Json]:
        return "skill_view", {"name": name}

    def _launcher(self) -> list[str]:
        if budget := self.options.prefetch_budget:
            return [self.install.python, "-c", _WITH_BUDGET, str(budget)]
        return super()._launcher()

    def arguments(self, prompt: str, route: Route) -> list[str]:
        # Not -z, which turns the logs off and approves every shell command.
        return ["chat", "-Q", "-q", prompt]
