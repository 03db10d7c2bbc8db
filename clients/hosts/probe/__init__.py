"""The code that our probe plugins share. Each driver's folder has the part for its host."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from importlib.resources import files

from ...wire.recorder import Json

VERSION = "0.0.0"
ABOUT = "A probe of seatrial's."
_TOOL_DESCRIPTION = (
    "Search this team's written skills. Use it before you work out a procedure yourself, and "
    "before you say that you do not know an internal convention."
)
_QUERY = {"type": "object", "properties": {"query": {"type": "string"}}, "required": ["query"]}


@dataclass(frozen=True)
class ProbePlugin:
    """What the probe plugin calls its tool, the texts that it prints, and its faults."""

    tool: str
    heading: str
    no_match: str
    faults: Sequence[str]

    def options(self, host: str, plugin_id: str, settings_file: str) -> Json:
        """Return the options that the probe's code reads."""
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


def read_source(package: str, name: str) -> str:
    """Read a file that is bundled with a package."""
    return files(package).joinpath(name).read_text(encoding="utf-8")


def python_library(options: Json) -> dict[str, str]:
    """Return the files of the library that the Python probes import."""
    return {
        "seatrial_probe/__init__.py": read_source(__name__, "search.py"),
        "seatrial_probe/options.json": json.dumps(options),
    }


def javascript_package(options: Json, folder: str, entry: str, **package: object) -> dict[str, str]:
    """Return the files of a package whose `folder` has `entry` as its index.js."""
    usual = {"name": options["id"], "version": VERSION, "type": "module"}
    return {
        f"{folder}/index.js": entry,
        f"{folder}/search.js": read_source(__name__, "search.mjs"),
        f"{folder}/options.js": f"export default {json.dumps(options)};\n",
        "package.json": json.dumps({**usual, **package}),
    }
