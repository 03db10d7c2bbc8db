"""Faults that break the probe plugin or the scripted model. The host stays real."""

from ....engine import Fault, Layer

FILE_ONLY = "facts-only-from-file"
NEVER_CALLS = "tool-never-called"
OFF_TOPIC = "query-off-topic"
IGNORES_SKILL = "reply-ignores-skill"


def _fault(name: str, mode: str, case: str, description: str) -> Fault:
    return Fault(name, description, f"hermes__{mode}__{case}", layer=Layer.SUITE)


FAULTS = (
    _fault("plugin-not-loaded", "auto", "p3", "The plugin fails as the host imports it."),
    _fault("both-channels-active", "on-demand", "p4", "The plugin injects and offers its tool."),
    _fault("tool-offered-in-auto", "auto", "p1", "The plugin offers its tool in either mode."),
    _fault("plugin-ends-host", "on-demand", "p1", "The plugin ends the host's process mid-turn."),
    _fault(OFF_TOPIC, "on-demand", "p1", "The model calls the tool, and asks for something else."),
    _fault(NEVER_CALLS, "on-demand", "p1", "The model is offered the tool, and never calls it."),
    _fault("empty-injection", "auto", "p1", "The plugin gives the skill's heading and no body."),
    _fault(FILE_ONLY, "on-demand", "p2", "The plugin gives only a path, which the model reads."),
    _fault(IGNORES_SKILL, "auto", "p2", "The model gets the skill, and repeats none of it."),
    _fault("matches-anything", "auto", "p3", "The plugin finds the skill for any prompt."),
    _fault("no-match-is-an-error", "on-demand", "p3", "The tool fails when it finds nothing."),
    _fault("silent-mode-typo", "auto", "p4", "A misspelt mode silently becomes the default."),
    _fault("source-failure-not-logged", "auto", "p5", "A source fails, and no log says so."),
    _fault("source-failure-loses-skills", "auto", "p5", "When a source fails, no skill is found."),
    _fault("key-in-log", "on-demand", "p5", "The plugin logs the key of the source that failed."),
    _fault("default-mode-is-auto", "on-demand", "p6", "With no mode set, the plugin injects."),
    _fault("settings-lost-on-restart", "auto", "p6", "The plugin changes its mode as it exits."),
)

_OF_THE_MODEL = {NEVER_CALLS, OFF_TOPIC, IGNORES_SKILL}
IN_MODEL = {*_OF_THE_MODEL, FILE_ONLY}
IN_PLUGIN = {fault.name for fault in FAULTS} - _OF_THE_MODEL
