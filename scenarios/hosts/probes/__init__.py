"""Our probe plugins: the least that fills each host's two channels, and the faults they play.

They are laid out as a SkillCorpus checkout is, so they take the same way in as the operator's.
"""

import json
from collections.abc import Sequence
from importlib.resources import files
from typing import Any

from ....clients.hosts import Host
from ....clients.hosts.plugin import FAMILY_FOLDER, PYTHON_ENGINE
from ..corpus import Corpus

Json = dict[str, Any]

_VERSION = "0.0.0"
_ABOUT = "A probe of seatrial's."
_TOOL_DESCRIPTION = (
    "Search this team's written skills. Use it before you work out a procedure yourself, and "
    "before you say that you do not know an internal convention."
)
_RAVEN_MANIFEST = """\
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


def probe_files(host: Host, corpus: Corpus, faults: Sequence[str]) -> dict[str, str]:
    """The content of each file, by its path in the checkout."""
    query = {"type": "object", "properties": {"query": {"type": "string"}}, "required": ["query"]}
    options = {
        "host": host.name,
        "id": host.options.plugin_id,
        "tool": {"name": corpus.tool, "description": _TOOL_DESCRIPTION, "parameters": query},
        "heading": corpus.heading,
        "no_match": corpus.no_match,
        "faults": list(faults),
        # Left out otherwise, so that the digest is the same in every run.
        "settings_file": host.settings_file if "settings-lost-on-restart" in faults else "",
    }
    own = _in_python(options) if host.is_python else _in_javascript(options)
    found = {f"{host.layout.folder}/{name}": text for name, text in own.items()}
    if host.is_python:
        found[f"{PYTHON_ENGINE}/seatrial_probe/__init__.py"] = _source("search.py")
        found[f"{PYTHON_ENGINE}/seatrial_probe/options.json"] = json.dumps(options)
    return {f"{FAMILY_FOLDER}/{name}": text for name, text in found.items()}


def _source(name: str) -> str:
    return files(__name__).joinpath(name).read_text(encoding="utf-8")


def _in_python(options: Json) -> dict[str, str]:
    if options["host"] == "hermes":
        manifest = {"name": options["id"], "version": _VERSION, "description": _ABOUT}
        lines = "".join(f"{key}: {json.dumps(value)}\n" for key, value in manifest.items())
        return {"plugin.yaml": lines, "__init__.py": _source("hermes.py")}
    named = {"id": options["id"], "version": _VERSION, "tool": options["tool"]["name"]}
    return {
        "seatrial_probe_raven/raven-plugin.toml": _RAVEN_MANIFEST.format(**named),
        "seatrial_probe_raven/__init__.py": _source("raven.py"),
    }


def _in_javascript(options: Json) -> dict[str, str]:
    is_openclaw = options["host"] != "deepseek"
    folder = "dist" if is_openclaw else "lib"
    package: Json = {"name": options["id"], "version": _VERSION, "type": "module"}
    own = {
        f"{folder}/index.js": _source("openclaw.mjs" if is_openclaw else "deepseek.mjs"),
        f"{folder}/search.js": _source("search.mjs"),
        f"{folder}/options.js": f"export default {json.dumps(options)};\n",
    }
    if is_openclaw:
        package["openclaw"] = {"extensions": ["./dist/index.js"]}
        own["openclaw.plugin.json"] = json.dumps(_openclaw_manifest(options))
    return {**own, "package.json": json.dumps(package)}


def _openclaw_manifest(options: Json) -> Json:
    tool = options["tool"]["name"]
    modes = {} if "silent-mode-typo" in options["faults"] else {"enum": ["auto", "on_demand"]}
    manifest = {
        "id": options["id"],
        "description": _ABOUT,
        "activation": {"onStartup": True},
        "contracts": {"tools": [tool]},
        "configSchema": {"type": "object", "properties": {"mode": {"type": "string", **modes}}},
    }
    if options["host"] == "openclaw-1":
        return manifest
    profiles = {"profiles": ["coding", "messaging", "full"]}
    return {**manifest, "kind": "context-engine", "toolMetadata": {tool: profiles}}
