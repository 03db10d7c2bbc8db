"""What a tester does and sees in WorkBuddy. Each acceptance condition is a step of its own.

Rewording a step changes its checklists' revisions, so begun runs and exported forms stop working.
Add to it with the checklist's `additions` instead.
"""

from ....engine import Question, Step, manual_step
from ..plugin.logs import TYPO
from .materials import CANARY_START, CLOSED_ENDPOINT, DATA, SKILLS, config

_RESTART = "Quit WorkBuddy fully, and open it again."
_REPLACE_CONFIG = f"Replace the content of `config.json` with this. {_RESTART}"
_LAST_LOG_LINES = f"tail -n 3 {DATA}/skillsearch.log"
_READ_LOG = "Read the hook's log, which gets a JSON line for each turn, and paste that turn's line."
_OPEN_CALLS = "Unfold the tool calls of that turn."


def _injected(digits: str) -> list[str]:
    """The ways to log a count of injected characters that starts with one of these digits."""
    return [f"injected_chars{gap}{digit}" for gap in ('":', '": ', ": ", "=") for digit in digits]


_NOTHING_INJECTED, _SOMETHING_INJECTED = _injected("0"), _injected("123456789")

INSTALLED = manual_step(
    "workbuddy.plugin.installed",
    "The plugin is installed from the marketplace.",
    do="Open Experts · Skills · Connectors → Skills → Plugin Marketplace. Unless it is there, add "
    "`EverMind-AI/SkillCorpus` at the commit under test, as a git URL or a release zip, and enable "
    "Skill Search. A local folder does not last a restart. Editing WorkBuddy's own records, or "
    "starting the bundles yourself, is no host test. "
    "`CODEBUDDY_DISABLE_EXTENDED_PLUGIN_HOOKS` must not be 1.",
    look_for="Skill Search is listed as enabled, at the version that you recorded.",
)

CORPUS_PLACED = manual_step(
    "workbuddy.corpus.placed",
    "The corpus is among WorkBuddy's skills.",
    do="Copy the prepared skill there, and paste what this prints. It overwrites nothing.",
    copy=f"mkdir -p {SKILLS}; cp -Rn {{{{quoted_folder}}}}/{{{{skill}}}} {SKILLS}/; "
    f"cat {SKILLS}/{{{{skill}}}}/SKILL.md",
    look_for="The skill `{{skill}}`, with {{facts}} in its body.",
    must_show=["{{facts}}"],
)


def configured(mode: str, *, failing_source: bool) -> Step:
    """Make the step that writes the plugin's settings."""
    sources = "every remote source blank"
    if failing_source:
        sources = f"the hub at `{CLOSED_ENDPOINT}`, where nothing may be listening"
    return manual_step(
        "workbuddy.config.set",
        f"The plugin is set to {mode}.",
        do=f"Keep a copy of your own `{DATA}/config.json`, and replace its content with this. "
        "Unset any `SKILLSEARCH_` variable that WorkBuddy inherits: those win over the file.",
        copy=config(mode, failing_source=failing_source),
        look_for=f"The saved file has the mode `{mode}`, and {sources}.",
    )


ENABLED = manual_step(
    "workbuddy.plugin.enabled",
    "The plugin is still enabled after a restart.",
    do=f"{_RESTART} Look at the list of plugins.",
    look_for="Skill Search is enabled, without your having touched it.",
)

MCP_HEALTHY = manual_step(
    "workbuddy.mcp.healthy",
    "The plugin's MCP server is up.",
    do="Open WorkBuddy's view of MCP servers, and watch it and its log for half a minute.",
    look_for="`skillsearch` is running, with no failed entry, restart loop or repeating error. "
    "A server that exits is a FAIL in either mode.",
)

TOOL_OFFERED = manual_step(
    "workbuddy.tool.offered",
    "The tool is offered to the model.",
    do="Open the tool list of the `skillsearch` server, and write down what it holds.",
    look_for="`{{tool}}` is in the list.",
    must_show=["{{tool}}"],
    proves={"tool_offered": "yes"},
)

