"""The files that a WorkBuddy tester is given, and the questions before the first step."""

import json
import platform
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from ....clients.hosts import PluginSettings, Unusable
from ....clients.hosts.plugin import Layout, find_plugin, read_commit
from ....clients.targets import LocalTarget, TargetError, user_path
from ....engine import Field, Materials
from ..plugin.corpus import read_corpus

SKILLS = "~/.workbuddy-ai/skills"
DATA = "~/.workbuddy-ai/plugins/data/skillsearch-skillcorpus"
CLOSED_ENDPOINT = "http://127.0.0.1:59999"
CANARY_START = "canary-"
CANARY = f"{CANARY_START}7f3a91"
"""A dummy key. It is short, since a longer one would be redacted from the step."""

_LAYOUT = Layout("plugin-workbuddy", manifest="dist/hook.mjs", entry="dist/hook.mjs")

FIELDS = (
    Field("plugin_version", "Plugin version", "as the marketplace shows it"),
    Field(
        "plugin_commit",
        "SkillCorpus commit",
        "the SHA that the plugin was built from",
        pattern="[0-9a-f]{7,40}",
    ),
    Field("host_version", "WorkBuddy version", "as its About window shows it"),
    Field("host_install", "Install method", "the path through the UI, and git or zip"),
    Field("os", "OS", "of the machine that runs WorkBuddy"),
    Field("node", "Node version", "as `node --version` prints it there"),
    Field("model", "Model", "its name or route, never an address", described=True),
)


def config(mode: str | None, *, failing_source: bool = False) -> str:
    """Write the plugin's `config.json`, on one line."""
    hub = {"hub_endpoint": CLOSED_ENDPOINT, "hub_key": CANARY} if failing_source else {}
    return json.dumps(PluginSettings(mode=mode, **hub).document(camel_case=True))


def prepare(settings: Mapping[str, Any], *, failing_source: bool) -> Materials:
    """Make the skill's file, and the words that the steps refer to."""
    corpus = read_corpus(settings)
    return Materials(
        files={corpus.file: corpus.skill},
        words={
            **corpus.prompts,
            "skill": corpus.name,
            "facts": corpus.facts,
            "tool": corpus.tool,
            "heading": corpus.heading,
            "no_match": corpus.no_match,
            "body_length": str(len(corpus.body)),
            "canary": CANARY,
        },
        build={
            "plugin": "user",
            **corpus.build_facts,
            "remote_sources": "one unreachable" if failing_source else "disabled",
            "gate": "off",
        },
    )


def gather(settings: Mapping[str, Any]) -> dict[str, str]:
    """Suggest answers for `FIELDS`. A commit is not offered if the checkout has changes."""
    system = f"macOS {mac}" if (mac := platform.mac_ver()[0]) else platform.system()
    target, found = LocalTarget(), {"os": f"{system} {platform.machine()}", "node": ""}
    with suppress(TargetError):
        found["node"] = target.run(["node", "--version"], timeout=5).succeeded().stdout.strip()
    if root := settings["hosts.plugin"]:
        with suppress(Unusable, TargetError):
            plugin = find_plugin(target, str(user_path(root)), _LAYOUT)
            found["plugin_version"] = plugin.version.removeprefix("unknown")
            if (commit := read_commit(target, plugin.folder)) and not commit["plugin_dirty"]:
                found["plugin_commit"] = str(commit["plugin_commit"])
    return found
