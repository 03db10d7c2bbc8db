"""Hermes. The plugin is its memory provider, and it waits only 8 s for `prefetch`."""

import json
import time

from ..base import PLACEHOLDER_KEY, Host, Json, PluginSettings, Route
from ..plugin import Layout
from ..probe import ABOUT, VERSION, read_source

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
    """The driver for Hermes Agent."""

    name = "hermes"
    title = "Hermes"
    program = "hermes"
    install_command = "pip install hermes-agent==0.19.0"
    layout = Layout("plugin-hermes", "plugin.yaml", "__init__.py", is_python=True)
    python_package = "hermes-agent"
    version_pattern = r"Hermes Agent v(\S+)"
    settings_path = "{home}/.hermes/{id}.json"
    plugin_path = "{home}/.hermes/plugins/{id}"
    log_path = "{home}/.hermes/logs"
    variables = (("HERMES_HOME", "{home}/.hermes"),)

    @property
    def facts(self) -> dict[str, object]:
        budget = self.options.prefetch_budget
        return {
            "hermes_prefetch_budget": f"{budget:g} s" if budget else "host default",
            "hermes_rewrite": self.options.rewrite,
            **super().facts,
        }

    def _probe_files(self, options: Json) -> dict[str, str]:
        manifest = {"name": options["id"], "version": VERSION, "description": ABOUT}
        lines = "".join(f"{key}: {json.dumps(value)}\n" for key, value in manifest.items())
        return {"plugin.yaml": lines, "__init__.py": read_source(__name__, "probe.py")}

    def _install_plugin(self) -> None:
        super()._install_plugin()
        # Hermes looks for updates unless it has a recent answer.
        answer = {"ts": time.time(), "behind": 0, "rev": None, "ver": self.install.version}
        self._write_json(f"{self.home}/.hermes/.update_check", answer)

    def _plugin_config(self, route: Route, settings: PluginSettings) -> Json:
        config = super()._plugin_config(route, settings)
        if self.options.rewrite:
            config |= {"rewrite": True, "model": route.model, "model_base_url": route.base_url}
            config |= {"model_api_key": PLACEHOLDER_KEY}
        if budget := self.options.prefetch_budget:
            config |= {"timeout_s": budget, "rewrite_timeout_s": budget}
        return config

    def configure(self, route: Route, settings: PluginSettings) -> Json:
        config = super().configure(route, settings)
        model = {"provider": "custom", "default": route.model, "base_url": route.base_url}
        document = {
            "model": {**model, "api_key": PLACEHOLDER_KEY, "context_length": 128000},
            "memory": {"provider": self.options.plugin_id},
            "security": {"tirith_enabled": False, "allow_lazy_installs": False},
            "model_catalog": {"enabled": False},
            "auxiliary": {"title_generation": {"enabled": False}},
        }
        self._write_json(f"{self.home}/.hermes/config.yaml", document)
        return config

    def _launcher(self) -> list[str]:
        if budget := self.options.prefetch_budget:
            return [self.install.python, "-c", _WITH_BUDGET, str(budget)]
        return super()._launcher()

    def _arguments(self, prompt: str, conversation: str) -> list[str]:
        # Not -z, which turns the logs off and approves every shell command.
        return ["chat", "-Q", "-q", prompt]