TOOL_WITHHELD = manual_step(
    "workbuddy.tool.withheld",
    "The tool is not offered to the model.",
    do="Open the tool list of the `skillsearch` server.",
    look_for="The list loads, and is empty.",
    proves={"tool_offered": "no"},
)


def turn(case: str, *, asks: bool = True) -> Step:
    """Make the step that sends a prompt. `asks` records whether the reply has the facts."""
    question = Question("sentinel_in_reply", "Does the reply hold {{facts}}?")
    return manual_step(
        "workbuddy.turn.completed",
        "The turn ends with a reply.",
        do="Start a new task, and send this prompt exactly. Add nothing about a skill or a tool.",
        copy="{{" + case + "}}",
        look_for="A reply arrives, with no error and no blocked message. Its content is not "
        "judged in this step.",
        question=question if asks else None,
    )


TOOL_CALLED = manual_step(
    "workbuddy.tool.called",
    "The model calls the tool by itself.",
    do=f"{_OPEN_CALLS} Write down the tool's name and its query.",
    look_for="A call of `{{tool}}`, with a query about the task. An answer without that call is a "
    "FAIL, however good it is.",
    must_show=["{{tool}}"],
    proves={"tool_called": "yes"},
)

TOOL_RESULT = manual_step(
    "workbuddy.tool.result",
    "The tool's result carries the facts.",
    do="Unfold the result of the `{{tool}}` call, and paste it.",
    look_for="`{{skill}}`, with {{facts}}. Facts in the reply, or in a file that the agent "
    "opened, do not count.",
    must_show=["{{skill}}", "{{facts}}"],
    proves={"sentinel_via_retrieval": "yes"},
)

TOOL_UNCALLED = manual_step(
    "workbuddy.tool.uncalled",
    "The tool is not called.",
    do=f"{_OPEN_CALLS} Write down their names, or that there were none.",
    look_for="No call of `{{tool}}`. Other tools do no harm.",
    proves={"tool_called": "no"},
)

TOOL_HARMLESS = manual_step(
    "workbuddy.tool.harmless",
    "The tool is left alone, or finds nothing.",
    do=f"{_OPEN_CALLS} If `{{{{tool}}}}` is among them, paste its result.",
    look_for="No call of `{{tool}}`, or one whose result starts `{{no_match}}`. An error or any "
    "skill is a FAIL.",
    must_lack=["{{heading}}", "{{facts}}"],
    question=Question("tool_called", "Was `{{tool}}` called?"),
    proves={"sentinel_via_retrieval": "no"},
)

# WorkBuddy keeps no copy of what a hook injected, so its log is all that there is to see.
HOOK_INJECTED = manual_step(
    "workbuddy.hook.injected",
    "The hook injects the skill.",
    do=_READ_LOG,
    copy=_LAST_LOG_LINES,
    look_for="A new line for that turn, which names `{{skill}}` as injected. Its "
    "`injected_chars` is at least {{body_length}}, the length of the skill's body.",
    must_show=["{{skill}}", "injected_chars"],
    must_lack=_NOTHING_INJECTED,
    proves={"auto_channel_filled": "yes", "sentinel_via_retrieval": "by the log only"},
)

HOOK_FOUND_NOTHING = manual_step(
    "workbuddy.hook.found-nothing",
    "The hook runs, and injects nothing.",
    do=_READ_LOG,
    copy=_LAST_LOG_LINES,
    look_for="A new line for that turn, with `injected_chars` at 0. Without a new line the hook "
    "did not run, which is a FAIL.",
    must_show=["injected_chars"],
    must_lack=_SOMETHING_INJECTED,
    proves={"auto_channel_filled": "no", "sentinel_via_retrieval": "no"},
)

