"""Raven. As released, it has no slot through which a plugin can inject."""

from typing import Any

from ...targets import Target
from ..base import PLACEHOLDER_KEY, Json, Route, Setup
from ..install import Install, Unusable, find_interpreter, find_python_package, run_in_empty_home
from ..plugin import Layout
from ..plugin_host import PluginHost
from ..probe import VERSION, python_library, read_source

_MANIFEST = "raven-plugin.toml"
# The module has moved between releases. A missing library is an error, not a missing slot.
_ASK_FOR_SLOT = """
import importlib
for name in ("raven.plugin.manifest", "raven.plugins.manifest"):
    try:
        slots = importlib.import_module(name).Contributes.model_fields
    except ModuleNotFoundError as error:
        if not name.startswith(error.name):
            raise
    else:
        print("patched" if "context_segments" in slots else "stock")
        break
else:
    print("other")
"""
_PROBE_MANIFEST = """\
[plugin]
id = "{id}"
version = "{version}"
enabled_by_default = true

[[plugin.contributes.tools]]
name = "{tool}"
factory = "seatrial_probe_raven:make_tool"

[[plugin.contributes.context_segments]]
name = "skills"
factory = "seatrial_probe_raven:make_segment"
replaces = "skills"
"""
_NO_SLOT = Unusable(
    "no-context-segments",
    "Stock Raven has no context_segments slot, so a plugin cannot inject.",
    "Name a Raven that has the slot: --set hosts.raven.command=PATH.",
)


class Raven(PluginHost):
    """The driver for EverMind's Raven."""

    name = "raven"
    title = "Raven"
    program = "raven"
    # The name on PyPI belongs to another project.
    install_command = "uv tool install --python 3.12 git+https://github.com/EverMind-AI/Raven"
    layout = Layout(
        "plugin-raven", f"{_MANIFEST} */{_MANIFEST}", "", is_python=True, is_package=True
    )
    has_mcp = False
    settings_path = "{home}/.raven/config.json"
    # The agent distrusts a skill outside its workspace, and Raven itself injects those in skills/.
    corpus_path = "{root}/workspace/e2e-corpus"
    log_path = "{home}/.raven/logs"
    # Raven wraps its reply at the width of the terminal, even within a word.
    variables = (("COLUMNS", "10000"), ("LITELLM_LOCAL_MODEL_COST_MAP", "True"))

    @classmethod
    def _inspect(cls, target: Target, command: str, python: str) -> Install:
        if not (python := python or find_interpreter(target, command)):
            reason = f"Could not tell which Python runs `{command}`, so its slots are unknown."
            raise Unusable("no-interpreter", reason, "Name it: --set hosts.raven.python=PATH.")
        if install := find_python_package(target, command, python, "raven"):
            result = run_in_empty_home(target, "list Raven's slots", python, "-c", _ASK_FOR_SLOT)
            variant = result.succeeded().stdout.strip().rpartition("\n")[2]
            install.facts["raven_variant"] = variant
            install.blockers.update({"auto": _NO_SLOT} if variant == "stock" else {})
            if variant in ("stock", "patched"):
                return install
        raise cls._unusable("wrong-host", f"`{command}` is not EverMind's Raven.")

    def _probe_files(self, options: Json) -> dict[str, str]:
        named = {"id": options["id"], "version": VERSION, "tool": options["tool"]["name"]}
        return {
            f"seatrial_probe_raven/{_MANIFEST}": _PROBE_MANIFEST.format(**named),
            "seatrial_probe_raven/__init__.py": read_source(__name__, "probe.py"),
        }

    def _probe_packages(self, options: Json) -> dict[str, str]:
        about = f"seatrial_probe_raven-{VERSION}.dist-info"
        return {
            **python_library(options),
            **self._probe_files(options),
            f"{about}/METADATA": f"Name: seatrial-probe-raven\nVersion: {VERSION}\n",
            f"{about}/entry_points.txt": f"[raven.plugins]\n{options['id']} = seatrial_probe_raven",
        }

    def settings_files(self, setup: Setup) -> dict[str, object]:
        route, config = setup.route, setup.plugin
        agent = {"model": route.model, "provider": "custom", "workspace": self.workspace}
        document = {
            "agents": {"defaults": agent},
            "providers": {"custom": {"apiKey": PLACEHOLDER_KEY, "apiBase": route.base_url}},
            "memory": {"backend": None},
            # Its own retrieval ignores `enabled`, and injects bundled skills as a plugin would.
            "skillForge": {"rewriteEnabled": False, "llmGateEnabled": False, "router": {"topK": 0}},
            "plugins": {"disabled": ["everos-memory"], "config": {self.options.plugin_id: config}},
        }
        return {self.settings_path: document}

    def _config_in(self, document: Any) -> object:
        return document["plugins"]["config"][self.options.plugin_id]

    def arguments(self, prompt: str, route: Route) -> list[str]:
        return ["agent", "--no-markdown", "-m", prompt]
