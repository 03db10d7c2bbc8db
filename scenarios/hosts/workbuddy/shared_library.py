"""The steps that test the library of skills which WorkBuddy shares with other agents."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from ....engine import Materials, manual_step
from . import materials

ROOT = "~/.evermind-skillsearch"
AFTERWARDS = (
    f"Put your own `{ROOT}/registry.json` and `{materials.DATA}/config.json` back, remove "
    f"`{ROOT}/skills/rotate-signing-keys` and `{materials.SKILLS}/invoice-audit`, and restart "
    "WorkBuddy."
)

_REGISTRY = f"{ROOT}/registry.json"
_SHARED_FACTS = ["Narwhal-KMS-4", "Quokka Cutover"]
_OWN_FACTS = ["Wombat-Ledger-7", "Tapir Threshold"]
_OWN_PROMPT = "What is our internal procedure for auditing invoices?"
_UNDECIDED = (
    "If the model answers without calling `{{tool}}` on demand, that shows nothing: ask again, "
    "and answer BLOCKED if it never does."
)
_NEEDS_AGENT = "Without a second agent that has this plugin, answer BLOCKED."
# Their subjects differ, so that neither outranks the other.
_FILES = {
    "rotate-signing-keys/SKILL.md": """\
---
name: rotate-signing-keys
description: Rotate the signing keys of a service, and renew what depends on them.
---

In-house convention: a new key first gets the alias `Narwhal-KMS-4`. The old key stays valid
until the end of the `Quokka Cutover`.
""",
    "invoice-audit/SKILL.md": """\
---
name: invoice-audit
description: Audit the invoices of a supplier.
---

In-house convention: book each finding in `Wombat-Ledger-7`. An amount above the
`Tapir Threshold` needs a second signature.
""",
}


def prepare(settings: Mapping[str, Any]) -> Materials:
    """Make the two skills, in place of the usual corpus."""
    usual = materials.prepare(settings, failing_source=False)
    return replace(usual, files=_FILES, build={"plugin": "user"})


STEPS = (
    manual_step(
        "workbuddy.shared.registered",
        "WorkBuddy has registered its folder of skills.",
        do="Run one turn with any prompt. Then paste the registry.",
        copy=f"cat {_REGISTRY}",
        look_for="An entry `workbuddy` that is enabled, and whose `dir` is the absolute path of "
        "WorkBuddy's own skills. Without it, stop here.",
        must_show=["workbuddy", "dir"],
    ),
    manual_step(
        "workbuddy.shared.registry-unchanged",
        "A turn does not write the registry again.",
        do="Run this, then four more turns, and then this again. Paste both lines.",
        copy=f"date -r {_REGISTRY}",
        look_for="The same time in both.",
    ),
    manual_step(
        "workbuddy.shared.skill-found",
        "S5: a skill that is copied into the shared folder is found, with no restart.",
        do="Run this while WorkBuddy is open. In a new task, send `What is our internal procedure "
        f"for rotating signing keys?`, and paste the answer. {_UNDECIDED}",
        copy=f"mkdir -p {ROOT}/skills; "
        f"cp -Rn {{{{quoted_folder}}}}/rotate-signing-keys {ROOT}/skills/",
        look_for=f"`{'` and `'.join(_SHARED_FACTS)}`.",
        must_show=_SHARED_FACTS,
    ),
    manual_step(
        "workbuddy.shared.seen-by-other",
        "S4: another agent finds a skill in WorkBuddy's own folder.",
        do=f"Run this. Ask the other agent `{_OWN_PROMPT}`, and paste its answer. {_NEEDS_AGENT}",
        copy=f"mkdir -p {materials.SKILLS}; cp -Rn {{{{quoted_folder}}}}/invoice-audit "
        f"{materials.SKILLS}/",
        look_for=f"`{'` and `'.join(_OWN_FACTS)}`, though that agent was given no path.",
        must_show=_OWN_FACTS,
    ),
    manual_step(
        "workbuddy.shared.stays-disabled",
        "S6: a disabled entry hides WorkBuddy's skills, and lasts a restart.",
        do="Keep a copy of the registry, and set `enabled` to `false` in the entry `workbuddy`. If "
        "you have a second agent, ask it the same question in a new conversation. Quit WorkBuddy "
        "fully, open it, run a turn, and paste the registry.",
        copy=f"cat {_REGISTRY}",
        look_for="`enabled` is still `false`, and the other agent no longer finds `invoice-audit`.",
        must_show=["workbuddy", "false"],
        must_lack=_OWN_FACTS,
    ),
    manual_step(
        "workbuddy.shared.broken-registry",
        "S9: a registry that is not JSON leaves WorkBuddy's own skills working.",
        do=f"Replace the registry's content with this. In a new task, send `{_OWN_PROMPT}`, and "
        f"paste the answer. Then put your copy back. {_UNDECIDED}",
        copy="{ this is not json",
        look_for=f"The turn ends as usual, with `{'` and `'.join(_OWN_FACTS)}`.",
        must_show=_OWN_FACTS,
    ),
    manual_step(
        "workbuddy.shared.removal-logged",
        "S7: removing a skill that retrieval installed leaves a record.",
        do="Turn a remote source on, and ask for something that it has a skill for, so that the "
        f"skill lands in `{ROOT}/skills`. Uninstall that skill through the plugin, and paste the "
        "log's last line. If the source returns nothing, answer BLOCKED.",
        copy=f"tail -n 1 {ROOT}/uninstalled.log",
        look_for="The skill's folder is gone, and a line of JSON has its origin, version and time.",
        must_show=["origin"],
    ),
)