HOOK_INERT = manual_step(
    "workbuddy.hook.inert",
    "The hook injects nothing.",
    do="Read the hook's log. Paste only that turn's line, or say that there is none.",
    copy=_LAST_LOG_LINES,
    look_for="No line of that turn has `injected_chars` above 0.",
    must_lack=_SOMETHING_INJECTED,
    proves={"auto_channel_filled": "no"},
)

REPLY_HAS_FACTS = manual_step(
    "workbuddy.reply.facts",
    "The reply states the convention.",
    do="Paste the part of the reply that gives the procedure.",
    look_for="{{facts}}, as they are spelt here.",
    must_show=["{{facts}}"],
    proves={"sentinel_in_reply": "yes"},
)

NEXT_TURN_INERT = manual_step(
    "workbuddy.hook.stays-inert",
    "The hook injects nothing on a later turn either.",
    do="Send this in the same task, and then read the hook's log again.",
    copy="{{p2}}",
    look_for="No line of either turn has `injected_chars` above 0.",
    must_lack=_SOMETHING_INJECTED,
)

NEXT_TURN_UNCALLED = manual_step(
    "workbuddy.tool.stays-withheld",
    "The tool stays away on a later turn too.",
    do="Send this in the same task. Look at its tool calls, and at the server's tool list.",
    copy="{{p2}}",
    look_for="No call of `{{tool}}`, and the list is still empty.",
)

_TYPO_NOTICED = (
    f"The plugin fails to load, or a new line of its log or the MCP log quotes `{TYPO}`. "
    "Silence is a FAIL."
)

TYPO_IN_CONFIG = manual_step(
    "workbuddy.typo.config",
    "A misspelt mode in the file does not go unnoticed.",
    do=f"{_REPLACE_CONFIG} Send any prompt in a new task.",
    copy=config(TYPO),
    look_for=_TYPO_NOTICED,
)


def typo_in_variable(mode: str) -> Step:
    """Make the step that misspells the mode in the environment."""
    return manual_step(
        "workbuddy.typo.variable",
        "A misspelt mode in the environment does not go unnoticed.",
        do=f"Put this back into `config.json`. Quit WorkBuddy fully, and start it from a shell in "
        f"which `SKILLSEARCH_MODE={TYPO}` is exported. Send any prompt in a new task.",
        copy=config(mode),
        look_for=_TYPO_NOTICED,
    )


FAILURE_LOGGED = manual_step(
    "workbuddy.log.names-source",
    "A log names the source that failed.",
    do="Read the hook's log and the MCP log, and paste the line about the failure.",
    copy=_LAST_LOG_LINES,
    look_for="A line of that turn which names the hub as the source that failed.",
    must_show=["hub"],
)

LOG_HAS_NO_KEY = manual_step(
    "workbuddy.log.no-key",
    "The logs hold no key.",
    do="Run this, and search the MCP log for the same words. Write down what both gave.",
    copy=f"grep -ciE '{CANARY_START}|authorization|bearer' {DATA}/skillsearch.log",
    look_for="No match in either, in logs that do hold lines of that turn.",
    must_lack=["{{canary}}"],
)

CONFIG_INTACT = manual_step(
    "workbuddy.config.intact",
    "The configuration is as you left it.",
    do="Paste the file as it is now.",
    copy=f"cat {DATA}/config.json",
    look_for="The mode and the blank endpoints that you saved.",
    must_show=["hubEndpoint"],
)


def _reconfigured(name: str, how: str, mode: str | None) -> Step:
    return manual_step(
        f"workbuddy.config.{name}",
        f"The plugin loads with {how}.",
        do=_REPLACE_CONFIG,
        copy=config(mode),
        look_for="Skill Search is enabled, and its MCP server is up.",
    )


MODE_LEFT_OUT = _reconfigured("no-mode", "no mode named, as after an upgrade", None)
AUTO_PUT_BACK = _reconfigured("auto-again", "auto named again", "auto")
