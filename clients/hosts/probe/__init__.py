"""What our probe plugins share: the least that finds a skill, and the faults that they play.

Each driver has its host's side of the probe beside it.
"""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from importlib.resources import files
from typing import Any

Json = dict[str, Any]

VERSION = "0.0.0"
ABOUT = "A probe of seatrial's."
_TOOL_DESCRIPTION = (
    "Search this team's written skills. Use it before you work out a procedure yourself, and "
    "before you say that you do not know an internal convention."
)
_QUERY = {"type": "object", "properties": {"query": {"type": "string"}}, "required": ["query"]}


@dataclass(frozen=True)
class Probe:
    tool: str
    heading: str
    no_match: str
    faults: Sequence[str]

    def options(self, host: str, plugin_id: str, settings_file: str) -> Json:
        """What the probe's code is told."""
        return {
            "host": host,
            "id": plugin_id,
            "tool": {"name": self.tool, "description": _TOOL_DESCRIPTION, "parameters": _QUERY},
            "heading": self.heading,
            "no_match": self.no_match,
            "faults": list(self.faults),
            # Left out otherwise, so that the digest is the same in every run.
            "settings_file": settings_file if "settings-lost-on-restart" in self.faults else "",
        }


def source(package: str, name: str) -> str:
    return files(package).joinpath(name).read_text(encoding="utf-8")


def python_engine(options: Json) -> dict[str, str]:
    return {
        "seatrial_probe/__init__.py": source(__name__, "search.py"),
        "seatrial_probe/options.json": json.dumps(options),
    }


def in_javascript(options: Json, folder: str, entry: str, **package: object) -> dict[str, str]:
    """A package whose `folder` has `entry` as its index.js."""
    usual = {"name": options["id"], "version": VERSION, "type": "module"}
    return {
        f"{folder}/index.js": entry,
        f"{folder}/search.js": source(__name__, "search.mjs"),
        f"{folder}/options.js": f"export default {json.dumps(options)};\n",
        "package.json": json.dumps({**usual, **package}),
    }
