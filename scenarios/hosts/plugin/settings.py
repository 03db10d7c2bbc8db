"""The settings of a plugin under test, apart from those of the corpus."""

import re

from ....clients.hosts import Plugin, PluginOptions
from ....engine import Context, InputError, Setting

_USUAL_ID = "skillsearch"

SETTINGS = (
    Setting("hosts.plugin", "A SkillCorpus checkout, or a plugin's folder.", kind="path"),
    Setting(
        "hosts.plugin_id",
        "The plugin's ID in the hosts. By default its manifest's, or `skillsearch`.",
    ),
    Setting(
        "hosts.plugin_keys",
        "OURS=YOURS renames a setting of the plugin, and OURS= leaves it out.",
        kind="list",
        default=(),
    ),
    Setting(
        "hosts.rewrite",
        "Lets the plugin rewrite its query with the model.",
        kind="flag",
        default=False,
    ),
    Setting(
        "hosts.gate",
        "Lets the plugin filter the skills that it found with the model.",
        kind="flag",
        default=False,
    ),
    Setting(
        "hosts.hermes.prefetch_budget",
        "Seconds that Hermes waits for the plugin's `prefetch`.",
        kind="number",
    ),
    Setting(
        "hosts.hermes.no_rewrite",
        "If false, turns the rewriter on for Hermes alone.",
        kind="flag",
        default=True,
    ),
)


def plugin_root(ctx: Context) -> str:
    """Return the user's plugin folder, or "" if none is set."""
    return ctx.setting(f"hosts.{ctx.axes['host']}.plugin") or ctx.setting("hosts.plugin") or ""


def read_options(ctx: Context, plugin: Plugin | None) -> PluginOptions:
    """Read the options for the user's plugin, or for the probe. Raises `InputError`."""
    plugin_id = ctx.setting("hosts.plugin_id") or (plugin and plugin.declared("id")) or _USUAL_ID
    if not re.fullmatch(r"\w[\w-]{0,63}", plugin_id, re.ASCII):
        raise InputError("hosts.plugin_id can hold only letters, digits, '_' and '-'.")
    renamed: dict[str, str] = {}
    for pair in ctx.setting("hosts.plugin_keys"):
        if not (found := re.fullmatch(r"(\w+)\s*=\s*(\w*)", pair.strip(), re.ASCII)):
            raise InputError(f"hosts.plugin_keys: {pair!r} is not OURS=YOURS.")
        renamed[found[1]] = found[2]
    is_hermes = ctx.axes["host"] == "hermes"
    rewrites_here = is_hermes and not ctx.setting("hosts.hermes.no_rewrite")
    return PluginOptions(
        plugin_id=plugin_id,
        renamed_keys=renamed if plugin else {},  # the probe knows only ours
        prefetch_budget=ctx.setting("hosts.hermes.prefetch_budget") if is_hermes else None,
        rewrite=ctx.setting("hosts.rewrite") or rewrites_here,
        gate=ctx.setting("hosts.gate"),
        # P4 is about the other mode's channel, so there only the plugin may keep it closed.
        may_inject=ctx.axes["mode"] == "auto" or ctx.axes.get("case") == "p4",
    )
