"""Raven. As released, it has no slot through which a plugin can inject."""

import os
from dataclasses import replace
from typing import Any

from ...targets import Target
from ..base import PLACEHOLDER_KEY, Host, Json, PluginSettings, Route
from ..install import Install, Unusable, ask_apart, interpreter_of, python_package
from ..plugin import Layout
from ..probe import VERSION, source

_MANIFEST = "raven-plugin.toml"
# The module has moved between releases. A missing library is an error, and no missing slot.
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
    "This is stock Raven, which has no context_segments slot for a plugin to inject by.",
    "Name a Raven that has the slot: --set hosts.raven.command=PATH.",
)


class Raven(Host):
    name = "raven"
    title = "Raven"
    program = "raven"
    # The name on PyPI belongs to another project.
    install_command = "uv tool install --python 3.12 git+https://github.com/EverMind-AI/Raven"
    layout = Layout("plugin-raven", f"{_MANIFEST} */{_MANIFEST}", "", has_python_engine=True)
    is_python = True

    @classmethod
    def _inspect(cls, target: Target, command: str, python: str) -> Install:
        if not (python := python or interpreter_of(target, command)):
            reason = f"Raven's slots can be asked only of its Python, and `{command}` names none."
            raise Unusable("no-interpreter", reason, "Name it: --set hosts.raven.python=PATH.")
        if install := python_package(target, command, python, "raven"):
            asked = ask_apart(target, "ask for context_segments", python, "-c", _ASK_FOR_SLOT)
            variant = asked.succeeded().stdout.strip().rpartition("\n")[2]
            if variant in ("stock", "patched"):
                facts = {**install.facts, "raven_variant": variant}
                return replace(
                    install, facts=facts, no_auto=_NO_SLOT if variant == "stock" else None
                )
        raise cls.unusable("wrong-host", f"`{command}` is not EverMind's Raven.")

    @property
    def skills_folder(self) -> str:
        """The agent doubts a skill outside its workspace. One in skills/ Raven injects itself."""
        return f"{self.workspace}/e2e-corpus"

    @property
    def settings_file(self) -> str:
        return f"{self.home}/.raven/config.json"

    @property
    def _plugin_folder(self) -> str:
        return f"{self.home}/.raven/plugins/{self.options.plugin_id}"

    def _probe(self, options: Json) -> dict[str, str]:
        named = {"id": options["id"], "version": VERSION, "tool": options["tool"]["name"]}
        return {
            f"seatrial_probe_raven/{_MANIFEST}": _PROBE_MANIFEST.format(**named),
            "seatrial_probe_raven/__init__.py": source(__name__, "probe.py"),
        }

    def _install_plugin(self) -> None:
        self.plugin.tree.copy_to(self.target, self._plugin_folder)
        manifest = self.plugin.tree.files[self.plugin.manifest]
        self.target.write_file(f"{self._plugin_folder}/{_MANIFEST}", manifest)

    def _write_config(self, route: Route, settings: PluginSettings, config: Json) -> None:
        agent = {"model": route.model, "provider": "custom", "workspace": self.workspace}
        document = {
            "agents": {"defaults": agent},
            "providers": {"custom": {"apiKey": PLACEHOLDER_KEY, "apiBase": route.base_url}},
            "memory": {"backend": None},
            # Its own retrieval ignores `enabled`, and injects bundled skills as a plugin would.
            "skillForge": {"rewriteEnabled": False, "llmGateEnabled": False, "router": {"topK": 0}},
            "plugins": {"disabled": ["everos-memory"], "config": {self.options.plugin_id: config}},
        }
        self._write_json(self.settings_file, document)

    def _config_in(self, document: Any) -> object:
        return document["plugins"]["config"][self.options.plugin_id]

    def _environment(self) -> dict[str, str]:
        usual = super()._environment()
        # Raven puts the folder last, where a copy installed beside Raven would win.
        first = os.pathsep.join(filter(None, (self._plugin_folder, usual.get("PYTHONPATH"))))
        # It wraps its reply at the width of the terminal, even within a word.
        own = {"PYTHONPATH": first, "COLUMNS": "10000", "LITELLM_LOCAL_MODEL_COST_MAP": "True"}
        return usual | own

    @property
    def _log_folders(self) -> list[str]:
        return [f"{self.home}/.raven/logs"]

    def _arguments(self, prompt: str, conversation: str) -> list[str]:
        return ["agent", "--no-markdown", "-m", prompt]
