"""What a WorkBuddy tester is given, and is asked before the first step."""

import json
import platform
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from ....clients.hosts.install import Unusable
from ....clients.hosts.plugin import Layout, commit_of, find_plugin
from ....clients.targets import LocalTarget, TargetError, user_path
from ....engine import Field, Materials
from ..corpus import read_corpus

SKILLS = "~/.workbuddy-ai/skills"
DATA = "~/.workbuddy-ai/plugins/data/skillsearch-skillcorpus"
TYPO = "atuo"
CLOSED_ENDPOINT = "http://127.0.0.1:59999"
CANARY_START = "canary-"
CANARY = f"{CANARY_START}7f3a91"
"""A key that opens nothing. It is short, since a longer one would be redacted from the step."""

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
    """The plugin's `config.json`, on one line."""
    return json.dumps(
        {
            **({"mode": mode} if mode else {}),
            "hubEndpoint": CLOSED_ENDPOINT if failing_source else "",
            **({"hubApiKey": CANARY} if failing_source else {}),
            "clawhubEndpoint": "",
            "skillhubCnEndpoint": "",
            "topK": 1,
            "maxSelect": 1,
            "rewrite": False,
            "gate": False,
        }
    )


def prepare(settings: Mapping[str, Any], *, failing_source: bool) -> Materials:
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
            "corpus": "standard" if corpus.is_standard else "custom",
            **({} if corpus.is_standard else {"corpus_digest": corpus.digest}),
            "remote_sources": "one unreachable" if failing_source else "disabled",
            "gate": "off",
        },
    )


def gather(settings: Mapping[str, Any]) -> dict[str, str]:
    system = f"macOS {mac}" if (mac := platform.mac_ver()[0]) else platform.system()
    machine = {"os": f"{system} {platform.machine()}", "node": _answer_of("node", "--version")}
    return machine | (_from_checkout(root) if (root := settings["hosts.plugin"]) else {})


def _from_checkout(root: str) -> dict[str, str]:
    """With uncommitted changes, no commit is offered: none would be what is installed."""
    target, found = LocalTarget(), dict[str, str]()
    with suppress(Unusable, TargetError):
        plugin = find_plugin(target, str(user_path(root)), _LAYOUT)
        found["plugin_version"] = plugin.version.removeprefix("unknown")
        if (commit := commit_of(target, plugin.folder)) and not commit["plugin_dirty"]:
            found["plugin_commit"] = str(commit["plugin_commit"])
    return found


def _answer_of(*argv: str) -> str:
    """Empty if this machine cannot say."""
    try:
        result = LocalTarget().run(argv, timeout=5)
    except TargetError:
        return ""
    return result.stdout.strip() if result.exit_code == 0 else ""
